/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quantising, and what the HT cleanup pass writes for a quad of 2x2 samples (T.814, 7.3).
 *
 * The pass writes three streams. MEL run-length codes whether quads with no significant neighbour
 * are significant; VLC says which samples are, and bounds their size; MagSgn holds their bits.
 * An encoder knows every sample beforehand, so no quad waits for another's result.
 *
 * A quad's samples are numbered 0 and 1 down its left column, 2 and 3 down its right.
 */
#pragma once

#include "common/encode/math/mel.h"

#define COST_PER_BIT 4

struct vlc_tables {
    /* For each quad.index, this has the codeword in bits 0 to 6, its length in bits 8 to 10, and
     * e_k from bit 12. */
    uint16_t quad[2 * 8 * 16 * 16];
    /* For each pair_index(), this has the U-VLC bits in its low half, and their number above. */
    uint32_t pair[2 * 32 * 32];
    /* For each quad.index, choice.h finds here what the codeword and MEL's share cost, less the
     * bits that e_k saves. */
    int32_t cost[2 * 8 * 16 * 16];
    struct mel_tables mel;
};

/* Gives 2m - 1 for a sample of quantised magnitude m (E.1), or 0 if m is 0. Its bit length is the
 * sample's exponent, so ORing these finds the largest exponent of several samples. */
CODEC_FN uint32_t quantised_of(int32_t magnitude) {
    return max_i32(2 * magnitude - 1, 0);
}

/* Gives an irreversible coefficient's magnitude in steps. */
CODEC_FN float in_steps(coef value, float reciprocal_step) {
    return fabsf(coef_to_float(value)) * reciprocal_step;
}

/* Quantises as a stage of its own. The block coder takes the result as it does a reversible
 * coefficient. */
CODEC_FN int32_t quantise_signed(coef value, float reciprocal_step) {
    return (int32_t)(coef_to_float(value) * reciprocal_step);
}

CODEC_FN uint32_t quantise(bool reversible, coef value, float reciprocal_step) {
    if (reversible)
        return quantised_of(value < 0 ? -value : value);
    return quantised_of((int32_t)in_steps(value, reciprocal_step));
}

/* Gives 2(m - 1) + sign, whose low bits MagSgn carries. Integers and floats keep their sign alike.
 */
CODEC_FN uint32_t magsgn_value(uint32_t quantised, coef value) {
    return quantised - 1 + ((uint32_t)value >> 31);
}

/* Gives rho, which has a bit for each significant (non-zero) sample. */
CODEC_FN uint32_t quad_rho(uint32_t q0, uint32_t q1, uint32_t q2, uint32_t q3) {
    return min_u32(q0, 1) + 2 * min_u32(q1, 1) + 4 * min_u32(q2, 1) + 8 * min_u32(q3, 1);
}

/* This is what a quad sees of those before it. `above_left` ORs the quantised samples over its left
 * column and to the left of that, `above_right` those over its right column and to the right. */
struct quad_neighbours {
    uint32_t left_rho, above_left, above_right;
};

struct quad {
    uint32_t index; /* It comes from quad_index(). */
    uint32_t bound; /* This is U. No exponent in the quad is larger. */
    uint32_t u;     /* This is U less kappa, its prediction from the row above. */
};

/* Contexts from this one up stand for those of the rows after the first. */
#define LATER_ROW_CONTEXTS 8

/* These parts of a quad's index hold its context within either kind of row, and its rho. */
#define QUAD_CONTEXT_MASK 0x700
#define QUAD_RHO_MASK 0xF0

/* Gives the index of a quad whose u is 0. Any other adds a bit for each sample at the bound. */
CODEC_FN uint32_t quad_index(uint32_t context, uint32_t rho) {
    return context * 256 + rho * 16;
}

/* The context says which neighbours are significant (T.814, 7.3.5). */
CODEC_FN uint32_t quad_context(bool first_row, struct quad_neighbours near) {
    if (first_row)
        return near.left_rho >> 1 | (near.left_rho & 1);
    return LATER_ROW_CONTEXTS + min_u32(near.above_left, 1) + 2 * min_u32(near.left_rho >> 2, 1) +
           4 * min_u32(near.above_right, 1);
}

CODEC_FN struct quad quad_analyse(bool first_row, struct quad_neighbours near, uint32_t rho,
                                  uint32_t q0, uint32_t q1, uint32_t q2, uint32_t q3) {
    const uint32_t context = quad_context(first_row, near);
    const uint32_t predicted = bit_length((near.above_left | near.above_right) >> 1 | 1);
    const uint32_t kappa = rho & (rho - 1) ? predicted : 1;
    const uint32_t bound = max_u32(kappa, bit_length(q0 | q1 | q2 | q3));
    const uint32_t top = bound - 1;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): kappa is at least 1
    const uint32_t at_bound = (q0 >> top) + 2 * (q1 >> top) + 4 * (q2 >> top) + 8 * (q3 >> top);
    const struct quad quad = {quad_index(context, rho) + (bound > kappa ? at_bound : 0), bound,
                              bound - kappa};
    return quad;
}

/* This stands in for the missing second quad of a row's last pair: it writes nothing. */
CODEC_FN struct quad quad_absent(void) {
    const struct quad quad = {0, 0, 0};
    return quad;
}

/* Makes bit n of a nibble into byte n of a word. */
CODEC_FN uint32_t spread_nibble(uint32_t nibble) {
    return nibble * 0x00204081U & 0x01010101U;
}

/* Byte n is the number of MagSgn bits of sample n. The codeword tells the top bit of e_k's. */
CODEC_FN uint32_t magsgn_lengths(struct quad quad, uint32_t entry) {
    return spread_nibble(quad.index >> 4 & 15) * quad.bound - spread_nibble(entry >> 12);
}

CODEC_FN uint32_t sum_bytes(uint32_t lengths) {
    return lengths * 0x01010101U >> 24;
}

/* A code's bits are sent lowest first. */
struct code {
    uint32_t bits, length;
};

CODEC_FN struct code code_append(struct code code, uint32_t bits, uint32_t length) {
    const struct code longer = {code.bits | bits << code.length, code.length + length};
    return longer;
}

CODEC_FN uint32_t pair_index(bool first_row, uint32_t u0, uint32_t u1) {
    return (first_row ? 0 : 1024) + u0 * 32 + u1;
}

/* A pair has at most two VLC codewords of 7 bits, two prefixes of 3, and two suffixes of 5. */
#define MAX_PAIR_VLC_BITS 30

CODEC_FN struct code pair_vlc(uint32_t entry0, uint32_t entry1, uint32_t u_entry) {
    const struct code first = {entry0 & 0x7F, entry0 >> 8 & 7};
    const struct code both = code_append(first, entry1 & 0x7F, entry1 >> 8 & 7);
    return code_append(both, u_entry & 0xFFFF, u_entry >> 16);
}

CODEC_FN struct code append_quad_symbol(struct code symbols, struct quad quad) {
    const uint32_t sent = (quad.index & QUAD_CONTEXT_MASK) == 0 && quad.bound != 0;
    return code_append(symbols, sent & ((quad.index & QUAD_RHO_MASK) != 0), sent);
}

/* Gives a pair's MEL symbols: one for each quad in context 0, and in the first row one more where
 * both quads have a u, saying whether both are over 2. */
CODEC_FN struct code pair_symbols(bool first_row, struct quad quad0, struct quad quad1) {
    const struct code none = {0, 0};
    const struct code symbols = append_quad_symbol(append_quad_symbol(none, quad0), quad1);
    const uint32_t smaller = first_row ? min_u32(quad0.u, quad1.u) : 0;
    return code_append(symbols, smaller > 2, smaller > 0);
}
