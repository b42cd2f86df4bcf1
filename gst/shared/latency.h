/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The latency of an element in which no frame waits for a later one. It is the time that the work
 * on a frame takes, in whole frame periods, and no more than `async-depth` of them if the element
 * keeps up at all. */
#pragma once

#include <gst/video/video.h>

struct latency {
    GstClockTime minimum, maximum; /* The element reports these. */
    GstClockTime period;
    guint frames_to_skip;
};

/* Starts again from one period. The first `depth` frames allocate memory, and will not count. */
void latency_restart(struct latency *latency, const GstVideoInfo *info, guint depth);

/* Notes how long a frame took, and tells whether that has raised the minimum. */
gboolean latency_observe(struct latency *latency, GstClockTime took);
