/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The 5/3 and 9/7 wavelets as lifting steps (F.4.8).
 *
 * Both back ends slide down strips of a picture: columns are lifted as rows arrive, and each
 * finished row is then lifted along its length. Edges need no cases of their own, because strips
 * read their input through mirror().
 */
#pragma once

#include "common/codec/bands.h"

#define MAX_LIFTING_STEPS 4

/* These are the 9/7 wavelet's four weights and its gain (Table F.4). */
#define LIFTING_ALPHA (-1.586134342059924F)
#define LIFTING_BETA (-0.052980118572961F)
#define LIFTING_GAMMA 0.882911075530934F
#define LIFTING_DELTA 0.443506852043971F
#define LIFTING_K 1.230174104914001F

/* The number of steps is also how many samples the filter reaches to each side. */
CODEC_FN int lifting_steps(bool reversible) {
    return reversible ? 2 : 4;
}

CODEC_FN float lifting_weight(int step) {
    switch (step) {
    case 0:
        return LIFTING_ALPHA;
    case 1:
        return LIFTING_BETA;
    case 2:
        return LIFTING_GAMMA;
    default:
        return LIFTING_DELTA;
    }
}

/* Does one forward step. Even steps change the samples at odd positions, odd steps those at even
 * positions. */
CODEC_FN coef lift(bool reversible, int step, coef centre, coef before, coef after) {
    if (reversible)
        return step == 0 ? centre - ((before + after) >> 1) : centre + ((before + after + 2) >> 2);
    return coef_from_float(fmaf(lifting_weight(step), coef_to_float(before) + coef_to_float(after),
                                coef_to_float(centre)));
}

/* Applies the 9/7 gains of rows and columns in one product. In HL and LH they cancel. */
CODEC_FN coef scale_band(bool reversible, enum orientation band, coef value) {
    if (reversible || band == BAND_HL || band == BAND_LH)
        return value;
    const float gain = band == BAND_HH ? LIFTING_K * LIFTING_K : 1 / (LIFTING_K * LIFTING_K);
    return coef_from_float(coef_to_float(value) * gain);
}

/* A signal of one sample at an odd position is doubled, not filtered (F.4.8). */
CODEC_FN coef lone_high(bool reversible, coef value) {
    return reversible ? 2 * value : coef_from_float(coef_to_float(value) * (2 / LIFTING_K));
}

/* Gives the position in begin..end - 1 that the symmetric extension repeats at `at` (F.3.7). */
CODEC_FN int32_t mirror(int32_t at, int32_t begin, int32_t end) {
    if (end - begin == 1)
        return begin;
    while (at < begin || at >= end)
        at = at < begin ? 2 * begin - at : 2 * (end - 1) - at;
    return at;
}

/* Mirrors a column for a strip that holds only the columns from `first` up to `last`. Those that it
 * lacks are too far off to reach a coefficient that is kept, so any other column will do for them.
 */
CODEC_FN int32_t mirror_within(int32_t at, int32_t begin, int32_t end, int32_t first,
                               int32_t last) {
    const int32_t near = min_i32(at, end + MAX_LIFTING_STEPS);
    return max_i32(first, min_i32(mirror(near, begin, end), last - 1));
}

struct low_high {
    coef low, high;
};

/* Takes a column's next two samples and gives its next two coefficients. `state` holds a value for
 * each step, `stride` apart, and may start as zeros. Fed from slide_first_row(y), the call after
 * the first lifting_steps() gives the coefficients at rows y and y + 1. */
CODEC_FN struct low_high slide(bool reversible, coef *state, size_t stride, coef odd, coef even) {
    coef centre = odd, after = even, high = 0;
    for (int step = 0; step < lifting_steps(reversible); step++) {
        const coef before = state[step * stride];
        state[step * stride] = high = after;
        after = lift(reversible, step, centre, before, after);
        centre = before;
    }
    const struct low_high result = {after, high};
    return result;
}

/* Gives the first row that slide() needs for the coefficients from row `y`, which is even. */
CODEC_FN int32_t slide_first_row(bool reversible, int32_t y) {
    return y - lifting_steps(reversible) - 1;
}
