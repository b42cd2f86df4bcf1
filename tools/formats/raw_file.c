/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/raw_file.h"

/* ---- FFmpeg's names ---- */

/* A name is one of these stems, and then for over 8 bits a number and "le" or "be". */
static const struct stem {
    const char *text;
    guint components;
    htj2k_colour_space colour_space;
    gboolean planar, half_width_chroma, half_height_chroma;
    gboolean counts_pixel; /* The number is the bits of a pixel, and not of a sample. */
} stems[] = {
    {"gray", 1, HTJ2K_COLOUR_GREY, FALSE, FALSE, FALSE, FALSE},
    {"ya", 2, HTJ2K_COLOUR_GREY, FALSE, FALSE, FALSE, FALSE},
    {"rgb", 3, HTJ2K_COLOUR_RGB, FALSE, FALSE, FALSE, TRUE},
    {"rgba", 4, HTJ2K_COLOUR_RGB, FALSE, FALSE, FALSE, TRUE},
    {"gbrp", 3, HTJ2K_COLOUR_RGB, TRUE, FALSE, FALSE, FALSE},
    {"gbrap", 4, HTJ2K_COLOUR_RGB, TRUE, FALSE, FALSE, FALSE},
    {"yuv420p", 3, HTJ2K_COLOUR_YCBCR, TRUE, TRUE, TRUE, FALSE},
    {"yuv422p", 3, HTJ2K_COLOUR_YCBCR, TRUE, TRUE, FALSE, FALSE},
    {"yuv444p", 3, HTJ2K_COLOUR_YCBCR, TRUE, FALSE, FALSE, FALSE},
    {"yuva420p", 4, HTJ2K_COLOUR_YCBCR, TRUE, TRUE, TRUE, FALSE},
    {"yuva422p", 4, HTJ2K_COLOUR_YCBCR, TRUE, TRUE, FALSE, FALSE},
    {"yuva444p", 4, HTJ2K_COLOUR_YCBCR, TRUE, FALSE, FALSE, FALSE},
};

static gboolean parse_ending(const char *ending, const struct stem *stem, Shape *shape) {
    char *order;
    const guint64 bits = g_ascii_strtoull(ending, &order, 10);
    const guint samples = stem->counts_pixel ? stem->components : 1;
    const guint64 depth = *ending ? bits / samples : 8;
    const gboolean depth_exists =
        stem->counts_pixel ? depth == 8 || depth == 16 : depth >= 8 && depth <= 16;
    shape->depth = (guint32)depth;
    shape->big_endian = g_str_equal(order, "be");
    return depth_exists && bits % samples == 0 &&
           (!*order || shape->big_endian || g_str_equal(order, "le"));
}

gboolean raw_describe(const char *pixel_format, struct stream_facts *facts, GError **error) {
    Shape *shape = &facts->shape;
    for (const struct stem *stem = stems; stem < stems + G_N_ELEMENTS(stems); stem++) {
        if (!g_str_has_prefix(pixel_format, stem->text) ||
            !parse_ending(pixel_format + strlen(stem->text), stem, shape))
            continue;
        shape->components = stem->components;
        shape_assume_colours(shape);
        shape->colour_space = stem->colour_space;
        shape->planar = stem->planar;
        shape->half_width_chroma = stem->half_width_chroma;
        shape->half_height_chroma = stem->half_height_chroma;
        facts->green_first = stem->planar && stem->colour_space == HTJ2K_COLOUR_RGB;
        return TRUE;
    }
    return FAIL(error,
                "the pixel format \"%s\" is not read; those like gray, gray12le, ya8, rgb24, "
                "rgba64be, gbrp10le, yuv420p and yuva444p12le are",
                pixel_format);
}

/* ---- Reading and writing ---- */

static gboolean read_green_first(FILE *file, Raster *raster, GError **error) {
    static const guint order[] = {1, 2, 0, 3};
    if (!raster_allocate(raster, error))
        return FALSE;
    for (guint i = 0; i < MIN(raster->shape.components, G_N_ELEMENTS(order)); i++) {
        const RasterComponent to = raster_component(raster, order[i]);
        if (!read_exactly(file, to.data, to.stride * to.height, error))
            return FALSE;
    }
    return raster_set_depth(raster, raster->shape.depth, error);
}

static gboolean read_raw(const Source *source, Raster *raster, GError **error) {
    raster->shape = source->facts->shape;
    const guint64 left = bytes_left(source->file), bytes = shape_bytes(&raster->shape);
    if (!source->continues && left != G_MAXUINT64 && left % bytes)
        return FAIL(error,
                    "it has %" G_GUINT64_FORMAT " bytes, but each picture of that size and kind "
                    "has %" G_GUINT64_FORMAT,
                    left, bytes);
    if (source->facts->green_first)
        return read_green_first(source->file, raster, error);
    return read_rows(source->file, raster, error);
}

static gboolean holds(const htj2k_header *header, const char *suffix, GError **error) {
    return check_holding(header, "a raw file",
                         HOLDS_SIGNED | HOLDS_YCBCR | HOLDS_OTHER_COLOURS | HOLDS_PREMULTIPLIED |
                             HOLDS_MORE_COMPONENTS,
                         error);
}

static gboolean write_raw(const Sink *sink, const Decoded *picture, GError **error) {
    const htj2k_header *header = picture->header;
    const gboolean planar = sink->planar || g_str_equal(sink->suffix, "yuv") ||
                            header->colour_space == HTJ2K_COLOUR_YCBCR || is_subsampled(header);
    const guint together = planar ? 1 : header->components;
    for (guint c = 0; c < header->components; c += together)
        write_rows(sink->file, picture, c, together, sink->byte_order == ORDER_BIG);
    return TRUE;
}

const FileFormat raw_format = {
    .suffixes = (const char *const[]){"raw", "yuv", NULL},
    .holds_many = TRUE,
    .read = read_raw,
    .holds = holds,
    .write = write_raw,
};
