/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists leave at even steps, counted from when downstream took the first. A thread that wakes late
 * then catches up at once, which ST 2110 forbids. So there a list also waits until the standard's
 * bucket has room for it. It counts as falling in when downstream returns, which is the latest that
 * it can have left. */
#include "gst/rtp/timetable.h"

#include "gst/rtp/payload_header.h"

/* These are the packets in a list. A paced list fits many times into Linux's default socket buffer.
 * The others are short enough for the first packets to leave while the last are still being made.
 */
#define PACED_BURST 16
#define BURST 256
/* A list fills this part of ST 2110's bucket. The rest is for catching up. */
#define LISTS_IN_BUCKET 3

/* Spreading a picture delays it, so even a still one is not spread over longer than this. */
#define LONGEST_SPREAD (100 * GST_MSECOND)

/* The time over which the packets are to leave. */
static GstClockTime spread_of(const struct journey *journey) {
    if (journey->flow)
        return journey->flow->packets * journey->flow->drain_time;
    if (!GST_CLOCK_TIME_IS_VALID(journey->period))
        return 0;
    return (GstClockTime)MIN(journey->pacing * (double)journey->period, LONGEST_SPREAD);
}

static GstClockTime at_speed(const struct journey *journey, GstClockTime time) {
    return (GstClockTime)((double)time / journey->speed);
}

gboolean journey_is_timed(const struct journey *journey) {
    return spread_of(journey) && GST_CLOCK_TIME_IS_VALID(journey->period) &&
           at_speed(journey, journey->period) <
               LONGEST_PRECISE_STEP * GST_SECOND / TICKS_PER_SECOND;
}

static guint burst_of(const struct journey *journey) {
    if (journey->flow)
        return MIN(journey->flow->capacity / LISTS_IN_BUCKET, BURST);
    return spread_of(journey) ? PACED_BURST : BURST;
}

void timetable_begin(struct timetable *timetable, const struct journey *journey) {
    timetable->journey = *journey;
    if (!journey->shares_timestamp) {
        timetable->origin = GST_CLOCK_TIME_NONE;
        timetable->origin_pts = journey->pts;
    }
}

/* Returns 0 if the list need not wait. */
static GstClockTime due_time(const struct timetable *timetable, const struct departure *departure) {
    const struct journey *journey = &timetable->journey;
    const GstClockTime in_step =
        departure->delay ? timetable->start + at_speed(journey, departure->delay) : 0;
    if (!journey->flow)
        return in_step;
    const guint may_remain = journey->flow->capacity - departure->packets;
    const GstClockTime lead = may_remain * journey->flow->drain_time;
    return MAX(in_step + lead, timetable->bucket_empty) - lead;
}

/* A sink that synchronises holds a list until its DTS, so that may be later than now. */
static guint32 ticks_since_origin(struct timetable *timetable, const struct departure *departure) {
    if (!GST_CLOCK_TIME_IS_VALID(timetable->origin))
        return 0;
    const struct journey *journey = &timetable->journey;
    const GstClockTime by_clock = pacer_now(&timetable->pacer) - timetable->origin;
    const GstClockTime by_dts =
        journey->pts - MIN(journey->pts, timetable->origin_pts) + departure->delay;
    return ticks_in(MAX(by_clock, at_speed(journey, by_dts)));
}

gboolean timetable_await(struct timetable *timetable, guint sent, struct departure *departure) {
    const struct journey *journey = &timetable->journey;
    departure->packets = MIN(burst_of(journey), journey->packets - sent);
    departure->delay = gst_util_uint64_scale(spread_of(journey), sent, journey->packets);
    const GstClockTime due = due_time(timetable, departure);
    if (due && !pacer_wait(&timetable->pacer, due))
        return FALSE;
    departure->ticks = ticks_since_origin(timetable, departure);
    return TRUE;
}

void timetable_note_departure(struct timetable *timetable, guint sent,
                              const struct departure *departure) {
    const struct journey *journey = &timetable->journey;
    if (!spread_of(journey))
        return;
    const GstClockTime now = pacer_now(&timetable->pacer);
    if (sent == 0)
        timetable->start = now;
    if (!GST_CLOCK_TIME_IS_VALID(timetable->origin))
        timetable->origin = now;
    if (journey->flow)
        timetable->bucket_empty =
            MAX(timetable->bucket_empty, now) + departure->packets * journey->flow->drain_time;
}
