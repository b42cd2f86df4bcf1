/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/demux_cursor.h"

#include "gst/mxf/edit_rate.h"

/* A track may have no number. It then has the packets of its kind, which the first byte tells. */
static gboolean has_number(const struct stored_track *track, guint32 number) {
    if (track->number)
        return number == track->number;
    return number >> 24 == (track->video ? PICTURE_ESSENCE : SOUND_ESSENCE);
}

guint cursor_track_of(const struct cursor *cursor, const struct contents *contents,
                      const struct packet *packet) {
    const guint32 number = essence_track_number(packet->klv.key);
    for (guint i = 0; number && !cursor->in_other_stream && i < contents->count; i++) {
        if (has_number(&contents->tracks[i], number))
            return i;
    }
    return NO_TRACK;
}

void cursor_pass(struct cursor *cursor, const struct contents *contents,
                 const struct packet *packet) {
    const guint track = cursor_track_of(cursor, contents, packet);
    const guint32 stream = packet->partition.essence_stream;
    cursor->place = packet->end;
    if (packet->partition.kind) {
        cursor->in_other_stream =
            stream && contents->essence_stream && stream != contents->essence_stream;
    } else if (track != NO_TRACK && contents->tracks[track].video &&
               !contents->tracks[track].is_clip) {
        cursor->passed[track]++;
    } else if (track != NO_TRACK) {
        cursor->place = packet->value;
        cursor->left = packet->klv.size;
        cursor->track = track;
    }
}

void cursor_pass_bytes(struct cursor *cursor, const struct contents *contents, guint64 size) {
    g_assert(size <= cursor->left);
    cursor->place += size;
    cursor->left -= size;
    if (!contents->tracks[cursor->track].video)
        cursor->passed[cursor->track] += size;
}

/* Where a unit has no whole number of samples, writers give each the nearest. */
struct cursor cursor_at_unit(const struct contents *contents, guint64 unit, guint64 place) {
    struct cursor cursor = {.place = place};
    for (guint i = 0; i < contents->count; i++) {
        const struct stored_track *track = &contents->tracks[i];
        const struct ratio rate =
            track->video ? track->frame_rate : (struct ratio){track->sound.rate, 1};
        const guint64 times = (guint64)rate.numerator * track->edit_rate.denominator;
        const guint64 per = (guint64)rate.denominator * track->edit_rate.numerator;
        if (track->video)
            cursor.passed[i] = gst_util_uint64_scale(unit * track->packets_per_frame, times, per);
        else
            cursor.passed[i] = gst_util_uint64_scale_round(unit, times, per) * track->sound.bpf;
    }
    return cursor;
}

GstClockTime frame_time(const struct stored_track *track, guint64 frame) {
    return time_of_unit(frame, track->frame_rate);
}

GstClockTime track_time(const struct stored_track *track, guint64 passed) {
    if (track->video)
        return frame_time(track, track->packets_per_frame == 2 ? (passed + 1) / 2 : passed);
    return gst_util_uint64_scale(passed / track->sound.bpf, GST_SECOND, track->sound.rate);
}

GstClockTime cursor_time(const struct cursor *cursor, const struct contents *contents) {
    GstClockTime latest = 0;
    for (guint i = 0; i < contents->count; i++) {
        const struct stored_track *track = &contents->tracks[i];
        const GstClockTime time = MIN(track_time(track, cursor->passed[i]), G_MAXINT64 / 2);
        latest = MAX(latest, time - MIN(time, track->lead));
    }
    return latest;
}

gboolean can_count_frames(const struct contents *contents) {
    for (guint i = 0; i < contents->count; i++) {
        if (contents->tracks[i].video && !contents->tracks[i].packets_per_frame)
            return FALSE;
    }
    return TRUE;
}
