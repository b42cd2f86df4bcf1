/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a frame's metas into ancillary packets, and back. GStreamer has a meta for captions, and
 * from 1.24 one for any packet. */
#pragma once

#include "gst/ts/st2038.h"

#include <gst/video/video.h>

/* This is what the metas' meaning depends on. */
struct ancillary_context {
    int rate_numerator, rate_denominator;
    guint frame_height;
    gboolean interlaced;
    guint16 caption_count; /* This numbers the caption packets that are made here. */
};

/* Appends to an array of struct ancillary. Is false if some captions were too long for a packet. */
gboolean ancillary_from_metas(GArray *to, GstBuffer *buffer, struct ancillary_context *context);

void ancillary_to_metas(GstBuffer *buffer, const struct ancillary *packet,
                        const struct ancillary_context *context);
