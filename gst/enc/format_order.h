/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The order in which the encoder offers its pixel formats.
 *
 * videoconvert gives each format a score and takes the first of the best. The score is coarse: it
 * sees no difference between P010 and P016, or between losing four bits and losing eight. The order
 * settles those ties. Offering fewer formats settles them too, but only a converter that feeds the
 * encoder alone may be offered fewer: the branches of a tee could be left with none in common. */
#pragma once

#include <gst/video/video.h>

/* Returns the library's formats that the running GStreamer knows, as pointers to their
 * GstVideoFormatInfo. The everyday formats come first, for a source that can make any. */
GPtrArray *format_order_list(void);

/* Returns those of the formats from which a source that can make any should choose. The set never
 * grows, so that a new format does not change what an old pipeline codes. */
GPtrArray *format_order_favourites(const GPtrArray *formats);

/* Sorts the formats so that those which lose least of `source` come first, and among those the
 * ones which add least to it. */
void format_order_by_closeness(GPtrArray *formats, const GstVideoFormatInfo *source);

/* Returns those of the formats that keep all the depth, chroma and alpha of `source`. */
GPtrArray *format_order_lossless(const GPtrArray *formats, const GstVideoFormatInfo *source);
