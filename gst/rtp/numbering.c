/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/numbering.h"

/* The 16 bits wrap after this many packets. */
#define WRAP 65536
/* No link sends that many packets in less time than this, in units of the RTP clock. */
#define QUICKEST_WRAP (TICKS_PER_SECOND / 10)
/* A number this close to the last is taken at its word. One that is farther may have wrapped. */
#define NEARBY 64

void numbering_start(struct numbering *numbering, const struct received_packet *packet) {
    *numbering = (struct numbering){.sequence = packet->sequence,
                                    .high_sequence = packet->header.high_sequence,
                                    .timestamp = packet->timestamp,
                                    .last_filler = packet->sequence};
}

/* The steps from the last packet taken to another, as each of their fields tells it. */
struct steps {
    gint32 by_16_bits, by_24_bits, high, time;
};

static struct steps steps_to(const struct numbering *numbering,
                             const struct received_packet *packet) {
    struct steps steps = {
        .by_16_bits = (gint16)(packet->sequence - numbering->sequence),
        .high = (packet->header.high_sequence - numbering->high_sequence + 384) % 256 - 128,
        .time = (gint32)(packet->timestamp - numbering->timestamp),
    };
    steps.by_24_bits = steps.high * WRAP + packet->sequence - numbering->sequence;
    return steps;
}

static gboolean trusts_24_bits(enum numbering_kind kind, const struct steps *steps) {
    const gboolean agree = steps->by_16_bits == steps->by_24_bits;
    if (agree && ABS(steps->by_16_bits) <= NEARBY)
        return TRUE;
    if (kind == NUMBERING_REWRITTEN)
        return FALSE;
    if (ABS(steps->high) > 1)
        return TRUE;
    if (kind == NUMBERING_UNKNOWN && agree)
        return steps->by_24_bits < 0 || steps->time >= 0;
    if (kind == NUMBERING_UNKNOWN)
        return steps->by_24_bits > 0 && steps->time > QUICKEST_WRAP;
    /* Renumbering may begin at any time. It shows as a wrap that leaves ESEQ as it was. */
    const gboolean wrapped_alone = steps->by_16_bits > 0 && steps->high == 0 && steps->time >= 0;
    return agree || !wrapped_alone;
}

gint32 numbering_distance(const struct numbering *numbering, const struct received_packet *packet) {
    const struct steps steps = steps_to(numbering, packet);
    if (trusts_24_bits(numbering->kind, &steps))
        return steps.by_24_bits;
    if (ABS(steps.high) > 1)
        return steps.high * WRAP + steps.by_16_bits;

    /* The distance is the shortest that the 16 bits allow, in the direction that ESEQ shows, or
     * else the timestamp. */
    const gint32 direction = steps.high ? steps.high : steps.time;
    if (direction > 0 && steps.by_16_bits <= 0)
        return steps.by_16_bits + WRAP;
    if (direction < 0 && steps.by_16_bits > 0)
        return steps.by_16_bits - WRAP;
    return steps.by_16_bits;
}

guint numbering_missing(const struct numbering *numbering, gint32 distance) {
    g_assert(distance > 0);
    /* A filler that has overtaken this packet fills no place before it. */
    const gboolean fillers_are_between =
        (guint16)(numbering->last_filler - numbering->sequence) < distance;
    return distance - 1 - (fillers_are_between ? numbering->fillers : 0);
}

void numbering_take(struct numbering *numbering, const struct received_packet *packet) {
    const struct steps steps = steps_to(numbering, packet);
    const gint32 distance = numbering_distance(numbering, packet);
    enum numbering_kind kind = numbering->kind;
    if (kind == NUMBERING_REWRITTEN || distance != steps.by_24_bits)
        kind = NUMBERING_REWRITTEN;
    else if (distance != steps.by_16_bits)
        kind = NUMBERING_UNKNOWN; /* What looked like a long outage may have been renumbering. */
    else if (distance == 1 && steps.high == 1)
        kind = NUMBERING_ORIGINAL;
    numbering_start(numbering, packet);
    numbering->kind = kind;
}

gboolean numbering_take_filler(struct numbering *numbering, guint16 sequence) {
    const guint16 step = sequence - numbering->last_filler;
    if (step == 0 || step > NEARBY)
        return FALSE;
    numbering->fillers++;
    numbering->last_filler = sequence;
    return TRUE;
}
