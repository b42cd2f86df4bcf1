/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the frames among the muxer's video buffers, and readies each for sending. */
#pragma once

#include "gst/shared/field_pairs.h"
#include "gst/ts/video_format.h"

#include <gst/base/gstaggregator.h>

/* It starts as zeros, but for `pad`. */
struct video_input {
    GstAggregatorPad *pad;
    GstCaps *caps;
    guint32 stated_rate; /* Upstream's tags promise no more bits a second than this, or it is 0. */
    guint32 bit_rate;    /* This has been announced. */
    struct field_pairs pairs;
    struct field_place place; /* This is of the buffer last admitted, if it is a field. */
    enum segment_side side;   /* That buffer's frame lies here. */
    GstBuffer *first_field;   /* It has left the pad, and waits for the second. */
    GstClockTime first_field_time;
    guint lone_fields; /* So many have been dropped. The muxer takes this count. */
};

void video_input_clear(struct video_input *self);
void video_input_flush(struct video_input *self);
void video_input_set_caps(struct video_input *self, GstCaps *caps);
void video_input_read_tags(struct video_input *self, GstEvent *event);

/* Sees each picture once, as it reaches the head of the pad's queue. It is false if the picture's
 * frame is outside the segment. */
gboolean video_input_admit(struct video_input *self, const GstBuffer *buffer);

struct frame_time {
    GstClockTime start; /* This is running time, or GST_CLOCK_TIME_NONE. */
    GstClockTime duration;
    gboolean is_regular; /* The duration comes from the frame rate. */
    gboolean is_gap;     /* There is no picture. */
};

/* Gives the next frame's time, or GST_CLOCK_TIME_NONE if the pad is empty. It changes nothing. */
GstClockTime video_input_next_time(const struct video_input *self);

/* Is true if all of the next frame has come. Its last buffer stays on the pad, so the aggregator
 * waits for no more video meanwhile. */
gboolean video_input_look(struct video_input *self, struct frame_time *time);

struct outgoing_frame {
    GstBuffer *buffers[2]; /* The second may be NULL. */
    struct video_format format;
    GPtrArray *pieces; /* These GBytes are the PES packet's payload. */
    gsize size;        /* This is their sum. */
};

/* Takes the frame that video_input_look() found. Gives NULL, or why it cannot be sent. */
const char *video_input_take(struct video_input *self, const struct frame_time *time,
                             struct outgoing_frame *frame);

void outgoing_frame_clear(struct outgoing_frame *frame);
