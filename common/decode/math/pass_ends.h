/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What comes before a block's passes, and after them. In both, no sample depends on another. */
#pragma once

#include "common/decode/math/pass_tasks.h"

/* ---- Before ---- */

/* The signed magnitude that an HT cleanup pass has left, at a place that counts from the block's
 * first sample. */
CODEC_FN int32_t cleanup_value(const struct block_task *task, const uint8_t *samples,
                               uint32_t place) {
    return task->wide ? ((const int32_t *)samples)[place] : ((const int16_t *)samples)[place];
}

CODEC_FN struct sample_group group_after_cleanup(const struct block_task *task,
                                                 const uint8_t *samples, uint32_t x, uint32_t y) {
    struct sample_group group = {0, 0, 0, 0};
    const uint32_t columns = min_u32(task->width - x, GROUP_COLUMNS);
    for (uint32_t row = 0; row < min_u32(task->height - y, STRIPE_ROWS); row++) {
        WHOLLY_UNROLLED
        for (uint32_t column = 0; column < GROUP_COLUMNS; column++) {
            const uint32_t sample = column * STRIPE_ROWS + row;
            const int32_t value =
                column < columns
                    ? cleanup_value(task, samples, (y + row) * task->pitch + x + column)
                    : 0;
            group.significant |= (uint32_t)(value != 0) << sample;
            group.negative |= (uint32_t)(value < 0) << sample;
        }
    }
    return group;
}

/* Does the share of worker `first`, of `workers` that start the scratch together. */
CODEC_FN void start_scratch(const struct block_task *task, const struct pass_task *passes,
                            const uint8_t *samples, uint8_t *scratch, uint32_t first,
                            uint32_t workers) {
    const struct pass_layout layout = pass_layout_of(task);
    const bool ht = passes->style & BLOCKS_HT;
    struct sample_group *groups = (struct sample_group *)scratch;
    for (uint32_t i = first; i < bordered_groups(layout); i += workers) {
        const struct sample_group empty = {0, 0, 0, 0};
        groups[i] = empty;
        if (!ht)
            continue;
        /* On the border, one of these wraps around or is too large. */
        const uint32_t column = i % group_pitch(layout) - 1, stripe = i / group_pitch(layout) - 1;
        if (column < layout.across && stripe < layout.stripes)
            groups[i] =
                group_after_cleanup(task, samples, column * GROUP_COLUMNS, stripe * STRIPE_ROWS);
    }
    uint32_t *ones = (uint32_t *)(scratch + plane_place(layout, 0));
    const uint32_t words = planes_coded(passes) * layout.across * layout.stripes;
    for (uint32_t i = first; i < words; i += workers)
        ones[i] = 0;
}

/* ---- After ---- */

/* The coefficient in the middle of what the passes leave open; in half steps, unless it is
 * reversible. `magnitude` is not 0, and counts in the last bit-plane. */
CODEC_FN int32_t coefficient_after_passes(const struct pass_task *passes, uint32_t magnitude,
                                          bool negative) {
    /* If the last pass only propagates, older samples lack their bit of its plane. */
    const bool unrefined = (passes->passes - 1) % PASSES_IN_SET == PROPAGATION_PASS;
    uint32_t halves = 2 * magnitude + 1 + (unrefined & (magnitude > 1));
    uint32_t plane = passes->last_plane;
    /* A region of interest lies wholly above the other coefficients' bit-planes (H.1). */
    if (passes->roi_shift) {
        const uint32_t dropped = max_i32(passes->roi_shift - (int32_t)plane, 0);
        const uint32_t in_region = magnitude >> dropped;
        if (in_region)
            plane -= passes->roi_shift - dropped;
        if (in_region && dropped)
            halves = 2 * in_region + 1;
    }
    const uint32_t value = halves << plane >> passes->reversible;
    return (int32_t)(negative ? -value : value);
}

CODEC_FN uint32_t magnitude_of_value(int32_t value) {
    return value < 0 ? -(uint32_t)value : (uint32_t)value;
}
