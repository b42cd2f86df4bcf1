/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How each of the encoder's kernels starts: with its frame's arguments and its place in the grid.
 */
#pragma once

#include "cuda/encode/kernel_args.h"
#include "cuda/runtime/warp.cuh"

/* These are a kernel's arguments as one frame's threads see them. */
struct frame_args {
    const struct plan &plan;
    const struct work work;
    const mailbox *const mail;
    header_string *const headers;
    symbol_unit *const symbols;
    const uint32_t first_cta, warps, shared_per_warp, sweep;
    const strip *const strips;
    const uint32_t strip_height, span_bytes;
};

DEVICE_FN frame_args args_of_frame(const kernel_args &args) {
    const size_t frame = blockIdx.y;
    return {args.plan,
            work_of_frame(&args.plan, &args.work, frame),
            args.mailboxes + frame,
            args.headers + frame * args.plan.block_count,
            args.symbols + frame * (1 + size_t{args.plan.symbol_units}),
            args.first_cta,
            args.warps,
            args.shared_per_warp,
            args.sweep,
            args.strips,
            args.strip_height,
            args.span_bytes};
}

/* A kernel with a bound keeps to so few registers that so many of its CTAs fit on a multiprocessor.
 */
#define KERNEL(name) BOUNDED_KERNEL(name, 0)
#define BOUNDED_KERNEL(name, ctas)                                                                 \
    DEVICE_FN void name##_frame(const frame_args &args);                                           \
    extern "C" __global__ void __launch_bounds__(WARPS_PER_CTA *WARP_SIZE, ctas)                   \
        name(const __grid_constant__ kernel_args args) {                                           \
        name##_frame(args_of_frame(args));                                                         \
    }                                                                                              \
    DEVICE_FN void name##_frame(const frame_args &args)

DEVICE_FN uint32_t thread_index(const frame_args &args) {
    return (args.first_cta + blockIdx.x) * blockDim.x + threadIdx.x;
}

/* The shuffle tells the compiler that all lanes agree, which keeps what follows from the index in
 * uniform registers. */
DEVICE_FN uint32_t warp_index(const frame_args &args) {
    return from_lane(thread_index(args) / WARP_SIZE, 0);
}
