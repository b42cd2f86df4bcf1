/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Large pinned memory that is mapped here, in huge pages where the system has them, and then
 * registered with the driver. The driver's own allocation takes several times as long, and holds up
 * every other thread's calls meanwhile. The GPU's context must be current. */
#pragma once

#include "cuda/runtime/gpu.h"

/* Gives NULL if the memory is better left to the driver, or cannot be had in this way. */
void *huge_pages_alloc(struct gpu *gpu, size_t size);

/* Gives false, and does nothing, if the memory did not come from huge_pages_alloc(). */
bool huge_pages_free(struct gpu *gpu, void *memory);
