/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a row of pixels to the wavelet's input, on the CPU. */
#pragma once

#include "common/codec/lanes.h"
#include "common/encode/cpu/strips.h"
#include "common/encode/math/planes.h"

/* A strip's rows lie too far apart for the processor to see them coming. */
#define STRIP_ROWS_AHEAD 4

CODEC_FN void unpack_bytes(bool integers, coef *restrict out, const uint8_t *restrict in,
                           ptrdiff_t count, size_t step) {
    for (ptrdiff_t i = 0; i < count; i++)
        out[i] = bits_to_coef(integers, in[i * step], 8);
}

CODEC_FN void unpack_words(bool integers, coef *restrict out, const uint8_t *restrict in,
                           ptrdiff_t count, size_t step, struct component c) {
    for (ptrdiff_t i = 0; i < count; i++) {
        uint16_t word;
        memcpy(&word, in + i * step, sizeof word);
        out[i] = bits_to_coef(integers, word >> c.offset % 8, c.depth);
    }
}

CODEC_FN void unpack_big_words(bool integers, coef *restrict out, const uint8_t *restrict in,
                               ptrdiff_t count, size_t step, uint32_t depth) {
    for (ptrdiff_t i = 0; i < count; i++) {
        uint16_t word;
        memcpy(&word, in + i * step, sizeof word);
        out[i] = bits_to_coef(integers, __builtin_bswap16(word), depth);
    }
}

/* Each word of v210 has three fields. Luma has every second field, and chroma every fourth, so a
 * component's places repeat after three samples. */
CODEC_FN void unpack_v210(bool integers, coef *restrict out, const uint8_t *restrict in,
                          ptrdiff_t threes, uint32_t step, uint32_t offset) {
    const struct component c = {.step = (int32_t)step, .offset = offset};
    for (ptrdiff_t i = 0; i < threes; i++) {
        UNROLLED
        for (uint32_t n = 0; n < 3; n++) {
            const uint32_t bit = sample_bit(PACKING_V210, c, n);
            const uint32_t word = word_at(in, 4 * (i * (step / 10) + bit / 32));
            out[3 * i + n] = bits_to_coef(integers, word >> bit % 32, 10);
        }
    }
}

CODEC_FN void unpack_any(bool integers, coef *restrict out, const uint8_t *restrict row,
                         uint32_t first, int32_t count, enum packing packing, struct component c) {
    for (int32_t i = 0; i < count; i++)
        out[i] = sample_to_coef(integers, read_sample(row, sample_bit(packing, c, first + i),
                                                      c.depth, packing == PACKING_BIG));
}

/* The last samples are left to unpack_any(), since a row need not end in a whole word. */
CODEC_FN void unpack_v210_row(bool integers, coef *restrict out, const uint8_t *restrict row,
                              uint32_t first, int32_t count, struct component c) {
    const int32_t before = min_i32((int32_t)(2 - (first + 2) % 3), count),
                  threes = (count - before - 1) / 3, done = before + 3 * threes;
    const uint8_t *in = row + column_begin(PACKING_V210, c, first + before);
    unpack_any(integers, out, row, first, before, PACKING_V210, c);
    if (c.offset == 10)
        unpack_v210(integers, out + before, in, threes, 20, 10);
    else if (c.offset == 0)
        unpack_v210(integers, out + before, in, threes, 40, 0);
    else
        unpack_v210(integers, out + before, in, threes, 40, 20);
    unpack_any(integers, out + done, row, first + done, count - done, PACKING_V210, c);
}

/* Gives level-shifted samples, as integers or floats. The usual layouts get loops of their own,
 * with constant steps. */
CODEC_FN void unpack_as(bool integers, const struct plan *plan, const struct frame_params *params,
                        const struct transform *t, int32_t x, int32_t y, int32_t count,
                        coef *restrict out) {
    const struct component c = plan->component[t->component];
    const struct plane plane = plane_of_component(plan, params, t->component, t->further);
    const uint8_t *row = plane_row(plane, y);
    const uint32_t first = x + (params->left >> c.sub_x);
    const uint8_t *in = row + sample_bit(plan->packing, c, first) / 8;
    const uint32_t step = plan->packing == PACKING_LITTLE ? c.step : 0;
    const bool ends_word = c.depth > 8 && (c.offset + c.depth) % 16 == 0;
    const uint32_t big_step = plan->packing == PACKING_BIG && ends_word ? c.step : 0;
    if (plan->components <= MAX_COMPONENTS)
        fetch_ahead((uintptr_t)in + (ptrdiff_t)STRIP_ROWS_AHEAD * plane.stride,
                    column_begin(plan->packing, c, count));
    if (c.depth == 8 && step == 8)
        unpack_bytes(integers, out, in, count, 1);
    else if (c.depth == 8 && step == 16)
        unpack_bytes(integers, out, in, count, 2);
    else if (c.depth == 8 && step == 24)
        unpack_bytes(integers, out, in, count, 3);
    else if (c.depth == 8 && step == 32)
        unpack_bytes(integers, out, in, count, 4);
    else if (c.depth > 8 && step == 16)
        unpack_words(integers, out, in, count, 2, c);
    else if (c.depth > 8 && step == 32)
        unpack_words(integers, out, in, count, 4, c);
    else if (c.depth > 8 && step == 48)
        unpack_words(integers, out, in, count, 6, c);
    else if (c.depth > 8 && step == 64)
        unpack_words(integers, out, in, count, 8, c);
    else if (big_step == 16)
        unpack_big_words(integers, out, in, count, 2, c.depth);
    else if (big_step == 48)
        unpack_big_words(integers, out, in, count, 6, c.depth);
    else if (big_step == 64)
        unpack_big_words(integers, out, in, count, 8, c.depth);
    else if (plan->packing == PACKING_V210)
        unpack_v210_row(integers, out, row, first, count, c);
    else
        unpack_any(integers, out, row, first, count, plan->packing, c);
}

static inline void unpack(bool integers, const struct plan *plan, const struct frame_params *params,
                          const struct transform *t, int32_t x, int32_t y, int32_t count,
                          coef *out) {
    if (integers || plan->is_signed)
        unpack_as(true, plan, params, t, x, y, count, out);
    else
        unpack_as(false, plan, params, t, x, y, count, out);
    const uint32_t depth = plan->component[t->component].depth;
    for (int32_t i = 0; plan->is_signed && i < count; i++)
        out[i] = sample_to_coef(integers, as_signed(out[i], depth));
}

CODEC_FN void transform_colour(bool reversible, coef *restrict first, coef *restrict second,
                               coef *restrict third, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const coef r = first[i], g = second[i], b = third[i];
        first[i] = colour_transform(reversible, colour_row_for(reversible, 0), r, g, b);
        second[i] = colour_transform(reversible, colour_row_for(reversible, 1), r, g, b);
        third[i] = colour_transform(reversible, colour_row_for(reversible, 2), r, g, b);
    }
}
