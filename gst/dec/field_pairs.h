/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells which fields belong together, also after some are lost. */
#pragma once

#include <gst/video/video.h>

/* It starts as zeros. */
struct field_pairs {
    GstVideoFieldOrder stated; /* The caps give this, or leave it unknown. */
    GstClockTime period;       /* This is a field's, or GST_CLOCK_TIME_NONE. */

    gboolean has_begun; /* A field has been seen, and the rest describes the last. */
    gboolean was_first, bottom_first;
    GstClockTime time;
};

struct field_place {
    gboolean is_first;     /* It is the earlier of its frame's two fields. */
    gboolean bottom_first; /* This is its frame's order. */
    gboolean completes;    /* It is the partner of the field before it. */
};

/* Takes the order and the rate of fields from a description. */
void field_pairs_describe(struct field_pairs *pairs, const GstStructure *description);

/* Forgets the fields so far. */
void field_pairs_restart(struct field_pairs *pairs);

/* Places the field that comes next. */
struct field_place field_pairs_next(struct field_pairs *pairs, const GstBuffer *field);

/* Gives the order of a buffer that holds both its fields. */
gboolean field_pairs_bottom_first(const struct field_pairs *pairs);
