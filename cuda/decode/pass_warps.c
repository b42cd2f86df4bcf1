/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/decode/pass_warps.h"

#include "cuda/decode/decode_args.h"

#include <stdlib.h>

/* Blocks are ranked by the logarithm of their cost, which a float's top bits give. */
#define RANKS_IN_OCTAVE_LOG2 3
#define RANKS_IN_OCTAVE (1 << RANKS_IN_OCTAVE_LOG2)
#define RANKS (32 * RANKS_IN_OCTAVE)

/* With all jobs in flight together, a warp takes one more block after each so many. */
#define BLOCKS_TO_A_LANE 512

/* A decision codes about a bit, and a pass takes about as long to look at a group. */
static uint32_t rank_of(const struct script *script, size_t block) {
    const struct pass_task *passes = &script->passes.at[block];
    const struct pass_layout layout = pass_layout_of(&script->blocks.at[block]);
    const uint32_t cost = 8 * passes->size + passes->passes * layout.across * layout.stripes;
    const uint32_t bits = coef_from_float((float)cost) - coef_from_float(1);
    return bits >> (FLOAT_MANTISSA_BITS - RANKS_IN_OCTAVE_LOG2);
}

/* Lists the blocks from the highest rank down, and gives their number. */
static uint32_t sort_blocks(const struct script *script, uint32_t *blocks) {
    uint32_t places[RANKS] = {0}, count = 0;
    for (size_t i = 0; i < script->passes.count; i++) {
        if (script->passes.at[i].passes)
            places[rank_of(script, i)]++;
    }
    for (size_t rank = RANKS; rank-- > 0;) {
        const uint32_t in_rank = places[rank];
        places[rank] = count;
        count += in_rank;
    }
    for (size_t i = 0; i < script->passes.count; i++) {
        if (script->passes.at[i].passes)
            blocks[places[rank_of(script, i)]++] = (uint32_t)i;
    }
    return count;
}

bool pass_warps_deal(struct pass_warps *warps, const struct script *script, bool alone,
                     htj2k_error *error) {
    const size_t tasks = script->passes.count;
    warps->blocks.count = warps->starts.count = 0;
    if (!tasks)
        return true;
    if (!ARRAY_RESIZE(warps->blocks, tasks, error) ||
        !ARRAY_RESIZE(warps->starts, tasks + 1, error))
        return false;
    const uint32_t count = sort_blocks(script, warps->blocks.at);
    const uint32_t jobs = alone ? 1 : script->options->async_depth;
    for (uint32_t warp = 0, next = 0; warp <= tasks; warp++) {
        warps->starts.at[warp] = next;
        const uint64_t lanes = 1 + (uint64_t)next * jobs / BLOCKS_TO_A_LANE;
        next = min_u32(next + (lanes < WARP_SIZE ? (uint32_t)lanes : WARP_SIZE), count);
    }
    return true;
}

void pass_warps_free(struct pass_warps *warps) {
    free(warps->blocks.at);
    free(warps->starts.at);
}
