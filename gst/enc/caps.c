/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/caps.h"

#include "gst/enc/enc_log.h"
#include "gst/enc/format_order.h"
#include "gst/enc/neighbours.h"
#include "gst/memory/gl_memory.h"
#include "gst/shared/element_helpers.h"

#define ANY_SIZE "width=" GST_VIDEO_SIZE_RANGE ", height=" GST_VIDEO_SIZE_RANGE

/* Sizes are unbounded here so that the encoder, and not a failed link, explains its limits. GPU
 * memory comes first, so that a producer that has both stays on the GPU. */
static const char sink_variants[] =
#ifdef HAVE_GST_CUDA
    "video/x-raw(memory:CUDAMemory), " ANY_SIZE ";"
#endif
#ifdef HAVE_GST_GL
    "video/x-raw(memory:GLMemory), texture-target=2D, format=" GL_FORMATS ", " ANY_SIZE ";"
#endif
    "video/x-raw, " ANY_SIZE ";"
    "video/x-raw(format:Interlaced), interlace-mode=alternate, " ANY_SIZE;

static const char *name_at(const GPtrArray *formats, guint index) {
    const GstVideoFormatInfo *format = formats->pdata[index];
    return format->name;
}

/* Returns raw video of these formats, in any memory. There must be at least one format. */
static GstCaps *any_video_of(const GPtrArray *formats) {
    g_assert(formats->len > 0);
    g_auto(GValue) names = G_VALUE_INIT;
    gst_value_list_init(&names, formats->len);
    for (guint i = 0; i < formats->len; i++) {
        GValue name = G_VALUE_INIT;
        g_value_set_static_string(g_value_init(&name, G_TYPE_STRING), name_at(formats, i));
        gst_value_list_append_and_take_value(&names, &name);
    }
    GstCaps *caps = gst_caps_new_empty_simple("video/x-raw");
    gst_caps_set_features_simple(caps, gst_caps_features_new_any());
    gst_caps_set_value(caps, "format",
                       formats->len > 1 ? &names : gst_value_list_get_value(&names, 0));
    return caps;
}

/* Limits `caps` to the formats, in their order. It also makes `format` the first field:
 * videoconvert scores no format at all if it finds that field between the size and others. */
static GstCaps *limit_to_formats(GstCaps *caps, const GPtrArray *formats) {
    g_autoptr(GstCaps) wanted = any_video_of(formats);
    return gst_caps_intersect_full(wanted, caps, GST_CAPS_INTERSECT_FIRST);
}

static GstCaps *limit_to_format(GstCaps *caps, const GstVideoFormatInfo *format) {
    g_autoptr(GPtrArray) formats = g_ptr_array_new();
    g_ptr_array_add(formats, (gpointer)format);
    return limit_to_formats(caps, formats);
}

static GstCaps *sink_caps_of(const GPtrArray *formats) {
    g_autoptr(GstCaps) variants = gst_caps_from_string(sink_variants);
    return limit_to_formats(variants, formats);
}

GstCaps *caps_sink_template(void) {
    g_autoptr(GPtrArray) formats = format_order_list();
    return sink_caps_of(formats);
}

#define WHOLE_FRAMES ", interlace-mode={ progressive, interleaved, mixed };"

GstCaps *caps_query_downstream(GstVideoEncoder *encoder) {
    GstPad *pad = GST_VIDEO_ENCODER_SRC_PAD(encoder);
    g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(pad, NULL);
    if (!neighbours_mistake_fields(pad))
        return g_steal_pointer(&caps);
    g_autoptr(GstCaps) frames = gst_caps_from_string(
        TYPE_HTJ2K WHOLE_FRAMES TYPE_JPC WHOLE_FRAMES TYPE_J2C WHOLE_FRAMES TYPE_JPH WHOLE_FRAMES
            TYPE_JP2 WHOLE_FRAMES TYPE_MOV WHOLE_FRAMES TYPE_MP4 WHOLE_FRAMES);
    return gst_caps_intersect_full(caps, frames, GST_CAPS_INTERSECT_FIRST);
}

/* Pads are linked in the NULL state, when properties may still change and nobody can be told of a
 * conflict. An encoder outside any bin is not being linked, only asked. */
static gboolean is_being_linked(GstVideoEncoder *encoder) {
    GST_OBJECT_LOCK(encoder);
    const gboolean linking = GST_OBJECT_PARENT(encoder) && GST_STATE(encoder) == GST_STATE_NULL;
    GST_OBJECT_UNLOCK(encoder);
    return linking;
}

/* A demuxer's pad is linked later, while the encoder runs. Linking asks with no filter. */
static gboolean awaits_late_link(GstVideoEncoder *encoder, const GstCaps *filter) {
    GST_OBJECT_LOCK(encoder);
    const gboolean running = GST_OBJECT_PARENT(encoder) && GST_STATE(encoder) >= GST_STATE_PAUSED;
    GST_OBJECT_UNLOCK(encoder);
    GstPad *pad = GST_VIDEO_ENCODER_SINK_PAD(encoder);
    return running && !filter && !gst_pad_has_current_caps(pad) && !neighbours_have_source(pad);
}

static GstCaps *filtered(GstCaps *caps, GstCaps *filter) {
    return filter ? gst_caps_intersect_full(caps, filter, GST_CAPS_INTERSECT_FIRST)
                  : gst_caps_ref(caps);
}

static GstCaps *filtered_template(GstVideoEncoder *encoder, GstCaps *filter) {
    g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(GST_VIDEO_ENCODER_SINK_PAD(encoder));
    return filtered(all, filter);
}

/* Returns the nearest format upstream that needs converting, or NULL. */
static const GstVideoFormatInfo *format_to_convert(GstVideoEncoder *encoder, GPtrArray *formats) {
    g_autoptr(GArray) upstream = neighbours_upstream_formats(GST_VIDEO_ENCODER_SINK_PAD(encoder));
    for (guint i = 0; i < upstream->len; i++) {
        const GstVideoFormatInfo *format =
            gst_video_format_get_info(g_array_index(upstream, GstVideoFormat, i));
        if (!g_ptr_array_find(formats, format, NULL))
            return format;
    }
    return NULL;
}

/* A caps filter on the way reorders a list of formats, but keeps the order of structures. */
static GstCaps *offer_favourites_first(GstCaps *offer, const GPtrArray *formats) {
    g_autoptr(GPtrArray) favourites = format_order_favourites(formats);
    if (favourites->len == 0)
        return limit_to_formats(offer, formats);
    return gst_caps_merge(limit_to_formats(offer, favourites), limit_to_formats(offer, formats));
}

/* videoconvert does not see the alpha of some formats, and would rather lose the depth of grey than
 * subsample its chroma. Only leaving formats out keeps it from those losses. */
static GstCaps *offer_only_lossless(GstCaps *offer, const GPtrArray *formats,
                                    const GstVideoFormatInfo *source) {
    g_autoptr(GPtrArray) lossless = format_order_lossless(formats, source);
    return lossless->len > 0 ? limit_to_formats(offer, lossless) : gst_caps_new_empty();
}

/* Returns the formats in the sizes, rates and colours that downstream takes. */
static GstCaps *offer_formats(GstVideoEncoder *encoder, GPtrArray *formats, GstCaps *filter) {
    g_autoptr(GstCaps) unsized = sink_caps_of(formats);
    /* The proxy leaks its caps whenever it finds that downstream takes nothing, so it gets no
     * filter. */
    g_autoptr(GstCaps) sized = gst_video_encoder_proxy_getcaps(encoder, unsized, NULL);
    g_autoptr(GstCaps) offer = filtered(sized, filter);
    const GstVideoFormatInfo *source = format_to_convert(encoder, formats);
    if (!source)
        return offer_favourites_first(offer, formats);
    format_order_by_closeness(formats, source);
    GST_DEBUG_OBJECT(encoder, "%s upstream needs converting, and %s is the closest format",
                     source->name, name_at(formats, 0));
    /* The filter says what the converter can make, and only with one is the converter choosing. */
    if (filter && neighbours_filter_takes(GST_VIDEO_ENCODER_SINK_PAD(encoder), source)) {
        g_autoptr(GstCaps) lossless = offer_only_lossless(offer, formats, source);
        if (!gst_caps_is_empty(lossless))
            return g_steal_pointer(&lossless);
    }
    return gst_caps_merge(limit_to_format(offer, formats->pdata[0]),
                          limit_to_formats(offer, formats));
}

/* No format suits both the properties and downstream. The input that there is may stay, or any may
 * come, so that the encoder gets to refuse it with the reason. */
static GstCaps *offer_despite_conflict(GstVideoEncoder *encoder, GstCaps *filter) {
    g_autoptr(GstCaps) all = filtered_template(encoder, filter);
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(GST_VIDEO_ENCODER_SINK_PAD(encoder));
    GstVideoInfo info;
    if (current && gst_video_info_from_caps(&info, current))
        return limit_to_format(all, info.finfo);
    return g_steal_pointer(&all);
}

/* Upstream has nothing that the encoder takes now, and will fail without sending any caps. This is
 * no error, because upstream may only be trying one of several things. */
static void warn_of_refusal(GstVideoEncoder *encoder, const GstStructure *properties,
                            const GstCaps *downstream, GstCaps *filter) {
    g_autoptr(GstCaps) wanted = filtered_template(encoder, filter);
    if (gst_caps_is_empty(wanted) || gst_pad_has_current_caps(GST_VIDEO_ENCODER_SINK_PAD(encoder)))
        return;
    wanted = gst_caps_fixate(wanted);
    const char *name = gst_structure_get_string(gst_caps_get_structure(wanted, 0), "format");
    const GstVideoFormatInfo *format =
        gst_video_format_get_info(gst_video_format_from_string(name));
    g_autoptr(GError) error = NULL;
    g_autofree char *advice = NULL;
    if (caps_check_format(format, properties, downstream, &error))
        advice = gst_info_strdup_printf(
            "The input's size, rate or colours need videoscale, videorate or "
            "videoconvert before the encoder, as downstream takes only %" GST_PTR_FORMAT,
            downstream);
    else
        advice = g_strdup_printf("%s. With videoconvert before the encoder, %s would be converted",
                                 error->message, name);
    post_loud_warning(GST_ELEMENT(encoder), GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION, advice);
}

GstCaps *caps_get_sink(GstVideoEncoder *encoder, const GstStructure *properties, GstCaps *filter) {
    if (is_being_linked(encoder) || awaits_late_link(encoder, filter))
        return filtered_template(encoder, filter);
    g_autoptr(GstCaps) downstream = caps_query_downstream(encoder);
    g_autoptr(GPtrArray) formats = format_order_list();
    caps_keep_codable(formats, properties, downstream);
    if (formats->len == 0) {
        GST_INFO_OBJECT(encoder, "no format suits the properties and %" GST_PTR_FORMAT, downstream);
        return offer_despite_conflict(encoder, filter);
    }
    GstCaps *offer = offer_formats(encoder, formats, filter);
    if (gst_caps_is_empty(offer))
        warn_of_refusal(encoder, properties, downstream, filter);
    GST_LOG_OBJECT(encoder, "offering %" GST_PTR_FORMAT, offer);
    return offer;
}

void caps_answer_src_query(GstVideoEncoder *encoder, const GstStructure *properties,
                           GstQuery *query) {
    g_autoptr(GstCaps) possible = caps_src(properties);
    if (is_being_linked(encoder))
        possible = gst_caps_merge(possible, caps_src(NULL));
    caps_query_answer(query, possible);
}
