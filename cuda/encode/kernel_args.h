/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the kernels agree on. */
#pragma once

#include "common/encode/math/codeword.h"
#include "common/encode/math/recognition.h"
#include "cuda/encode/tuning.h"

/* The kernels are listed in the order in which they run. */
// clang-format off
#define KERNELS(X) \
    X(begin_frame) X(unpack_planes) X(colour_planes) X(unpack_and_colour) X(first_level_53) \
    X(first_level_97) X(first_level_rct) X(first_level_ict) X(later_level_53) X(later_level_97) \
    X(quantise_blocks) X(survey_blocks) X(check_rung) X(first_round) X(code_integers) \
    X(code_floats) X(code_fitted) X(finish_blocks) X(model_integers) X(model_floats) \
    X(model_capped) X(code_symbols) X(review_blocks) X(cut_blocks) X(admit_passes) \
    X(enter_blocks) X(block_headers) X(packet_headers) X(sum_packets) X(gather) X(gather_late)
// clang-format on

/* A mailbox is a frame's pinned host memory, which the first kernel reads and later ones write. */
struct mailbox {
    struct frame_params params;
    struct outcome outcome;
};

/* This is a block's share of its packet's header as one string of bits, lowest first. */
struct __attribute__((aligned(16))) header_string {
    uint32_t words[3];
    /* The low SEGMENT_BITS hold the size of the block's segment, and the rest the string's length.
     */
    uint32_t lengths;
};

/* So many bits hold the sum over a warp's 32 segments. */
#define SEGMENT_BITS 20

/* The classic coder's blocks take the units for their symbols as they come. A frame's first unit
 * counts those that are taken, and plan.symbol_units more follow it. */
struct __attribute__((aligned(SYMBOL_UNIT))) symbol_unit {
    uint32_t taken;
};

/* The blocks that find no room in the first sweep are left for a second. */
#define SYMBOL_SWEEPS 2

/* This is every kernel's one argument. All its pointers are device addresses. Each row of the grid
 * has a frame of its own, and its own part of the work, the mailboxes, the headers and the symbols.
 */
struct kernel_args {
    struct plan plan;
    struct work work;
    struct mailbox *mailboxes;
    struct header_string *headers; /* Each block has one. */
    struct symbol_unit *symbols;   /* Only the classic coder has these. */

    uint32_t first_cta;       /* It is not 0 where a launch was cut into several. */
    uint32_t warps;           /* So many have work. The rest of the last CTA leaves at once. */
    uint32_t shared_per_warp; /* It is in bytes. */
    uint32_t sweep;           /* Only the classic coder has more than one. */

    /* The wavelet has a strip for each warp, and `span_bytes` of room for one plane's part of a
     * row. */
    const struct strip *strips;
    uint32_t strip_height, span_bytes;
};

/* So many of the survey's warps look for the rung that a picture was last coded with. */
CODEC_FN uint32_t rung_warp_count(const struct plan *plan) {
    return plan->classic ? 0 : rung_count(plan) / WARP_SIZE;
}

/* They have the first of these in shared memory, and the other warps the second. */
union survey_shared {
    struct probed probed;
    uint32_t quads[SURVEY_BINS];
};

/* A stream's unstuffed bits gather in shared memory until they fill about WORDS_HELD. On top come
 * the most that a warp adds in one turn, and a window of 32 words that may be read past the end. */
#define STREAM_WORDS(most_bits_of_lane) (WORDS_HELD + (most_bits_of_lane) + WARP_SIZE + 4)
#define HEADER_WORDS STREAM_WORDS(HEADERS_OF_LANE * 96)

#define MAX_BLOCK_PAIRS (MAX_BLOCK_SAMPLES / 8)

/* This is the HT coder's shared memory. After it comes a table of struct pair_traces, and for
 * choosing at a price a second. All but the list must start as zeros. */
struct cleanup_shared {
    uint16_t active_pairs[MAX_BLOCK_PAIRS];
    uint32_t magsgn[STREAM_WORDS(8 * 31)], vlc[STREAM_WORDS(32)], symbols[MAX_SYMBOL_WORDS];
};

/* This is what the pairs below and to the right need to know of a pair: the exponents in its bottom
 * row, and its second quad's rho. */
struct __attribute__((aligned(4))) pair_trace {
    uint8_t left, middle, right, rho;
};

CODEC_FN uint32_t pairs_in_row_log2(uint32_t block_width) {
    return bit_length((block_width - 1) / 4);
}

/* A block's table of traces has a row above the block, an entry before each row, and two at the
 * end.
 */
CODEC_FN uint32_t traces_size(const struct block *block) {
    const uint32_t rows = 1 + shift_up(block->height, 1),
                   row = (1U << pairs_in_row_log2(block->width)) + 1;
    return round_up((rows * row + 2) * sizeof(struct pair_trace), CHUNK);
}

/* The next two are the shared memory of the classic coder's two kernels. A turn's symbols, and a
 * pass's padding, may come on top of those that are held. */
struct __attribute__((aligned(16))) modeller_shared {
    uint8_t symbols[SYMBOLS_HELD + WARP_SIZE * MAX_COLUMN_SYMBOLS + 2 * SYMBOL_UNIT];
    uint32_t words[MAX_COLUMN_WORDS];
};

struct mq_shared {
    uint32_t contexts[CONTEXTS * WARP_SIZE], states[2 * MQ_STATES];
};
