/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/signalling.h"

#define MAX_FRAME_RATE 1e6

/* These are the values of `pixel`. Only RGB may have full range. */
static const struct pixel_format {
    const char *name, *sampling;
    struct h273 colour;
} pixel_formats[] = {
    {"rgb444sdr", "RGB", {1, 1, 0, FALSE}},
    {"rgb444wcg", "RGB", {9, 1, 0, FALSE}},
    {"rgb444pq", "RGB", {9, 16, 0, FALSE}},
    {"rgb444hlg", "RGB", {9, 18, 0, FALSE}},
    {"ycbcr420sdr", "YCbCr-4:2:0", {1, 1, 1, FALSE}},
    {"ycbcr422sdr", "YCbCr-4:2:2", {1, 1, 1, FALSE}},
    {"ycbcr422wcg", "YCbCr-4:2:2", {9, 1, 9, FALSE}},
    {"ycbcr422pq", "YCbCr-4:2:2", {9, 16, 9, FALSE}},
    {"ycbcr422hlg", "YCbCr-4:2:2", {9, 18, 9, FALSE}},
};

gboolean video_is_segmented(const GstStructure *video) {
    gboolean segmented;
    return gst_structure_get_boolean(video, SEGMENTED, &segmented) && segmented;
}

static gboolean is_bottom_first(enum image_type type) {
    return type == IMAGE_FIRST_FIELD_BOTTOM || type == IMAGE_SECOND_FIELD_TOP;
}

GstVideoBufferFlags flags_of_image(enum image_type type) {
    switch (type) {
    case IMAGE_FIRST_FIELD_TOP:
    case IMAGE_SECOND_FIELD_TOP:
    case IMAGE_FIRST_SEGMENT:
        return GST_VIDEO_BUFFER_FLAG_TOP_FIELD;
    case IMAGE_FIRST_FIELD_BOTTOM:
    case IMAGE_SECOND_FIELD_BOTTOM:
    case IMAGE_SECOND_SEGMENT:
        return GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD;
    default:
        return 0;
    }
}

gboolean signalled_colour(const GstStructure *video, struct h273 *colour) {
    const char *sampling = gst_structure_get_string(video, "sampling");
    GstVideoColorimetry known;
    if (!sampling || g_str_has_prefix(sampling, "BGR") || !video_colorimetry(video, &known))
        return FALSE;
    *colour = (struct h273){gst_video_color_primaries_to_iso(known.primaries),
                            gst_video_transfer_function_to_iso(known.transfer),
                            gst_video_color_matrix_to_iso(known.matrix),
                            known.range == GST_VIDEO_COLOR_RANGE_0_255};
    return TRUE;
}

/* The packets must carry the very code points of the format that is announced. So bt2020-10 has no
 * name, although its transfer, 14, is the same curve as the 1 of ycbcr422wcg. */
static const char *pixel_of(const GstStructure *video) {
    struct h273 colour;
    if (!signalled_colour(video, &colour))
        return NULL;
    const gboolean is_rgb = colour.matrix == 0;
    if (colour.full_range && !is_rgb)
        return NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(pixel_formats); i++) {
        const struct pixel_format *format = &pixel_formats[i];
        if (field_is(video, "sampling", format->sampling) &&
            colour.primaries == format->colour.primaries &&
            colour.transfer == format->colour.transfer && colour.matrix == format->colour.matrix)
            return format->name;
    }
    return NULL;
}

static const char *sample_of(const struct code_stream *stream) {
    static const char *const names[] = {[8] = "8", [10] = "10", [12] = "12", [16] = "16"};
    const guint depth = stream_component(stream, 0).depth;
    for (guint c = 0; c < stream->components; c++) {
        if (stream_component(stream, c).depth != depth || stream_component(stream, c).is_signed)
            return NULL;
    }
    return depth < G_N_ELEMENTS(names) ? names[depth] : NULL;
}

static const char *signal_of(const GstStructure *video) {
    if (!video_has_fields(video))
        return "prog";
    if (video_is_segmented(video))
        return "psf";
    if (field_is(video, "field-order", "top-field-first"))
        return "tff";
    if (field_is(video, "field-order", "bottom-field-first"))
        return "bff";
    return NULL;
}

static void set_if_any(GstStructure *parameters, const char *name, const char *value) {
    if (value)
        gst_structure_set(parameters, name, G_TYPE_STRING, value, NULL);
}

GstStructure *parameters_of_video(const GstStructure *video, const struct code_stream *stream) {
    static const char *const sides[] = {"width", "height"};
    GstStructure *parameters = gst_structure_new_empty("parameters");
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    int value, seconds;
    for (gsize i = 0; i < G_N_ELEMENTS(sides); i++) {
        if (gst_structure_get_int(video, sides[i], &value))
            set_if_any(parameters, sides[i], g_ascii_dtostr(text, sizeof text, value));
    }
    set_if_any(parameters, "pixel", pixel_of(video));
    set_if_any(parameters, "sample", stream ? sample_of(stream) : NULL);
    set_if_any(parameters, "signal", signal_of(video));
    if (gst_structure_get_fraction(video, "framerate", &value, &seconds) && value > 0)
        set_if_any(parameters, "a-framerate",
                   g_ascii_formatd(text, sizeof text, "%.8g", (double)value / seconds));
    return parameters;
}

/* Returns 0 if there is no such number. SDP gives strings, but caps typed by hand hold numbers. */
static double number_in(const GstStructure *parameters, const char *name) {
    const GValue *value = gst_structure_get_value(parameters, name);
    if (!value)
        return 0;
    if (G_VALUE_HOLDS_STRING(value)) {
        const char *text = g_value_get_string(value);
        return text ? g_ascii_strtod(text, NULL) : 0;
    }
    g_auto(GValue) number = G_VALUE_INIT;
    g_value_init(&number, G_TYPE_DOUBLE);
    return g_value_transform(value, &number) ? g_value_get_double(&number) : 0;
}

static void set_frame_rate(GstStructure *video, double rate) {
    if (!(rate > 1 / MAX_FRAME_RATE && rate < MAX_FRAME_RATE))
        return;
    /* 29.97, 23.98 and their like stand for whole rates that are slower by 1000/1001. */
    int frames = (int)(rate + 0.5) * 1000, seconds = 1001;
    if (rate == (int)rate || ABS(rate - (double)frames / seconds) > rate / 4000)
        gst_util_double_to_fraction(rate, &frames, &seconds);
    gst_structure_set(video, "framerate", GST_TYPE_FRACTION, frames, seconds, NULL);
}

GstStructure *video_of_parameters(const GstStructure *parameters,
                                  const struct payload_header *image) {
    const gboolean fields = image->type != IMAGE_FRAME;
    GstStructure *video = gst_structure_new(TYPE_JPC, "interlace-mode", G_TYPE_STRING,
                                            fields ? "alternate" : "progressive", NULL);
    if (fields)
        set_if_any(video, "field-order",
                   is_bottom_first(image->type) ? "bottom-field-first" : "top-field-first");
    if (image_is_segment(image->type))
        gst_structure_set(video, SEGMENTED, G_TYPE_BOOLEAN, TRUE, NULL);
    const double height = number_in(parameters, "height");
    if (height >= 1 && height <= G_MAXINT)
        gst_structure_set(video, "height", G_TYPE_INT, (int)height, NULL);
    set_frame_rate(video, number_in(parameters, "a-framerate"));

    for (gsize i = 0; i < G_N_ELEMENTS(pixel_formats); i++) {
        if (field_is(parameters, "pixel", pixel_formats[i].name))
            video_set_h273(video, pixel_formats[i].colour);
    }
    if (image->has_colour)
        video_set_h273(video, image->colour);
    return video;
}
