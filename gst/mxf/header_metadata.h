/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the sets that describe a file of operational pattern 1a: a material package that plays the
 * whole of one file package. */
#pragma once

#include "gst/mxf/local_set.h"

#include <gst/video/video.h>

/* A file has one essence stream, and one index of it. */
enum { ESSENCE_STREAM = 1, INDEX_STREAM = 2 };

struct track_plan {
    struct local_set *descriptor; /* This is NULL if there is no such track. */
    enum key wrapping;
};

struct file_plan {
    struct id id; /* This is the file package's. */
    struct track_plan picture, sound;
    struct ratio rate;                /* A file has so many edit units a second. */
    const GstVideoTimeCode *timecode; /* A file with pictures needs the first one's. */
};

/* Gives the number in the keys of a track's essence. */
guint32 track_number(const struct track_plan *track);

/* Lists the file's wrappings, and ends the list with KEY_UNKNOWN. */
#define WRAPPINGS_SIZE 4
void file_plan_wrappings(const struct file_plan *plan, enum key wrappings[WRAPPINGS_SIZE]);

/* Makes the preface, which owns all other sets. It takes the plan's descriptors, and completes
 * them.
 */
struct local_set *preface_new(const struct file_plan *plan);

/* States the length in edit units, which is unknown at first, in the set and all that it owns. */
void metadata_put_length(struct local_set *set, guint64 length);
