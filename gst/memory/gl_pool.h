/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pools of GL textures. In a build without gstreamer-gl there are none. */
#pragma once

#include <gst/gst.h>

gboolean is_gl_pool(GstBufferPool *pool);

/* Makes a pool in the GL context of the element's neighbours, or else in one of the pipeline's
 * display. The result is NULL if GL does not work. */
GstBufferPool *gl_pool_new(GstElement *element);
