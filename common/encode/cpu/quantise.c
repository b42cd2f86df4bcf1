/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/cpu/quantise.h"

#include "common/encode/math/rounds.h"

void quantise_block(const struct plan *plan, const struct work *work, uint32_t index) {
    const struct block block = plan->blocks[index];
    for (uint32_t y = 0; y < block.height; y++) {
        coef *row = work->coefs + block.samples + (size_t)y * block.pitch;
        for (uint32_t x = 0; x < block.width; x++)
            row[x] = before_coding(plan, work->params, block.step, row[x]);
    }
}

static void scale_steps(struct frame_params *params) {
    for (uint32_t i = 0; i < MAX_STEPS; i++)
        scale_step(params, i, scale_at(params->round.log_scale));
}

void first_round(const struct plan *plan, const struct work *work) {
    begin_rounds(plan, work);
    scale_steps(work->params);
}

void next_round(const struct plan *plan, const struct work *work) {
    end_round(plan, work);
    scale_steps(work->params);
}

void review_blocks(const struct plan *plan, const struct work *work) {
    review_passes(work);
    scale_steps(work->params);
}

void cut_blocks(const struct plan *plan, const struct work *work) {
    for (uint32_t block = 0; block < plan->block_count; block++)
        cut_block(plan, work, block);
    uint32_t *left = &work->truncation->left;
    for (uint32_t sweep = 0; sweep < SWEEPS; sweep++) {
        for (uint32_t block = 0; block < plan->block_count; block++) {
            if (block % SWEEP_STRETCH == 0 && !worth_sweeping(work, *left))
                break;
            const struct offer offer = offer_of(plan, work, block, sweep);
            if (offer.passes && offer.cost <= *left) {
                keep_passes(plan, work, block, offer.passes);
                *left -= offer.cost;
            }
        }
    }
}
