/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies of GL textures in CUDA memory. GL must not touch a texture while CUDA has it mapped, so
 * each is mapped only for as long as it takes to queue its copy. */
#pragma once

#include "gst/memory/frame_planes.h"

/* The textures of these formats hold the same bytes as their planes, in a form that CUDA can map.
 */
#define GL_FORMATS                                                                                 \
    "{ RGBA, BGRA, RGBx, BGRx, ARGB, ABGR, xRGB, xBGR, NV12, NV21, NV16, I420, YV12, Y42B, Y444, " \
    "GBR, GBRA, AYUV, A420, P010_10LE, P012_LE, P016_LE, ARGB64, GRAY8 }"

/* A copier keeps the CUDA memory of its copies, to use it again. */
struct gl_copier;
struct gl_copy;

/* `cuda_context` must outlive the copier. In a build without GL the result is NULL. */
struct gl_copier *gl_copier_new(GstObject *cuda_context, GstDebugCategory *log);

/* All its copies must have been freed. */
void gl_copier_free(struct gl_copier *copier);

/* If the buffer is in GLMemory on the copier's GPU, queues a copy of it. `planes` then describes
 * the copy, and `whole` its size. Otherwise the result is NULL, and the buffer must be downloaded.
 */
struct gl_copy *gl_copy_new(struct gl_copier *copier, const GstVideoInfo *info, GstBuffer *buffer,
                            GstVideoInfo *whole, struct frame_planes *planes);

/* No job may still be reading the copy. */
void gl_copy_free(struct gl_copy *copy);
