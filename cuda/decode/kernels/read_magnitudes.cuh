/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes each block's coefficients from its quads and its MagSgn bits. A warp does one block, and a
 * lane one quad of each turn. Shared memory holds the bottom samples of this row of quads and the
 * last. */
#pragma once

#include "common/decode/math/magnitudes.h"
#include "cuda/decode/kernels/decode_kernel.cuh"

struct quad_samples {
    int32_t at[4];
};

/* Where a block's coefficients go. */
template <bool Wide>
struct block_writer {
    static constexpr uint32_t SIZE = Wide ? sizeof(coef) : sizeof(int16_t);
    uint8_t *first;
    uint32_t pitch, width, height;
    bool reversible;
    bool in_pairs; /* Each row is whole, aligned pairs of samples. */

    __device__ __forceinline__ void write_row(uint8_t *to, int32_t left, int32_t right,
                                              bool both) const {
        if (Wide) {
            const int2 pair = {sample_to_coef(reversible, left), sample_to_coef(reversible, right)};
            if (in_pairs) {
                *reinterpret_cast<int2 *>(to) = pair;
                return;
            }
            reinterpret_cast<coef *>(to)[0] = pair.x;
            if (both)
                reinterpret_cast<coef *>(to)[1] = pair.y;
        } else if (in_pairs) {
            *reinterpret_cast<uint32_t *>(to) = __byte_perm(left, right, 0x5410);
        } else {
            reinterpret_cast<int16_t *>(to)[0] = static_cast<int16_t>(left);
            if (both)
                reinterpret_cast<int16_t *>(to)[1] = static_cast<int16_t>(right);
        }
    }

    __device__ __forceinline__ void write_quad(uint32_t x, uint32_t y,
                                               const quad_samples &quad) const {
        if (x >= width)
            return;
        uint8_t *to = first + size_t{y * pitch + x} * SIZE;
        write_row(to, quad.at[0], quad.at[2], x + 1 < width);
        if (y + 1 < height)
            write_row(to + pitch * SIZE, quad.at[1], quad.at[3], x + 1 < width);
    }
};

template <bool Wide>
DEVICE_FN block_writer<Wide> writer_for(const decode_args &args, const block_task &task) {
    const bool aligned = task.samples % (2 * block_writer<Wide>::SIZE) == 0;
    return {
        args.bands + task.samples,     task.pitch, task.width, task.height, task.reversible != 0,
        aligned && task.width % 2 == 0};
}

struct magsgn_source {
    const uint32_t *words;
    uint32_t
        last_start; /* A window that would start after this word starts here, among the fill. */
    uint32_t position;
};

DEVICE_FN magsgn_window window_at(const magsgn_source &source, uint32_t position) {
    const uint32_t *words = source.words + min_u32(position / 32, source.last_start);
    const uint32_t middle = __ldg(words + 1);
    return {shift_pair_down(__ldg(words), middle, position),
            shift_pair_down(middle, __ldg(words + 2), position)};
}

/* Reads one quad in each lane. `above` points to the entry above the lane's own. */
template <bool Wide>
DEVICE_FN quad_samples read_turn(const block_task &task, magsgn_source &source, uint32_t quad,
                                 const bottom_values *above, bottom_values &bottom,
                                 uint32_t &highest_bound) {
    const uint32_t bound =
        exponent_bound(quad, above[-1].right | above[0].left | above[0].right | above[1].left);
    highest_bound = max_u32(highest_bound, bound);
    const uint32_t lengths = sample_lengths(quad, min_u32(bound, task.most_exponent));
    const scan places = warp_scan(total_length(lengths));
    const uint32_t start = source.position + places.before;
    source.position += places.total;

    magsgn_window window = window_at(source, start);
    quad_samples samples;
    uint32_t values[4];
#pragma unroll
    for (uint32_t n = 0; n < 4; n++) {
        if (Wide && n == 2)
            window = window_at(source, start + total_length(lengths << 16));
        values[n] = take_value(&window, quad, lengths, n);
        samples.at[n] = coefficient_of(quad, n, values[n], task.bit_plane, task.reversible);
    }
    bottom = {values[1], values[3]};
    return samples;
}

/* False if the block is damaged. With OneTurn, it is at most a warp's quads wide. */
template <bool Wide, bool OneTurn>
DEVICE_FN bool read_block(const decode_args &args, const block_task &task, uint32_t prefix) {
    const block_writer<Wide> writer = writer_for<Wide>(args, task);
    const uint8_t *scratch = scratch_of(args, task);
    const auto *quads = reinterpret_cast<const uint16_t *>(scratch);
    magsgn_source source = {reinterpret_cast<const uint32_t *>(scratch + plain_magsgn_place(&task)),
                            plain_size(prefix) / 4 - 3, 0};
    prefetch_range(scratch, plain_magsgn_place(&task) + prefix);

    const uint32_t row_quads = groups_across(task.width) * GROUP_QUADS;
    const uint32_t entries = OneTurn ? WARP_SIZE + 2 : bottom_row_entries(task.width);
    auto *rows = reinterpret_cast<bottom_values *>(warp_shared(args.shared_per_warp));
    for (uint32_t i = lane_index(); i < 2 * entries; i += WARP_SIZE)
        rows[i] = {0, 0};
    bottom_values *above = rows + 1, *below = above + entries;

    /* With one turn, the next row's quads are loaded while this row is read. */
    const auto quad_at = [&](uint32_t row, uint32_t index) -> uint32_t {
        return index < row_quads && 2 * row < task.height ? __ldg(quads + row * row_quads + index)
                                                          : 0;
    };
    uint32_t highest_bound = 0, ahead = quad_at(0, lane_index());
    for (uint32_t y = 0; y < task.height; y += 2) {
        __syncwarp();
        for (uint32_t first = 0; first < entries - 2; first += WARP_SIZE) {
            const uint32_t index = first + lane_index();
            const uint32_t quad = OneTurn ? ahead : quad_at(y / 2, index);
            if (OneTurn)
                ahead = quad_at(y / 2 + 1, index);
            quad_samples samples = {};
            bottom_values bottom = {};
            if (lanes_where(quad))
                samples = read_turn<Wide>(task, source, quad, above + index, bottom, highest_bound);
            below[index] = bottom;
            writer.write_quad(2 * index, y, samples);
        }
        bottom_values *const free_row = above;
        above = below;
        below = free_row;
    }
    return !lanes_where(highest_bound > task.most_exponent) &&
           !magsgn_overrun(source.position, prefix);
}

/* Each lane writes the places that it writes in read_block(). */
template <bool Wide>
DEVICE_FN void clear_block(const decode_args &args, const block_task &task) {
    const block_writer<Wide> writer = writer_for<Wide>(args, task);
    for (uint32_t y = 0; y < task.height; y += 2) {
        for (uint32_t x = 2 * lane_index(); x < task.width; x += 2 * WARP_SIZE)
            writer.write_quad(x, y, {});
    }
}

template <bool Wide>
DEVICE_FN bool read_or_clear(const decode_args &args, const block_task &task) {
    const uint32_t suffix = suffix_of(args, task), prefix = task.size - suffix;
    if (suffix && (task.width <= 2 * WARP_SIZE ? read_block<Wide, true>(args, task, prefix)
                                               : read_block<Wide, false>(args, task, prefix)))
        return true;
    clear_block<Wide>(args, task);
    return task.size == 0;
}

DECODE_KERNEL(read_magnitudes, ANY_CTAS) {
    const uint32_t block = warp_number(args);
    if (block >= args.task_count)
        return;
    const block_task task = block_task_at(args, block);
    const bool sound =
        task.wide ? read_or_clear<true>(args, task) : read_or_clear<false>(args, task);
    if (!sound && lane_index() == 0)
        args.damaged[block] = 1;
}
