/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Modules of kernels. Each is loaded when it is first needed, and stays as long as the GPU is open.
 * An `image` is a .cu file as the build compiles it into an array. The GPU's context must be
 * current, and any thread may make these calls. */
#pragma once

#include "cuda/runtime/gpu.h"

bool module_load(struct gpu *gpu, const void *image, htj2k_error *error);

/* Finds a kernel of a module that is loaded, and lets it have so much dynamic shared memory. */
bool module_find_kernel(struct gpu *gpu, const void *image, const char *name, int shared_bytes,
                        CUfunction *kernel, htj2k_error *error);

void modules_unload(struct gpu *gpu);
