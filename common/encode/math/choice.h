/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Choosing magnitudes other than those that plain quantising gives, where the bits saved are worth
 * the error. A decoder needs no word of it. A `value` is a magnitude in steps, before rounding, and
 * results have the form that quantise() gives. */
#pragma once

#include "common/encode/math/plan_tables.h"
#include "common/encode/math/quad.h"

/* Decoders give m + 0.5 for a magnitude m, so from NEARER_TO_ONE on a value is nearer to 1 than to
 * 0. On photographs, it is worth its bits from LIKELY_SIGNIFICANT on. */
#define NEARER_TO_ONE 0.75F
#define LIKELY_SIGNIFICANT 0.95F

CODEC_FN float clamp_float(float value, float least, float most) {
    if (value < least)
        return least;
    return value < most ? value : most;
}

/* This is how one block is quantised; trim.h makes it. */
struct quantiser {
    float reciprocal;
    float threshold; /* Values from this up are significant. */
    float widening;  /* The dead zone is wider by this part of a step. */
    float price;     /* A bit is worth so many squared steps. With 0, nothing is chosen. */
    uint32_t bit_planes;
    uint32_t most_left_out; /* A block of more bytes stays, whatever it is worth. */
};

/* ---- A wider dead zone ---- */

CODEC_FN uint32_t quantise_from(float value, float threshold) {
    const uint32_t at_least_one = (uint32_t)max_i32(2 * (int32_t)value - 1, 1);
    return value >= threshold ? at_least_one : 0; /* `threshold` is at most 1. */
}

/* Raises the threshold by the widening, and lowers any value that is within that of a smaller
 * exponent.
 */
CODEC_FN uint32_t quantise_trimmed(float value, struct quantiser quantiser) {
    const uint32_t plain = quantise_from(value, quantiser.threshold),
                   lower = quantise_from(value - quantiser.widening, quantiser.threshold);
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

/* QUANTISE_UNTRIMMED is a short cut for no widening. QUANTISE_CHOSEN starts out the same, for
 * choose_quad(). */
CODEC_FN uint32_t quantise_by(enum quantise_mode mode, struct quantiser quantiser, coef value) {
    if (mode == QUANTISE_TRIMMED)
        return quantise_trimmed(in_steps(value, quantiser.reciprocal), quantiser);
    if (mode == QUANTISE_UNTRIMMED || mode == QUANTISE_CHOSEN)
        return quantise_from(in_steps(value, quantiser.reciprocal), quantiser.threshold);
    return quantise(mode == QUANTISE_INTEGERS, value, quantiser.reciprocal);
}

/* ---- Choosing at a price ---- */

/* Gives how far a coefficient lies above what it decodes to if it is quantised plainly, in steps.
 */
CODEC_FN float plain_error(coef value, float reciprocal, float threshold) {
    const float steps = in_steps(value, reciprocal);
    const float decoded = steps >= threshold ? (float)max_i32((int32_t)steps, 1) + 0.5F : 0;
    return value < 0 ? decoded - steps : steps - decoded;
}

/* The wavelets of neighbouring coefficients overlap, so one can make up for some of the other's
 * error. It takes over this share, across and down. */
struct overlap {
    float across, down;
};

/* This is about half of the two wavelets' correlation, since both neighbours move at once. */
CODEC_FN float share_of_error(bool high_pass, uint32_t level) {
    if (!high_pass)
        return level ? 0.025F : 0;
    return level > 1 ? -0.075F : -0.033F;
}

CODEC_FN struct overlap overlap_of(const struct plan *plan, const struct block *block) {
    const uint32_t band = block->step % MAX_BANDS, level = band_level(plan->levels, band);
    const struct overlap overlap = {share_of_error(band_orientation(band) & BAND_HL, level),
                                    share_of_error(band_orientation(band) & BAND_LH, level)};
    return overlap;
}

/* `beside` sums the plain errors to the left and the right, and `over_under` those above and below.
 * Outside the block they are 0. The value stays clear of the top bit-plane; see quantiser.c. */
CODEC_FN float value_to_choose(coef value, struct quantiser quantiser, struct overlap overlap,
                               float beside, float over_under) {
    const float share = overlap.across * beside + overlap.down * over_under;
    const float steps = in_steps(value, quantiser.reciprocal) + (value < 0 ? -share : share);
    const float most = 0.97F * (float)(1 << quantiser.bit_planes >> 1);
    return clamp_float(steps - (steps < 1.5F ? quantiser.widening : 0), 0, most);
}

/* Gives the squared error that leaving the plain magnitude adds: by going down from m to m - 1 or
 * from 1 to 0, or up from 0 to 1. */
CODEC_FN float added_error(float value, int32_t whole) {
    const float plain = (float)whole; /* GCC vectorises this only if it is used on every path. */
    float weight = 2.0F;
    if (plain <= 1)
        weight = whole ? 3.0F : -3.0F;
    return weight * (value - (plain <= 1 ? NEARER_TO_ONE : plain));
}

CODEC_FN int32_t quad_cost(const struct vlc_tables *tables, bool first_row,
                           struct quad_neighbours near, const uint32_t q[4]) {
    const uint32_t rho = quad_rho(q[0], q[1], q[2], q[3]);
    const struct quad quad = quad_analyse(first_row, near, rho, q[0], q[1], q[2], q[3]);
    const uint32_t samples = (q[0] & 1) + (q[1] & 1) + (q[2] & 1) + (q[3] & 1);
    const int32_t codeword = tables->cost[quad.index];
    const uint32_t magsgn_bits = samples * quad.bound;
    const uint32_t u_bits = tables->pair[pair_index(false, 0, quad.u)] & ENTRY_LENGTH_MASK;
    return codeword + COST_PER_BIT * (int32_t)(magsgn_bits + u_bits);
}

/* Each sample may take its nearest magnitude or the one below. This starts from the plain ones, and
 * tries the other for each sample in turn; all 16 combinations would gain under 0.01 dB more.
 * `near` comes from plainly quantised neighbours, so that no quad waits for another's choice. */
CODEC_FN void choose_quad(const struct vlc_tables *tables, bool first_row,
                          struct quad_neighbours near, float price, const float values[4],
                          uint32_t q[4]) {
    UNROLLED
    for (int n = 0; n < 4; n++)
        q[n] = quantised_of((int32_t)values[n]);
    const float price_of_cost = price / COST_PER_BIT;
    int32_t cost = quad_cost(tables, first_row, near, q);
    UNROLLED
    for (int n = 0; n < 4; n++) {
        const uint32_t guess = q[n];
        const int32_t whole = (int32_t)values[n];
        q[n] = guess ? quantised_of(whole - 1) : values[n] >= NEARER_TO_ONE;
        const int32_t other_cost = quad_cost(tables, first_row, near, q);
        const bool pays =
            added_error(values[n], whole) < price_of_cost * (float)(cost - other_cost);
        q[n] = pays ? q[n] : guess;
        cost = pays ? other_cost : cost;
    }
}

/* A block that is not empty also costs its header and all its MEL, which no quad's choice sees. So
 * a nearly empty one may be better left out. Its worth is the squared error that it saves, in
 * sixteenths. */
CODEC_FN uint32_t sample_worth(float value, uint32_t quantised) {
    const float bounded = value < 32 ? value : 32;
    return quantised ? (uint32_t)(int32_t)(16 * (bounded * bounded - 0.25F)) : 0;
}

#define BLOCK_OVERHEAD_BITS 70

/* `bytes` counts MagSgn and VLC. */
CODEC_FN bool block_is_worth_its_bytes(struct quantiser quantiser, uint32_t worth, uint32_t bytes) {
    const float bits = (float)(BLOCK_OVERHEAD_BITS + 8 * bytes);
    return bytes > quantiser.most_left_out || (float)worth >= 16 * quantiser.price * bits;
}
