/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stores a lane's eight columns of a level's result: as the next level's LL band, or as samples. */
#pragma once

#include "cuda/decode/kernels/band_reader.cuh"

struct row_writer {
    level_target target; /* Its origin is moved to the lane's first column. */
    uint32_t columns;    /* Bit n is set if the lane's column n belongs to the result. */
    bool as_vector;
};

DEVICE_FN row_writer row_writer_for(const level_task &task, int32_t x, uint32_t sample_bytes) {
    const bool halo = lane_index() == 0 || lane_index() == WARP_SIZE - 1;
    const uint32_t before = min_i32(max_i32(task.x0 - x, 0), LANE_WIDTH);
    const uint32_t until = min_i32(max_i32(task.x1 - x, 0), LANE_WIDTH);
    row_writer writer = {task.target, halo ? 0 : low_bits(~0U, until) & ~low_bits(~0U, before),
                         false};
    writer.target.origin += static_cast<ptrdiff_t>(x) * sample_bytes;
    writer.as_vector =
        writer.columns == 0xFF && sample_bytes < 4 &&
        ((writer.target.origin | writer.target.stride) & (LANE_WIDTH * sample_bytes - 1)) == 0;
    return writer;
}

template <typename Unit>
DEVICE_FN Unit *row_of(const row_writer &writer, int32_t y) {
    return reinterpret_cast<Unit *>(writer.target.origin + y * writer.target.stride);
}

/* A band has room for every vector of four that holds any of its samples. */
DEVICE_FN void write_low_band(const row_writer &writer, int32_t y, const lane_row &row) {
    int4 *to = row_of<int4>(writer, y);
    if (writer.columns & 0x0F)
        to[0] = {row.at[0], row.at[1], row.at[2], row.at[3]};
    if (writer.columns & 0xF0)
        to[1] = {row.at[4], row.at[5], row.at[6], row.at[7]};
}

DEVICE_FN void write_one_by_one(const row_writer &writer, int32_t y,
                                const uint32_t (&samples)[LANE_WIDTH]) {
#pragma unroll
    for (int i = 0; i < LANE_WIDTH; i++) {
        if (!(writer.columns >> i & 1))
            continue;
        if (writer.target.sample_bytes == 1)
            row_of<uint8_t>(writer, y)[i] = static_cast<uint8_t>(samples[i]);
        else if (writer.target.sample_bytes == 2)
            row_of<uint16_t>(writer, y)[i] = static_cast<uint16_t>(samples[i]);
        else
            row_of<uint32_t>(writer, y)[i] = samples[i];
    }
}

template <bool Reversible>
DEVICE_FN void write_samples(const row_writer &writer, int32_t y, const lane_row &row) {
    if (y >= writer.target.end_row || !writer.columns)
        return;
    uint32_t samples[LANE_WIDTH], pairs[LANE_WIDTH / 2];
#pragma unroll
    for (int i = 0; i < LANE_WIDTH; i++)
        samples[i] = finished_sample(Reversible, row.at[i], &writer.target);
    if (!writer.as_vector) {
        write_one_by_one(writer, y, samples);
        return;
    }
#pragma unroll
    for (int i = 0; i < LANE_WIDTH / 2; i++)
        pairs[i] = __byte_perm(samples[2 * i], samples[2 * i + 1], 0x5410);
    if (writer.target.sample_bytes == 2)
        *row_of<uint4>(writer, y) = {pairs[0], pairs[1], pairs[2], pairs[3]};
    else
        *row_of<uint2>(writer, y) = {__byte_perm(pairs[0], pairs[1], 0x6420),
                                     __byte_perm(pairs[2], pairs[3], 0x6420)};
}

/* Writes a row of one component, or of the three that a colour transform makes. */
template <bool Reversible, int Components>
DEVICE_FN void write_pixels(const row_writer (&writers)[Components], int32_t y,
                            lane_row (&rows)[Components]) {
    if constexpr (Components == 3) {
#pragma unroll
        for (int i = 0; i < LANE_WIDTH; i++)
            undo_colour_transform(Reversible, &rows[0].at[i], &rows[1].at[i], &rows[2].at[i]);
    }
#pragma unroll
    for (int c = 0; c < Components; c++)
        write_samples<Reversible>(writers[c], y, rows[c]);
}
