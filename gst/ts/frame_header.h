/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The header that stands before each frame's code-streams (H.222.0, Annex S). */
#pragma once

#include "gst/ts/tables.h"

#include <gst/video/video.h>

/* These are Annex S's codes for colour. */
enum colour_code { COLOUR_CODE_UNKNOWN, COLOUR_CODE_SRGB, COLOUR_CODE_BT601, COLOUR_CODE_BT709 };

struct frame_header {
    guint rate_numerator, rate_denominator; /* Each has 16 bits. */
    guint32 bit_rate;
    guint pictures;   /* A frame is one code-stream, or two fields with the earlier first. */
    guint32 sizes[2]; /* These may include padding after EOC. */
    gboolean bottom_first;
    guint8 hours, minutes, seconds, frames;
    enum colour_code colour;
    gsize size; /* The reader gives this. The first code-stream starts here. */
};

/* FFmpeg takes the first SOC that it sees for the code-stream's, even within this header. This
 * gives the least number that is as large as `value` and holds no such bytes. */
guint32 frame_header_safe_number(guint32 value);

GBytes *frame_header_new(const struct frame_header *header);

/* Reads the start of a PES packet's payload. */
enum pes_reading frame_header_read(struct frame_header *header, struct span payload);
