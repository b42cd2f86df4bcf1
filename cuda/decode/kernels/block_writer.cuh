/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stores a block's coefficients in its band, a quad at a time. */
#pragma once

#include "cuda/decode/kernels/decode_kernel.cuh"

#include <type_traits>

/* A quad's row, as a band holds it. Narrow coefficients lie two in a word. */
template <bool Wide>
using sample_pair = std::conditional_t<Wide, int2, uint32_t>;

template <bool Wide>
struct quad_samples {
    sample_pair<Wide> top, bottom;
};

/* Whether each of the block's rows is whole, aligned pairs of samples. */
template <bool Wide>
DEVICE_FN bool lies_in_pairs(const block_task &task) {
    return task.samples % sizeof(sample_pair<Wide>) == 0 && task.width % 2 == 0;
}

template <bool Wide>
DEVICE_FN void write_quad(const decode_args &args, const block_task &task, uint32_t x, uint32_t y,
                          const quad_samples<Wide> &quad) {
    using Sample = std::conditional_t<Wide, coef, int16_t>;
    if (x >= task.width)
        return;
    auto *to = reinterpret_cast<Sample *>(args.bands + task.samples) + y * task.pitch + x;
    const auto write_row = [&](Sample *row, sample_pair<Wide> pair) {
        if (lies_in_pairs<Wide>(task)) {
            *reinterpret_cast<sample_pair<Wide> *>(row) = pair;
            return;
        }
        Sample samples[2];
        memcpy(samples, &pair, sizeof pair);
        row[0] = samples[0];
        if (x + 1 < task.width)
            row[1] = samples[1];
    };
    write_row(to, quad.top);
    if (y + 1 < task.height)
        write_row(to + task.pitch, quad.bottom);
}
