/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The look-up tables of the quad reader. Each field lies where the next look-up needs it, since the
 * time for a block is the length of that chain. */
#pragma once

#include "common/codec/portable.h"

/* A quad is two by two samples. After the reader it is 16 bits: the offset u of its exponent bound,
 * over e_k, over four more bits. Those say, where e_k is 0, that a sample is significant; and where
 * e_k is 1, which makes it significant anyway, they are e_1 (T.814, 7.3.5). */
#define QUAD_E_K_SHIFT 4
#define QUAD_OFFSET_SHIFT 8

/* A CxtVLC code's entry has its length in the low five bits, and these above. */
enum {
    CODE_LENGTH = 31,
    CODE_OFFSET_IF_FIRST = 1 << 8,  /* This is u_off, as a pair's first quad needs it. */
    CODE_OFFSET_IF_SECOND = 1 << 9, /* This is u_off, as the second needs it. */
    CODE_CONTEXT_SHIFT = 12,        /* The quad adds this to the context of the one on its right. */
    CODE_QUAD_SHIFT = 16,           /* The quad's low byte lies here. */
    CODE_BOTTOM_SHIFT = 30,         /* Its two bottom samples' significance lies here. */
};

/* The bits of a byte's address in `later_rows`. */
enum {
    AT_CODE = 127 << 2, /* These are the next seven bits of VLC. */
    AT_ABOVE_LEFT = 1 << 9,
    AT_OUTSIDE = 1 << 10, /* The quad lies beyond the block's right edge. */
    AT_ABOVE_RIGHT = 1 << 11,
    AT_LEFT = 1 << CODE_CONTEXT_SHIFT,
    AT_MEL_ONE = 1 << 13, /* This is the next MEL symbol, which only a context of 0 takes. */
};

/* The rows of `offsets` are the pair's two u_off bits; and then these, for a pair in the first row
 * that has both, by its MEL symbol. */
enum { OFFSETS_FIRST_ROW_PAIR = 4, OFFSETS_ROWS = 6, OFFSETS_CODE_BITS = 6 };

/* An entry of `offsets` has both U-VLC codes' length in its low five bits, and these above. */
enum {
    OFFSET_FIRST_BASE_SHIFT = QUAD_OFFSET_SHIFT,
    OFFSET_PREFIXES_SHIFT = 16, /* This counts both prefixes, and the window's two spare bits. */
    OFFSET_FIRST_SUFFIX_SHIFT = 21,
    OFFSET_SECOND_BASE_SHIFT = 16 + QUAD_OFFSET_SHIFT,
    OFFSET_SECOND_SUFFIX_SHIFT = 29,
};

#define MEL_STATES 13
#define MEL_STEP_BITS 6

/* All the whole MEL codes in the next six bits. It has at least one symbol. */
struct __attribute__((aligned(8))) mel_step {
    uint32_t symbols; /* The first is lowest, and those from the 33rd on are zeros. */
    uint8_t symbol_count, bit_count;
    uint16_t next_row; /* The state that follows starts at this entry. */
};

struct __attribute__((aligned(16))) quad_tables {
    uint32_t later_rows[2 * AT_MEL_ONE / sizeof(uint32_t)];
    uint32_t first_row[8][128]; /* It goes by context and code. */
    uint32_t offsets[OFFSETS_ROWS << OFFSETS_CODE_BITS];
    struct mel_step mel[MEL_STATES << MEL_STEP_BITS];
};
