/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first three stages on one strip, as row loops for the compiler to vectorise. */
#include "common/encode/cpu/forward_wavelet.h"

#include "common/base/instruction_sets.h"
#include "common/codec/lifting.h"
#include "common/encode/math/narrow.h"
#include "common/encode/math/planes.h"

#include <assert.h>

#define HALO MAX_LIFTING_STEPS
#define ROW (CPU_STRIP_WIDTH + 2 * HALO)

/* A span is a strip's columns with their halo. Row buffers start at column `left`, and hold
 * `count`. Of these, the columns from `begin` up to `end` exist; the rest are mirrored. */
struct span {
    int32_t left, count, begin, end;
};

CODEC_FN void unpack_bytes(int32_t *restrict out, const uint8_t *restrict in, int32_t count,
                           size_t step) {
    for (int32_t i = 0; i < count; i++)
        out[i] = level_shift(in[i * step], 8);
}

CODEC_FN void unpack_words(int32_t *restrict out, const uint8_t *restrict in, int32_t count,
                           size_t step, struct component c) {
    for (int32_t i = 0; i < count; i++) {
        uint16_t word;
        memcpy(&word, in + i * step, sizeof word);
        out[i] = level_shift(word >> c.offset % 8, c.depth);
    }
}

/* The usual layouts get loops of their own, with constant steps. */
static void unpack(const struct plan *plan, const struct frame_params *params, uint32_t component,
                   int32_t x, int32_t y, int32_t count, int32_t *restrict out) {
    const struct component c = plan->component[component];
    const uint8_t *row = plane_row(params->planes[c.plane], y);
    const uint32_t first = x + (params->left >> c.sub_x);
    const uint8_t *in = row + sample_bit(plan->packing, c, first) / 8;
    const uint32_t step = plan->packing == PACKING_LITTLE ? c.step : 0;
    if (c.depth == 8 && step == 8)
        unpack_bytes(out, in, count, 1);
    else if (c.depth == 8 && step == 16)
        unpack_bytes(out, in, count, 2);
    else if (c.depth == 8 && step == 24)
        unpack_bytes(out, in, count, 3);
    else if (c.depth == 8 && step == 32)
        unpack_bytes(out, in, count, 4);
    else if (c.depth > 8 && step == 16)
        unpack_words(out, in, count, 2, c);
    else if (c.depth > 8 && step == 32)
        unpack_words(out, in, count, 4, c);
    else if (c.depth > 8 && step == 64)
        unpack_words(out, in, count, 8, c);
    else
        for (int32_t i = 0; i < count; i++)
            out[i] = read_sample(row, sample_bit(plan->packing, c, first + i), c.depth,
                                 plan->packing == PACKING_BIG);
}

CODEC_FN void read_pixels(bool reversible, const struct plan *plan,
                          const struct frame_params *params, uint32_t component, int32_t x,
                          int32_t y, int32_t count, coef *restrict out) {
    if (!plan->colour_transform || component == ALPHA_COMPONENT) {
        unpack(plan, params, component, x, y, count, out);
        for (int32_t i = 0; i < count; i++)
            out[i] = sample_to_coef(reversible, out[i]);
        return;
    }
    int32_t rgb[3][ROW];
    for (uint32_t c = 0; c < 3; c++)
        unpack(plan, params, c, x, y, count, rgb[c]);
    const struct colour_row weights = colour_row_for(reversible, component);
    for (int32_t i = 0; i < count; i++)
        out[i] = colour_transform(reversible, weights, sample_to_coef(reversible, rgb[0][i]),
                                  sample_to_coef(reversible, rgb[1][i]),
                                  sample_to_coef(reversible, rgb[2][i]));
}

CODEC_FN void read_row(bool reversible, const struct plan *plan, const struct work *work,
                       bool from_pixels, const struct transform *t, struct span span, int32_t y,
                       coef *restrict row) {
    y = mirror(y, t->y0, t->y1);
    coef *existing = row + (span.begin - span.left);
    if (from_pixels)
        read_pixels(reversible, plan, work->params, t->component, span.begin, y,
                    span.end - span.begin, existing);
    else
        memcpy(existing, work->coefs + area_index(t->source, span.begin, y),
               (span.end - span.begin) * sizeof *row);
    for (int32_t x = span.left; x < span.begin; x++)
        row[x - span.left] =
            existing[mirror_within(x, t->x0, t->x1, span.begin, span.end) - span.begin];
    for (int32_t x = span.end; x < span.left + span.count; x++)
        row[x - span.left] =
            existing[mirror_within(x, t->x0, t->x1, span.begin, span.end) - span.begin];
}

/* Stores `count` coefficients in a band, from (x, y) on. */
CODEC_FN void store_row(bool reversible, const struct work *work, const struct transform *t,
                        bool finest, enum orientation band, int32_t x, int32_t y,
                        const coef *restrict row, int32_t count) {
    const uint32_t first = area_index(band_area(t, band), x, y);
    if (finest && band != BAND_LL && work->params->finest.narrow) {
        const float factor = work->params->finest.factors[t->component][band];
        const bool fixed_point = work->params->finest.fixed_point;
        narrow_coef *restrict out = narrow_coefs(work) + first;
        for (int32_t i = 0; i < count; i++)
            out[i] = (uint16_t)narrowed(reversible, fixed_point,
                                        scale_band(reversible, band, row[i]), factor);
    } else {
        coef *restrict out = work->coefs + first;
        for (int32_t i = 0; i < count; i++)
            out[i] = scale_band(reversible, band, row[i]);
    }
}

/* Lifts a row along its length, and stores it in the band `low_band` and the one after. */
CODEC_FN void finish_row(bool reversible, const struct work *work, const struct transform *t,
                         bool finest, struct span span, int32_t y, enum orientation low_band,
                         const coef *restrict row) {
    coef even[ROW / 2], odd[ROW / 2];
    const int32_t pairs = span.count / 2;
    if (pairs <= HALO)
        __builtin_unreachable(); /* A strip has columns between its halos. */
    for (ptrdiff_t i = 0; i < pairs; i++) {
        even[i] = row[2 * i];
        odd[i] = row[2 * i + 1];
    }
#pragma GCC unroll 2
    for (int step = 0; step < lifting_steps(reversible); step += 2) {
        for (int32_t i = 0; i < pairs - 1; i++)
            odd[i] = lift(reversible, step, odd[i], even[i], even[i + 1]);
        for (int32_t i = 1; i < pairs; i++)
            even[i] = lift(reversible, step + 1, even[i], odd[i - 1], odd[i]);
    }
    if (t->x1 - t->x0 == 1) {
        for (int32_t i = 0; i < pairs; i++)
            odd[i] = lone_high(reversible, row[0]);
    }
    const int32_t x = (span.left + HALO) / 2, count = pairs - HALO;
    store_row(reversible, work, t, finest, low_band, x, y / 2, even + HALO / 2, count);
    store_row(reversible, work, t, finest, low_band + 1, x, y / 2, odd + HALO / 2, count);
}

CODEC_FN void transform(bool reversible, const struct plan *plan, const struct work *work,
                        bool from_pixels, struct strip strip) {
    const struct transform *t = &plan->transforms[strip.transform];
    const int32_t right = min_i32(strip.x + CPU_STRIP_WIDTH, (int32_t)round_up(t->x1, 2));
    const int32_t bottom = min_i32(strip.y + CPU_STRIP_HEIGHT, t->y1);
    const struct span span = {strip.x - HALO, right - strip.x + 2 * HALO,
                              max_i32(strip.x - HALO, t->x0), min_i32(right + HALO, t->x1)};
    coef state[MAX_LIFTING_STEPS][ROW] = {{0}}, upper[ROW], lower[ROW];
    int32_t input_y = slide_first_row(reversible, strip.y);
    for (int32_t y = strip.y - 2 * lifting_steps(reversible); y < bottom; y += 2, input_y += 2) {
        read_row(reversible, plan, work, from_pixels, t, span, input_y, upper);
        read_row(reversible, plan, work, from_pixels, t, span, input_y + 1, lower);
        const bool one_row = t->y1 - t->y0 == 1;
        for (int32_t i = 0; i < span.count; i++) {
            const struct low_high both =
                slide(reversible, &state[0][0] + i, ROW, upper[i], lower[i]);
            lower[i] = one_row ? lone_high(reversible, upper[i]) : both.high;
            upper[i] = both.low;
        }
        if (y >= strip.y) {
            finish_row(reversible, work, t, from_pixels, span, y, BAND_LL, upper);
            finish_row(reversible, work, t, from_pixels, span, y, BAND_LH, lower);
        }
    }
}

static void fill_plane(const struct plan *plan, const struct work *work, enum strip_task task,
                       struct strip strip) {
    const struct transform *t = &plan->transforms[strip.transform];
    const int32_t x = max_i32(strip.x, t->x0),
                  count = min_i32(strip.x + CPU_STRIP_WIDTH, t->x1) - x;
    for (int32_t y = max_i32(strip.y, t->y0); y < min_i32(strip.y + CPU_STRIP_HEIGHT, t->y1); y++) {
        coef *row = work->coefs + area_index(t->source, x, y);
        if (task == STRIP_UNPACK)
            unpack(plan, work->params, t->component, x, y, count, row);
        else if (task == STRIP_UNPACK_AND_COLOUR)
            read_pixels(plan->reversible, plan, work->params, t->component, x, y, count, row);
        else
            for (int32_t i = 0; i < count; i++)
                colour_in_place(plan, work, t, x + i, y);
    }
}

void FOR_THIS_ISA(transform_strip)(const struct plan *plan, const struct work *work,
                                   enum strip_task task, struct strip strip) {
    assert(strip.transform < plan->transform_count && strip.x % 2 == 0 && strip.y % 2 == 0);
    if (task < STRIP_FROM_PIXELS)
        fill_plane(plan, work, task, strip);
    else if (plan->reversible)
        transform(true, plan, work, task == STRIP_FROM_PIXELS, strip);
    else
        transform(false, plan, work, task == STRIP_FROM_PIXELS, strip);
}
