/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/cuda_memory.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

void cuda_context_offered(GstElement *element, GstContext *offer, int device_id,
                          GstObject **context) {
    gst_cuda_handle_set_context(element, offer, device_id, (GstCudaContext **)context);
}

void cuda_context_ensure(GstElement *element, int device_id, GstObject **context) {
    if (!gst_cuda_load_library())
        return;
    gst_cuda_memory_init_once();
    /* One that was offered earlier counts only if it suits the present `cuda-device-id`. */
    g_autoptr(GstContext) earlier = gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE);
    gst_clear_object(context);
    cuda_context_offered(element, earlier, device_id, context);
    gst_cuda_ensure_element_context(element, device_id, (GstCudaContext **)context);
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

/* The stream that the memory's writer used, if that can be told. */
static CUstream own_stream(GstCudaMemory *memory) {
#if GST_CHECK_VERSION(1, 24, 0)
    GstCudaStream *stream = gst_cuda_memory_get_stream(memory);
    if (stream)
        return gst_cuda_stream_get_handle(stream);
#endif
    /* This one follows every stream that GStreamer makes. */
    return CU_STREAM_LEGACY;
}

static void wait_for_writer(GstCudaMemory *memory) {
    if (gst_cuda_context_push(memory->context)) {
        CuStreamSynchronize(own_stream(memory));
        gst_cuda_context_pop(NULL);
    }
}

gboolean cuda_frame_map(GstObject *context, GstVideoFrame *mapped, const GstVideoInfo *info,
                        GstBuffer *buffer, htj2k_frame *frame) {
    const guint count = gst_buffer_n_memory(buffer);
    gboolean in_cuda = context && count > 0;
    for (guint i = 0; in_cuda && i < count; i++)
        in_cuda = gst_is_cuda_memory(gst_buffer_peek_memory(buffer, i));
    if (!in_cuda ||
        !gst_video_frame_map(mapped, info, buffer,
                             GST_MAP_READ | GST_MAP_CUDA | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return FALSE;

    /* Mapping may itself start an upload, so ordering comes after it. The GPU waits for one stream
     * of our own context; any other is waited for here. */
    frame->memory = HTJ2K_MEMORY_CUDA;
    for (guint i = 0; i < count; i++) {
        GstCudaMemory *memory = GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(buffer, i));
        if (i == 0 && gst_cuda_context_get_handle(memory->context) == cuda_context_handle(context))
            frame->cuda_stream = own_stream(memory);
        else
            wait_for_writer(memory);
    }
    return TRUE;
}
