/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The calls into gstreamer-cuda. A context is a GstCudaContext, or NULL for none; in a build
 * without that library there never is one. */
#pragma once

#include "gst/memory/frame_planes.h"

/* Finds the pipeline's context for the GPU, or makes one and announces it. A `device_id` of -1
 * stands for any GPU. The result is a reference, or NULL where CUDA is missing. */
GstObject *cuda_context_obtain(GstElement *element, int device_id);

gboolean cuda_context_answer(GstElement *element, GstQuery *query, GstObject *context);

/* Gives the CUcontext. */
void *cuda_context_handle(GstObject *context);

/* The result is NULL if there is no context. */
GstBufferPool *cuda_pool_new(GstObject *context);

gboolean cuda_holds_buffer(GstBuffer *buffer);

/* If there is a context and the buffer is in CUDAMemory, maps it there and sets the memory and the
 * stream of `planes`. */
gboolean cuda_frame_map(GstObject *context, GstVideoFrame *video, const GstVideoInfo *info,
                        GstBuffer *buffer, GstMapFlags access, struct frame_planes *planes);
