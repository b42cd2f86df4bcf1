/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/frame_pool.h"

#include "gst/memory/cuda_memory.h"
#include "gst/memory/gl_pool.h"

struct request {
    GstCaps *caps;
    guint size, least, most; /* `most` is 0 if there is no limit. */
    GstAllocator *allocator;
    GstAllocationParams params;
    gboolean takes_video_meta;
};

static gboolean has_feature(const GstCaps *caps, const char *feature) {
    return gst_caps_features_contains(gst_caps_get_features(caps, 0), feature);
}

/* Filters offer such a pool only to be helpful. Pinned memory serves them as well. */
static gboolean is_ordinary(GstBufferPool *pool, const struct request *request) {
    if (G_OBJECT_TYPE(pool) != GST_TYPE_VIDEO_BUFFER_POOL &&
        G_OBJECT_TYPE(pool) != GST_TYPE_BUFFER_POOL)
        return FALSE;
    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
    g_autoptr(GstAllocator) system = gst_allocator_find(GST_ALLOCATOR_SYSMEM);
    return (!request->allocator || request->allocator == system) &&
           !gst_buffer_pool_config_has_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
}

/* With too few buffers for both sides, each would wait for the other. */
static gboolean is_worth_taking(GstBufferPool *pool, const GstHtj2kDevice *device,
                                const struct request *request, guint held) {
    if (request->most && request->most < request->least + held)
        return FALSE;
    if (has_feature(request->caps, "memory:CUDAMemory"))
        return cuda_pool_suits(pool, device->cuda_context);
    if (has_feature(request->caps, "memory:GLMemory"))
        return is_gl_pool(pool);
    return !is_ordinary(pool, request);
}

/* A pool that is in use cannot be configured, but may be right already. */
static gboolean is_configured_for(GstBufferPool *pool, const struct request *request) {
    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
    GstCaps *caps = NULL;
    return gst_buffer_pool_config_get_params(config, &caps, NULL, NULL, NULL) && caps &&
           gst_caps_is_equal(caps, request->caps);
}

static gboolean configure(GstBufferPool *pool, const struct request *request) {
    if (gst_buffer_pool_is_active(pool))
        return is_configured_for(pool, request);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, request->caps, request->size, request->least,
                                      request->most);
    GstAllocator *own = NULL;
    gst_buffer_pool_config_get_allocator(config, &own, NULL);
    g_autoptr(GstAllocator) kept = own ? gst_object_ref(own) : NULL;
    gst_buffer_pool_config_set_allocator(config, kept ? kept : request->allocator,
                                         &request->params);
    if (request->takes_video_meta)
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    if (gst_buffer_pool_set_config(pool, config))
        return TRUE;
    /* The pool has changed the request, and takes it in that form. */
    return is_configured_for(pool, request) &&
           gst_buffer_pool_set_config(pool, gst_buffer_pool_get_config(pool));
}

static GstBufferPool *make_own(GstElement *element, GstHtj2kDevice *device,
                               const struct request *request) {
    g_autoptr(GstBufferPool) pool = has_feature(request->caps, "memory:GLMemory")
                                        ? gl_pool_new(element)
                                        : gst_htj2k_device_new_pool(device, request->caps);
    return pool && configure(pool, request) ? g_steal_pointer(&pool) : NULL;
}

gboolean frame_pool_decide(GstElement *element, GstHtj2kDevice *device, GstQuery *query,
                           guint held) {
    struct request request = {0};
    GstVideoInfo info;
    gst_query_parse_allocation(query, &request.caps, NULL);
    if (!request.caps || !gst_video_info_from_caps(&info, request.caps) || info.size > G_MAXUINT)
        return FALSE;
    /* Frames on a GPU have strides of their own, whatever downstream says. */
    request.takes_video_meta =
        gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL) ||
        !has_feature(request.caps, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
    g_autoptr(GstAllocator) allocator = NULL;
    if (gst_query_get_n_allocation_params(query) > 0)
        gst_query_parse_nth_allocation_param(query, 0, &allocator, &request.params);
    g_autoptr(GstBufferPool) pool = NULL;
    if (gst_query_get_n_allocation_pools(query) > 0)
        gst_query_parse_nth_allocation_pool(query, 0, &pool, &request.size, &request.least,
                                            &request.most);
    request.allocator = allocator;
    request.size = MAX(request.size, info.size);

    const gboolean taken =
        pool && is_worth_taking(pool, device, &request, held) && configure(pool, &request);
    if (!taken) {
        request.allocator = NULL;
        request.size = info.size;
        request.least = request.most = 0;
        gst_clear_object(&pool);
        pool = make_own(element, device, &request);
    }
    if (!pool)
        return FALSE;
    GST_CAT_INFO_OBJECT(device->log, element, "frames come from %s %" GST_PTR_FORMAT,
                        taken ? "downstream's pool" : "the pool", pool);
    while (gst_query_get_n_allocation_pools(query) > 0)
        gst_query_remove_nth_allocation_pool(query, 0);
    gst_query_add_allocation_pool(query, pool, request.size, request.least, request.most);
    return TRUE;
}
