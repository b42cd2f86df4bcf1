/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/rate_watch.h"

/* So many steps show a rate. They tell 119.88 from 120 by six ticks. */
#define STEPS 8
/* Frames that are further apart than this are taken for stills. */
#define LONGEST_STEP (2 * TICKS_PER_SECOND)

/* Rounding each timestamp makes the steps' sum wrong by a tick at most. */
static gboolean explains(struct frame_rate rate, guint32 ticks) {
    return rate.frames &&
           ABS((double)STEPS * TICKS_PER_SECOND * rate.seconds / rate.frames - ticks) <= 1;
}

static struct frame_rate rate_of_run(const struct rate_watch *watch) {
    const guint32 ticks = watch->last_timestamp - watch->first_timestamp;
    const int whole = (int)((STEPS * TICKS_PER_SECOND + ticks / 2) / ticks);
    const struct frame_rate usual[] = {watch->seen, {whole, 1}, {1000 * whole, 1001}};
    for (gsize i = 0; i < G_N_ELEMENTS(usual); i++) {
        if (explains(usual[i], ticks))
            return usual[i];
    }
    if (watch->shortest_step != watch->longest_step)
        return watch->seen;
    const int divisor =
        gst_util_greatest_common_divisor(TICKS_PER_SECOND, (int)watch->shortest_step);
    return (struct frame_rate){TICKS_PER_SECOND / divisor, (int)watch->shortest_step / divisor};
}

/* The run starts again at the last frame. */
static void restart(struct rate_watch *watch) {
    watch->frames = 1;
    watch->first_timestamp = watch->last_timestamp;
    watch->shortest_step = G_MAXUINT32;
    watch->longest_step = 0;
}

static gboolean fits_run(const struct rate_watch *watch, guint32 step) {
    return MAX(watch->longest_step, step) - MIN(watch->shortest_step, step) <= 1;
}

gboolean rate_watch_add(struct rate_watch *watch, enum image_type type, guint32 timestamp,
                        gboolean after_loss) {
    if (after_loss)
        watch->frames = 0;
    if (!image_starts_frame(type))
        return FALSE;
    const guint32 step = timestamp - watch->last_timestamp;
    if (!watch->frames || step == 0 || step > LONGEST_STEP) {
        watch->last_timestamp = timestamp;
        restart(watch);
        return FALSE;
    }
    if (!fits_run(watch, step))
        restart(watch);
    watch->last_timestamp = timestamp;
    watch->shortest_step = MIN(watch->shortest_step, step);
    watch->longest_step = MAX(watch->longest_step, step);
    if (++watch->frames <= STEPS)
        return FALSE;

    const struct frame_rate before = watch->seen;
    watch->seen = rate_of_run(watch);
    restart(watch);
    return watch->seen.frames != before.frames || watch->seen.seconds != before.seconds;
}
