/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Readies each of the muxer's frames for sending. */
#pragma once

#include "gst/shared/frame_input.h"
#include "gst/ts/video_format.h"

/* It starts as zeros, but for the pad. */
struct video_input {
    struct frame_input frames;
    guint32 stated_rate; /* Upstream's tags promise no more bits a second than this, or it is 0. */
    guint32 bit_rate;    /* This has been announced. */
};

void video_input_clear(struct video_input *self);
void video_input_read_tags(struct video_input *self, GstEvent *event);

struct outgoing_frame {
    struct muxed_frame coded;
    struct video_format format;
    GPtrArray *pieces; /* These GBytes are the PES packet's payload. */
    gsize size;        /* This is their sum. */
};

/* Takes the frame that frame_input_look() found. Gives NULL, or why it cannot be sent. */
const char *video_input_take(struct video_input *self, const struct frame_time *time,
                             struct outgoing_frame *frame);

void outgoing_frame_clear(struct outgoing_frame *frame);
