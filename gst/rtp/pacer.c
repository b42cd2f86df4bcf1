/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/pacer.h"

void pacer_init(struct pacer *pacer) {
    *pacer = (struct pacer){.system_clock = gst_system_clock_obtain()};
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

void pacer_start(struct pacer *pacer) {
    g_mutex_lock(&pacer->lock);
    pacer->last_delay = 0;
    pacer->last_time = gst_clock_get_time(clock_in_use(pacer));
    g_mutex_unlock(&pacer->lock);
}

gboolean pacer_wait(struct pacer *pacer, GstClockTime delay) {
    g_mutex_lock(&pacer->lock);
    g_assert(delay >= pacer->last_delay);
    if (!pacer->flushing) {
        g_autoptr(GstClock) clock = gst_object_ref(clock_in_use(pacer));
        if (!GST_CLOCK_TIME_IS_VALID(pacer->last_time))
            pacer->last_time = gst_clock_get_time(clock);
        pacer->last_time += delay - pacer->last_delay;
        pacer->last_delay = delay;
        GstClockID wait = gst_clock_new_single_shot_id(clock, pacer->last_time);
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
    pacer->last_time = GST_CLOCK_TIME_NONE;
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
