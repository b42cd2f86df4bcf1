/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The demuxer's pad for video. It checks each frame, describes it, and gives it its metas. */
#pragma once

#include "gst/shared/monitor.h"
#include "gst/ts/demux_outputs.h"
#include "gst/ts/video_format.h"

/* It starts as zeros, but for `monitor`. */
struct video_output {
    struct monitor *monitor;
    struct output output;
    struct video_format format; /* The PMT says this. */
    GstStructure *description;  /* The pad's caps were made from this. */
    GstCaps *downstream;
    const char *caveat; /* This has been posted. */

    GQueue ancillary; /* These packets wait for their frame. */

    /* These are for another muxer's timecode. */
    gboolean timecode_counts, timecode_drops;
    guint8 last_seconds;

    guint64 dropped_in_run; /* So many frames have been counted since the last whole one. */
    _Atomic guint64 frames_complete, frames_dropped;
};

/* Adds the pad if it is new, and reads the PMT's entry. */
void video_output_open(struct outputs *all, struct video_output *self,
                       const struct track_entry *entry);
void video_output_restart(struct video_output *self);
void video_output_close(struct outputs *all, struct video_output *self);

/* Gives the pad the caps of a frame that will be pushed later, unless it has some. It drops a frame
 * that cannot give them. */
GstFlowReturn video_output_preview(struct outputs *all, struct video_output *self,
                                   const struct pes *pes);

GstFlowReturn video_output_push(struct outputs *all, struct video_output *self,
                                const struct pes *pes);

/* The sound has reached this time. If all the frames since a seek have been lost, this sends a gap,
 * so that the video's sink can preroll before the sound's queue is full. */
void video_output_keep_up(struct outputs *all, struct video_output *self, GstClockTime time);

/* Counts a frame that will not be pushed. Only a fault that is no loss on the link is posted. */
void video_output_drop(struct outputs *all, struct video_output *self, const char *why,
                       gboolean is_loss);

void video_output_keep_ancillary(struct outputs *all, struct video_output *self,
                                 const struct pes *pes);
