/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A classic block's codeword, and the places where it can be cut. Its slot holds
 *
 *     | gap | codeword ->            ...            <- a record for each pass |
 *
 * The gap puts the codeword where packets find an HT block's head. The MQ coder's dummy byte lands
 * in it.
 */
#pragma once

#include "common/encode/math/columns.h"
#include "common/encode/math/packet_header.h"
#include "common/encode/math/segment.h"
#include "common/encode/math/survey.h"

struct coding_pass {
    struct mq_mark mark; /* It is taken at the end of the pass. */
    int32_t gain;        /* struct bit_plane_gains explains it. */
    uint16_t end;        /* On a GPU its symbols end here, in units of SYMBOL_UNIT. */
    uint16_t length;     /* The codeword is so long if this is its last pass. */
    uint16_t cost;       /* This is the length, and about what it adds to the packet's header. */
    uint8_t rank;        /* rank_passes() sets it. */
};

CODEC_FN struct coding_pass *pass_of(const struct work *work, const struct block *block,
                                     uint32_t index) {
    return (struct coding_pass *)(void *)(slot_at(work, block->slot) + block->slot_size) - 1 -
           index;
}

/* On a GPU, each pass's symbols are padded to a multiple of this. */
#define SYMBOL_UNIT 16

/* A sample has a symbol in each bit-plane and one for its sign, and a column's run costs at most
 * two more. */
CODEC_FN uint32_t max_symbol_units(uint32_t width, uint32_t height, uint32_t bit_planes) {
    return width * height * (2 * bit_planes + 3) / 2 / SYMBOL_UNIT + 1 + pass_count(bit_planes);
}

/* Noise takes 1.05 bits a symbol, and this allows about 1.25. Symbols made to mislead the MQ coder
 * could take more, so that stops writing here; see close_codeword(). */
CODEC_FN uint32_t max_codeword_size(uint32_t width, uint32_t height, uint32_t bit_planes) {
    return width * height * (bit_planes + 1) * 5 / 32 + 32;
}

CODEC_FN struct mq open_codeword(const struct work *work, const struct block *block) {
    return mq_open(slot_at(work, block->slot) + head_offset(block),
                   max_codeword_size(block->width, block->height,
                                     work->params->steps[block->step].bit_planes));
}

/* The two tag trees spend about 5 bits on a block that is not empty. Half a byte more rounds the
 * sum. */
#define TREE_BITS (5 + 4)

/* A longer codeword decodes the earlier passes too, which keeps the lengths in order. */
CODEC_FN void measure_passes(const struct work *work, const struct block *block, uint32_t count,
                             const uint8_t *codeword, uint32_t length) {
    for (uint32_t cost = UINT32_MAX; count; count--) {
        struct coding_pass *pass = pass_of(work, block, count - 1);
        length = mq_length_at(pass->mark, codeword, length);
        const uint32_t header_bits =
            TREE_BITS + passes_field(count).length + length_field(count, length).length;
        cost = min_u32(cost, length + header_bits / 8);
        pass->length = (uint16_t)length;
        pass->cost = (uint16_t)cost;
    }
}

/* A rank is the logarithm of a gain for each byte, from this up, in quarters of an octave. */
#define LEAST_SLOPE 0.0625F

CODEC_FN uint32_t rank_of(float slope) {
    const int32_t rank =
        (coef_from_float(slope) - coef_from_float(LEAST_SLOPE)) >> (FLOAT_MANTISSA_BITS - 2);
    return max_i32(min_i32(rank, RANKS - 1), 0);
}

/* Groups the passes so that each group gains less for its bytes than the one before (J.14.3), and
 * enters the groups in the frame's table. `weight` is that of an error of one step in this band. */
CODEC_FN void rank_passes(const struct work *work, const struct block *block,
                          struct coded_block coded, float weight) {
    for (uint32_t first = 0, spent = 0, rank = RANKS; first < coded.passes;) {
        uint32_t end = coded.passes;
        float gain = 0, steepest = 0;
        for (uint32_t i = first; i < coded.passes; i++) {
            const struct coding_pass *pass = pass_of(work, block, i);
            const int32_t bit_plane =
                coded.bit_planes - 1 - (int32_t)(i + 2) / PASSES_PER_BIT_PLANE;
            gain += (float)pass->gain *
                    coef_to_float((FLOAT_BIAS + 2 * bit_plane) << FLOAT_MANTISSA_BITS);
            const float slope = gain / (float)max_u32(pass->cost - spent, 1);
            end = slope > steepest ? i + 1 : end;
            steepest = slope > steepest ? slope : steepest;
        }
        rank = min_u32(rank, rank_of(steepest * weight));
        for (; first < end; first++)
            pass_of(work, block, first)->rank = (uint8_t)rank;
        add_atomically(&work->truncation->bytes[rank], pass_of(work, block, end - 1)->cost - spent);
        spent = pass_of(work, block, end - 1)->cost;
    }
}

/* Every pass must have its mark by now. If the codeword has outgrown its room, the passes that fit
 * stay; but reversible coding needs them all, and its frame fails. */
CODEC_FN void close_codeword(const struct plan *plan, const struct work *work, uint32_t index,
                             struct mq *mq, uint32_t bit_planes) {
    const struct block *block = &plan->blocks[index];
    const struct frame_params *params = work->params;
    const uint32_t size = mq_close(mq);
    uint32_t count = pass_count(bit_planes);
    while (count && pass_of(work, block, count - 1)->mark.written + MQ_LOOKAHEAD > mq->room)
        count--;
    if (count < pass_count(bit_planes) && plan->reversible)
        store_atomically(&params->outcome->full_block, index + 1);

    struct coded_block coded = empty_block();
    coded.bit_planes = (uint8_t)bit_planes;
    coded.passes = coded.all_passes = (uint8_t)count;
    if (count)
        coded.head = (uint16_t)mq_length_at(pass_of(work, block, count - 1)->mark, mq->out, size);
    work->blocks[index] = coded;
    if (!count || !params->budget.bytes)
        return;
    const struct step_rule rule = params->rules[block->step];
    const float fineness = params->steps[block->step].reciprocal * rule.unit * rule.range *
                           scale_at(params->round.log_scale);
    measure_passes(work, block, count, mq->out, coded.head);
    rank_passes(work, block, coded, 1 / (fineness * fineness));
}
