/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a sender's frame rate from its RTP timestamps. Irregular timestamps show no rate. */
#pragma once

#include "gst/rtp/payload_header.h"

/* `frames` is 0 if the rate is not known. */
struct frame_rate {
    int frames, seconds;
};

/* This is all zeros before the first image. */
struct rate_watch {
    struct frame_rate seen;     /* The timestamps showed this last. */
    struct frame_rate followed; /* The depayloader sets this once downstream has agreed. */

    /* So many frames have come in a row, with steps that differ by a tick at most. */
    guint frames;
    guint32 first_timestamp, last_timestamp;
    guint32 shortest_step, longest_step;
};

/* Adds a whole image. Returns true if that changes `seen`, as a second field never does. */
gboolean rate_watch_add(struct rate_watch *watch, enum image_type type, guint32 timestamp,
                        gboolean after_loss);
