/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This stands in for gl_memory.c in a build without gstreamer-gl or gstreamer-cuda. */
#include "gst/memory/gl_memory.h"

struct gl_copier *gl_copier_new(GstObject *cuda_context, GstDebugCategory *log) {
    return NULL;
}

void gl_copier_free(struct gl_copier *copier) {}

struct gl_copy *gl_copy_new(struct gl_copier *copier, const GstVideoInfo *info, GstBuffer *buffer,
                            GstVideoInfo *whole, struct frame_planes *planes) {
    return NULL;
}

void gl_copy_free(struct gl_copy *copy) {}
