/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/prefix.h"

#include "gst/shared/describe.h"

static gboolean is_file(const struct output_choice *choice) {
    return choice->type == OUTPUT_JPH || choice->type == OUTPUT_JP2;
}

static enum colour_space nearest_colour_space(const GstVideoInfo *info) {
    if (GST_VIDEO_INFO_IS_GRAY(info))
        return COLOUR_SPACE_GREY;
    return GST_VIDEO_INFO_IS_RGB(info) ? COLOUR_SPACE_SRGB : COLOUR_SPACE_SYCC;
}

static gsize write_file_header(guint8 *to, const struct output_choice *choice,
                               const GstVideoInfo *info, guint height) {
    const gboolean grey = GST_VIDEO_INFO_IS_GRAY(info);
    const gboolean srgb =
        gst_video_colorimetry_matches(&info->colorimetry, GST_VIDEO_COLORIMETRY_SRGB);
    const struct h273 exact = h273_of_colorimetry(&info->colorimetry);
    struct file_contents contents = {
        .jph = choice->type == OUTPUT_JPH,
        .width = info->width,
        .height = height,
        .components = grey ? 1 : 3 + choice->alpha,
        .space = nearest_colour_space(info),
        .h273 = grey || srgb ? NULL : &exact,
        .aspect = {MAX(info->par_n, 0), MAX(info->par_d, 0)},
    };
    for (guint c = 0; c < contents.components; c++)
        contents.depths[c] = info->finfo->depth[c];
    return file_write_header(to, &contents);
}

static gboolean has_srgb_transfer(const GstVideoColorimetry *colour) {
    return colour->transfer == GST_VIDEO_TRANSFER_UNKNOWN ||
           colour->transfer == GST_VIDEO_TRANSFER_SRGB;
}

static gboolean has_srgb_primaries(const GstVideoColorimetry *colour) {
    return colour->primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN ||
           colour->primaries == GST_VIDEO_COLOR_PRIMARIES_BT709;
}

const char *prefix_false_colour(const struct output_choice *choice, const GstVideoInfo *info) {
    const GstVideoColorimetry *colour = &info->colorimetry;
    const gboolean like_srgb =
        colour->range != GST_VIDEO_COLOR_RANGE_16_235 && has_srgb_transfer(colour);
    if (GST_VIDEO_INFO_IS_GRAY(info))
        return is_file(choice) && !like_srgb ? "full-range grey with sRGB's transfer" : NULL;
    if (choice->type != OUTPUT_JP2)
        return NULL;
    if (GST_VIDEO_INFO_IS_RGB(info))
        return like_srgb && has_srgb_primaries(colour) ? NULL : "sRGB";
    if (like_srgb && has_srgb_primaries(colour) && colour->matrix == GST_VIDEO_COLOR_MATRIX_BT601)
        return NULL;
    return "sYCC (BT.601 at full range, colorimetry=1:4:7:1)";
}

void prefix_build(struct prefix *prefix, const struct output_choice *choice,
                  const GstVideoInfo *info, guint height) {
    const gboolean file = is_file(choice);
    prefix->size = file ? write_file_header(prefix->bytes, choice, info, height) : 0;
    if (file || choice->type == OUTPUT_J2C)
        prefix->size += BOX_HEADER_SIZE;
}

void prefix_write(const struct prefix *prefix, guint8 *stream, gsize stream_size) {
    if (!prefix->size)
        return;
    memcpy(stream - prefix->size, prefix->bytes, prefix->size - BOX_HEADER_SIZE);
    box_write_code_stream_header(stream - BOX_HEADER_SIZE, stream_size);
}
