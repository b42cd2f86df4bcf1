/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/device_object.h"

#include "gst/memory/cuda_memory.h"

G_DEFINE_TYPE(GstHtj2kDevice, gst_htj2k_device, GST_TYPE_ALLOCATOR)

struct allocation {
    GstHtj2kDevice *device;
    guint8 *data;
};

static void free_allocation(gpointer data) {
    struct allocation *allocation = data;
    htj2k_device_free_host(allocation->device->handle, allocation->data);
    gst_object_unref(allocation->device);
    g_free(allocation);
}

/* The result is ordinary system memory to everyone else. Where nothing more can be pinned, it is
 * ordinary system memory outright. */
static GstMemory *allocate(GstAllocator *allocator, gsize size, GstAllocationParams *params) {
    GstHtj2kDevice *device = GST_HTJ2K_DEVICE(allocator);
    const gsize total = params->prefix + size + params->padding;
    guint8 *data = htj2k_device_alloc_host(device->handle, total + params->align, NULL);
    if (!data)
        return gst_allocator_alloc(NULL, size, params);
    struct allocation *allocation = g_new(struct allocation, 1);
    *allocation = (struct allocation){gst_object_ref(device), data};
    guint8 *start = data + (-(guintptr)data & params->align);
    memset(start, 0, params->prefix);
    memset(start + params->prefix + size, 0, params->padding);
    return gst_memory_new_wrapped(params->flags, start, total, params->prefix, size, allocation,
                                  free_allocation);
}

gboolean gst_htj2k_device_is_gpu(const GstHtj2kDevice *device) {
    return htj2k_device_backend(device->handle) == HTJ2K_BACKEND_CUDA;
}

/* Freeing GPU memory and destroying a context both wait for the GPU. If that has stopped answering,
 * they are left to the end of the process. */
static void gst_htj2k_device_finalize(GObject *object) {
    GstHtj2kDevice *device = GST_HTJ2K_DEVICE(object);
    const gboolean hung = htj2k_device_gpu_hung(device->handle);
    htj2k_device_close(device->handle);
    if (device->cuda_context && !hung) {
        gl_copier_free(device->gl_copier);
        gst_object_unref(device->cuda_context);
    }
    G_OBJECT_CLASS(gst_htj2k_device_parent_class)->finalize(object);
}

static void gst_htj2k_device_class_init(GstHtj2kDeviceClass *klass) {
    G_OBJECT_CLASS(klass)->finalize = gst_htj2k_device_finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
}

static void gst_htj2k_device_init(GstHtj2kDevice *device) {}

GstHtj2kDevice *gst_htj2k_device_open(const htj2k_options *options, GstObject *cuda_context,
                                      GstDebugCategory *log, GError **error) {
    htj2k_error cause;
    htj2k_device *handle = htj2k_device_open(options, cuda_context_handle(cuda_context), &cause);
    if (!handle) {
        set_library_error(error, &cause);
        return NULL;
    }
    GstHtj2kDevice *device = gst_object_ref_sink(g_object_new(gst_htj2k_device_get_type(), NULL));
    device->handle = handle;
    device->log = log;
    device->passed_over = cause;
    if (cuda_context && gst_htj2k_device_is_gpu(device)) {
        device->cuda_context = gst_object_ref(cuda_context);
        device->gl_copier = gl_copier_new(cuda_context, log);
    }
    return device;
}

G_DECLARE_FINAL_TYPE(GstCudaHtj2kPinnedPool, pinned_pool, HTJ2K, PINNED_POOL, GstVideoBufferPool)

struct _GstCudaHtj2kPinnedPool {
    GstVideoBufferPool parent;
    GstHtj2kDevice *device;
};

G_DEFINE_TYPE(GstCudaHtj2kPinnedPool, pinned_pool, GST_TYPE_VIDEO_BUFFER_POOL)

/* Upstream overwrites a pool's allocator with the query's. Ours is not offered there, because an
 * element that used it without a pool would pin and unpin memory for every frame. */
static gboolean pinned_pool_set_config(GstBufferPool *pool, GstStructure *config) {
    GstAllocationParams params;
    gst_buffer_pool_config_get_allocator(config, NULL, &params);
    gst_buffer_pool_config_set_allocator(config, GST_ALLOCATOR(HTJ2K_PINNED_POOL(pool)->device),
                                         &params);
    return GST_BUFFER_POOL_CLASS(pinned_pool_parent_class)->set_config(pool, config);
}

static void pinned_pool_finalize(GObject *object) {
    gst_object_unref(HTJ2K_PINNED_POOL(object)->device);
    G_OBJECT_CLASS(pinned_pool_parent_class)->finalize(object);
}

static void pinned_pool_class_init(GstCudaHtj2kPinnedPoolClass *klass) {
    G_OBJECT_CLASS(klass)->finalize = pinned_pool_finalize;
    GST_BUFFER_POOL_CLASS(klass)->set_config = pinned_pool_set_config;
}

static void pinned_pool_init(GstCudaHtj2kPinnedPool *pool) {}

GstBufferPool *gst_htj2k_device_new_pool(GstHtj2kDevice *device, const GstCaps *caps) {
    const GstCapsFeatures *features = gst_caps_get_features(caps, 0);
    if (gst_caps_features_contains(features, "memory:CUDAMemory"))
        return cuda_pool_new(device->cuda_context);
    if (gst_caps_features_contains(features, "memory:GLMemory"))
        return NULL;
    if (!gst_htj2k_device_is_gpu(device))
        return gst_video_buffer_pool_new();
    GstCudaHtj2kPinnedPool *pool = gst_object_ref_sink(g_object_new(pinned_pool_get_type(), NULL));
    pool->device = gst_object_ref(device);
    return GST_BUFFER_POOL(pool);
}

gboolean gst_htj2k_device_propose_allocation(GstHtj2kDevice *device, GstQuery *query, guint held) {
    GstCaps *caps;
    gboolean needs_pool;
    GstVideoInfo info;
    gst_query_parse_allocation(query, &caps, &needs_pool);
    if (!caps || !gst_video_info_from_caps(&info, caps))
        return FALSE;

    g_autoptr(GstBufferPool) pool = needs_pool ? gst_htj2k_device_new_pool(device, caps) : NULL;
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

/* The allocator is offered only inside the pool, so that nobody pins memory for every buffer. The
 * size is upstream's to set. A query without caps is a file source's, for pieces of any size. */
void gst_htj2k_device_propose_stream_allocation(GstHtj2kDevice *device, GstQuery *query,
                                                guint held) {
    GstCaps *caps;
    gst_query_parse_allocation(query, &caps, NULL);
    if (!caps || !gst_htj2k_device_is_gpu(device))
        return;
    g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, 0, 0, 0);
    gst_buffer_pool_config_set_allocator(config, GST_ALLOCATOR(device), NULL);
    if (gst_buffer_pool_set_config(pool, config))
        gst_query_add_allocation_pool(query, pool, 0, held, 0);
}
