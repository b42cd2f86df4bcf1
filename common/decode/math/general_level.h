/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Undoes a level of any wavelet, which may halve either side, both or neither (T.801, Annexes F to
 * H). It works in place in the next level's LL band, in passes. The first interleaves the bands,
 * and each further one is a lifting step along the rows, or then along the columns. No sample of a
 * pass depends on another, so any threads may share it. */
#pragma once

#include "common/codec/wavelet_kernel.h"
#include "common/decode/math/synthesis.h"

/* Floats stop here, far beyond any sample. Any weights could otherwise make a NaN, whose bits
 * differ between processors. */
#define LARGEST_LIFTED 1e18F

CODEC_FN uint32_t general_passes(const struct wavelet_kernel *kernel, uint32_t split) {
    return 1 + kernel->step_count * (halves_width(split) + halves_height(split));
}

/* One thread's part of a strip. Of the samples that a pass changes in a row, it takes number `lane`
 * and then every `lanes`-th. */
struct general_share {
    int32_t x0, y0, x1, y1;
    int32_t lane, lanes;
};

CODEC_FN coef *general_row(const struct level_task *task, int32_t y) {
    return (coef *)(task->target.origin + y * task->target.stride);
}

CODEC_FN coef bounded(float value) {
    const float capped = value > LARGEST_LIFTED ? LARGEST_LIFTED : value;
    return coef_from_float(capped < -LARGEST_LIFTED ? -LARGEST_LIFTED : capped);
}

CODEC_FN void interleave_bands(bool reversible, const struct level_task *task,
                               struct general_share share) {
    const uint32_t across = halves_width(task->split), down = halves_height(task->split);
    for (int32_t y = share.y0; y < share.y1; y++) {
        coef *row = general_row(task, y);
        for (int32_t x = share.x0 + share.lane; x < share.x1; x += share.lanes) {
            const uint32_t band = (x & across) + 2 * (y & down);
            const size_t place = (size_t)(y >> down) * task->pitch + (x >> across);
            const coef stored =
                task->wide || band == BAND_LL
                    ? ((const coef *)task->bands[band])[place]
                    : sample_to_coef(reversible, ((const int16_t *)task->bands[band])[place]);
            const coef value = dequantise(reversible, stored, task->scales[band]);
            row[x] = reversible ? value : bounded(coef_to_float(value));
        }
    }
}

/* A row or a column. Its samples are `stride` apart, from `begin` up to `end`. */
struct lifted_line {
    const coef *origin;
    ptrdiff_t stride;
    int32_t begin, end;
};

CODEC_FN coef line_sample(struct lifted_line line, bool repeats_edges, int32_t at) {
    if (at < line.begin || at >= line.end) {
        const int32_t first = line.begin + ((line.begin ^ at) & 1);
        const int32_t last = line.end - 2 + ((line.end ^ at) & 1);
        at = repeats_edges ? max_i32(first, min_i32(at, last)) : mirror(at, line.begin, line.end);
    }
    return line.origin[at * line.stride];
}

/* Gives what one step makes of the sample at `at`, in a line of at least two. */
CODEC_FN coef lifted_sample(bool reversible, const struct wavelet_kernel *kernel,
                            const struct kernel_step *step, struct lifted_line line, int32_t at) {
    const coef centre = line.origin[at * line.stride];
    int64_t sum = step->residue;
    float value = coef_to_float(centre);
    for (uint32_t k = 0; k < step->weight_count; k++) {
        const int32_t distance = step->first + 2 * (int32_t)k;
        const coef after = line_sample(line, kernel->repeats_edges, at + distance);
        const coef before = kernel->symmetric ? line_sample(line, false, at - distance) : 0;
        if (reversible)
            sum += step->weights[k] * ((int64_t)before + after);
        else
            value = fmaf(-coef_to_float(step->weights[k]),
                         coef_to_float(before) + coef_to_float(after), value);
    }
    return reversible ? wrapping_subtract(centre, (int32_t)(sum >> step->shift)) : bounded(value);
}

/* A line of one sample is not lifted, and only a high-pass sample changes. */
CODEC_FN void halve_samples(bool reversible, const struct level_task *task,
                            struct general_share share) {
    for (int32_t y = share.y0; y < share.y1; y++) {
        coef *row = general_row(task, y);
        for (int32_t x = share.x0 + share.lane; x < share.x1; x += share.lanes)
            row[x] = reversible ? row[x] >> 1 : coef_from_float(coef_to_float(row[x]) / 2);
    }
}

CODEC_FN void lift_along_rows(bool reversible, const struct level_task *task,
                              const struct wavelet_kernel *kernel, uint32_t step,
                              struct general_share share) {
    const int32_t first = share.x0 + (int32_t)((share.x0 + kernel->first_parity + step) & 1);
    for (int32_t y = share.y0; y < share.y1; y++) {
        coef *row = general_row(task, y);
        const struct lifted_line line = {row, 1, task->x0, task->x1};
        for (int32_t x = first + 2 * share.lane; x < share.x1; x += 2 * share.lanes)
            row[x] = lifted_sample(reversible, kernel, &kernel->steps[step], line, x);
    }
}

CODEC_FN void lift_along_columns(bool reversible, const struct level_task *task,
                                 const struct wavelet_kernel *kernel, uint32_t step,
                                 struct general_share share) {
    const int32_t first = share.y0 + (int32_t)((share.y0 + kernel->first_parity + step) & 1);
    const ptrdiff_t stride = task->target.stride / (ptrdiff_t)sizeof(coef);
    for (int32_t y = first; y < share.y1; y += 2) {
        coef *row = general_row(task, y);
        for (int32_t x = share.x0 + share.lane; x < share.x1; x += share.lanes) {
            const struct lifted_line line = {general_row(task, 0) + x, stride, task->y0, task->y1};
            row[x] = lifted_sample(reversible, kernel, &kernel->steps[step], line, y);
        }
    }
}

CODEC_FN void run_pass(bool reversible, const struct level_task *task,
                       const struct wavelet_kernel *kernel, uint32_t pass,
                       struct general_share share) {
    if (pass == 0) {
        interleave_bands(reversible, task, share);
        return;
    }
    const uint32_t step = (pass - 1) % kernel->step_count;
    const bool along_rows = halves_width(task->split) && pass <= kernel->step_count;
    const int32_t begin = along_rows ? task->x0 : task->y0, end = along_rows ? task->x1 : task->y1;
    if (end - begin == 1) {
        if (step == 0 && (begin & 1))
            halve_samples(reversible, task, share);
    } else if (along_rows) {
        lift_along_rows(reversible, task, kernel, step, share);
    } else {
        lift_along_columns(reversible, task, kernel, step, share);
    }
}

/* A sweep runs as many passes as the most that any of its levels has. */
CODEC_FN void undo_general_strip(const struct level_task *task, const struct wavelet_kernel *kernel,
                                 uint32_t pass, struct level_strip strip, int32_t strip_width,
                                 int32_t lane, int32_t lanes) {
    const struct general_share share = {max_i32(strip.x, task->x0),
                                        max_i32(strip.y, task->y0),
                                        min_i32(strip.x + strip_width, task->x1),
                                        strip.end_y,
                                        lane,
                                        lanes};
    if (pass >= general_passes(kernel, task->split))
        return;
    if (task->reversible)
        run_pass(true, task, kernel, pass, share);
    else
        run_pass(false, task, kernel, pass, share);
}
