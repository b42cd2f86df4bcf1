/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/ts_type_finder.h"

#include "gst/ts/packet_splitter.h"
#include "gst/ts/program_finder.h"
#include "gst/ts/track_kinds.h"

/* This is one datagram. A source that pushes may have given little more. */
#define PIECE_SIZE (7 * PACKET_SIZE)

/* Tables repeat within 100 ms, which is this many bytes at over 600 Mbit/s. */
#define LONGEST_SEARCH (8 << 20)

static gboolean demuxer_reads_all(const struct program_finder *finder) {
    struct span entries = finder->pmt.entries;
    guint videos = 0;
    for (struct track_entry entry; pmt_next_entry(&entries, &entry);) {
        const enum track_kind kind = track_kind_of(&entry);
        videos += kind == TRACK_VIDEO;
        if (kind == TRACK_UNKNOWN || videos > 1)
            return FALSE;
    }
    return program_finder_count(finder) == 1;
}

/* Reads up to the first PMT. It stops at once if the bytes are no transport stream. */
static void read_tables(GstTypeFind *find, struct program_finder *finder) {
    struct packet_splitter splitter = {0};
    for (gsize at = 0; at < LONGEST_SEARCH; at += PIECE_SIZE) {
        struct span bytes = {gst_type_find_peek(find, (gint64)at, PIECE_SIZE), PIECE_SIZE};
        if (!bytes.data)
            return;
        guint count = 0;
        for (const guint8 *data; (data = packet_splitter_next(&splitter, &bytes)); count++) {
            struct ts_packet packet;
            if (ts_packet_read(&packet, data) && packet.payload)
                program_finder_add(finder, &packet);
            if (finder->section || finder->passed_over)
                return;
        }
        if (count < PIECE_SIZE / PACKET_SIZE - 1)
            return;
    }
}

static void find_stream(GstTypeFind *find, gpointer unused) {
    struct program_finder finder = {0};
    read_tables(find, &finder);
    if (finder.section && demuxer_reads_all(&finder)) {
        g_autoptr(GstCaps) caps = gst_caps_from_string(JPEG_2000_TS_CAPS ", packetsize=188");
        gst_type_find_suggest(find, GST_TYPE_FIND_MAXIMUM, caps);
    }
    program_finder_clear(&finder);
}

gboolean ts_type_finder_register(GstPlugin *plugin) {
    /* The stock finder is sure of any transport stream, so this one must be asked before it. */
    g_autoptr(GstCaps) caps = gst_caps_from_string(JPEG_2000_TS_CAPS);
    return gst_type_find_register(plugin, "video/mpegts-jpeg2000", GST_RANK_PRIMARY + 1,
                                  find_stream, "ts,mts", caps, NULL, NULL);
}
