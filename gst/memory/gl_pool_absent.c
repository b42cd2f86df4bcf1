/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This stands in for gl_pool.c in a build without gstreamer-gl. */
#include "gst/memory/gl_pool.h"

gboolean is_gl_pool(GstBufferPool *pool) {
    return FALSE;
}

GstBufferPool *gl_pool_new(GstElement *element) {
    return NULL;
}
