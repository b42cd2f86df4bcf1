/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cuda_memory.h for a build without gstreamer-cuda. */
#include "gst/memory/cuda_memory.h"

void cuda_context_ensure(GstElement *element, int device_id, GstObject **context) {}

void cuda_context_offered(GstElement *element, GstContext *offer, int device_id,
                          GstObject **context) {}

gboolean cuda_context_answer(GstElement *element, GstQuery *query, GstObject *context) {
    return FALSE;
}

void *cuda_context_handle(GstObject *context) {
    return NULL;
}

GstBufferPool *cuda_pool_new(GstObject *context) {
    return NULL;
}

gboolean cuda_frame_map(GstObject *context, GstVideoFrame *mapped, const GstVideoInfo *info,
                        GstBuffer *buffer, htj2k_frame *frame) {
    return FALSE;
}
