/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/clipping.h"

enum segment_side segment_side_of(const GstSegment *segment, enum picture_part part,
                                  GstClockTime pts, GstClockTime duration) {
    if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(pts))
        return INSIDE_SEGMENT;
    if (GST_CLOCK_TIME_IS_VALID(duration)) {
        const GstClockTime end = pts + (part == PART_FIRST_FIELD ? 2 * duration : duration);
        if (part == PART_SECOND_FIELD)
            pts -= MIN(pts, duration);
        if (pts < segment->start && end <= segment->start)
            return BEFORE_SEGMENT;
    }
    /* A segment of no length still has the picture at its start. */
    return pts >= segment->stop && pts > segment->start ? AFTER_SEGMENT : INSIDE_SEGMENT;
}
