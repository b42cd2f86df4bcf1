/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Undoes one wavelet level. A warp does one strip, and a lane eight columns of it. Rows are lifted
 * by shuffles and columns in registers, so there is no shared memory. Under a colour transform, one
 * warp does all three components. */
#pragma once

#include "cuda/decode/kernels/row_writer.cuh"

/* One component on its way down a strip. Rows are loaded Ahead pairs before they are needed. */
template <typename Sample, int Ahead>
struct sliding_component {
    band_source source;
    loaded_rows<Sample> loaded[Ahead];
    coef state[MAX_LIFTING_STEPS * LANE_WIDTH];
};

/* Feeds in the oldest loaded pair, loads another, and gives the two rows that are finished. */
template <bool Reversible, typename Sample, int Ahead>
DEVICE_FN void slide_down(sliding_component<Sample, Ahead> &sliding, const lane_place &place,
                          row_places next, lane_row &even, lane_row &odd) {
    const loaded_rows<Sample> oldest = sliding.loaded[0];
#pragma unroll
    for (int i = 1; i < Ahead; i++)
        sliding.loaded[i - 1] = sliding.loaded[i];
    sliding.loaded[Ahead - 1] = load_rows<Sample>(sliding.source, next);
    lane_row rows[2];
    lift_rows<Reversible>(oldest, sliding.source, place, rows);
#pragma unroll
    for (int i = 0; i < LANE_WIDTH; i++) {
        const row_pair done =
            unslide(Reversible, sliding.state + i, LANE_WIDTH, rows[0].at[i], rows[1].at[i]);
        even.at[i] = done.even;
        odd.at[i] = done.odd;
    }
}

template <bool Reversible, typename Sample, sweep_kind Kind>
DEVICE_FN void undo_strip(const level_task *tasks, level_strip strip) {
    constexpr int Components = Kind == SWEEP_LAST_WITH_COLOUR ? 3 : 1;
    constexpr int Ahead = Components == 3 ? 1 : 2;
    const lane_place place = lane_place_in(*tasks, strip.x);
    const int32_t delay = lifting_steps(Reversible), first_row = max_i32(strip.y, tasks->y0);
    sliding_component<Sample, Ahead> sliding[Components] = {};
    row_writer writers[Components];
#pragma unroll
    for (int c = 0; c < Components; c++) {
        sliding[c].source = band_source_of(tasks[c]);
        writers[c] = row_writer_for(
            tasks[c], place.x, Kind == SWEEP_INNER ? sizeof(coef) : tasks[c].target.sample_bytes);
#pragma unroll
        for (int i = 0; i < Ahead; i++)
            sliding[c].loaded[i] = load_rows<Sample>(
                sliding[c].source, places_of_rows(place, strip.y - delay + 2 * i));
    }
    for (int32_t y = strip.y - 2 * delay; y < strip.end_y; y += 2) {
        const row_places next = places_of_rows(place, y + delay + 2 * Ahead);
        lane_row rows[2][Components];
#pragma unroll
        for (int c = 0; c < Components; c++)
            slide_down<Reversible>(sliding[c], place, next, rows[0][c], rows[1][c]);
#pragma unroll
        for (int r = 0; r < 2; r++) {
            if (y + r < first_row || y + r >= strip.end_y)
                continue;
            if (Kind == SWEEP_INNER)
                write_low_band(writers[0], y + r, rows[r][0]);
            else
                write_pixels<Reversible>(writers, y + r, rows[r]);
        }
    }
}

template <sweep_kind Kind>
DEVICE_FN void undo_level(const decode_args &args) {
    const uint32_t number = warp_number(args);
    if (number >= args.strip_count)
        return;
    const level_task *task = task_of_strip<level_task>(args, number);
    const level_strip strip =
        level_strip_of(task, number, GPU_LEVEL_STRIP_WIDTH, args.strip_height);
    if (task->reversible && task->wide)
        undo_strip<true, coef, Kind>(task, strip);
    else if (task->reversible)
        undo_strip<true, int16_t, Kind>(task, strip);
    else if (task->wide)
        undo_strip<false, coef, Kind>(task, strip);
    else
        undo_strip<false, int16_t, Kind>(task, strip);
}

DECODE_KERNEL(undo_inner_level) {
    undo_level<SWEEP_INNER>(args);
}

DECODE_KERNEL(undo_last_level) {
    undo_level<SWEEP_LAST>(args);
}

DECODE_KERNEL(undo_last_level_and_colour) {
    undo_level<SWEEP_LAST_WITH_COLOUR>(args);
}

template <bool Reversible, int Components>
DEVICE_FN void finish_strip(const level_task *tasks, level_strip strip) {
    const int32_t x = lane_place_in(*tasks, strip.x).x;
    row_writer writers[Components];
#pragma unroll
    for (int c = 0; c < Components; c++)
        writers[c] = row_writer_for(tasks[c], x, tasks[c].target.sample_bytes);
    for (int32_t y = max_i32(strip.y, tasks->y0); writers[0].columns && y < strip.end_y; y++) {
        lane_row rows[Components];
#pragma unroll
        for (int c = 0; c < Components; c++) {
            const coef *from = reinterpret_cast<const coef *>(tasks[c].bands[BAND_LL]) +
                               size_t{tasks->pitch} * y + x;
#pragma unroll
            for (int i = 0; i < LANE_WIDTH; i++)
                rows[c].at[i] = dequantise(Reversible, from[i], tasks[c].scales[BAND_LL]);
        }
        write_pixels<Reversible>(writers, y, rows);
    }
}

DECODE_KERNEL(finish_without_wavelet) {
    const uint32_t number = warp_number(args);
    if (number >= args.strip_count)
        return;
    const level_task *task = task_of_strip<level_task>(args, number);
    const level_strip strip =
        level_strip_of(task, number, GPU_LEVEL_STRIP_WIDTH, args.strip_height);
    if (task->reversible && task->colour)
        finish_strip<true, 3>(task, strip);
    else if (task->reversible)
        finish_strip<true, 1>(task, strip);
    else if (task->colour)
        finish_strip<false, 3>(task, strip);
    else
        finish_strip<false, 1>(task, strip);
}
