/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element's class: properties, states, events and queries. */
#include "gst/dec/dec.h"

#include "gst/dec/dec_log.h"
#include "gst/dec/output_caps.h"
#include "gst/dec/pushing.h"
#include "gst/dec/setup.h"
#include "gst/dec/starting.h"
#include "gst/memory/frame_pool.h"
#include "gst/shared/element_helpers.h"

#define SINK_CAPS TYPE_HTJ2K "; " TYPE_JPC "; " TYPE_J2C "; " TYPE_JPH "; " TYPE_JP2

/* In a parsebin, the parser gives the first of these. Stock elements know that one too. */
#define SINK_TEMPLATE TYPE_JPC "; " TYPE_HTJ2K "; " TYPE_J2C "; " TYPE_JPH "; " TYPE_JP2

typedef struct {
    GstVideoDecoderClass parent;
} GstCudaHtj2kDecClass;

G_DEFINE_TYPE(GstCudaHtj2kDec, gst_cuda_htj2k_dec, GST_TYPE_VIDEO_DECODER)

/* ---- Properties ---- */

enum {
    PROPERTY_STATS = 1,
    PROPERTY_STATS_INTERVAL,
    PROPERTY_FRAMES_DROPPED,
    PROPERTY_FIRST_STORED
};

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(object);
    if (id == PROPERTY_STATS_INTERVAL)
        monitor_set_interval(&self->monitor, value);
    else
        property_store_set(&self->properties, spec, value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(object);
    if (id == PROPERTY_STATS)
        g_value_take_boxed(value, device_slot_stats(&self->slot));
    else if (id == PROPERTY_STATS_INTERVAL)
        monitor_get_interval(&self->monitor, value);
    else if (id == PROPERTY_FRAMES_DROPPED)
        g_value_set_uint64(value, self->frames_dropped);
    else
        property_store_get(&self->properties, spec, value);
}

/* GObject calls this once at the end of each g_object_set(). */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs) {
    property_store_publish(&GST_CUDA_HTJ2K_DEC(object)->properties);
    G_OBJECT_CLASS(DECODER_BASE)->dispatch_properties_changed(object, count, specs);
}

static void reset_timings(GstCudaHtj2kDec *self) {
    device_slot_reset_timings(&self->slot);
}

static void add_to_report(GstElement *element, GstStructure *report) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(element);
    monitor_add_counter(report, "frames-dropped", self->frames_dropped);
    monitor_add_counter(report, "frames-late", self->frames_late);
    monitor_add_counter(report, "frames-damaged", self->frames_damaged);
    device_slot_add_backend(&self->slot, report);
}

/* The base class posts QoS for each late frame, be it dropped before decoding or after. */
static gboolean post_message(GstElement *element, GstMessage *message) {
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_QOS)
        GST_CUDA_HTJ2K_DEC(element)->frames_late++;
    return GST_ELEMENT_CLASS(DECODER_BASE)->post_message(element, message);
}

/* ---- States ---- */

static gboolean stop(GstVideoDecoder *decoder) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    frame_queue_stop(&self->queue);
    starting_discard(self);
    setup_reset(self);
    gst_structure_remove_all_fields(self->input);
    device_slot_close(&self->slot);
    return TRUE;
}

static gboolean start(GstCudaHtj2kDec *self) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GstStructure) properties = property_store_newest(&self->properties);
    g_autoptr(htj2k_options) options =
        property_table_to_options(&decoder_properties, properties, &error);
    self->settings = dec_settings_of(properties);
    if (options && device_slot_open(&self->slot, properties, options, &error) &&
        pushing_start(self, &error))
        return TRUE;
    POST_ERROR(self, error);
    return FALSE;
}

/* The base class would follow a failure of its start() with a vaguer error of its own. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(element);
    const gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
    monitor_change_state(&self->monitor, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        frame_queue_begin_stop(&self->queue);
    GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
    if (!starts || start(self))
        result = GST_ELEMENT_CLASS(DECODER_BASE)->change_state(element, transition);
    if (starts && result == GST_STATE_CHANGE_FAILURE)
        stop(&self->parent);
    return result;
}

/* ---- Events ---- */

/* The next picture settles the output, since only its headers can be trusted. */
static gboolean set_format(GstVideoDecoder *decoder, GstVideoCodecState *state) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    GST_INFO_OBJECT(self, "input is %" GST_PTR_FORMAT, state->caps);
    starting_drain(self);
    gst_structure_free(self->input);
    self->input = gst_structure_copy(gst_caps_get_structure(state->caps, 0));
    self->agreed.is_stale = TRUE;
    self->caps_have_worked = FALSE;
    return TRUE;
}

static GstFlowReturn drain(GstVideoDecoder *decoder) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    /* In this mode the base class drains after every buffer, and so between two fields. */
    if (self->half && (decoder->input_segment.flags & GST_SEGMENT_FLAG_TRICKMODE_KEY_UNITS))
        return GST_FLOW_OK;
    return starting_drain(self);
}

static GstFlowReturn finish(GstVideoDecoder *decoder) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    const GstFlowReturn flow = starting_drain(self);
    monitor_end_of_stream(&self->monitor);
    /* There is no later frame to carry this upstream, where it would become an error. */
    if (flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR(self, flow);
    if (flow != GST_FLOW_OK || self->has_shown || self->faults_in_a_row == 0)
        return flow;
    GST_ELEMENT_ERROR(self, STREAM, DECODE,
                      ("No frame could be decoded: %s%s", self->last_fault.message,
                       self->in_bytes ? ". To read a file, put htj2kparse before the decoder" : ""),
                      (NULL));
    return GST_FLOW_ERROR;
}

static gboolean flush(GstVideoDecoder *decoder) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    frame_queue_flush_stop(&self->queue);
    starting_discard(self);
    return TRUE;
}

static void push_frames_in_flight(GstCudaHtj2kDec *self) {
    GST_VIDEO_DECODER_STREAM_LOCK(self);
    frame_queue_drain(&self->queue);
    GST_VIDEO_DECODER_STREAM_UNLOCK(self);
}

/* The base class takes the events off its frames before it calls flush(). A frame that the pusher
 * was about to finish would then go out without its segment, so that push must end first. */
static void end_pushes_before_flush(GstCudaHtj2kDec *self) {
    GST_VIDEO_DECODER_STREAM_LOCK(self);
    frame_queue_flush_stop(&self->queue);
    GST_VIDEO_DECODER_STREAM_UNLOCK(self);
}

static gboolean counts_time(GstEvent *event) {
    const GstSegment *segment;
    gst_event_parse_segment(event, &segment);
    return segment->format == GST_FORMAT_TIME;
}

/* The base class sends a gap on at once. It drops a segment that does not count time. */
static gboolean sink_event(GstVideoDecoder *decoder, GstEvent *event) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_START:
        frame_queue_flush_start(&self->queue);
        break;
    case GST_EVENT_FLUSH_STOP:
        end_pushes_before_flush(self);
        break;
    case GST_EVENT_SEGMENT:
        self->in_bytes = !counts_time(event);
        event = segment_event_in_time(event);
        break;
    case GST_EVENT_GAP:
        push_frames_in_flight(self);
        break;
    default:
        break;
    }
    return DECODER_BASE->sink_event(decoder, event);
}

static gboolean src_event(GstVideoDecoder *decoder, GstEvent *event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
        GST_CUDA_HTJ2K_DEC(decoder)->reconfigure = TRUE;
    return DECODER_BASE->src_event(decoder, event);
}

/* ---- Queries ---- */

/* The base class would answer downstream's request with the same caps, and change the pool under
 * the frames in flight. It is left to do so only for a gap before the first picture. */
static gboolean negotiate(GstVideoDecoder *decoder) {
    const GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    if (self->agreed.picture && !self->negotiating)
        return TRUE;
    return DECODER_BASE->negotiate(decoder);
}

/* One frame is being pushed while `async-depth` more are in flight. */
static gboolean decide_allocation(GstVideoDecoder *decoder, GstQuery *query) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    return self->slot.device &&
           frame_pool_decide(GST_ELEMENT(self), self->slot.device, query, self->settings.depth + 1);
}

static gboolean propose_allocation(GstVideoDecoder *decoder, GstQuery *query) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    g_autoptr(GstStructure) properties = property_store_newest(&self->properties);
    g_autoptr(GstHtj2kDevice) device = device_slot_get(&self->slot);
    if (device)
        gst_htj2k_device_propose_stream_allocation(device, query,
                                                   properties_int(properties, "async-depth"));
    return TRUE;
}

/* With `reduce`, and with fields, downstream's sizes say nothing of upstream's. */
static GstCaps *getcaps(GstVideoDecoder *decoder, GstCaps *filter) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(SINK_CAPS);
    return filter ? gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST)
                  : g_steal_pointer(&caps);
}

static gboolean sink_query(GstVideoDecoder *decoder, GstQuery *query) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN)
        push_frames_in_flight(self);
    return device_slot_answer_query(&self->slot, query) || DECODER_BASE->sink_query(decoder, query);
}

static gboolean src_query(GstVideoDecoder *decoder, GstQuery *query) {
    return device_slot_answer_query(&GST_CUDA_HTJ2K_DEC(decoder)->slot, query) ||
           DECODER_BASE->src_query(decoder, query);
}

/* ---- The class ---- */

static void finalize(GObject *object) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(object);
    gst_structure_free(self->input);
    g_mutex_clear(&self->target.submitting);
    monitor_clear(&self->monitor);
    frame_queue_clear(&self->queue);
    device_slot_clear(&self->slot);
    property_store_clear(&self->properties);
    G_OBJECT_CLASS(DECODER_BASE)->finalize(object);
}

static void gst_cuda_htj2k_dec_init(GstCudaHtj2kDec *self) {
    property_store_init(&self->properties, GST_ELEMENT(self), gst_cuda_htj2k_dec_get_type(),
                        &decoder_properties);
    device_slot_init(&self->slot, GST_ELEMENT(self), GST_CAT_DEFAULT, htj2k_decoder_statistic_at);
    monitor_init(&self->monitor, GST_ELEMENT(self), add_to_report);
    pushing_init(self);
    self->pairs.expects_losses = TRUE;
    g_mutex_init(&self->target.submitting);
    self->input = gst_structure_new_empty(TYPE_HTJ2K);
    gst_video_decoder_set_packetized(&self->parent, TRUE);
    gst_video_decoder_set_use_default_pad_acceptcaps(&self->parent, TRUE);
    GST_PAD_SET_ACCEPT_INTERSECT(self->parent.sinkpad);
    GST_PAD_SET_ACCEPT_TEMPLATE(self->parent.sinkpad);
}

static void gst_cuda_htj2k_dec_class_init(GstCudaHtj2kDecClass *klass) {
    dec_log_category();

    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->dispatch_properties_changed = dispatch_properties_changed;
    object_class->finalize = finalize;
    property_table_install(&decoder_properties, object_class, PROPERTY_FIRST_STORED);
    g_object_class_install_property(object_class, PROPERTY_STATS, stats_spec());
    g_object_class_install_property(object_class, PROPERTY_STATS_INTERVAL, monitor_interval_spec());
    g_object_class_install_property(
        object_class, PROPERTY_FRAMES_DROPPED,
        counter_spec("frames-dropped", "Frames dropped",
                     "Frames that were left out as damaged or refused"));
    g_signal_new_class_handler("reset-timings", G_TYPE_FROM_CLASS(klass),
                               G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(reset_timings), NULL,
                               NULL, NULL, G_TYPE_NONE, 0);

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->change_state = change_state;
    element_class->post_message = post_message;
    gst_element_class_set_static_metadata(
        element_class, "HTJ2K decoder", "Codec/Decoder/Video",
        "Decodes High-Throughput and classic JPEG 2000 on a CUDA GPU or the CPU", AUTHOR);
    g_autofree char *src_caps = output_caps_template();
    add_pads(element_class, SINK_TEMPLATE, src_caps);

    GstVideoDecoderClass *decoder_class = GST_VIDEO_DECODER_CLASS(klass);
    decoder_class->stop = stop;
    decoder_class->set_format = set_format;
    decoder_class->handle_frame = starting_handle_frame;
    decoder_class->drain = drain;
    decoder_class->finish = finish;
    decoder_class->flush = flush;
    decoder_class->sink_event = sink_event;
    decoder_class->src_event = src_event;
    decoder_class->negotiate = negotiate;
    decoder_class->decide_allocation = decide_allocation;
    decoder_class->propose_allocation = propose_allocation;
    decoder_class->getcaps = getcaps;
    decoder_class->sink_query = sink_query;
    decoder_class->src_query = src_query;
}
