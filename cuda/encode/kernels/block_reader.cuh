/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a block a pair of quads (4x2 samples) at a time. `Narrow` says that its coefficients have
 * 16 bits; see math/narrow.h. */
#pragma once

#include "common/encode/math/choice.h"
#include "common/encode/math/narrow.h"
#include "cuda/encode/kernels/frame_args.cuh"

#include <type_traits>

struct position {
    uint32_t x, y;
};

struct block_reader {
    const uint8_t *first;
    bool narrow;
    uint32_t pitch, width, height;
    uint32_t vector_width; /* Pairs within so many columns are aligned, and load as vectors. */
    /* Pairs are numbered in raster order, with 2^row_log2 to a row. Some may lie past its end. */
    uint32_t row_log2, pairs;
};

DEVICE_FN block_reader open_block(const frame_args &args, const block &b) {
    const bool narrow = is_narrow(&args.plan, args.work.params, b.step);
    const size_t offset = b.samples * (narrow ? sizeof(narrow_coef) : sizeof(coef));
    const uint32_t row_log2 = pairs_in_row_log2(b.width);
    return {held(reinterpret_cast<const uint8_t *>(args.work.coefs) + offset),
            narrow,
            b.pitch,
            b.width,
            b.height,
            b.samples % 4 ? 0U : b.width,
            row_log2,
            shift_up(b.height, 1) << row_log2};
}

DEVICE_FN position position_of(const block_reader &reader, uint32_t pair) {
    return {4 * (pair & ((1U << reader.row_log2) - 1)), 2 * (pair >> reader.row_log2)};
}

template <bool Narrow>
DEVICE_FN auto *address_of(const block_reader &reader, uint32_t x, uint32_t y) {
    using stored = std::conditional_t<Narrow, uint16_t, uint32_t>;
    return reinterpret_cast<const stored *>(reader.first) + (y * reader.pitch + x);
}

/* This is a pair's two rows as they lie in memory. Narrow ones take only two words. */
struct stored_pair {
    uint32_t rows[2][4];
};

DEVICE_FN void load_vector(uint32_t (&row)[4], const uint16_t *from) {
    const uint2 words = __ldg(reinterpret_cast<const uint2 *>(from));
    row[0] = words.x, row[1] = words.y;
}

DEVICE_FN void load_vector(uint32_t (&row)[4], const uint32_t *from) {
    const uint4 words = __ldg(reinterpret_cast<const uint4 *>(from));
    row[0] = words.x, row[1] = words.y, row[2] = words.z, row[3] = words.w;
}

/* Zeros stand for samples outside the block. */
template <bool Narrow>
DEVICE_FN stored_pair load_pair(const block_reader &reader, position p) {
    stored_pair pair = {};
    const auto *top = address_of<Narrow>(reader, p.x, p.y), *bottom = top + reader.pitch;
    if (p.x + 4 <= reader.vector_width) {
        if (p.y < reader.height)
            load_vector(pair.rows[0], top);
        if (p.y + 1 < reader.height)
            load_vector(pair.rows[1], bottom);
        return pair;
    }
#pragma unroll
    for (uint32_t n = 0; n < 8; n++) {
        const uint32_t x = n / 2, y = n % 2;
        if (p.x + x < reader.width && p.y + y < reader.height)
            pair.rows[y][Narrow ? x / 2 : x] |= uint32_t{__ldg((y ? bottom : top) + x)}
                                                << (Narrow ? x % 2 * 16 : 0);
    }
    return pair;
}

/* This is quicker, for a block whose rows are whole vectors. Past its edges, it gives the nearest
 * samples. */
template <bool Narrow>
DEVICE_FN stored_pair peek_at_pair(const block_reader &reader, position p) {
    const uint32_t x = min_u32(p.x, reader.width - 4);
    stored_pair pair = {};
#pragma unroll
    for (uint32_t y = 0; y < 2; y++)
        load_vector(pair.rows[y],
                    address_of<Narrow>(reader, x, min_u32(p.y + y, reader.height - 1)));
    return pair;
}

/* Gives sample n of a pair in coding order, which is down each column from the left. A narrow one
 * is in the top half, so that all have their signs alike. */
template <bool Narrow>
DEVICE_FN uint32_t sample_at(const stored_pair &pair, uint32_t n) {
    const uint32_t x = n / 2;
    return Narrow ? pair.rows[n % 2][x / 2] << (1 - x % 2) * 16 : pair.rows[n % 2][x];
}

/* Narrow coefficients at a fixed step are quantised already. */
DEVICE_FN constexpr quantise_mode narrow_mode(quantise_mode mode) {
    return mode == QUANTISE_PLAIN ? QUANTISE_INTEGERS : mode;
}

/* Gives the sample as an integer or a float, but perhaps without its sign. */
template <quantise_mode Mode, bool Narrow>
DEVICE_FN coef size_at(const stored_pair &pair, int n) {
    const uint32_t word = sample_at<Narrow>(pair, n);
    return Narrow ? widened(Mode != QUANTISE_INTEGERS, word >> 16 & MAX_NARROW_MAGNITUDE)
                  : static_cast<coef>(word);
}

/* Gives the whole sample as a float, or exactly 0 outside the block. */
template <bool Narrow>
DEVICE_FN coef float_in_pair(const block_reader &reader, position p, const stored_pair &pair,
                             int n) {
    const uint32_t word = sample_at<Narrow>(pair, n);
    if (!Narrow)
        return static_cast<coef>(word);
    return p.x + n / 2 < reader.width && p.y + n % 2 < reader.height ? widened(true, word >> 16)
                                                                     : 0;
}

/* Gives 0 outside the block, where x or y may have wrapped below 0. */
template <bool Narrow>
DEVICE_FN coef float_in_block(const block_reader &reader, uint32_t x, uint32_t y) {
    if (x >= reader.width || y >= reader.height)
        return 0;
    const uint32_t stored = __ldg(address_of<Narrow>(reader, x, y));
    return Narrow ? widened(true, stored) : static_cast<coef>(stored);
}
