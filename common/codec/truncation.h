/* Rate control for the classic coder: each block keeps the passes that gain the most for their
 * bytes.
 *
 * The survey chooses steps at which the cuts will fall within the last bit-plane. So few passes are
 * coded only to be dropped; and the picture is 0.15 dB better than with cuts between two planes. If
 * that guess was far out, the frame is coded again with a better one; and if all its passes fall
 * short of the budget even then, at the finest steps.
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

#include "codeword.h"
#include "search.h"

#define MAX_CODINGS 3
#define MAX_CUTS 6

/* Steps of this part of those at which the HT coder would fill the budget put the cuts at about
 * this rank, which is the best place. A guess may be out by so many levels. */
#define STEP_RATIO 0.61F
#define BEST_RANK 42
#define GUESS_TOLERANCE (OCTAVE / 8)

/* As parts of the budget: what the passes must come to, how far a frame may fall short, and what
 * admitting may leave over. */
#define LEAST_SURPLUS 1.02F
#define MOST_SHORT 0.0015F
#define MOST_LEFT_OVER 0.0003F

CODEC_FN void clear_ranks(struct truncation *truncation) {
    for (uint32_t rank = 0; rank < RANKS; rank++)
        truncation->bytes[rank] = 0;
}

/* For a frame that the survey puts at so many bytes. */
CODEC_FN int32_t level_to_cut(const struct survey *survey, float bytes) {
    const float scale = STEP_RATIO * scale_at(level_for(survey, bytes));
    return max_i32(coef_from_float(scale) - coef_from_float(1), 0);
}

/* What rounds aim to add to an empty frame. */
CODEC_FN float bytes_to_fill(struct budget budget) {
    return clamp_float((float)budget.bytes * (1 - MOST_SHORT / 3) - (float)budget.empty, 0, 4e9F);
}

/* Sets the first steps, once the survey has its counts. */
CODEC_FN void begin_truncation(const struct work *work) {
    const struct budget budget = work->params->budget;
    struct truncation *truncation = work->truncation;
    clear_ranks(truncation);
    truncation->codings = truncation->rounds = truncation->best_size = truncation->best_allowance =
        0;
    build_estimates(work->survey);
    work->params->round.level =
        budget.ceiling ? 0 : level_to_cut(work->survey, bytes_to_fill(budget));
}

CODEC_FN void allow(struct truncation *truncation, uint32_t bytes) {
    uint32_t rank = RANKS, left = bytes;
    while (rank && truncation->bytes[rank - 1] <= left)
        left -= truncation->bytes[--rank];
    truncation->allowance = bytes;
    truncation->least_rank = rank;
    truncation->left = left;
}

CODEC_FN uint32_t bytes_from_rank(const struct truncation *truncation, uint32_t rank) {
    uint32_t sum = 0;
    while (rank < RANKS)
        sum += truncation->bytes[rank++];
    return sum;
}

CODEC_FN int32_t level_after_coding(const struct work *work, float wanted, uint32_t total) {
    const int32_t level = work->params->round.level;
    const bool enough = (float)total >= LEAST_SURPLUS * wanted;
    if (work->params->budget.ceiling || work->truncation->codings > 1)
        return enough ? level : 0;
    const float found = (float)max_u32(bytes_from_rank(work->truncation, BEST_RANK), 1);
    const int32_t better = level_to_cut(work->survey, wanted * (wanted / found));
    return enough && max_i32(better - level, level - better) <= GUESS_TOLERANCE ? level : better;
}

/* Once the blocks are coded: has them coded again, or sets up the first round. At the finest steps
 * that keeps every pass, so that a frame which fits is the same as with no budget. */
CODEC_FN void review_passes(const struct work *work) {
    struct round *round = &work->params->round;
    const float wanted = bytes_to_fill(work->params->budget);
    const uint32_t total = bytes_from_rank(work->truncation, 0);
    work->truncation->codings++;
    const int32_t level = level_after_coding(work, wanted, total);
    round->same_scale = level == round->level;
    round->level = level;
    if (round->same_scale)
        allow(work->truncation, level ? (uint32_t)wanted : total);
    else
        clear_ranks(work->truncation);
}

CODEC_FN void keep_passes(const struct plan *plan, const struct work *work, uint32_t index,
                          uint32_t count) {
    work->blocks[index].passes = (uint8_t)count;
    work->blocks[index].head = count ? pass_of(work, &plan->blocks[index], count - 1)->length : 0;
}

/* The end of the passes from `first` on that have at least this rank. */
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
    uint32_t passes; /* in all; 0 if the block has nothing to offer */
    uint32_t cost;   /* more than now */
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

/* Once the packets are summed: settles the frame, or sets up the next round. */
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
    work->params->round.settled =
        now->rounds == MAX_CUTS ||
        (fits && (!now->least_rank || (float)size >= (1 - MOST_SHORT) * (float)budget.bytes));
    if (work->params->round.settled)
        return;
    /* If nothing has fitted yet, the last two tries aim 2 and 16 % lower. */
    const int32_t urgency = now->best_size ? 0 : max_i32((int32_t)now->rounds + 4 - MAX_CUTS, 0);
    const float wanted = bytes_to_fill(budget) * (1 - 0.02F * (float)(urgency * urgency * urgency));
    const float scaled =
        size > budget.empty ? wanted * ((float)spent / (float)(size - budget.empty)) : wanted;
    allow(now, now->rounds == MAX_CUTS - 1 ? now->best_allowance
                                           : min_u32((uint32_t)clamp_float(scaled, 0, 4e9F),
                                                     fits ? UINT32_MAX : spent - 1));
}

/* ---- For either coder ---- */

CODEC_FN void begin_rounds(const struct plan *plan, const struct work *work) {
    if (plan->classic)
        begin_truncation(work);
    else
        begin_search(plan, work);
}

CODEC_FN void end_round(const struct plan *plan, const struct work *work) {
    if (plan->classic)
        judge_cut(plan, work);
    else
        judge_round(plan, work);
}
