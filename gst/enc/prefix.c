/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/prefix.h"

#include "gst/shared/describe.h"

static gboolean is_file(const struct output_choice *choice) {
    return choice->type == OUTPUT_JPH || choice->type == OUTPUT_JP2;
}

static htj2k_colour_space colour_space_of(const GstVideoInfo *info) {
    if (GST_VIDEO_INFO_IS_GRAY(info))
        return HTJ2K_COLOUR_GREY;
    return GST_VIDEO_INFO_IS_RGB(info) ? HTJ2K_COLOUR_RGB : HTJ2K_COLOUR_YCBCR;
}

/* Only the ratio of the resolutions has a meaning for video. This is the ordinary 254 dots an inch.
 */
#define PIXELS_IN_METRE 10000.0

/* Square pixels are left unstated. */
static void add_labels(htj2k_file *file, const GstVideoInfo *info) {
    const struct h273 exact = h273_of_colorimetry(&info->colorimetry);
    file->has_code_points =
        !GST_VIDEO_INFO_IS_GRAY(info) &&
        !gst_video_colorimetry_matches(&info->colorimetry, GST_VIDEO_COLORIMETRY_SRGB);
    file->primaries = exact.primaries;
    file->transfer = exact.transfer;
    file->matrix = exact.matrix;
    file->full_range = exact.full_range;
    if (info->par_n > 0 && info->par_d > 0 && info->par_n != info->par_d) {
        file->x_resolution = PIXELS_IN_METRE;
        file->y_resolution = PIXELS_IN_METRE * info->par_n / info->par_d;
    }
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

void prefix_measure(struct prefix *prefix, const struct output_choice *choice,
                    const GstVideoInfo *info) {
    *prefix = (struct prefix){.file = HTJ2K_FILE_INIT, .is_file = is_file(choice)};
    if (choice->type == OUTPUT_J2C)
        prefix->size = BOX_HEADER_SIZE;
    if (!prefix->is_file)
        return;
    prefix->file.type = choice->type == OUTPUT_JPH ? HTJ2K_FILE_JPH : HTJ2K_FILE_JP2;
    add_labels(&prefix->file, info);

    htj2k_component_info components[GST_VIDEO_MAX_COMPONENTS] = {0};
    htj2k_file like = prefix->file;
    like.width = like.height = 1;
    like.components = GST_VIDEO_INFO_IS_GRAY(info) ? 1 : 3 + choice->alpha;
    like.component = components;
    like.colour_space = colour_space_of(info);
    for (guint c = 0; c < like.components; c++)
        components[c].depth = info->finfo->depth[c];
    prefix->size = htj2k_file_header_size(&like, NULL);
}

void prefix_complete(struct prefix *prefix, const htj2k_encoder *encoder) {
    if (!prefix->is_file)
        return;
    const htj2k_file_type type = prefix->file.type;
    htj2k_encoder_describe_file(encoder, &prefix->file, NULL);
    prefix->file.type = type;
    g_assert(prefix->size <= MAX_PREFIX &&
             htj2k_file_header_size(&prefix->file, NULL) == prefix->size);
}

void prefix_write(const struct prefix *prefix, guint8 *stream, gsize stream_size) {
    if (prefix->is_file)
        htj2k_file_write_header(&prefix->file, stream_size, stream - prefix->size, prefix->size,
                                NULL);
    else if (prefix->size)
        box_write_code_stream_header(stream - BOX_HEADER_SIZE, stream_size);
}
