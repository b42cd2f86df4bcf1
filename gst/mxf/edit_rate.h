/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* MXF counts time in edit units, such as frames or samples. These functions go between such counts
 * and GStreamer's times, for the writers and the demuxer alike. */
#pragma once

#include "gst/mxf/local_set.h"

#include <gst/video/video.h>

/* Gives the time at which this unit starts, rounded down. */
static inline GstClockTime time_of_unit(guint64 unit, struct ratio rate) {
    return gst_util_uint64_scale(unit, rate.denominator * GST_SECOND, rate.numerator);
}

/* Gives the last unit whose time_of_unit() is not after this time. */
static inline guint64 unit_at_time(GstClockTime time, struct ratio rate) {
    return gst_util_uint64_scale_ceil(time + 1, rate.numerator, rate.denominator * GST_SECOND) - 1;
}

/* Gives the count of frames in a second of timecode, such as 30 at 29.97 frames a second. */
static inline guint timecode_base(const GstVideoTimeCode *timecode) {
    return gst_util_uint64_scale_ceil(timecode->config.fps_n, 1, timecode->config.fps_d);
}

static inline gboolean timecode_drops_frames(const GstVideoTimeCode *timecode) {
    return (timecode->config.flags & GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME) != 0;
}
