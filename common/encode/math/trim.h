/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a round of the HT coder's rate control does to each block.
 *
 * The steps of a band are one for all its blocks, and so too blunt to land on a budget. A round's
 * trim saves the rest. It counts laps: in each, the blocks are trimmed further one after another,
 * in an order that scatters them. So a small change of trim leaves most blocks as they are.
 *
 * - With effort=fast, each of two laps widens the dead zone.
 * - With effort=best, each raises the price of a bit, and the second also widens the dead zone.
 * - A recognised frame's values lie in the middles of their steps, where no dead zone reaches them.
 *   So three laps put a price on bits and raise it. A fourth doubles the block's step, by leaving
 *   out its lowest bit-plane. That divides the values as it would have divided the original's.
 */
#pragma once

#include "common/encode/math/choice.h"
#include "common/encode/math/survey.h"

#define FRESH_LAPS 2.0F
#define PRICED_LAPS 3.0F
#define RECOGNISED_LAPS (PRICED_LAPS + 1)

/* A block goes from one lap's trim to the next over this part of the lap. */
#define TRIM_RAMP 0.03125F

/* A lap widens the dead zone by this part of a step. */
#define WIDENING_PER_LAP 0.125F

/* A bit is worth BIT_PRICE squared steps, as measured on photographs. */
#define BIT_PRICE 0.18F
#define PRICE_PER_LAP 0.075F
#define PRICE_LOST_PER_LEVEL 0.07F

/* A recognised frame's price comes to the first of these in one lap, and then grows by the second.
 * The third is in doubled steps. */
#define RECOGNISED_PRICE 0.24F
#define RECOGNISED_PRICE_PER_LAP 0.07F
#define DOUBLED_PRICE 0.11F

/* Gives the laps that have passed over a block. */
CODEC_FN float block_laps(float trim, uint32_t block) {
    const float laps = (float)(int32_t)trim;
    const float start = (float)(int32_t)scattered(block) * ((1 - TRIM_RAMP) / 65536);
    return laps + clamp_float((trim - laps - start) / TRIM_RAMP, 0, 1);
}

/* Tells whether a block is to be coded in this round. */
CODEC_FN bool block_is_due(const struct round *round, uint32_t block) {
    return !round->same_scale ||
           block_laps(round->trim, block) != block_laps(round->trim_before, block);
}

/* Only then may the blocks of a band differ in their bit-planes. */
CODEC_FN bool round_drops_planes(const struct round *round) {
    return round->recognised && round->trim > PRICED_LAPS;
}

/* Gives 1 if the block leaves out its lowest bit-plane, and else 0. The bands that the next
 * generation probes never do. */
CODEC_FN uint32_t dropped_planes(const struct frame_params *params, const struct block *block,
                                 uint32_t index) {
    return round_drops_planes(&params->round) && block->step % MAX_BANDS >= PROBED_BANDS &&
           params->steps[block->step].bit_planes > 2 &&
           block_laps(params->round.trim, index) > PRICED_LAPS + 0.5F;
}

/* Coarser levels have slightly larger steps (quantiser.c), in which a bit is worth less. */
CODEC_FN float price_at_level(const struct plan *plan, const struct block *block) {
    const int32_t level = (int32_t)band_level(plan->levels, block->step % MAX_BANDS);
    return 1 - PRICE_LOST_PER_LEVEL * (float)min_i32(max_i32(level - 1, 0), 3);
}

#define MOST_LEFT_OUT 20

/* Leaving out blocks makes a frame's size move in jumps, so they must be a tiny part of a budget
 * that is searched for. At a scale of 1 there may be no search, and the budget must not matter. */
CODEC_FN uint32_t most_left_out(const struct frame_params *params) {
    return params->round.log_scale ? min_u32(params->budget.bytes / 4096, MOST_LEFT_OUT)
                                   : MOST_LEFT_OUT;
}

CODEC_FN struct quantiser plain_quantiser(const struct frame_params *params,
                                          const struct block *block) {
    const struct step step = params->steps[block->step];
    const struct quantiser quantiser = {step.reciprocal, LIKELY_SIGNIFICANT,   0, 0,
                                        step.bit_planes, most_left_out(params)};
    return quantiser;
}

CODEC_FN struct quantiser block_quantiser(const struct plan *plan,
                                          const struct frame_params *params,
                                          const struct block *block, uint32_t index) {
    const float laps = block_laps(params->round.trim, index);
    struct quantiser quantiser = plain_quantiser(params, block);
    if (dropped_planes(params, block, index)) {
        quantiser.reciprocal /= 2;
        quantiser.bit_planes--;
        quantiser.price = DOUBLED_PRICE;
    } else if (params->round.recognised) {
        quantiser.price = RECOGNISED_PRICE * clamp_float(laps, 0, 1) +
                          RECOGNISED_PRICE_PER_LAP * clamp_float(laps - 1, 0, PRICED_LAPS - 1);
    } else if (plan->best_effort) {
        /* A price hardly thins out a dense pattern, which is what comes to a second lap. */
        quantiser.price = (BIT_PRICE + PRICE_PER_LAP * laps) * price_at_level(plan, block);
        quantiser.widening = 2 * WIDENING_PER_LAP * clamp_float(laps - 1, 0, 1);
    } else {
        quantiser.widening = WIDENING_PER_LAP * laps;
        /* Under a ceiling, a frame that fits must be the same as with no budget. */
        quantiser.threshold = params->budget.ceiling ? 1 : LIKELY_SIGNIFICANT;
    }
    return quantiser;
}
