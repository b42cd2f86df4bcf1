/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/field_turns.h"

static gboolean is_top(const struct field_turns *turns, const GstBuffer *buffer,
                       gboolean bottom_first) {
    if (GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD))
        return GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF);
    if (turns->last.is_first)
        return !turns->last.is_top;
    return !bottom_first;
}

/* The whole periods from the last field to this one, to the nearest. With no period it is 1. */
static guint64 periods_since_last(const struct field_turns *turns, const GstBuffer *buffer) {
    const GstClockTime period = GST_BUFFER_DURATION(buffer);
    if (!turns->started || !period || !GST_CLOCK_TIME_IS_VALID(period))
        return 1;
    const GstClockTimeDiff step = GST_CLOCK_DIFF(turns->last_pts, GST_BUFFER_PTS(buffer));
    return ((guint64)ABS(step) + period / 2) / period;
}

struct field field_turns_next(struct field_turns *turns, const GstStructure *video,
                              const GstBuffer *buffer) {
    g_assert(GST_BUFFER_PTS_IS_VALID(buffer));
    const gboolean top_first = field_is(video, "field-order", "top-field-first");
    const gboolean bottom_first = field_is(video, "field-order", "bottom-field-first");
    const guint64 periods = periods_since_last(turns, buffer);
    const struct field last = turns->last;

    struct field field = {.is_top = is_top(turns, buffer, bottom_first)};
    const gboolean may_be_partner = last.is_first && field.is_top != last.is_top;
    if (top_first || bottom_first) {
        field.is_first = field.is_top == top_first;
    } else if (turns->started && (GST_BUFFER_IS_DISCONT(buffer) || periods > 1)) {
        /* A lost field is no change of order. */
        const gboolean was_top_first = last.is_top == last.is_first;
        field.is_first = field.is_top == was_top_first;
    } else {
        field.is_first = !may_be_partner;
    }
    /* A second field of the next frame would be three periods away. */
    field.completes_frame = may_be_partner && !field.is_first && periods < 3;

    *turns = (struct field_turns){TRUE, field, GST_BUFFER_PTS(buffer)};
    return field;
}

enum image_type image_type_of_field(struct field field) {
    if (field.is_first)
        return field.is_top ? IMAGE_FIRST_FIELD_TOP : IMAGE_FIRST_FIELD_BOTTOM;
    return field.is_top ? IMAGE_SECOND_FIELD_TOP : IMAGE_SECOND_FIELD_BOTTOM;
}
