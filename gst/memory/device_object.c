/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/device_object.h"

#include "gst/memory/cuda_memory.h"

G_DEFINE_TYPE(GstCudaHtj2kHardware, hardware, GST_TYPE_ALLOCATOR)

struct allocation {
    Hardware *hardware;
    guint8 *data;
};

static void free_allocation(gpointer data) {
    struct allocation *allocation = data;
    htj2k_device_free_host(allocation->hardware->device, allocation->data);
    gst_object_unref(allocation->hardware);
    g_free(allocation);
}

/* The result is ordinary system memory to everyone else. Where nothing more can be pinned, it is
 * ordinary system memory outright. */
static GstMemory *allocate(GstAllocator *allocator, gsize size, GstAllocationParams *params) {
    Hardware *hardware = HTJ2K_HARDWARE(allocator);
    const gsize total = params->prefix + size + params->padding;
    guint8 *data = htj2k_device_alloc_host(hardware->device, total + params->align, NULL);
    if (!data)
        return gst_allocator_alloc(NULL, size, params);
    struct allocation *allocation = g_new(struct allocation, 1);
    *allocation = (struct allocation){gst_object_ref(hardware), data};
    guint8 *start = data + (-(guintptr)data & params->align);
    memset(start, 0, params->prefix);
    memset(start + params->prefix + size, 0, params->padding);
    return gst_memory_new_wrapped(params->flags, start, total, params->prefix, size, allocation,
                                  free_allocation);
}

static void hardware_finalize(GObject *object) {
    Hardware *hardware = HTJ2K_HARDWARE(object);
    htj2k_device_close(hardware->device);
    gst_clear_object(&hardware->cuda_context);
    G_OBJECT_CLASS(hardware_parent_class)->finalize(object);
}

static void hardware_class_init(GstCudaHtj2kHardwareClass *klass) {
    G_OBJECT_CLASS(klass)->finalize = hardware_finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
}

static void hardware_init(Hardware *hardware) {}

Hardware *hardware_open(const htj2k_options *options, GstObject *cuda_context, GError **error) {
    htj2k_error cause;
    htj2k_device *device = htj2k_device_open(options, cuda_context_handle(cuda_context), &cause);
    if (!device) {
        set_library_error(error, &cause);
        return NULL;
    }
    Hardware *hardware = gst_object_ref_sink(g_object_new(hardware_get_type(), NULL));
    hardware->device = device;
    hardware->passed_over = cause;
    if (cuda_context && htj2k_device_backend(device) == HTJ2K_BACKEND_CUDA)
        hardware->cuda_context = gst_object_ref(cuda_context);
    return hardware;
}

G_DECLARE_FINAL_TYPE(GstCudaHtj2kPinnedPool, pinned_pool, HTJ2K, PINNED_POOL, GstVideoBufferPool)

struct _GstCudaHtj2kPinnedPool {
    GstVideoBufferPool parent;
    Hardware *hardware;
};

G_DEFINE_TYPE(GstCudaHtj2kPinnedPool, pinned_pool, GST_TYPE_VIDEO_BUFFER_POOL)

/* Upstream overwrites a pool's allocator with the query's. Ours is not offered there, because an
 * element that used it without a pool would pin and unpin memory for every frame. */
static gboolean pinned_pool_set_config(GstBufferPool *pool, GstStructure *config) {
    GstAllocationParams params;
    gst_buffer_pool_config_get_allocator(config, NULL, &params);
    gst_buffer_pool_config_set_allocator(config, GST_ALLOCATOR(HTJ2K_PINNED_POOL(pool)->hardware),
                                         &params);
    return GST_BUFFER_POOL_CLASS(pinned_pool_parent_class)->set_config(pool, config);
}

static void pinned_pool_finalize(GObject *object) {
    gst_object_unref(HTJ2K_PINNED_POOL(object)->hardware);
    G_OBJECT_CLASS(pinned_pool_parent_class)->finalize(object);
}

static void pinned_pool_class_init(GstCudaHtj2kPinnedPoolClass *klass) {
    G_OBJECT_CLASS(klass)->finalize = pinned_pool_finalize;
    GST_BUFFER_POOL_CLASS(klass)->set_config = pinned_pool_set_config;
}

static void pinned_pool_init(GstCudaHtj2kPinnedPool *pool) {}

GstBufferPool *hardware_new_pool(Hardware *hardware) {
    GstCudaHtj2kPinnedPool *pool = gst_object_ref_sink(g_object_new(pinned_pool_get_type(), NULL));
    pool->hardware = gst_object_ref(hardware);
    return GST_BUFFER_POOL(pool);
}
