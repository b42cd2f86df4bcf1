/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The demuxer's source pads. Each stays until the element stops, whatever the sender does, so a
 * receiver's links outlive a change of sender. */
#pragma once

#include "gst/ts/pes_reader.h"

#include <gst/base/gstflowcombiner.h>

/* After a seek, reading starts this long before the segment and goes on as long after it. Other
 * muxers put sound that far from its picture. */
#define INTERLEAVING (500 * GST_MSECOND)

struct output {
    GstPad *pad; /* It is NULL until it is added. */
    gboolean has_segment;
    gboolean continues;    /* Nothing has been lost since the last buffer. */
    guint jumps;           /* The sender's clock had jumped so often at the last buffer. */
    gint64 next_pts;       /* The last buffer ended at this stamp, or it is NO_TICKS. */
    GstClockTime position; /* It ended at this time, or it is GST_CLOCK_TIME_NONE. */
};

/* This is what all the outputs share. */
struct outputs {
    GstElement *element;
    GstPad *sink;
    GstPadQueryFunction query;
    GstPadEventFunction event;
    struct sender_clock *clock;
    GstFlowCombiner *flows;
    GstSegment segment;
    guint32 seqnum; /* This is the last seek's, or GST_SEQNUM_INVALID. */
    guint group;
    guint64 warnings;
};

void outputs_start(struct outputs *all);
void outputs_stop(struct outputs *all);

/* Adds the pad, unless it is there. `caps` may be NULL if they are not yet known. */
void output_add(struct outputs *all, struct output *output, const char *template_name,
                const char *name, GstCaps *caps);
void output_remove(struct outputs *all, struct output *output);

/* Forgets what has been pushed, as after a flush. */
void output_restart(struct output *output);

/* Sends the caps, unless the pad has them. */
void output_set_caps(struct output *output, GstCaps *caps);

/* Gives the time that is missing between the last PES packet and this one, or 0 if that cannot be
 * told. It notes that this one is next, and lasts so long. */
GstClockTimeDiff output_follow(struct output *output, const struct pes *pes, GstClockTime duration);

/* Whether something at this time has any part in the segment. */
gboolean outputs_want(const struct outputs *all, GstClockTime time, GstClockTime duration);

/* These need caps on the pad. The first takes the buffer, and gives the flow of all pads together.
 */
GstFlowReturn output_push(struct outputs *all, struct output *output, GstBuffer *buffer);
void output_push_gap(struct outputs *all, struct output *output, GstClockTime until);
void output_push_segment(struct outputs *all, struct output *output);
