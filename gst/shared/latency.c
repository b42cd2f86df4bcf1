/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/latency.h"

#include "gst/shared/describe.h"

void latency_restart(struct latency *latency, const GstVideoInfo *info, guint depth) {
    g_assert(depth > 0);
    GstClockTime period = GST_SECOND / ASSUMED_FRAME_RATE;
    if (info->fps_n > 0)
        period = MAX(gst_util_uint64_scale_ceil(GST_SECOND, info->fps_d, info->fps_n), 1);
    *latency = (struct latency){
        .minimum = period, .maximum = depth * period, .period = period, .frames_to_skip = depth};
}

gboolean latency_observe(struct latency *latency, GstClockTime took) {
    g_assert(latency->period > 0);
    if (latency->frames_to_skip > 0) {
        latency->frames_to_skip--;
        return FALSE;
    }
    const GstClockTime needed =
        MIN((took / latency->period + 1) * latency->period, latency->maximum);
    if (needed <= latency->minimum)
        return FALSE;
    latency->minimum = needed;
    return TRUE;
}
