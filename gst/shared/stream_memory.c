/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/stream_memory.h"

/* A long queue downstream must not pin the host's memory without limit. */
#define MOST_BLOCKS 64
#define MOST_BYTES (256 << 20)
#define SMALLEST_BLOCK (64 << 10)

/* Each block is marked with its allocator, which the memory itself need not name. */
static GQuark block_allocator_quark(void) {
    return g_quark_from_static_string("gst-cudahtj2k-block-allocator");
}

void stream_memory_clear(struct stream_memory *memory) {
    g_clear_pointer(&memory->blocks, g_ptr_array_unref);
    gst_clear_object(&memory->allocator);
    memory->asked = FALSE;
}

/* Only a pool says that blocks may be kept. shmsink offers an allocator alone, and would wait for
 * ever for the room that idle blocks take. */
static GstAllocator *offered_allocator(GstQuery *query, GstAllocationParams *params) {
    gst_allocation_params_init(params);
    if (!gst_query_get_n_allocation_pools(query))
        return NULL;
    GstAllocator *allocator = NULL;
    if (gst_query_get_n_allocation_params(query))
        gst_query_parse_nth_allocation_param(query, 0, &allocator, params);
    g_autoptr(GstBufferPool) pool = NULL;
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
    if (allocator || !pool)
        return allocator;
    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_get_allocator(config, &allocator, params);
    return allocator ? gst_object_ref(allocator) : NULL;
}

void stream_memory_ask(struct stream_memory *memory, GstPad *src, gboolean reconfigured) {
    if (memory->asked && !reconfigured)
        return;
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(src);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    GstAllocationParams params;
    g_autoptr(GstAllocator) allocator =
        gst_pad_peer_query(src, query) ? offered_allocator(query, &params) : NULL;
    if (allocator && GST_OBJECT_FLAG_IS_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC))
        gst_clear_object(&allocator);

    if (allocator != memory->allocator)
        stream_memory_clear(memory);
    if (allocator && !memory->allocator) {
        memory->allocator = g_steal_pointer(&allocator);
        memory->params = (GstAllocationParams){.align = params.align};
        memory->blocks = g_ptr_array_new_with_free_func((GDestroyNotify)gst_memory_unref);
    }
    /* A flush cuts the query short. */
    g_autoptr(GstPad) peer = gst_pad_get_peer(src);
    memory->asked = !GST_PAD_IS_FLUSHING(src) && !(peer && GST_PAD_IS_FLUSHING(peer));
}

static gboolean is_idle(GstMemory *block) {
    return GST_MINI_OBJECT_REFCOUNT_VALUE(block) == 1;
}

static gsize total_size(const GPtrArray *blocks) {
    gsize total = 0;
    for (guint i = 0; i < blocks->len; i++)
        total += ((const GstMemory *)blocks->pdata[i])->maxsize;
    return total;
}

/* Sizes are powers of two, so that a stream that grows seldom needs new blocks. */
static GstMemory *add_block(struct stream_memory *memory, gsize size) {
    size = (gsize)1 << g_bit_storage(MAX(size, SMALLEST_BLOCK) - 1);
    if (memory->blocks->len == MOST_BLOCKS || total_size(memory->blocks) + size > MOST_BYTES)
        return NULL;
    GstMemory *block = gst_allocator_alloc(memory->allocator, size, &memory->params);
    if (!block)
        return NULL;
    gst_mini_object_set_qdata(GST_MINI_OBJECT(block), block_allocator_quark(), memory->allocator,
                              NULL);
    g_ptr_array_add(memory->blocks, block);
    return gst_memory_ref(block);
}

GstMemory *stream_memory_take(struct stream_memory *memory, gsize size) {
    if (!memory->allocator || size > MOST_BYTES)
        return NULL;
    GstMemory *too_small = NULL;
    for (guint i = 0; i < memory->blocks->len; i++) {
        GstMemory *block = memory->blocks->pdata[i];
        if (!is_idle(block))
            continue;
        if (block->maxsize >= size && gst_memory_is_writable(block)) {
            gst_memory_resize(block, -(gssize)block->offset, block->maxsize);
            return gst_memory_ref(block);
        }
        too_small = block;
    }
    if (too_small)
        g_ptr_array_remove(memory->blocks, too_small);
    return add_block(memory, size);
}

static gboolean is_in_one_block(const struct stream_memory *memory, GstBuffer *buffer) {
    if (gst_buffer_n_memory(buffer) != 1)
        return FALSE;
    GstMemory *part = gst_buffer_peek_memory(buffer, 0);
    GstMiniObject *whole = GST_MINI_OBJECT(part->parent ? part->parent : part);
    return gst_mini_object_get_qdata(whole, block_allocator_quark()) == memory->allocator;
}

GstMemory *stream_memory_copy(struct stream_memory *memory, GstBuffer *buffer) {
    if (!memory->allocator || is_in_one_block(memory, buffer))
        return NULL;
    const gsize size = gst_buffer_get_size(buffer);
    g_autoptr(GstMemory) block = stream_memory_take(memory, size);
    GstMapInfo map;
    if (!block || !gst_memory_map(block, &map, GST_MAP_WRITE))
        return NULL;
    const gsize copied = gst_buffer_extract(buffer, 0, map.data, size);
    gst_memory_unmap(block, &map);
    gst_memory_resize(block, 0, size);
    return copied == size ? g_steal_pointer(&block) : NULL;
}
