/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/pacer.h"

void pacer_init(struct pacer *pacer) {
    *pacer = (struct pacer){.system_clock = gst_system_clock_obtain(),
                            .clock_time = GST_CLOCK_TIME_NONE};
    g_mutex_init(&pacer->lock);
}

void pacer_clear(struct pacer *pacer) {
    gst_clear_object(&pacer->system_clock);
    gst_clear_object(&pacer->pipeline_clock);
    g_mutex_clear(&pacer->lock);
}

static GstClock *clock_in_use(const struct pacer *pacer) {
    return pacer->playing && pacer->pipeline_clock ? pacer->pipeline_clock : pacer->system_clock;
}

/* The caller holds the lock. */
static void read_clock(struct pacer *pacer) {
    const GstClockTime time = gst_clock_get_time(clock_in_use(pacer));
    if (GST_CLOCK_TIME_IS_VALID(time) && time > pacer->clock_time)
        pacer->now += time - pacer->clock_time;
    pacer->clock_time = time;
}

GstClockTime pacer_now(struct pacer *pacer) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&pacer->lock);
    read_clock(pacer);
    return pacer->now;
}

gboolean pacer_wait(struct pacer *pacer, GstClockTime until) {
    g_mutex_lock(&pacer->lock);
    read_clock(pacer);
    if (!pacer->flushing && until > pacer->now && GST_CLOCK_TIME_IS_VALID(pacer->clock_time)) {
        g_autoptr(GstClock) clock = gst_object_ref(clock_in_use(pacer));
        pacer->clock_time += until - pacer->now;
        pacer->now = until;
        GstClockID wait = gst_clock_new_single_shot_id(clock, pacer->clock_time);
        pacer->wait = wait;
        g_mutex_unlock(&pacer->lock);

        gst_clock_id_wait(wait, NULL);

        g_mutex_lock(&pacer->lock);
        g_clear_pointer(&pacer->wait, gst_clock_id_unref);
    }
    const gboolean flushing = pacer->flushing;
    g_mutex_unlock(&pacer->lock);
    return !flushing;
}

/* The caller holds the lock. */
static void interrupt(struct pacer *pacer) {
    pacer->clock_time = GST_CLOCK_TIME_NONE;
    if (pacer->wait)
        gst_clock_id_unschedule(pacer->wait);
}

void pacer_set_flushing(struct pacer *pacer, gboolean flushing) {
    g_mutex_lock(&pacer->lock);
    pacer->flushing = flushing;
    interrupt(pacer);
    g_mutex_unlock(&pacer->lock);
}

void pacer_set_clock(struct pacer *pacer, GstClock *clock) {
    g_mutex_lock(&pacer->lock);
    gst_object_replace((GstObject **)&pacer->pipeline_clock, GST_OBJECT_CAST(clock));
    interrupt(pacer);
    g_mutex_unlock(&pacer->lock);
}

void pacer_change_state(struct pacer *pacer, GstStateChange transition) {
    if (transition == GST_STATE_CHANGE_PLAYING_TO_PLAYING)
        return;
    g_mutex_lock(&pacer->lock);
    pacer->playing = GST_STATE_TRANSITION_NEXT(transition) == GST_STATE_PLAYING;
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
        pacer->flushing = FALSE;
    else if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        pacer->flushing = TRUE;
    interrupt(pacer);
    g_mutex_unlock(&pacer->lock);
}
