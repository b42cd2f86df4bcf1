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

static void count_block(const struct plan *plan, const struct work *work, uint32_t index,
                        uint32_t *quads) {
    const struct block *block = &plan->blocks[index];
    const float factor = survey_factor(work->params->rules[block->step]);
    const bool narrow = is_narrow(plan, work->params, block->step);
    for (uint32_t y = first_surveyed_row(index); y < block->height; y += 2 * SURVEY_STRIDE) {
        for (uint32_t x = 0; x < block->width; x += 2) {
            const int32_t bin = survey_bin(largest_in_quad(work, block, narrow, x, y), factor);
            quads[max_i32(bin, 0)] += bin >= 0;
        }
    }
}

void match_rungs(const struct plan *plan, const struct work *work, uint32_t first, uint32_t end) {
    struct probed probed;
    for (uint32_t probe = 0; probe < PROBES; probe++)
        choose_site(plan, work, probe, &probed);
    for (uint32_t x = 0; x < PROBE_LENGTH; x++)
        fetch_column(work, x, &probed);
    for (uint32_t rung = first; rung < end; rung++)
        try_rung(work, &probed, rung);
}

void survey_blocks(const struct plan *plan, const struct work *work, uint32_t first, uint32_t end) {
    uint32_t quads[SURVEY_BINS] = {0}, misfit = 0;
    for (uint32_t block = first; block < end; block++) {
        count_block(plan, work, block, quads);
        if (work->survey->match)
            misfit += misfit_of_block(plan, work, block, 0, 1);
    }
    add_atomically(&work->survey->misfit, misfit);
    for (uint32_t bin = 0; bin < SURVEY_BINS; bin++) {
        if (quads[bin])
            add_atomically(&work->survey->quads[bin], quads[bin]);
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
