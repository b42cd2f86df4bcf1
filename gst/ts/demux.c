/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This file has the element's pads, properties, events and queries. demux_program.c reads the
 * stream, whether upstream pushes it or file_reader.c pulls it. */
#include "gst/ts/demux.h"

#include "gst/shared/element_helpers.h"
#include "gst/ts/coded_sound.h"
#include "gst/ts/file_reader.h"
#include "gst/ts/ts_log.h"
#include "gst/ts/ts_type_finder.h"

#define GST_CAT_DEFAULT demuxer_log

#define DEFAULT_MAX_FRAME_SIZE (64 << 20)

enum {
    PROP_PROGRAM_NUMBER = 1,
    PROP_LATENCY,
    PROP_MAX_FRAME_SIZE,
    PROP_STATS_INTERVAL,
    PROP_FRAMES_COMPLETE,
    PROP_FRAMES_DROPPED,
    PROP_CONTINUITY_ERRORS,
};

typedef struct {
    GstElement parent;
    _Atomic guint program_number, latency_ms;
    struct monitor monitor;

    /* The rest belongs to the streaming thread. */
    struct demux_program program;
    struct file_reader file;
    GstSegment input_segment;
    gboolean knows_source; /* It has asked whether upstream is live. */
} GstHtj2kTsDemux;

typedef GstElementClass GstHtj2kTsDemuxClass;

G_DEFINE_TYPE(GstHtj2kTsDemux, gst_htj2k_ts_demux, GST_TYPE_ELEMENT)

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(JPEG_2000_TS_CAPS));
static GstStaticPadTemplate video_template =
    GST_STATIC_PAD_TEMPLATE("video", GST_PAD_SRC, GST_PAD_SOMETIMES,
                            GST_STATIC_CAPS(TYPE_HTJ2K ", " FRAMED "; " TYPE_JPC ", " FRAMED));
static GstStaticPadTemplate audio_template = GST_STATIC_PAD_TEMPLATE(
    "audio_%u", GST_PAD_SRC, GST_PAD_SOMETIMES, GST_STATIC_CAPS(PCM_CAPS "; " CODED_SOUND_CAPS));

/* ---- The sink pad ---- */

static gboolean upstream_is_live(GstPad *sink) {
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = FALSE;
    if (gst_pad_peer_query(sink, query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    return live;
}

/* A live source stamps each buffer with the time at which it came. */
static void note_arrival(GstHtj2kTsDemux *self, GstPad *sink, const GstBuffer *buffer) {
    struct sender_clock *clock = &self->program.clock;
    const GstClockTime stamp =
        GST_BUFFER_PTS_IS_VALID(buffer) ? GST_BUFFER_PTS(buffer) : GST_BUFFER_DTS(buffer);
    GstClockTime arrival = GST_CLOCK_TIME_NONE;
    if (self->input_segment.format == GST_FORMAT_TIME)
        arrival = gst_segment_to_running_time(&self->input_segment, GST_FORMAT_TIME, stamp);
    if (!GST_CLOCK_TIME_IS_VALID(arrival))
        return;
    if (!self->knows_source) {
        clock->is_live = upstream_is_live(sink);
        self->knows_source = TRUE;
        GST_INFO_OBJECT(self, "The source is %s", clock->is_live ? "live" : "not live");
    }
    clock->arrival = arrival;
}

static GstFlowReturn add_buffer(GstHtj2kTsDemux *self, GstPad *sink, GstBuffer *buffer) {
    note_arrival(self, sink, buffer);
    return demux_program_add(&self->program, buffer, GST_BUFFER_IS_DISCONT(buffer));
}

static GstFlowReturn chain(GstPad *pad, GstObject *element, GstBuffer *buffer) {
    g_autoptr(GstBuffer) taken = buffer;
    return add_buffer((GstHtj2kTsDemux *)element, pad, taken);
}

static GstFlowReturn chain_list(GstPad *pad, GstObject *element, GstBufferList *list) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = 0; i < gst_buffer_list_length(list) && flow == GST_FLOW_OK; i++)
        flow = add_buffer((GstHtj2kTsDemux *)element, pad, gst_buffer_list_get(list, i));
    gst_buffer_list_unref(list);
    return flow;
}

static gboolean sink_event(GstPad *pad, GstObject *element, GstEvent *event) {
    GstHtj2kTsDemux *self = (GstHtj2kTsDemux *)element;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_SEGMENT:
        gst_event_copy_segment(event, &self->input_segment);
        G_GNUC_FALLTHROUGH;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_TAG:
    case GST_EVENT_GAP:
        /* These describe the transport stream, and each source pad has its own. */
        gst_event_unref(event);
        return TRUE;
    case GST_EVENT_FLUSH_STOP:
        demux_program_flush(&self->program);
        self->program.outputs.seqnum = gst_event_get_seqnum(event);
        self->knows_source = FALSE;
        break;
    case GST_EVENT_EOS:
        demux_program_finish(&self->program);
        monitor_end_of_stream(&self->monitor);
        break;
    default:
        break;
    }
    return gst_pad_event_default(pad, element, event);
}

/* Only autoplugging needs the template's last field, so no source is asked to have it. */
static gboolean sink_query(GstPad *pad, GstObject *element, GstQuery *query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION)
        return FALSE;
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS)
        return gst_pad_query_default(pad, element, query);
    g_autoptr(GstCaps) caps = gst_caps_from_string(TS_CAPS);
    caps_query_answer(query, caps);
    return TRUE;
}

static gboolean activate_mode(GstPad *pad, GstObject *element, GstPadMode mode, gboolean active) {
    return mode != GST_PAD_MODE_PULL ||
           file_reader_set_active(&((GstHtj2kTsDemux *)element)->file, active);
}

/* ---- The source pads ---- */

static gboolean src_event(GstPad *pad, GstObject *element, GstEvent *event) {
    GstHtj2kTsDemux *self = (GstHtj2kTsDemux *)element;
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return gst_pad_event_default(pad, element, event);
    g_autoptr(GstEvent) seek = event;
    return GST_CLOCK_TIME_IS_VALID(self->file.duration) && file_reader_seek(&self->file, seek);
}

static gboolean answer_latency(GstHtj2kTsDemux *self, GstQuery *query) {
    if (!gst_pad_peer_query(self->program.outputs.sink, query))
        return FALSE;
    const GstClockTime ours = self->latency_ms * GST_MSECOND;
    gboolean live;
    GstClockTime least, most;
    gst_query_parse_latency(query, &live, &least, &most);
    gst_query_set_latency(query, live, least + ours,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + ours : most);
    return TRUE;
}

static gboolean src_query(GstPad *pad, GstObject *element, GstQuery *query) {
    GstHtj2kTsDemux *self = (GstHtj2kTsDemux *)element;
    const GstClockTime duration = self->file.duration;
    const gboolean is_known = GST_CLOCK_TIME_IS_VALID(duration);
    GstFormat format;
    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_LATENCY:
        return answer_latency(self, query);
    case GST_QUERY_DURATION:
        gst_query_parse_duration(query, &format, NULL);
        if (format == GST_FORMAT_TIME && is_known)
            gst_query_set_duration(query, format, (gint64)duration);
        return format == GST_FORMAT_TIME && is_known;
    case GST_QUERY_SEEKING:
        gst_query_parse_seeking(query, &format, NULL, NULL, NULL);
        gst_query_set_seeking(query, format, format == GST_FORMAT_TIME && is_known, 0,
                              (gint64)duration);
        return TRUE;
    case GST_QUERY_POSITION:
    case GST_QUERY_SEGMENT:
    case GST_QUERY_CONVERT:
        /* Upstream's answers would be about the transport stream. */
        return FALSE;
    default:
        return gst_pad_query_default(pad, element, query);
    }
}

/* ---- The element ---- */

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    GstHtj2kTsDemux *self = (GstHtj2kTsDemux *)element;
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
        demux_program_start(&self->program, self->program_number);
        gst_segment_init(&self->input_segment, GST_FORMAT_UNDEFINED);
        self->knows_source = FALSE;
    }
    monitor_change_state(&self->monitor, transition);
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_htj2k_ts_demux_parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
        (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
        demux_program_stop(&self->program);
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    GstHtj2kTsDemux *self = (GstHtj2kTsDemux *)object;
    switch (id) {
    case PROP_PROGRAM_NUMBER:
        self->program_number = g_value_get_uint(value);
        break;
    case PROP_LATENCY:
        self->latency_ms = g_value_get_uint(value);
        gst_element_post_message(&self->parent, gst_message_new_latency(GST_OBJECT(self)));
        break;
    case PROP_MAX_FRAME_SIZE:
        self->program.max_frame_size = g_value_get_uint(value);
        break;
    case PROP_STATS_INTERVAL:
        monitor_set_interval(&self->monitor, value);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    GstHtj2kTsDemux *self = (GstHtj2kTsDemux *)object;
    switch (id) {
    case PROP_PROGRAM_NUMBER:
        g_value_set_uint(value, self->program_number);
        break;
    case PROP_LATENCY:
        g_value_set_uint(value, self->latency_ms);
        break;
    case PROP_MAX_FRAME_SIZE:
        g_value_set_uint(value, self->program.max_frame_size);
        break;
    case PROP_STATS_INTERVAL:
        monitor_get_interval(&self->monitor, value);
        break;
    case PROP_FRAMES_COMPLETE:
        g_value_set_uint64(value, self->program.video.frames_complete);
        break;
    case PROP_FRAMES_DROPPED:
        g_value_set_uint64(value, self->program.video.frames_dropped);
        break;
    case PROP_CONTINUITY_ERRORS:
        g_value_set_uint64(value, self->program.continuity_errors);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
}

static void add_counters(GstElement *element, GstStructure *report) {
    struct demux_program *program = &((GstHtj2kTsDemux *)element)->program;
    monitor_add_counter(report, "frames-dropped", program->video.frames_dropped);
    monitor_add_counter(report, "continuity-errors", program->continuity_errors);
}

static void finalize(GObject *object) {
    monitor_clear(&((GstHtj2kTsDemux *)object)->monitor);
    G_OBJECT_CLASS(gst_htj2k_ts_demux_parent_class)->finalize(object);
}

static void gst_htj2k_ts_demux_init(GstHtj2kTsDemux *self) {
    GstPad *sink = gst_pad_new_from_static_template(&sink_template, "sink");
    gst_pad_set_chain_function(sink, chain);
    gst_pad_set_chain_list_function(sink, chain_list);
    gst_pad_set_event_function(sink, sink_event);
    gst_pad_set_query_function(sink, sink_query);
    gst_pad_set_activate_function(sink, pad_pull_if_seekable);
    gst_pad_set_activatemode_function(sink, activate_mode);
    gst_element_add_pad(&self->parent, sink);

    monitor_init(&self->monitor, &self->parent, add_counters);
    self->program.outputs = (struct outputs){
        .element = &self->parent, .sink = sink, .query = src_query, .event = src_event};
    self->program.video.monitor = &self->monitor;
    self->program.max_frame_size = DEFAULT_MAX_FRAME_SIZE;
    self->file.program = &self->program;
    self->file.duration = GST_CLOCK_TIME_NONE;
}

static void gst_htj2k_ts_demux_class_init(GstHtj2kTsDemuxClass *klass) {
    enum { SETTABLE = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS, MOST_LATENCY_MS = 60000 };
    ts_log_init();
    GParamSpec *specs[] = {
        [PROP_PROGRAM_NUMBER] =
            g_param_spec_uint("program-number", "Program number",
                              "The program to read; 0 takes the first that has JPEG 2000", 0,
                              G_MAXUINT16, 0, SETTABLE | GST_PARAM_MUTABLE_READY),
        [PROP_LATENCY] = g_param_spec_uint(
            "latency", "Latency", "Milliseconds by which a live link's delay may vary", 0,
            MOST_LATENCY_MS, 0, SETTABLE | GST_PARAM_MUTABLE_PLAYING),
        [PROP_MAX_FRAME_SIZE] = max_frame_size_spec(DEFAULT_MAX_FRAME_SIZE),
        [PROP_STATS_INTERVAL] = monitor_interval_spec(),
        [PROP_FRAMES_COMPLETE] =
            counter_spec("frames-complete", "Frames complete", "Frames that came whole"),
        [PROP_FRAMES_DROPPED] =
            counter_spec("frames-dropped", "Frames dropped", "Frames that were damaged or lost"),
        [PROP_CONTINUITY_ERRORS] =
            counter_spec("continuity-errors", "Continuity errors",
                         "Times that a track's counter showed packets missing or out of order"),
    };
    G_OBJECT_CLASS(klass)->finalize = finalize;
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    g_object_class_install_properties(G_OBJECT_CLASS(klass), G_N_ELEMENTS(specs), specs);

    klass->change_state = change_state;
    gst_element_class_set_static_metadata(
        klass, "JPEG 2000 transport stream demuxer", "Codec/Demuxer",
        "Takes JPEG 2000, sound and ancillary data out of an MPEG transport stream", AUTHOR);
    gst_element_class_add_static_pad_template(klass, &sink_template);
    gst_element_class_add_static_pad_template(klass, &video_template);
    gst_element_class_add_static_pad_template(klass, &audio_template);
}
