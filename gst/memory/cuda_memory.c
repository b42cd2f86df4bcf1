/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/cuda_memory.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

/* Gives the context in `offer`, which may be NULL, if it is one for the GPU. */
static GstCudaContext *take_if_suitable(GstElement *element, GstContext *offer, int device_id) {
    GstCudaContext *context = NULL;
    gst_cuda_handle_set_context(element, offer, device_id, &context);
    return context;
}

static GstCudaContext *take_what_was_set(GstElement *element, int device_id) {
    g_autoptr(GstContext) offer = gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE);
    return take_if_suitable(element, offer, device_id);
}

static GstCudaContext *ask_neighbour(GstElement *element, const char *pad_name, int device_id) {
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
    g_autoptr(GstQuery) query = gst_query_new_context(GST_CUDA_CONTEXT_TYPE);
    GstContext *offer = NULL;
    if (gst_pad_peer_query(pad, query))
        gst_query_parse_context(query, &offer);
    return take_if_suitable(element, offer, device_id);
}

static GstCudaContext *ask_application(GstElement *element, int device_id) {
    gst_element_post_message(
        element, gst_message_new_need_context(GST_OBJECT(element), GST_CUDA_CONTEXT_TYPE));
    return take_what_was_set(element, device_id);
}

/* gst_cuda_ensure_element_context() would announce it as persistent. The element and every bin
 * around it would then hold it, and its GPU memory, until they were destroyed. */
static GstCudaContext *make_and_announce(GstElement *element, guint device_id) {
    GstCudaContext *context = gst_cuda_context_new(device_id);
    if (!context)
        return NULL;
    GstContext *offer = gst_context_new(GST_CUDA_CONTEXT_TYPE, FALSE);
    gst_structure_set(gst_context_writable_structure(offer), GST_CUDA_CONTEXT_TYPE,
                      GST_TYPE_CUDA_CONTEXT, context, "cuda-device-id", G_TYPE_UINT, device_id,
                      NULL);
    gst_element_set_context(element, offer);
    gst_element_post_message(element, gst_message_new_have_context(GST_OBJECT(element), offer));
    return context;
}

/* This is the order of search that GstContext prescribes. */
GstObject *cuda_context_obtain(GstElement *element, int device_id) {
    /* If cuInit() fails inside GStreamer 1.22, that prints a critical, and hangs the next time. */
    if (!gst_cuda_load_library() || CuInit(0) != CUDA_SUCCESS)
        return NULL;
    gst_cuda_memory_init_once();
    GstCudaContext *context = take_what_was_set(element, device_id);
    if (!context)
        context = ask_neighbour(element, "src", device_id);
    if (!context)
        context = ask_neighbour(element, "sink", device_id);
    if (!context)
        context = ask_application(element, device_id);
    if (!context)
        context = make_and_announce(element, MAX(device_id, 0));
    return GST_OBJECT_CAST(context);
}

gboolean cuda_context_answer(GstElement *element, GstQuery *query, GstObject *context) {
    return context && gst_cuda_handle_context_query(element, query, GST_CUDA_CONTEXT(context));
}

void *cuda_context_handle(GstObject *context) {
    return context ? gst_cuda_context_get_handle(GST_CUDA_CONTEXT(context)) : NULL;
}

GstBufferPool *cuda_pool_new(GstObject *context) {
    return context ? gst_cuda_buffer_pool_new(GST_CUDA_CONTEXT(context)) : NULL;
}

gboolean cuda_pool_suits(GstBufferPool *pool, GstObject *context) {
    if (!GST_IS_CUDA_BUFFER_POOL(pool))
        return FALSE;
    GstObject *own = GST_OBJECT(GST_CUDA_BUFFER_POOL(pool)->context);
    return !context || cuda_context_handle(own) == cuda_context_handle(context);
}

/* Gives a stream that follows the work queued on the memory. */
static CUstream own_stream(GstCudaMemory *memory) {
#if GST_CHECK_VERSION(1, 24, 0)
    GstCudaStream *stream = gst_cuda_memory_get_stream(memory);
    if (stream)
        return gst_cuda_stream_get_handle(stream);
#endif
    /* This one follows every stream that GStreamer makes. */
    return CU_STREAM_LEGACY;
}

static void wait_for_earlier_work(GstCudaMemory *memory) {
    if (gst_cuda_context_push(memory->context)) {
        CuStreamSynchronize(own_stream(memory));
        gst_cuda_context_pop(NULL);
    }
}

gboolean cuda_holds_buffer(GstBuffer *buffer) {
    const guint count = gst_buffer_n_memory(buffer);
    for (guint i = 0; i < count; i++) {
        if (!gst_is_cuda_memory(gst_buffer_peek_memory(buffer, i)))
            return FALSE;
    }
    return count > 0;
}

gboolean cuda_frame_map(GstObject *context, GstVideoFrame *video, const GstVideoInfo *info,
                        GstBuffer *buffer, GstMapFlags access, struct frame_planes *planes) {
    if (!context || !cuda_holds_buffer(buffer))
        return FALSE;
    if (!gst_video_frame_map(video, info, buffer,
                             access | GST_MAP_CUDA | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return FALSE;

    /* Mapping may itself start an upload, so ordering comes after it. The GPU waits for one stream
     * of our own context; any other is waited for here. */
    planes->memory = HTJ2K_MEMORY_CUDA;
    for (guint i = 0; i < gst_buffer_n_memory(buffer); i++) {
        GstCudaMemory *memory = GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(buffer, i));
        if (i == 0 && gst_cuda_context_get_handle(memory->context) == cuda_context_handle(context))
            planes->cuda_stream = own_stream(memory);
        else
            wait_for_earlier_work(memory);
    }
    return TRUE;
}
