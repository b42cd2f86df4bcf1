/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Translates between a video's caps and what RFC 9828 says of it, both in payload headers and in
 * the parameters of video/jpeg2000-scl, which RTP caps hold as strings. */
#pragma once

#include "gst/rtp/payload_header.h"

/* This caps field marks alternate fields as the segments of progressive frames (PsF). */
#define SEGMENTED "segmented"

gboolean video_is_segmented(const GstStructure *video);

/* Finds the colour for main packets. Returns false if the caps do not give it, or if the components
 * are in an order that the RFC cannot name. */
gboolean signalled_colour(const GstStructure *video, struct h273 *colour);

/* Returns the fields for RTP caps. `stream` is NULL before the first code-stream. */
GstStructure *parameters_of_video(const GstStructure *video, const struct code_stream *stream);

/* Returns what is known of a code-stream before its own header is read. `image` is the payload
 * header of its first packet. */
GstStructure *video_of_parameters(const GstStructure *parameters,
                                  const struct payload_header *image);

/* Returns the flags of a buffer that holds such an image. */
GstVideoBufferFlags flags_of_image(enum image_type type);
