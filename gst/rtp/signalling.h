/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between a video's caps and what RFC 9828 says of it: in payload headers, and in the parameters of
 * video/jpeg2000-scl, which RTP caps hold as strings. */
#pragma once

#include "gst/rtp/payload_header.h"

/* The caps field that marks alternate fields as the halves of progressive frames (PsF). */
#define SEGMENTED "segmented"

/* False if the caps do not say, or the components are in an order that the RFC cannot name. */
gboolean signalled_colour(const GstStructure *video, struct h273 *colour);

/* `stream` is NULL before the first one. */
GstStructure *parameters_of_video(const GstStructure *video, const struct code_stream *stream);

/* What is known of a code-stream before its own header is read. `image` is its first packet's. */
GstStructure *video_of_parameters(const GstStructure *parameters,
                                  const struct payload_header *image);

GstVideoBufferFlags flags_of_image(enum image_type type);
