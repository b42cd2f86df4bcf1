/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The order in which the encoder offers its pixel formats.
 *
 * videoconvert gives each format a score and takes the first of the best. The score is coarse: it
 * sees no difference between P010 and P016, or between losing four bits and losing eight. The order
 * settles those ties. Offering fewer formats would settle them too, but could leave the branches of
 * a tee with none in common. */
#pragma once

#include <gst/video/video.h>

/* Returns the library's formats that the running GStreamer knows, as pointers to their
 * GstVideoFormatInfo. The everyday formats come first, for a source that can make any. */
GPtrArray *format_order_list(void);

/* Sorts such a list so that the formats which lose least of `source` come first, and among those
 * the ones which add least to it. */
void format_order_by_closeness(GPtrArray *formats, const GstVideoFormatInfo *source);
