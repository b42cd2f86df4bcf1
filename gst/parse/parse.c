/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/parse.h"

#include "gst/parse/arrivals.h"
#include "gst/parse/autoplugging.h"
#include "gst/parse/gap.h"
#include "gst/parse/seek.h"
#include "gst/parse/sink_caps.h"
#include "gst/parse/waiting.h"
#include "gst/shared/clipping.h"
#include "gst/shared/element_helpers.h"
#include "gst/shared/labels.h"
#include "gst/shared/stream_caps.h"
#include "gst/shared/stream_memory.h"

GST_DEBUG_CATEGORY_STATIC(htj2kparse_debug);
#define GST_CAT_DEFAULT htj2kparse_debug

/* This leaves room for a lossless 8K frame of 16-bit RGB noise. */
#define DEFAULT_MAX_FRAME_SIZE (256 << 20)
#define NO_OFFSET G_MAXUINT64

#define SRC_CAPS                                                                                   \
    TYPE_HTJ2K ", " FRAMED "; " TYPE_JPC ", " FRAMED "; " TYPE_J2C ", " FRAMED "; " TYPE_JPH       \
               ", " FRAMED "; " TYPE_JP2 ", " FRAMED "; " TYPE_MOV ", " FRAMED ", " AS_MJP2        \
               "; " TYPE_MP4 ", " FRAMED ", " AS_MJP2

enum { PROP_MAX_FRAME_SIZE = 1, PROP_FRAMES_DROPPED };

/* The atomic members are shared with the application's threads. All others belong to the streaming
 * thread. */
typedef struct {
    GstBaseParse parent;
    _Atomic guint max_frame_size;
    _Atomic guint64 frames_dropped;
    guint64 warnings;

    _Atomic gboolean in_bytes;   /* The input is a file or the like, and not a segment of time. */
    _Atomic guint32 seek_seqnum; /* This is of the last seek that was made exact. */
    guint64 next_offset;         /* A look at any other offset follows a seek. */
    gboolean segment_is_over; /* No more of the pushed bytes are wanted until the next segment. */
    gboolean joined_midway;   /* Upstream has jumped by itself, perhaps into a picture. */

    struct waiting waiting;
    struct arrivals arrivals;
    struct framing framing;
    struct gap gap;
    struct cadence cadence;
    struct picture_times times; /* These are of the picture that is being pushed. */
    gboolean discont;
    struct stream_memory memory;

    GstStructure *description; /* The present caps came from this. */
    GstCaps *downstream;       /* This is what downstream took then. */
    gboolean takes_anything;   /* Downstream names no type. */
    gboolean whole_files;      /* The present caps are those of a file. */
    gboolean boxed;            /* The present caps are image/x-j2c. */
    const char *caveat;        /* The last warning about the caps had this text. */
} GstHtj2kParse;

typedef GstBaseParseClass GstHtj2kParseClass;

G_DEFINE_TYPE_WITH_CODE(GstHtj2kParse, gst_htj2k_parse, GST_TYPE_BASE_PARSE,
                        GST_DEBUG_CATEGORY_INIT(htj2kparse_debug, "htj2kparse", 0,
                                                "JPEG 2000 parser"))

#define BASE_CLASS GST_BASE_PARSE_CLASS(gst_htj2k_parse_parent_class)

static GstPadProbeReturn watch_input(GstPad *pad, GstPadProbeInfo *info, gpointer element) {
    GstHtj2kParse *self = element;
    GstBuffer *buffer = waiting_see_input(&self->waiting, GST_PAD_PROBE_INFO_BUFFER(info));
    info->data = buffer;
    /* The base class would drain too, but by then the arrivals would be ahead of it. */
    if (GST_BUFFER_IS_DISCONT(buffer))
        gst_base_parse_drain(&self->parent);
    if (gst_buffer_get_size(buffer))
        arrivals_add(&self->arrivals, buffer);
    return GST_PAD_PROBE_OK;
}

/* In pull mode the base class makes segments itself, and tells a subclass nothing of them. */
static GstPadProbeReturn watch_output(GstPad *pad, GstPadProbeInfo *info, gpointer element) {
    if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_SEGMENT)
        ((GstHtj2kParse *)element)->discont = TRUE;
    return GST_PAD_PROBE_OK;
}

/* Bytes that are read only on the way to a seek's target, or beyond its end, are nobody's loss. */
static gboolean is_worth_reporting(const GstHtj2kParse *self) {
    const struct picture_times times = cadence_times(&self->cadence, FALSE);
    return !self->in_bytes || segment_side_of(&self->parent.segment, PART_WHOLE_FRAME, times.pts,
                                              times.duration) == INSIDE_SEGMENT;
}

static void report_damage(GstHtj2kParse *self, const char *what, const char *why) {
    GST_INFO_OBJECT(self, "At byte %" G_GUINT64_FORMAT ": %s%s", self->next_offset, what, why);
    if (is_worth_reporting(self))
        warn_sparingly(self, &self->warnings, "%s%s", what, why);
    self->gap.damaged = self->discont = TRUE;
}

/* A picture that is lost still takes its time, and its turn among fields. */
static void count_lost_picture(GstHtj2kParse *self) {
    if (is_worth_reporting(self))
        self->frames_dropped++;
    cadence_pass(&self->cadence);
}

static void end_gap(GstHtj2kParse *self, gboolean file_follows) {
    if (gap_was_picture(&self->gap, file_follows)) {
        GST_INFO_OBJECT(self, "The skipped bytes are counted as one lost picture");
        count_lost_picture(self);
    }
    self->gap = (struct gap){0};
}

static void note_gap(GstHtj2kParse *self, const guint8 *data, gsize size) {
    const gboolean was_damaged = self->gap.damaged;
    gap_add(&self->gap, data, size);
    if (self->gap.damaged && !was_damaged)
        report_damage(self, "Skipping bytes that are no JPEG 2000 code-stream", "");
}

static void note_damaged_file(GstHtj2kParse *self, const struct piece *piece) {
    report_damage(self, "Skipping the boxes of a file: ", piece->fault);
    self->gap.file_started = TRUE;
}

static void note_damaged_picture(GstHtj2kParse *self, const struct piece *piece) {
    gst_buffer_unref(arrivals_start_picture(&self->arrivals));
    report_damage(self, "Dropped a code-stream: ", piece->fault);
    count_lost_picture(self);
    /* If its end is erased, an EOC further on must be another picture's. */
    self->gap.picture_counted = !piece->stream.end_erased;
}

/* In pull mode no caps arrive, even from a caps filter. */
static GstStructure *upstream_description(GstHtj2kParse *self) {
    GstPad *pad = GST_BASE_PARSE_SINK_PAD(self);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (!caps && GST_PAD_MODE(pad) == GST_PAD_MODE_PULL)
        caps = gst_pad_peer_query_caps(pad, NULL);
    if (!caps || !gst_caps_is_fixed(caps))
        return gst_structure_new_empty(TYPE_HTJ2K);
    return gst_structure_copy(gst_caps_get_structure(caps, 0));
}

static void ask_downstream(GstHtj2kParse *self) {
    GstPad *pad = GST_BASE_PARSE_SRC_PAD(self);
    g_autoptr(GstCaps) theirs = gst_pad_peer_query_caps(pad, NULL);
    g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(pad);
    gst_caps_take(&self->downstream,
                  gst_caps_intersect_full(theirs, ours, GST_CAPS_INTERSECT_FIRST));
    self->takes_anything = gst_caps_is_any(theirs);
    GST_DEBUG_OBJECT(self, "Downstream takes %" GST_PTR_FORMAT, self->downstream);
}

static void follow_caps(GstHtj2kParse *self, const GstStructure *video) {
    cadence_set_video(&self->cadence, video);
    gst_base_parse_set_frame_rate(&self->parent, (guint)self->cadence.pictures,
                                  (guint)self->cadence.seconds, 0, 0);
    self->boxed = gst_structure_has_name(video, TYPE_J2C);
    self->whole_files = video_is_file(video);
}

/* A file whose boxes say more than caps can keeps them, if downstream asks for such files. */
static gboolean keep_boxes(const GstHtj2kParse *self, const struct piece *picture,
                           GstStructure *description) {
    if (!labels_need_boxes(picture) || self->takes_anything)
        return FALSE;
    const char *type = picture->file.jph ? TYPE_JPH : TYPE_JP2;
    g_autoptr(GstCaps) files = gst_caps_new_empty_simple(type);
    if (!gst_caps_can_intersect(self->downstream, files))
        return FALSE;
    gst_structure_set_name(description, type);
    return TRUE;
}

static GstFlowReturn negotiate(GstHtj2kParse *self, const struct piece *picture) {
    GstPad *pad = GST_BASE_PARSE_SRC_PAD(self);
    const gboolean reconfigured = gst_pad_needs_reconfigure(pad);
    if (!self->description || reconfigured)
        ask_downstream(self);
    const char *caveat;
    g_autoptr(GstStructure) upstream = upstream_description(self);
    g_autoptr(GstStructure) description =
        labels_describe(picture, upstream, self->downstream, &caveat);
    if (keep_boxes(self, picture, description))
        caveat = NULL;
    if (caveat && caveat != self->caveat)
        warn_sparingly(self, &self->warnings, "%s", caveat);
    self->caveat = caveat;

    g_autoptr(GstCaps) before = gst_pad_get_current_caps(pad);
    const GstFlowReturn flow =
        stream_negotiate(pad, description, gst_structure_get_name(upstream), &self->description);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (flow != GST_FLOW_OK || !caps)
        return flow;
    if (caps != before)
        GST_INFO_OBJECT(self, "The input %" GST_PTR_FORMAT " goes out as %" GST_PTR_FORMAT,
                        upstream, caps);
    follow_caps(self, gst_caps_get_structure(caps, 0));
    /* The query waits behind the frames that a muxer holds for want of sound, and this may be the
     * thread that demuxes the sound. So only an offer is asked for again. */
    stream_memory_ask(&self->memory, pad, reconfigured && self->memory.allocator);
    return GST_FLOW_OK;
}

static void set_times(GstBuffer *buffer, struct picture_times times) {
    GST_BUFFER_PTS(buffer) = times.pts;
    GST_BUFFER_DTS(buffer) = times.dts;
    GST_BUFFER_DURATION(buffer) = times.duration;
}

static void append_box_header(GstBuffer *buffer, gsize code_stream_size) {
    guint8 *header = g_malloc(BOX_HEADER_SIZE);
    box_write_code_stream_header(header, code_stream_size);
    gst_buffer_append_memory(buffer, gst_memory_new_wrapped(0, header, BOX_HEADER_SIZE, 0,
                                                            BOX_HEADER_SIZE, header, g_free));
}

static GstBuffer *output_of(GstHtj2kParse *self, const GstBaseParseFrame *frame,
                            const struct piece *picture) {
    const gsize size = self->whole_files ? picture->size : picture->stream.size;
    GstBuffer *buffer = arrivals_start_picture(&self->arrivals);
    if (self->boxed)
        append_box_header(buffer, size);
    gst_buffer_copy_into(buffer, frame->buffer, GST_BUFFER_COPY_MEMORY, picture->size - size, size);
    GST_BUFFER_OFFSET(buffer) = frame->offset;
    GST_BUFFER_OFFSET_END(buffer) = GST_BUFFER_OFFSET_NONE;
    GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_DELTA_UNIT | GST_BUFFER_FLAG_DISCONT);
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER);

    const gsize left = gst_buffer_get_size(frame->buffer) - picture->size;
    self->times = cadence_times(&self->cadence, left < START_SIZE);
    set_times(buffer, self->times);
    cadence_flag_field(&self->cadence, buffer, &self->parent.segment, self->discont);
    cadence_pass(&self->cadence);
    return buffer;
}

/* A demuxer sends both fields of a frame that a segment's edge cuts. A seek in a file of
 * code-streams may start at either field, so there each is judged alone. */
static enum picture_part part_to_clip(const GstHtj2kParse *self) {
    if (self->in_bytes || !self->cadence.fields)
        return PART_WHOLE_FRAME;
    return self->cadence.last_field.second ? PART_SECOND_FIELD : PART_FIRST_FIELD;
}

/* The base class has put times of its own on the buffer by now, if the input has any. */
static GstFlowReturn pre_push_frame(GstBaseParse *parse, GstBaseParseFrame *frame) {
    GstHtj2kParse *self = (GstHtj2kParse *)parse;
    const enum segment_side side =
        segment_side_of(&parse->segment, part_to_clip(self), self->times.pts, self->times.duration);
    if (side == BEFORE_SEGMENT)
        return GST_BASE_PARSE_FLOW_DROPPED;
    if (side == AFTER_SEGMENT) {
        /* A queue drops buffers once it has had this answer, but may still pass a later one. To
         * read on would put wrong times into the index. */
        self->segment_is_over = self->in_bytes && GST_PAD_MODE(parse->sinkpad) == GST_PAD_MODE_PUSH;
        return GST_FLOW_EOS;
    }
    GstMemory *block = stream_memory_copy(&self->memory, frame->buffer);
    if (block)
        gst_buffer_replace_all_memory(frame->buffer, block);
    set_times(frame->buffer, self->times);
    if (self->discont)
        GST_BUFFER_FLAG_SET(frame->buffer, GST_BUFFER_FLAG_DISCONT);
    self->discont = FALSE;
    GST_LOG_OBJECT(self, "Pushing %" GST_PTR_FORMAT, frame->buffer);
    return GST_FLOW_OK;
}

/* Takes a piece out of the input. What is no picture is dropped and not skipped, since the base
 * class ends skipping with an error after 2 MB. */
static GstFlowReturn take(GstHtj2kParse *self, GstBaseParseFrame *frame, const guint8 *data,
                          const struct piece *piece) {
    if (piece->kind == PIECE_GAP)
        note_gap(self, data, piece->size);
    else if (piece->kind == PIECE_DAMAGED_FILE)
        note_damaged_file(self, piece);
    else if (piece->kind == PIECE_DAMAGED_PICTURE)
        note_damaged_picture(self, piece);

    if (piece->kind == PIECE_PICTURE) {
        const GstFlowReturn flow = negotiate(self, piece);
        if (flow != GST_FLOW_OK)
            return flow;
        frame->out_buffer = output_of(self, frame, piece);
    } else {
        frame->flags |= GST_BASE_PARSE_FRAME_FLAG_DROP;
        frame->out_buffer = gst_buffer_new();
    }
    waiting_stop(&self->waiting);
    framing_pass(&self->framing, piece);
    const gsize left = gst_buffer_get_size(frame->buffer) - piece->size;
    arrivals_reach(&self->arrivals, left + 1, &self->cadence);
    self->next_offset = frame->offset + piece->size;
    return gst_base_parse_finish_frame(&self->parent, frame, (int)piece->size);
}

/* The base class indexes the pictures that it pushes, and after an exact seek it gives the time of
 * the one at which it goes on. */
static void follow_jump(GstHtj2kParse *self, const GstBaseParseFrame *frame) {
    self->framing = (struct framing){0};
    self->gap =
        (struct gap){.damaged = self->joined_midway, .picture_counted = self->joined_midway};
    self->next_offset = frame->offset;
    if (!self->in_bytes)
        return;
    GstClockTime time = frame->offset ? GST_BUFFER_DTS(frame->buffer) : 0;
    if (!GST_CLOCK_TIME_IS_VALID(time))
        time = self->parent.segment.start;
    GST_DEBUG_OBJECT(self, "Going on from byte %" G_GUINT64_FORMAT ", at %" GST_TIME_FORMAT,
                     frame->offset, GST_TIME_ARGS(time));
    cadence_jump_in_file(&self->cadence, time);
}

static GstFlowReturn look(GstHtj2kParse *self, GstBaseParseFrame *frame, const GstMapInfo *map) {
    if (self->segment_is_over)
        return GST_FLOW_EOS;
    if (frame->offset != self->next_offset)
        follow_jump(self, frame);
    self->discont |= GST_BUFFER_IS_DISCONT(frame->buffer);
    const struct framing_input input = {map->data, map->size, self->max_frame_size,
                                        !GST_BASE_PARSE_DRAINING(self)};
    struct piece piece;
    framing_look(&self->framing, input, &piece);
    if (piece.kind == PIECE_UNDECIDED) {
        waiting_start(&self->waiting, map->size, piece.size);
        return GST_FLOW_OK;
    }
    /* A lost picture is counted before the next one's timestamp is taken. */
    if (piece.kind != PIECE_GAP && piece.kind != PIECE_LATER_BOX)
        end_gap(self, piece.in_file);
    arrivals_reach(&self->arrivals, map->size, &self->cadence);
    return take(self, frame, map->data, &piece);
}

static GstFlowReturn handle_frame(GstBaseParse *parse, GstBaseParseFrame *frame, int *skip) {
    /* Finishing a frame lets go of its buffer. */
    g_autoptr(GstBuffer) buffer = gst_buffer_ref(frame->buffer);
    GstMapInfo map;
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ)) {
        GST_ELEMENT_ERROR(parse, RESOURCE, READ, ("Cannot map the input"), (NULL));
        return GST_FLOW_ERROR;
    }
    const GstFlowReturn flow = map.size ? look((GstHtj2kParse *)parse, frame, &map) : GST_FLOW_OK;
    gst_buffer_unmap(buffer, &map);
    return flow;
}

static GstCaps *get_sink_caps(GstBaseParse *parse, GstCaps *filter) {
    g_autoptr(GstCaps) downstream = gst_pad_peer_query_caps(GST_BASE_PARSE_SRC_PAD(parse), NULL);
    return sink_caps_for(downstream, filter);
}

static void forget_input(GstHtj2kParse *self) {
    waiting_stop(&self->waiting);
    arrivals_clear(&self->arrivals);
    cadence_start_segment(&self->cadence);
    self->next_offset = NO_OFFSET;
    self->segment_is_over = self->joined_midway = FALSE;
}

/* The base class first drains what it holds, which a seek that does not flush has cut short. */
static gboolean start_segment(GstHtj2kParse *self, GstEvent *event) {
    GstSegment segment;
    gst_event_copy_segment(event, &segment);
    const gboolean in_bytes = segment.format != GST_FORMAT_TIME;
    const gboolean exact_seek = in_bytes && gst_event_get_seqnum(event) == self->seek_seqnum;
    const gboolean upstream_seek = in_bytes && !exact_seek && segment.start > 0;
    self->segment_is_over |= exact_seek || upstream_seek;
    const gboolean handled = BASE_CLASS->sink_event(&self->parent, event);
    forget_input(self);
    self->in_bytes = in_bytes;
    self->joined_midway = upstream_seek;
    if (upstream_seek)
        warn_sparingly(self, &self->warnings,
                       "Upstream has jumped to byte %" G_GUINT64_FORMAT
                       " by itself, so times and the order of fields are guessed from here on",
                       segment.start);
    return handled;
}

static gboolean sink_event(GstBaseParse *parse, GstEvent *event) {
    GstHtj2kParse *self = (GstHtj2kParse *)parse;
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT)
        return start_segment(self, event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        forget_input(self);
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
        cadence_start_stream(&self->cadence);
    return BASE_CLASS->sink_event(parse, event);
}

static gboolean src_event(GstBaseParse *parse, GstEvent *event) {
    GstHtj2kParse *self = (GstHtj2kParse *)parse;
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK || !self->in_bytes)
        return BASE_CLASS->src_event(parse, event);
    GstEvent *exact = seek_made_exact(parse, event);
    if (!exact)
        GST_INFO_OBJECT(self, "The seek needs a frame rate, and backwards a stop: %" GST_PTR_FORMAT,
                        event);
    gst_event_unref(event);
    if (!exact)
        return FALSE;
    GST_DEBUG_OBJECT(self, "Seeking by %" GST_PTR_FORMAT, exact);
    self->seek_seqnum = gst_event_get_seqnum(exact);
    return BASE_CLASS->src_event(parse, exact);
}

static gboolean start(GstBaseParse *parse) {
    GstHtj2kParse *self = (GstHtj2kParse *)parse;
    self->frames_dropped = self->warnings = 0;
    self->in_bytes = TRUE;
    self->caveat = NULL;
    cadence_init(&self->cadence);
    forget_input(self);
    autoplugging_enter(GST_ELEMENT(self));
    return TRUE;
}

static gboolean stop(GstBaseParse *parse) {
    GstHtj2kParse *self = (GstHtj2kParse *)parse;
    autoplugging_leave(GST_ELEMENT(self));
    arrivals_clear(&self->arrivals);
    gst_clear_structure(&self->description);
    gst_clear_caps(&self->downstream);
    stream_memory_clear(&self->memory);
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    ((GstHtj2kParse *)object)->max_frame_size = g_value_get_uint(value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    GstHtj2kParse *self = (GstHtj2kParse *)object;
    if (id == PROP_MAX_FRAME_SIZE)
        g_value_set_uint(value, self->max_frame_size);
    else
        g_value_set_uint64(value, self->frames_dropped);
}

static void gst_htj2k_parse_init(GstHtj2kParse *self) {
    GstPad *sink = GST_BASE_PARSE_SINK_PAD(self);
    self->max_frame_size = DEFAULT_MAX_FRAME_SIZE;
    self->waiting.parse = &self->parent;
    GST_PAD_SET_ACCEPT_INTERSECT(sink);
    GST_PAD_SET_ACCEPT_TEMPLATE(sink);
    gst_pad_add_probe(sink, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_PUSH, watch_input, self,
                      NULL);
    gst_pad_add_probe(GST_BASE_PARSE_SRC_PAD(self), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      watch_output, self, NULL);
}

static void gst_htj2k_parse_class_init(GstHtj2kParseClass *klass) {
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    g_object_class_install_property(object_class, PROP_MAX_FRAME_SIZE,
                                    max_frame_size_spec(DEFAULT_MAX_FRAME_SIZE));
    g_object_class_install_property(
        object_class, PROP_FRAMES_DROPPED,
        counter_spec("frames-dropped", "Frames dropped", "Damaged or overlong code-streams"));

    /* "Converter" makes decodebin ask for a type that its decoders take. */
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "HTJ2K parser", "Codec/Parser/Converter/Video/Image",
        "Frames and labels High-Throughput and classic JPEG 2000 code-streams", AUTHOR);
    add_pads(GST_ELEMENT_CLASS(klass), SINK_CAPS, SRC_CAPS);

    klass->start = start;
    klass->stop = stop;
    klass->handle_frame = handle_frame;
    klass->get_sink_caps = get_sink_caps;
    klass->sink_event = sink_event;
    klass->src_event = src_event;
    klass->pre_push_frame = pre_push_frame;
}
