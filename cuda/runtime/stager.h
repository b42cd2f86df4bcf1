/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Staging: the GPU copies quickly only to and from pinned memory, so threads copy rows between that
 * and the caller's pageable memory. */
#pragma once

#include "common/base/pool.h"
#include "cuda/runtime/gpu.h"

/* The workspaces of an encoder or a decoder share one. Its threads start when first needed. */
struct stager {
    struct lazy_pool pool;
};

void stager_init(struct stager *stager, const struct gpu *gpu);
void stager_close(struct stager *stager);

/* Starts now the threads that staging so many bytes would start. */
bool stager_reserve(struct stager *stager, size_t size, htj2k_error *error);

/* A copy of at least one row, in host memory. */
struct row_copy {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t to_stride, from_stride;
    uint32_t bytes, rows;
    uint32_t first_share; /* Only the stager uses this. */
};

/* Does all of the copies at once, since waking the threads takes as long as copying a plane. */
bool stager_copy(struct stager *stager, struct row_copy *copies, size_t count, htj2k_error *error);
