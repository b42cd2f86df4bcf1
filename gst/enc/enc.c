/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element's class: properties, states and queries. */
#include "gst/enc/enc.h"

#include "gst/memory/cuda_memory.h"
#include "gst/shared/presets.h"
#include "gst/shared/properties.h"
#include "gst/shared/stats.h"

G_DEFINE_TYPE_WITH_CODE(GstCudaHtj2kEnc, gst_cuda_htj2k_enc, GST_TYPE_VIDEO_ENCODER,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_PRESET, presets_init))

GstStructure *element_properties(GstCudaHtj2kEnc *self) {
    GST_OBJECT_LOCK(self);
    GstStructure *copy = gst_structure_copy(self->published);
    GST_OBJECT_UNLOCK(self);
    return copy;
}

void element_restore_properties(GstCudaHtj2kEnc *self, const GstStructure *refused,
                                const GstStructure *kept) {
    g_object_freeze_notify(G_OBJECT(self));
    for (int i = 0; i < gst_structure_n_fields(kept); i++) {
        const char *name = gst_structure_nth_field_name(kept, i);
        const GValue *bad = gst_structure_get_value(refused, name),
                     *good = gst_structure_get_value(kept, name);
        GST_OBJECT_LOCK(self);
        const gboolean restored =
            gst_value_compare(bad, good) != GST_VALUE_EQUAL &&
            gst_value_compare(bad, gst_structure_get_value(self->properties, name)) ==
                GST_VALUE_EQUAL;
        if (restored)
            gst_structure_set_value(self->properties, name, good);
        GST_OBJECT_UNLOCK(self);
        if (restored)
            g_object_notify(G_OBJECT(self), name);
    }
    g_object_thaw_notify(G_OBJECT(self));
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    GST_OBJECT_LOCK(object);
    gst_structure_set_value(GST_CUDA_HTJ2K_ENC(object)->properties, spec->name, value);
    GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    const GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(object);
    GST_OBJECT_LOCK(object);
    if (id != PROPERTY_STATS)
        g_value_copy(gst_structure_get_value(self->properties, spec->name), value);
    else
        g_value_take_boxed(value, stats_add(gst_structure_copy(self->past_stats), self->hardware));
    GST_OBJECT_UNLOCK(object);
}

static void reset_timings(GstCudaHtj2kEnc *self) {
    GST_OBJECT_LOCK(self);
    if (self->hardware)
        htj2k_device_reset_timings(self->hardware->device);
    stats_reset(self->past_stats, "-ns");
    GST_OBJECT_UNLOCK(self);
}

void element_set_hardware(GstCudaHtj2kEnc *self, Hardware *hardware) {
    GST_OBJECT_LOCK(self);
    g_autoptr(GstCudaHtj2kHardware) old = self->hardware;
    self->hardware = hardware;
    stats_add(self->past_stats, old);
    GST_OBJECT_UNLOCK(self);
}

/* Changes count from here, at the end of g_object_set(), so that those of one call arrive together.
 */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(object);
    GST_OBJECT_LOCK(self);
    gst_structure_free(self->published);
    self->published = gst_structure_copy(self->properties);
    self->properties_changed = TRUE;
    GST_OBJECT_UNLOCK(self);
    G_OBJECT_CLASS(BASE_CLASS)->dispatch_properties_changed(object, count, specs);
}

static void set_context(GstElement *element, GstContext *context) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(element);
    g_autoptr(GstStructure) properties = element_properties(self);
    g_rec_mutex_lock(&self->context_lock);
    cuda_context_offered(element, context, properties_int(properties, "cuda-device-id"),
                         &self->cuda_context);
    g_rec_mutex_unlock(&self->context_lock);
    GST_ELEMENT_CLASS(BASE_CLASS)->set_context(element, context);
}

static gboolean answer_context_query(GstCudaHtj2kEnc *self, GstQuery *query) {
    if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT)
        return FALSE;
    g_rec_mutex_lock(&self->context_lock);
    const gboolean answered = cuda_context_answer(GST_ELEMENT(self), query, self->cuda_context);
    g_rec_mutex_unlock(&self->context_lock);
    return answered;
}

/* The spare costs nothing until it is used. */
static gboolean open_hardware(GstCudaHtj2kEnc *self, GError **error) {
    g_autoptr(GstStructure) properties = element_properties(self);
    g_autoptr(htj2k_options) options = properties_to_options(properties, error);
    if (!options)
        return FALSE;
    const char *backend = properties_choice(properties, "backend");
    g_rec_mutex_lock(&self->context_lock);
    if (!g_str_equal(backend, "cpu"))
        cuda_context_ensure(GST_ELEMENT(self), properties_int(properties, "cuda-device-id"),
                            &self->cuda_context);
    element_set_hardware(self, hardware_open(options, self->cuda_context, error));
    g_rec_mutex_unlock(&self->context_lock);
    if (!self->hardware || !g_str_equal(backend, "auto") ||
        htj2k_device_backend(self->hardware->device) == HTJ2K_BACKEND_CPU)
        return self->hardware != NULL;
    htj2k_options_set(options, "backend", "cpu", NULL);
    self->spare = hardware_open(options, NULL, error);
    return self->spare != NULL;
}

static gboolean stop(GstVideoEncoder *encoder) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    streaming_stop(self);
    g_clear_pointer(&self->coder, coder_close);
    g_clear_pointer(&self->input_state, gst_video_codec_state_unref);
    gst_clear_caps(&self->input_caps);
    self->refused = FALSE;
    self->level = 0;
    gst_clear_structure(&self->active);
    gst_clear_object(&self->spare);
    element_set_hardware(self, NULL);
    return TRUE;
}

static gboolean start(GstVideoEncoder *encoder) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    g_autoptr(GError) error = NULL;
    GST_OBJECT_LOCK(self);
    stats_reset(self->past_stats, "");
    GST_OBJECT_UNLOCK(self);
    if (!open_hardware(self, &error) || !streaming_start(self, &error)) {
        POST_ERROR(self, error);
        stop(encoder);
        return FALSE;
    }
    GST_INFO_OBJECT(self, "back end: %s", htj2k_device_description(self->hardware->device));
    recovery_report_start(self);
    return TRUE;
}

/* The base class would follow a failure of start() with a vaguer error of its own. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    const gboolean starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
    if (starting && !start(GST_VIDEO_ENCODER(element)))
        return GST_STATE_CHANGE_FAILURE;
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(BASE_CLASS)->change_state(element, transition);
    if (starting && result == GST_STATE_CHANGE_FAILURE)
        stop(GST_VIDEO_ENCODER(element));
    return result;
}

static gboolean sink_query(GstVideoEncoder *encoder, GstQuery *query) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN) {
        GST_VIDEO_ENCODER_STREAM_LOCK(self);
        streaming_drain(self);
        GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    }
    return answer_context_query(self, query) || BASE_CLASS->sink_query(encoder, query);
}

static gboolean src_query(GstVideoEncoder *encoder, GstQuery *query) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS)
        return answer_context_query(self, query) || BASE_CLASS->src_query(encoder, query);
    g_autoptr(GstStructure) properties = element_properties(self);
    caps_answer_src_query(encoder, properties, query);
    return TRUE;
}

static GstCaps *getcaps(GstVideoEncoder *encoder, GstCaps *filter) {
    g_autoptr(GstStructure) properties = element_properties(GST_CUDA_HTJ2K_ENC(encoder));
    return caps_get_sink(encoder, properties, filter);
}

static gboolean propose_allocation(GstVideoEncoder *encoder, GstQuery *query) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    g_autoptr(GstStructure) properties = element_properties(self);
    GST_OBJECT_LOCK(self);
    g_autoptr(GstCudaHtj2kHardware) hardware =
        self->hardware ? gst_object_ref(self->hardware) : NULL;
    GST_OBJECT_UNLOCK(self);
    return hardware &&
           input_propose_allocation(hardware, query, properties_int(properties, "async-depth"));
}

/* A crop has been applied already, and a frame's captions go with its first field only. */
static gboolean transform_meta(GstVideoEncoder *encoder, GstVideoCodecFrame *frame, GstMeta *meta) {
    const GType api = meta->info->api;
    if (api == GST_VIDEO_CROP_META_API_TYPE ||
        (api == GST_VIDEO_CAPTION_META_API_TYPE && GST_CUDA_HTJ2K_ENC(encoder)->second_field))
        return FALSE;
    return BASE_CLASS->transform_meta(encoder, frame, meta);
}

/* The base class takes a second field for a part of the first. */
static GstFlowReturn pre_push(GstVideoEncoder *encoder, GstVideoCodecFrame *frame) {
    GST_BUFFER_FLAG_UNSET(frame->output_buffer, GST_BUFFER_FLAG_DELTA_UNIT);
    GST_BUFFER_FLAG_SET(frame->output_buffer, GST_BUFFER_FLAG_MARKER);
    if (GST_CUDA_HTJ2K_ENC(encoder)->discont)
        GST_BUFFER_FLAG_SET(frame->output_buffer, GST_BUFFER_FLAG_DISCONT);
    GST_CUDA_HTJ2K_ENC(encoder)->discont = FALSE;
    return GST_FLOW_OK;
}

static void finalize(GObject *object) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(object);
    gst_structure_free(self->properties);
    gst_structure_free(self->published);
    gst_structure_free(self->past_stats);
    gst_clear_object(&self->cuda_context);
    g_rec_mutex_clear(&self->context_lock);
    g_mutex_clear(&self->queue_lock);
    g_cond_clear(&self->queue_changed);
    G_OBJECT_CLASS(BASE_CLASS)->finalize(object);
}

static void gst_cuda_htj2k_enc_init(GstCudaHtj2kEnc *self) {
    self->properties = properties_new(g_type_class_peek(gst_cuda_htj2k_enc_get_type()));
    self->published = gst_structure_copy(self->properties);
    self->past_stats = stats_new();
    g_rec_mutex_init(&self->context_lock);
    g_mutex_init(&self->queue_lock);
    g_cond_init(&self->queue_changed);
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
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->dispatch_properties_changed = dispatch_properties_changed;
    object_class->finalize = finalize;
    properties_install(object_class);
    g_signal_new_class_handler("reset-timings", G_TYPE_FROM_CLASS(klass),
                               G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(reset_timings), NULL,
                               NULL, NULL, G_TYPE_NONE, 0);

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->change_state = change_state;
    element_class->set_context = set_context;
    gst_element_class_set_static_metadata(
        element_class, "HTJ2K and JPEG 2000 encoder", "Codec/Encoder/Video",
        "Encodes High-Throughput or classic JPEG 2000 on a CUDA GPU or the CPU", AUTHOR);
    add_pad(element_class, "sink", GST_PAD_SINK, caps_sink_template());
    add_pad(element_class, "src", GST_PAD_SRC, caps_src(NULL));

    GstVideoEncoderClass *encoder_class = GST_VIDEO_ENCODER_CLASS(klass);
    events_install(encoder_class);
    encoder_class->stop = stop;
    encoder_class->handle_frame = streaming_handle_frame;
    encoder_class->sink_query = sink_query;
    encoder_class->src_query = src_query;
    encoder_class->getcaps = getcaps;
    encoder_class->propose_allocation = propose_allocation;
    encoder_class->transform_meta = transform_meta;
    encoder_class->pre_push = pre_push;
}
