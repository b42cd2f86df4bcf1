/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/outputs.h"

#define MOST_BLOCKS_DOWNSTREAM 4

struct outputs {
    GstHtj2kDevice *device;
    gsize block_size;
    GAsyncQueue *idle;
    gint downstream; /* So many blocks are in buffers. */
    guint unmade;    /* So many more are needed before any is used again. */
};

struct outputs *outputs_new(GstHtj2kDevice *device, gsize block_size, guint in_flight) {
    struct outputs *outputs = g_atomic_rc_box_new(struct outputs);
    *outputs = (struct outputs){gst_object_ref(device), block_size, g_async_queue_new(), 0,
                                in_flight + MOST_BLOCKS_DOWNSTREAM};
    return outputs;
}

static void clear_outputs(gpointer data) {
    struct outputs *outputs = data;
    for (struct output_block *block; (block = g_async_queue_try_pop(outputs->idle)); g_free(block))
        htj2k_device_free_host(outputs->device->handle, block->data);
    g_async_queue_unref(outputs->idle);
    gst_object_unref(outputs->device);
}

void outputs_unref(struct outputs *outputs) {
    g_atomic_rc_box_release_full(outputs, clear_outputs);
}

static struct output_block *make_block(struct outputs *outputs, GError **error) {
    htj2k_error cause;
    guint8 *data = htj2k_device_alloc_host(outputs->device->handle, outputs->block_size, &cause);
    if (!data) {
        set_library_error(error, &cause);
        return NULL;
    }
    if (outputs->unmade > 0)
        outputs->unmade--;
    struct output_block *block = g_new0(struct output_block, 1);
    block->data = data;
    return block;
}

gboolean outputs_reserve(struct outputs *outputs, GError **error) {
    while (outputs->unmade > 0) {
        struct output_block *block = make_block(outputs, error);
        if (!block)
            return FALSE;
        g_async_queue_push(outputs->idle, block);
    }
    return TRUE;
}

struct output_block *outputs_take(struct outputs *outputs, GError **error) {
    struct output_block *block = outputs->unmade ? NULL : g_async_queue_try_pop(outputs->idle);
    if (!block)
        block = make_block(outputs, error);
    if (block)
        block->home = g_atomic_rc_box_acquire(outputs);
    return block;
}

void outputs_give_back(struct output_block *block) {
    struct outputs *outputs = block->home;
    g_async_queue_push_front(outputs->idle, block);
    outputs_unref(outputs);
}

static void return_from_downstream(gpointer data) {
    struct output_block *block = data;
    g_atomic_int_add(&block->home->downstream, -1);
    outputs_give_back(block);
}

GstBuffer *outputs_to_buffer(struct output_block *block, gsize offset, gsize size) {
    const gboolean too_many = g_atomic_int_get(&block->home->downstream) >= MOST_BLOCKS_DOWNSTREAM;
    guint8 *copy = too_many ? g_try_malloc(size) : NULL;
    if (!copy) {
        g_atomic_int_inc(&block->home->downstream);
        return gst_buffer_new_wrapped_full(0, block->data + offset, size, 0, size, block,
                                           return_from_downstream);
    }
    memcpy(copy, block->data + offset, size);
    outputs_give_back(block);
    return gst_buffer_new_wrapped(copy, size);
}
