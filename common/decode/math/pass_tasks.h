/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The work on a block that an HT cleanup pass alone does not finish: a classic block, or an HT
 * block with refinement passes or in a region of interest. It follows the block's block_task, which
 * leaves zeros or the cleanup pass's plain magnitudes in the band, and has three steps:
 *
 *     pass_ends.h                          the block's groups of samples, in its scratch
 *     classic_passes.h, ht_refinement.h    a word for each group and bit-plane; this is serial
 *     pass_ends.h                          coefficients, in the band
 */
#pragma once

#include "common/codec/block_styles.h"
#include "common/decode/math/decode_tasks.h"

#define NO_PIECE UINT32_MAX

/* The bytes that one packet has of one of a block's segments. */
struct __attribute__((aligned(16))) piece_task {
    uint64_t bytes; /* It is an address like a block_task's. */
    uint32_t next;  /* This is the block's next piece, or NO_PIECE. */
    uint16_t size;
    uint8_t first_pass;
};

/* A block's pieces that have not been read. */
struct piece_source {
    const struct piece_task *pieces;
    uintptr_t input; /* The pieces' addresses count from here. */
    uint32_t next;
};

struct __attribute__((aligned(16))) pass_task {
    uint32_t first_piece;
    uint32_t scratch; /* Its working memory on a GPU starts at so many SCRATCH_UNITs. */
    uint16_t size;    /* Its pieces have so many bytes in all. */
    uint8_t passes;   /* This counts an HT block's cleanup pass too. With 0 there is no work. */
    uint8_t style;    /* It has BLOCKS_HT only if this very block is HT. */
    uint8_t band;
    uint8_t last_plane; /* The last pass codes this bit-plane, counted from the lowest. */
    uint8_t roi_shift;
    bool reversible;
};

/* Passes scan a block in stripes of four rows, column by column (D.1). A group is eight columns of
 * a stripe, and its masks have the samples in that order, from bit 0. */
#define STRIPE_ROWS 4
#define GROUP_COLUMNS 8
#define GROUP_SAMPLES (STRIPE_ROWS * GROUP_COLUMNS)

struct __attribute__((aligned(16))) sample_group {
    uint32_t significant, negative;
    /* A propagation pass has coded these. Those that stay zeros, it codes in every later plane. */
    uint32_t propagated;
    uint32_t refined;
};

/* A block's scratch. The groups have a border of empty ones, which their rows share.
 *
 *     | groups | for each bit-plane, each group's ones | a segment's plain words |
 */
struct pass_layout {
    uint32_t across, stripes;
};

CODEC_FN struct pass_layout pass_layout_of(const struct block_task *task) {
    const struct pass_layout layout = {(task->width + GROUP_COLUMNS - 1U) / GROUP_COLUMNS,
                                       (task->height + STRIPE_ROWS - 1U) / STRIPE_ROWS};
    return layout;
}

CODEC_FN uint32_t group_pitch(struct pass_layout layout) {
    return layout.across + 1;
}

CODEC_FN uint32_t group_place(struct pass_layout layout, uint32_t stripe, uint32_t column) {
    return (stripe + 1) * group_pitch(layout) + column + 1;
}

CODEC_FN uint32_t bordered_groups(struct pass_layout layout) {
    return group_place(layout, layout.stripes + 1, 0);
}

/* It counts bytes. The plain words lie where the plane after the last would. */
CODEC_FN uint32_t plane_place(struct pass_layout layout, uint32_t plane) {
    return bordered_groups(layout) * sizeof(struct sample_group) +
           plane * layout.across * layout.stripes * sizeof(uint32_t);
}

CODEC_FN uint32_t planes_coded(const struct pass_task *passes) {
    return plane_of_pass(passes->passes - 1) + 1;
}

/* A plain word holds at least 31 bits of a segment, and two more words end it. */
#define PLAIN_WORDS_ROOM(size) ((size) + (size) / 31 + 3 * sizeof(uint32_t))

CODEC_FN uint32_t pass_scratch_size(const struct block_task *task, const struct pass_task *passes) {
    return round_up(plane_place(pass_layout_of(task), planes_coded(passes)) +
                        PLAIN_WORDS_ROOM(passes->size),
                    SCRATCH_UNIT);
}

/* A block of 4x1024 samples has the most groups. */
#define MOST_BLOCK_GROUPS 256
#define MOST_PASS_SCRATCH                                                                          \
    ((2 * MOST_BLOCK_GROUPS + 5) * sizeof(struct sample_group) +                                   \
     MOST_REVERSIBLE_PLANES * MOST_BLOCK_GROUPS * sizeof(uint32_t) + PLAIN_WORDS_ROOM(UINT16_MAX))
