/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the demuxer's bytes, and deals the packets of the chosen program to its tracks and those
 * tracks' PES packets to the outputs. It all runs on the streaming thread. */
#pragma once

#include "gst/ts/held_packets.h"
#include "gst/ts/packet_splitter.h"
#include "gst/ts/program_finder.h"
#include "gst/ts/sound_output.h"
#include "gst/ts/track_kinds.h"
#include "gst/ts/video_output.h"

#define MOST_SOUNDS 16
#define MOST_TRACKS 32

struct track {
    guint pid;
    struct track_role role;
    struct pes_reader reader;
};

struct demux_program {
    struct packet_splitter splitter;
    struct program_finder finder;
    struct sender_clock clock;
    struct track *tracks; /* The video is the first, if there are any. */
    guint track_count;

    struct outputs outputs;
    struct video_output video;
    struct sound_output sounds[MOST_SOUNDS];
    guint sound_count; /* So many have pads. */
    gboolean is_open;  /* The first pads have been announced, and packets are no longer held. */
    struct held_packets held;

    /* Unless it is NULL, this is called once, before the first frame is pushed. */
    void (*before_first_frame)(gpointer listener, const struct pes *frame);
    gpointer listener;

    _Atomic guint max_frame_size;
    _Atomic guint64 continuity_errors;
};

void demux_program_start(struct demux_program *self, guint number);
void demux_program_stop(struct demux_program *self);

/* Forgets the place in the stream and the sender's clock, and keeps the program and the pads. */
void demux_program_flush(struct demux_program *self);

/* Gives GST_FLOW_EOS once the segment has ended. `after_loss` says that upstream knows of a loss,
 * which the counters may not show. */
GstFlowReturn demux_program_add(struct demux_program *self, GstBuffer *buffer, gboolean after_loss);

/* Pushes what is left, and readies each pad for EOS. It posts an error, and is false, if there has
 * been no frame. */
gboolean demux_program_finish(struct demux_program *self);
