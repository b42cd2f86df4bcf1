/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's pictures. */
#include "tests/bench/bench.h"

#include <math.h>

enum { QUADRANT_WIDTH = 1920, QUADRANT_HEIGHT = 1080 };

static const guint8 *pixel_at(const Picture *rgb, int x, int y) {
    return (const guint8 *)rgb->data[0] + (gsize)y * rgb->info.stride[0] + 3 * (gsize)x;
}

static guint16 mosaic_sample(int component, int x, int y, gpointer data) {
    const Picture *quadrant = ((Picture **)data)[y / QUADRANT_HEIGHT * 2 + x / QUADRANT_WIDTH];
    return pixel_at(quadrant, x % QUADRANT_WIDTH, y % QUADRANT_HEIGHT)[component % 3] << 8;
}

static Picture *mosaic_of(char **paths) {
    g_autoptr(GPtrArray) quadrants = g_ptr_array_new_with_free_func((GDestroyNotify)picture_free);
    for (int i = 0; i < 4; i++) {
        Picture *quadrant =
            picture_load(paths[i % g_strv_length(paths)], QUADRANT_WIDTH, QUADRANT_HEIGHT);
        if (!quadrant)
            return NULL;
        g_ptr_array_add(quadrants, quadrant);
    }
    return picture_painted("RGB", 2 * QUADRANT_WIDTH, 2 * QUADRANT_HEIGHT, mosaic_sample,
                           quadrants->pdata);
}

Picture *mosaic_from_arguments(int argc, char **argv, const GOptionEntry *flags,
                               const char *timed) {
    g_autoptr(GOptionContext) context = g_option_context_new("PICTURE...");
    g_autofree char *summary = g_strdup_printf(
        "Times %s on a mosaic of up to four pictures of at least 1920x1080.", timed);
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, flags, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc < 2 || argc > 5) {
        g_printerr("%s\n", error ? error->message : "Name one to four pictures; see --help.");
        return NULL;
    }
    gst_init(NULL, NULL);
    return mosaic_of(argv + 1);
}

struct view {
    const Picture *mosaic;
    int left, top;
};

static guint16 rgb12_sample(int component, int x, int y, gpointer data) {
    const struct view *view = data;
    return (guint16)(lrint(pixel_at(view->mosaic, view->left + x, view->top + y)[component % 3] *
                           (4095.0 / 255))
                     << 4);
}

static double bt709(const struct view *view, int component, int x, int y) {
    const guint8 *rgb = pixel_at(view->mosaic, view->left + x, view->top + y);
    const double luma = 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2];
    if (component == 0)
        return luma / 255;
    if (component == 1)
        return (rgb[2] - luma) / 1.8556 / 255;
    return (rgb[0] - luma) / 1.5748 / 255;
}

/* The range is limited, and chroma is averaged over each pair of pixels. */
static guint16 yuv10_sample(int component, int x, int y, gpointer data) {
    if (component == 0 || component == 3)
        return (guint16)(lrint(64 + 876 * bt709(data, 0, x, y)) << 6);
    const double pair = bt709(data, component, x & ~1, y) + bt709(data, component, x | 1, y);
    return (guint16)(lrint(512 + 448 * pair) << 6);
}

/* The crops lie on a grid of 16 by 16 that spans the mosaic. */
Picture *frame_for(const Picture *mosaic, const struct workload *workload, int crop) {
    const int across = mosaic->info.width - workload->width,
              down = mosaic->info.height - workload->height;
    struct view view = {mosaic, across / 2, down / 2};
    if (crop != CENTRE) {
        view.left = across * (crop % 16) / 15;
        view.top = down * (crop / 16) / 15;
    }
    const GstVideoFormatInfo *format =
        gst_video_format_get_info(gst_video_format_from_string(workload->format));
    return picture_painted(workload->format, workload->width, workload->height,
                           GST_VIDEO_FORMAT_INFO_IS_RGB(format) ? rgb12_sample : yuv10_sample,
                           &view);
}

Picture *tenfold(const Picture *tile) {
    const int across = 5, down = 2;
    GstVideoInfo info;
    gst_video_info_set_format(&info, tile->info.finfo->format, across * tile->info.width,
                              down * tile->info.height);
    Picture *picture = picture_new_blank(&info);
    for (guint p = 0; p < info.finfo->n_planes; p++) {
        const gsize bytes = tile->info.stride[p], rows = plane_rows(tile, p);
        for (gsize i = 0; i < rows * down * across; i++)
            memcpy((guint8 *)picture->data[p] + i * bytes,
                   (guint8 *)tile->data[p] + i / across % rows * bytes, bytes);
    }
    return picture;
}
