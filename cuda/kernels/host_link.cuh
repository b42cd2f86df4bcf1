/* A frame's first and last kernels, which read and write pinned host memory. With these, a frame is
 * one unchanging graph of kernels, and only the code-stream's own bytes cross the link. */
#pragma once

#include "packets.cuh"

/* Fetches the frame's parameters and clears the tag trees: a thread to a word of each. */
KERNEL(begin_frame) {
    const uint32_t index = thread_index();
    if (index < sizeof(frame_params) / sizeof(uint32_t))
        reinterpret_cast<uint32_t *>(args.work.params)[index] =
            reinterpret_cast<const uint32_t *>(&args.mailbox->params)[index];
    if (index < args.plan.node_count)
        args.work.nodes[index] = EMPTY_NODE;
}

/* Reports the size and, if it fits, copies the code-stream to the output: a thread to a CHUNK, but
 * for single bytes at both ends. */
KERNEL(deliver) {
    const uint32_t index = thread_index(), threads = args.warps * WARP_SIZE;
    const uint32_t size = stream_size(&args.plan, &args.work);
    if (index == 0)
        args.mailbox->size = size;
    if (index >= threads || size > args.work.params->output_capacity)
        return;

    uint8_t *to = args.work.params->output;
    const uint8_t *from = stream_start(args);
    const uint32_t head = -reinterpret_cast<uintptr_t>(to) % CHUNK; /* the main header is longer */
    const uint32_t chunks = (size - head) / CHUNK, tail = head + chunks * CHUNK;
    if (index < head)
        to[index] = from[index];
    if (index < size - tail)
        to[tail + index] = from[tail + index];
#pragma unroll 4
    for (uint32_t i = index; i < chunks; i += threads)
        reinterpret_cast<uint4 *>(to + head)[i] =
            __ldg(reinterpret_cast<const uint4 *>(from + head) + i);
}
