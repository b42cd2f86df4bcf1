/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/sample_flags.h"

#include "tools/formats/raw_file.h"

enum { MOST_LEVELS = 32, MOST_SIDE = 1 << 22, USUAL_FRAME_RATE = 25 };

static gboolean set_components(const char *flag, const char *value, gpointer data, GError **error) {
    return flag_read_number(flag, value, 1, HTJ2K_MAX_COMPONENTS,
                            &((SampleFlags *)data)->components, error);
}

static gboolean set_reduce(const char *flag, const char *value, gpointer data, GError **error) {
    return flag_read_number(flag, value, 0, MOST_LEVELS, &((SampleFlags *)data)->reduce, error);
}

static gboolean set_size(const char *flag, const char *value, gpointer data, GError **error) {
    Shape *shape = &((SampleFlags *)data)->raw.shape;
    g_auto(GStrv) sides = g_strsplit_set(value, "xX", 2);
    if (g_strv_length(sides) == 2 &&
        flag_read_number(flag, sides[0], 1, MOST_SIDE, &shape->width, NULL) &&
        flag_read_number(flag, sides[1], 1, MOST_SIDE, &shape->height, NULL))
        return TRUE;
    return FAIL(error, "--size must be such as 1920x1080, not \"%s\"", value);
}

static gboolean set_rate(const char *flag, const char *value, gpointer data, GError **error) {
    FrameRate *rate = &((SampleFlags *)data)->rate;
    g_auto(GStrv) parts = g_strsplit(value, "/", 2);
    if (parts[0] && flag_read_number(flag, parts[0], 1, G_MAXINT32, &rate->numerator, NULL) &&
        flag_read_number(flag, parts[1] ? parts[1] : "1", 1, G_MAXINT32, &rate->denominator, NULL))
        return TRUE;
    return FAIL(error, "--frame-rate must be such as 50 or 60000/1001, not \"%s\"", value);
}

static gboolean set_byte_order(const char *flag, const char *value, gpointer data, GError **error) {
    ((SampleFlags *)data)->byte_order = g_str_equal(value, "big") ? ORDER_BIG : ORDER_LITTLE;
    return g_str_equal(value, "big") || g_str_equal(value, "little") ||
           FAIL(error, "--byte-order must be big or little, not \"%s\"", value);
}

static void describe_by_parts(const SampleFlags *flags, guint32 depth, Shape *shape) {
    shape->components = MAX(flags->components, 1);
    shape->depth = depth;
    shape->is_signed = flags->is_signed;
    shape->planar = flags->planar;
    shape->big_endian = flags->byte_order == ORDER_BIG;
    if (shape->components == 1 || shape->components == 3)
        shape_assume_colours(shape);
}

gboolean sample_flags_describe_raw(SampleFlags *flags, guint32 depth, GError **error) {
    Shape *shape = &flags->raw.shape;
    const gboolean has_parts =
        flags->components || flags->is_signed || flags->planar || flags->byte_order;
    if (!shape->width)
        return (!has_parts && !flags->pixel_format) ||
               FAIL(error, "the flags for raw samples need --size");
    if (flags->pixel_format && has_parts)
        return FAIL(error,
                    "--pixel-format rules out --components, --signed, --planar and --byte-order");
    if (!flags->pixel_format && !depth)
        return FAIL(error, "--size needs --pixel-format or --bit-depth");
    if (!flags->pixel_format)
        describe_by_parts(flags, depth, shape);
    else if (!raw_describe(flags->pixel_format, &flags->raw, error))
        return FALSE;
    shape->sample_bytes = shape->depth > 8 ? 2 : 1;
    return TRUE;
}

static void add_group(SampleFlags *flags, GOptionContext *context, const GOptionEntry *entries) {
    GOptionGroup *group = g_option_group_new("samples", "Samples:", "", flags, NULL);
    g_option_group_add_entries(group, entries);
    g_option_context_add_group(context, group);
}

void sample_flags_add_for_reading(SampleFlags *flags, GOptionContext *context) {
    const GOptionEntry entries[] = {
        {"size", 0, 0, G_OPTION_ARG_CALLBACK, set_size,
         "The inputs are raw, with pictures of this size", "WxH"},
        {"pixel-format", 0, 0, G_OPTION_ARG_STRING, &flags->pixel_format,
         "FFmpeg's name for the raw samples, such as rgb48le or yuv422p10le", "NAME"},
        {"components", 0, 0, G_OPTION_ARG_CALLBACK, set_components,
         "Raw pixels have so many samples of --bit-depth (default: 1)", "N"},
        {"signed", 0, 0, G_OPTION_ARG_NONE, &flags->is_signed, "Raw samples are signed", NULL},
        {"planar", 0, 0, G_OPTION_ARG_NONE, &flags->planar,
         "Raw components come one after the other", NULL},
        {"byte-order", 0, 0, G_OPTION_ARG_CALLBACK, set_byte_order,
         "The order of a raw sample's two bytes: little (default), big", "NAME"},
        {0},
    };
    add_group(flags, context, entries);
}

void sample_flags_add_for_writing(SampleFlags *flags, GOptionContext *context) {
    flags->rate = (FrameRate){USUAL_FRAME_RATE, 1};
    const GOptionEntry entries[] = {
        {"reduce", 0, 0, G_OPTION_ARG_CALLBACK, set_reduce, "Halve each side so many times", "N"},
        {"planar", 0, 0, G_OPTION_ARG_NONE, &flags->planar,
         "Write raw components one after the other", NULL},
        {"byte-order", 0, 0, G_OPTION_ARG_CALLBACK, set_byte_order,
         "The order of bytes: little (default for raw), big (default for DPX)", "NAME"},
        {"frame-rate", 0, 0, G_OPTION_ARG_CALLBACK, set_rate,
         "The frames a second that Y4M states, such as 60000/1001 (default: 25)", "TEXT"},
        {0},
    };
    add_group(flags, context, entries);
}

void sample_flags_clear(SampleFlags *flags) {
    g_free(flags->pixel_format);
}
