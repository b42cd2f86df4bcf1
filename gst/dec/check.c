/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/check.h"

#include "gst/dec/output_caps.h"
#include "gst/shared/describe.h"
#include "gst/shared/element_helpers.h"

GST_DEBUG_CATEGORY_STATIC(cudahtj2kcheck_debug);
#define GST_CAT_DEFAULT cudahtj2kcheck_debug

#define PARSED_CAPS TYPE_HTJ2K ", parsed=true; " TYPE_JPC ", parsed=true; " TYPE_J2C ", parsed=true"

/* The streaming thread alone uses the members. */
typedef struct {
    GstElement parent;
    GstPad *sink, *src;
    gboolean holds_events; /* Caps have come, and wait for a picture with the events after them. */
    gboolean has_verdict, decodable;
} GstCudaHtj2kCheck;

typedef GstElementClass GstCudaHtj2kCheckClass;

G_DEFINE_TYPE_WITH_CODE(GstCudaHtj2kCheck, gst_cuda_htj2k_check, GST_TYPE_ELEMENT,
                        GST_DEBUG_CATEGORY_INIT(cudahtj2kcheck_debug, "cudahtj2kcheck", 0,
                                                "Choice of a JPEG 2000 decoder"))

/* ---- Trying a picture ---- */

static gboolean decode_on_cpu(const htj2k_picture *picture, htj2k_error *error) {
    g_autoptr(htj2k_options) options = htj2k_options_new(error);
    if (!options || !htj2k_options_set(options, "backend", "cpu", error))
        return FALSE;
    htj2k_device *device = htj2k_device_open(options, NULL, error);
    htj2k_decoder *decoder = device ? htj2k_decoder_open(device, options, error) : NULL;
    htj2k_job *job = decoder ? htj2k_decoder_submit(decoder, picture, 1, error) : NULL;
    const gboolean decoded =
        job && (htj2k_job_wait(job, error) || error->status == HTJ2K_ERROR_DAMAGED);
    htj2k_decoder_close(decoder);
    htj2k_device_close(device);
    return decoded;
}

/* Only the packets tell of refinement passes, and only decoding reads them all. */
static gboolean try_picture(const struct shape *shape, GBytes *bytes, htj2k_error *error) {
    if (shape->header.classic)
        return refuse_picture(error, HTJ2K_ERROR_UNSUPPORTED, "it has classic blocks");
    const char *format = any_format_for(shape);
    GstVideoInfo info;
    if (!format || !gst_video_info_set_format(&info, gst_video_format_from_string(format),
                                              shape->header.width, shape->header.height))
        return refuse_picture(error, HTJ2K_ERROR_UNSUPPORTED, "no pixel format holds it");
    guint8 *pixels = g_try_malloc(info.size);
    if (!pixels)
        return refuse_picture(error, HTJ2K_ERROR_MEMORY, "there is no memory for it");
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(bytes, &picture.size);
    picture.format = format;
    picture.width = info.width;
    picture.height = info.height;
    for (guint p = 0; p < info.finfo->n_planes; p++) {
        picture.planes[p] = pixels + info.offset[p];
        picture.strides[p] = info.stride[p];
    }
    const gboolean decoded = decode_on_cpu(&picture, error);
    g_free(pixels);
    return decoded;
}

/* ---- Caps ---- */

/* Gives the input caps of a jpeg2000parse that comes just before, or NULL. */
static GstCaps *caps_before_stock_parser(GstCudaHtj2kCheck *self) {
    g_autoptr(GstPad) peer = gst_pad_get_peer(self->sink);
    g_autoptr(GstElement) parser = peer ? gst_pad_get_parent_element(peer) : NULL;
    if (!parser || !g_str_equal(G_OBJECT_TYPE_NAME(parser), "GstJPEG2000Parse"))
        return NULL;
    g_autoptr(GstPad) pad = gst_element_get_static_pad(parser, "sink");
    return gst_pad_get_current_caps(pad);
}

/* That parser drops HDR metadata, and what shows that the pictures are fields. */
static void restore_fields(GstCudaHtj2kCheck *self, GstStructure *video,
                           const struct shape *shape) {
    static const char *const dropped[] = {"mastering-display-info", "content-light-level",
                                          "segmented"};
    g_autoptr(GstCaps) caps = caps_before_stock_parser(self);
    if (!caps)
        return;
    g_autoptr(GstStructure) before =
        stream_describe(&shape->piece.stream, gst_caps_get_structure(caps, 0));
    for (gsize i = 0; i < G_N_ELEMENTS(dropped); i++) {
        if (gst_structure_has_field(before, dropped[i]))
            gst_structure_set_value(video, dropped[i], gst_structure_get_value(before, dropped[i]));
    }
    if (video_has_fields(before))
        gst_structure_set(video, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
}

static gboolean has_usable_colours(const struct shape *shape, const GstStructure *video) {
    const char *caveat;
    g_autoptr(GstCaps) anything = gst_caps_new_empty_simple("video/x-raw");
    g_autoptr(GstStructure) description = describe_input(shape, video, FALSE, anything, &caveat);
    return has_format_for(shape, description);
}

static void judge(GstCudaHtj2kCheck *self, GstStructure *video, GstBuffer *buffer) {
    GBytes *pictures[2];
    pictures_of_buffer(buffer, pictures);
    g_autoptr(GBytes) first = pictures[0];
    g_clear_pointer(&pictures[1], g_bytes_unref);
    struct shape shape;
    htj2k_error error = {.message = "no pixel format has its colours"};
    const gboolean readable = shape_read(&shape, first, 0, &error);
    /* decodebin keeps its decoder when the caps change, so the verdict must stand too. */
    if (!self->has_verdict) {
        self->decodable =
            readable && try_picture(&shape, first, &error) && has_usable_colours(&shape, video);
        self->has_verdict = TRUE;
        if (!self->decodable)
            GST_INFO_OBJECT(self, "the stream is left to other decoders: %s", error.message);
    }
    if (self->decodable && readable)
        restore_fields(self, video, &shape);
}

/* What follows a parsebin of the application's own may be a stock element. */
static gboolean may_feed_stock_element(GstCudaHtj2kCheck *self) {
    g_autoptr(GstObject) bin = gst_object_get_parent(GST_OBJECT(self));
    if (!bin || !g_str_equal(G_OBJECT_TYPE_NAME(bin), "GstParseBin"))
        return FALSE;
    g_autoptr(GstObject) outer = gst_object_get_parent(bin);
    return !outer || (!g_str_equal(G_OBJECT_TYPE_NAME(outer), "GstDecodebin3") &&
                      !g_str_equal(G_OBJECT_TYPE_NAME(outer), "GstURISourceBin"));
}

/* `buffer` is NULL if the caps cannot wait for a picture. */
static GstEvent *labelled_caps(GstCudaHtj2kCheck *self, GstEvent *event, GstBuffer *buffer) {
    GstCaps *given;
    gst_event_parse_caps(event, &given);
    g_autoptr(GstCaps) caps = gst_caps_copy(given);
    GstStructure *video = gst_caps_get_structure(caps, 0);
    const gboolean says_ht = gst_structure_has_name(video, TYPE_HTJ2K);
    if (buffer) {
        judge(self, video, buffer);
    } else if (!self->has_verdict) {
        self->decodable = says_ht;
        self->has_verdict = TRUE;
    }
    gst_structure_remove_field(video, DECODABLE);
    if (self->decodable && !says_ht)
        gst_structure_set(video, DECODABLE, G_TYPE_BOOLEAN, TRUE, NULL);
    else if (says_ht && (!self->decodable || may_feed_stock_element(self)))
        gst_structure_set_name(video, TYPE_JPC);
    return gst_event_new_caps(caps);
}

/* ---- Streaming ---- */

static gboolean collect_event(GstPad *pad, GstEvent **event, gpointer events) {
    if (GST_EVENT_TYPE(*event) >= GST_EVENT_CAPS && GST_EVENT_TYPE(*event) != GST_EVENT_EOS)
        g_ptr_array_add(events, gst_event_ref(*event));
    return TRUE;
}

/* The sink pad has kept them. The source pad ignores those that it has sent already. */
static void release_events(GstCudaHtj2kCheck *self, GstBuffer *buffer) {
    if (!self->holds_events)
        return;
    self->holds_events = FALSE;
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func((GDestroyNotify)gst_event_unref);
    gst_pad_sticky_events_foreach(self->sink, collect_event, events);
    for (guint i = 0; i < events->len; i++) {
        GstEvent *event = events->pdata[i];
        if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
            gst_pad_push_event(self->src, labelled_caps(self, event, buffer));
        else
            gst_pad_push_event(self->src, gst_event_ref(event));
    }
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
    GstCudaHtj2kCheck *self = (GstCudaHtj2kCheck *)parent;
    release_events(self, buffer);
    return gst_pad_push(self->src, buffer);
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
    GstCudaHtj2kCheck *self = (GstCudaHtj2kCheck *)parent;
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_CAPS)
        self->holds_events = TRUE;
    if (type == GST_EVENT_EOS || type == GST_EVENT_GAP) {
        release_events(self, NULL);
    } else if (GST_EVENT_IS_STICKY(event) && type >= GST_EVENT_CAPS && self->holds_events) {
        gst_event_unref(event);
        return TRUE;
    }
    return gst_pad_event_default(pad, parent, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    GstCudaHtj2kCheck *self = (GstCudaHtj2kCheck *)element;
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
        self->holds_events = self->has_verdict = FALSE;
    return GST_ELEMENT_CLASS(gst_cuda_htj2k_check_parent_class)->change_state(element, transition);
}

static GstPad *add_pad(GstElement *element, const char *name) {
    GstPad *pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
    gst_element_add_pad(element, pad);
    return pad;
}

static void gst_cuda_htj2k_check_init(GstCudaHtj2kCheck *self) {
    self->sink = add_pad(&self->parent, "sink");
    self->src = add_pad(&self->parent, "src");
    gst_pad_set_chain_function(self->sink, chain);
    gst_pad_set_event_function(self->sink, sink_event);
    GST_PAD_SET_PROXY_ALLOCATION(self->sink);
    gst_pad_use_fixed_caps(self->src);
}

static void gst_cuda_htj2k_check_class_init(GstCudaHtj2kCheckClass *klass) {
    klass->change_state = change_state;
    gst_element_class_set_static_metadata(
        klass, "HTJ2K decoder check", "Codec/Parser/Video",
        "Tells decodebin whether cudahtj2kdec decodes a JPEG 2000 stream", AUTHOR);
    add_pads(klass, PARSED_CAPS, PARSED_CAPS);
}
