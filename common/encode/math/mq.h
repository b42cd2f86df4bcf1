/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The MQ arithmetic coder (C.2), which turns a classic block's symbols into its codeword. */
#pragma once

#include "common/codec/classic_codes.h"

/* One more context serves for padding: its symbols change nothing. */
enum { CONTEXT_NONE = STANDARD_CONTEXTS, CONTEXTS };

struct classic_tables {
    /* Each state comes twice, once for each likely decision. An entry has that decision in bit 0,
     * the entries that follow it and the other decision from bits 1 and 8, and Qe from bit 16. */
    uint32_t states[2 * MQ_STATES];
    /* These are the symbols with a decision of 0, by the arguments of significance_context(). */
    uint8_t zero[4][512];
    /* These are the symbols of a positive sign, by the argument of context_of_sign(). */
    uint8_t sign[256];
};

/* A symbol is a byte: a decision in its lowest bit, under its context. */
CODEC_FN uint8_t symbol_of(uint32_t context, uint32_t decision) {
    return (uint8_t)(2 * context + decision);
}

/* Gives the entry of `states` with which a context starts. */
CODEC_FN uint32_t first_state(const uint32_t *states, uint32_t context) {
    return context == CONTEXT_NONE ? 0 : states[2 * (size_t)mq_first_state(context)];
}

/* A carry lies at this place in `low`, less the bits that are free. */
#define MQ_CARRY_BIT 27
#define MQ_HALF 0x8000U

/* So many bits may wait in `low` beyond the standard's register. */
#define MQ_MOST_OVERDUE (63 - MQ_CARRY_BIT)

struct mq {
    uint64_t low;      /* This is the standard's C. */
    uint32_t range;    /* This is A. */
    int32_t free_bits; /* This is CT. From 0 down, bytes are due. */
    uint32_t pending;  /* This is B, the byte that a carry may still reach. */
    int32_t written;   /* The pending byte goes here. The first is a dummy at -1. */
    uint8_t *out;
    int32_t room; /* Bytes beyond it all land on the one after it. */
};

CODEC_FN struct mq mq_open(uint8_t *out, uint32_t room) {
    const struct mq mq = {0, MQ_HALF, 12, 0, -1, out, (int32_t)room};
    return mq;
}

/* Takes what lies above the present byte's bits. */
CODEC_FN uint32_t mq_take_top(struct mq *mq) {
    const int32_t place = MQ_CARRY_BIT - mq->free_bits;
    const uint64_t top = mq->low >> place;
    mq->low -= top << place;
    return (uint32_t)top;
}

/* The byte after 0xFF holds seven bits, and the carry above them. */
CODEC_FN void mq_write_due(struct mq *mq) {
    while (mq->free_bits <= 0) {
        if (mq->pending != 0xFF)
            mq->pending += mq_take_top(mq);
        mq->out[min_i32(mq->written++, mq->room)] = (uint8_t)mq->pending;
        mq->free_bits += mq->pending == 0xFF ? 7 : 8;
        mq->pending = mq_take_top(mq);
    }
}

/* A move is what a symbol does to `low`. */
struct mq_move {
    uint32_t add;
    int32_t shift;
};

/* `context` holds the symbol's context's entry of `states`; see struct classic_tables. */
CODEC_FN struct mq_move mq_narrow(struct mq *mq, const uint32_t *states, uint32_t *context,
                                  uint32_t symbol) {
    const uint32_t state = *context, estimate = state >> 16, rest = mq->range - estimate;
    const bool unlikely = (symbol ^ state) & 1, upper = (rest >= estimate) != unlikely;
    const uint32_t next = states[state >> (unlikely ? 8 : 1) & 127];
    const uint32_t range = upper ? rest : estimate;
    const struct mq_move move = {upper ? estimate : 0, (int32_t)leading_zeros(range) - 16};
    *context = range < MQ_HALF ? next : state;
    mq->range = range << move.shift;
    return move;
}

/* Codes four symbols, lowest byte first, and only then writes bytes: on a GPU, some thread of a
 * warp would have one due after nearly every symbol. A carry may thus be settled earlier than the
 * standard's encoder would, which gives other bytes for the same number. Contexts lie `stride`
 * words apart. */
CODEC_FN void mq_code_four(struct mq *mq, const uint32_t *states, uint32_t *contexts, size_t stride,
                           uint32_t symbols) {
    struct mq_move moves[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const uint32_t symbol = symbols >> 8 * i & 0xFF;
        moves[i] = mq_narrow(mq, states, &contexts[symbol / 2 * stride], symbol);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        /* A shift is at most 15, so the first two always fit. */
        if (i >= 2 && moves[i].shift - mq->free_bits > MQ_MOST_OVERDUE)
            mq_write_due(mq);
        mq->low = (mq->low + moves[i].add) << moves[i].shift;
        mq->free_bits -= moves[i].shift;
    }
    mq_write_due(mq);
}

/* Ends the codeword (C.2.9), and gives its length. */
CODEC_FN uint32_t mq_close(struct mq *mq) {
    const uint64_t ones = mq->low | 0xFFFF;
    mq->low = ones < mq->low + mq->range ? ones : ones - MQ_HALF;
    for (int byte = 0; byte < 2; byte++) {
        mq->low <<= mq->free_bits;
        mq->free_bits = 0;
        mq_write_due(mq);
    }
    if (mq->pending != 0xFF)
        mq->out[min_i32(mq->written++, mq->room)] = (uint8_t)mq->pending;
    return (uint32_t)mq->written;
}

/* A mark records the coder's interval at some moment. */
struct mq_mark {
    uint32_t low;
    int32_t written;
    uint16_t range;
    uint8_t free_bits, pending;
};

CODEC_FN struct mq_mark mq_mark_now(const struct mq *mq) {
    const struct mq_mark mark = {(uint32_t)mq->low, mq->written, (uint16_t)mq->range,
                                 (uint8_t)mq->free_bits, (uint8_t)mq->pending};
    return mark;
}

/* The search below reads the pending byte, four to pass the end of `low`, and two for a carry. */
#define MQ_LOOKAHEAD 7
#define MQ_FRACTION_BITS 24

/* Gives the fewest bytes of the finished codeword that decode all that came before the mark. A
 * decoder reads ones past the end, so those bytes and endless ones must lie in the mark's interval.
 * The last is never 0xFF. */
CODEC_FN uint32_t mq_length_at(struct mq_mark mark, const uint8_t *codeword, uint32_t size) {
    int32_t place = MQ_FRACTION_BITS + MQ_CARRY_BIT - mark.free_bits;
    int64_t low = ((int64_t)mark.pending << place) + ((int64_t)mark.low << MQ_FRACTION_BITS);
    for (int32_t at = mark.written; at < (int32_t)size && place >= 0; at++) {
        const int64_t byte = at < 0 ? 0 : codeword[at], ones = (int64_t)1 << place;
        low -= byte << place;
        if (at >= 0 && byte != 0xFF && low < ones &&
            ones <= low + ((int64_t)mark.range << MQ_FRACTION_BITS))
            return at + 1;
        place -= byte == 0xFF ? 7 : 8;
    }
    return size;
}
