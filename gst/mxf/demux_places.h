/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Knows where in the file reading can go on: from the index if the file is pulled and has one that
 * fits, and from landmarks that are noted on the way. */
#pragma once

#include "gst/mxf/demux_cursor.h"

struct known_places {
    struct file_input *input;
    const struct contents *contents;
    GArray *units; /* This is the index. It is NULL until it is first needed. */

    /* These are under the lock, since a seek in a pushed file looks at them from its own thread. */
    GMutex lock;
    GArray *landmarks;    /* These are cursors, in order. The first is just after the header. */
    GstClockTime spacing; /* They are at least this far apart. It grows, so that they stay few. */
};

void places_start(struct known_places *places, const struct cursor *first);
void places_clear(struct known_places *places);

/* Offers the cursor, which has reached this time, as a landmark. */
void places_note(struct known_places *places, const struct cursor *cursor, GstClockTime time);

/* Gives the last known place at which no track has passed this time. */
struct cursor places_before(struct known_places *places, GstClockTime time);

/* Moves the cursor to the next edit unit that the index has, and is false if it has none. */
gboolean places_find_next_unit(struct known_places *places, struct cursor *cursor);

/* Finds the duration of a pulled file whose header does not tell it. That of a clip of pictures
 * stays unknown. */
GstFlowReturn places_measure(struct known_places *places, GstClockTime *duration);
