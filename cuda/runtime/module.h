/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Modules of kernels. Each is loaded when it is first needed, and stays as long as the GPU is open.
 * An `image` is a .cu file as the build compiles it into an array. The GPU's context must be
 * current, and any thread may make these calls. */
#pragma once

#include "cuda/runtime/gpu.h"

bool module_load(struct gpu *gpu, const void *image, htj2k_error *error);

/* What a kernel asks of shared memory. */
struct shared_needs {
    int most_bytes; /* A thread block may have so much dynamic shared memory. */
    /* This part of a multiprocessor's memory should be shared memory, which leaves the rest as its
     * L1 cache. Kernels that differ in that cannot run on one multiprocessor together. */
    int percent;
};

/* Finds a kernel of a module that is loaded. */
bool module_find_kernel(struct gpu *gpu, const void *image, const char *name,
                        struct shared_needs shared, CUfunction *kernel, htj2k_error *error);

void modules_unload(struct gpu *gpu);
