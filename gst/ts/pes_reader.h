/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Collects the PES packets of one track, and gives up any that may not be whole. */
#pragma once

#include "gst/ts/frame_header.h"
#include "gst/ts/sender_clock.h"

/* This is a whole PES packet. */
struct pes {
    struct span payload;
    gint64 pts;         /* It is in ticks, or NO_TICKS. */
    GstClockTime time;  /* This is its running time, if it has a stamp. */
    guint jumps;        /* The sender's clock had jumped so often. */
    GstClockTime began; /* Its header came at this time of gst_util_get_timestamp(). */
};

/* It starts as zeros, but for the first three fields. */
struct pes_reader {
    struct sender_clock *clock;
    gboolean is_video;
    gsize limit; /* A payload may have this many bytes. */

    gboolean has_last;
    guint8 last[PACKET_SIZE]; /* This is the last transport packet. */
    guint last_jumps;

    enum { PES_BETWEEN, PES_OPEN, PES_GIVEN_UP } state;
    GByteArray *bytes;
    gboolean has_header;
    struct pes_header header;
    struct pes pes;
    guint64 checksum;
    gboolean expects_checksum;
};

void pes_reader_clear(struct pes_reader *self);

/* Each call gives a verdict. A reader that has given up says nothing until the next PES packet. */
struct pes_verdict {
    const struct pes *whole; /* This is valid until the next call, or NULL. */
    const char *fault;       /* This says why a packet was given up, or is NULL. */
    gboolean is_loss;        /* The fault is the link's, and not the sender's. */
};

enum continuity { CONTINUITY_KEPT, CONTINUITY_COPY, CONTINUITY_BROKEN, CONTINUITY_RESTARTED };

/* A transport packet with a payload goes through these three in turn. First comes its counter. */
enum continuity pes_reader_follow(struct pes_reader *self, const struct ts_packet *packet,
                                  const guint8 *data);

/* Then, if it starts a PES packet, the last one ends. So it does at the end of the stream. */
struct pes_verdict pes_reader_end(struct pes_reader *self);

/* Last comes its payload. */
struct pes_verdict pes_reader_add(struct pes_reader *self, const struct ts_packet *packet);

/* Says that transport packets were lost, which may have been this track's. */
struct pes_verdict pes_reader_lose(struct pes_reader *self);
