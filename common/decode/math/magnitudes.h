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
    const uint32_t e_k = nibble_to_bytes(quad >> QUAD_E_K_SHIFT & 15);
    return (nibble_to_bytes(quad & 15) | e_k) * bound - e_k;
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

/* How a block's magnitudes become coefficients, which lie in the middle of what the cleanup pass
 * leaves open. They count in half steps, unless they are reversible. */
struct reconstruction {
    uint32_t step;  /* This lies between the coefficients of two neighbouring magnitudes. */
    uint32_t least; /* A magnitude of 1 has this coefficient. */
};

CODEC_FN struct reconstruction reconstruction_for(uint32_t bit_plane, bool reversible) {
    const uint32_t step = bit_at(bit_plane + !reversible);
    const struct reconstruction result = {step, step + step / 2};
    return result;
}

/* A word holds one sample of a wide band. Of a narrow band it holds a quad's row, with the left
 * sample in its low half, and the same arithmetic then does both samples at once. Nothing carries
 * from one half into the other, because a narrow band's exponent bounds are at most 15. */
struct decoded_word {
    /* A MagSgn value is twice one less than the magnitude, and the sign. It is 0 for a sample that
     * is not significant. */
    uint32_t values;
    uint32_t coefficients;
};

/* Decodes the word that starts with sample n. `bits` has each sample's MagSgn bits from its lowest
 * bit on, and anything after them. */
CODEC_FN struct decoded_word decode_word(bool wide, uint32_t quad, uint32_t n, uint32_t bound,
                                         uint32_t bits, struct reconstruction reconstruction) {
    const uint32_t lowest = wide ? 1 : 0x00010001U, top = bit_at(bound - 1);
    const uint32_t own = nibble_to_bytes(quad & 15) >> 8 * n & lowest;
    const uint32_t e_k = nibble_to_bytes(quad >> QUAD_E_K_SHIFT & 15) >> 8 * n & lowest;
    const uint32_t significant = own | e_k, e_1 = own & e_k;
    /* A significant sample has `bound` bits. Where e_k is set, e_1 stands for the top one. */
    const uint32_t mask = (2 * significant - e_k) * top - significant;
    const uint32_t values = (bits & mask) + e_1 * top;

    const uint32_t negative = values & lowest;
    const uint32_t magnitudes =
        ((values ^ negative) >> 1) * reconstruction.step + significant * reconstruction.least;
    const uint32_t inverter = negative * (wide ? UINT32_MAX : UINT16_MAX);
    const struct decoded_word word = {values, (magnitudes ^ inverter) + negative};
    return word;
}

CODEC_FN uint32_t left_column_length(uint32_t lengths) {
    return total_length(lengths << 16);
}

struct narrow_quad {
    struct decoded_word top, bottom;
};

CODEC_FN struct narrow_quad decode_narrow_quad(uint32_t quad, uint32_t bound, uint32_t lengths,
                                               struct magsgn_window window,
                                               struct reconstruction reconstruction) {
    const uint32_t left = window.low;
    const uint32_t right = shift_pairs_down(window.low, window.high, left_column_length(lengths));
    const uint32_t bottom = low_halves(shift_down(left, lengths), shift_down(right, lengths >> 16));
    const struct narrow_quad result = {
        decode_word(false, quad, 0, bound, low_halves(left, right), reconstruction),
        decode_word(false, quad, 1, bound, bottom, reconstruction)};
    return result;
}

struct wide_column {
    struct decoded_word top, bottom;
};

/* Column x is 0 or 1, and the window starts with it. */
CODEC_FN struct wide_column decode_wide_column(uint32_t quad, uint32_t x, uint32_t bound,
                                               uint32_t lengths, struct magsgn_window window,
                                               struct reconstruction reconstruction) {
    const uint32_t bottom = shift_pairs_down(window.low, window.high, lengths >> 16 * x);
    const struct wide_column result = {
        decode_word(true, quad, 2 * x, bound, window.low, reconstruction),
        decode_word(true, quad, 2 * x + 1, bound, bottom, reconstruction)};
    return result;
}
