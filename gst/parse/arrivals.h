/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers the input's buffers until the parser reaches their first bytes. GstBaseParse joins
 * them, and what it keeps of their times, flags and metas depends on the sizes of the chunks. */
#pragma once

#include "gst/parse/cadence.h"

/* It starts as zeros. */
struct arrivals {
    GQueue waiting;
    gsize waiting_size;
    GstBuffer *reached; /* This has the metadata of the buffer that was reached last. */
    gboolean used;      /* A picture has started in that buffer already. */
};

void arrivals_add(struct arrivals *arrivals, GstBuffer *buffer);

/* Goes on to the byte that is `left` bytes before the end of the input so far. The cadence gets the
 * timestamp of each buffer that starts there or earlier. */
void arrivals_reach(struct arrivals *arrivals, gsize left, struct cadence *cadence);

/* Gives an empty buffer for a picture that starts at the byte last reached. The first picture of an
 * input buffer gets its metas and its field's flags, and every picture gets its other flags. */
GstBuffer *arrivals_start_picture(struct arrivals *arrivals);

void arrivals_clear(struct arrivals *arrivals);
