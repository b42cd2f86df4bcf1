/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This file has the element's pads, properties, events, queries and seeks. demux_reader.c reads the
 * file, whether upstream pushes it or the task here pulls it. */
#include "gst/mxf/mxf_demux.h"

#include "gst/mxf/demux_log.h"
#include "gst/mxf/demux_reader.h"
#include "gst/mxf/edit_rate.h"
#include "gst/mxf/mxf_type_finder.h"
#include "gst/shared/describe.h"
#include "gst/shared/element_helpers.h"

#include <stdatomic.h>

/* This leaves room for a lossless 8K frame of 16-bit RGB noise. */
#define DEFAULT_MAX_FRAME_SIZE (256 << 20)

enum { PROP_MAX_FRAME_SIZE = 1, PROP_FRAMES_DROPPED };

/* Upstream has been asked for the bytes from this cursor on, for this segment. */
struct awaited_seek {
    guint32 seqnum;
    gboolean is_pending; /* They have not begun to come. */
    GstSegment segment;
    struct cursor cursor;
};

typedef struct {
    GstElement parent;
    _Atomic guint32 last_seek; /* A seek comes once from each pad, with the same number. */

    /* These are under the object lock, for seeks in a pushed file. */
    struct awaited_seek awaited;
    GstSegment segment; /* This is a copy of the pads'. */

    /* The rest belongs to the streaming thread. */
    struct mxf_reader reader;
    gboolean is_adrift; /* A seek has flushed, and its segment has not come. */
    gboolean has_ended; /* The pads have had the end of the segment. */
} GstHtj2kMxfDemux;

typedef GstElementClass GstHtj2kMxfDemuxClass;

G_DEFINE_TYPE(GstHtj2kMxfDemux, gst_htj2k_mxf_demux, GST_TYPE_ELEMENT)

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(OUR_MXF_CAPS));
static GstStaticPadTemplate video_template =
    GST_STATIC_PAD_TEMPLATE("video_%u", GST_PAD_SRC, GST_PAD_SOMETIMES,
                            GST_STATIC_CAPS(TYPE_HTJ2K ", " FRAMED "; " TYPE_JPC ", " FRAMED));
static GstStaticPadTemplate audio_template = GST_STATIC_PAD_TEMPLATE(
    "audio_%u", GST_PAD_SRC, GST_PAD_SOMETIMES,
    GST_STATIC_CAPS("audio/x-raw, format={ S24LE, S16LE, S32LE, U8, S24BE, S16BE, S32BE }, "
                    "layout=interleaved, rate=[1, 2147483647], channels=[1, 64]"));

static void reset(GstHtj2kMxfDemux *self) {
    mxf_reader_reset(&self->reader);
    self->has_ended = self->is_adrift = FALSE;
    GST_OBJECT_LOCK(self);
    self->awaited = (struct awaited_seek){.seqnum = GST_SEQNUM_INVALID};
    self->segment = self->reader.pads.segment;
    GST_OBJECT_UNLOCK(self);
}

/* ---- The end of a segment ---- */

static void end_segment(GstHtj2kMxfDemux *self) {
    struct track_pads *pads = &self->reader.pads;
    self->has_ended = TRUE;
    if (!(pads->segment.flags & GST_SEGMENT_FLAG_SEGMENT)) {
        track_pads_end(pads, gst_event_new_eos());
        return;
    }
    const GstClockTime stop = pads->segment.stop;
    const gint64 end = (gint64)(GST_CLOCK_TIME_IS_VALID(stop) ? stop : pads->segment.position);
    GstMessage *done = gst_message_new_segment_done(GST_OBJECT(self), GST_FORMAT_TIME, end);
    gst_message_set_seqnum(done, pads->seqnum);
    gst_element_post_message(&self->parent, done);
    track_pads_end(pads, gst_event_new_segment_done(GST_FORMAT_TIME, end));
}

/* This is for when no source upstream will report the flow. */
static void halt(GstHtj2kMxfDemux *self, GstFlowReturn flow) {
    GST_DEBUG_OBJECT(self, "Reading has stopped: %s", gst_flow_get_name(flow));
    if (flow == GST_FLOW_EOS) {
        end_segment(self);
    } else if (flow != GST_FLOW_FLUSHING) {
        /* Whoever gives GST_FLOW_ERROR has said why. */
        if (flow != GST_FLOW_ERROR)
            GST_ELEMENT_FLOW_ERROR(self, flow);
        track_pads_end(&self->reader.pads, gst_event_new_eos());
    }
}

/* ---- Seeks ---- */

/* Every frame is a key frame, so snapping moves the start to that of a frame. */
static void snap_to_frame(const struct contents *contents, GstSegment *segment,
                          GstSeekFlags flags) {
    guint index = 0;
    while (index < contents->count && !contents->tracks[index].video)
        index++;
    if (index == contents->count)
        return;
    const struct stored_track *track = &contents->tracks[index];
    const GstClockTime time = segment->start;
    const guint64 frame = unit_at_time(time, track->frame_rate);
    const GstClockTime before = frame_time(track, frame), after = frame_time(track, frame + 1);
    gboolean goes_on = flags & GST_SEEK_FLAG_SNAP_AFTER && before < time;
    if (flags & GST_SEEK_FLAG_SNAP_BEFORE)
        goes_on &= after - time < time - before;
    segment->start = segment->time = segment->position =
        MIN(goes_on ? after : before, segment->stop);
}

static gboolean apply_seek(GstHtj2kMxfDemux *self, GstSegment *segment, GstEvent *seek) {
    double rate;
    GstSeekFlags flags;
    GstSeekType start_type, stop_type;
    gint64 start, stop;
    gst_event_parse_seek(seek, &rate, NULL, &flags, &start_type, &start, &stop_type, &stop);
    /* The file may have grown since it was measured, so its duration is no limit. */
    const gboolean counts_from_end =
        start_type == GST_SEEK_TYPE_END || stop_type == GST_SEEK_TYPE_END;
    segment->duration = counts_from_end ? self->reader.duration : GST_CLOCK_TIME_NONE;
    if (!gst_segment_do_seek(segment, rate, GST_FORMAT_TIME, flags, start_type, start, stop_type,
                             stop, NULL))
        return FALSE;
    if (flags & GST_SEEK_FLAG_KEY_UNIT)
        snap_to_frame(&self->reader.contents, segment, flags);
    return TRUE;
}

static void pull_more(gpointer element) {
    GstHtj2kMxfDemux *self = element;
    const GstFlowReturn flow = mxf_reader_step(&self->reader);
    if (flow == GST_FLOW_OK)
        return;
    gst_pad_pause_task(self->reader.input.sink);
    halt(self, flow);
}

/* Takes the event, and sends it upstream and from every source pad. */
static void flush_both_ways(GstHtj2kMxfDemux *self, GstEvent *event, guint32 seqnum) {
    GstPad *sink = self->reader.input.sink;
    gst_event_set_seqnum(event, seqnum);
    gst_pad_push_event(sink, gst_event_ref(event));
    gst_pad_event_default(sink, GST_OBJECT(self), event);
}

static gboolean seek_pulled(GstHtj2kMxfDemux *self, GstEvent *seek, gboolean flushes) {
    struct mxf_reader *reader = &self->reader;
    GstPad *sink = reader->input.sink;
    const guint32 seqnum = gst_event_get_seqnum(seek);
    if (flushes)
        flush_both_ways(self, gst_event_new_flush_start(), seqnum);
    gst_pad_pause_task(sink);
    GST_PAD_STREAM_LOCK(sink);
    GstSegment segment = reader->pads.segment;
    const gboolean moved = apply_seek(self, &segment, seek);
    if (flushes)
        flush_both_ways(self, gst_event_new_flush_stop(TRUE), seqnum);
    reader->pads.seqnum = seqnum;
    mxf_reader_move(reader, moved ? &segment : &reader->pads.segment, NULL);
    gst_pad_start_task(sink, pull_more, self, NULL);
    GST_PAD_STREAM_UNLOCK(sink);
    return moved;
}

/* Upstream flushes, and its next segment event finds the seek waiting. Without a flush, a queue
 * upstream that has had EOS would pass nothing more. */
static gboolean seek_pushed(GstHtj2kMxfDemux *self, GstEvent *seek) {
    struct awaited_seek awaited = {.seqnum = gst_event_get_seqnum(seek), .is_pending = TRUE};
    GST_OBJECT_LOCK(self);
    awaited.segment = self->segment;
    GST_OBJECT_UNLOCK(self);
    if (!apply_seek(self, &awaited.segment, seek))
        return FALSE;
    awaited.cursor = places_before(&self->reader.places, awaited.segment.start);
    GST_OBJECT_LOCK(self);
    self->awaited = awaited;
    GST_OBJECT_UNLOCK(self);
    GstEvent *in_bytes =
        gst_event_new_seek(1, GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                           (gint64)awaited.cursor.place, GST_SEEK_TYPE_NONE, -1);
    gst_event_set_seqnum(in_bytes, awaited.seqnum);
    if (gst_pad_push_event(self->reader.input.sink, in_bytes))
        return TRUE;
    GST_OBJECT_LOCK(self);
    self->awaited.is_pending = FALSE;
    GST_OBJECT_UNLOCK(self);
    return FALSE;
}

static gboolean can_seek(GstHtj2kMxfDemux *self) {
    return file_input_pulls(&self->reader.input) || peer_seeks_bytes(self->reader.input.sink);
}

static gboolean src_event(GstPad *pad, GstObject *element, GstEvent *event) {
    GstHtj2kMxfDemux *self = (GstHtj2kMxfDemux *)element;
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return gst_pad_event_default(pad, element, event);
    g_autoptr(GstEvent) seek = event;
    double rate;
    GstFormat format;
    GstSeekFlags flags;
    gst_event_parse_seek(seek, &rate, &format, &flags, NULL, NULL, NULL, NULL);
    if (format != GST_FORMAT_TIME || rate <= 0 || flags & GST_SEEK_FLAG_INSTANT_RATE_CHANGE ||
        !can_seek(self))
        return FALSE;
    if (atomic_exchange(&self->last_seek, gst_event_get_seqnum(seek)) == gst_event_get_seqnum(seek))
        return TRUE;
    GST_DEBUG_OBJECT(self, "Seeking by %" GST_PTR_FORMAT, seek);
    const gboolean flushes = (flags & GST_SEEK_FLAG_FLUSH) != 0;
    const gboolean moved = file_input_pulls(&self->reader.input)
                               ? seek_pulled(self, seek, flushes)
                               : flushes && seek_pushed(self, seek);
    if (!moved)
        self->last_seek = GST_SEQNUM_INVALID;
    return moved;
}

static gboolean src_query(GstPad *pad, GstObject *element, GstQuery *query) {
    GstHtj2kMxfDemux *self = (GstHtj2kMxfDemux *)element;
    const GstClockTime duration = self->reader.duration;
    GstFormat format;
    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_DURATION:
        gst_query_parse_duration(query, &format, NULL);
        if (format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(duration))
            return FALSE;
        gst_query_set_duration(query, format, (gint64)duration);
        return TRUE;
    case GST_QUERY_SEEKING:
        gst_query_parse_seeking(query, &format, NULL, NULL, NULL);
        gst_query_set_seeking(query, format, format == GST_FORMAT_TIME && can_seek(self), 0,
                              (gint64)duration);
        return TRUE;
    case GST_QUERY_POSITION:
    case GST_QUERY_SEGMENT:
    case GST_QUERY_CONVERT:
        /* Upstream's answers would be about the file's bytes. */
        return FALSE;
    default:
        return gst_pad_query_default(pad, element, query);
    }
}

/* ---- The sink pad ---- */

static GstFlowReturn read_pushed(GstHtj2kMxfDemux *self) {
    GstFlowReturn flow = GST_FLOW_OK;
    while (flow == GST_FLOW_OK)
        flow = mxf_reader_step(&self->reader);
    GST_OBJECT_LOCK(self);
    self->segment = self->reader.pads.segment;
    GST_OBJECT_UNLOCK(self);
    return flow == FLOW_NEED_MORE ? GST_FLOW_OK : flow;
}

static GstFlowReturn chain(GstPad *pad, GstObject *element, GstBuffer *buffer) {
    GstHtj2kMxfDemux *self = (GstHtj2kMxfDemux *)element;
    if (self->has_ended || self->is_adrift) {
        gst_buffer_unref(buffer);
        return self->is_adrift ? GST_FLOW_OK : GST_FLOW_EOS;
    }
    const GstFlowReturn flow =
        file_input_add(&self->reader.input, buffer) ? read_pushed(self) : GST_FLOW_OK;
    if (flow == GST_FLOW_EOS)
        end_segment(self);
    return flow;
}

static void read_to_end(GstHtj2kMxfDemux *self) {
    self->reader.input.ended = TRUE;
    if (!self->has_ended && !self->is_adrift)
        halt(self, read_pushed(self));
}

/* Is false if no seek waits for the bytes from this place on. */
static gboolean follow_seek(GstHtj2kMxfDemux *self, guint64 place) {
    GST_OBJECT_LOCK(self);
    const struct awaited_seek awaited = self->awaited;
    const gboolean fits = (awaited.is_pending || self->is_adrift) && place <= awaited.cursor.place;
    if (fits)
        self->awaited.is_pending = FALSE;
    GST_OBJECT_UNLOCK(self);
    if (!fits)
        return FALSE;
    self->has_ended = self->is_adrift = FALSE;
    self->reader.pads.seqnum = awaited.seqnum;
    file_input_restart(&self->reader.input, place);
    mxf_reader_move(&self->reader, &awaited.segment, &awaited.cursor);
    return TRUE;
}

/* Where seeks come fast, an earlier one's segment may have been taken for the last one's. */
static gboolean follows_our_seek(GstHtj2kMxfDemux *self, GstEvent *event) {
    GST_OBJECT_LOCK(self);
    const gboolean follows =
        self->awaited.is_pending || self->awaited.seqnum == gst_event_get_seqnum(event);
    GST_OBJECT_UNLOCK(self);
    return follows;
}

/* After a flush that no seek of ours has caused, a file starts afresh. */
static gboolean see_flush_stop(GstHtj2kMxfDemux *self, GstPad *sink, GstEvent *event) {
    const gboolean is_ours = follows_our_seek(self, event);
    const gboolean passed = gst_pad_event_default(sink, GST_OBJECT(self), event);
    if (file_input_pulls(&self->reader.input))
        return passed;
    if (is_ours)
        self->is_adrift = TRUE;
    else
        reset(self);
    return passed;
}

/* After the footer, a muxer directly upstream goes back to write its header again. */
static void see_segment(GstHtj2kMxfDemux *self, GstEvent *event) {
    const GstSegment *segment;
    gst_event_parse_segment(event, &segment);
    if (segment->format == GST_FORMAT_BYTES && !follow_seek(self, segment->start) &&
        self->reader.stage == READING_FOOTER)
        read_to_end(self);
}

static gboolean sink_event(GstPad *pad, GstObject *element, GstEvent *event) {
    GstHtj2kMxfDemux *self = (GstHtj2kMxfDemux *)element;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_STOP:
        return see_flush_stop(self, pad, event);
    case GST_EVENT_STREAM_START:
        if (self->has_ended && !follows_our_seek(self, event))
            reset(self);
        break;
    case GST_EVENT_SEGMENT:
        see_segment(self, event);
        break;
    case GST_EVENT_EOS:
        read_to_end(self);
        break;
    case GST_EVENT_CAPS:
    case GST_EVENT_TAG:
    case GST_EVENT_GAP:
        /* These describe the file's bytes, and each source pad has its own. */
        break;
    default:
        return gst_pad_event_default(pad, element, event);
    }
    gst_event_unref(event);
    return TRUE;
}

/* Only autoplugging needs the template's last field, so no source is asked to have it. */
static gboolean sink_query(GstPad *pad, GstObject *element, GstQuery *query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION || GST_QUERY_TYPE(query) == GST_QUERY_SEEKING)
        return FALSE;
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS)
        return gst_pad_query_default(pad, element, query);
    g_autoptr(GstCaps) caps = gst_caps_from_string(MXF_CAPS);
    caps_query_answer(query, caps);
    return TRUE;
}

static gboolean activate_mode(GstPad *pad, GstObject *element, GstPadMode mode, gboolean active) {
    if (mode != GST_PAD_MODE_PULL)
        return TRUE;
    return active ? gst_pad_start_task(pad, pull_more, element, NULL) : gst_pad_stop_task(pad);
}

/* ---- The element ---- */

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    GstHtj2kMxfDemux *self = (GstHtj2kMxfDemux *)element;
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
        reset(self);
        self->reader.pads.frames_dropped = self->reader.pads.warnings = 0;
        self->last_seek = GST_SEQNUM_INVALID;
    }
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_htj2k_mxf_demux_parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        reset(self);
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    ((GstHtj2kMxfDemux *)object)->reader.max_frame_size = g_value_get_uint(value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    struct mxf_reader *reader = &((GstHtj2kMxfDemux *)object)->reader;
    if (id == PROP_MAX_FRAME_SIZE)
        g_value_set_uint(value, reader->max_frame_size);
    else
        g_value_set_uint64(value, reader->pads.frames_dropped);
}

static void finalize(GObject *object) {
    struct mxf_reader *reader = &((GstHtj2kMxfDemux *)object)->reader;
    g_object_unref(reader->input.held);
    g_mutex_clear(&reader->places.lock);
    G_OBJECT_CLASS(gst_htj2k_mxf_demux_parent_class)->finalize(object);
}

static void gst_htj2k_mxf_demux_init(GstHtj2kMxfDemux *self) {
    GstPad *sink = gst_pad_new_from_static_template(&sink_template, "sink");
    gst_pad_set_chain_function(sink, chain);
    gst_pad_set_event_function(sink, sink_event);
    gst_pad_set_query_function(sink, sink_query);
    gst_pad_set_activate_function(sink, pad_pull_if_seekable);
    gst_pad_set_activatemode_function(sink, activate_mode);
    gst_element_add_pad(&self->parent, sink);

    struct mxf_reader *reader = &self->reader;
    reader->max_frame_size = DEFAULT_MAX_FRAME_SIZE;
    reader->input = (struct file_input){.sink = sink, .held = gst_adapter_new()};
    reader->places.input = &reader->input;
    reader->places.contents = &reader->contents;
    g_mutex_init(&reader->places.lock);
    reader->pads.element = &self->parent;
    reader->pads.query = src_query;
    reader->pads.event = src_event;
}

static void gst_htj2k_mxf_demux_class_init(GstHtj2kMxfDemuxClass *klass) {
    mxf_demuxer_log_init();
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->finalize = finalize;
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    g_object_class_install_property(object_class, PROP_MAX_FRAME_SIZE,
                                    max_frame_size_spec(DEFAULT_MAX_FRAME_SIZE));
    g_object_class_install_property(
        object_class, PROP_FRAMES_DROPPED,
        counter_spec("frames-dropped", "Frames dropped", "Frames that were damaged or too long"));

    klass->change_state = change_state;
    gst_element_class_set_static_metadata(klass, "JPEG 2000 MXF demuxer", "Codec/Demuxer",
                                          "Takes JPEG 2000 and PCM out of MXF and IMF track files",
                                          AUTHOR);
    gst_element_class_add_static_pad_template(klass, &sink_template);
    gst_element_class_add_static_pad_template(klass, &video_template);
    gst_element_class_add_static_pad_template(klass, &audio_template);
}
