/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a kernel of the decoder is declared, and how its threads find their work. */
#pragma once

#include "cuda/decode/decode_args.h"
#include "cuda/runtime/warp.cuh"

/* The compiler keeps to few enough registers for a multiprocessor to hold `ctas` CTAs. */
#define ANY_CTAS 0
#define DECODE_KERNEL(name, ctas)                                                                  \
    extern "C" __global__ void __launch_bounds__(WARPS_PER_CTA *WARP_SIZE, ctas)                   \
        name(const __grid_constant__ decode_args args)

DEVICE_FN uint32_t thread_number(const decode_args &args) {
    return (args.first_cta + blockIdx.x) * blockDim.x + threadIdx.x;
}

/* The shuffle tells the compiler that all lanes agree. */
DEVICE_FN uint32_t warp_number(const decode_args &args) {
    return from_lane((args.first_cta + blockIdx.x) * WARPS_PER_CTA + threadIdx.x / WARP_SIZE, 0);
}

DEVICE_FN block_task block_task_at(const decode_args &args, uint32_t index) {
    return static_cast<const block_task *>(args.tasks)[index];
}

DEVICE_FN uint8_t *scratch_of(const decode_args &args, const block_task &task) {
    return args.scratch + size_t{task.scratch} * SCRATCH_UNIT;
}

/* It is 0 for a block that has no bytes, or cannot be read. */
DEVICE_FN uint32_t suffix_of(const decode_args &args, const block_task &task) {
    return suffix_size(args.input + task.bytes, task.size);
}

template <typename Task>
DEVICE_FN const Task *task_of_strip(const decode_args &args, uint32_t strip) {
    const auto *tasks = static_cast<const Task *>(args.tasks);
    return tasks + task_with_strip(&tasks->first_strip, sizeof(Task), args.task_count, strip);
}
