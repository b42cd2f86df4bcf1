/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device memory and pinned host memory. The GPU's context must be current. Nothing is freed once
 * the GPU has stopped answering, since it may yet use the memory. */
#pragma once

#include "cuda/runtime/gpu.h"

/* Gives host memory if `pinned`, and otherwise device memory. */
void *gpu_alloc(struct gpu *gpu, bool pinned, size_t size, htj2k_error *error);
void gpu_free(struct gpu *gpu, bool pinned, void *memory);

/* Pieces of device memory that are freed together. It starts zeroed but for `gpu`. */
struct allocations {
    struct gpu *gpu;
    struct allocation *newest;
};

void *allocations_add(struct allocations *memory, size_t size, htj2k_error *error);
void allocations_free(struct allocations *memory);

/* Memory that grows on request, and loses its contents when it does. It starts zeroed but for
 * `pinned`. */
struct buffer {
    bool pinned;
    void *data;
    size_t size;
    void *spare; /* This is larger, and takes the place of `data` when that is next outgrown. */
    size_t spare_size;
};

/* Makes `data` at least so large. The buffer must not be in use. */
bool buffer_grow(struct gpu *gpu, struct buffer *buffer, size_t size, htj2k_error *error);

/* Sees to it that growing to this size will allocate nothing. The buffer may be in use. */
bool buffer_reserve(struct gpu *gpu, struct buffer *buffer, size_t size, htj2k_error *error);

void buffer_free(struct gpu *gpu, struct buffer *buffer);

enum residence { IN_PAGEABLE_MEMORY, IN_PINNED_MEMORY, IN_OWN_CONTEXT, IN_OTHER_CONTEXT };

bool gpu_locate(const struct gpu *gpu, const void *memory, enum residence *residence,
                htj2k_error *error);

/* Checks that kernels can use `memory`, which may be NULL. `what` names it in the error. */
bool gpu_check_reachable(const struct gpu *gpu, const void *memory, const char *what,
                         htj2k_error *error);
