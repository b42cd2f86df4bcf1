/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The packets of a transport stream (H.222.0, 2.4.3). Each has a PID, which names its track or its
 * table. A track is a series of PES packets, each of which is spread over many of these. */
#pragma once

#include "common/codec/markers.h"
#include "gst/shared/big_endian.h"
#include "gst/shared/ticks.h"

#include <gst/gst.h>

#define TS_CAPS "video/mpegts, systemstream=true"

#define PACKET_SIZE 188
#define PACKET_ROOM 184 /* This is what the header leaves. */
#define SYNC_BYTE 0x47
#define COUNTER_MASK 15

#define PID_PAT 0
#define PID_NULL 0x1FFF
#define PID_COUNT 0x2000

/* This marks the private data that only these elements write and read. */
#define OWN_MARK "HTJK"
#define MARK_SIZE 4

/* Time stamps count ticks of 90 kHz in 33 bits. The PCR, which tells the sender's clock, adds
 * 300ths of a tick. */
#define TICKS_WRAP (G_GINT64_CONSTANT(1) << 33)
#define PCR_PER_TICK 300

/* Gives the distance from one time stamp to another, the short way round. */
static inline gint64 ticks_between(gint64 from, gint64 to) {
    return ((to - from + TICKS_WRAP / 2) & (TICKS_WRAP - 1)) - TICKS_WRAP / 2;
}

struct ts_packet {
    guint pid, counter;
    gboolean starts_unit; /* A PES packet or a section starts in it. */
    gboolean scrambled;
    gboolean discontinuous; /* The sender has broken the counter or the clock on purpose. */
    gboolean has_pcr, has_checksum;
    gint64 pcr; /* This is in ticks. */
    guint64 checksum;
    const guint8 *payload; /* It is NULL if there is none, and the counter then does not advance. */
    gsize size;
};

/* Is false if the packet is malformed, or flagged as damaged. */
gboolean ts_packet_read(struct ts_packet *packet, const guint8 *data);

/* The counter misses the loss of 16 packets, so the last packet of each PES packet has a checksum
 * of all its bytes, as private data. That leaves it this much room. */
#define LAST_PACKET_ROOM 167

/* Adds one packet's payload to a checksum, which starts as 0. */
guint64 checksum_add(guint64 checksum, const guint8 *payload, gsize size);

/* Writes all but the payload, which is the last `size` bytes. */
void ts_packet_write(guint8 *data, const struct ts_packet *packet);

/* Writes a packet that has only a PCR, which counts 300ths of a tick. */
void ts_packet_write_pcr(guint8 *data, const struct ts_packet *packet, guint64 pcr);

void ts_packet_write_null(guint8 *data);

/* ---- The header of a PES packet (2.4.3.6) ---- */

#define PES_HEADER_SIZE 14 /* This is with a time stamp and nothing else. */
#define PES_MOST_PAYLOAD (0xFFFF - 8)
#define NO_TICKS (-1)

struct pes_header {
    gsize size;       /* The payload starts here. */
    gsize total_size; /* It is 0 if the header does not say. */
    gint64 pts;       /* It is in ticks, or NO_TICKS. */
};

enum pes_reading { PES_READ, PES_INCOMPLETE, PES_MALFORMED };

enum pes_reading pes_header_read(struct pes_header *header, const guint8 *data, gsize size);

/* A `payload_size` of 0 leaves the length open, as video does. */
GBytes *pes_header_new(GstClockTime pts, gsize payload_size);
