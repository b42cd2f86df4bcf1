/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out, for each buffer of a stream of fields, which field of its frame it is. */
#pragma once

#include "gst/rtp/payload_header.h"

struct field {
    gboolean is_top;
    gboolean is_first;        /* It is the earlier field of its frame. */
    gboolean completes_frame; /* It is the later field, and the buffer before it was the earlier. */
};

/* This is all zeros before the first field. */
struct field_turns {
    gboolean started;
    struct field last;
    GstClockTime last_pts;
};

/* The order in the caps and the buffer's flags count where there are any. Otherwise the fields take
 * turns. The buffer must have a PTS. */
struct field field_turns_next(struct field_turns *turns, const GstStructure *video,
                              const GstBuffer *buffer);

enum image_type image_type_of_field(struct field field);
