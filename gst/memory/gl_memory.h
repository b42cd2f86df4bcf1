/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GL textures as CUDA arrays. */
#pragma once

#include "gst/shared/library.h"

#if defined(HAVE_GST_GL) && defined(HAVE_GST_CUDA)

/* If the buffer is in GLMemory on the GPU of `cuda_context` (which may be NULL), maps it there and
 * sets the frame's memory, planes and stream. */
gboolean gl_frame_map(GstObject *cuda_context, GstVideoFrame *mapped, const GstVideoInfo *info,
                      GstBuffer *buffer, htj2k_frame *frame);

/* Gives the textures back to GL. gst_video_frame_unmap() follows. */
void gl_frame_release(GstVideoFrame *mapped);

#else

#define gl_frame_map(...) FALSE
#define gl_frame_release(mapped) (void)0

#endif
