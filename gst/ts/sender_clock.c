/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/sender_clock.h"

/* The clock has jumped if it steps outside these bounds. Packets may change places a little. */
#define LONGEST_STEP_BACK (TICKS_PER_SECOND / 10)
#define LONGEST_LIVE_STEP TICKS_PER_SECOND
#define FAR (10 * TICKS_PER_SECOND)

/* The least delay in each window of this length corrects the offset. */
#define WINDOW GST_SECOND

/* An error up to this size is drift or jitter, and a part of it is corrected in each window. */
#define SMALL_ERROR (20 * GST_MSECOND)
#define SMOOTHING 4

/* A larger one is corrected at once if frames come too late. If they come early, they are hurried
 * by at most this much in a window. */
#define MOST_HURRY (WINDOW / 4)

static gint64 offset_at(const struct sender_clock *self, gint64 time) {
    const struct ramp *ramp = time < self->ramp.start ? &self->earlier : &self->ramp;
    return ramp->offset + ramp->correction * CLAMP(time - ramp->start, 0, WINDOW) / WINDOW;
}

static void lock(struct sender_clock *self, gint64 time, gint64 offset) {
    self->is_locked = TRUE;
    self->earlier = self->ramp = (struct ramp){.start = time, .offset = offset};
    self->newest = self->window_start = time;
    self->least_offset = G_MAXINT64;
}

static void end_window(struct sender_clock *self, gint64 time) {
    struct ramp ramp = {.start = MAX(time, self->newest + 1)};
    ramp.offset = offset_at(self, ramp.start);
    const gint64 error = self->least_offset - ramp.offset;
    if (error > SMALL_ERROR)
        ramp.offset += error;
    else if (error < -SMALL_ERROR)
        ramp.correction = MAX(error, -MOST_HURRY);
    else
        ramp.correction = error / SMOOTHING;
    self->earlier = self->ramp;
    self->ramp = ramp;
    self->window_start = time;
    self->least_offset = G_MAXINT64;
}

static void observe(struct sender_clock *self, gint64 ticks, gboolean discontinuous) {
    const gint64 step = ticks_between(self->reference, ticks);
    if (!self->has_reference || discontinuous || step < -LONGEST_STEP_BACK ||
        step > (self->is_live ? LONGEST_LIVE_STEP : FAR)) {
        self->jumps += self->is_locked;
        self->is_locked = FALSE;
        self->has_reference = TRUE;
        self->reference = ticks;
    } else {
        self->reference += step;
    }
    if (!self->is_live)
        return;
    const gint64 time = ticks_to_time(self->reference);
    if (!self->is_locked)
        lock(self, time, (gint64)MAX(self->arrival, self->position) - time);
    self->least_offset = MIN(self->least_offset, (gint64)self->arrival - time);
    if (time - self->window_start >= WINDOW)
        end_window(self, time);
}

/* The PCR runs behind the stamps that stood in for it, which is no jump. */
static void trust_pcr(struct sender_clock *self) {
    const gint64 step = ticks_between(self->reference, self->last_pcr);
    self->trusts_pcr = TRUE;
    if (self->has_reference && ABS(step) < FAR)
        self->reference += step;
    if (self->is_live)
        self->is_locked = FALSE;
    observe(self, self->last_pcr, FALSE);
}

void sender_clock_hear_pcr(struct sender_clock *self, gint64 pcr, gboolean discontinuous) {
    self->last_pcr = pcr;
    if (!self->has_pcr)
        trust_pcr(self);
    else if (self->trusts_pcr)
        observe(self, pcr, discontinuous);
    self->has_pcr = TRUE;
}

GstClockTime sender_clock_convert(struct sender_clock *self, gint64 pts, gboolean is_video) {
    if (is_video && self->has_pcr && ABS(ticks_between(self->last_pcr, pts)) < FAR) {
        if (!self->trusts_pcr)
            trust_pcr(self);
    } else if (is_video || !self->has_reference) {
        self->trusts_pcr = FALSE;
        observe(self, pts, FALSE);
    }
    const gint64 ahead = ticks_between(self->reference, pts);
    if (ABS(ahead) >= FAR)
        return GST_CLOCK_TIME_NONE;
    const gint64 time = ticks_to_time(self->reference + ahead);
    if (!self->is_locked)
        lock(self, time, (gint64)self->position - time);
    self->newest = MAX(self->newest, time);
    return MAX(time + offset_at(self, time), 0);
}

void sender_clock_resume(struct sender_clock *self, gint64 pts, GstClockTime time) {
    *self = (struct sender_clock){.position = time, .has_reference = TRUE, .reference = pts};
    lock(self, ticks_to_time(pts), (gint64)time - ticks_to_time(pts));
}
