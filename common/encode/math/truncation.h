/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rate control for the classic coder: each block keeps the passes that gain the most for their
 * bytes.
 *
 * The steps are whole octaves above a step of one sample value. Every frame then has the same
 * bit-planes but for the lowest, so a decoded picture that is coded again keeps its values; steps
 * that follow the picture gain up to 0.15 dB, and lose 5 dB over ten generations. The survey
 * chooses the octave, so that few passes are coded only to be dropped. If all passes fall short of
 * the budget, the frame is coded again at the lowest octave, and then at the finest steps.
 *
 * Each round then has so many bytes to spend. It keeps all passes down to some rank, and goes
 * through the blocks in order with the rest, admitting lower ones that still fit. A pass's cost
 * holds only a guess at its header, so the round writes the headers for real, and the next one
 * corrects the sum.
 *
 * The cap holds for the reason in search.h: the last round repeats the best one that fitted, and
 * one that spends nothing is known to.
 */
#pragma once

#include "common/encode/math/codeword.h"
#include "common/encode/math/search.h"

#define MAX_CODINGS 3
#define MAX_CUTS 6

/* Steps of at most this part of those at which the HT coder would fill the budget give enough
 * passes to choose from. */
#define STEP_RATIO 0.7F

/* This is the log_scale of one sample value, which is the square root of 2 times the finest step.
 */
#define LOWEST_OCTAVE 0x3504F3

/* All passes together must come to this multiple of the budget. */
#define LEAST_PASSES 1.02F

/* At the lowest octave less will do, because all its passes give a better picture than most of the
 * finest steps' do. */
#define LEAST_AT_LOWEST 0.999F

/* A frame may fall short by this part of its budget. */
#define MOST_SHORT 0.0015F

/* Admitting passes stops when only this part of the budget is left. */
#define MOST_LEFT_OVER 0.0003F

/* This many bytes still convert to 32 bits. */
#define MOST_BYTES 4e9F

CODEC_FN void clear_ranks(struct truncation *truncation) {
    for (uint32_t rank = 0; rank < RANKS; rank++)
        truncation->bytes[rank] = 0;
}

CODEC_FN int32_t log_scale_to_cut(const struct survey *survey, float bytes) {
    const float scale = STEP_RATIO * scale_at(log_scale_for(survey, bytes));
    const int32_t above = coef_from_float(scale) - coef_from_float(1) - LOWEST_OCTAVE;
    return LOWEST_OCTAVE + max_i32(above, 0) / OCTAVE * OCTAVE;
}

/* Gives the bytes that rounds aim to add to an empty frame. */
CODEC_FN float bytes_to_fill(struct budget budget) {
    return clamp_float((float)budget.bytes * (1 - MOST_SHORT / 3) - (float)budget.empty, 0,
                       MOST_BYTES);
}

/* Sets the first steps, once the survey has its counts. */
CODEC_FN void begin_truncation(const struct work *work) {
    const struct budget budget = work->params->budget;
    struct truncation *truncation = work->truncation;
    clear_ranks(truncation);
    truncation->rounds = truncation->best_size = truncation->best_allowance = 0;
    build_estimates(work->survey);
    work->params->round.log_scale =
        budget.ceiling ? 0 : log_scale_to_cut(work->survey, bytes_to_fill(budget));
}

CODEC_FN void allow(struct truncation *truncation, uint32_t bytes) {
    uint32_t rank = RANKS, left = bytes;
    while (rank && truncation->bytes[rank - 1] <= left)
        left -= truncation->bytes[--rank];
    truncation->allowance = bytes;
    truncation->least_rank = rank;
    truncation->left = left;
}

CODEC_FN uint32_t bytes_of_all_passes(const struct truncation *truncation) {
    uint32_t sum = 0;
    for (uint32_t rank = 0; rank < RANKS; rank++)
        sum += truncation->bytes[rank];
    return sum;
}

/* Has the coded blocks coded again, or sets up the first round. At the finest steps
 * that keeps every pass, so that a frame which fits is the same as with no budget. */
CODEC_FN void review_passes(const struct work *work) {
    struct round *round = &work->params->round;
    const float wanted = bytes_to_fill(work->params->budget);
    const uint32_t total = bytes_of_all_passes(work->truncation);
    const bool lowest = round->log_scale <= LOWEST_OCTAVE;
    const bool enough = (float)total >= (lowest ? LEAST_AT_LOWEST : LEAST_PASSES) * wanted;
    const int32_t finer = lowest ? 0 : LOWEST_OCTAVE;
    const int32_t log_scale = enough ? round->log_scale : finer;
    round->same_scale = log_scale == round->log_scale;
    round->log_scale = log_scale;
    if (round->same_scale)
        allow(work->truncation, log_scale ? (uint32_t)wanted : total);
    else
        clear_ranks(work->truncation);
}

CODEC_FN void keep_passes(const struct plan *plan, const struct work *work, uint32_t index,
                          uint32_t count) {
    work->blocks[index].passes = (uint8_t)count;
    work->blocks[index].head = count ? pass_of(work, &plan->blocks[index], count - 1)->length : 0;
}

/* Gives the end of the passes from `first` on that have at least this rank. */
CODEC_FN uint32_t end_of_rank(const struct plan *plan, const struct work *work, uint32_t index,
                              uint32_t first, uint32_t rank) {
    while (first < work->blocks[index].all_passes &&
           pass_of(work, &plan->blocks[index], first)->rank >= rank)
        first++;
    return first;
}

CODEC_FN void cut_block(const struct plan *plan, const struct work *work, uint32_t index) {
    keep_passes(plan, work, index, end_of_rank(plan, work, index, 0, work->truncation->least_rank));
}

/* The first sweeps reach 1, 2, 4 and 8 ranks down. The rest take any single pass. */
#define RANKED_SWEEPS 4
#define SWEEPS 7

/* Whether to go on is asked before each so many blocks. */
#define SWEEP_STRETCH 32

CODEC_FN bool worth_sweeping(const struct work *work, uint32_t left) {
    return work->truncation->least_rank &&
           (float)left > MOST_LEFT_OVER * (float)work->params->budget.bytes;
}

struct offer {
    uint32_t passes; /* It would keep so many in all; 0 means that it has nothing to offer. */
    uint32_t cost;   /* They would take so many bytes more than now. */
};

CODEC_FN struct offer offer_of(const struct plan *plan, const struct work *work, uint32_t index,
                               uint32_t sweep) {
    const struct block *block = &plan->blocks[index];
    const uint32_t kept = work->blocks[index].passes;
    struct offer offer = {0, 0};
    if (kept == work->blocks[index].all_passes)
        return offer;
    const uint32_t rank = pass_of(work, block, kept)->rank;
    if (sweep < RANKED_SWEEPS && rank + (1U << sweep) < work->truncation->least_rank)
        return offer;
    offer.passes = sweep < RANKED_SWEEPS ? end_of_rank(plan, work, index, kept, rank) : kept + 1;
    offer.cost = pass_of(work, block, offer.passes - 1)->cost -
                 (kept ? pass_of(work, block, kept - 1)->cost : 0);
    return offer;
}

/* Settles the frame or sets up the next round, once the packets are summed. */
CODEC_FN void judge_cut(const struct plan *plan, const struct work *work) {
    struct truncation *now = work->truncation;
    const struct budget budget = work->params->budget;
    const uint32_t size = unpadded_size(plan, work), spent = now->allowance - now->left;
    const bool fits = size <= budget.bytes;
    if (fits && size > now->best_size) {
        now->best_size = size;
        now->best_allowance = now->allowance;
    }
    now->rounds++;
    const bool full = !now->least_rank || (float)size >= (1 - MOST_SHORT) * (float)budget.bytes;
    work->params->round.settled = now->rounds == MAX_CUTS || (fits && full);
    if (work->params->round.settled)
        return;

    /* The very last round repeats the best one, so the two before it are the urgent ones. */
    const int32_t urgency = now->best_size ? 0 : max_i32((int32_t)now->rounds + 4 - MAX_CUTS, 0);
    float wanted = bytes_to_fill(budget) * (1 - shortfall_at(urgency));
    if (size > budget.empty)
        wanted *= (float)spent / (float)(size - budget.empty);
    const uint32_t most = fits ? UINT32_MAX : spent - 1;
    const uint32_t allowance = min_u32((uint32_t)clamp_float(wanted, 0, MOST_BYTES), most);
    allow(now, now->rounds == MAX_CUTS - 1 ? now->best_allowance : allowance);
}
