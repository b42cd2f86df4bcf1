/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a pass through a block's groups, and tells what lies around each sample. A sample is named
 * by its bit in its group's masks. */
#pragma once

#include "common/decode/math/pass_tasks.h"
#include "common/decode/math/shifts.h"

#define TOP_ROW 0x1111111111111111U
#define BOTTOM_ROW 0x8888888888888888U
#define WHOLE_COLUMN 15U

/* What every pass needs to know of its block. */
struct block_state {
    struct pass_layout layout;
    struct sample_group *groups;
    uint32_t *ones; /* Each group has a word for the present bit-plane. */
    /* These are the samples that exist in a stripe's last group, and in the last stripe's. */
    uint32_t last_columns, last_rows;
    bool causal; /* The stripe below counts as zeros. */
};

CODEC_FN struct block_state block_state_for(const struct block_task *task,
                                            const struct pass_task *passes, uint8_t *scratch) {
    const struct pass_layout layout = pass_layout_of(task);
    const uint32_t missing_columns = layout.across * GROUP_COLUMNS - task->width;
    const uint32_t missing_rows = layout.stripes * STRIPE_ROWS - task->height;
    const struct block_state block = {layout,
                                      (struct sample_group *)scratch,
                                      (uint32_t *)(scratch + plane_place(layout, 0)),
                                      UINT32_MAX >> STRIPE_ROWS * missing_columns,
                                      (WHOLE_COLUMN >> missing_rows) * (uint32_t)TOP_ROW,
                                      (passes->style & BLOCKS_CAUSAL) != 0};
    return block;
}

CODEC_FN void enter_next_plane(struct block_state *block) {
    block->ones += block->layout.across * block->layout.stripes;
}

/* Where a pass has got to. */
struct group_walk {
    struct sample_group *group;
    uint32_t *ones;
    uint32_t columns_left, stripes_left;
};

CODEC_FN struct group_walk first_group(const struct block_state *block) {
    const struct group_walk walk = {block->groups + group_place(block->layout, 0, 0), block->ones,
                                    block->layout.across, block->layout.stripes};
    return walk;
}

CODEC_FN void next_group(const struct block_state *block, struct group_walk *walk) {
    walk->group++;
    walk->ones++;
    if (--walk->columns_left)
        return;
    walk->group++;
    walk->columns_left = block->layout.across;
    walk->stripes_left--;
}

/* The group's samples that exist, and are not yet significant. */
CODEC_FN uint32_t zeros_of(const struct block_state *block, const struct group_walk *walk) {
    const uint32_t columns = walk->columns_left == 1 ? block->last_columns : UINT32_MAX;
    const uint32_t rows = walk->stripes_left == 1 ? block->last_rows : UINT32_MAX;
    return columns & rows & ~walk->group->significant;
}

/* One mask of a group and of those above and below it. Each starts a column further left, and goes
 * on for at least one more. */
struct surroundings {
    uint64_t above, own, below;
};

enum group_mask { SIGNIFICANT, NEGATIVE };

CODEC_FN uint64_t with_sides(const struct sample_group *group, enum group_mask mask) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): start_scratch() clears the margin
    const uint64_t left = mask == NEGATIVE ? group[-1].negative : group[-1].significant;
    const uint64_t own = mask == NEGATIVE ? group[0].negative : group[0].significant;
    const uint64_t right = mask == NEGATIVE ? group[1].negative : group[1].significant;
    return left >> (GROUP_SAMPLES - STRIPE_ROWS) | (own | right << GROUP_SAMPLES) << STRIPE_ROWS;
}

CODEC_FN struct surroundings surroundings_of(const struct block_state *block,
                                             const struct sample_group *group,
                                             enum group_mask mask) {
    const uint32_t pitch = group_pitch(block->layout);
    const uint64_t below = with_sides(group + pitch, mask);
    const struct surroundings around = {with_sides(group - pitch, mask) & BOTTOM_ROW,
                                        with_sides(group, mask),
                                        block->causal ? 0 : below & TOP_ROW};
    return around;
}

/* The group's samples that have one of their eight neighbours in the mask. */
CODEC_FN uint32_t next_to_any(struct surroundings around) {
    const uint64_t upright = (around.own << 1 & ~TOP_ROW) | around.above >> 3 |
                             (around.own >> 1 & ~BOTTOM_ROW) | around.below << 3;
    const uint64_t column = upright | around.own;
    return (uint32_t)(column | upright >> STRIPE_ROWS | column >> 2 * STRIPE_ROWS);
}

/* A window is a sample's 3x3 neighbourhood, with a column in each of three nibbles. */
#define WINDOW 0x777U
#define WINDOW_CENTRE 5

/* The part of a sample's window that lies in its own stripe. */
CODEC_FN uint32_t window_in_stripe(uint32_t sample) {
    return (uint32_t)(0x0333077707770666U >> 16 * sample % 64) & WINDOW;
}

/* The sample's neighbours in its own group, and itself. */
CODEC_FN uint32_t neighbours_of(uint32_t sample) {
    return (uint32_t)((uint64_t)window_in_stripe(sample) << sample >> WINDOW_CENTRE);
}

/* Surroundings, moved so that sample n's window starts at bit n of both words. */
struct windows {
    uint64_t in_stripe, beyond;
};

CODEC_FN struct windows windows_of(struct surroundings around) {
    const struct windows windows = {around.own << 1, around.above >> 3 | around.below << 5};
    return windows;
}

CODEC_FN uint32_t window_at_sample(const struct windows *windows, uint32_t sample) {
    const uint32_t own = window_in_stripe(sample);
    return ((uint32_t)(windows->in_stripe >> sample) & own) |
           ((uint32_t)(windows->beyond >> sample) & (own ^ WINDOW));
}

CODEC_FN void add_to_windows(struct windows *windows, uint32_t samples) {
    windows->in_stripe |= (uint64_t)samples << WINDOW_CENTRE;
}

/* The group's own mask again. */
CODEC_FN uint32_t mask_in_windows(const struct windows *windows) {
    return (uint32_t)(windows->in_stripe >> WINDOW_CENTRE);
}

CODEC_FN uint32_t lowest_of(uint32_t samples) {
    return samples & -samples;
}

/* The mask must not be empty. */
CODEC_FN uint32_t first_of(uint32_t samples) {
#ifdef __CUDACC__
    return 31 - __clz(lowest_of(samples));
#else
    return __builtin_ctz(samples);
#endif
}

/* All samples that the scan meets after this one. */
CODEC_FN uint32_t after_sample(uint32_t sample) {
    return ~1U << sample;
}
