/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a classic block's segments: through the MQ decoder (C.3), or as raw bits (D.6). A segment
 * is first joined from its pieces and freed of stuffing, so that a decision needs no branch. */
#pragma once

#include "common/codec/classic_codes.h"
#include "common/decode/math/pass_tasks.h"

/* A context holds Qe in its top half, then the place of its state's successors in bytes, and the
 * likely decision in bit 0. */
#define CONTEXT_ESTIMATE 0xFFFF0000U
#define CONTEXT_SUCCESSORS 0x0000FFF8U

struct __attribute__((aligned(8))) mq_successors {
    uint32_t after_likely, after_unlikely;
};

/* A plain word has the next 31 bits, highest first. Its top bit is a carry into the word before,
 * which the byte after 0xFF may hold. */
#define PLAIN_WORD_BITS 31
#define PLAIN_ONES 0x7FFFFFFFU

/* A byte over this, after 0xFF, makes a marker, and only ones are read from there on. */
#define MOST_AFTER_FULL_BYTE 0x8F

/* Joins the pieces before pass `end_pass`. Gives the last word, which stands for all after it. */
CODEC_FN uint32_t *join_segment(struct piece_source *source, uint32_t end_pass, bool raw,
                                uint32_t *plain) {
    uint64_t bits = 0;
    uint32_t count = 0, before = 0;
    bool ended = false;
    while (source->next != NO_PIECE && source->pieces[source->next].first_pass < end_pass) {
        const struct piece_task piece = source->pieces[source->next];
        const uint8_t *bytes = (const uint8_t *)(source->input + piece.bytes);
        source->next = piece.next;
        for (uint32_t i = 0; i < piece.size; i++) {
            const uint32_t byte = bytes[i], stuffed = before == 0xFF;
            ended |= stuffed && byte > MOST_AFTER_FULL_BYTE;
            if (ended)
                break;
            bits = (bits << (8 - stuffed)) + (stuffed && raw ? byte & 0x7F : byte);
            count += 8 - stuffed;
            before = byte;
            if (count >= PLAIN_WORD_BITS) {
                count -= PLAIN_WORD_BITS;
                *plain++ = (uint32_t)(bits >> count);
                bits &= (1U << count) - 1;
            }
        }
    }
    plain[0] = (uint32_t)(bits << (PLAIN_WORD_BITS - count)) | PLAIN_ONES >> count;
    plain[1] = PLAIN_ONES;
    return plain + 1;
}

struct mq_decoder {
    uint64_t code;     /* The top 16 bits are Chigh. */
    uint32_t interval; /* The top 16 bits are A. */
    int32_t spare;     /* So many bits are ready below Chigh. */
    const uint32_t *words;
    uint32_t next_word, last_word;
    uint32_t word_ahead; /* It is loaded long before it is needed. */
    uint32_t *contexts;
    const struct mq_successors *successors;
};

CODEC_FN void pass_bits(struct mq_decoder *mq, uint32_t count) {
    mq->code <<= count;
    mq->spare -= (int32_t)count;
    if (__builtin_expect(mq->spare >= 0, true))
        return;
    mq->code += (uint64_t)mq->word_ahead << (48 - PLAIN_WORD_BITS - mq->spare);
    mq->spare += PLAIN_WORD_BITS;
    mq->word_ahead = mq->words[min_u32(mq->next_word++, mq->last_word)];
}

#define LEAST_INTERVAL 0x80000000U

/* Chigh starts as a zero and the first 15 bits (Figure C.20). */
CODEC_FN void start_segment(struct mq_decoder *mq, const uint32_t *words, const uint32_t *last) {
    mq->words = words;
    mq->word_ahead = words[0];
    mq->next_word = 1;
    mq->last_word = (uint32_t)(last - words);
    mq->interval = LEAST_INTERVAL;
    mq->code = 0;
    mq->spare = 0;
    pass_bits(mq, 15);
}

CODEC_FN uint32_t take_raw_bit(struct mq_decoder *mq) {
    const uint32_t bit = mq->code >> 62 & 1;
    pass_bits(mq, 1);
    return bit;
}

/* Chooses between two values. A CPU's compiler would make a branch of this, and no decision can be
 * predicted. */
CODEC_FN uint32_t choose(bool first, uint32_t if_first, uint32_t otherwise) {
#ifdef __CUDACC__
    return first ? if_first : otherwise;
#else
    return otherwise ^ ((if_first ^ otherwise) & -(uint32_t)first);
#endif
}

/* Figures C.15 to C.18. The lower part of the interval has the size Qe, and stands for the unlikely
 * decision unless it is the larger part. */
CODEC_FN uint32_t take_decision(struct mq_decoder *mq, uint32_t context) {
    const uint32_t state = mq->contexts[context], estimate = state & CONTEXT_ESTIMATE;
    const struct mq_successors next =
        *(const struct mq_successors *)((const uint8_t *)mq->successors +
                                        (state & CONTEXT_SUCCESSORS));
    const uint32_t upper = mq->interval - estimate;
    const bool in_lower = (uint32_t)(mq->code >> 32) < estimate;
    const bool unlikely = in_lower != (upper < estimate);
    const uint32_t interval = choose(in_lower, estimate, upper);
    const uint32_t doublings = leading_zeros(interval);
    mq->contexts[context] = choose(unlikely, next.after_unlikely,
                                   choose(interval < LEAST_INTERVAL, next.after_likely, state));
    mq->code -= (uint64_t)choose(in_lower, 0, estimate) << 32;
    mq->interval = interval << doublings;
    pass_bits(mq, doublings);
    return (state & 1) ^ unlikely;
}

/* Takes so many decisions at once if they are all 0, and if none changes the context's state. */
CODEC_FN bool skip_likely_zeros(struct mq_decoder *mq, uint32_t context, uint32_t count) {
    const uint32_t state = mq->contexts[context];
    const uint32_t room = min_u32(mq->interval - LEAST_INTERVAL, (uint32_t)(mq->code >> 32));
    const uint64_t needed = (uint64_t)(state & CONTEXT_ESTIMATE) * count;
    if ((state & 1) || needed > room)
        return false;
    mq->interval -= (uint32_t)needed;
    mq->code -= needed << 32;
    return true;
}
