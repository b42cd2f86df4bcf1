/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a block's coefficients on the CPU. A lane has a quad, and a group is LANES quads side by
 * side. */
#pragma once

#include "common/codec/lanes.h"
#include "common/encode/cpu/band_rows.h"
#include "common/encode/math/choice.h"

#define GROUP_WIDTH (2 * LANES)

/* A block's rows are too short, and too far apart, for the processor to foresee. */
#define ROWS_AHEAD 8

/* This is a block with all that it takes to read it. */
struct block_reader {
    enum quantise_mode mode;
    struct band_rows rows;
    uint32_t width, height;
    struct quantiser quantiser;
};

/* This has the samples of a group as they are stored, but for a narrow one's sign, which is moved
 * to the top. Those outside the block are 0. */
struct LINE_ALIGNED stored_group {
    uint32_t samples[4][LANES];
};

/* Reads the group whose first sample is at (x, y). */
CODEC_FN void read_group(const struct block_reader *in, size_t x, uint32_t y,
                         struct stored_group *restrict out) {
    const size_t size = coef_size(in->rows.narrow), pitch = size * in->rows.pitch;
    UNROLLED
    for (uint32_t row = 0; row < 2; row++) {
        const uint8_t *from = (const uint8_t *)in->rows.first + (y + row) * pitch + x * size;
        uint32_t padded[GROUP_WIDTH];
        fetch_ahead((uintptr_t)from + ROWS_AHEAD * pitch, size * GROUP_WIDTH);
        if (__builtin_expect(y + row >= in->height || x + GROUP_WIDTH > in->width, 0)) {
            const int32_t inside = y + row < in->height ? (int32_t)((in->width - x) * size) : 0;
            for (size_t at = 0; at < size * GROUP_WIDTH; at += sizeof(uint32_t[LANES]))
                read_padded(padded + at / 4, from + at, inside - (int32_t)at);
            from = (const uint8_t *)padded;
        }
        FOR_LANES (q) {
            const uint32_t first = word_at(from, 2 * q * size);
            out->samples[row][q] = in->rows.narrow ? first << 16 : first;
            out->samples[2 + row][q] = in->rows.narrow ? first : word_at(from, (2 * q + 1) * size);
        }
    }
}

CODEC_FN coef coef_of(const struct block_reader *in, uint32_t stored) {
    return in->rows.narrow ? widened(in->mode != QUANTISE_INTEGERS, stored >> 16) : (coef)stored;
}

/* Without their signs, stored samples sort as their sizes do. */
CODEC_FN uint32_t largest_stored(const struct stored_group *group, ptrdiff_t q) {
    uint32_t largest = 0;
    UNROLLED
    for (int n = 0; n < 4; n++)
        largest = max_u32(largest, group->samples[n][q] & INT32_MAX);
    return largest;
}
