/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/image_bytes.h"

void image_bytes_clear(struct image_bytes *bytes) {
    if (bytes->block) {
        gst_memory_unmap(bytes->block, &bytes->map);
        gst_memory_unref(bytes->block);
    }
    *bytes = (struct image_bytes){0};
}

void image_bytes_reserve(struct image_bytes *bytes, struct stream_memory *memory, gsize capacity) {
    g_assert(capacity >= bytes->size);
    struct image_bytes larger = {.block = stream_memory_take(memory, capacity),
                                 .size = bytes->size};
    if (!larger.block || !gst_memory_map(larger.block, &larger.map, GST_MAP_READWRITE)) {
        g_clear_pointer(&larger.block, gst_memory_unref);
        /* A power of two leaves room to grow, and is a size that malloc has just had back. */
        const gsize size = (gsize)1 << g_bit_storage(MAX(capacity, 1) - 1);
        guint8 *data = g_malloc(size);
        larger.block = gst_memory_new_wrapped(0, data, size, 0, size, data, g_free);
        gst_memory_map(larger.block, &larger.map, GST_MAP_READWRITE);
    }
    if (bytes->size)
        memcpy(larger.map.data, bytes->map.data, bytes->size);
    image_bytes_clear(bytes);
    *bytes = larger;
}

void image_bytes_append(struct image_bytes *bytes, struct stream_memory *memory, const guint8 *data,
                        gsize size) {
    g_assert(bytes->block);
    if (bytes->size + size > bytes->map.size)
        image_bytes_reserve(bytes, memory, bytes->size + size);
    memcpy(bytes->map.data + bytes->size, data, size);
    bytes->size += size;
}

GstBuffer *image_bytes_finish(struct image_bytes *bytes, gsize offset, gsize size) {
    g_assert(offset + size <= bytes->size);
    GstMemory *block = gst_memory_ref(bytes->block);
    image_bytes_clear(bytes);
    gst_memory_resize(block, (gssize)offset, size);
    GstBuffer *buffer = gst_buffer_new();
    gst_buffer_append_memory(buffer, block);
    return buffer;
}
