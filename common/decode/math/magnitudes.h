/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From quads and plain MagSgn bits to coefficients (T.814, 7.3.7 and 7.3.8).
 *
 * A quad's bit count depends on the row above, but not on its neighbours in the row. So a whole row
 * can be measured at once, summed to find each quad's place, and then read at once.
 *
 * A quad's samples are numbered down its left column, and then down its right. */
#pragma once

#include "common/decode/math/quad_tables.h"
#include "common/decode/math/shifts.h"

CODEC_FN uint32_t quad_significance(uint32_t quad) {
    return (quad | quad >> QUAD_E_K_SHIFT) & 15;
}

/* U. `above` is the OR of the MagSgn values of the four nearest samples in the row above, which has
 * the largest exponent among them. */
CODEC_FN uint32_t exponent_bound(uint32_t quad, uint32_t above) {
    const uint32_t significance = quad_significance(quad);
    const bool several = significance & (significance - 1);
    const uint32_t kappa = bit_length((several ? above : 0) | 2) - 1;
    return kappa + (quad >> QUAD_OFFSET_SHIFT);
}

CODEC_FN uint32_t nibble_to_bytes(uint32_t nibble) {
    return nibble * 0x00204081U & 0x01010101U;
}

/* Byte n is the number of MagSgn bits that sample n has. `bound` is at most 31. */
CODEC_FN uint32_t sample_lengths(uint32_t quad, uint32_t bound) {
    return nibble_to_bytes(quad_significance(quad)) * bound -
           nibble_to_bytes(quad >> QUAD_E_K_SHIFT & 15);
}

CODEC_FN uint32_t total_length(uint32_t lengths) {
    return lengths * 0x01010101U >> 24;
}

/* A sound block reads at most one byte past its prefix. */
CODEC_FN bool magsgn_overrun(uint32_t bits_read, uint32_t prefix) {
    return bits_read > 8 * (prefix + 1);
}

/* The next 64 bits of MagSgn. They hold a whole quad of a narrow band, or half of any quad. */
struct magsgn_window {
    uint32_t low, high;
};

/* Takes sample n's MagSgn value: twice one less than its magnitude, and its sign. It is 0 for a
 * sample that is not significant. */
CODEC_FN uint32_t take_value(struct magsgn_window *window, uint32_t quad, uint32_t lengths,
                             uint32_t n) {
    const uint32_t length = lengths >> 8 * n, top = bit_at(length);
    const uint32_t e_1 = quad & quad >> QUAD_E_K_SHIFT;
    const uint32_t value = (window->low & (top - 1)) | (e_1 >> n & 1 ? top : 0);
    window->low = shift_pairs_down(window->low, window->high, length);
    window->high = shift_down(window->high, length);
    return value;
}

/* The coefficient in the middle of what the value leaves open; in half steps, unless it is
 * reversible. The cleanup pass codes down to `bit_plane`. */
CODEC_FN int32_t coefficient_of(uint32_t quad, uint32_t n, uint32_t value, uint32_t bit_plane,
                                bool reversible) {
    const uint32_t halves = quad_significance(quad) >> n & 1 ? (value | 1) + 2 : 0;
    const uint32_t magnitude = halves << bit_plane >> reversible;
    return (int32_t)(value & 1 ? -magnitude : magnitude);
}
