/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a file a packet at a time: first its header, and then its essence. All of this belongs to
 * the streaming thread, unless a member says otherwise. */
#pragma once

#include "gst/mxf/demux_pads.h"
#include "gst/mxf/demux_places.h"

enum reading_stage {
    READING_HEADER,
    READING_ESSENCE,
    READING_AFTER_DAMAGE, /* It is looking for the next packet. */
    READING_FOOTER,
    READING_REFUSED, /* An error has been posted. */
};

struct mxf_reader {
    _Atomic guint max_frame_size;
    _Atomic GstClockTime duration; /* This is GST_CLOCK_TIME_NONE if it is not known. */

    struct file_input input;
    struct header_sets header;
    struct contents contents;
    struct known_places places;
    struct track_pads pads;

    enum reading_stage stage;
    struct cursor cursor;
    guint clip_window; /* So many bytes of a clip are read in the hope of a whole picture. */
    gboolean has_measured;
    gboolean must_move;      /* The next step finds the place for a new segment. */
    gboolean has_lost_count; /* Damage has hidden an unknown number of frames. */
};

/* Makes ready for the start of a file. It removes the pads of any earlier one. */
void mxf_reader_reset(struct mxf_reader *reader);

/* Goes on in a new segment; from this cursor, or with NULL from wherever suits the segment. */
void mxf_reader_move(struct mxf_reader *reader, const GstSegment *segment,
                     const struct cursor *cursor);

/* Does a little more. The result is FLOW_NEED_MORE if it must wait for pushed bytes, and
 * GST_FLOW_EOS at the end of the segment or of the file. If that is the fault of the file, it has
 * posted a warning; or it has posted an error, and the result is GST_FLOW_ERROR. */
GstFlowReturn mxf_reader_step(struct mxf_reader *reader);
