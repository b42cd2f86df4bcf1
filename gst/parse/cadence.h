/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The times and field flags that the parser works out for pictures that come without them. */
#pragma once

#include "gst/shared/describe.h"

struct cadence {
    GstClockTime period; /* of a frame or field; see video_picture_period() */
    gboolean timed;      /* the input has timestamps, besides the 0 that any source starts with */
    guint lost;          /* pictures dropped since the last that was pushed */
    guint last_field;    /* its flags, or 0 */
    GstClockTime last_field_pts;
};

/* For each picture that is pushed, once it has its DISCONT. */
void cadence_stamp(struct cadence *cadence, GstBuffer *buffer, const GstStructure *video);
