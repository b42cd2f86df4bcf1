/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element's class: properties, states and queries. */
#include "gst/enc/enc.h"

#include "gst/enc/enc_log.h"
#include "gst/enc/enc_properties.h"
#include "gst/enc/events.h"
#include "gst/enc/negotiation.h"
#include "gst/enc/streaming.h"
#include "gst/shared/presets.h"
#include "gst/shared/stats.h"

typedef struct {
    GstVideoEncoderClass parent;
} GstCudaHtj2kEncClass;

G_DEFINE_TYPE_WITH_CODE(GstCudaHtj2kEnc, gst_cuda_htj2k_enc, GST_TYPE_VIDEO_ENCODER,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_PRESET, presets_init))

enum { PROPERTY_STATS = 1, PROPERTY_STATS_INTERVAL, PROPERTY_FIRST_STORED };

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(object);
    if (id == PROPERTY_STATS_INTERVAL)
        monitor_set_interval(&self->monitor, value);
    else
        property_store_set(&self->properties, spec, value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(object);
    if (id == PROPERTY_STATS)
        g_value_take_boxed(value, device_slot_stats(&self->slot));
    else if (id == PROPERTY_STATS_INTERVAL)
        monitor_get_interval(&self->monitor, value);
    else
        property_store_get(&self->properties, spec, value);
}

/* GObject calls this once at the end of each g_object_set(). */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs) {
    property_store_publish(&GST_CUDA_HTJ2K_ENC(object)->properties);
    G_OBJECT_CLASS(BASE_CLASS)->dispatch_properties_changed(object, count, specs);
}

static void reset_timings(GstCudaHtj2kEnc *self) {
    device_slot_reset_timings(&self->slot);
}

static void add_to_report(GstElement *element, GstStructure *report) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(element);
    monitor_add_counter(report, "frames-dropped", self->frames_dropped);
    monitor_add_counter(report, "frames-late", self->frames_late);
    device_slot_add_backend(&self->slot, report);
}

static gboolean stop(GstVideoEncoder *encoder) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    frame_queue_stop(&self->queue);
    negotiation_reset(self);
    device_slot_close(&self->slot);
    return TRUE;
}

static gboolean start(GstCudaHtj2kEnc *self) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GstStructure) properties = property_store_newest(&self->properties);
    g_autoptr(htj2k_options) options = properties_to_options(properties, &error);
    if (options && device_slot_open(&self->slot, properties, options, &error) &&
        streaming_start(self, &error))
        return TRUE;
    POST_ERROR(self, error);
    return FALSE;
}

/* The base class would follow a failure of its start() with a vaguer error of its own. */
static GstStateChangeReturn go_to_paused(GstCudaHtj2kEnc *self) {
    GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
    if (start(self))
        result = GST_ELEMENT_CLASS(BASE_CLASS)
                     ->change_state(GST_ELEMENT(self), GST_STATE_CHANGE_READY_TO_PAUSED);
    if (result == GST_STATE_CHANGE_FAILURE)
        stop(GST_VIDEO_ENCODER(self));
    return result;
}

/* Deactivating the sink pad waits for the streaming thread. A pad probe may have brought the pusher
 * here, so that thread must be left waiting neither for the pusher nor for a lock that it holds. */
static GstStateChangeReturn go_to_ready(GstCudaHtj2kEnc *self) {
    frame_queue_begin_stop(&self->queue);
    const gboolean locked = streaming_is_sending_event(self);
    if (locked)
        GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(BASE_CLASS)
            ->change_state(GST_ELEMENT(self), GST_STATE_CHANGE_PAUSED_TO_READY);
    if (locked)
        GST_VIDEO_ENCODER_STREAM_LOCK(self);
    return result;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    monitor_change_state(&GST_CUDA_HTJ2K_ENC(element)->monitor, transition);
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
        return go_to_paused(GST_CUDA_HTJ2K_ENC(element));
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        return go_to_ready(GST_CUDA_HTJ2K_ENC(element));
    return GST_ELEMENT_CLASS(BASE_CLASS)->change_state(element, transition);
}

/* A pad probe may stop the element while the caps are sent. That frees the output state, which the
 * base class goes on using. */
static gboolean negotiate(GstVideoEncoder *encoder) {
    g_autoptr(GstVideoCodecState) kept = gst_video_encoder_get_output_state(encoder);
    struct recording_guard *guard = &GST_CUDA_HTJ2K_ENC(encoder)->recording_guard;
    recording_guard_begin(guard, GST_VIDEO_ENCODER_SRC_PAD(encoder));
    const gboolean negotiated = BASE_CLASS->negotiate(encoder);
    recording_guard_end(guard, GST_VIDEO_ENCODER_SRC_PAD(encoder));
    g_autoptr(GstVideoCodecState) present = gst_video_encoder_get_output_state(encoder);
    return negotiated && present == kept;
}

static gboolean sink_query(GstVideoEncoder *encoder, GstQuery *query) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN) {
        GST_VIDEO_ENCODER_STREAM_LOCK(self);
        frame_queue_drain(&self->queue);
        GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    }
    return device_slot_answer_query(&self->slot, query) || BASE_CLASS->sink_query(encoder, query);
}

static gboolean src_query(GstVideoEncoder *encoder, GstQuery *query) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS)
        return device_slot_answer_query(&self->slot, query) ||
               BASE_CLASS->src_query(encoder, query);
    g_autoptr(GstStructure) properties = property_store_newest(&self->properties);
    caps_answer_src_query(encoder, properties, query);
    return TRUE;
}

static GstCaps *getcaps(GstVideoEncoder *encoder, GstCaps *filter) {
    return negotiation_sink_caps(GST_CUDA_HTJ2K_ENC(encoder), filter);
}

static gboolean propose_allocation(GstVideoEncoder *encoder, GstQuery *query) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    g_autoptr(GstStructure) properties = property_store_accepted(&self->properties);
    if (!properties)
        properties = property_store_newest(&self->properties);
    g_autoptr(GstHtj2kDevice) device = device_slot_get(&self->slot);
    return device && gst_htj2k_device_propose_allocation(device, query,
                                                         properties_int(properties, "async-depth"));
}

static void finalize(GObject *object) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(object);
    monitor_clear(&self->monitor);
    frame_queue_clear(&self->queue);
    device_slot_clear(&self->slot);
    property_store_clear(&self->properties);
    G_OBJECT_CLASS(BASE_CLASS)->finalize(object);
}

static void gst_cuda_htj2k_enc_init(GstCudaHtj2kEnc *self) {
    property_store_init(&self->properties, GST_ELEMENT(self), gst_cuda_htj2k_enc_get_type(),
                        &encoder_properties);
    device_slot_init(&self->slot, GST_ELEMENT(self), GST_CAT_DEFAULT, htj2k_statistic_at);
    monitor_init(&self->monitor, GST_ELEMENT(self), add_to_report);
    streaming_init(self);
    /* Any caps that fit the template get as far as set_format(), which can say what is wrong. */
    GST_PAD_SET_ACCEPT_TEMPLATE(GST_VIDEO_ENCODER_SINK_PAD(self));
}

static void add_pad(GstElementClass *klass, const char *name, GstPadDirection direction,
                    GstCaps *caps) {
    gst_element_class_add_pad_template(klass,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_caps_unref(caps);
}

static void gst_cuda_htj2k_enc_class_init(GstCudaHtj2kEncClass *klass) {
    enc_log_category();

    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->dispatch_properties_changed = dispatch_properties_changed;
    object_class->finalize = finalize;
    property_table_install(&encoder_properties, object_class, PROPERTY_FIRST_STORED);
    g_object_class_install_property(object_class, PROPERTY_STATS, stats_spec());
    g_object_class_install_property(object_class, PROPERTY_STATS_INTERVAL, monitor_interval_spec());
    g_signal_new_class_handler("reset-timings", G_TYPE_FROM_CLASS(klass),
                               G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(reset_timings), NULL,
                               NULL, NULL, G_TYPE_NONE, 0);

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->change_state = change_state;
    gst_element_class_set_static_metadata(
        element_class, "HTJ2K and JPEG 2000 encoder", "Codec/Encoder/Video",
        "Encodes High-Throughput or classic JPEG 2000 on a CUDA GPU or the CPU", AUTHOR);
    add_pad(element_class, "sink", GST_PAD_SINK, caps_sink_template());
    add_pad(element_class, "src", GST_PAD_SRC, caps_src(NULL));

    GstVideoEncoderClass *encoder_class = GST_VIDEO_ENCODER_CLASS(klass);
    events_install(encoder_class);
    streaming_install(encoder_class);
    encoder_class->stop = stop;
    encoder_class->negotiate = negotiate;
    encoder_class->sink_query = sink_query;
    encoder_class->src_query = src_query;
    encoder_class->getcaps = getcaps;
    encoder_class->propose_allocation = propose_allocation;
}
