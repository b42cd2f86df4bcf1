/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/prefix.h"

#define COMPRESSION_JPEG_2000 7
#define DEPTHS_VARY 255

static void put(struct prefix *prefix, guint32 value, int bytes) {
    while (bytes--)
        prefix->bytes[prefix->size++] = (guint8)(value >> 8 * bytes);
}

static void put_name(struct prefix *prefix, const char *name) {
    for (int i = 0; i < 4; i++)
        put(prefix, (guint8)name[i], 1);
}

static void write_length(guint8 *box, gsize length) {
    const guint32 ordered = GUINT32_TO_BE((guint32)length);
    memcpy(box, &ordered, sizeof ordered);
}

/* Gives the box's place, for close_box(). */
static guint open_box(struct prefix *prefix, const char *name) {
    put(prefix, 0, 4);
    put_name(prefix, name);
    return prefix->size - BOX_HEADER_SIZE;
}

static void close_box(struct prefix *prefix, guint box) {
    write_length(prefix->bytes + box, prefix->size - box);
}

static void put_file_type(struct prefix *prefix, const char *brand) {
    guint box = open_box(prefix, "jP  ");
    put_name(prefix, "\r\n\x87\n");
    close_box(prefix, box);
    box = open_box(prefix, "ftyp");
    put_name(prefix, brand);
    put(prefix, 0, 4);
    put_name(prefix, brand);
    close_box(prefix, box);
}

static void put_shape(struct prefix *prefix, const GstVideoInfo *info, guint height,
                      guint components) {
    const guint *depths = info->finfo->depth;
    const gboolean vary = depths[components - 1] != depths[0];
    guint box = open_box(prefix, "ihdr");
    put(prefix, height, 4);
    put(prefix, info->width, 4);
    put(prefix, components, 2);
    put(prefix, vary ? DEPTHS_VARY : depths[0] - 1, 1);
    put(prefix, COMPRESSION_JPEG_2000, 1);
    put(prefix, 0, 2); /* the colour space is known, and there is no rights box */
    close_box(prefix, box);
    if (!vary)
        return;
    box = open_box(prefix, "bpcc");
    for (guint c = 0; c < components; c++)
        put(prefix, depths[c] - 1, 1);
    close_box(prefix, box);
}

static guint open_colour_box(struct prefix *prefix, guint method) {
    const guint box = open_box(prefix, "colr");
    put(prefix, method, 1);
    put(prefix, 0, 2); /* precedence and approximation */
    return box;
}

/* A reader takes the first colour box that it understands: the exact H.273 values, or else the
 * nearest of the three named spaces. JP2 allows only the second. */
static void put_colour(struct prefix *prefix, const GstVideoInfo *info, gboolean exact) {
    const GstVideoColorimetry *colour = &info->colorimetry;
    if (exact && !GST_VIDEO_INFO_IS_GRAY(info) &&
        !gst_video_colorimetry_matches(colour, GST_VIDEO_COLORIMETRY_SRGB)) {
        const guint box = open_colour_box(prefix, METHOD_H273);
        put(prefix, gst_video_color_primaries_to_iso(colour->primaries), 2);
        put(prefix, gst_video_transfer_function_to_iso(colour->transfer), 2);
        put(prefix, gst_video_color_matrix_to_iso(colour->matrix), 2);
        put(prefix, colour->range == GST_VIDEO_COLOR_RANGE_0_255 ? 0x80 : 0, 1);
        close_box(prefix, box);
    }
    const guint box = open_colour_box(prefix, METHOD_ENUMERATED);
    put(prefix,
        GST_VIDEO_INFO_IS_GRAY(info)  ? SPACE_GREY
        : GST_VIDEO_INFO_IS_RGB(info) ? SPACE_SRGB
                                      : SPACE_SYCC,
        4);
    close_box(prefix, box);
}

static void put_alpha(struct prefix *prefix) {
    const guint box = open_box(prefix, "cdef");
    put(prefix, 4, 2);
    for (guint c = 0; c < 4; c++) {
        put(prefix, c, 2);
        put(prefix, c == 3, 2);      /* a colour, or opacity */
        put(prefix, (c + 1) % 4, 2); /* which colour, or the whole picture */
    }
    close_box(prefix, box);
}

void prefix_build(struct prefix *prefix, const struct output_choice *choice,
                  const GstVideoInfo *info, guint height) {
    prefix->size = 0;
    const gboolean jph = choice->type == OUTPUT_JPH, file = jph || choice->type == OUTPUT_JP2;
    if (file) {
        put_file_type(prefix, jph ? "jph " : "jp2 ");
        const guint header = open_box(prefix, "jp2h");
        put_shape(prefix, info, height, GST_VIDEO_INFO_IS_GRAY(info) ? 1 : 3 + choice->alpha);
        put_colour(prefix, info, jph);
        if (choice->alpha)
            put_alpha(prefix);
        close_box(prefix, header);
    }
    if (file || choice->type == OUTPUT_J2C)
        open_box(prefix, "jp2c");
}

void prefix_write(const struct prefix *prefix, guint8 *stream, gsize stream_size) {
    if (!prefix->size)
        return;
    memcpy(stream - prefix->size, prefix->bytes, prefix->size);
    write_length(stream - BOX_HEADER_SIZE, BOX_HEADER_SIZE + stream_size);
}
