/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Everything that touches gstreamer-cuda. A context is a GstCudaContext, or NULL for none; in a
 * build without that library there never is one. */
#pragma once

#include "gst/shared/library.h"

/* Finds the pipeline's context, or makes one and announces it. Leaves NULL where CUDA is missing.
 */
void cuda_context_ensure(GstElement *element, int device_id, GstObject **context);

void cuda_context_offered(GstElement *element, GstContext *offer, int device_id,
                          GstObject **context);
gboolean cuda_context_answer(GstElement *element, GstQuery *query, GstObject *context);

/* The CUcontext. */
void *cuda_context_handle(GstObject *context);

/* NULL with no context. */
GstBufferPool *cuda_pool_new(GstObject *context);

/* If the buffer is in CUDAMemory, maps it there and sets the frame's memory and stream. */
gboolean cuda_frame_map(GstObject *context, GstVideoFrame *mapped, const GstVideoInfo *info,
                        GstBuffer *buffer, htj2k_frame *frame);
