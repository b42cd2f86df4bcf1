/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/mapped_input.h"

#include "gst/memory/cuda_memory.h"
#include "gst/memory/gl_memory.h"

GstVideoInfo input_visible_info(const GstVideoInfo *info, GstBuffer *buffer) {
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    GstVideoInfo visible = *info;
    if (crop && crop->width && crop->height) {
        visible.width = (int)MIN(crop->width, G_MAXINT);
        visible.height = (int)MIN(crop->height, G_MAXINT);
    }
    return visible;
}

/* GStreamer checks a buffer's size only when it has no video meta. */
static gboolean plane_fits(const GstVideoFrame *mapped, guint plane) {
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(mapped->info.finfo, plane, components);
    const GstMapInfo *map = &mapped->map[mapped->meta ? plane : 0];
    const gint64 stride = mapped->info.stride[plane];
    const gint64 pixels = (gint64)GST_VIDEO_FRAME_COMP_WIDTH(mapped, components[0]) *
                          GST_VIDEO_FRAME_COMP_PSTRIDE(mapped, components[0]);
    const gint64 first = (guint8 *)mapped->data[plane] - map->data;
    const gint64 last = first + stride * (GST_VIDEO_FRAME_COMP_HEIGHT(mapped, components[0]) - 1);
    /* A format that packs several pixels together, or pairs of them, is taken to fill its stride.
     */
    const gboolean grouped = !pixels || (mapped->info.finfo->n_planes == 1 &&
                                         mapped->info.width % 2 && mapped->info.finfo->w_sub[1]);
    return MIN(first, last) >= 0 &&
           MAX(first, last) + (grouped ? ABS(stride) : pixels) <= (gint64)map->size;
}

static gboolean check_extent(const struct input *input, const GstVideoInfo *visible,
                             GError **error) {
    const GstVideoInfo *whole = &input->mapped.info;
    if ((gint64)input->frame.left + visible->width > whole->width ||
        (gint64)input->frame.top + visible->height > whole->height) {
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                    "a crop of %dx%d at %u,%u lies outside its %dx%d frame", visible->width,
                    visible->height, input->frame.left, input->frame.top, whole->width,
                    whole->height);
        return FALSE;
    }
    for (guint p = 0; input->frame.memory == HTJ2K_MEMORY_HOST && p < whole->finfo->n_planes; p++) {
        if (!plane_fits(&input->mapped, p)) {
            g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                        "plane %u of a %dx%d %s frame, with a stride of %d, runs past the end of "
                        "its memory",
                        p, whole->width, whole->height, whole->finfo->name, whole->stride[p]);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean meta_conflicts(const GstVideoMeta *meta, const GstVideoInfo *info) {
    return meta && (meta->format != info->finfo->format || meta->width < (guint)info->width ||
                    meta->height < (guint)info->height);
}

static gboolean map_anywhere(struct input *input, const Hardware *hardware,
                             const GstVideoInfo *info, GstBuffer *buffer) {
    if (meta_conflicts(gst_buffer_get_video_meta(buffer), info))
        return FALSE;
    if (gl_frame_map(hardware->cuda_context, &input->mapped, info, buffer, &input->frame))
        return TRUE;
    if (!cuda_frame_map(hardware->cuda_context, &input->mapped, info, buffer, &input->frame) &&
        !gst_video_frame_map(&input->mapped, info, buffer,
                             GST_MAP_READ | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return FALSE;
    for (guint p = 0; p < info->finfo->n_planes; p++) {
        input->frame.planes[p] = input->mapped.data[p];
        input->frame.strides[p] = input->mapped.info.stride[p];
    }
    return TRUE;
}

static gboolean refuse_buffer(const GstVideoInfo *info, GstBuffer *buffer, GError **error) {
    const gsize size = gst_buffer_get_size(buffer);
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (meta_conflicts(meta, info))
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                    "a buffer's video meta says %ux%u %s, but the caps say %dx%d %s", meta->width,
                    meta->height, gst_video_format_to_string(meta->format), info->width,
                    info->height, info->finfo->name);
    else if (size < info->size)
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                    "a buffer of %" G_GSIZE_FORMAT
                    " bytes cannot be read as a %dx%d %s frame, which usually has %" G_GSIZE_FORMAT,
                    size, info->width, info->height, info->finfo->name, info->size);
    else
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
                    "a %dx%d %s frame in memory of type %s cannot be mapped for reading",
                    info->width, info->height, info->finfo->name,
                    gst_buffer_peek_memory(buffer, 0)->allocator->mem_type);
    return FALSE;
}

gboolean input_map(struct input *input, const Hardware *hardware, const GstVideoInfo *info,
                   GstBuffer *buffer, GError **error) {
    input->frame = (htj2k_frame)HTJ2K_FRAME_INIT;
    input->is_mapped = map_anywhere(input, hardware, info, buffer);
    if (!input->is_mapped)
        return refuse_buffer(info, buffer, error);
    static const char *const places[] = {"host memory", "CUDA memory", "a CUDA array"};
    GST_LOG("input in %s", places[input->frame.memory]);
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    const GstVideoInfo visible = input_visible_info(info, buffer);
    input->frame.left = crop ? crop->x : 0;
    input->frame.top = crop ? crop->y : 0;
    if (!check_extent(input, &visible, error)) {
        input_unmap(input);
        return FALSE;
    }
    /* A crop counts the rows of the whole frame, also where a buffer holds one field. */
    if (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
        input->frame.top /= 2;
    return TRUE;
}

void input_unmap(struct input *input) {
    if (!input->is_mapped)
        return;
    input->is_mapped = FALSE;
    if (input->frame.memory == HTJ2K_MEMORY_CUDA_ARRAY)
        gl_frame_release(&input->mapped);
    gst_video_frame_unmap(&input->mapped);
}

static GstBufferPool *pool_for(Hardware *hardware, const GstCaps *caps) {
    const GstCapsFeatures *features = gst_caps_get_features(caps, 0);
    if (gst_caps_features_contains(features, "memory:CUDAMemory"))
        return cuda_pool_new(hardware->cuda_context);
    if (gst_caps_features_contains(features, "memory:GLMemory"))
        return NULL;
    return htj2k_device_backend(hardware->device) == HTJ2K_BACKEND_CUDA
               ? hardware_new_pool(hardware)
               : gst_video_buffer_pool_new();
}

gboolean input_propose_allocation(Hardware *hardware, GstQuery *query, guint held) {
    GstCaps *caps;
    gboolean needs_pool;
    GstVideoInfo info;
    gst_query_parse_allocation(query, &caps, &needs_pool);
    if (!caps || !gst_video_info_from_caps(&info, caps))
        return FALSE;

    g_autoptr(GstBufferPool) pool = needs_pool ? pool_for(hardware, caps) : NULL;
    guint size = info.size;
    if (pool) {
        GstStructure *config = gst_buffer_pool_get_config(pool);
        gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
        if (!gst_buffer_pool_set_config(pool, config))
            return FALSE;
        /* A CUDA pool pads its rows. */
        g_autoptr(GstStructure) accepted = gst_buffer_pool_get_config(pool);
        gst_buffer_pool_config_get_params(accepted, NULL, &size, NULL, NULL);
    }
    gst_query_add_allocation_pool(query, pool, size, held, 0);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    return TRUE;
}
