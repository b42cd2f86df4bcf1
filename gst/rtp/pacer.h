/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Waits between the packets of an image. It waits on the pipeline's clock while the element plays.
 * At other times that clock may stand still, so it waits on the system's. */
#pragma once

#include <gst/gst.h>

struct pacer {
    GMutex lock; /* It guards all the rest. */
    GstClock *system_clock, *pipeline_clock;
    gboolean playing, flushing;
    GstClockID wait;

    /* The pacer's own time was `now` when the clock showed `clock_time`. The latter is invalid
     * after a change of clock. */
    GstClockTime now, clock_time;
};

void pacer_init(struct pacer *pacer);
void pacer_clear(struct pacer *pacer);

/* Gives the pacer's own time, which follows the clock in use but does not jump when that changes.
 */
GstClockTime pacer_now(struct pacer *pacer);

/* Waits until that time of its own. Returns false, at once, on a flush. */
gboolean pacer_wait(struct pacer *pacer, GstClockTime until);

/* These may be called from any thread, and each ends the wait under way. `clock` may be NULL. */
void pacer_set_flushing(struct pacer *pacer, gboolean flushing);
void pacer_set_clock(struct pacer *pacer, GstClock *clock);

/* The element calls this before it chains up to its parent class. */
void pacer_change_state(struct pacer *pacer, GstStateChange transition);
