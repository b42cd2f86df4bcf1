/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The symbols that the classic block coder makes of a bit-plane (D.3).
 *
 * Each bit-plane has three passes over the block, in stripes of four rows and column by column.
 * Propagation codes the insignificant samples that have a significant neighbour; refinement, those
 * that were significant before; and cleanup, the rest.
 *
 * All that a pass needs to know of a stripe's column is in one word and the two beside it. It has
 * three bits for each of six rows, from the one above the stripe to the one below: whether the
 * sample is significant, its sign, and its bit in the present bit-plane. A set of samples is a mask
 * of the first of those bits.
 */
#pragma once

#include "common/encode/math/mq.h"
#include "common/encode/math/plan_tables.h"
#include "common/encode/math/quad.h"

#define STRIPE_ROWS 4
#define SIX_ROWS 0x9249U
#define FOUR_ROWS 0x1248U

/* Each flag lies so far from a sample's bit in a set. The last two are for the four rows alone. */
enum { FLAG_NEGATIVE = 1, FLAG_BIT = 2, FLAG_VISITED = 15, FLAG_REFINED = 16 };

/* A word of zeros lies before each stripe, and after the last. The narrowest block needs the most.
 */
#define MAX_COLUMN_WORDS (MAX_BLOCK_SIDE / STRIPE_ROWS * (4 + 1) + 1)

/* A column has at most a run, its length, a sign, and three samples with their signs. */
#define MAX_COLUMN_SYMBOLS 10

enum pass { PASS_PROPAGATE, PASS_REFINE, PASS_CLEAN, PASSES_PER_BIT_PLANE };

/* The first bit-plane has only its cleanup pass. */
CODEC_FN uint32_t pass_count(uint32_t bit_planes) {
    return bit_planes ? PASSES_PER_BIT_PLANE * bit_planes - 2 : 0;
}

CODEC_FN uint32_t row_bit(uint32_t row) {
    return 8U << 3 * row;
}

CODEC_FN uint32_t flagged(uint32_t word, uint32_t flag) {
    return word >> flag & FOUR_ROWS;
}

/* Gives the samples that a block has in the stripe from row `y`. */
CODEC_FN uint32_t rows_present(const struct block *block, uint32_t y) {
    return FOUR_ROWS & (row_bit(min_u32(block->height - y, STRIPE_ROWS)) - 1);
}

/* ---- Reading a column ---- */

/* Magnitudes keep so many bits below the step, by which rate control weighs the passes. */
#define FRACTION_BITS 4

struct column_samples {
    coef rows[STRIPE_ROWS];
};

/* Samples outside the block read as 0. */
CODEC_FN struct column_samples read_column(const coef *coefs, const struct block *block, uint32_t x,
                                           uint32_t y) {
    struct column_samples samples;
    UNROLLED
    for (uint32_t row = 0; row < STRIPE_ROWS; row++)
        samples.rows[row] = x < block->width && y + row < block->height
                                ? coefs[block->samples + (y + row) * block->pitch + x]
                                : 0;
    return samples;
}

/* These are ORs over a block, of what quantise() gives and of the plain magnitudes. */
struct block_extent {
    uint32_t quantised, magnitudes;
};

/* Gives the column's first word. */
CODEC_FN uint32_t open_column(struct column_samples samples, bool integers, float reciprocal,
                              struct block_extent *extent) {
    uint32_t word = 0;
    UNROLLED
    for (uint32_t row = 0; row < STRIPE_ROWS; row++) {
        const uint32_t quantised = quantise(integers, samples.rows[row], reciprocal);
        extent->quantised |= quantised;
        extent->magnitudes |= (quantised + 1) / 2;
        word |= samples.rows[row] < 0 ? row_bit(row) << FLAG_NEGATIVE : 0;
    }
    return word;
}

/* Counts the block's bit-planes. Gives more than MAX_BIT_PLANES if a magnitude is too large for its
 * band. */
CODEC_FN uint32_t bit_planes_of(struct block_extent extent, uint32_t band_bit_planes) {
    return extent.quantised >> band_bit_planes ? MAX_BIT_PLANES + 1 : bit_length(extent.magnitudes);
}

/* Byte n of the result holds row n's bit in this bit-plane, over the FRACTION_BITS below it. */
CODEC_FN uint32_t bit_plane_digits(struct column_samples samples, bool integers, float reciprocal,
                                   uint32_t bit_plane) {
    uint32_t digits = 0;
    UNROLLED
    for (uint32_t row = 0; row < STRIPE_ROWS; row++) {
        const coef value = samples.rows[row];
        const uint32_t magnitude =
            integers ? (uint32_t)max_i32(value, -value) << FRACTION_BITS
                     : (uint32_t)(in_steps(value, reciprocal) * (1 << FRACTION_BITS));
        digits |= (magnitude >> bit_plane & ((2U << FRACTION_BITS) - 1)) << 8 * row;
    }
    return digits;
}

/* Gives a column's word as it is at the start of a bit-plane. The product moves bits 8 apart to 3
 * apart. */
CODEC_FN uint32_t enter_bit_plane(uint32_t word, uint32_t digits) {
    const uint32_t bits = ((digits >> FRACTION_BITS & 0x01010101U) * 0x8421U) >> 12 & FOUR_ROWS;
    return (word & ~(FOUR_ROWS << FLAG_BIT | FOUR_ROWS << FLAG_VISITED)) | bits << FLAG_BIT;
}

/* ---- Which samples a pass codes ---- */

/* These are three columns' words, as they are when a pass comes to the middle one. */
struct columns {
    uint32_t left, own, right;
};

/* Gives three bits for each row. The nine from bit 3n on are row n's sample and its neighbours. */
CODEC_FN uint32_t window_of(struct columns near, uint32_t flag) {
    return (near.left >> flag & SIX_ROWS) | (near.own >> flag & SIX_ROWS) << 1 |
           (near.right >> flag & SIX_ROWS) << 2;
}

/* Propagation or cleanup codes these samples of a column. Those that become significant have risen.
 */
struct visit {
    uint32_t samples, risen;
    bool run; /* It starts in run-length mode, which covers up to the first that rises. */
};

CODEC_FN struct visit propagation_visit(struct columns near, uint32_t present) {
    const uint32_t sides = (near.left | near.right) & SIX_ROWS, any = sides | (near.own & SIX_ROWS);
    const uint32_t open = present & ~near.own, bits = flagged(near.own, FLAG_BIT);
    uint32_t samples = (sides | any << 3 | any >> 3) & open;
    UNROLLED
    for (int row = 1; row < STRIPE_ROWS; row++)
        samples |= (samples & bits) << 3 & open;
    const struct visit visit = {samples, samples & bits, false};
    return visit;
}

/* Which samples rise in cleanup depends on the column's own word alone. */
CODEC_FN uint32_t rising_in_cleanup(uint32_t word) {
    return flagged(word, FLAG_BIT) & ~word;
}

CODEC_FN struct visit cleanup_visit(struct columns near, uint32_t present) {
    const uint32_t risen = rising_in_cleanup(near.own);
    const bool run = present == FOUR_ROWS && !((near.left | near.own | near.right) & SIX_ROWS);
    const uint32_t left_over = present & ~near.own & ~flagged(near.own, FLAG_VISITED);
    const struct visit visit = {run ? left_over & ~(risen ^ (risen - 1)) : left_over, risen, run};
    return visit;
}

CODEC_FN uint32_t visit_symbols(struct visit visit) {
    /* A run that is broken also sends its length, in two symbols. */
    const uint32_t run_symbols = visit.risen ? 3 : 1;
    return count_ones(visit.samples | visit.risen << 1) + (visit.run ? run_symbols : 0);
}

CODEC_FN uint32_t to_refine(uint32_t word) {
    return word & FOUR_ROWS & ~flagged(word, FLAG_VISITED);
}

/* ---- Their symbols. Each gives the end of what it wrote. ---- */

/* These are masks of a sample's 3x3 window. */
#define WINDOW_ALL 0x1FF
#define WINDOW_NEIGHBOURS 0x1EF
#define WINDOW_NEAREST 0xAA

CODEC_FN uint8_t *write_visit(uint8_t *at, const struct classic_tables *tables,
                              enum orientation band, struct columns near, struct visit visit) {
    if (visit.run)
        *at++ = symbol_of(CONTEXT_RUN, visit.risen != 0);
    if (visit.run && visit.risen) {
        const uint32_t first = trailing_zeros(visit.risen) / 3 - 1;
        *at++ = symbol_of(CONTEXT_UNIFORM, first / 2);
        *at++ = symbol_of(CONTEXT_UNIFORM, first % 2);
    }
    uint32_t significant = window_of(near, 0);
    const uint32_t negative = window_of(near, FLAG_NEGATIVE);
    UNROLLED
    for (uint32_t row = 0; row < STRIPE_ROWS; row++) {
        const uint32_t around = significant >> 3 * row, signs = negative >> 3 * row;
        const bool rises = visit.risen & row_bit(row);
        if (visit.samples & row_bit(row))
            *at++ = tables->zero[band][around & WINDOW_ALL] | rises;
        if (rises) {
            const uint32_t nearest = (around & WINDOW_NEAREST) | (signs >> 1 & WINDOW_NEAREST >> 1);
            *at++ = tables->sign[nearest] ^ (signs >> 4 & 1);
        }
        significant |= (visit.risen & row_bit(row)) << 1;
    }
    return at;
}

/* A first refinement's context depends on the neighbours, and later ones share one (Table D.4). */
CODEC_FN uint8_t *write_refinement(uint8_t *at, struct columns near) {
    const uint32_t significant = window_of(near, 0), samples = to_refine(near.own);
    UNROLLED
    for (uint32_t row = 0; row < STRIPE_ROWS; row++) {
        uint32_t offset = 2;
        if (!(flagged(near.own, FLAG_REFINED) & row_bit(row)))
            offset = significant >> 3 * row & WINDOW_NEIGHBOURS ? 1 : 0;
        if (samples & row_bit(row))
            *at++ = symbol_of(CONTEXT_REFINE + offset,
                              (flagged(near.own, FLAG_BIT) & row_bit(row)) != 0);
    }
    return at;
}

/* ---- Afterwards ---- */

/* Stores the column's word, and tells the stripes above and below, `pitch` words away. */
CODEC_FN void record_visit(uint32_t *word, uint32_t own, struct visit visit,
                           const struct block *block, uint32_t y) {
    const ptrdiff_t pitch = block->width + 1;
    *word = own = own | visit.risen | visit.samples << FLAG_VISITED;
    if (y > 0 && (visit.risen & row_bit(0)))
        word[-pitch] |= (own >> 3 & 3) << 15;
    if (y + STRIPE_ROWS < block->height && (visit.risen & row_bit(STRIPE_ROWS - 1)))
        word[pitch] |= own >> 12 & 3;
}

CODEC_FN uint32_t column_index(const struct block *block, uint32_t x, uint32_t y) {
    return y / STRIPE_ROWS * (block->width + 1) + 1 + x;
}

/* Each of a bit-plane's passes lowers the squared error by so much, in 32nds of the bit-plane's
 * squared step. A decoder puts a sample in the middle of what it may be. */
struct bit_plane_gains {
    int32_t of[PASSES_PER_BIT_PLANE];
};

/* `word` and `visit` are from the bit-plane's propagation pass. */
CODEC_FN void add_gains(struct bit_plane_gains *gains, uint32_t word, struct visit visit,
                        uint32_t digits) {
    UNROLLED
    for (uint32_t row = 0; row < STRIPE_ROWS; row++) {
        const int32_t value = (int32_t)(digits >> 8 * row & 0xFF), rising = 6 * value - 69;
        gains->of[PASS_PROPAGATE] += visit.risen & row_bit(row) ? rising : 0;
        gains->of[PASS_REFINE] +=
            word & row_bit(row) ? max_i32(2 * value - 31, 31 - 2 * value) - 8 : 0;
        gains->of[PASS_CLEAN] += rising_in_cleanup(word | visit.risen) & row_bit(row) ? rising : 0;
    }
}
