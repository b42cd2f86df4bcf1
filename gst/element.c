/* The element's class: properties, states, events and queries. */
#include "element.h"

#include "cuda_memory.h"
#include "presets.h"
#include "properties.h"
#include "stats.h"

G_DEFINE_TYPE_WITH_CODE(GstCudaHtj2kEnc, gst_cuda_htj2k_enc, GST_TYPE_VIDEO_ENCODER,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_PRESET, presets_init))

#define BASE_CLASS GST_VIDEO_ENCODER_CLASS(gst_cuda_htj2k_enc_parent_class)

GstStructure *element_properties(GstCudaHtj2kEnc *self) {
    GST_OBJECT_LOCK(self);
    GstStructure *copy = gst_structure_copy(self->properties);
    GST_OBJECT_UNLOCK(self);
    return copy;
}

void element_restore_properties(GstCudaHtj2kEnc *self, const GstStructure *refused,
                                const GstStructure *kept) {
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
        g_value_take_boxed(value, self->hardware ? stats_of(self->hardware)
                                                 : gst_structure_copy(self->last_stats));
    GST_OBJECT_UNLOCK(object);
}

static void reset_timings(GstCudaHtj2kEnc *self) {
    GST_OBJECT_LOCK(self);
    if (self->hardware)
        htj2k_device_reset_timings(self->hardware->device);
    stats_reset_timings(self->last_stats);
    GST_OBJECT_UNLOCK(self);
}

/* Takes `hardware`, which may be NULL. */
static void set_hardware(GstCudaHtj2kEnc *self, Hardware *hardware) {
    GST_OBJECT_LOCK(self);
    g_autoptr(GstCudaHtj2kHardware) old = self->hardware;
    self->hardware = hardware;
    if (old) {
        gst_structure_free(self->last_stats);
        self->last_stats = stats_of(old);
    }
    GST_OBJECT_UNLOCK(self);
}

/* Changes count from here, at the end of g_object_set(), so that those of one call arrive together.
 */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs) {
    GST_OBJECT_LOCK(object);
    GST_CUDA_HTJ2K_ENC(object)->properties_changed = TRUE;
    GST_OBJECT_UNLOCK(object);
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

static Hardware *open_hardware(GstCudaHtj2kEnc *self, GError **error) {
    g_autoptr(GstStructure) properties = element_properties(self);
    g_autoptr(htj2k_options) options = properties_to_options(properties, error);
    if (!options)
        return NULL;
    g_rec_mutex_lock(&self->context_lock);
    if (!g_str_equal(properties_choice(properties, "backend"), "cpu"))
        cuda_context_ensure(GST_ELEMENT(self), properties_int(properties, "cuda-device-id"),
                            &self->cuda_context);
    Hardware *hardware = hardware_open(options, self->cuda_context, error);
    g_rec_mutex_unlock(&self->context_lock);
    return hardware;
}

static gboolean stop(GstVideoEncoder *encoder) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    streaming_stop(self);
    g_clear_pointer(&self->coder, coder_close);
    g_clear_pointer(&self->input_state, gst_video_codec_state_unref);
    gst_clear_caps(&self->input_caps);
    gst_clear_structure(&self->active);
    set_hardware(self, NULL);
    return TRUE;
}

static gboolean start(GstVideoEncoder *encoder) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    g_autoptr(GError) error = NULL;
    set_hardware(self, open_hardware(self, &error));
    if (!self->hardware || !streaming_start(self, &error)) {
        POST_ERROR(self, error);
        stop(encoder);
        return FALSE;
    }
    GST_INFO_OBJECT(self, "back end: %s", htj2k_device_description(self->hardware->device));
    return TRUE;
}

/* Needs the stream lock, and no frames in flight. */
static gboolean take_input_caps(GstCudaHtj2kEnc *self, GstCaps *caps) {
    g_autoptr(GError) error = NULL;
    gst_caps_replace(&self->input_caps, caps);
    if (negotiate_for_input(self, TRUE, &error))
        return TRUE;
    POST_ERROR(self, error);
    return FALSE;
}

static gboolean set_format(GstVideoEncoder *encoder, GstVideoCodecState *state) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    streaming_drain(self);
    g_clear_pointer(&self->input_state, gst_video_codec_state_unref);
    self->input_state = gst_video_codec_state_ref(state);
    self->visible = state->info;
    return take_input_caps(self, state->caps);
}

/* The base class keeps quiet about caps that differ only in their HDR fields or kind of memory. */
static gboolean handle_caps_event(GstCudaHtj2kEnc *self, GstEvent *event) {
    GstCaps *parsed;
    gst_event_parse_caps(event, &parsed);
    g_autoptr(GstCaps) caps = gst_caps_ref(parsed);
    gboolean accepted = BASE_CLASS->sink_event(GST_VIDEO_ENCODER(self), event);
    GST_VIDEO_ENCODER_STREAM_LOCK(self);
    if (accepted && !gst_caps_is_equal(caps, self->input_caps)) {
        GstVideoCodecState *state = self->input_state;
        streaming_drain(self);
        /* The base class also keeps its old state when new caps are refused. */
        accepted = gst_video_info_from_caps(&state->info, caps);
        self->visible = state->info;
        accepted = accepted && take_input_caps(self, caps);
    }
    GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    return accepted;
}

/* Pushes the frames in flight, and gives what they met. Needs the stream lock. */
static GstFlowReturn settle(GstCudaHtj2kEnc *self) {
    streaming_drain(self);
    const GstFlowReturn flow = self->flow;
    self->flow = GST_FLOW_OK;
    return flow;
}

static GstFlowReturn finish(GstVideoEncoder *encoder) {
    const GstFlowReturn flow = settle(GST_CUDA_HTJ2K_ENC(encoder));
    /* There is no later frame to carry this upstream, where it would become an error. */
    if (flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR(encoder, flow);
    return flow;
}

/* Downstream is still flushing, so the frames in flight are dropped. */
static gboolean flush(GstVideoEncoder *encoder) {
    settle(GST_CUDA_HTJ2K_ENC(encoder));
    return TRUE;
}

static gboolean sink_event(GstVideoEncoder *encoder, GstEvent *event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        return handle_caps_event(GST_CUDA_HTJ2K_ENC(encoder), event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) {
        GST_VIDEO_ENCODER_STREAM_LOCK(encoder);
        finish(encoder);
        GST_VIDEO_ENCODER_STREAM_UNLOCK(encoder);
    }
    return BASE_CLASS->sink_event(encoder, event);
}

static gboolean src_event(GstVideoEncoder *encoder, GstEvent *event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
        g_atomic_int_set(&GST_CUDA_HTJ2K_ENC(encoder)->reconfigure, TRUE);
    return BASE_CLASS->src_event(encoder, event);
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
    GstCaps *filter;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstStructure) properties = element_properties(self);
    g_autoptr(GstCaps) possible = caps_src(properties_choice(properties, "mode"));
    g_autoptr(GstCaps) result =
        filter ? gst_caps_intersect_full(filter, possible, GST_CAPS_INTERSECT_FIRST)
               : gst_caps_ref(possible);
    gst_query_set_caps_result(query, result);
    return TRUE;
}

static GstCaps *getcaps(GstVideoEncoder *encoder, GstCaps *filter) {
    g_autoptr(GstStructure) properties = element_properties(GST_CUDA_HTJ2K_ENC(encoder));
    g_autoptr(GstCaps) downstream =
        gst_pad_peer_query_caps(GST_VIDEO_ENCODER_SRC_PAD(encoder), NULL);
    g_autoptr(GstCaps) formats = caps_sink(properties, downstream);
    /* The proxy leaks its caps whenever it finds that downstream takes nothing, so it gets no
     * filter. */
    g_autoptr(GstCaps) sized = gst_caps_is_empty(formats)
                                   ? gst_caps_ref(formats)
                                   : gst_video_encoder_proxy_getcaps(encoder, formats, NULL);
    return filter ? gst_caps_intersect(sized, filter) : gst_caps_ref(sized);
}

static gboolean propose_allocation(GstVideoEncoder *encoder, GstQuery *query) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    g_autoptr(GstStructure) properties = element_properties(self);
    return self->hardware && input_propose_allocation(self->hardware, query,
                                                      properties_int(properties, "async-depth"));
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
    return GST_FLOW_OK;
}

static void finalize(GObject *object) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(object);
    gst_structure_free(self->properties);
    gst_structure_free(self->last_stats);
    gst_clear_object(&self->cuda_context);
    g_rec_mutex_clear(&self->context_lock);
    g_mutex_clear(&self->queue_lock);
    g_cond_clear(&self->queue_changed);
    G_OBJECT_CLASS(BASE_CLASS)->finalize(object);
}

static void gst_cuda_htj2k_enc_init(GstCudaHtj2kEnc *self) {
    self->properties = properties_new(g_type_class_peek(gst_cuda_htj2k_enc_get_type()));
    self->last_stats = stats_of(NULL);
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
    element_class->set_context = set_context;
    gst_element_class_set_static_metadata(
        element_class, "HTJ2K encoder", "Codec/Encoder/Video",
        "Encodes High-Throughput JPEG 2000 on a CUDA GPU or the CPU", "The gst-cudahtj2k project");
    add_pad(element_class, "sink", GST_PAD_SINK, caps_sink_template());
    add_pad(element_class, "src", GST_PAD_SRC, caps_src("auto"));

    GstVideoEncoderClass *encoder_class = GST_VIDEO_ENCODER_CLASS(klass);
    encoder_class->start = start;
    encoder_class->stop = stop;
    encoder_class->set_format = set_format;
    encoder_class->handle_frame = streaming_handle_frame;
    encoder_class->finish = finish;
    encoder_class->flush = flush;
    encoder_class->sink_event = sink_event;
    encoder_class->src_event = src_event;
    encoder_class->sink_query = sink_query;
    encoder_class->src_query = src_query;
    encoder_class->getcaps = getcaps;
    encoder_class->propose_allocation = propose_allocation;
    encoder_class->transform_meta = transform_meta;
    encoder_class->pre_push = pre_push;
}
