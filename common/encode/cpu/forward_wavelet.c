/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first three stages on one strip, as row loops for the compiler to vectorise. */
#include "common/encode/cpu/forward_wavelet.h"

#include "common/base/instruction_sets.h"
#include "common/codec/lifting.h"
#include "common/encode/cpu/pixel_rows.h"
#include "common/encode/math/planes.h"

#include <assert.h>

#define HALO MAX_LIFTING_STEPS

/* Rows are worked on in whole vectors of pairs of columns. */
#define MAX_PAIRS (CPU_STRIP_WIDTH / 2 + LANES)

/* A span is a strip's columns with their halo, from `left` up to `right`. Of these, the columns
 * from `begin` up to `end` exist, and the rest are mirrored. `end` may lie past `right`, to fill a
 * vector.
 */
struct span {
    int32_t left, right, begin, end;
    ptrdiff_t pairs;
};

/* This is one component's columns on their way down a strip. */
struct LINE_ALIGNED sliding {
    coef input[2][2 * MAX_PAIRS + LANES]; /* These are the next two rows, from span.left on. */
    coef state[MAX_LIFTING_STEPS][2][MAX_PAIRS];
};

/* These are a low and a high row, whose even and odd columns are apart. The high row follows the
 * low one at span.pairs, so that one loop lifts both. Each array has a vector to spare at its ends.
 */
struct LINE_ALIGNED split_rows {
    coef of_parity[2][2 * MAX_PAIRS + 2 * LANES];
};

static struct span span_of(const struct transform *t, const struct cpu_strip *strip) {
    struct span span = {.left = strip->x - HALO, .right = strip->right + HALO};
    span.pairs = round_up((span.right - span.left) / 2, LANES);
    span.begin = max_i32(span.left, t->x0);
    span.end = min_i32(span.begin + 2 * (int32_t)span.pairs, t->x1);
    return span;
}

CODEC_FN void mirror_columns(const struct transform *t, struct span span, int32_t first,
                             int32_t end, coef *row) {
    for (int32_t x = first; x < end; x++)
        row[x - span.left] = row[mirror_within(x, t->x0, t->x1, span.begin, span.end) - span.left];
}

/* Reads row y of each of the strip's components into its input[which]. */
CODEC_FN void read_rows(bool reversible, const struct plan *plan, const struct work *work,
                        bool from_pixels, const struct cpu_strip *strip, struct span span,
                        int32_t y, int which, struct sliding *sliding) {
    const struct transform *t = &plan->transforms[strip->transform];
    const int32_t skip = span.begin - span.left, count = span.end - span.begin;
    y = mirror(y, t->y0, t->y1);
    for (uint32_t c = 0; c < strip->components; c++) {
        coef *row = sliding[c].input[which];
        if (from_pixels) {
            unpack(reversible, plan, work->params, &t[c], span.begin, y, count, row + skip);
        } else {
            const coef *from = work->coefs + area_index(t[c].source, span.begin, y);
            fetch_ahead((uintptr_t)from + sizeof *from * STRIP_ROWS_AHEAD * t[c].source.pitch,
                        count * sizeof *from);
            memcpy(row + skip, from, count * sizeof *from);
        }
        mirror_columns(t, span, span.left, span.begin, row);
        mirror_columns(t, span, span.end, span.right, row);
    }
    if (from_pixels && strip->components == 3) {
        for (uint32_t c = 0; c < 3; c++) /* These are never read again, and would only grow. */
            for (ptrdiff_t i = max_i32(span.right, span.end) - span.left; i < 2 * span.pairs; i++)
                sliding[c].input[which][i] = 0;
        transform_colour(reversible, sliding[0].input[which], sliding[1].input[which],
                         sliding[2].input[which], 2 * span.pairs);
    }
}

CODEC_FN void lift_columns(bool reversible, const struct transform *t, ptrdiff_t pairs,
                           struct sliding *restrict sliding, struct split_rows *restrict out) {
    for (ptrdiff_t first = 0; first < pairs; first += LANES) {
        coef high[2][LANES];
        FOR_LANES (lane) {
            const ptrdiff_t i = first + lane;
            UNROLLED
            for (ptrdiff_t parity = 0; parity < 2; parity++) {
                const struct low_high both = slide(
                    reversible, (coef *)sliding->state + parity * MAX_PAIRS + i, 2 * MAX_PAIRS,
                    sliding->input[0][2 * i + parity], sliding->input[1][2 * i + parity]);
                out->of_parity[parity][LANES + i] = both.low;
                high[parity][lane] = both.high;
            }
        }
        FOR_LANES (lane) {
            out->of_parity[0][LANES + pairs + first + lane] = high[0][lane];
            out->of_parity[1][LANES + pairs + first + lane] = high[1][lane];
        }
    }
    for (ptrdiff_t x = 0; t->y1 - t->y0 == 1 && x < 2 * pairs; x++)
        out->of_parity[x % 2][LANES + pairs + x / 2] = lone_high(reversible, sliding->input[0][x]);
}

CODEC_FN void lift_along(bool reversible, int step, ptrdiff_t count, coef *restrict own,
                         const coef *restrict before) {
    for (ptrdiff_t first = 0; first < count; first += LANES) {
        FOR_LANES (i)
            own[first + i] =
                lift(reversible, step, own[first + i], before[first + i], before[first + i + 1]);
    }
}

CODEC_FN void lift_rows(bool reversible, const struct transform *t, ptrdiff_t pairs,
                        struct split_rows *rows) {
    coef *even = rows->of_parity[0] + LANES, *odd = rows->of_parity[1] + LANES;
    const coef lone[2] = {even[0], even[pairs]};
    UNROLLED
    for (int step = 0; step < lifting_steps(reversible); step += 2) {
        lift_along(reversible, step, 2 * pairs, odd, even);
        lift_along(reversible, step + 1, 2 * pairs, even, odd - 1);
    }
    for (ptrdiff_t i = 0; t->x1 - t->x0 == 1 && i < 2 * pairs; i++)
        odd[i] = lone_high(reversible, lone[i / pairs]);
}

CODEC_FN void store_narrow(bool reversible, bool fixed_point, enum orientation band, float factor,
                           const coef *restrict row, ptrdiff_t count, narrow_coef *restrict out) {
    for (ptrdiff_t i = 0; i < count; i++)
        out[i] = (uint16_t)narrowed(reversible, fixed_point, scale_band(reversible, band, row[i]),
                                    factor);
}

CODEC_FN void store_row(bool reversible, const struct finest_bands *finest, uint32_t component,
                        enum orientation band, const coef *restrict row, ptrdiff_t count,
                        struct band_rows to) {
    const float factor = finest->factors[component][band];
    if (!to.narrow) {
        coef *restrict out = to.first;
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = scale_band(reversible, band, row[i]);
    } else if (!reversible && finest->fixed_point) {
        store_narrow(reversible, true, band, factor, row, count, to.first);
    } else {
        store_narrow(reversible, false, band, factor, row, count, to.first);
    }
}

/* Stores what rows y and y + 1 of the strip's component `c` have become. */
CODEC_FN void store_rows(bool reversible, const struct work *work, const struct transform *t,
                         bool narrow, const struct cpu_strip *strip, uint32_t c, int32_t y,
                         ptrdiff_t pairs, const struct split_rows *rows, struct kept_bands *kept) {
    const int32_t count = (strip->right - strip->x) / 2;
    UNROLLED
    for (enum orientation band = BAND_LL; band <= BAND_HH; band++) {
        struct band_rows to;
        if (kept && band != BAND_LL) {
            to = rows_from(kept_rows(kept, narrow, c, band), strip->x % CPU_STRIP_WIDTH / 2,
                           y % CPU_STRIP_HEIGHT / 2);
        } else {
            const struct area area = band_area(t, band);
            to = stored_rows(work, narrow && band != BAND_LL, area_index(area, strip->x / 2, y / 2),
                             area.pitch);
            fetch_ahead((uintptr_t)to.first +
                            coef_size(to.narrow) * STRIP_ROWS_AHEAD / 2 * to.pitch,
                        coef_size(to.narrow) * count);
        }
        store_row(reversible, &work->params->finest, t->component, band,
                  rows->of_parity[band % 2] + LANES + band / 2 * pairs + HALO / 2, count, to);
    }
}

CODEC_FN void transform(bool reversible, const struct plan *plan, const struct work *work,
                        bool from_pixels, const struct cpu_strip *strip, struct kept_bands *kept) {
    const struct transform *t = &plan->transforms[strip->transform];
    const struct span span = span_of(t, strip);
    const bool narrow = from_pixels && work->params->finest.narrow;
    struct sliding sliding[3];
    struct split_rows rows = {0};
    memset(sliding, 0, strip->components * sizeof *sliding);
    int32_t input_y = slide_first_row(reversible, strip->y);
    for (int32_t y = strip->y - 2 * lifting_steps(reversible); y < strip->bottom; y += 2) {
        for (int which = 0; which < 2; which++)
            read_rows(reversible, plan, work, from_pixels, strip, span, input_y++, which, sliding);
        for (uint32_t c = 0; c < strip->components; c++) {
            lift_columns(reversible, t, span.pairs, &sliding[c], &rows);
            if (y < strip->y)
                continue;
            lift_rows(reversible, t, span.pairs, &rows);
            store_rows(reversible, work, &t[c], narrow, strip, c, y, span.pairs, &rows, kept);
        }
    }
}

static void fill_planes(const struct plan *plan, const struct work *work, enum strip_task task,
                        const struct cpu_strip *strip) {
    const struct transform *t = &plan->transforms[strip->transform];
    const int32_t x = max_i32(strip->x, t->x0), count = min_i32(strip->right, t->x1) - x;
    for (int32_t y = max_i32(strip->y, t->y0); y < strip->bottom; y++) {
        if (task == STRIP_COLOUR) {
            for (int32_t i = 0; i < count; i++)
                colour_in_place(plan, work, t, x + i, y);
            continue;
        }
        coef *rows[3];
        for (uint32_t c = 0; c < strip->components; c++) {
            rows[c] = work->coefs + area_index(t[c].source, x, y);
            unpack(task == STRIP_UNPACK || plan->reversible, plan, work->params, &t[c], x, y, count,
                   rows[c]);
        }
        if (task == STRIP_UNPACK_AND_COLOUR && strip->components == 3)
            transform_colour(plan->reversible, rows[0], rows[1], rows[2], count);
    }
}

void FOR_THIS_ISA(transform_strip)(const struct plan *plan, const struct work *work,
                                   enum strip_task task, const struct cpu_strip *strip,
                                   struct kept_bands *kept) {
    assert(strip->transform < plan->transform_count && strip->x % 2 == 0 && strip->y % 2 == 0);
    if (task < STRIP_FROM_PIXELS)
        fill_planes(plan, work, task, strip);
    else if (plan->reversible)
        transform(true, plan, work, task == STRIP_FROM_PIXELS, strip, kept);
    else
        transform(false, plan, work, task == STRIP_FROM_PIXELS, strip, kept);
}
