/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Feeds a block to the HT coder. In each turn a lane takes a pair of quads (4x2 samples), in raster
 * order. `Narrow` says that the block's coefficients have 16 bits; see math/narrow.h. */
#pragma once

#include "common/encode/math/choice.h"
#include "common/encode/math/narrow.h"
#include "cuda/encode/kernels/frame_args.cuh"

#include <type_traits>

struct position {
    uint32_t x, y;
};

template <bool Narrow>
using stored_coef = std::conditional_t<Narrow, uint16_t, uint32_t>;

template <bool Narrow>
struct block_reader {
    const stored_coef<Narrow> *first;
    uint32_t pitch, width, height;
    uint32_t vector_width; /* Pairs within so many columns are aligned, and load as vectors. */
    /* Rows count as 2^width_log2 samples wide. The pairs past the block's edge are absent. */
    uint32_t width_log2;
};

/* The whole block is asked for at once, so that no turn waits for device memory. */
template <bool Narrow>
DEVICE_FN block_reader<Narrow> open_block(const work &work, const block &b) {
    const auto *first = held(reinterpret_cast<const stored_coef<Narrow> *>(work.coefs) + b.samples);
#pragma unroll 1
    for (uint32_t y = lane_index(); y < b.height; y += WARP_SIZE) {
#pragma unroll 1
        for (uint32_t x = 0; x < b.width; x += CACHE_LINE / sizeof *first)
            prefetch_to_l2(first + (y * b.pitch + x));
    }
    return {first,
            b.pitch,
            b.width,
            b.height,
            b.samples % 4 ? 0U : b.width,
            bit_length((b.width - 1U) | 3)};
}

/* Gives the position so many pairs further on. */
template <bool Narrow>
DEVICE_FN position step_on(const block_reader<Narrow> &reader, position p, uint32_t pairs) {
    const uint32_t x = p.x + 4 * pairs;
    return {x & ((1U << reader.width_log2) - 1), p.y + 2 * (x >> reader.width_log2)};
}

/* This is a pair's two rows as they lie in memory. Zeros stand for samples outside the block. */
template <bool Narrow>
struct stored_pair {
    uint32_t rows[2][Narrow ? 2 : 4];
};

DEVICE_FN void load_vector(uint32_t (&row)[2], const uint16_t *from) {
    const uint2 words = __ldg(reinterpret_cast<const uint2 *>(from));
    row[0] = words.x, row[1] = words.y;
}

DEVICE_FN void load_vector(uint32_t (&row)[4], const uint32_t *from) {
    const uint4 words = __ldg(reinterpret_cast<const uint4 *>(from));
    row[0] = words.x, row[1] = words.y, row[2] = words.z, row[3] = words.w;
}

template <bool Narrow>
DEVICE_FN stored_pair<Narrow> load_pair(const block_reader<Narrow> &reader, position p) {
    stored_pair<Narrow> pair = {};
    if (p.y >= reader.height)
        return pair;
    const auto *top = reader.first + (p.y * reader.pitch + p.x), *bottom = top + reader.pitch;
    if (p.x + 4 <= reader.vector_width) {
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

/* The next three give sample n of a pair in coding order, which is down each column from the left.
 * This one has the sample's sign, if nothing else of it. */
template <bool Narrow>
DEVICE_FN coef sign_at(const stored_pair<Narrow> &pair, int n) {
    const int x = n / 2;
    return static_cast<coef>(Narrow ? pair.rows[n % 2][x / 2] << (1 - x % 2) * 16
                                    : pair.rows[n % 2][x]);
}

/* This has the sample's magnitude. */
template <quantise_mode Mode, bool Narrow>
DEVICE_FN coef size_at(const stored_pair<Narrow> &pair, int n) {
    const auto word = static_cast<uint32_t>(sign_at(pair, n));
    return Narrow ? widened(Mode != QUANTISE_INTEGERS, word >> 16 & MAX_NARROW_MAGNITUDE)
                  : static_cast<coef>(word);
}

/* This is the whole sample as a float, or exactly 0 outside the block. */
template <bool Narrow>
DEVICE_FN coef float_in_pair(const block_reader<Narrow> &reader, position p,
                             const stored_pair<Narrow> &pair, int n) {
    const auto word = static_cast<uint32_t>(sign_at(pair, n));
    if (!Narrow)
        return static_cast<coef>(word);
    return p.x + n / 2 < reader.width && p.y + n % 2 < reader.height ? widened(true, word >> 16)
                                                                     : 0;
}

/* Gives 0 outside the block, where x or y may have wrapped below 0. */
template <bool Narrow>
DEVICE_FN coef float_in_block(const block_reader<Narrow> &reader, uint32_t x, uint32_t y) {
    if (x >= reader.width || y >= reader.height)
        return 0;
    const uint32_t stored = __ldg(reader.first + (y * reader.pitch + x));
    return Narrow ? widened(true, stored) : static_cast<coef>(stored);
}

/* Gives a narrow magnitude below which no sample is significant. */
template <quantise_mode Mode>
DEVICE_FN uint32_t least_significant(quantiser steps) {
    if (Mode == QUANTISE_INTEGERS)
        return 1;
    if (steps.reciprocal * MAX_UNITS <= steps.threshold)
        return MAX_NARROW_MAGNITUDE;
    return grouped(true, static_cast<uint32_t>(steps.threshold / steps.reciprocal - 0.5F));
}

/* Tests two magnitudes at a time: one of at least `least` carries into the place of its sign. */
DEVICE_FN bool any_reaches(const stored_pair<true> &pair, uint32_t least) {
    constexpr uint32_t BOTH = 0x10001;
    uint32_t carries = 0;
#pragma unroll
    for (int n = 0; n < 4; n++)
        carries |=
            (pair.rows[n % 2][n / 2] & MAX_NARROW_MAGNITUDE * BOTH) + (NARROW_SIGN - least) * BOTH;
    return carries & NARROW_SIGN * BOTH;
}
