/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/describe.h"

gboolean video_has_fields(const GstStructure *video) {
    return field_is(video, "interlace-mode", "alternate");
}

GstClockTime video_picture_period(const GstStructure *video) {
    int frames, seconds;
    if (!gst_structure_get_fraction(video, "framerate", &frames, &seconds) || frames <= 0)
        return GST_CLOCK_TIME_NONE;
    return gst_util_uint64_scale_int(GST_SECOND >> video_has_fields(video), seconds, frames);
}

gboolean video_colorimetry(const GstStructure *video, GstVideoColorimetry *colour) {
    const char *text = gst_structure_get_string(video, "colorimetry");
    return text && gst_video_colorimetry_from_string(colour, text);
}

static void set_colorimetry(GstStructure *video, const GstVideoColorimetry *colour) {
    g_autofree char *text = gst_video_colorimetry_to_string(colour);
    gst_structure_set(video, "colorimetry", G_TYPE_STRING, text, NULL);
}

void video_set_h273(GstStructure *video, struct h273 colour) {
    set_colorimetry(video,
                    &(GstVideoColorimetry){colour.full_range ? GST_VIDEO_COLOR_RANGE_0_255
                                                             : GST_VIDEO_COLOR_RANGE_16_235,
                                           gst_video_color_matrix_from_iso(colour.matrix),
                                           gst_video_transfer_function_from_iso(colour.transfer),
                                           gst_video_color_primaries_from_iso(colour.primaries)});
}

static GstVideoColorMatrix matrix_of(const GstStructure *video) {
    GstVideoColorimetry colour;
    return video_colorimetry(video, &colour) ? colour.matrix : GST_VIDEO_COLOR_MATRIX_UNKNOWN;
}

/* For three or more components of one size, where the header cannot always tell. */
static gboolean seems_yuv(const struct code_stream *stream, const GstStructure *video) {
    const char *sampling = gst_structure_get_string(video, "sampling");
    if (sampling)
        return g_str_has_prefix(sampling, "YCbCr");
    return !stream->colour_transform &&
           (field_is(video, "colorspace", "sYUV") || matrix_of(video) > GST_VIDEO_COLOR_MATRIX_RGB);
}

/* NULL if GStreamer has no name for it. */
static const char *yuv_sampling(guint dx, guint dy, gboolean alpha) {
    static const struct {
        guint dx, dy;
        const char *names[2];
    } samplings[] = {
        {1, 1, {"YCbCr-4:4:4", "YCbCrA-4:4:4:4"}},
        {2, 1, {"YCbCr-4:2:2", "YCbCrA-4:2:2:4"}},
        {2, 2, {"YCbCr-4:2:0", "YCbCrA-4:2:0:4"}},
        {4, 1, {"YCbCr-4:1:1"}},
        {4, 4, {"YCbCr-4:1:0"}},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(samplings); i++) {
        if (samplings[i].dx == dx && samplings[i].dy == dy)
            return samplings[i].names[alpha];
    }
    return NULL;
}

static void describe_colour(GstStructure *video, const struct code_stream *stream) {
    const char *sampling = "GRAYSCALE", *space = "GRAY";
    if (stream->components >= 3) {
        const struct component_size luma = stream_component(stream, 0),
                                    chroma = stream_component(stream, 1);
        const gboolean alpha = stream->components == 4;
        if (chroma.dx > luma.dx || chroma.dy > luma.dy || seems_yuv(stream, video)) {
            space = "sYUV";
            sampling = yuv_sampling(chroma.dx / luma.dx, chroma.dy / luma.dy, alpha);
            /* tsdemux calls every colour that it has no name for sRGB. */
            if (matrix_of(video) == GST_VIDEO_COLOR_MATRIX_RGB)
                gst_structure_remove_field(video, "colorimetry");
        } else {
            const char *reversed = alpha ? "BGRA" : "BGR";
            space = "sRGB";
            sampling = field_is(video, "sampling", reversed) ? reversed : alpha ? "RGBA" : "RGB";
        }
    }
    gst_structure_remove_field(video, "sampling");
    gst_structure_set(video, "colorspace", G_TYPE_STRING, space, NULL);
    if (sampling && stream->components <= 4)
        gst_structure_set(video, "sampling", G_TYPE_STRING, sampling, NULL);
}

/* The caps of fields have the frame's height, which may be odd. Demuxers call a frame interleaved
 * even if it is stored as two fields. */
static void describe_height(GstStructure *video, int coded) {
    int known;
    const gboolean half = gst_structure_get_int(video, "height", &known) && known > coded &&
                          ABS(known - 2 * coded) <= 1;
    if (half && field_is(video, "interlace-mode", "interleaved"))
        gst_structure_set(video, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
    gst_structure_set(video, "height", G_TYPE_INT,
                      !video_has_fields(video) ? coded
                      : half                   ? known
                                               : 2 * coded,
                      NULL);
}

/* Rsiz's broadcast profiles, as jpeg2000parse names them; but the level is unsigned, or mpegtsmux
 * would not take it. */
static void describe_profile(GstStructure *video, const struct code_stream *stream) {
    enum { RSIZ_AT = 6, FIRST_BROADCAST = 0x0100, LAST_BROADCAST = 0x0300, LAST_LEVEL = 11 };
    const guint rsiz = big_16(stream->data + RSIZ_AT), profile = rsiz & 0xFF00, level = rsiz & 0xFF;
    gst_structure_remove_field(video, "main-level");
    if (profile >= FIRST_BROADCAST && profile <= LAST_BROADCAST && level <= LAST_LEVEL)
        gst_structure_set(video, "profile", G_TYPE_INT, profile, "main-level", G_TYPE_UINT, level,
                          NULL);
}

GstStructure *stream_describe(const struct code_stream *stream, const GstStructure *known) {
    GstStructure *video = known ? gst_structure_copy(known) : gst_structure_new_empty(TYPE_JPC);
    gst_structure_set_name(video, stream->ht ? TYPE_HTJ2K : TYPE_JPC);
    gst_structure_set(video, "alignment", G_TYPE_STRING, "frame", "parsed", G_TYPE_BOOLEAN, TRUE,
                      "width", G_TYPE_INT, (int)(stream->x1 - stream->x0), "num-components",
                      G_TYPE_INT, (int)stream->components, "reversible", G_TYPE_BOOLEAN,
                      stream->reversible, NULL);
    describe_height(video, (int)(stream->y1 - stream->y0));
    describe_colour(video, stream);
    describe_profile(video, stream);
    return video;
}

/* mpegtsmux insists on a colorimetry. This is the one that a decoder would assume. */
static void assume_colorimetry(GstStructure *video) {
    /* GStreamer looks only at the height, and at none above this. */
    enum { UHD_HEIGHT = 2160 };
    GstVideoInfo info;
    int height = 1;
    gst_structure_get_int(video, "height", &height);
    gst_video_info_set_format(&info,
                              field_is(video, "colorspace", "sYUV")   ? GST_VIDEO_FORMAT_Y444
                              : field_is(video, "colorspace", "sRGB") ? GST_VIDEO_FORMAT_RGB
                                                                      : GST_VIDEO_FORMAT_GRAY8,
                              1, MIN(height, UHD_HEIGHT));
    set_colorimetry(video, &info.colorimetry);
}

/* NULL if downstream takes no type that is true of the description. */
static GstCaps *choose_caps(const GstStructure *description, const GstCaps *downstream) {
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        const GstStructure *wanted = gst_caps_get_structure(downstream, i);
        if (gst_structure_has_name(wanted, TYPE_HTJ2K) &&
            !gst_structure_has_name(description, TYPE_HTJ2K))
            continue;
        g_autoptr(GstStructure) offer = gst_structure_copy(description);
        gst_structure_set_name(offer, gst_structure_get_name(wanted));
        GstStructure *both = gst_structure_intersect(offer, wanted);
        if (!both)
            continue;
        if (gst_structure_has_field(both, "framerate"))
            gst_structure_fixate_field_nearest_fraction(both, "framerate", ASSUMED_FRAME_RATE, 1);
        if (gst_structure_has_name(both, TYPE_JPC) && !gst_structure_has_field(both, "colorimetry"))
            assume_colorimetry(both);
        return gst_caps_fixate(gst_caps_new_full(both, NULL));
    }
    return NULL;
}

static GstCaps *downstream_caps(GstPad *pad, const char *usual_type) {
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(pad, NULL);
    g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(pad);
    if (gst_caps_is_any(peer) && usual_type) {
        gst_caps_take(&peer, gst_caps_new_empty_simple(usual_type));
        gst_caps_append(peer, gst_caps_copy(ours));
    }
    return gst_caps_intersect_full(peer, ours, GST_CAPS_INTERSECT_FIRST);
}

GstFlowReturn stream_negotiate(GstPad *pad, const GstStructure *description, const char *usual_type,
                               GstStructure **last) {
    if (!gst_pad_check_reconfigure(pad) && *last && gst_structure_is_equal(*last, description))
        return GST_FLOW_OK;
    gst_clear_structure(last);
    g_autoptr(GstCaps) downstream = downstream_caps(pad, usual_type);
    g_autoptr(GstCaps) caps = choose_caps(description, downstream);
    if (caps && gst_pad_set_caps(pad, caps)) {
        *last = gst_structure_copy(description);
        return GST_FLOW_OK;
    }
    if (GST_PAD_IS_FLUSHING(pad))
        return GST_FLOW_FLUSHING;
    g_autofree char *ours = gst_structure_to_string(description);
    g_autofree char *theirs = gst_caps_to_string(downstream);
    GST_ELEMENT_ERROR(
        GST_PAD_PARENT(pad), CORE, NEGOTIATION,
        ("Downstream does not take this %s code-stream: %s",
         gst_structure_has_name(description, TYPE_HTJ2K) ? "HTJ2K" : "classic (not HT)", ours),
        ("Downstream takes %s", theirs));
    return GST_FLOW_NOT_NEGOTIATED;
}
