/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/caps_output.h"

#include "gst/enc/enc_properties.h"
#include "gst/shared/describe.h"

static const char *const type_names[OUTPUT_TYPES] = {TYPE_HTJ2K, TYPE_JPC, TYPE_J2C, TYPE_JPH,
                                                     TYPE_JP2,   TYPE_MOV, TYPE_MP4};

static gboolean suits_coder(enum output_type type, gboolean classic) {
    if (classic)
        return type != OUTPUT_HTJ2K && type != OUTPUT_JPH;
    return type != OUTPUT_JP2;
}

static gboolean property_is(const GstStructure *properties, const char *name, const char *choice) {
    return g_str_equal(properties_choice(properties, name), choice);
}

static GstStaticCaps any_output = GST_STATIC_CAPS(
    TYPE_JPC ", alignment=frame, sampling={ YCbCr-4:2:0, YCbCr-4:2:2, YCbCr-4:4:4, YCbCrA-4:4:4:4, "
             "YCbCrA-4:2:2:4, YCbCrA-4:2:0:4, RGB, RGBA, GRAYSCALE }, "
             "colorspace={ sYUV, sRGB, GRAY }, num-components={ 3, 4, 1 }, "
             "reversible=(boolean){ true, false }, "
             "width=" GST_VIDEO_SIZE_RANGE ", height=" GST_VIDEO_SIZE_RANGE);

static void set_type(GstStructure *structure, enum output_type type) {
    gst_structure_set_name(structure, type_names[type]);
    if (video_is_for_movie(structure))
        gst_structure_set(structure, "format", G_TYPE_UINT, FORMAT_MJP2, NULL);
}

GstCaps *caps_src(const GstStructure *properties) {
    g_autoptr(GstCaps) fields = gst_static_caps_get(&any_output);
    GstCaps *caps = gst_caps_new_empty();
    for (int type = 0; type < OUTPUT_TYPES; type++) {
        if (properties && !suits_coder(type, properties_classic(properties)))
            continue;
        GstStructure *structure = gst_structure_copy(gst_caps_get_structure(fields, 0));
        set_type(structure, type);
        gst_caps_append_structure(caps, structure);
    }
    if (properties && !property_is(properties, "mode", "auto"))
        gst_caps_set_simple(caps, "reversible", G_TYPE_BOOLEAN,
                            property_is(properties, "mode", "reversible"), NULL);
    return caps;
}

/* GStreamer has no names for subsampled chroma with alpha. Ours keep such streams from elements
 * that cannot carry them. */
static const char *sampling_of(const GstVideoFormatInfo *format, gboolean alpha) {
    if (GST_VIDEO_FORMAT_INFO_IS_GRAY(format))
        return "GRAYSCALE";
    if (GST_VIDEO_FORMAT_INFO_IS_RGB(format))
        return alpha ? "RGBA" : "RGB";
    if (format->h_sub[1])
        return alpha ? "YCbCrA-4:2:0:4" : "YCbCr-4:2:0";
    if (format->w_sub[1])
        return alpha ? "YCbCrA-4:2:2:4" : "YCbCr-4:2:2";
    return alpha ? "YCbCrA-4:4:4:4" : "YCbCr-4:4:4";
}

static const char *colour_space_of(const GstVideoFormatInfo *format) {
    if (GST_VIDEO_FORMAT_INFO_IS_GRAY(format))
        return "GRAY";
    return GST_VIDEO_FORMAT_INFO_IS_RGB(format) ? "sRGB" : "sYUV";
}

GstStructure *caps_describe(const struct output_choice *choice, const GstVideoFormatInfo *format) {
    const int components = GST_VIDEO_FORMAT_INFO_IS_GRAY(format) ? 1 : 3 + choice->alpha;
    GstStructure *description =
        gst_structure_new(TYPE_JPC, "alignment", G_TYPE_STRING, "frame", "sampling", G_TYPE_STRING,
                          sampling_of(format, choice->alpha), "colorspace", G_TYPE_STRING,
                          colour_space_of(format), "num-components", G_TYPE_INT, components,
                          "reversible", G_TYPE_BOOLEAN, choice->reversible, NULL);
    set_type(description, choice->type);
    return description;
}

/* A yes-or-no decision is either settled, or open with a preference. */
struct decision {
    gboolean preferred;
    gboolean open;
};

static int option_count(struct decision decision) {
    return decision.open ? 2 : 1;
}

static gboolean option_at(struct decision decision, int index) {
    return index == 0 ? decision.preferred : !decision.preferred;
}

static gboolean allows(struct decision decision, gboolean value) {
    return decision.open || decision.preferred == value;
}

/* What the input and the properties settle, and what they leave to downstream. */
struct request {
    const GstVideoFormatInfo *format;
    const GstVideoInfo *info; /* This is NULL while only the format is known. */
    gboolean classic, broadcast;
    guint level;
    gboolean alpha_possible; /* The format has alpha, and the profile can carry it. */
    struct decision alpha, fields, reversible;
};

static gboolean has_woven_fields(const GstVideoInfo *info) {
    return info && GST_VIDEO_INFO_IS_INTERLACED(info) &&
           info->interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE;
}

static struct request request_from(const GstStructure *properties) {
    g_autofree char *lossy = properties_lossy_setting(properties);
    struct request request = {.classic = properties_classic(properties),
                              .broadcast = properties_broadcast(properties),
                              .level = properties_int(properties, "profile-level")};
    if (property_is(properties, "mode", "auto"))
        request.reversible = (struct decision){.preferred = !lossy, .open = !lossy};
    else
        request.reversible.preferred = property_is(properties, "mode", "reversible");
    return request;
}

/* Fails if the profile forbids the format. It changes `alpha` in the options. */
static gboolean request_set_format(struct request *request, const GstVideoFormatInfo *format,
                                   const GstStructure *properties, htj2k_options *options,
                                   GError **error) {
    htj2k_error cause;
    htj2k_options_set(options, "alpha", properties_choice(properties, "alpha"), NULL);
    if (!htj2k_options_check_format(options, format->name, &cause))
        return set_library_error(error, &cause);
    htj2k_options_set(options, "alpha", "keep", NULL);
    request->format = format;
    request->alpha_possible =
        format->n_components == 4 && htj2k_options_check_format(options, format->name, NULL);
    request->alpha.preferred = request->alpha_possible && !property_is(properties, "alpha", "drop");
    request->alpha.open = request->alpha_possible && property_is(properties, "alpha", "auto");
    return TRUE;
}

static gboolean request_set_video(struct request *request, const GstVideoInfo *info,
                                  const GstStructure *properties, GError **error) {
    request->info = info;
    if (has_woven_fields(info)) {
        request->fields.preferred = property_is(properties, "field-coding", "fields");
        request->fields.open = property_is(properties, "field-coding", "auto");
        return TRUE;
    }
    request->fields.preferred = info->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE;
    if (request->fields.preferred && property_is(properties, "field-coding", "frame")) {
        g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
                    "field-coding=frame conflicts with the input, which comes as separate fields "
                    "(interlace-mode=alternate): set field-coding=auto");
        return FALSE;
    }
    return TRUE;
}

static int rsiz_of(const struct request *request) {
    if (request->broadcast)
        return RSIZ_BROADCAST;
    return request->classic ? RSIZ_CLASSIC : RSIZ_HT;
}

/* A caps filter adds `profile` and `main-level` to the stream's own caps, so they must be true of
 * it even where the encoder does not write them. */
static void add_video_fields(GstStructure *offer, const struct request *request, gboolean fields) {
    const GstVideoInfo *info = request->info;
    const int rate = info->flags & GST_VIDEO_FLAG_VARIABLE_FPS ? 0 : info->fps_n;
    const GstVideoInterlaceMode interlacing =
        fields ? GST_VIDEO_INTERLACE_MODE_ALTERNATE : info->interlace_mode;
    gst_structure_set(offer, "width", G_TYPE_INT, info->width, "height", G_TYPE_INT, info->height,
                      "framerate", GST_TYPE_FRACTION, rate, info->fps_d, "interlace-mode",
                      G_TYPE_STRING, gst_video_interlace_mode_to_string(interlacing), "profile",
                      G_TYPE_INT, rsiz_of(request), NULL);
}

static gboolean agree_on_level(const GstStructure *downstream, const struct request *request,
                               guint *level) {
    if (!gst_structure_has_field(downstream, "main-level"))
        return TRUE;
    if (!request->broadcast || !gst_structure_get_uint(downstream, "main-level", level))
        return FALSE;
    return *level != 0 && (request->level == 0 || *level == request->level);
}

/* Completes `choice` with a type and a level. A `downstream` of NULL takes anything. */
static gboolean choose_type(struct output_choice *choice, const struct request *request,
                            const GstStructure *downstream) {
    for (choice->type = 0; choice->type < OUTPUT_TYPES; choice->type++) {
        if (!suits_coder(choice->type, request->classic))
            continue;
        if (!downstream)
            return TRUE;
        if (!gst_structure_has_name(downstream, type_names[choice->type]))
            continue;
        g_autoptr(GstStructure) offer = caps_describe(choice, request->format);
        if (request->info)
            add_video_fields(offer, request, choice->fields);
        return gst_structure_can_intersect(offer, downstream) &&
               (!request->info || agree_on_level(downstream, request, &choice->level));
    }
    return FALSE;
}

/* Of the preferences, that for a mode is given up first, and that for alpha last. */
static gboolean decide(struct output_choice *choice, const struct request *request,
                       const GstStructure *downstream) {
    for (int alpha = 0; alpha < option_count(request->alpha); alpha++) {
        for (int fields = 0; fields < option_count(request->fields); fields++) {
            for (int mode = 0; mode < option_count(request->reversible); mode++) {
                *choice = (struct output_choice){.reversible = option_at(request->reversible, mode),
                                                 .alpha = option_at(request->alpha, alpha),
                                                 .fields = option_at(request->fields, fields),
                                                 .level = request->level};
                if (choose_type(choice, request, downstream))
                    return TRUE;
            }
        }
    }
    return FALSE;
}

/* Downstream's order of preference counts before the encoder's. */
static gboolean find_output(struct output_choice *choice, const struct request *request,
                            const GstCaps *downstream) {
    if (gst_caps_is_any(downstream))
        return decide(choice, request, NULL);
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        if (decide(choice, request, gst_caps_get_structure(downstream, i)))
            return TRUE;
    }
    return FALSE;
}

/* Each of these adds a sentence to `advice` if its property rules out the output `wanted`. */

static void advise_on_coder(GPtrArray *advice, const struct request *request, gboolean classic,
                            const struct output_choice *wanted) {
    static const char *const coders[] = {"ht", "classic"};
    if (classic != request->classic)
        g_ptr_array_add(advice,
                        g_strdup_printf("block-coder=%s cannot make the %s that downstream takes: "
                                        "set block-coder=%s",
                                        coders[request->classic], type_names[wanted->type],
                                        coders[classic]));
}

static void advise_on_mode(GPtrArray *advice, const struct request *request,
                           const GstStructure *properties, const struct output_choice *wanted) {
    if (allows(request->reversible, wanted->reversible))
        return;
    g_autofree char *lossy = properties_lossy_setting(properties);
    if (wanted->reversible && lossy)
        g_ptr_array_add(advice, g_strdup_printf("%s conflicts with reversible=true in the caps "
                                                "downstream: set it to 0",
                                                lossy));
    if (!property_is(properties, "mode", "auto"))
        g_ptr_array_add(advice, g_strdup_printf("mode=%s conflicts with reversible=%s in the caps "
                                                "downstream: set mode=auto",
                                                properties_choice(properties, "mode"),
                                                wanted->reversible ? "true" : "false"));
}

static void advise_on_alpha(GPtrArray *advice, const struct request *request,
                            const GstStructure *properties, const struct output_choice *wanted) {
    if (!allows(request->alpha, wanted->alpha))
        g_ptr_array_add(advice, g_strdup_printf("alpha=%s gives sampling=%s, which downstream does "
                                                "not take: set alpha=auto",
                                                properties_choice(properties, "alpha"),
                                                sampling_of(request->format, !wanted->alpha)));
}

static void advise_on_fields(GPtrArray *advice, const struct request *request,
                             const struct output_choice *wanted) {
    if (allows(request->fields, wanted->fields))
        return;
    g_ptr_array_add(
        advice, g_strdup(wanted->fields
                             ? "field-coding=frame conflicts with interlace-mode=alternate in the "
                               "caps downstream: set field-coding=fields"
                             : "field-coding=fields gives a buffer for each field, and downstream "
                               "carries only whole frames: set field-coding=frame"));
}

/* Looks for an output that other values of the properties would give, and names those values. */
static gboolean blame_properties(const struct request *request, const GstStructure *properties,
                                 const GstCaps *downstream, GError **error) {
    struct request loose = *request;
    loose.reversible.open = TRUE;
    loose.alpha.open = request->alpha_possible;
    loose.fields.open = has_woven_fields(request->info);
    struct output_choice wanted;
    if (!find_output(&wanted, &loose, downstream)) {
        loose.classic = !request->classic;
        if (!find_output(&wanted, &loose, downstream))
            return FALSE;
    }

    g_autoptr(GPtrArray) advice = g_ptr_array_new_with_free_func(g_free);
    advise_on_coder(advice, request, loose.classic, &wanted);
    advise_on_mode(advice, request, properties, &wanted);
    const gboolean for_any_video = advice->len > 0;
    advise_on_alpha(advice, request, properties, &wanted);
    advise_on_fields(advice, request, &wanted);
    g_ptr_array_add(advice, NULL);
    g_autofree char *message = g_strjoinv("; ", (char **)advice->pdata);
    if (for_any_video)
        g_set_error_literal(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, message);
    else
        g_set_error_literal(error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION, message);
    return TRUE;
}

static gboolean asks_for_broadcast(const GstCaps *downstream) {
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        const GstStructure *structure = gst_caps_get_structure(downstream, i);
        int profile;
        if (gst_structure_has_field(structure, "main-level") ||
            (gst_structure_get_int(structure, "profile", &profile) && profile == RSIZ_BROADCAST))
            return TRUE;
    }
    return FALSE;
}

static void blame_video(const struct request *request, const GstCaps *downstream, GError **error) {
    const GstVideoInfo *info = request->info;
    g_autoptr(GString) message = g_string_new(NULL);
    if (info)
        g_string_printf(message, "%dx%d %s ", info->width, info->height,
                        gst_video_interlace_mode_to_string(info->interlace_mode));
    g_autofree char *theirs = gst_caps_to_string(downstream);
    g_string_append_printf(message,
                           "%s video becomes %s with sampling=%s, which downstream does not take; "
                           "it takes %s",
                           request->format->name, request->classic ? "classic JPEG 2000" : "HTJ2K",
                           sampling_of(request->format, request->alpha.preferred), theirs);
    if (asks_for_broadcast(downstream))
        g_string_append(message, ". In caps, profile=256 and main-level need the property "
                                 "profile=broadcast, and main-level must be a (uint) that agrees "
                                 "with profile-level");
    else if (info && info->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
        g_string_append(message, ". If it takes no separate fields, put deinterlace before the "
                                 "encoder");
    g_set_error_literal(error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION, message->str);
}

/* `info` may be NULL. */
static gboolean choose(struct output_choice *choice, const GstStructure *properties,
                       const GstVideoFormatInfo *format, const GstVideoInfo *info,
                       const GstCaps *downstream, GError **error) {
    g_autoptr(htj2k_options) options = properties_to_options(properties, error);
    struct request request = request_from(properties);
    if (!options || !request_set_format(&request, format, properties, options, error))
        return FALSE;
    if (info && !request_set_video(&request, info, properties, error))
        return FALSE;
    if (find_output(choice, &request, downstream))
        return TRUE;
    if (!blame_properties(&request, properties, downstream, error))
        blame_video(&request, downstream, error);
    return FALSE;
}

gboolean caps_choose_output(struct output_choice *choice, const GstStructure *properties,
                            const GstVideoInfo *info, const GstCaps *downstream, GError **error) {
    return choose(choice, properties, info->finfo, info, downstream, error);
}

gboolean caps_check_format(const GstVideoFormatInfo *format, const GstStructure *properties,
                           const GstCaps *downstream, GError **error) {
    struct output_choice choice;
    return choose(&choice, properties, format, NULL, downstream, error);
}

void caps_keep_codable(GPtrArray *formats, const GstStructure *properties,
                       const GstCaps *downstream) {
    g_autoptr(htj2k_options) options = properties_to_options(properties, NULL);
    if (!options)
        return;
    struct request request = request_from(properties);
    for (guint i = formats->len; i-- > 0;) {
        struct output_choice choice;
        if (!request_set_format(&request, formats->pdata[i], properties, options, NULL) ||
            !find_output(&choice, &request, downstream))
            g_ptr_array_remove_index(formats, i);
    }
}
