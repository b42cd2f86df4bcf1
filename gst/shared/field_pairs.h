/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells which fields belong together, also after some are lost. */
#pragma once

#include "gst/shared/clipping.h"

#include <gst/video/video.h>

/* It starts as zeros, and needs a description before the first field. */
struct field_pairs {
    /* A receiver sets this. Where fields have no flags, a pause after a whole frame may then mean a
     * lost first field. A sender takes it for its source's jitter. */
    gboolean expects_losses;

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

static inline gboolean field_place_is_bottom(struct field_place place) {
    return place.is_first == place.bottom_first;
}

static inline enum picture_part field_place_part(struct field_place place) {
    return place.is_first ? PART_FIRST_FIELD : PART_SECOND_FIELD;
}

/* Takes the order and the rate of fields from a description. */
void field_pairs_describe(struct field_pairs *pairs, const GstStructure *description);

/* Forgets the fields so far. */
void field_pairs_restart(struct field_pairs *pairs);

/* Places the field that comes next. The order in the caps and the buffer's flags count where there
 * are any. Otherwise the fields take turns. */
struct field_place field_pairs_next(struct field_pairs *pairs, const GstBuffer *field);

/* Gives the order of a buffer that holds both its fields. */
gboolean field_pairs_bottom_first(const struct field_pairs *pairs);
