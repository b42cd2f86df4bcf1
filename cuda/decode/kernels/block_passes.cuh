/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The three steps of pass tasks. In the first and the last, a warp does one block. In between, a
 * thread does one, with its contexts and the CTA's look-up tables in shared memory. */
#pragma once

#include "common/decode/math/ht_refinement.h"
#include "common/decode/math/pass_ends.h"
#include "cuda/decode/kernels/decode_kernel.cuh"

static_assert(GROUP_SAMPLES == WARP_SIZE);

DEVICE_FN uint8_t *scratch_of(const decode_args &args, const pass_task &passes) {
    return args.scratch + size_t{passes.scratch} * SCRATCH_UNIT;
}

DECODE_KERNEL(start_passes, ANY_CTAS) {
    const uint32_t block = warp_number(args);
    if (block >= args.task_count)
        return;
    const pass_task passes = args.passes.tasks[block];
    const block_task task = block_task_at(args, block);
    if (passes.passes)
        start_scratch(&task, &passes, args.bands + task.samples, scratch_of(args, passes),
                      lane_index(), WARP_SIZE);
}

DECODE_KERNEL(run_passes, ANY_CTAS) {
    /* Warps without blocks come last, so a CTA whose first has none needs no tables. */
    const uint32_t *starts = args.passes.warp_starts;
    const uint32_t warp = min_u32(warp_number(args), args.task_count);
    if (starts[(args.first_cta + blockIdx.x) * WARPS_PER_CTA] == starts[args.task_count])
        return;
    const pass_tables *tables = shared_copy_of(&args.tables->passes);
    auto *contexts = reinterpret_cast<uint32_t *>(warp_shared(args.shared_per_warp)) +
                     lane_index() * STANDARD_CONTEXTS;
    const uint32_t place = starts[warp] + lane_index();
    if (warp == args.task_count || place >= starts[warp + 1])
        return;
    const uint32_t block = args.passes.blocks[place];
    const pass_task passes = args.passes.tasks[block];
    const block_task task = block_task_at(args, block);
    const piece_source source = {args.passes.pieces, reinterpret_cast<uintptr_t>(args.input),
                                 passes.first_piece};
    uint8_t *scratch = scratch_of(args, passes);
    if (passes.style & BLOCKS_HT)
        run_ht_refinement(&task, &passes, source, scratch);
    else if (!run_classic_passes(tables, &task, &passes, source, scratch, contexts))
        args.damaged[block] = 1;
}

/* A lane makes the same sample of every group. Samples that are not significant hold zeros. */
DECODE_KERNEL(finish_passes, ANY_CTAS) {
    const uint32_t block = warp_number(args);
    if (block >= args.task_count)
        return;
    const pass_task passes = args.passes.tasks[block];
    const block_task task = block_task_at(args, block);
    if (!passes.passes)
        return;
    const pass_layout layout = pass_layout_of(&task);
    const uint32_t planes = planes_coded(&passes), plane_words = layout.across * layout.stripes;
    const uint8_t *scratch = scratch_of(args, passes);
    prefetch_range(scratch, plane_place(layout, planes));
    const auto *groups = reinterpret_cast<const sample_group *>(scratch);
    const auto *ones = reinterpret_cast<const uint32_t *>(scratch + plane_place(layout, 0));
    uint8_t *samples = args.bands + task.samples;
    const uint32_t row = lane_index() / GROUP_COLUMNS, column = lane_index() % GROUP_COLUMNS;
    const uint32_t sample = column * STRIPE_ROWS + row;

    for (uint32_t stripe = 0; stripe < layout.stripes; stripe++) {
        for (uint32_t across = 0; across < layout.across; across++, ones++) {
            const sample_group group = groups[group_place(layout, stripe, across)];
            if (!(group.significant >> sample & 1))
                continue;
            const uint32_t place =
                (stripe * STRIPE_ROWS + row) * task.pitch + across * GROUP_COLUMNS + column;
            uint32_t magnitude = passes.style & BLOCKS_HT
                                     ? magnitude_of_value(cleanup_value(&task, samples, place))
                                     : __ldg(ones) >> sample & 1;
            for (uint32_t plane = 1; plane < planes; plane++)
                magnitude = 2 * magnitude + (__ldg(ones + plane * plane_words) >> sample & 1);
            const int32_t value =
                coefficient_after_passes(&passes, magnitude, group.negative >> sample & 1);
            if (task.wide)
                reinterpret_cast<coef *>(samples)[place] = sample_to_coef(passes.reversible, value);
            else
                reinterpret_cast<int16_t *>(samples)[place] = static_cast<int16_t>(value);
        }
    }
}
