/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes each block's coefficients from its quads and its MagSgn bits. A warp does one block, and a
 * lane one quad of each turn. */
#pragma once

#include "common/decode/math/magnitudes.h"
#include "cuda/decode/kernels/block_writer.cuh"

struct magsgn_source {
    const uint32_t *words;
    /* A window that would start after this word starts here, among the fill. */
    uint32_t last_start;
    uint32_t position;
    uint32_t highest_bound; /* This is the highest exponent bound that the lane has met. */
};

DEVICE_FN magsgn_window window_at(const magsgn_source &source, uint32_t position) {
    const uint32_t *words = source.words + min_u32(position / 32, source.last_start);
    const uint32_t middle = __ldg(words + 1);
    return {shift_pair_down(__ldg(words), middle, position),
            shift_pair_down(middle, __ldg(words + 2), position)};
}

template <bool Wide>
struct decoded_quad {
    quad_samples<Wide> samples;
    bottom_values bottom;
};

/* Reads one quad in each lane. `above` is as for exponent_bound(). */
template <bool Wide>
DEVICE_FN decoded_quad<Wide> read_turn(const block_task &task, magsgn_source &source, uint32_t quad,
                                       uint32_t above) {
    const uint32_t unchecked_bound = exponent_bound(quad, above);
    source.highest_bound = max_u32(source.highest_bound, unchecked_bound);
    const uint32_t bound = min_u32(unchecked_bound, task.most_exponent);
    const uint32_t lengths = sample_lengths(quad, bound);
    const scan places = warp_scan(total_length(lengths));
    const uint32_t start = source.position + places.before;
    source.position += places.total;

    const reconstruction rebuilt = reconstruction_for(task.bit_plane, task.reversible);
    if constexpr (Wide) {
        const wide_column left =
            decode_wide_column(quad, 0, bound, lengths, window_at(source, start), rebuilt);
        const wide_column right =
            decode_wide_column(quad, 1, bound, lengths,
                               window_at(source, start + left_column_length(lengths)), rebuilt);
        const auto stored = [&](decoded_word word) {
            return sample_to_coef(task.reversible, static_cast<int32_t>(word.coefficients));
        };
        return {
            {{stored(left.top), stored(right.top)}, {stored(left.bottom), stored(right.bottom)}},
            {left.bottom.values, right.bottom.values}};
    } else {
        const narrow_quad rows =
            decode_narrow_quad(quad, bound, lengths, window_at(source, start), rebuilt);
        return {{rows.top.coefficients, rows.bottom.coefficients},
                {rows.bottom.values & UINT16_MAX, rows.bottom.values >> 16}};
    }
}

/* Most blocks lie in pairs and are at most a warp's quads wide. Each lane then keeps to one column,
 * and gets the row above from its neighbours. */
template <bool Wide>
DEVICE_FN void read_by_columns(const decode_args &args, const block_task &task,
                               magsgn_source &source) {
    const bool inside = 2 * lane_index() < task.width;
    const uint32_t row_quads = groups_across(task.width) * GROUP_QUADS;
    const auto *quads = reinterpret_cast<const uint16_t *>(scratch_of(args, task)) + lane_index();
    auto *to = reinterpret_cast<sample_pair<Wide> *>(args.bands + task.samples) + lane_index();

    /* The next row's quad is loaded early. After the last row, that is other scratch. */
    uint32_t next_quad = inside ? __ldg(quads) : 0;
    bottom_values bottom = {};
    for (int32_t rows_left = task.height; rows_left > 0; rows_left -= 2, to += task.pitch) {
        const uint32_t quad = next_quad;
        quads += row_quads;
        if (inside)
            next_quad = __ldg(quads);
        decoded_quad<Wide> read = {};
        if (lanes_where(quad)) {
            const uint32_t above =
                from_left(bottom.right) | bottom.left | bottom.right | from_right(bottom.left);
            read = read_turn<Wide>(task, source, quad, above);
        }
        bottom = read.bottom;
        if (inside)
            to[0] = read.samples.top;
        if (inside && rows_left > 1)
            to[task.pitch / 2] = read.samples.bottom;
    }
}

/* Reads any block. Shared memory holds the bottom values of this row of quads and of the last. */
template <bool Wide>
DEVICE_FN void read_by_turns(const decode_args &args, const block_task &task,
                             magsgn_source &source) {
    const auto *quads = reinterpret_cast<const uint16_t *>(scratch_of(args, task));
    const uint32_t row_quads = groups_across(task.width) * GROUP_QUADS;
    const uint32_t entries = bottom_row_entries(task.width);
    auto *rows = reinterpret_cast<bottom_values *>(warp_shared(args.shared_per_warp));
    for (uint32_t i = lane_index(); i < 2 * entries; i += WARP_SIZE)
        rows[i] = {0, 0};
    bottom_values *above = rows + 1, *below = above + entries;

    for (uint32_t y = 0; y < task.height; y += 2, quads += row_quads) {
        __syncwarp();
        for (uint32_t first = 0; first < entries - 2; first += WARP_SIZE) {
            const uint32_t index = first + lane_index();
            const uint32_t quad = index < row_quads ? __ldg(quads + index) : 0;
            const bottom_values *near = above + index;
            decoded_quad<Wide> read = {};
            if (lanes_where(quad))
                read = read_turn<Wide>(task, source, quad,
                                       near[-1].right | near->left | near->right | near[1].left);
            below[index] = read.bottom;
            write_quad(args, task, 2 * index, y, read.samples);
        }
        bottom_values *const free_row = above;
        above = below;
        below = free_row;
    }
}

/* False if the block is damaged. */
template <bool Wide>
DEVICE_FN bool read_block(const decode_args &args, const block_task &task, uint32_t prefix) {
    const uint8_t *scratch = scratch_of(args, task);
    magsgn_source source = {reinterpret_cast<const uint32_t *>(scratch + plain_magsgn_place(&task)),
                            plain_size(prefix) / 4 - 3, 0, 0};
    prefetch_range(scratch, plain_magsgn_place(&task) + prefix);
    if (task.width <= 2 * WARP_SIZE && lies_in_pairs<Wide>(task))
        read_by_columns<Wide>(args, task, source);
    else
        read_by_turns<Wide>(args, task, source);
    return !lanes_where(source.highest_bound > task.most_exponent) &&
           !magsgn_overrun(source.position, prefix);
}

/* Each lane writes the places that it writes in read_block(). */
template <bool Wide>
DEVICE_FN void clear_block(const decode_args &args, const block_task &task) {
    for (uint32_t x = 2 * lane_index(); x < task.width; x += 2 * WARP_SIZE) {
        for (uint32_t y = 0; y < task.height; y += 2)
            write_quad<Wide>(args, task, x, y, {});
    }
}

template <bool Wide>
DEVICE_FN bool read_or_clear(const decode_args &args, const block_task &task) {
    const uint32_t suffix = suffix_of(args, task);
    if (suffix && read_block<Wide>(args, task, task.size - suffix))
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
