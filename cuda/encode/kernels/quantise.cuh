/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quantising as a stage of its own, and rate control: the survey, and the steps of each round.
 * math/search.h has the reasoning. */
#pragma once

#include "common/encode/math/rounds.h"
#include "cuda/encode/kernels/block_reader.cuh"

/* A warp takes a block, and a lane a column. */
KERNEL(quantise_blocks) {
    const uint32_t index = warp_index(args);
    if (index >= args.warps)
        return;
    const block b = args.plan.blocks[index];
    for (uint32_t y = 0; y < b.height; y++) {
        coef *row = args.work.coefs + (b.samples + y * b.pitch);
        for (uint32_t x = lane_index(); x < b.width; x += WARP_SIZE)
            row[x] = before_coding(&args.plan, args.work.params, b.step, row[x]);
    }
}

/* A thread takes a rung. */
DEVICE_FN void match_rungs(const frame_args &args, probed *magnitudes) {
    static_assert(PROBES == WARP_SIZE && PROBE_LENGTH == WARP_SIZE &&
                  RUNGS_IN_OCTAVE % WARP_SIZE == 0);
    work near = args.work;
    near.coefs = held(near.coefs);
    choose_site(&args.plan, &near, lane_index(), magnitudes);
    __syncwarp();
    fetch_column(&near, lane_index(), magnitudes);
    __syncwarp();
    try_rung(&args.work, magnitudes, thread_index(args));
}

/* Gives the largest magnitude in one of a pair's two quads. A float's bits, less the sign, sort as
 * its size. */
template <bool Narrow>
DEVICE_FN coef largest_in_pair(const stored_pair &pair, uint32_t quad) {
    uint32_t largest = 0;
#pragma unroll
    for (uint32_t n = 0; n < 4; n++)
        largest = max_u32(largest, sample_at<Narrow>(pair, 4 * quad + n) & INT32_MAX);
    return Narrow ? widened(true, largest >> 16) : static_cast<coef>(largest);
}

/* All of a lane's loads start before it counts, so that their delays overlap. Quads outside the
 * block are zeros, and have no bin. */
template <bool Narrow>
DEVICE_FN void count_block(const block_reader &reader, uint32_t first_row, float factor,
                           uint32_t *quads) {
    constexpr uint32_t BATCH = 4;
    const auto surveyed = [&](uint32_t pair) {
        const position p = position_of(reader, pair + lane_index());
        return position{p.x, first_row + p.y * SURVEY_STRIDE};
    };
#pragma unroll 1
    for (uint32_t first = 0; surveyed(first).y < reader.height; first += BATCH * WARP_SIZE) {
        stored_pair pairs[BATCH];
#pragma unroll
        for (uint32_t i = 0; i < BATCH; i++)
            pairs[i] = load_pair<Narrow>(reader, surveyed(first + i * WARP_SIZE));
#pragma unroll
        for (uint32_t n = 0; n < 2 * BATCH; n++) {
            if (const int32_t bin =
                    survey_bin(largest_in_pair<Narrow>(pairs[n / 2], n % 2), factor);
                bin >= 0)
                atomicAdd(&quads[bin], 1);
        }
    }
}

/* A warp takes SURVEY_BLOCKS blocks, and a lane a pair of quads at a time. */
DEVICE_FN void count_blocks(const frame_args &args, uint32_t first, uint32_t *quads) {
    for (uint32_t bin = lane_index(); bin < SURVEY_BINS; bin += WARP_SIZE)
        quads[bin] = 0;
    __syncwarp();
    for (uint32_t index = first; index < min_u32(first + SURVEY_BLOCKS, args.plan.block_count);
         index++) {
        const block b = args.plan.blocks[index];
        const block_reader reader = open_block(args, b);
        const float factor = survey_factor(args.work.params->rules[b.step]);
        if (reader.narrow)
            count_block<true>(reader, first_surveyed_row(index), factor, quads);
        else
            count_block<false>(reader, first_surveyed_row(index), factor, quads);
    }
    __syncwarp();
    for (uint32_t bin = lane_index(); bin < SURVEY_BINS; bin += WARP_SIZE) {
        if (quads[bin])
            atomicAdd(&args.work.survey->quads[bin], quads[bin]);
    }
}

/* The first warps match rungs. That takes a few warps a long time, which the rest use for counting.
 */
KERNEL(survey_blocks) {
    const uint32_t index = warp_index(args), rung_warps = rung_warp_count(&args.plan);
    if (index >= args.warps)
        return;
    auto *shared = reinterpret_cast<survey_shared *>(warp_shared(args.shared_per_warp));
    if (index < rung_warps)
        match_rungs(args, &shared->probed);
    else
        count_blocks(args, (index - rung_warps) * SURVEY_BLOCKS, shared->quads);
}

/* If a rung has matched, a warp takes SURVEY_BLOCKS blocks, and a lane a column. */
KERNEL(check_rung) {
    const uint32_t first = warp_index(args) * SURVEY_BLOCKS;
    if (!args.work.survey->match)
        return;
    uint32_t misfit = 0;
    for (uint32_t index = first; index < min_u32(first + SURVEY_BLOCKS, args.plan.block_count);
         index++)
        misfit += misfit_of_block(&args.plan, &args.work, index, lane_index(), WARP_SIZE);
    const uint32_t total = warp_scan(misfit).total;
    if (total && lane_index() == 0)
        atomicAdd(&args.work.survey->misfit, total);
}

/* A lane takes a band, once the first lane has set the round's log_scale. */
DEVICE_FN void scale_steps(frame_params *params) {
    __syncwarp();
    for (uint32_t i = lane_index(); i < MAX_STEPS; i += WARP_SIZE)
        scale_step(params, i, scale_at(params->round.log_scale));
}

/* Copies all but the estimates, which are yet to be made. */
DEVICE_FN void copy_survey(survey *to, const survey *from) {
    constexpr uint32_t WORDS = offsetof(survey, bytes) / sizeof(uint32_t);
#pragma unroll
    for (uint32_t first = 0; first < WORDS; first += WARP_SIZE) {
        if (const uint32_t i = first + lane_index(); i < WORDS)
            reinterpret_cast<uint32_t *>(to)[i] =
                __ldg(reinterpret_cast<const uint32_t *>(from) + i);
    }
    __syncwarp();
}

/* There is one warp. Shared memory holds the survey, which one lane walks through. */
KERNEL(first_round) {
    if (warp_index(args) >= args.warps)
        return;
    work near = args.work;
    near.survey = reinterpret_cast<survey *>(warp_shared(args.shared_per_warp));
    copy_survey(near.survey, args.work.survey);
    if (lane_index() == 0)
        begin_rounds(&args.plan, &near);
    __syncwarp();
    for (uint32_t bin = lane_index(); bin <= SURVEY_BINS; bin += WARP_SIZE)
        args.work.survey->bytes[bin] = near.survey->bytes[bin];
    scale_steps(args.work.params);
}

DEVICE_FN void next_round(const frame_args &args) {
    __syncwarp();
    if (lane_index() == 0)
        end_round(&args.plan, &args.work);
    scale_steps(args.work.params);
}
