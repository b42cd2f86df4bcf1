/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The calls into gstreamer-cuda. A context is a GstCudaContext, or NULL for none; in a build
 * without that library there never is one. */
#pragma once

#include "gst/memory/frame_planes.h"

/* CUDAMemory can be made in these formats; gstreamer-cuda aborts on those that it does not know. */
#define CUDA_FORMATS_1_22                                                                          \
    "I420, YV12, NV12, NV21, P010_10LE, P016_LE, I420_10LE, Y42B, I422_10LE, I422_12LE, YUY2, "    \
    "UYVY, Y444, Y444_16LE, RGB, BGR, RGBx, BGRx, RGBA, BGRA, ARGB, ABGR, RGB10A2_LE, "            \
    "BGR10A2_LE, RGBP, BGRP, GBR, GBRA"
#if GST_CHECK_VERSION(1, 24, 0)
#define CUDA_FORMATS                                                                               \
    "{ " CUDA_FORMATS_1_22                                                                         \
    ", P012_LE, I420_12LE, Y444_10LE, Y444_12LE, GBR_10LE, GBR_12LE, GBR_16LE }"
#else
#define CUDA_FORMATS "{ " CUDA_FORMATS_1_22 " }"
#endif

/* Finds the pipeline's context for the GPU, or makes one and announces it. A `device_id` of -1
 * stands for any GPU. The result is a reference, or NULL where CUDA is missing. */
GstObject *cuda_context_obtain(GstElement *element, int device_id);

gboolean cuda_context_answer(GstElement *element, GstQuery *query, GstObject *context);

/* Gives the CUcontext. */
void *cuda_context_handle(GstObject *context);

/* The result is NULL if there is no context. */
GstBufferPool *cuda_pool_new(GstObject *context);

/* Tells whether the pool makes CUDAMemory of the context, or of any if that is NULL. */
gboolean cuda_pool_suits(GstBufferPool *pool, GstObject *context);

gboolean cuda_holds_buffer(GstBuffer *buffer);

/* If there is a context and the buffer is in CUDAMemory, maps it there and sets the memory and the
 * stream of `planes`. */
gboolean cuda_frame_map(GstObject *context, GstVideoFrame *video, const GstVideoInfo *info,
                        GstBuffer *buffer, GstMapFlags access, struct frame_planes *planes);
