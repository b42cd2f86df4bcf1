/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Essence has no timestamps. Its time is told by how much of its track came before, so a place in
 * the file is of use only together with those counts. */
#pragma once

#include "gst/mxf/demux_contents.h"
#include "gst/mxf/demux_input.h"

#define NO_TRACK G_MAXUINT

struct cursor {
    guint64 place;
    gboolean in_other_stream; /* This partition's essence is another package's. */

    /* The place may be inside a packet of sound or a clip. That has `left` more bytes of `track`.
     */
    guint64 left;
    guint track;

    guint64 passed[MOST_TRACKS]; /* These count packets or a clip's pictures, and bytes of sound. */
};

/* Gives the track whose essence the packet at the cursor is, or NO_TRACK. */
guint cursor_track_of(const struct cursor *cursor, const struct contents *contents,
                      const struct packet *packet);

/* Moves past the packet at the cursor; or, if it is sound or a clip, to its value. */
void cursor_pass(struct cursor *cursor, const struct contents *contents,
                 const struct packet *packet);

/* Moves past so many bytes of those that are left. Only those of sound are counted. */
void cursor_pass_bytes(struct cursor *cursor, const struct contents *contents, guint64 size);

/* Gives the cursor at the start of an edit unit, which is at this place. All tracks must have the
 * same edit rate. */
struct cursor cursor_at_unit(const struct contents *contents, guint64 unit, guint64 place);

/* Gives the time in the file that the track which is furthest on has reached. */
GstClockTime cursor_time(const struct cursor *cursor, const struct contents *contents);

/* Gives the time of a track's next whole frame or sample. It includes the track's lead. */
GstClockTime track_time(const struct stored_track *track, guint64 passed);

GstClockTime frame_time(const struct stored_track *track, guint64 frame);

/* Whether it is known of each track of pictures how many packets make a frame. */
gboolean can_count_frames(const struct contents *contents);
