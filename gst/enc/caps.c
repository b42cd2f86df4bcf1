/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/caps.h"

#include "gst/enc/enc_log.h"
#include "gst/enc/enc_properties.h"
#include "gst/memory/gl_memory.h"

static const char *const type_names[OUTPUT_TYPES] = {TYPE_HTJ2K, TYPE_JPC, TYPE_J2C, TYPE_JPH,
                                                     TYPE_JP2};

static gboolean suits_coder(enum output_type type, gboolean classic) {
    return classic ? type != OUTPUT_HTJ2K && type != OUTPUT_JPH : type != OUTPUT_JP2;
}

#define ANY_SIZE "width=[1, 2147483647], height=[1, 2147483647]"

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

static void add_format(GValue *formats, const char *name) {
    GValue value = G_VALUE_INIT;
    g_value_set_static_string(g_value_init(&value, G_TYPE_STRING), name);
    gst_value_list_append_and_take_value(formats, &value);
}

static GstCaps *sink_caps_with(const GValue *formats) {
    if (gst_value_list_get_size(formats) == 0)
        return gst_caps_new_empty();
    g_autoptr(GstCaps) variants = gst_caps_from_string(sink_variants);
    g_autoptr(GstCaps) wanted = gst_caps_from_string("video/x-raw(ANY)");
    gst_caps_set_value(wanted, "format", formats);
    return gst_caps_intersect_full(variants, wanted, GST_CAPS_INTERSECT_FIRST);
}

GstCaps *caps_sink_template(void) {
    g_auto(GValue) formats = G_VALUE_INIT;
    g_value_init(&formats, GST_TYPE_LIST);
    for (gsize i = 0; htj2k_format_at(i); i++)
        add_format(&formats, htj2k_format_at(i));
    return sink_caps_with(&formats);
}

GstCaps *caps_src(const GstStructure *properties) {
    const char *mode = properties ? properties_choice(properties, "mode") : "auto";
    GstCaps *caps = gst_caps_new_empty();
    for (int type = 0; type < OUTPUT_TYPES; type++) {
        if (properties && !suits_coder(type, properties_classic(properties)))
            continue;
        g_autofree char *text =
            g_strdup_printf("%s, alignment=frame, sampling={ YCbCr-4:2:0, YCbCr-4:2:2, "
                            "YCbCr-4:4:4, YCbCrA-4:4:4:4, YCbCrA-4:2:0:4, RGB, RGBA, GRAYSCALE }, "
                            "colorspace={ sYUV, sRGB, GRAY }, num-components={ 3, 4, 1 }, "
                            "reversible=(boolean)%s, " ANY_SIZE,
                            type_names[type],
                            g_str_equal(mode, "auto")         ? "{ true, false }"
                            : g_str_equal(mode, "reversible") ? "true"
                                                              : "false");
        gst_caps_append(caps, gst_caps_from_string(text));
    }
    return caps;
}

/* GStreamer has no name for 4:2:0 with alpha. Ours keeps it from elements that cannot carry it. */
static const char *sampling_of(const GstVideoFormatInfo *format, gboolean alpha) {
    if (GST_VIDEO_FORMAT_INFO_IS_GRAY(format))
        return "GRAYSCALE";
    if (GST_VIDEO_FORMAT_INFO_IS_RGB(format))
        return alpha ? "RGBA" : "RGB";
    if (format->h_sub[1])
        return alpha ? "YCbCrA-4:2:0:4" : "YCbCr-4:2:0";
    if (format->w_sub[1])
        return "YCbCr-4:2:2";
    return alpha ? "YCbCrA-4:4:4:4" : "YCbCr-4:4:4";
}

GstStructure *caps_describe(const struct output_choice *choice, const GstVideoFormatInfo *format) {
    const gboolean grey = GST_VIDEO_FORMAT_INFO_IS_GRAY(format);
    return gst_structure_new(type_names[choice->type], "alignment", G_TYPE_STRING, "frame",
                             "sampling", G_TYPE_STRING, sampling_of(format, choice->alpha),
                             "colorspace", G_TYPE_STRING,
                             grey                                   ? "GRAY"
                             : GST_VIDEO_FORMAT_INFO_IS_RGB(format) ? "sRGB"
                                                                    : "sYUV",
                             "num-components", G_TYPE_INT, grey ? 1 : 3 + choice->alpha,
                             "reversible", G_TYPE_BOOLEAN, choice->reversible, NULL);
}

/* One or both values of a yes-or-no decision, the preferred one first. */
struct leeway {
    gboolean preferred, either;
};

struct search {
    const GstVideoFormatInfo *format;
    const GstVideoInfo *info; /* NULL while only the format is known */
    gboolean classic, broadcast;
    guint level;
    struct leeway alpha, fields, reversible;
};

/* A caps filter adds these two fields to the stream's own, so they must be true of it. */
static gboolean agree_on_profile(const GstStructure *downstream, const struct search *search,
                                 guint *level) {
    g_autoptr(GstStructure) offer =
        gst_structure_new(gst_structure_get_name(downstream), "profile", G_TYPE_INT,
                          search->broadcast ? RSIZ_BROADCAST
                          : search->classic ? RSIZ_CLASSIC
                                            : RSIZ_HT,
                          NULL);
    if (!gst_structure_can_intersect(offer, downstream))
        return FALSE;
    return !gst_structure_has_field(downstream, "main-level") ||
           (search->broadcast && gst_structure_get_uint(downstream, "main-level", level) &&
            *level && (!search->level || *level == search->level));
}

static gboolean accepts(const GstStructure *downstream, const struct search *search,
                        struct output_choice *choice) {
    if (!suits_coder(choice->type, search->classic) ||
        (downstream && !gst_structure_has_name(downstream, type_names[choice->type])))
        return FALSE;
    g_autoptr(GstStructure) offer = caps_describe(choice, search->format);
    const GstVideoInfo *info = search->info;
    if (info)
        gst_structure_set(offer, "width", G_TYPE_INT, info->width, "height", G_TYPE_INT,
                          info->height, "framerate", GST_TYPE_FRACTION,
                          info->flags & GST_VIDEO_FLAG_VARIABLE_FPS ? 0 : info->fps_n, info->fps_d,
                          "interlace-mode", G_TYPE_STRING,
                          choice->fields ? "alternate"
                                         : gst_video_interlace_mode_to_string(info->interlace_mode),
                          NULL);
    return !downstream || (gst_structure_can_intersect(offer, downstream) &&
                           (!info || agree_on_profile(downstream, search, &choice->level)));
}

/* Downstream's order counts first, then the element's own. */
static gboolean find_output(struct output_choice *choice, const struct search *search,
                            const GstCaps *downstream) {
    const gboolean any = gst_caps_is_any(downstream);
    for (guint i = 0; i < (any ? 1 : gst_caps_get_size(downstream)); i++) {
        for (int n = 0; n < 8 * OUTPUT_TYPES; n++) {
            const int other_mode = n / OUTPUT_TYPES & 1, other_fields = n / OUTPUT_TYPES >> 1 & 1,
                      other_alpha = n / OUTPUT_TYPES >> 2;
            if (other_mode > search->reversible.either || other_fields > search->fields.either ||
                other_alpha > search->alpha.either)
                continue;
            *choice =
                (struct output_choice){n % OUTPUT_TYPES, search->reversible.preferred ^ other_mode,
                                       search->alpha.preferred ^ other_alpha,
                                       search->fields.preferred ^ other_fields, search->level};
            if (accepts(any ? NULL : gst_caps_get_structure(downstream, i), search, choice))
                return TRUE;
        }
    }
    return FALSE;
}

/* False if the profile refuses the format. Changes the options' `alpha`. */
static gboolean alpha_leeway(struct leeway *leeway, htj2k_options *options, const char *alpha,
                             const GstVideoFormatInfo *format, htj2k_error *cause) {
    htj2k_options_set(options, "alpha", alpha, NULL);
    if (!htj2k_options_check_format(options, format->name, cause))
        return FALSE;
    htj2k_options_set(options, "alpha", "keep", NULL);
    leeway->preferred = format->n_components == 4 && !g_str_equal(alpha, "drop") &&
                        htj2k_options_check_format(options, format->name, NULL);
    leeway->either = leeway->preferred && g_str_equal(alpha, "auto");
    return TRUE;
}

/* Bad properties and a clash of modes narrow nothing here, so that they get to be explained. */
GstCaps *caps_sink(const GstStructure *properties, const GstCaps *downstream) {
    g_autoptr(htj2k_options) options = properties_to_options(properties, NULL);
    if (!options)
        return caps_sink_template();
    g_auto(GValue) formats = G_VALUE_INIT;
    g_value_init(&formats, GST_TYPE_LIST);
    for (gsize i = 0; htj2k_format_at(i); i++) {
        struct search search = {
            .format = gst_video_format_get_info(gst_video_format_from_string(htj2k_format_at(i))),
            .classic = properties_classic(properties),
            .reversible = {TRUE, TRUE}};
        struct output_choice choice;
        htj2k_error cause;
        if (!alpha_leeway(&search.alpha, options, properties_choice(properties, "alpha"),
                          search.format, &cause))
            GST_INFO("not offering %s: %s", search.format->name, cause.message);
        else if (find_output(&choice, &search, downstream))
            add_format(&formats, htj2k_format_at(i));
    }
    return sink_caps_with(&formats);
}

static gboolean field_leeway(struct leeway *leeway, const char *coding, const GstVideoInfo *info,
                             GError **error) {
    const gboolean alternate = info->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE;
    if (alternate && g_str_equal(coding, "frame")) {
        g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
                    "field-coding=frame conflicts with the input, which comes as separate fields "
                    "(interlace-mode=alternate)");
        return FALSE;
    }
    const gboolean woven = GST_VIDEO_INFO_IS_INTERLACED(info) && !alternate;
    *leeway = (struct leeway){alternate || (woven && g_str_equal(coding, "fields")),
                              woven && g_str_equal(coding, "auto")};
    return TRUE;
}

static gboolean check_mode(gboolean reversible, const char *mode, const char *lossy,
                           GError **error) {
    const char *theirs = reversible ? "true" : "false";
    if (!g_str_equal(mode, "auto") && reversible != g_str_equal(mode, "reversible"))
        g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
                    "mode=%s conflicts with reversible=%s in the caps downstream", mode, theirs);
    else if (g_str_equal(mode, "auto") && reversible && lossy)
        g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
                    "%s conflicts with reversible=true in the caps downstream", lossy);
    else
        return TRUE;
    return FALSE;
}

#define PROFILE_HINT                                                                               \
    ". In caps, profile=256 and main-level need the property profile=broadcast, and main-level "   \
    "must be a (uint) that agrees with profile-level"

gboolean caps_choose_output(struct output_choice *choice, const GstStructure *properties,
                            const GstVideoInfo *info, const GstCaps *downstream, GError **error) {
    g_autoptr(htj2k_options) options = properties_to_options(properties, error);
    const char *mode = properties_choice(properties, "mode");
    g_autofree char *lossy = properties_lossy_setting(properties);
    struct search search = {
        .format = info->finfo,
        .info = info,
        .classic = properties_classic(properties),
        .broadcast = properties_broadcast(properties),
        .level = properties_int(properties, "profile-level"),
        .reversible = {g_str_equal(mode, "auto") ? !lossy : g_str_equal(mode, "reversible"), TRUE}};
    htj2k_error cause;
    if (!options ||
        !field_leeway(&search.fields, properties_choice(properties, "field-coding"), info, error))
        return FALSE;
    if (!alpha_leeway(&search.alpha, options, properties_choice(properties, "alpha"), info->finfo,
                      &cause))
        return set_library_error(error, &cause);

    /* An explicit mode tries the other one only to find out whether that is the obstacle. */
    search.reversible.either = g_str_equal(mode, "auto") && !lossy;
    if (find_output(choice, &search, downstream))
        return TRUE;
    search.reversible.either = TRUE;
    if (find_output(choice, &search, downstream))
        return check_mode(choice->reversible, mode, lossy, error);

    g_autofree char *theirs = gst_caps_to_string(downstream);
    g_set_error(
        error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
        "%dx%d %s %s video with block-coder=%s, alpha=%s and field-coding=%s becomes %s "
        "with sampling=%s, which downstream does not take; it takes %s%s",
        info->width, info->height, gst_video_interlace_mode_to_string(info->interlace_mode),
        info->finfo->name, properties_choice(properties, "block-coder"),
        properties_choice(properties, "alpha"), properties_choice(properties, "field-coding"),
        search.classic ? "classic JPEG 2000" : "HTJ2K",
        sampling_of(info->finfo, search.alpha.preferred), theirs,
        strstr(theirs, "profile=(int)2") || strstr(theirs, "main-level=") ? PROFILE_HINT : "");
    return FALSE;
}

GstCaps *caps_get_sink(GstVideoEncoder *encoder, const GstStructure *properties, GstCaps *filter) {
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

void caps_answer_src_query(GstVideoEncoder *encoder, const GstStructure *properties,
                           GstQuery *query) {
    GstCaps *filter;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) possible = caps_src(properties);
    g_autoptr(GstCaps) result =
        filter ? gst_caps_intersect_full(filter, possible, GST_CAPS_INTERSECT_FIRST)
               : gst_caps_ref(possible);
    gst_query_set_caps_result(query, result);
}
