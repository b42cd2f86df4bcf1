/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/file_search.h"

#include "gst/ts/packet_splitter.h"

#define PIECE_SIZE (1 << 16)

/* The last frame is sought no further from the end than this. */
#define LONGEST_TAIL (1 << 28)

static gint64 frame_stamp(const struct searched_file *file, const guint8 *data) {
    struct ts_packet packet;
    struct pes_header header;
    if (!ts_packet_read(&packet, data) || packet.pid != file->video_pid || !packet.starts_unit ||
        pes_header_read(&header, packet.payload, packet.size) != PES_READ)
        return NO_TICKS;
    return header.pts;
}

/* Reads the frames that start between the places, up to the first that is later than `ticks`. */
static struct neighbours read_frames(const struct searched_file *file, guint64 from, guint64 to,
                                     gint64 ticks) {
    struct packet_splitter splitter = {0};
    struct neighbours found = {NO_FRAME, NO_FRAME};
    for (; from < to && found.later == NO_FRAME; from += PIECE_SIZE) {
        g_autoptr(GstBuffer) piece = NULL;
        GstMapInfo map;
        if (gst_pad_pull_range(file->sink, from, PIECE_SIZE, &piece) != GST_FLOW_OK ||
            !gst_buffer_map(piece, &map, GST_MAP_READ))
            break;
        struct span bytes = {map.data, map.size};
        for (const guint8 *packet;
             found.later == NO_FRAME && (packet = packet_splitter_next(&splitter, &bytes));) {
            const gint64 stamp = frame_stamp(file, packet);
            if (stamp == NO_TICKS)
                continue;
            const gint64 frame = ticks_between(file->first_pts, stamp);
            if (frame <= ticks)
                found.earlier = frame;
            else
                found.later = frame;
        }
        gst_buffer_unmap(piece, &map);
    }
    return found;
}

gint64 file_search_length(const struct searched_file *file) {
    for (guint64 tail = PIECE_SIZE; tail <= LONGEST_TAIL; tail *= 2) {
        const guint64 from = file->size - MIN(tail, file->size);
        const gint64 last = read_frames(file, from, file->size, G_MAXINT64).earlier;
        if (last != NO_FRAME)
            return last;
    }
    return -1;
}

guint64 file_search_place(const struct searched_file *file, gint64 ticks) {
    guint64 early = 0, late = file->size;
    while (late - early > PIECE_SIZE) {
        const guint64 middle = early + (late - early) / 2;
        const gint64 first = read_frames(file, middle, late, G_MININT64).later;
        if (first != NO_FRAME && first <= ticks)
            early = middle;
        else
            late = middle;
    }
    return early;
}

struct neighbours file_search_neighbours(const struct searched_file *file, gint64 ticks) {
    return read_frames(file, file_search_place(file, ticks), file->size, ticks);
}
