/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/parse.h"

#include "gst/parse/cadence.h"
#include "gst/parse/sink_caps.h"
#include "gst/parse/wrapper.h"
#include "gst/shared/element_helpers.h"

/* Room for a lossless 8K frame of 16-bit RGB noise. */
#define DEFAULT_MAX_FRAME_SIZE (256 << 20)
/* How many false EOCs in one frame are worth a look; see watch_input(). */
#define MAX_EARLY_LOOKS 16

enum { PROP_MAX_FRAME_SIZE = 1, PROP_FRAMES_DROPPED };

typedef struct {
    GstBaseParse parent;
    _Atomic guint max_frame_size;
    _Atomic guint64 frames_dropped;
    guint64 warnings;

    GstStructure *description; /* what the present caps came from */
    GstCaps *downstream;       /* what it took then */
    gboolean boxed;            /* the present caps are image/x-j2c */
    gboolean searching;        /* bytes were lost since the last frame, and a warning has said so */
    gboolean discont;
    gboolean in_file; /* the last frame came in a JPH or JP2 file */
    struct cadence cadence;

    gboolean waiting, last_byte_was_ff, last_was_discont;
    guint early_looks;
    GstClockTime input_pts, input_duration; /* of the last buffer */
} GstHtj2kParse;

typedef GstBaseParseClass GstHtj2kParseClass;

G_DEFINE_TYPE(GstHtj2kParse, gst_htj2k_parse, GST_TYPE_BASE_PARSE)

/* The base class copies all that it holds for each look at it. So an unfinished frame gets its next
 * look only when it has doubled, or when watch_input() sees what may be its end. */
static GstFlowReturn wait_for_more(GstHtj2kParse *self, gsize size, gsize most) {
    self->waiting = TRUE;
    gst_base_parse_set_min_frame_size(&self->parent, MAX(MIN(2 * size - 1, most), size) + 1);
    return GST_FLOW_OK;
}

static void stop_waiting(GstHtj2kParse *self) {
    self->waiting = FALSE;
    self->early_looks = 0;
    gst_base_parse_set_min_frame_size(&self->parent, 1);
}

static GstPadProbeReturn watch_input(GstPad *pad, GstPadProbeInfo *info, gpointer element) {
    GstHtj2kParse *self = element;
    GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    GstMapInfo map;
    /* An element that cuts up a buffer copies its DISCONT to every piece, and each would end the
     * frame. A piece has no timestamp of its own. */
    const gboolean discont = GST_BUFFER_IS_DISCONT(buffer);
    const gboolean piece =
        !GST_BUFFER_PTS_IS_VALID(buffer) || GST_BUFFER_PTS(buffer) == self->input_pts;
    if (discont && self->last_was_discont && self->waiting && piece) {
        info->data = buffer = gst_buffer_make_writable(buffer);
        GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_DISCONT);
    }
    self->last_was_discont = discont;
    self->input_pts = GST_BUFFER_PTS(buffer);
    self->input_duration = GST_BUFFER_DURATION(buffer);
    self->cadence.timed |= GST_CLOCK_TIME_IS_VALID(self->input_pts) && self->input_pts;
    if (!gst_buffer_get_size(buffer) || !gst_buffer_map(buffer, &map, GST_MAP_READ))
        return GST_PAD_PROBE_OK;
    if (self->waiting && self->early_looks < MAX_EARLY_LOOKS &&
        ((self->last_byte_was_ff && map.data[0] == (MARKER_EOC & 0xFF)) ||
         memmem(map.data, map.size, "\xFF\xD9", MARKER_SIZE))) {
        self->early_looks++;
        gst_base_parse_set_min_frame_size(&self->parent, 1);
    }
    self->last_byte_was_ff = map.data[map.size - 1] == 0xFF;
    gst_buffer_unmap(buffer, &map);
    return GST_PAD_PROBE_OK;
}

/* Not by skipping, which the base class ends with an error after 2 MB. */
static GstFlowReturn discard(GstHtj2kParse *self, GstBaseParseFrame *frame, gsize size) {
    stop_waiting(self);
    self->discont |= self->searching || GST_BUFFER_IS_DISCONT(frame->buffer);
    frame->flags |= GST_BASE_PARSE_FRAME_FLAG_DROP;
    frame->out_buffer = gst_buffer_new();
    return gst_base_parse_finish_frame(&self->parent, frame, (int)size);
}

/* Zeros between code-streams are padding, and a file may have more boxes after its own. */
static GstFlowReturn discard_gap(GstHtj2kParse *self, GstBaseParseFrame *frame, const guint8 *data,
                                 gsize size) {
    const gboolean harmless = self->in_file ? !wrapper_has_file(data, size) : all_zeros(data, size);
    if (!self->searching && !harmless) {
        self->searching = TRUE;
        warn_sparingly(self, &self->warnings, "Skipping bytes that are no JPEG 2000 code-stream");
    }
    return discard(self, frame, size);
}

/* In pull mode no caps arrive, even from a caps filter. */
static GstStructure *input_description(GstHtj2kParse *self) {
    GstPad *pad = GST_BASE_PARSE_SINK_PAD(self);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (!caps && GST_PAD_MODE(pad) == GST_PAD_MODE_PULL)
        caps = gst_pad_peer_query_caps(pad, NULL);
    return caps && gst_caps_is_fixed(caps) ? gst_structure_copy(gst_caps_get_structure(caps, 0))
                                           : gst_structure_new_empty(TYPE_HTJ2K);
}

/* Downstream's other fields are added later, but these decide the height and the flags. */
static void add_downstream_interlacing(GstHtj2kParse *self, GstStructure *known) {
    static const char *const names[] = {"interlace-mode", "field-order", "height"};
    GstPad *pad = GST_BASE_PARSE_SRC_PAD(self);
    if (!self->description || gst_pad_needs_reconfigure(pad))
        gst_caps_take(&self->downstream, gst_pad_peer_query_caps(pad, NULL));
    const GstStructure *wanted =
        gst_caps_get_size(self->downstream) ? gst_caps_get_structure(self->downstream, 0) : NULL;
    for (gsize i = 0; wanted && video_has_fields(wanted) && i < G_N_ELEMENTS(names); i++) {
        const GValue *value = gst_structure_get_value(wanted, names[i]);
        if (value && gst_value_is_fixed(value) && !gst_structure_has_field(known, names[i]))
            gst_structure_set_value(known, names[i], value);
    }
}

static GstFlowReturn negotiate(GstHtj2kParse *self, const struct code_stream *stream,
                               const guint8 *wrapper) {
    GstPad *pad = GST_BASE_PARSE_SRC_PAD(self);
    g_autoptr(GstStructure) known = input_description(self);
    add_downstream_interlacing(self, known);
    wrapper_read_colour(known, wrapper, stream->data - wrapper);
    g_autoptr(GstStructure) description = stream_describe(stream, known);
    const GstFlowReturn flow =
        stream_negotiate(pad, description, gst_structure_get_name(known), &self->description);
    g_autoptr(GstCaps) output = gst_pad_get_current_caps(pad);
    if (flow != GST_FLOW_OK || !output)
        return flow;

    const GstStructure *video = gst_caps_get_structure(output, 0);
    int frames = 0, seconds = 1;
    gst_structure_get_fraction(video, "framerate", &frames, &seconds);
    gst_base_parse_set_frame_rate(&self->parent, (guint)MAX(frames, 0) << video_has_fields(video),
                                  seconds, 0, 0);
    self->cadence.period = video_picture_period(video);
    self->boxed = gst_structure_has_name(video, TYPE_J2C);
    return GST_FLOW_OK;
}

static GstFlowReturn push(GstHtj2kParse *self, GstBaseParseFrame *frame,
                          const struct code_stream *stream, const guint8 *wrapper) {
    const gsize start = stream->data - wrapper;
    const GstFlowReturn flow = negotiate(self, stream, wrapper);
    if (flow != GST_FLOW_OK)
        return flow;
    GstBuffer *buffer = gst_buffer_new();
    gst_buffer_copy_into(buffer, frame->buffer, GST_BUFFER_COPY_METADATA, 0, -1);
    if (self->boxed)
        gst_buffer_append_memory(buffer, wrapper_new_box(stream->size));
    gst_buffer_copy_into(buffer, frame->buffer, GST_BUFFER_COPY_MEMORY, start, stream->size);

    /* The base class forgets durations, and with no frame rate has nothing to put back. */
    if (!GST_BUFFER_DURATION_IS_VALID(buffer) && GST_BUFFER_PTS(buffer) == self->input_pts)
        GST_BUFFER_DURATION(buffer) = self->input_duration;
    GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_DELTA_UNIT);
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER);
    if (self->discont)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    cadence_stamp(&self->cadence, buffer, self->description);
    self->discont = self->searching = FALSE;
    self->in_file = wrapper_has_file(wrapper, start);
    stop_waiting(self);
    frame->out_buffer = buffer;
    return gst_base_parse_finish_frame(&self->parent, frame, (int)(start + stream->size));
}

static GstFlowReturn look(GstHtj2kParse *self, GstBaseParseFrame *frame, const guint8 *data,
                          gsize size) {
    const gboolean more_may_come = !GST_BASE_PARSE_DRAINING(self);
    const gsize limit = self->max_frame_size, start = stream_find(data, size);
    const gsize gap = wrapper_find(data, start);
    if (start < size && gap)
        return discard_gap(self, frame, data, gap);
    if (start == size) {
        if (!more_may_come)
            return discard_gap(self, frame, data, size);
        /* A file's boxes are kept, up to the limit. */
        const gsize decided = gap < size && size <= limit ? gap : size - MIN(size, UNDECIDED_SIZE);
        return decided ? discard_gap(self, frame, data, decided) : wait_for_more(self, size, limit);
    }

    struct code_stream stream;
    const enum scan result = stream_scan(&stream, data + start, size - start, limit);
    if (result == SCAN_WHOLE)
        return push(self, frame, &stream, data);
    if (result == SCAN_INCOMPLETE && more_may_come)
        return wait_for_more(self, size, start + limit);
    self->frames_dropped++;
    self->cadence.lost++;
    self->searching = TRUE;
    warn_sparingly(self, &self->warnings, "Dropped a code-stream: %s", stream.fault);
    return discard(self, frame, start + stream.resume);
}

static GstFlowReturn handle_frame(GstBaseParse *parse, GstBaseParseFrame *frame, int *skip) {
    /* Finishing a frame lets go of its buffer. */
    g_autoptr(GstBuffer) buffer = gst_buffer_ref(frame->buffer);
    GstMapInfo map;
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ)) {
        GST_ELEMENT_ERROR(parse, RESOURCE, READ, ("Cannot map the input"), (NULL));
        return GST_FLOW_ERROR;
    }
    const GstFlowReturn flow =
        map.size ? look((GstHtj2kParse *)parse, frame, map.data, map.size) : GST_FLOW_OK;
    gst_buffer_unmap(buffer, &map);
    return flow;
}

static GstCaps *get_sink_caps(GstBaseParse *parse, GstCaps *filter) {
    g_autoptr(GstCaps) downstream = gst_pad_peer_query_caps(GST_BASE_PARSE_SRC_PAD(parse), NULL);
    return sink_caps_for(downstream, filter);
}

static gboolean sink_event(GstBaseParse *parse, GstEvent *event) {
    GstHtj2kParse *self = (GstHtj2kParse *)parse;
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        stop_waiting(self);
        self->cadence.last_field = self->cadence.lost = 0;
    }
    return GST_BASE_PARSE_CLASS(gst_htj2k_parse_parent_class)->sink_event(parse, event);
}

static gboolean start(GstBaseParse *parse) {
    GstHtj2kParse *self = (GstHtj2kParse *)parse;
    self->frames_dropped = self->warnings = 0;
    self->cadence = (struct cadence){0};
    self->searching = self->discont = self->in_file = FALSE;
    self->input_duration = GST_CLOCK_TIME_NONE;
    stop_waiting(self);
    return TRUE;
}

static gboolean stop(GstBaseParse *parse) {
    GstHtj2kParse *self = (GstHtj2kParse *)parse;
    gst_clear_structure(&self->description);
    gst_clear_caps(&self->downstream);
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
    GST_PAD_SET_ACCEPT_INTERSECT(sink);
    GST_PAD_SET_ACCEPT_TEMPLATE(sink);
    gst_pad_add_probe(sink, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_PUSH, watch_input, self,
                      NULL);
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
    add_pads(GST_ELEMENT_CLASS(klass), SINK_CAPS,
             TYPE_HTJ2K ", " FRAMED "; " TYPE_JPC ", " FRAMED "; " TYPE_J2C ", " FRAMED);

    klass->start = start;
    klass->stop = stop;
    klass->handle_frame = handle_frame;
    klass->get_sink_caps = get_sink_caps;
    klass->sink_event = sink_event;
}
