/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns each block's three streams into plain bits. A warp does one block, 128 bytes a turn: each
 * lane unstuffs a word, and they join their bits in shared memory. */
#pragma once

#include "cuda/decode/kernels/decode_kernel.cuh"

/* `size` counts the bytes to write. */
template <cleanup_stream Stream>
DEVICE_FN void unstuff(const uint8_t *part, uint32_t part_size, uint8_t *plain, uint32_t size,
                       uint32_t *joined) {
    const uint32_t lane = lane_index();
    uint32_t before_first = word_before_stream(Stream);
    plain_bits left_over = {0, 0};
    uint32_t index = 4 * lane;
    stream_bytes next = stream_bytes_from(Stream, part, part_size, index);
    for (uint32_t done = 0; done < size / 4;) {
        const uint32_t word = joined_bytes(next), on_left = from_left(word);
        index += 4 * WARP_SIZE;
        next = stream_bytes_from(Stream, part, part_size, index);
        const plain_bits own = unstuff_word(Stream, lane ? on_left : before_first, word);
        before_first = from_lane(word, WARP_SIZE - 1);

        const scan counts = warp_scan(own.count);
        const uint32_t start = left_over.count + counts.before,
                       total = left_over.count + counts.total;
        joined[lane + 1] = 0;
        if (lane == 0)
            joined[0] = left_over.bits;
        __syncwarp();
        atomicOr(&joined[start / 32], own.bits << start % 32);
        atomicOr(&joined[start / 32 + 1], __funnelshift_l(own.bits, 0, start));
        __syncwarp();
        if (lane < min_u32(total / 32, size / 4 - done))
            reinterpret_cast<uint32_t *>(plain)[done + lane] = joined[lane];
        left_over = {joined[total / 32], total % 32};
        done += total / 32;
        __syncwarp();
    }
}

DECODE_KERNEL(unstuff_streams, ANY_CTAS) {
    const uint32_t block = warp_number(args);
    if (block >= args.task_count)
        return;
    const block_task task = block_task_at(args, block);
    const uint8_t *segment = args.input + task.bytes;
    prefetch_range(segment, task.size);
    const uint32_t suffix = suffix_of(args, task), prefix = task.size - suffix;
    if (!suffix)
        return;
    auto *joined = reinterpret_cast<uint32_t *>(warp_shared(args.shared_per_warp));
    uint8_t *scratch = scratch_of(args, task);
    unstuff<STREAM_VLC>(segment + prefix, suffix, scratch + plain_vlc_place(&task, suffix),
                        plain_size(suffix), joined);
    unstuff<STREAM_MEL>(segment + prefix, suffix, scratch + quads_size(&task),
                        plain_mel_size(suffix), joined);
    unstuff<STREAM_MAGSGN>(segment, prefix, scratch + plain_magsgn_place(&task), plain_size(prefix),
                           joined);
}
