/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/cadence.h"

/* The base class counts out the times of a stream that has none, but only for what is pushed. */
static void pass_lost_time(const struct cadence *cadence, GstBuffer *buffer) {
    const GstClockTime period = cadence->period;
    if (!cadence->lost || cadence->timed || !GST_CLOCK_TIME_IS_VALID(period))
        return;
    const GstClockTime counted = GST_BUFFER_PTS_IS_VALID(buffer) ? GST_BUFFER_PTS(buffer) : 0;
    GST_BUFFER_PTS(buffer) = GST_BUFFER_DTS(buffer) = counted + cadence->lost * period;
}

/* After a break, the timestamps may tell of more than were dropped here. */
static guint64 fields_lost(const struct cadence *cadence, const GstBuffer *buffer) {
    const GstClockTime period = cadence->period, now = GST_BUFFER_PTS(buffer);
    const gboolean known = cadence->last_field && GST_BUFFER_IS_DISCONT(buffer) &&
                           GST_CLOCK_TIME_IS_VALID(period) && period &&
                           GST_CLOCK_TIME_IS_VALID(now) && now > cadence->last_field_pts;
    const guint64 periods = known ? (now - cadence->last_field_pts + period / 2) / period : 0;
    return MAX(periods, cadence->lost + 1) - 1;
}

/* Fields that come without flags take turns. */
static void flag_field(struct cadence *cadence, GstBuffer *buffer, const GstStructure *video) {
    const gboolean top_was_due = cadence->last_field
                                     ? cadence->last_field != GST_VIDEO_BUFFER_FLAG_TOP_FIELD
                                     : !field_is(video, "field-order", "bottom-field-first");
    const gboolean top = top_was_due != (gboolean)(fields_lost(cadence, buffer) % 2);
    cadence->last_field_pts = GST_BUFFER_PTS(buffer);
    if (!GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD)) {
        GST_BUFFER_FLAG_UNSET(buffer, GST_VIDEO_BUFFER_FLAG_TFF);
        GST_BUFFER_FLAG_SET(buffer, top ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD
                                        : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
    }
    cadence->last_field = GST_BUFFER_FLAGS(buffer) & GST_VIDEO_BUFFER_FLAG_TOP_FIELD;
}

void cadence_stamp(struct cadence *cadence, GstBuffer *buffer, const GstStructure *video) {
    pass_lost_time(cadence, buffer);
    if (video_has_fields(video))
        flag_field(cadence, buffer, video);
    cadence->lost = 0;
}
