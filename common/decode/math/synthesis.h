/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From bands to samples: the inverse wavelets (F.3.8), the inverse colour transforms (G.2, G.3),
 * and rounding. A level lifts along its rows first, and then slides down its columns.
 *
 * Damaged blocks can hold any values, so integers wrap around, alike on every processor. */
#pragma once

#include "common/codec/lifting.h"
#include "common/decode/math/decode_tasks.h"

/* Rounding goes through a float's mantissa, which has room for no deeper samples. */
#define MOST_IRREVERSIBLE_DEPTH 22
#define MOST_REVERSIBLE_DEPTH 30

CODEC_FN int32_t wrapping_add(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

CODEC_FN int32_t wrapping_subtract(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a - (uint32_t)b);
}

/* Undoes lift(). */
CODEC_FN coef unlift(bool reversible, int step, coef centre, coef before, coef after) {
    if (!reversible)
        return coef_from_float(fmaf(-lifting_weight(step),
                                    coef_to_float(before) + coef_to_float(after),
                                    coef_to_float(centre)));
    const int32_t sum = wrapping_add(before, after);
    return step == 0 ? wrapping_add(centre, sum >> 1)
                     : wrapping_subtract(centre, wrapping_add(sum, 2) >> 2);
}

/* Undoes scale_band(). */
CODEC_FN float synthesis_gain(enum orientation band) {
    if (band == BAND_LL)
        return LIFTING_K * LIFTING_K;
    return band == BAND_HH ? 1 / (LIFTING_K * LIFTING_K) : 1;
}

CODEC_FN coef dequantise(bool reversible, coef stored, float scale) {
    return reversible ? stored : coef_from_float(coef_to_float(stored) * scale);
}

/* The positions that are lifted in one direction. A signal of one sample is lifted as a pair whose
 * other sample is 0, which keeps a low-pass sample and halves a high-pass one, as F.3.7 asks. */
struct lifted_span {
    int32_t begin, end;
};

CODEC_FN struct lifted_span lifted_span_of(int32_t begin, int32_t end) {
    const struct lifted_span whole = {begin, end}, pair = {begin & ~1, (begin & ~1) + 2};
    return end - begin == 1 ? pair : whole;
}

/* Bit n is set if band n has no samples, and so must be read as zeros. */
CODEC_FN uint32_t absent_bands(const struct level_task *task) {
    const uint32_t odd_columns = 1 << BAND_HL | 1 << BAND_HH,
                   odd_rows = 1 << BAND_LH | 1 << BAND_HH;
    uint32_t absent = 0;
    if (task->x1 - task->x0 == 1)
        absent |= task->x0 & 1 ? 15 ^ odd_columns : odd_columns;
    if (task->y1 - task->y0 == 1)
        absent |= task->y0 & 1 ? 15 ^ odd_rows : odd_rows;
    return absent;
}

struct row_pair {
    coef even, odd;
};

/* Takes a column's next two values, and gives the two samples lifting_steps() rows above them.
 * `state` holds a value for each step, `stride` apart, and may start as zeros. The samples at rows
 * y and y + 1 are right if the column has been fed from row y - lifting_steps() on. */
CODEC_FN struct row_pair unslide(bool reversible, coef *state, size_t stride, coef even, coef odd) {
    coef centre = even, after = odd;
    UNROLLED
    for (int step = lifting_steps(reversible) - 1; step >= 0; step--) {
        const coef before = state[step * stride];
        state[step * stride] = after;
        after = unlift(reversible, step, centre, before, after);
        centre = before;
    }
    const struct row_pair result = {centre, after};
    return result;
}

/* Y, Cb and Cr become R, G and B. */
CODEC_FN void undo_colour_transform(bool reversible, coef *first, coef *second, coef *third) {
    if (reversible) {
        const int32_t green = wrapping_subtract(*first, wrapping_add(*second, *third) >> 2);
        *first = wrapping_add(*third, green);
        *third = wrapping_add(*second, green);
        *second = green;
        return;
    }
    const float y = coef_to_float(*first), cb = coef_to_float(*second), cr = coef_to_float(*third);
    *first = coef_from_float(fmaf(1.402F, cr, y));
    *second = coef_from_float(fmaf(-0.714136F, cr, fmaf(-0.344136F, cb, y)));
    *third = coef_from_float(fmaf(1.772F, cb, y));
}

/* Rounds to the nearest sample, and clamps. Near 1.5 * 2^23, a float's low bits are an integer, and
 * the bits of a float that is further off lie further off too. */
CODEC_FN uint32_t finished_sample(bool reversible, coef value, const struct level_target *target) {
    const float magic = 3 << (FLOAT_MANTISSA_BITS - 1);
    const int32_t zero = reversible ? 0 : coef_from_float(magic);
    const int32_t whole = reversible ? value : coef_from_float(coef_to_float(value) + magic);
    const int32_t clamped = max_i32(zero - target->half, min_i32(whole, zero + target->half - 1));
    return ((uint32_t)clamped + (uint32_t)(target->offset - zero)) * target->factor >> target->drop;
}

/* The part of a task's result that one warp or thread makes. It starts at even coordinates. */
struct level_strip {
    int32_t x, y, end_y;
};

CODEC_FN struct level_strip level_strip_of(const struct level_task *task, uint32_t strip,
                                           uint32_t width, uint32_t height) {
    const uint32_t index = strip - task->first_strip;
    const int32_t x =
        (task->result.x0 & -LEVEL_ALIGN) + (int32_t)(index % task->strips_across * width);
    const int32_t y = (task->result.y0 & -2) + (int32_t)(index / task->strips_across * height);
    const struct level_strip result = {x, y, min_i32(y + (int32_t)height, task->result.y1)};
    return result;
}
