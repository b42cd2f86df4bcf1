/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The demuxer's source pads, one for each track, and what is pushed from them. */
#pragma once

#include "gst/mxf/demux_cursor.h"

#include <gst/base/gstflowcombiner.h>

struct track_pad {
    GstPad *pad;
    const struct stored_track *track;
    gboolean has_segment;
    gboolean continues;    /* Nothing has been lost since the last buffer. */
    GstClockTime position; /* The last buffer or gap ended at this time, less the track's lead. */
    GstClockTime silent_since; /* The pad that is furthest on was here at this pad's last buffer. */

    /* These are for pictures. */
    GstStructure *description; /* The present caps came from this. */
    GstBuffer *first_field;    /* This packet waits for its partner. */
};

struct track_pads {
    GstElement *element;
    GstPadQueryFunction query;
    GstPadEventFunction event;
    struct track_pad pads[MOST_TRACKS];
    guint count;
    GstFlowCombiner *flows;
    GstSegment segment;    /* Its position is that of the pad that is furthest on. */
    guint32 seqnum;        /* This is the last seek's, or GST_SEQNUM_INVALID. */
    gboolean want_no_more; /* Downstream has answered GST_FLOW_EOS in this segment. */
    guint64 warnings;
    _Atomic guint64 frames_dropped;
};

void track_pads_add(struct track_pads *all, const struct contents *contents);
void track_pads_remove(struct track_pads *all);

/* Says that the next buffers do not follow on from the last. */
void track_pads_break(struct track_pads *all);

/* Says that they start a segment, which is in `all` by now. */
void track_pads_restart(struct track_pads *all);

/* Gives the segment in the track's own times, which include its lead. */
GstSegment track_pad_segment(const struct track_pads *all, const struct track_pad *pad);

/* Takes the buffer, and gives the flow of all pads together. */
GstFlowReturn track_pad_push(struct track_pads *all, struct track_pad *pad, GstBuffer *buffer);

/* Takes whole samples, which come after so many bytes of the track. */
GstFlowReturn track_pad_push_sound(struct track_pads *all, struct track_pad *pad,
                                   GstBuffer *samples, guint64 passed);

/* Takes the event that ends the segment, and sends it from every pad. */
void track_pads_end(struct track_pads *all, GstEvent *event);
