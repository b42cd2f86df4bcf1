/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Deals a job's pass tasks to warps. A thread does a block, and threads that share a warp slow each
 * other down. So the longest blocks, which the job waits for, come first and have little company,
 * and short ones fill their warps. */
#pragma once

#include "common/decode/script.h"

/* It starts as zeros. Both lists have a fixed length for a given number of pass tasks, so that
 * every frame has the same launches. */
struct pass_warps {
    ARRAY_OF(uint32_t) blocks; /* These are the indices of the tasks that have work. */
    ARRAY_OF(uint32_t) starts; /* Warp n has the blocks from entry n up to entry n + 1. */
};

/* `alone` says that no other job is in flight, so that only this one's latency counts. */
bool pass_warps_deal(struct pass_warps *warps, const struct script *script, bool alone,
                     htj2k_error *error);

void pass_warps_free(struct pass_warps *warps);
