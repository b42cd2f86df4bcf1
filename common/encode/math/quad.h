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

/* An entry of the tables of quads and of pairs holds, from the lowest bit up: the length of its VLC
 * bits; whether it sends a MEL symbol, and which; and those VLC bits. A quad's entry also has e_k,
 * in the top bit of each byte. The counts lie so that one sum adds up both. */
#define ENTRY_LENGTH_MASK 0x1FU
#define ENTRY_SENDS_SHIFT 10
#define ENTRY_SYMBOL_SHIFT 11
#define ENTRY_BITS_SHIFT 16
#define ENTRY_E_K_SHIFT 7
#define QUAD_CODEWORD_MASK 0x7FU

struct vlc_tables {
    uint32_t quad[2 * 8 * 16 * 16]; /* This has the codeword for each quad.index. */
    uint32_t pair[2 * 32 * 32];     /* This has the U-VLC bits for each pair_index(). */
    /* For each quad.index, choice.h finds here what the codeword and MEL's share cost, less the
     * bits that e_k saves. */
    int32_t cost[2 * 8 * 16 * 16];
    struct mel_tables mel;
};

/* Gives 2m - 1 for a sample of quantised magnitude m (E.1), or 0 if m is 0. Its bit length is the
 * sample's exponent, so ORing these finds the largest exponent of several samples. The lowest bit
 * says whether any is significant, which means not zero. */
CODEC_FN uint32_t quantised_of(int32_t magnitude) {
    return (uint32_t)magnitude + max_u32((uint32_t)magnitude, 1) - 1;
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

/* Gives rho, which has a bit for each significant sample. */
CODEC_FN uint32_t quad_rho(uint32_t q0, uint32_t q1, uint32_t q2, uint32_t q3) {
    return (q0 & 1) + 2 * (q1 & 1) + 4 * (q2 & 1) + 8 * (q3 & 1);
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

/* Gives the index of a quad whose u is 0. Any other adds a bit for each sample at the bound. */
CODEC_FN uint32_t quad_index(uint32_t context, uint32_t rho) {
    return context * 256 + rho * 16;
}

/* The context says which neighbours are significant (T.814, 7.3.5). */
CODEC_FN uint32_t quad_context(bool first_row, struct quad_neighbours near) {
    const uint32_t in_first_row = near.left_rho >> 1 | (near.left_rho & 1);
    const uint32_t in_later_row = LATER_ROW_CONTEXTS + (near.above_left & 1) +
                                  2 * min_u32(near.left_rho >> 2, 1) + 4 * (near.above_right & 1);
    return first_row ? in_first_row : in_later_row;
}

/* Exponents are worked with as the places of top bits, which are 1 less. Kappa is 1 less than the
 * largest exponent above, but only for a quad with several significant samples, and at least 1. */
CODEC_FN struct quad quad_analyse(bool first_row, struct quad_neighbours near, uint32_t rho,
                                  uint32_t q0, uint32_t q1, uint32_t q2, uint32_t q3) {
    const uint32_t above = rho & (rho - 1) ? near.above_left | near.above_right : 0;
    const uint32_t predicted = above >> 1 | 1, kappa = top_bit(predicted) + 1;
    const uint32_t top = top_bit(predicted | q0 | q1 | q2 | q3);
    const uint32_t shift = max_u32(top, kappa); /* Where u is 0, it leaves nothing. */
    const uint32_t at_bound =
        (q0 >> shift) + 2 * (q1 >> shift) + 4 * (q2 >> shift) + 8 * (q3 >> shift);
    const struct quad quad = {quad_index(quad_context(first_row, near), rho) + at_bound, top + 1,
                              top + 1 - kappa};
    return quad;
}

/* Makes bit n of a nibble into byte n of a word. */
CODEC_FN uint32_t spread_nibble(uint32_t nibble) {
    return nibble * 0x00204081U & 0x01010101U;
}

/* Byte n is the number of MagSgn bits of sample n. The codeword tells the top bit of e_k's. */
CODEC_FN uint32_t magsgn_lengths(uint32_t rho, uint32_t bound, uint32_t entry) {
    return spread_nibble(rho) * bound - (entry >> ENTRY_E_K_SHIFT & 0x01010101U);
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

/* These are the entries of a pair's two quads, and then of its two u. A quad that lies outside the
 * block has an entry of 0. */
struct pair_entries {
    uint32_t first, second, both;
};

CODEC_FN uint32_t entry_counts(uint32_t entry) {
    return entry & (ENTRY_LENGTH_MASK | 1U << ENTRY_SENDS_SHIFT);
}

/* Counts the VLC bits, and from ENTRY_SENDS_SHIFT up the MEL symbols. */
CODEC_FN uint32_t pair_counts(struct pair_entries pair) {
    return entry_counts(pair.first) + entry_counts(pair.second) + entry_counts(pair.both);
}

CODEC_FN struct code pair_vlc(struct pair_entries pair) {
    const uint32_t one = entry_counts(pair.first), two = one + entry_counts(pair.second);
    const struct code code = {(pair.first >> ENTRY_BITS_SHIFT & QUAD_CODEWORD_MASK) |
                                  (pair.second >> ENTRY_BITS_SHIFT & QUAD_CODEWORD_MASK)
                                      << (one & ENTRY_LENGTH_MASK) |
                                  pair.both >> ENTRY_BITS_SHIFT << (two & ENTRY_LENGTH_MASK),
                              pair_counts(pair) & ENTRY_LENGTH_MASK};
    return code;
}

/* Gives a pair's MEL symbols: one for each quad in context 0, and in the first row one more where
 * both quads have a u, saying whether both are over 2. */
CODEC_FN struct code pair_symbols(struct pair_entries pair) {
    const uint32_t one = entry_counts(pair.first), two = one + entry_counts(pair.second);
    const uint32_t symbol = 1U << ENTRY_SYMBOL_SHIFT;
    const uint32_t bits = (pair.first & symbol) |
                          (pair.second & symbol) << (one >> ENTRY_SENDS_SHIFT) |
                          (pair.both & symbol) << (two >> ENTRY_SENDS_SHIFT);
    const struct code code = {bits >> ENTRY_SYMBOL_SHIFT, pair_counts(pair) >> ENTRY_SENDS_SHIFT};
    return code;
}
