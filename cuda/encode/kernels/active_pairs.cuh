/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the pairs of a block that have anything to code. At usual rates most have not: they are
 * zeros among zeros, and give only a MEL symbol of 0 for each quad. A pair that is listed
 * needlessly costs only time, so doubtful values count as significant, and so do all of a block
 * that is awkward to load.
 *
 * The warp goes through the block in at most 16 turns, and a lane keeps a bit for each of them. */
#pragma once

#include "cuda/encode/kernels/block_reader.cuh"

constexpr uint32_t MOST_TURNS = MAX_BLOCK_PAIRS / WARP_SIZE;

/* These are the turns in which each of a lane's samples may be significant. A word has two columns.
 */
struct significance {
    uint32_t rows[2][2];
};

constexpr uint32_t BOTH_HALVES = 0x10001;
static_assert(MOST_TURNS == 16, "half a word has a bit for each turn");

/* Gives a stored magnitude below which no sample can be significant. A choice at a price may raise
 * a value by up to 0.3 steps. */
template <quantise_mode Mode, bool Narrow>
DEVICE_FN uint32_t least_significant(quantiser steps) {
    if (Mode == QUANTISE_INTEGERS)
        return 1;
    const float in_steps = Mode == QUANTISE_CHOSEN ? NEARER_TO_ONE - 0.3F : steps.threshold;
    const float least = 0.99F * in_steps / fmaxf(steps.reciprocal, 1e-20F);
    if (!Narrow)
        return coef_from_float(least);
    return grouped(static_cast<uint32_t>(fminf(least, MAX_UNITS)));
}

/* Gives the top bit of each half of a word, for two columns of a row. A narrow magnitude of at
 * least `least` carries into the place of its sign. */
template <quantise_mode Mode, bool Narrow>
DEVICE_FN uint32_t reaching(const stored_pair &pair, int y, int half, uint32_t least) {
    if constexpr (Narrow) {
        const uint32_t magnitudes = pair.rows[y][half] & MAX_NARROW_MAGNITUDE * BOTH_HALVES;
        return (magnitudes + (NARROW_SIGN - least) * BOTH_HALVES) & NARROW_SIGN * BOTH_HALVES;
    } else {
        const auto reaches = [&](uint32_t word) {
            return Mode == QUANTISE_INTEGERS ? word != 0
                                             : fabsf(coef_to_float(static_cast<coef>(word))) >=
                                                   coef_to_float(static_cast<coef>(least));
        };
        return (reaches(pair.rows[y][2 * half]) ? NARROW_SIGN : 0) |
               (reaches(pair.rows[y][2 * half + 1]) ? NARROW_SIGN << 16 : 0);
    }
}

/* A batch's loads all start before the first is used, so that their delays overlap. */
template <quantise_mode Mode, bool Narrow>
DEVICE_FN significance find_significance(const block_reader &reader, quantiser steps) {
    constexpr uint32_t BATCH = Narrow ? 8 : 4;
    const uint32_t least = least_significant<Mode, Narrow>(steps);
    if (reader.vector_width != round_up(reader.width, 4))
        return {{{ALL_LANES, ALL_LANES}, {ALL_LANES, ALL_LANES}}};
    significance found = {};
#pragma unroll 1
    for (uint32_t first = 0; first * WARP_SIZE < reader.pairs; first += BATCH) {
        stored_pair pairs[BATCH];
#pragma unroll
        for (uint32_t i = 0; i < BATCH; i++)
            pairs[i] = peek_at_pair<Narrow>(
                reader, position_of(reader, (first + i) * WARP_SIZE + lane_index()));
#pragma unroll
        for (int n = 0; n < 4; n++) {
            uint32_t turns = 0;
#pragma unroll
            for (uint32_t i = 0; i < BATCH; i++)
                turns = turns >> 1 | reaching<Mode, Narrow>(pairs[i], n / 2, n % 2, least);
            found.rows[n / 2][n % 2] |= turns >> (MOST_TURNS - BATCH - first);
        }
    }
    return found;
}

/* Gives the turns as they are for the pair so many before the lane's own. */
DEVICE_FN uint32_t of_earlier_pair(uint32_t turns, uint32_t distance) {
    const uint32_t lane = lane_index();
    return from_lane(turns, (lane - distance) % WARP_SIZE)
           << (distance + WARP_SIZE - 1 - lane) / WARP_SIZE;
}

/* Gives the turns in which the lane's pair is significant or has a context (see quad_context()). */
DEVICE_FN uint32_t active_turns(significance found, uint32_t pairs_in_row) {
    const auto either_half = [](uint32_t word) { return (word | word >> 16) & 0xFFFF; };
    const uint32_t bottom = either_half(found.rows[1][0] | found.rows[1][1]);
    const uint32_t own = bottom | either_half(found.rows[0][0] | found.rows[0][1]);
    const uint32_t right_quad = found.rows[0][1] | found.rows[1][1];
    const uint32_t first_row = ~of_earlier_pair(ALL_LANES, pairs_in_row);
    const uint32_t seen_from_right = right_quad >> 16 | (right_quad & first_row);
    return own | of_earlier_pair(seen_from_right, 1) |
           of_earlier_pair(found.rows[1][1] >> 16, pairs_in_row + 1) |
           of_earlier_pair(bottom, pairs_in_row) |
           of_earlier_pair(found.rows[1][0] & 0xFFFF, pairs_in_row - 1);
}

/* Lists the active pairs in order, and gives their number. Some may lie past the block's right
 * edge.
 */
template <quantise_mode Mode>
DEVICE_FN uint32_t list_active_pairs(const block_reader &reader, quantiser steps, uint16_t *list) {
    const significance found = reader.narrow
                                   ? find_significance<narrow_mode(Mode), true>(reader, steps)
                                   : find_significance<Mode, false>(reader, steps);
    const uint32_t turns = (reader.pairs + WARP_SIZE - 1 - lane_index()) / WARP_SIZE;
    uint32_t active = active_turns(found, 1U << reader.row_log2) & ((1U << turns) - 1), count = 0;
#pragma unroll 1
    for (uint32_t pair = lane_index(); lanes_where(active); active >>= 4, pair += 4 * WARP_SIZE) {
#pragma unroll
        for (uint32_t turn = 0; turn < 4; turn++) {
            const uint32_t lanes = lanes_where(active & 1U << turn);
            if (active & 1U << turn)
                list[count + __popc(lanes & lanes_before())] =
                    static_cast<uint16_t>(pair + turn * WARP_SIZE);
            count += __popc(lanes);
        }
    }
    __syncwarp();
    return count;
}
