/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a sender's time stamps into running times, which never go back.
 *
 * From a file, the first stamp becomes 0. From a live source, a PCR becomes the time at which it
 * would have come by the quickest way lately, so the output keeps the sender's pace for ever. Where
 * the sender's clock jumps, the output goes on. */
#pragma once

#include "gst/ts/ts_packet.h"

/* A sender's time, in nanoseconds, plus `offset` is running time. From `start` on, the offset moves
 * by `correction` in the course of a second. */
struct ramp {
    gint64 start, offset, correction;
};

/* It starts as zeros. */
struct sender_clock {
    gboolean is_live;
    GstClockTime arrival;  /* The present packet came at this running time. */
    GstClockTime position; /* The output has reached this time. */
    guint jumps;

    gboolean has_reference;
    gint64 reference; /* This is the sender's clock in ticks, and does not wrap. */
    gboolean has_pcr, trusts_pcr;
    gint64 last_pcr;

    gboolean is_locked;
    struct ramp earlier, ramp; /* Times that have been given out keep to the earlier one. */
    gint64 newest;             /* No later time of the sender's has been given out. */
    gint64 window_start, least_offset;
};

void sender_clock_hear_pcr(struct sender_clock *self, gint64 pcr, gboolean discontinuous);

/* Gives a stamp's running time, or GST_CLOCK_TIME_NONE if it is far from the clock. The video's
 * stamps stand in for a PCR that is missing or wrong. */
GstClockTime sender_clock_convert(struct sender_clock *self, gint64 pts, gboolean is_video);

/* Starts again in a file, at the place whose stamps are near `pts`, which is at this time. */
void sender_clock_resume(struct sender_clock *self, gint64 pts, GstClockTime time);

static inline gint64 ticks_to_time(gint64 ticks) {
    return ticks * 100000 / 9;
}

static inline gint64 time_to_ticks(GstClockTime time) {
    return (gint64)gst_util_uint64_scale_round(time, TICKS_PER_SECOND, GST_SECOND);
}
