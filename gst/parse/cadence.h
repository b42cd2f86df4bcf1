/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out each picture's time, and which field it is.
 *
 * A picture's time is the last timestamp of the input plus the periods of the pictures since then.
 * In a file, whose only timestamp is the 0 at its start, the time therefore follows from the
 * picture's number alone, and the number from the time at which a seek arrives. */
#pragma once

#include "gst/shared/describe.h"

struct picture_times {
    GstClockTime pts, dts, duration;
};

struct cadence {
    guint64 pictures, seconds; /* This is the rate of frames or of fields; or 0 in 1. */
    gboolean has_video, fields, bottom_first;

    struct picture_times origin; /* This is the last timestamp, or else the start of the file. */
    gboolean origin_is_stamp;
    guint64 count; /* So many pictures, whole or lost, have passed since the origin. */

    gboolean second_field_is_due;
    gboolean fields_come_in_pairs; /* A buffer has held both fields of a frame. */
    struct {
        gboolean known, second;
        GstClockTimeDiff stream_time;
        guint64 pictures_since; /* This counts the field itself. It is 0 after a seek. */
    } last_field;
};

void cadence_init(struct cadence *cadence);

/* Takes the rate and the field order from the output's caps. */
void cadence_set_video(struct cadence *cadence, const GstStructure *video);

/* The input is a file, and goes on with the picture that has this time. */
void cadence_jump_in_file(struct cadence *cadence, GstClockTime time);

/* Another stream follows, whose fields have nothing to do with the last one's. */
void cadence_start_stream(struct cadence *cadence);

/* The input goes on somewhere else, and its timestamps will say where. */
void cadence_start_segment(struct cadence *cadence);

/* If the buffer has a new timestamp, it is that of the next picture. */
void cadence_take_timestamp(struct cadence *cadence, const GstBuffer *buffer);

/* Gives the next picture's times. `ends_buffer` says that no other follows in its input buffer. */
struct picture_times cadence_times(const struct cadence *cadence, gboolean ends_buffer);

/* Flags the next picture as a top or bottom field, if it is a field and upstream has not done so.
 * The buffer has its PTS already, and `discont` says whether anything may be missing before it. */
void cadence_flag_field(struct cadence *cadence, GstBuffer *buffer, const GstSegment *segment,
                        gboolean discont);

/* Counts a picture, whether it was whole or lost. */
void cadence_pass(struct cadence *cadence);
