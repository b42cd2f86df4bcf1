/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packs samples into interleaved formats. A warp does one strip, and a lane a word of each row. */
#pragma once

#include "common/decode/math/packing.h"
#include "cuda/decode/kernels/decode_kernel.cuh"

static_assert(PACK_STRIP_WORDS == WARP_SIZE);

DECODE_KERNEL(pack_planes, ANY_CTAS) {
    const uint32_t strip = warp_number(args);
    if (strip < args.strip_count)
        pack_column(task_of_strip<pack_task>(args, strip), args.palettes, strip, lane_index());
}
