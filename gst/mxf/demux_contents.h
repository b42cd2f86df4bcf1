/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Collects the metadata of a file's header, and works out which tracks the file has. */
#pragma once

#include "gst/mxf/local_set.h"

#include <gst/audio/audio.h>

#define MOST_TRACKS 128

/* A longer packet of metadata or of an index is not read. */
#define LARGEST_SET (1 << 20)

struct stored_track {
    guint32 number; /* This ends the key of its packets. */
    struct ratio edit_rate;
    GstClockTime lead; /* So much of it is stored before the file's time 0. */
    gboolean is_clip;  /* All of it may be in one packet. */

    /* These are for pictures. */
    GstStructure *video; /* This is what the descriptor tells. It is NULL for sound. */
    struct ratio frame_rate;
    guint64 frames;          /* The header claims so many, or it is 0. */
    guint packets_per_frame; /* This is 1 or 2; or 0 until the first picture has told. */
    gboolean shows_second_field_first;

    /* These are for sound. */
    GstAudioInfo sound; /* Its positions are in the file's order. */
};

struct start_timecode {
    guint frames_per_second; /* This is 0 if the file has no timecode. */
    guint64 frames;
    gboolean drops_frames;
};

struct contents {
    struct stored_track *tracks;
    guint count;
    guint left_out;     /* So many tracks of pictures or sound cannot be read. */
    gboolean is_edited; /* The file asks for more than playing its tracks as they are stored. */
    guint32 essence_stream, index_stream; /* Each is 0 if the header does not say. */
    GstClockTime duration;                /* This is GST_CLOCK_TIME_NONE if it does not say. */
    struct start_timecode timecode;
};

/* It starts as zeros, but for the partition. */
struct header_sets {
    struct partition partition;
    GHashTable *primer;
    GPtrArray *sets;
    GHashTable *by_id;
    gsize size;
};

/* Whether header_sets_add() has a use for such a packet. */
gboolean header_sets_want(const struct klv *klv);

/* Is false if the header has grown beyond any real one. */
gboolean header_sets_add(struct header_sets *header, struct ul key, GBytes *value);

void header_sets_clear(struct header_sets *header);

/* Finds the tracks of JPEG 2000 and PCM. There may be none. */
void contents_read(struct contents *contents, const struct header_sets *header);
void contents_clear(struct contents *contents);

gboolean wraps_as(struct ul label, enum key wrapping);

/* Whether this label says that frames or fields of JPEG 2000 have a packet each, or PCM has. */
gboolean wraps_pictures(struct ul label);
gboolean wraps_sound_frames(struct ul label);

gboolean is_atom_pattern(struct ul pattern);

/* Whether this operational pattern plays one package from start to end. */
gboolean is_plain_pattern(struct ul pattern);
