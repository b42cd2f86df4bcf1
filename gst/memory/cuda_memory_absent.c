/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This stands in for cuda_memory.c in a build without gstreamer-cuda. */
#include "gst/memory/cuda_memory.h"

GstObject *cuda_context_obtain(GstElement *element, int device_id) {
    return NULL;
}

gboolean cuda_context_answer(GstElement *element, GstQuery *query, GstObject *context) {
    return FALSE;
}

void *cuda_context_handle(GstObject *context) {
    return NULL;
}

GstBufferPool *cuda_pool_new(GstObject *context) {
    return NULL;
}

gboolean cuda_pool_suits(GstBufferPool *pool, GstObject *context) {
    return FALSE;
}

gboolean cuda_holds_buffer(GstBuffer *buffer) {
    return FALSE;
}

gboolean cuda_frame_map(GstObject *context, GstVideoFrame *video, const GstVideoInfo *info,
                        GstBuffer *buffer, GstMapFlags access, struct frame_planes *planes) {
    return FALSE;
}
