/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/output_caps.h"

#include "gst/memory/cuda_memory.h"
#include "gst/shared/labels.h"

#define CUDA_FEATURE "memory:CUDAMemory"
#define GL_FEATURE "memory:GLMemory"
#define ANY_VIDEO "width=[1, 2147483647], height=[1, 2147483647], framerate=[0/1, 2147483647/1]"

/* ---- Formats ---- */

/* The result holds the GstVideoFormatInfo of those of the library's formats that GStreamer knows.
 */
static GPtrArray *known_formats(void) {
    GPtrArray *formats = g_ptr_array_new();
    for (gsize i = 0; htj2k_format_at(i); i++) {
        const GstVideoFormat format = gst_video_format_from_string(htj2k_format_at(i));
        if (format != GST_VIDEO_FORMAT_UNKNOWN)
            g_ptr_array_add(formats, (gpointer)gst_video_format_get_info(format));
    }
    return formats;
}

char *output_caps_template(void) {
    g_autoptr(GPtrArray) formats = known_formats();
    GString *text = g_string_new("video/x-raw, " ANY_VIDEO ", format={ ");
    for (guint i = 0; i < formats->len; i++) {
        const GstVideoFormatInfo *format = formats->pdata[i];
        g_string_append_printf(text, "%s%s", format->name, i + 1 < formats->len ? ", " : " }");
    }
#ifdef HAVE_GST_CUDA
    g_string_append(text, "; video/x-raw(" CUDA_FEATURE "), " ANY_VIDEO ", format=" CUDA_FORMATS);
#endif
#ifdef HAVE_GST_GL
    g_string_append(text, "; video/x-raw(" GL_FEATURE "), texture-target=2D, " ANY_VIDEO
                          ", format=" GL_FORMATS);
#endif
    return g_string_free(text, FALSE);
}

const char *any_format_for(const struct shape *shape) {
    g_autoptr(GPtrArray) formats = known_formats();
    for (guint i = 0; i < formats->len; i++) {
        const GstVideoFormatInfo *format = formats->pdata[i];
        if (htj2k_header_fits_format(&shape->header, format->name, NULL))
            return format->name;
    }
    return NULL;
}

/* Downstream's preference counts only among the formats of the best fit that it takes. */
enum fit { FIT_EXACT, FIT_DEEPER, FIT_WITHOUT_ALPHA, FITS };

static guint spare_bits(const GstVideoFormatInfo *format, const htj2k_header *header) {
    guint bits = 0;
    for (guint c = 0; c < MIN(header->colours, 3); c++)
        bits += format->depth[c] - header->component[c].depth;
    if (GST_VIDEO_FORMAT_INFO_HAS_ALPHA(format) && header->alpha && header->colours <= 3)
        bits += format->depth[GST_VIDEO_COMP_A] - header->component[header->colours].depth;
    return bits;
}

static enum fit fit_of(const GstVideoFormatInfo *format, const htj2k_header *header) {
    if (header->alpha && !GST_VIDEO_FORMAT_INFO_HAS_ALPHA(format))
        return FIT_WITHOUT_ALPHA;
    return spare_bits(format, header) ? FIT_DEEPER : FIT_EXACT;
}

static int compare_waste(gconstpointer a, gconstpointer b, gpointer header) {
    const GstVideoFormatInfo *first = *(const GstVideoFormatInfo *const *)a;
    const GstVideoFormatInfo *second = *(const GstVideoFormatInfo *const *)b;
    const int by_bits = (int)spare_bits(first, header) - (int)spare_bits(second, header);
    return by_bits ? by_bits : (int)first->n_components - (int)second->n_components;
}

/* The caps count first. They name no colours of a palette, or of components of odd sizes. */
htj2k_colour_hint colour_hint_for(const struct shape *shape, const GstStructure *description) {
    if (shape->header.colours < 3)
        return HTJ2K_HINT_NONE;
    if (field_is(description, "sampling", "BGR") || field_is(description, "sampling", "BGRA"))
        return HTJ2K_HINT_BGR;
    if (field_is(description, "colorspace", "sYUV") ||
        (!field_is(description, "colorspace", "sRGB") &&
         shape->header.colour_space == HTJ2K_COLOUR_YCBCR))
        return HTJ2K_HINT_YCBCR;
    return HTJ2K_HINT_NONE;
}

/* Lists the formats that hold the picture, those that waste least first. */
static GPtrArray *formats_for(const struct shape *shape, const GstStructure *description) {
    const gboolean is_yuv = colour_hint_for(shape, description) == HTJ2K_HINT_YCBCR;
    htj2k_header hinted = shape->header;
    hinted.rgb &= !is_yuv;
    GPtrArray *formats = known_formats();
    for (guint i = formats->len; i-- > 0;) {
        const GstVideoFormatInfo *format = formats->pdata[i];
        if (GST_VIDEO_FORMAT_INFO_IS_YUV(format) != is_yuv ||
            !htj2k_header_fits_format(&hinted, format->name, NULL))
            g_ptr_array_remove_index(formats, i);
    }
    g_ptr_array_sort_with_data(formats, compare_waste, (gpointer)&shape->header);
    return formats;
}

/* ---- The input ---- */

static gboolean takes_format(const GstCaps *downstream, guint index,
                             const GstVideoFormatInfo *format) {
    g_autoptr(GstStructure) wanted =
        gst_structure_new("video/x-raw", "format", G_TYPE_STRING, format->name, NULL);
    return gst_structure_can_intersect(wanted, gst_caps_get_structure(downstream, index));
}

static gboolean takes_any_rgb(const GstCaps *downstream) {
    g_autoptr(GPtrArray) formats = known_formats();
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        for (guint f = 0; f < formats->len; f++) {
            const GstVideoFormatInfo *format = formats->pdata[f];
            if (GST_VIDEO_FORMAT_INFO_IS_RGB(format) && takes_format(downstream, i, format))
                return TRUE;
        }
    }
    return FALSE;
}

GstStructure *describe_input(const struct shape *shape, const GstStructure *input, gboolean paired,
                             const GstCaps *downstream, const char **caveat) {
    g_autoptr(GstStructure) known = gst_structure_copy(input);
    if (paired)
        gst_structure_set(known, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
    /* A caps filter for YUV settles what three components are, if nothing else does. */
    g_autoptr(GstCaps) demands = gst_caps_copy(downstream);
    if (!takes_any_rgb(downstream))
        gst_caps_set_simple(demands, "colorspace", G_TYPE_STRING, "sYUV", NULL);
    /* The library applies the boxes that map and order a file's channels. */
    struct piece applied = shape->piece;
    applied.file.mapped_channels = applied.file.defined_channels = 0;
    GstStructure *description = labels_describe(&applied, known, demands, caveat);
    if (shape->header.alpha == HTJ2K_ALPHA_PREMULTIPLIED)
        *caveat = CAVEAT_PREMULTIPLIED;
    return description;
}

/* ---- The output ---- */

static void copy_field(GstStructure *to, const GstStructure *from, const char *name) {
    if (gst_structure_has_field(from, name))
        gst_structure_set_value(to, name, gst_structure_get_value(from, name));
}

static gboolean is_segmented(const GstStructure *description) {
    gboolean segmented = FALSE;
    gst_structure_get_boolean(description, "segmented", &segmented);
    return segmented;
}

static void set_interlacing(GstStructure *video, const GstStructure *description) {
    if (video_has_fields(description) && is_segmented(description)) {
        gst_structure_set(video, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
        return;
    }
    copy_field(video, description, "interlace-mode");
    if (video_has_fields(description))
        gst_structure_set(video, "interlace-mode", G_TYPE_STRING, "interleaved", NULL);
    if (field_is(video, "interlace-mode", "interleaved"))
        copy_field(video, description, "field-order");
}

/* The description has the full size, and so knows whether a frame of fields is of odd height. */
static int output_height(const struct shape *shape, const GstStructure *description) {
    int full = 0;
    gst_structure_get_int(description, "height", &full);
    if (!video_has_fields(description))
        return (int)shape->header.height;
    return shape->header.reduce ? 2 * (int)shape->header.height : full;
}

/* Gives all that is known of the video but its format and its colours. */
static GstStructure *describe_video(const struct shape *shape, const GstStructure *description) {
    static const char *const passed[] = {"pixel-aspect-ratio", "mastering-display-info",
                                         "content-light-level", "multiview-mode",
                                         "multiview-flags"};
    GstStructure *video =
        gst_structure_new("video/x-raw", "width", G_TYPE_INT, (int)shape->header.width, "height",
                          G_TYPE_INT, output_height(shape, description), NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(passed); i++)
        copy_field(video, description, passed[i]);
    if (GST_CLOCK_TIME_IS_VALID(video_picture_period(description)))
        copy_field(video, description, "framerate");
    set_interlacing(video, description);
    return video;
}

/* GStreamer's defaults go by the height, which must be the full one for a reduced picture too. */
static void set_format(GstStructure *video, const GstVideoFormatInfo *format,
                       const GstStructure *description) {
    enum { UHD_HEIGHT = 2160 };
    int height = 1;
    gst_structure_get_int(description, "height", &height);
    GstVideoInfo usual;
    gst_video_info_set_format(&usual, format->format, 1, MIN(height, UHD_HEIGHT));
    GstVideoColorimetry colour;
    if (!video_colorimetry(description, &colour))
        colour = usual.colorimetry;
    if (GST_VIDEO_FORMAT_INFO_IS_RGB(format))
        colour.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
    gst_structure_set(video, "format", G_TYPE_STRING, format->name, NULL);
    g_autofree char *text = gst_video_colorimetry_to_string(&colour);
    if (text)
        gst_structure_set(video, "colorimetry", G_TYPE_STRING, text, NULL);
    if (GST_VIDEO_FORMAT_INFO_IS_YUV(format))
        copy_field(video, description, "chroma-site");
}

static void settle_fraction(GstStructure *video, const char *name, int usual) {
    if (gst_structure_has_field(video, name))
        gst_structure_fixate_field_nearest_fraction(video, name, usual, 1);
    else
        gst_structure_set(video, name, GST_TYPE_FRACTION, usual, 1, NULL);
}

/* Downstream fills in what is unknown, but only if it insists on a value. */
static void settle(GstStructure *video, const GstStructure *known) {
    static const char *const optional[] = {"field-order", "chroma-site", "multiview-mode",
                                           "multiview-flags"};
    for (gsize i = 0; i < G_N_ELEMENTS(optional); i++) {
        const GValue *value = gst_structure_get_value(video, optional[i]);
        if (value && !gst_value_is_fixed(value) && !gst_structure_has_field(known, optional[i]))
            gst_structure_remove_field(video, optional[i]);
    }
    settle_fraction(video, "framerate", 0);
    settle_fraction(video, "pixel-aspect-ratio", 1);
    if (gst_structure_has_field(video, "interlace-mode"))
        gst_structure_fixate_field_string(video, "interlace-mode", "progressive");
    else
        gst_structure_set(video, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
}

struct choice {
    const struct shape *shape;
    const GstStructure *description;
    const GstCaps *downstream;
    const GstHtj2kDevice *device;
    const GPtrArray *formats;
};

/* Tries one of downstream's structures. */
static GstCaps *agree_with(const struct choice *choice, guint index, enum fit fit) {
    for (guint f = 0; f < choice->formats->len; f++) {
        const GstVideoFormatInfo *format = choice->formats->pdata[f];
        if (fit_of(format, &choice->shape->header) != fit)
            continue;
        g_autoptr(GstStructure) known = describe_video(choice->shape, choice->description);
        set_format(known, format, choice->description);
        GstStructure *video =
            gst_structure_intersect(known, gst_caps_get_structure(choice->downstream, index));
        if (!video)
            continue;
        settle(video, known);
        GstCaps *caps = gst_caps_new_full(video, NULL);
        gst_caps_set_features(
            caps, 0, gst_caps_features_copy(gst_caps_get_features(choice->downstream, index)));
        return gst_caps_fixate(caps);
    }
    return NULL;
}

/* Textures are filled from system memory, so they gain nothing over it, and GL may not work. The
 * CPU can fill downstream's CUDAMemory, but that is the last resort. */
enum reach { REACH_DIRECT, REACH_TEXTURES, REACH_CUDA_BY_CPU };

static enum reach reach_of(const struct choice *choice, guint index) {
    const GstCapsFeatures *features = gst_caps_get_features(choice->downstream, index);
    if (gst_caps_features_contains(features, CUDA_FEATURE) && !choice->device->cuda_context)
        return REACH_CUDA_BY_CPU;
    return gst_caps_features_contains(features, GL_FEATURE) ? REACH_TEXTURES : REACH_DIRECT;
}

static GstCaps *choose_in(const struct choice *choice, enum reach reach) {
    for (enum fit fit = FIT_EXACT; fit < FITS; fit++) {
        for (guint i = 0; i < gst_caps_get_size(choice->downstream); i++) {
            if (reach_of(choice, i) != reach)
                continue;
            GstCaps *caps = agree_with(choice, i, fit);
            if (caps)
                return caps;
        }
    }
    return NULL;
}

static void explain_refusal(const struct choice *choice, GError **error) {
    g_autoptr(GstStructure) video = describe_video(choice->shape, choice->description);
    g_autofree char *fields = gst_structure_to_string(video);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint f = 0; f < choice->formats->len; f++) {
        const GstVideoFormatInfo *format = choice->formats->pdata[f];
        g_string_append_printf(names, "%s%s", f ? ", " : "", format->name);
    }
    g_set_error(error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
                "downstream does not take \"%s\" in any format that holds the picture (%s). The "
                "decoder neither converts nor scales; videoconvert and videoscale do",
                fields, names->str);
}

GstCaps *output_caps_choose(const struct shape *shape, const GstStructure *description,
                            const GstCaps *downstream, const GstHtj2kDevice *device,
                            GError **error) {
    g_autoptr(GPtrArray) formats = formats_for(shape, description);
    if (formats->len == 0) {
        g_autofree char *text = gst_structure_to_string(description);
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                    "no pixel format has the colours of \"%s\" as they are coded", text);
        return NULL;
    }
    const struct choice choice = {shape, description, downstream, device, formats};
    GstCaps *caps = choose_in(&choice, REACH_DIRECT);
    if (!caps)
        caps = choose_in(&choice, REACH_TEXTURES);
    if (!caps && !device->follows_hung_gpu)
        caps = choose_in(&choice, REACH_CUDA_BY_CPU);
    if (!caps)
        explain_refusal(&choice, error);
    return caps;
}
