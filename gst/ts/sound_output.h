/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One of the demuxer's pads for sound, which one track feeds, or the two parts of a PCM stream. */
#pragma once

#include "gst/ts/demux_outputs.h"
#include "gst/ts/st302.h"

/* It starts as zeros. */
struct sound_output {
    struct output output;
    GstCaps *coded;           /* It is NULL for PCM. */
    struct pcm_format stated; /* It has no channels unless the PMT states the PCM's format. */
    struct pcm_format sent;   /* The pad's caps are for this, or it has no channels. */
    GQueue unjoined;          /* These runs of samples wait for their other part. */
};

/* Adds the pad if it is new, and says what feeds it from now on. It takes `coded`. */
void sound_output_open(struct outputs *all, struct sound_output *self, guint index, GstCaps *coded,
                       struct pcm_format stated);
void sound_output_restart(struct sound_output *self);
void sound_output_close(struct outputs *all, struct sound_output *self);

/* Whether the sound's format is known, from the PMT or from a packet. */
gboolean sound_output_is_known(const struct sound_output *self);

/* Learns the format, if that is needed, from a packet that will be pushed later. */
void sound_output_preview(struct sound_output *self, const struct pes *pes);

GstFlowReturn sound_output_push(struct outputs *all, struct sound_output *self, guint part,
                                const struct pes *pes);

/* Tells downstream if there is no sound up to the video's time, so that nothing waits for it. */
void sound_output_keep_up(struct outputs *all, struct sound_output *self, GstClockTime time);

/* Gives the pad caps and a segment if it lacks them. */
void sound_output_announce(struct outputs *all, struct sound_output *self);
