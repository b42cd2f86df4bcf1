/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Undoes one wavelet level. A warp does one strip, and a lane eight columns of it. Rows are lifted
 * by shuffles, and columns in registers. Under a colour transform, one warp does all three
 * components. */
#pragma once

#include "cuda/decode/kernels/row_writer.cuh"

/* One component on its way down a strip. A pair of rows is loaded while the last is lifted. */
template <typename Sample>
struct sliding_component {
    loaded_rows<Sample> loaded;
    coef state[MAX_LIFTING_STEPS * LANE_WIDTH];
};

/* Feeds in the loaded pair, loads the next, and gives the two rows that are finished. */
template <bool Reversible, typename Sample>
DEVICE_FN void slide_down(sliding_component<Sample> &sliding, const level_task &task,
                          const lane_place &place, row_places next, lane_row &even, lane_row &odd) {
    lane_row rows[2];
    dequantise_rows<Reversible>(sliding.loaded, task, rows);
    sliding.loaded = load_rows<Sample>(task, next);
    lift_rows<Reversible>(place, rows);
#pragma unroll
    for (int i = 0; i < LANE_WIDTH; i++) {
        const row_pair done =
            unslide(Reversible, sliding.state + i, LANE_WIDTH, rows[0].at[i], rows[1].at[i]);
        even.at[i] = done.even;
        odd.at[i] = done.odd;
    }
}

/* The barrier keeps the compiler from holding the values in registers as well. */
template <bool Reversible>
DEVICE_FN void park(parked_state &parked, const coef *state) {
    auto *vectors = reinterpret_cast<int4 *>(parked.values) + lane_index();
#pragma unroll
    for (int i = 0; i < lifting_steps(Reversible) * LANE_WIDTH; i += 4, vectors += WARP_SIZE)
        *vectors = {state[i], state[i + 1], state[i + 2], state[i + 3]};
    __syncwarp();
}

template <bool Reversible>
DEVICE_FN void unpark(const parked_state &parked, coef *state) {
    const auto *vectors = reinterpret_cast<const int4 *>(parked.values) + lane_index();
#pragma unroll
    for (int i = 0; i < lifting_steps(Reversible) * LANE_WIDTH; i += 4, vectors += WARP_SIZE) {
        const int4 vector = *vectors;
        state[i] = vector.x;
        state[i + 1] = vector.y;
        state[i + 2] = vector.z;
        state[i + 3] = vector.w;
    }
}

template <bool Reversible, typename Sample, sweep_kind Kind>
DEVICE_FN void undo_strip(level_shared &shared, level_strip strip) {
    constexpr int Components = Kind == SWEEP_LAST_WITH_COLOUR ? 3 : 1;
    constexpr int Parked = Components == 3 ? PARKED_COMPONENTS : 0;
    const level_task *tasks = shared.tasks;
    const lane_place place = lane_place_in(*tasks, strip.x);
    const row_writer writer = row_writer_for(*tasks, place.x);
    const int32_t delay = lifting_steps(Reversible), first_row = max_i32(strip.y, tasks->result.y0);
    sliding_component<Sample> sliding[Components] = {};
#pragma unroll
    for (int c = 0; c < Components; c++) {
        if (c < Parked)
            park<Reversible>(shared.parked[c], sliding[c].state);
        sliding[c].loaded = load_rows<Sample>(tasks[c], places_of_rows(place, strip.y - delay));
    }
    for (int32_t y = strip.y - 2 * delay; y < strip.end_y; y += 2) {
        const row_places next = places_of_rows(place, y + delay + 2);
        lane_row rows[2][Components];
#pragma unroll
        for (int c = 0; c < Components; c++) {
            if (c < Parked)
                unpark<Reversible>(shared.parked[c], sliding[c].state);
            slide_down<Reversible>(sliding[c], tasks[c], place, next, rows[0][c], rows[1][c]);
            if (c < Parked)
                park<Reversible>(shared.parked[c], sliding[c].state);
        }
#pragma unroll
        for (int r = 0; r < 2; r++) {
            if (y + r < first_row || y + r >= strip.end_y)
                continue;
            if (Kind == SWEEP_INNER)
                write_low_band(writer, tasks->target, y + r, rows[r][0]);
            else
                write_pixels<Reversible>(writer, tasks, y + r, rows[r]);
        }
    }
}

DEVICE_FN void copy_tasks(level_task *to, const level_task *from, uint32_t count) {
    for (uint32_t i = lane_index(); i < count * sizeof *to / sizeof(uint32_t); i += WARP_SIZE)
        memcpy(reinterpret_cast<uint32_t *>(to) + i, reinterpret_cast<const uint32_t *>(from) + i,
               sizeof(uint32_t));
    __syncwarp();
}

template <sweep_kind Kind>
DEVICE_FN void undo_level(const decode_args &args) {
    const uint32_t number = warp_number(args);
    if (number >= args.strip_count)
        return;
    auto &shared = *reinterpret_cast<level_shared *>(warp_shared(args.shared_per_warp));
    copy_tasks(shared.tasks, task_of_strip<level_task>(args, number),
               Kind == SWEEP_LAST_WITH_COLOUR ? 3 : 1);
    const level_task *task = shared.tasks;
    const level_strip strip =
        level_strip_of(task, number, GPU_LEVEL_STRIP_WIDTH, args.strip_height);
    if (task->reversible && task->wide)
        undo_strip<true, coef, Kind>(shared, strip);
    else if (task->reversible)
        undo_strip<true, int16_t, Kind>(shared, strip);
    else if (task->wide)
        undo_strip<false, coef, Kind>(shared, strip);
    else
        undo_strip<false, int16_t, Kind>(shared, strip);
}

DECODE_KERNEL(undo_inner_level, 5) {
    undo_level<SWEEP_INNER>(args);
}

DECODE_KERNEL(undo_last_level, 5) {
    undo_level<SWEEP_LAST>(args);
}

DECODE_KERNEL(undo_last_level_and_colour, 3) {
    undo_level<SWEEP_LAST_WITH_COLOUR>(args);
}

template <bool Reversible, int Components>
DEVICE_FN void finish_strip(const level_task *tasks, level_strip strip) {
    const int32_t x = lane_place_in(*tasks, strip.x).x;
    const row_writer writer = row_writer_for(*tasks, x);
    for (int32_t y = max_i32(strip.y, tasks->result.y0); writer.columns && y < strip.end_y; y++) {
        lane_row rows[Components];
#pragma unroll
        for (int c = 0; c < Components; c++) {
            const coef *from = reinterpret_cast<const coef *>(tasks[c].bands[BAND_LL]) +
                               size_t{tasks->pitch} * y + x;
#pragma unroll
            for (int i = 0; i < LANE_WIDTH; i++)
                rows[c].at[i] = dequantise(Reversible, from[i], tasks[c].scales[BAND_LL]);
        }
        write_pixels<Reversible>(writer, tasks, y, rows);
    }
}

DECODE_KERNEL(finish_without_wavelet, ANY_CTAS) {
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
