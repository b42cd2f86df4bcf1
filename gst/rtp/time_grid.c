/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/time_grid.h"

#include "gst/rtp/payload_header.h"
#include "gst/rtp/rtp_log.h"

#define GST_CAT_DEFAULT payloader_log

/* Times are counted in sixteenths of a tick. The periods of 1000/1001 rates are then whole numbers,
 * and rounding to such a part hides the rounding to nanoseconds. */
#define PARTS_PER_TICK 16
#define PARTS_PER_SECOND ((guint64)TICKS_PER_SECOND * PARTS_PER_TICK)

/* An image moves by at most a quarter of a period, and by no more than these 10 ms. */
#define LONGEST_MOVE (PARTS_PER_SECOND / 100)

/* A time that is moved goes this far into its tick, so that no rounding takes it out again. */
#define MARGIN (100 * GST_NSECOND)

/* The time of which the base class makes a timestamp. */
struct base_time {
    GstClockTime time;
    double pts_per_time; /* It is 1 unless the video is played at another speed. */
};

static struct base_time base_time_of(GstRTPBasePayload *payloader, GstClockTime pts) {
    const GstSegment *segment = &payloader->segment;
    gboolean scales, ignores_rate;
    g_object_get(payloader, "scale-rtptime", &scales, "onvif-no-rate-control", &ignores_rate, NULL);
    if (scales && !ignores_rate)
        return (struct base_time){gst_segment_to_running_time(segment, GST_FORMAT_TIME, pts),
                                  segment->rate};
    return (struct base_time){gst_segment_to_stream_time(segment, GST_FORMAT_TIME, pts),
                              1 / segment->applied_rate};
}

/* Finds the grid's point that is near enough to `time`, if there is one. */
static gboolean find_point(const struct time_grid *grid, guint64 time, guint64 *point) {
    const guint64 parts = grid->seconds * PARTS_PER_SECOND;
    const guint64 elapsed = time - MIN(time, grid->origin);
    const guint64 periods = gst_util_uint64_scale_round(elapsed, grid->images, parts);
    *point = grid->origin + gst_util_uint64_scale(periods, parts, grid->images);
    const guint64 move = MAX(*point, time) - MIN(*point, time);
    return move <= MIN(parts / grid->images / 4, LONGEST_MOVE);
}

static guint64 regular_time(struct time_grid *grid, GstRTPBasePayload *payloader,
                            const GstStructure *video, guint64 time) {
    int frames, seconds;
    if (!gst_structure_get_fraction(video, "framerate", &frames, &seconds) || frames <= 0)
        return time;
    const struct time_grid fresh = {time, (guint64)frames << video_has_fields(video), seconds};
    guint64 point;
    if (grid->images == fresh.images && grid->seconds == fresh.seconds &&
        find_point(grid, time, &point))
        return point;
    GST_DEBUG_OBJECT(payloader, "Timestamps count periods from tick %" G_GUINT64_FORMAT " on",
                     time / PARTS_PER_TICK);
    *grid = fresh;
    return time;
}

/* A sink would drop what has the time of the segment's stop. */
static GstClockTime nearest_inside(const GstSegment *segment, GstClockTime pts) {
    const GstClockTime last = segment->stop > segment->start ? segment->stop - 1 : segment->start;
    return CLAMP(pts, segment->start, last);
}

GstClockTime time_grid_place(struct time_grid *grid, GstRTPBasePayload *payloader,
                             const GstStructure *video, GstClockTime pts) {
    const GstSegment *segment = &payloader->segment;
    if (segment->format != GST_FORMAT_TIME)
        return pts;
    pts = nearest_inside(segment, pts);
    const struct base_time base = base_time_of(payloader, pts);
    if (!GST_CLOCK_TIME_IS_VALID(base.time))
        return pts;

    guint64 time = gst_util_uint64_scale_round(base.time, PARTS_PER_SECOND, GST_SECOND);
    if (ABS(base.pts_per_time) == 1)
        time = regular_time(grid, payloader, video, time);
    const guint64 tick = time / PARTS_PER_TICK;
    if (tick == gst_util_uint64_scale(base.time, TICKS_PER_SECOND, GST_SECOND))
        return pts;

    const GstClockTime wanted = gst_util_uint64_scale(tick, GST_SECOND, TICKS_PER_SECOND) + MARGIN;
    const double move = (double)GST_CLOCK_DIFF(base.time, wanted) * base.pts_per_time;
    const GstClockTime moved = MAX((GstClockTimeDiff)pts + (GstClockTimeDiff)move, 0);
    return nearest_inside(segment, moved);
}

GstClockTime time_just_after(const GstRTPBasePayload *payloader, GstClockTime pts) {
    return nearest_inside(&payloader->segment, pts + GST_MSECOND);
}

guint32 timestamp_of_pts(GstRTPBasePayload *payloader, GstClockTime pts) {
    GstClockTime time = GST_CLOCK_TIME_NONE;
    if (payloader->segment.format == GST_FORMAT_TIME)
        time = base_time_of(payloader, pts).time;
    return payloader->ts_base + (GST_CLOCK_TIME_IS_VALID(time) ? ticks_in(time) : 0);
}
