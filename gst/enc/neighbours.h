/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the encoder needs to know of the elements around it, and caps queries do not tell. These
 * functions only follow links and send no query, so they are safe while a query is being answered.
 */
#pragma once

#include <gst/video/video.h>

/* Tells whether the links from `sink_pad` lead to a source, or at least to a pad that has caps. */
gboolean neighbours_have_source(GstPad *sink_pad);

/* Returns the GstVideoFormats of the raw video that flows towards `sink_pad`, nearest first. */
GArray *neighbours_upstream_formats(GstPad *sink_pad);

/* Tells whether the element just before `sink_pad` is a filter whose own input has this format. */
gboolean neighbours_filter_takes(GstPad *sink_pad, const GstVideoFormatInfo *format);

/* Tells whether the code-streams from `source_pad` reach a muxer or a payloader that knows nothing
 * of interlacing. Such an element accepts fields, and then takes each for a whole frame. */
gboolean neighbours_mistake_fields(GstPad *source_pad);
