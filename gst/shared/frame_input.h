/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the frames among a muxer's video buffers. */
#pragma once

#include "gst/shared/describe.h"
#include "gst/shared/field_pairs.h"

#include <gst/base/gstaggregator.h>

/* It starts as zeros, but for `pad`. */
struct frame_input {
    GstAggregatorPad *pad;
    GstCaps *caps;
    struct field_pairs pairs;
    struct field_place place; /* This is of the buffer last admitted, if it is a field. */
    enum segment_side side;   /* That buffer's frame lies here. */
    GstBuffer *first_field;   /* It has left the pad, and waits for the second. */
    GstClockTime first_field_time;
    guint lone_fields; /* So many have been dropped. The muxer takes this count. */
};

void frame_input_clear(struct frame_input *self);
void frame_input_flush(struct frame_input *self);
void frame_input_set_caps(struct frame_input *self, GstCaps *caps);

/* Sees each picture once, as it reaches the head of the pad's queue. It is false if the picture's
 * frame is outside the segment. */
gboolean frame_input_admit(struct frame_input *self, const GstBuffer *buffer);

struct frame_time {
    GstClockTime start; /* This is running time, or GST_CLOCK_TIME_NONE. */
    GstClockTime duration;
    GstClockTime cut;    /* So much of the frame lies before `start`, outside the segment. */
    gboolean is_regular; /* The duration comes from the frame rate. */
    gboolean is_gap;     /* There is no picture. */
};

/* Gives the next frame's time, or GST_CLOCK_TIME_NONE if the pad is empty. It changes nothing. */
GstClockTime frame_input_next_time(const struct frame_input *self);

/* Is true if all of the next frame has come. Its last buffer stays on the pad, so the aggregator
 * waits for no more video meanwhile. */
gboolean frame_input_look(struct frame_input *self, struct frame_time *time);

struct muxed_frame {
    GstBuffer *buffers[2]; /* The second may be NULL. */
    guint pictures;        /* A frame of fields has two, in the order of their times. */
    GBytes *bytes[2];      /* Each is just a code-stream, which the next line describes. */
    struct code_stream streams[2];
    gboolean bottom_first;
};

/* Takes the frame that frame_input_look() found. Gives NULL, or why it is of no use. Either way the
 * frame must be cleared. */
const char *frame_input_take(struct frame_input *self, struct muxed_frame *frame);

void muxed_frame_clear(struct muxed_frame *frame);
