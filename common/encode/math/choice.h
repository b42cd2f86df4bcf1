/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Choosing magnitudes other than those that plain quantising gives, where the bits saved are worth
 * the error. A decoder needs no word of it. A `value` is a magnitude in steps, before rounding, and
 * results have the form that quantise() gives. */
#pragma once

#include "common/encode/math/quad.h"

/* Decoders give m + 0.5 for a magnitude m, so from NEARER_TO_ONE on a value is nearer to 1 than to
 * 0. On photographs, it is worth its bits from LIKELY_SIGNIFICANT on. */
#define NEARER_TO_ONE 0.75F
#define LIKELY_SIGNIFICANT 0.95F

/* Rate control trims a block by up to twice this part of a step; see search.h. */
#define BLOCK_TRIM 0.125F

struct quantiser {
    float reciprocal, trim;
    float threshold; /* Values from this up are significant. */
};

/* ---- effort=fast under rate control ---- */

CODEC_FN uint32_t quantise_from(float value, float threshold) {
    return quantised_of((int32_t)value) | (value >= threshold); /* `threshold` is at most 1. */
}

/* Raises the threshold by the trim, and lowers any value that is within it of a smaller exponent.
 */
CODEC_FN uint32_t quantise_trimmed(float value, struct quantiser quantiser) {
    const uint32_t plain = quantise_from(value, quantiser.threshold),
                   lower = quantise_from(value - quantiser.trim, quantiser.threshold);
    return (plain ^ lower) > lower ? lower : plain;
}

/* QUANTISE_INTEGERS is for reversible coefficients, and for samples that are quantised already. */
enum quantise_mode {
    QUANTISE_INTEGERS,
    QUANTISE_PLAIN,
    QUANTISE_UNTRIMMED,
    QUANTISE_TRIMMED,
    QUANTISE_CHOSEN
};

/* QUANTISE_UNTRIMMED is a short cut for a trim of 0. QUANTISE_CHOSEN starts out plain, for
 * choose_quad(). */
CODEC_FN uint32_t quantise_by(enum quantise_mode mode, struct quantiser quantiser, coef value) {
    if (mode == QUANTISE_TRIMMED)
        return quantise_trimmed(in_steps(value, quantiser.reciprocal), quantiser);
    if (mode == QUANTISE_UNTRIMMED)
        return quantise_from(in_steps(value, quantiser.reciprocal), quantiser.threshold);
    return quantise(mode == QUANTISE_INTEGERS, value, quantiser.reciprocal);
}

/* ---- effort=best ---- */

/* A bit is worth BIT_PRICE squared steps, as measured on photographs, and PRICE_PER_TRIM more for
 * each step of trim. */
#define BIT_PRICE 0.17F
#define PRICE_PER_TRIM 0.6F

/* A first trim is enough for photographs, and only raises the price. That hardly thins out a dense
 * pattern, so what goes beyond it also widens the dead zone. */
CODEC_FN float value_to_choose(coef value, struct quantiser quantiser) {
    const float steps = in_steps(value, quantiser.reciprocal);
    const float widening = quantiser.trim > BLOCK_TRIM ? 2 * (quantiser.trim - BLOCK_TRIM) : 0;
    return steps - (steps < 1.5F ? widening : 0);
}

CODEC_FN float price_of_cost(float trim) {
    return (BIT_PRICE + PRICE_PER_TRIM * trim) / COST_PER_BIT;
}

/* Gives the squared error that leaving the guess adds: by going down from m to m - 1 or from 1 to
 * 0, or up from 0 to 1. */
CODEC_FN float added_error(float value, int32_t whole, uint32_t guess) {
    float weight = 2.0F;
    if (whole <= 1)
        weight = guess ? 3.0F : -3.0F;
    return weight * (value - (whole > 1 ? (float)whole : NEARER_TO_ONE));
}

CODEC_FN int32_t quad_cost(const struct vlc_tables *tables, bool first_row,
                           struct quad_neighbours near, const uint32_t q[4]) {
    const uint32_t rho = quad_rho(q[0], q[1], q[2], q[3]);
    const struct quad quad = quad_analyse(first_row, near, rho, q[0], q[1], q[2], q[3]);
    const uint32_t samples =
        min_u32(q[0], 1) + min_u32(q[1], 1) + min_u32(q[2], 1) + min_u32(q[3], 1);
    const int32_t codeword = tables->cost[quad.index];
    const uint32_t magsgn_bits = samples * quad.bound;
    const uint32_t u_bits = tables->pair[pair_index(false, 0, quad.u)] >> 16;
    return codeword + COST_PER_BIT * (int32_t)(magsgn_bits + u_bits);
}

/* Each sample may take its nearest magnitude or the one below. This starts from a guess, and tries
 * the other for each sample in turn; all 16 combinations would gain under 0.01 dB more. `near`
 * comes from plainly quantised neighbours, so that no quad waits for another's choice. */
CODEC_FN void choose_quad(const struct vlc_tables *tables, bool first_row,
                          struct quad_neighbours near, float price, const float values[4],
                          uint32_t q[4]) {
    UNROLLED
    for (int n = 0; n < 4; n++)
        q[n] = quantise_from(values[n], LIKELY_SIGNIFICANT);
    int32_t cost = quad_cost(tables, first_row, near, q);
    UNROLLED
    for (int n = 0; n < 4; n++) {
        const uint32_t guess = q[n];
        const int32_t whole = (int32_t)values[n];
        q[n] = guess ? quantised_of(whole - 1) : values[n] >= NEARER_TO_ONE;
        const int32_t other_cost = quad_cost(tables, first_row, near, q);
        const bool pays = added_error(values[n], whole, guess) < price * (float)(cost - other_cost);
        q[n] = pays ? q[n] : guess;
        cost = pays ? other_cost : cost;
    }
}
