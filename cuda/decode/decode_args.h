/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the decoder's kernels agree on, and the constants tuned on an H100. */
#pragma once

#include "common/codec/lifting.h"
#include "common/codec/wavelet_kernel.h"
#include "common/decode/math/block_scratch.h"
#include "common/decode/math/classic_passes.h"
#include "cuda/runtime/warp_sizes.h"

/* In the order in which they run. */
// clang-format off
#define DECODE_KERNELS(X) \
    X(unstuff_streams) X(read_quads) X(read_magnitudes) \
    X(start_passes) X(run_passes) X(finish_passes) \
    X(undo_general_level) \
    X(undo_inner_level) X(undo_last_level) X(undo_last_level_and_colour) X(finish_without_wavelet) \
    X(pack_planes)
// clang-format on

struct block_tables {
    struct quad_tables quads;
    struct pass_tables passes;
};

/* The pass tasks, and how cuda/decode/pass_warps.h has dealt them out. */
struct placed_passes {
    const struct pass_task *tasks;
    const struct piece_task *pieces;
    const uint32_t *blocks, *warp_starts;
};

/* Every kernel's one argument. All its pointers are device addresses. */
struct decode_args {
    const struct block_tables *tables;
    const uint8_t *input; /* It holds the job's code-streams. */
    uint8_t *bands, *scratch;
    uint8_t *damaged; /* Each block has a byte in pinned memory, which kernels only set. */
    struct placed_passes passes;
    const int32_t *palettes;
    const struct wavelet_kernel *wavelets;

    /* Block, level or pack tasks, as the kernel needs. */
    const void *tasks;
    uint32_t task_count;
    uint32_t strip_count, strip_height;
    uint32_t general_pass;

    uint32_t first_cta;       /* It is not 0 if a launch was cut into several. */
    uint32_t shared_per_warp; /* This counts bytes. */
};

/* A lane of the wavelet holds LEVEL_ALIGN columns. The first and last lanes are halo. */
#define GPU_LEVEL_STRIP_WIDTH ((WARP_SIZE - 2) * LEVEL_ALIGN)

/* Tall strips repeat less of their neighbours' rows, and short ones make more warps. The warps
 * that are wanted are counted over the four or more jobs that share the GPU. */
#define GPU_TALLEST_STRIP 128
#define GPU_SHORTEST_STRIP 4
#define GPU_STRIPS_WANTED 4000

/* unstuff_streams: the words in which a warp joins its lanes' bits. */
#define UNSTUFF_SHARED (round_up((WARP_SIZE + 1) * sizeof(uint32_t), CHUNK))

/* read_quads: each thread has a ring of VLC bits, and then its reader's row above. The size is an
 * odd number of CHUNKs, which spreads the threads over the banks. */
#define VLC_RING_CHUNKS 8

CODEC_FN uint32_t quad_thread_shared(uint32_t widest_block) {
    const uint32_t above = round_up((groups_across(widest_block) + 1) * sizeof(uint32_t), CHUNK);
    return (VLC_RING_CHUNKS * CHUNK + above) | CHUNK;
}

/* read_magnitudes: where it reads by turns, two rows of these alternate as the row above. Each has
 * an entry for every lane of every turn across, and one more at either end. */
struct __attribute__((aligned(8))) bottom_values {
    uint32_t left, right;
};

CODEC_FN uint32_t bottom_row_entries(uint32_t block_width) {
    return round_up(shift_up(block_width, 1), WARP_SIZE) + 2;
}

/* run_passes: each thread has its contexts. Their number is odd, which spreads them over the banks.
 */
#define PASSES_SHARED (WARP_SIZE * STANDARD_CONTEXTS * sizeof(uint32_t))

/* The wavelet's kernels have few registers to spare. So they keep their tasks in shared memory, and
 * under a colour transform also the columns' states of two components, between their turns. */
#define PARKED_COMPONENTS 2

struct __attribute__((aligned(CHUNK))) parked_state {
    coef values[MAX_LIFTING_STEPS * LEVEL_ALIGN * WARP_SIZE];
};

struct level_shared {
    struct level_task tasks[3];
    struct parked_state parked[PARKED_COMPONENTS];
};

CODEC_FN uint32_t level_shared_size(enum sweep_kind kind) {
    return kind == SWEEP_LAST_WITH_COLOUR ? sizeof(struct level_shared)
                                          : offsetof(struct level_shared, parked);
}

/* Every supported GPU gives a CTA this much on request, with the quad tables beside it. */
#define MOST_DECODE_SHARED (36 * 1024)

/* Every kernel asks for this part of a multiprocessor's memory to be shared memory. */
#define DECODE_SHARED_PERCENT 50
