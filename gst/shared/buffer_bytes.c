/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/buffer_bytes.h"

struct mapping {
    GstBuffer *buffer;
    GstMapInfo map;
};

static void end_mapping(gpointer data) {
    struct mapping *mapping = data;
    gst_buffer_unmap(mapping->buffer, &mapping->map);
    gst_buffer_unref(mapping->buffer);
    g_free(mapping);
}

GBytes *buffer_bytes(GstBuffer *buffer) {
    struct mapping mapping = {.buffer = buffer};
    if (!gst_buffer_map(buffer, &mapping.map, GST_MAP_READ))
        return g_bytes_new(NULL, 0);
    gst_buffer_ref(buffer);
    return g_bytes_new_with_free_func(mapping.map.data, mapping.map.size, end_mapping,
                                      g_memdup2(&mapping, sizeof mapping));
}
