/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stores a lane's eight columns of a level's result: as the next level's LL band, or as samples. */
#pragma once

#include "cuda/decode/kernels/band_reader.cuh"

struct row_writer {
    int32_t x;        /* This is the lane's first column. */
    uint32_t columns; /* Bit n is set if the lane's column n belongs to the result. */
};

DEVICE_FN row_writer row_writer_for(const level_task &task, int32_t x) {
    const bool halo = lane_index() == 0 || lane_index() == WARP_SIZE - 1;
    const uint32_t before = min_i32(max_i32(task.result.x0 - x, 0), LANE_WIDTH);
    const uint32_t until = min_i32(max_i32(task.result.x1 - x, 0), LANE_WIDTH);
    return {x, halo ? 0 : low_bits(~0U, until) & ~low_bits(~0U, before)};
}

DEVICE_FN uintptr_t address_of(const level_target &target, int32_t x, int32_t y, int32_t bytes) {
    return target.origin + y * target.stride + x * bytes;
}

/* A band has room for every vector of four that holds any of its samples. */
DEVICE_FN void write_low_band(const row_writer &writer, const level_target &target, int32_t y,
                              const lane_row &row) {
    auto *to = reinterpret_cast<int4 *>(address_of(target, writer.x, y, sizeof(coef)));
    if (writer.columns & 0x0F)
        to[0] = {row.at[0], row.at[1], row.at[2], row.at[3]};
    if (writer.columns & 0xF0)
        to[1] = {row.at[4], row.at[5], row.at[6], row.at[7]};
}

DEVICE_FN void write_one_by_one(uintptr_t to, uint32_t sample_bytes, uint32_t columns,
                                const uint32_t (&samples)[LANE_WIDTH]) {
#pragma unroll
    for (int i = 0; i < LANE_WIDTH; i++) {
        if (!(columns >> i & 1))
            continue;
        if (sample_bytes == 1)
            reinterpret_cast<uint8_t *>(to)[i] = static_cast<uint8_t>(samples[i]);
        else if (sample_bytes == 2)
            reinterpret_cast<uint16_t *>(to)[i] = static_cast<uint16_t>(samples[i]);
        else
            reinterpret_cast<uint32_t *>(to)[i] = samples[i];
    }
}

template <bool Reversible>
DEVICE_FN void write_samples(const row_writer &writer, const level_target target, int32_t y,
                             const lane_row &row) {
    if (y >= target.end_row || !writer.columns)
        return;
    uint32_t samples[LANE_WIDTH], pairs[LANE_WIDTH / 2];
#pragma unroll
    for (int i = 0; i < LANE_WIDTH; i++)
        samples[i] = finished_sample(Reversible, row.at[i], &target);
#pragma unroll
    for (int i = 0; i < LANE_WIDTH / 2; i++)
        pairs[i] = low_halves(samples[2 * i], samples[2 * i + 1]);
    const uintptr_t to = address_of(target, writer.x, y, target.sample_bytes);
    const bool whole = writer.columns == 0xFF;
    if (whole && target.sample_bytes == 2 && to % sizeof(uint4) == 0)
        *reinterpret_cast<uint4 *>(to) = {pairs[0], pairs[1], pairs[2], pairs[3]};
    else if (whole && target.sample_bytes == 1 && to % sizeof(uint2) == 0)
        *reinterpret_cast<uint2 *>(to) = {__byte_perm(pairs[0], pairs[1], 0x6420),
                                          __byte_perm(pairs[2], pairs[3], 0x6420)};
    else
        write_one_by_one(to, target.sample_bytes, writer.columns, samples);
}

/* Writes a row of one component, or of the three that a colour transform makes. */
template <bool Reversible, int Components>
DEVICE_FN void write_pixels(const row_writer &writer, const level_task *tasks, int32_t y,
                            lane_row (&rows)[Components]) {
    if constexpr (Components == 3) {
#pragma unroll
        for (int i = 0; i < LANE_WIDTH; i++)
            undo_colour_transform(Reversible, &rows[0].at[i], &rows[1].at[i], &rows[2].at[i]);
    }
#pragma unroll
    for (int c = 0; c < Components; c++)
        write_samples<Reversible>(writer, tasks[c].target, y, rows[c]);
}
