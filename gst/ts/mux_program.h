/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the muxer's program from its inputs, one slot of time after another. A slot is a frame's
 * period, or a part of a gap between frames. It all runs on the aggregator's thread. */
#pragma once

#include "gst/ts/ancillary_metas.h"
#include "gst/ts/mux_settings.h"
#include "gst/ts/sound_input.h"
#include "gst/ts/video_input.h"

struct mux_program {
    GstAggregator *element;
    struct video_input video;
    struct sound_input sound;
    struct ancillary_context ancillary;
    struct multiplexer multiplexer;

    guint number, version;
    GByteArray *video_descriptors;  /* It is NULL before the first frame. */
    gboolean video_has_changed;     /* The PMT does not have these descriptors yet. */
    struct pcm_format listed_sound; /* The PMT has this. */

    /* These are running times. They are GST_CLOCK_TIME_NONE before the first frame. */
    GstClockTime last_frame, position;
    GstClockTime delay; /* Everything is presented this long after its time: a frame's period. */

    guint64 warnings;
    _Atomic guint64 frames_dropped;
};

void mux_program_start(struct mux_program *self, const guint settings[MUX_SETTINGS]);
void mux_program_stop(struct mux_program *self);
void mux_program_flush(struct mux_program *self);

/* Sends a slot, if it has all that it needs or is `overdue`. The pad may be NULL. */
GstFlowReturn mux_program_advance(struct mux_program *self, GstAggregatorPad *sound_pad,
                                  gboolean overdue);
