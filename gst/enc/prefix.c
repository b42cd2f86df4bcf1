/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/prefix.h"

#include "gst/shared/describe.h"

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

void prefix_build(struct prefix *prefix, const struct output_choice *choice,
                  const GstVideoInfo *info, guint height) {
    const gboolean file = choice->type == OUTPUT_JPH || choice->type == OUTPUT_JP2;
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
