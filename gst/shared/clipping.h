/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells whether a coded picture belongs to a segment. */
#pragma once

#include <gst/gst.h>

enum picture_part { PART_WHOLE_FRAME, PART_FIRST_FIELD, PART_SECOND_FIELD };

enum segment_side { INSIDE_SEGMENT, BEFORE_SEGMENT, AFTER_SEGMENT };

/* A decoder needs both fields of a frame that the segment's edge cuts, so a field is judged by its
 * frame's times. `pts` and `duration` are the picture's own. What cannot be judged, for want of
 * either or of a segment that counts time, is inside. */
enum segment_side segment_side_of(const GstSegment *segment, enum picture_part part,
                                  GstClockTime pts, GstClockTime duration);
