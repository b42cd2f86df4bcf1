/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/field_pairs.h"

#include "gst/shared/describe.h"

#define UNKNOWN_DISTANCE (-1)

void field_pairs_describe(struct field_pairs *pairs, const GstStructure *description) {
    const char *order = gst_structure_get_string(description, "field-order");
    pairs->stated =
        order ? gst_video_field_order_from_string(order) : GST_VIDEO_FIELD_ORDER_UNKNOWN;
    pairs->period = video_picture_period(description);
}

void field_pairs_restart(struct field_pairs *pairs) {
    pairs->has_begun = FALSE;
}

gboolean field_pairs_bottom_first(const struct field_pairs *pairs) {
    return pairs->stated == GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
}

/* Counts the field periods since the last field, to the nearest. */
static gint64 distance_of(const struct field_pairs *pairs, const GstBuffer *field) {
    const GstClockTime time = GST_BUFFER_PTS(field);
    const GstClockTime period =
        GST_CLOCK_TIME_IS_VALID(pairs->period) ? pairs->period : GST_BUFFER_DURATION(field);
    if (!pairs->has_begun || !GST_CLOCK_TIME_IS_VALID(time) ||
        !GST_CLOCK_TIME_IS_VALID(pairs->time) || !GST_CLOCK_TIME_IS_VALID(period) || period == 0)
        return UNKNOWN_DISTANCE;
    const GstClockTime apart = MAX(time, pairs->time) - MIN(time, pairs->time);
    return (gint64)MIN(gst_util_uint64_scale_round(apart, 1, period), G_MAXINT64);
}

/* With no order in the caps, each frame may have its own. So a field that directly follows a whole
 * frame begins the next, whichever it is. Only after a loss is the last order assumed. */
static struct field_place place_by_flag(const struct field_pairs *pairs, gboolean is_bottom,
                                        gboolean follows) {
    gboolean bottom_first = field_pairs_bottom_first(pairs);
    if (pairs->stated == GST_VIDEO_FIELD_ORDER_UNKNOWN) {
        const gboolean begins_frame = !pairs->has_begun || (follows && !pairs->was_first);
        bottom_first = begins_frame ? is_bottom : pairs->bottom_first;
    }
    return (struct field_place){.is_first = is_bottom == bottom_first,
                                .bottom_first = bottom_first};
}

/* Fields take turns, and so do those that were lost. Two with one time are of one frame. */
static struct field_place place_by_turn(const struct field_pairs *pairs, gint64 distance) {
    const gboolean counts_lost = pairs->was_first || pairs->expects_losses;
    const gboolean same_turn = counts_lost && distance > 0 && distance % 2 == 0;
    return (struct field_place){.is_first = !pairs->has_begun || same_turn == pairs->was_first,
                                .bottom_first = field_pairs_bottom_first(pairs)};
}

struct field_place field_pairs_next(struct field_pairs *pairs, const GstBuffer *field) {
    const gint64 distance = distance_of(pairs, field);
    const gboolean unbroken = !GST_BUFFER_IS_DISCONT(field);
    struct field_place place;
    if (GST_BUFFER_FLAG_IS_SET(field, GST_VIDEO_BUFFER_FLAG_ONEFIELD))
        place = place_by_flag(pairs, GST_VIDEO_BUFFER_IS_BOTTOM_FIELD(field),
                              unbroken && distance <= 1);
    else
        place = place_by_turn(pairs, distance);
    /* A second field of any later frame is at least two periods away, even if it has the time of
     * its frame. */
    const gboolean is_near = distance == UNKNOWN_DISTANCE ? unbroken : distance <= 1;
    place.completes = pairs->has_begun && pairs->was_first && !place.is_first && is_near;

    pairs->has_begun = TRUE;
    pairs->was_first = place.is_first;
    pairs->bottom_first = place.bottom_first;
    pairs->time = GST_BUFFER_PTS(field);
    return place;
}
