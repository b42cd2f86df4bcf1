/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Undoes one wavelet level on one strip, as row loops for the compiler to vectorise. A row's even
 * and odd columns stay apart, as the bands have them, until it is finished. */
#include "common/decode/cpu/inverse_wavelet.h"

#include "common/codec/lanes.h"
#include "common/decode/math/synthesis.h"

#define HALO MAX_LIFTING_STEPS
/* Rows are worked on in whole vectors of pairs, and have one more to spare. */
#define MOST_PAIRS ((CPU_LEVEL_STRIP_WIDTH / 2 + HALO + 2 * LANES - 1) / LANES * LANES)

/* A strip's rows lie too far apart for the processor to see them coming. */
#define ROWS_PREFETCHED 4

/* A strip's columns. Rows start at column `left` and hold `pairs` pairs, which with their halo are
 * needed up to `right`. Those from `begin` up to `end` are read from the bands, and the rest are
 * mirrored. */
struct strip_columns {
    int32_t left, right, pairs, begin, end;
    struct lifted_span lifted;
    int32_t first_result, end_result;
};

struct LINE_ALIGNED split_row {
    coef of_parity[2][MOST_PAIRS];
};

/* A finished row, with its columns in their order. */
struct LINE_ALIGNED whole_row {
    coef at[2 * MOST_PAIRS];
};

/* One component's columns on their way down a strip, and the last two rows that they finished. */
struct sliding {
    coef state[MAX_LIFTING_STEPS][2][MOST_PAIRS];
    struct whole_row finished[2];
};

static struct strip_columns columns_of(const struct level_task *task, int32_t x) {
    struct strip_columns columns = {.left = x - HALO,
                                    .lifted = lifted_span_of(task->x0, task->x1),
                                    .first_result = max_i32(x, task->result.x0),
                                    .end_result =
                                        min_i32(x + CPU_LEVEL_STRIP_WIDTH, task->result.x1)};
    const int32_t needed = (columns.end_result - x + 1) / 2 + HALO;
    columns.right = columns.left + 2 * needed;
    columns.pairs = (int32_t)round_up(needed, LANES);
    columns.begin = max_i32(columns.left, columns.lifted.begin);
    columns.end = min_i32(columns.left + 2 * columns.pairs, columns.lifted.end);
    return columns;
}

CODEC_FN void read_band(bool reversible, const struct level_task *task, uint32_t band, size_t first,
                        int32_t count, coef *restrict to) {
    const float scale = task->scales[band];
    if (absent_bands(task) >> band & 1) {
        memset(to, 0, count * sizeof *to);
    } else if (task->wide || band == BAND_LL) {
        const coef *from = (const coef *)task->bands[band] + first;
        fetch_ahead((uintptr_t)from + sizeof *from * ROWS_PREFETCHED * task->pitch,
                    count * sizeof *from);
        for (int32_t i = 0; i < count; i++)
            to[i] = dequantise(reversible, from[i], scale);
    } else {
        const int16_t *from = (const int16_t *)task->bands[band] + first;
        fetch_ahead((uintptr_t)from + sizeof *from * ROWS_PREFETCHED * task->pitch,
                    count * sizeof *from);
        for (int32_t i = 0; i < count; i++)
            to[i] = dequantise(reversible, sample_to_coef(reversible, from[i]), scale);
    }
}

CODEC_FN coef *column_of(struct split_row *row, const struct strip_columns *columns, int32_t x) {
    return &row->of_parity[x & 1][(x - columns->left) / 2];
}

CODEC_FN void mirror_columns(struct split_row *row, const struct strip_columns *columns,
                             int32_t first, int32_t end) {
    for (int32_t x = first; x < end; x++)
        *column_of(row, columns, x) =
            *column_of(row, columns,
                       mirror_within(x, columns->lifted.begin, columns->lifted.end, columns->begin,
                                     columns->end));
}

CODEC_FN void unlift_along(bool reversible, int step, ptrdiff_t pairs, coef *own,
                           const coef *before) {
    for (ptrdiff_t first = 0; first < pairs; first += LANES) {
        FOR_LANES (i)
            own[first + i] =
                unlift(reversible, step, own[first + i], before[first + i], before[first + i + 1]);
    }
}

/* Reads row y from two bands. */
CODEC_FN void read_row(bool reversible, const struct level_task *task,
                       const struct strip_columns *columns, int32_t y, struct split_row *row) {
    const struct lifted_span rows = lifted_span_of(task->y0, task->y1);
    y = mirror(y, rows.begin, rows.end);
    for (int32_t parity = 0; parity < 2; parity++) {
        const int32_t x = columns->begin + ((columns->begin ^ parity) & 1);
        read_band(reversible, task, 2 * (y & 1) + parity, (size_t)(y / 2) * task->pitch + x / 2,
                  (columns->end - x + 1) / 2, column_of(row, columns, x));
    }
    mirror_columns(row, columns, columns->left, columns->begin);
    mirror_columns(row, columns, columns->end, columns->right);
}

/* What the first even column takes for the one before it is spare, and spoils only the halo. */
CODEC_FN void unlift_rows(bool reversible, ptrdiff_t pairs, struct split_row rows[2]) {
    UNROLLED
    for (int step = lifting_steps(reversible) - 1; step >= 0; step--) {
        for (int i = 0; i < 2; i++) {
            coef *even = (coef *)&rows[i], *odd = even + MOST_PAIRS;
            if (step % 2)
                unlift_along(reversible, step, pairs, even, odd - 1);
            else
                unlift_along(reversible, step, pairs, odd, even);
        }
    }
}

CODEC_FN void slide_rows(bool reversible, const struct split_row *restrict upper,
                         const struct split_row *restrict lower, ptrdiff_t pairs,
                         struct sliding *restrict sliding) {
    for (ptrdiff_t first = 0; first < pairs; first += LANES) {
        FOR_LANES (lane) {
            const ptrdiff_t i = first + lane;
            UNROLLED
            for (int parity = 0; parity < 2; parity++) {
                const struct row_pair done = unslide(
                    reversible, (coef *)sliding->state + parity * MOST_PAIRS + i, 2 * MOST_PAIRS,
                    upper->of_parity[parity][i], lower->of_parity[parity][i]);
                sliding->finished[0].at[2 * i + parity] = done.even;
                sliding->finished[1].at[2 * i + parity] = done.odd;
            }
        }
    }
}

/* Feeds in rows y and y + 1, and finishes two. */
CODEC_FN void slide_down(bool reversible, const struct level_task *task,
                         const struct strip_columns *columns, int32_t y, struct split_row rows[2],
                         struct sliding *sliding) {
    for (int i = 0; i < 2; i++)
        read_row(reversible, task, columns, y + i, &rows[i]);
    unlift_rows(reversible, columns->pairs, rows);
    slide_rows(reversible, &rows[0], &rows[1], columns->pairs, sliding);
}

CODEC_FN void *target_at(const struct level_target *target, int32_t x, int32_t y, size_t size) {
    return (void *)(target->origin + y * target->stride + x * size);
}

CODEC_FN void store_samples(bool reversible, struct level_target target, int32_t x, int32_t y,
                            const coef *restrict values, int32_t count) {
    if (y >= target.end_row)
        return;
    void *restrict to = target_at(&target, x, y, target.sample_bytes);
    fetch_ahead((uintptr_t)to + ROWS_PREFETCHED * target.stride,
                (size_t)count * target.sample_bytes);
    if (target.sample_bytes == 1) {
        for (int32_t i = 0; i < count; i++)
            ((uint8_t *)to)[i] = (uint8_t)finished_sample(reversible, values[i], &target);
    } else if (target.sample_bytes == 2) {
        for (int32_t i = 0; i < count; i++)
            ((uint16_t *)to)[i] = (uint16_t)finished_sample(reversible, values[i], &target);
    } else {
        for (int32_t i = 0; i < count; i++)
            ((uint32_t *)to)[i] = finished_sample(reversible, values[i], &target);
    }
}

/* `rows` has row y of the task, and of the two after it under a colour transform. */
CODEC_FN void store_row(bool reversible, const struct level_task *task, enum sweep_kind kind,
                        const struct strip_columns *columns, int32_t y,
                        struct whole_row *const rows[3]) {
    const int32_t x = columns->first_result, skip = x - columns->left;
    const int32_t count = columns->end_result - x;
    if (kind >= SWEEP_INNER) {
        coef *to = target_at(&task->target, x, y, sizeof(coef));
        fetch_ahead((uintptr_t)to + ROWS_PREFETCHED * task->target.stride, count * sizeof(coef));
        memcpy(to, rows[0]->at + skip, count * sizeof(coef));
        return;
    }
    if (task->colour) {
        coef *restrict first = rows[0]->at + skip, *restrict second = rows[1]->at + skip,
                       *restrict third = rows[2]->at + skip;
        for (int32_t i = 0; i < count; i++)
            undo_colour_transform(reversible, &first[i], &second[i], &third[i]);
    }
    for (int c = 0; c < (task->colour ? 3 : 1); c++)
        store_samples(reversible, task[c].target, x, y, rows[c]->at + skip, count);
}

CODEC_FN void undo_strip(bool reversible, const struct level_task *task, enum sweep_kind kind,
                         struct level_strip strip) {
    const struct strip_columns columns = columns_of(task, strip.x);
    const int components = task->colour ? 3 : 1, delay = lifting_steps(reversible);
    struct sliding sliding[3];
    struct split_row incoming[2] = {0};
    for (int c = 0; c < components; c++)
        memset(sliding[c].state, 0, sizeof sliding[c].state);
    for (int32_t y = strip.y - 2 * delay; y < strip.end_y; y += 2) {
        for (int c = 0; c < components; c++)
            slide_down(reversible, &task[c], &columns, y + delay, incoming, &sliding[c]);
        for (int32_t row = max_i32(y, max_i32(strip.y, task->result.y0));
             row < min_i32(y + 2, strip.end_y); row++) {
            struct whole_row *const rows[] = {&sliding[0].finished[row & 1],
                                              &sliding[1].finished[row & 1],
                                              &sliding[2].finished[row & 1]};
            store_row(reversible, task, kind, &columns, row, rows);
        }
    }
}

CODEC_FN void finish_strip(bool reversible, const struct level_task *task,
                           struct level_strip strip) {
    const struct strip_columns columns = columns_of(task, strip.x);
    const int32_t x = columns.first_result;
    struct whole_row scaled[3];
    struct whole_row *const rows[] = {&scaled[0], &scaled[1], &scaled[2]};
    for (int32_t y = max_i32(strip.y, task->result.y0); y < strip.end_y; y++) {
        for (int c = 0; c < (task->colour ? 3 : 1); c++) {
            const coef *from = (const coef *)task[c].bands[BAND_LL] + (size_t)y * task->pitch;
            for (int32_t i = x; i < columns.end_result; i++)
                scaled[c].at[i - columns.left] =
                    dequantise(reversible, from[i], task[c].scales[BAND_LL]);
        }
        store_row(reversible, task, SWEEP_WITHOUT_WAVELET, &columns, y, rows);
    }
}

void FOR_THIS_ISA(undo_level)(const struct level_task *task, enum sweep_kind kind, uint32_t strip) {
    const struct level_strip place =
        level_strip_of(task, strip, CPU_LEVEL_STRIP_WIDTH, CPU_LEVEL_STRIP_HEIGHT);
    if (kind == SWEEP_WITHOUT_WAVELET)
        finish_strip(task->reversible, task, place);
    else if (task->reversible)
        undo_strip(true, task, kind, place);
    else
        undo_strip(false, task, kind, place);
}
