/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads each block's quads. A thread does one block. The CTA keeps the look-up tables in shared
 * memory, and each thread has a ring of VLC bits there, which it refills between groups. */
#pragma once

#include "cuda/decode/kernels/decode_kernel.cuh"

constexpr uint32_t CHUNK_BITS = 8 * CHUNK;

/* A group moves on by at most two chunks, and reads within four. So the chunks that are asked for
 * before one group are not needed until the next. */
constexpr uint32_t CHUNKS_PASSED = 2, CHUNKS_READ = 4;
static_assert(GROUP_PAIRS * MOST_VLC_BITS_FOR_PAIR <= CHUNKS_PASSED * CHUNK_BITS);
static_assert(CHUNKS_PASSED + CHUNKS_READ <= VLC_RING_CHUNKS);

struct vlc_ring {
    uint8_t *chunks;
    const uint8_t *source;
    uint32_t next, last; /* The source's last chunk stands for all that follow it. */
};

DEVICE_FN void fetch_chunk(vlc_ring &ring) {
    copy_async(ring.chunks + ring.next % VLC_RING_CHUNKS * CHUNK,
               ring.source + min_u32(ring.next, ring.last) * CHUNK);
    ring.next++;
}

DEVICE_FN void refill(vlc_ring &ring, uint32_t position) {
#pragma unroll
    for (uint32_t i = 0; i < CHUNKS_PASSED; i++) {
        if (ring.next < position / CHUNK_BITS + CHUNKS_PASSED + CHUNKS_READ)
            fetch_chunk(ring);
    }
    commit_copies();
    await_copies<1>();
}

DECODE_KERNEL(read_quads, ANY_CTAS) {
    const quad_tables *tables = shared_copy_of(&args.tables->quads);
    uint8_t *own_shared =
        warp_shared(args.shared_per_warp) + lane_index() * (args.shared_per_warp / WARP_SIZE);
    const uint32_t block = thread_number(args);
    if (block >= args.task_count)
        return;
    const block_task task = block_task_at(args, block);
    const uint32_t suffix = suffix_of(args, task);
    if (!suffix)
        return;
    uint8_t *scratch = scratch_of(args, task);
    vlc_ring ring = {own_shared, scratch + plain_vlc_place(&task, suffix), 0,
                     plain_size(suffix) / CHUNK - 1};
    while (ring.next < CHUNKS_READ)
        fetch_chunk(ring);
    commit_copies();
    await_copies<0>();

    constexpr uint32_t ring_words = VLC_RING_CHUNKS * CHUNK / sizeof(uint32_t);
    auto *words = reinterpret_cast<uint32_t *>(own_shared);
    quad_reader reader = quad_reader_for(
        tables, reinterpret_cast<const uint32_t *>(scratch + quads_size(&task)),
        plain_mel_size(suffix), words, ring_words - 1, words + ring_words, task.width);
    auto *pairs = reinterpret_cast<uint32_t *>(scratch);
    for (uint32_t group = 0; group < reader.groups; group++, pairs += GROUP_PAIRS) {
        refill(ring, reader.position);
        read_first_row_group(&reader, pairs);
    }
    /* There is one loop for all later rows, so that blocks of different widths stay in step. */
    for (uint32_t left = group_count(task.width, task.height) - reader.groups; left > 0;
         left--, pairs += GROUP_PAIRS) {
        uint32_t read[GROUP_PAIRS];
        refill(ring, reader.position);
        read_later_group(&reader, read);
        reinterpret_cast<uint4 *>(pairs)[0] = {read[0], read[1], read[2], read[3]};
        reinterpret_cast<uint4 *>(pairs)[1] = {read[4], read[5], read[6], read[7]};
    }
    await_copies<0>();
}
