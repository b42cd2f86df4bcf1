/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one pass of a general wavelet level. A warp does one strip, and its lanes share each row. */
#pragma once

#include "common/decode/math/general_level.h"
#include "cuda/decode/kernels/decode_kernel.cuh"

DECODE_KERNEL(undo_general_level, ANY_CTAS) {
    const uint32_t number = warp_number(args);
    if (number >= args.strip_count)
        return;
    const level_task *task = task_of_strip<level_task>(args, number);
    const level_strip strip =
        level_strip_of(task, number, GPU_LEVEL_STRIP_WIDTH, args.strip_height);
    undo_general_strip(task, &args.wavelets[task->kernel], args.general_pass, strip,
                       GPU_LEVEL_STRIP_WIDTH, static_cast<int32_t>(lane_index()), WARP_SIZE);
}
