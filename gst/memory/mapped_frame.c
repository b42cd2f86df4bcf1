/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/mapped_frame.h"

#include "gst/memory/cuda_memory.h"

GstVideoInfo visible_video_info(const GstVideoInfo *info, GstBuffer *buffer) {
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    GstVideoInfo visible = *info;
    if (crop && crop->width && crop->height) {
        visible.width = (int)MIN(crop->width, G_MAXINT);
        visible.height = (int)MIN(crop->height, G_MAXINT);
    }
    return visible;
}

/* GStreamer checks a buffer's size only when it has no video meta. */
static gboolean plane_fits(const GstVideoFrame *video, guint plane) {
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(video->info.finfo, plane, components);
    const GstMapInfo *map = &video->map[video->meta ? plane : 0];
    const gint64 stride = video->info.stride[plane];
    const gint64 pixels = (gint64)GST_VIDEO_FRAME_COMP_WIDTH(video, components[0]) *
                          GST_VIDEO_FRAME_COMP_PSTRIDE(video, components[0]);
    const gint64 first = (guint8 *)video->data[plane] - map->data;
    const gint64 last = first + stride * (GST_VIDEO_FRAME_COMP_HEIGHT(video, components[0]) - 1);
    /* A format that packs several pixels together, or pairs of them, is taken to fill its stride.
     */
    const gboolean grouped = !pixels || (video->info.finfo->n_planes == 1 &&
                                         video->info.width % 2 && video->info.finfo->w_sub[1]);
    return MIN(first, last) >= 0 &&
           MAX(first, last) + (grouped ? ABS(stride) : pixels) <= (gint64)map->size;
}

static gboolean check_extent(const struct mapped_frame *mapped, const GstVideoInfo *visible,
                             GError **error) {
    const GstVideoInfo *whole = &mapped->video.info;
    if ((gint64)mapped->left + visible->width > whole->width ||
        (gint64)mapped->top + visible->height > whole->height) {
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                    "a crop of %dx%d at %u,%u lies outside its %dx%d frame", visible->width,
                    visible->height, mapped->left, mapped->top, whole->width, whole->height);
        return FALSE;
    }
    for (guint p = 0; mapped->planes.memory == HTJ2K_MEMORY_HOST && p < whole->finfo->n_planes;
         p++) {
        if (!plane_fits(&mapped->video, p)) {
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

static gboolean map_anywhere(struct mapped_frame *mapped, const GstHtj2kDevice *device,
                             const GstVideoInfo *info, GstBuffer *buffer, GstMapFlags access) {
    GstVideoFrame *video = &mapped->video;
    if (meta_conflicts(gst_buffer_get_video_meta(buffer), info))
        return FALSE;
    if (device->follows_hung_gpu && cuda_holds_buffer(buffer))
        return FALSE;
    if (access == GST_MAP_READ && device->gl_copier) {
        mapped->gl_copy =
            gl_copy_new(device->gl_copier, info, buffer, &video->info, &mapped->planes);
        if (mapped->gl_copy)
            return TRUE;
    }
    mapped->is_mapped =
        cuda_frame_map(device->cuda_context, video, info, buffer, access, &mapped->planes) ||
        gst_video_frame_map(video, info, buffer, access | GST_VIDEO_FRAME_MAP_FLAG_NO_REF);
    for (guint p = 0; mapped->is_mapped && p < info->finfo->n_planes; p++) {
        mapped->planes.data[p] = video->data[p];
        mapped->planes.strides[p] = video->info.stride[p];
    }
    return mapped->is_mapped;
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
                    "a %dx%d %s frame in memory of type %s cannot be mapped", info->width,
                    info->height, info->finfo->name,
                    gst_buffer_peek_memory(buffer, 0)->allocator->mem_type);
    return FALSE;
}

static const char *place_of(const struct mapped_frame *mapped) {
    if (mapped->gl_copy)
        return "a CUDA copy of its textures";
    return mapped->planes.memory == HTJ2K_MEMORY_CUDA ? "CUDA memory" : "host memory";
}

gboolean mapped_frame_map(struct mapped_frame *mapped, const GstHtj2kDevice *device,
                          const GstVideoInfo *info, GstBuffer *buffer, GstMapFlags access,
                          GError **error) {
    g_assert(access == GST_MAP_READ || access == GST_MAP_WRITE);
    *mapped = (struct mapped_frame){.planes.memory = HTJ2K_MEMORY_HOST};
    if (!map_anywhere(mapped, device, info, buffer, access))
        return refuse_buffer(info, buffer, error);
    GST_CAT_LOG(device->log, "%s in %s", access == GST_MAP_READ ? "input" : "output",
                place_of(mapped));
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    if (crop) {
        mapped->left = crop->x;
        mapped->top = crop->y;
    }
    const GstVideoInfo visible = visible_video_info(info, buffer);
    if (!check_extent(mapped, &visible, error)) {
        mapped_frame_unmap(mapped);
        return FALSE;
    }
    /* A crop counts the rows of the whole frame, also where a buffer holds one field. */
    if (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
        mapped->top /= 2;
    return TRUE;
}

void mapped_frame_unmap(struct mapped_frame *mapped) {
    g_clear_pointer(&mapped->gl_copy, gl_copy_free);
    if (mapped->is_mapped)
        gst_video_frame_unmap(&mapped->video);
    mapped->is_mapped = FALSE;
}
