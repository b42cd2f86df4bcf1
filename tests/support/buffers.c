/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/buffers.h"

GstBuffer *buffer_of(const Picture *picture) {
    GstVideoInfo info = picture->info;
    GstBuffer *buffer = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, picture->map[0].data,
                                                    info.size, 0, info.size, NULL, NULL);
    gst_buffer_add_video_meta_full(buffer, 0, info.finfo->format, info.width, info.height,
                                   info.finfo->n_planes, info.offset, info.stride);
    return buffer;
}

GBytes *bytes_of(GstBuffer *buffer) {
    gpointer data;
    gsize size;
    gst_buffer_extract_dup(buffer, 0, gst_buffer_get_size(buffer), &data, &size);
    return g_bytes_new_take(data, size);
}

GPtrArray *bytes_array_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

void assert_same_streams(const GPtrArray *a, const GPtrArray *b) {
    g_assert_cmpuint(a->len, >, 0);
    g_assert_cmpuint(a->len, ==, b->len);
    for (guint i = 0; i < a->len; i++)
        assert_same_bytes(a->pdata[i], b->pdata[i]);
}
