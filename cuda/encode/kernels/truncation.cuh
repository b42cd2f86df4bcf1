/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rate control for the classic coder; math/truncation.h has the reasoning. */
#pragma once

#include "cuda/encode/kernels/quantise.cuh"

/* There is one warp. */
KERNEL(review_blocks) {
    const bool done = args.work.params->round.same_scale;
    __syncwarp();
    if (warp_index(args) >= args.warps || done)
        return;
    if (lane_index() == 0)
        review_passes(&args.work);
    scale_steps(args.work.params);
}

/* A thread takes a block. It also clears the tag trees for the round. */
KERNEL(cut_blocks) {
    const uint32_t index = thread_index(args);
    if (index >= args.plan.block_count || args.work.params->round.settled)
        return;
    cut_block(&args.plan, &args.work, index);
    for (uint32_t node = index; node < args.plan.node_count; node += args.plan.block_count)
        args.work.nodes[node] = EMPTY_NODE;
}

/* Takes each lane's offer that fits, in the lanes' order. Gives whether this lane's was taken. */
DEVICE_FN bool admit_in_order(uint32_t cost, uint32_t &left) {
    const uint32_t total = warp_scan(cost).total;
    if (total <= left) {
        left -= total;
        return true;
    }
    bool taken = cost == 0;
    for (uint32_t lanes = lanes_where(cost && cost <= left); lanes; lanes &= lanes - 1) {
        const uint32_t lane = trailing_zeros(lanes), wanted = from_lane(cost, lane);
        taken |= wanted <= left && lane == lane_index();
        left -= wanted <= left ? wanted : 0;
    }
    return taken;
}

/* There is one warp, and in each turn a lane takes a block. */
KERNEL(admit_passes) {
    if (warp_index(args) >= args.warps || args.work.params->round.settled)
        return;
    uint32_t left = args.work.truncation->left;
    for (uint32_t sweep = 0; sweep < SWEEPS; sweep++) {
        for (uint32_t first = 0; first < args.plan.block_count && worth_sweeping(&args.work, left);
             first += SWEEP_STRETCH) {
            const uint32_t index = first + lane_index();
            const offer more = index < args.plan.block_count
                                   ? offer_of(&args.plan, &args.work, index, sweep)
                                   : offer{0, 0};
            if (admit_in_order(more.cost, left) && more.passes)
                keep_passes(&args.plan, &args.work, index, more.passes);
        }
    }
    __syncwarp();
    if (lane_index() == 0)
        args.work.truncation->left = left;
}
static_assert(SWEEP_STRETCH == WARP_SIZE, "a turn is a stretch");
