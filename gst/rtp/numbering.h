/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows one sender's sequence numbers.
 *
 * RFC 9828 extends RTP's 16 bits with the 8 bits of ESEQ. But rtpmux, rtpulpfecenc and their like
 * renumber the 16 bits and know nothing of ESEQ, which then steps at another packet than the one at
 * which the 16 bits wrap. So all 24 bits are trusted only once they have been seen to agree. */
#pragma once

#include "gst/rtp/received_packet.h"

enum numbering_kind { NUMBERING_UNKNOWN, NUMBERING_ORIGINAL, NUMBERING_REWRITTEN };

struct numbering {
    enum numbering_kind kind;

    /* These are from the last packet that was taken. */
    guint16 sequence;
    guint8 high_sequence;
    guint32 timestamp;

    /* Fillers are packets that take a number but carry no video. These are the ones that have come
     * since the last packet was taken. */
    guint fillers;
    guint16 last_filler;
};

void numbering_start(struct numbering *numbering, const struct received_packet *packet);

/* How many packets after the last one taken this one was sent. It is 1 for the very next, and 0 or
 * less for an old one. */
gint32 numbering_distance(const struct numbering *numbering, const struct received_packet *packet);

/* How many of the packets up to one at this distance, which is positive, have not come. */
guint numbering_missing(const struct numbering *numbering, gint32 distance);

void numbering_take(struct numbering *numbering, const struct received_packet *packet);

/* Returns false if the filler is old, or too far ahead to count. */
gboolean numbering_take_filler(struct numbering *numbering, guint16 sequence);
