/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An open GPU: its context, and the kernels loaded into that. */
#pragma once

#include "cuda/runtime/driver.h"

struct gpu {
    struct driver cu;
    CUdevice device;
    CUcontext context;
    bool primary; /* the context is the primary one, retained here */
    CUmodule module;
    uint32_t grid_columns, grid_rows; /* the most CTAs */
    int threads;                      /* the option */
};

/* These four are the device half of struct backend. */
void *gpu_open(const htj2k_options *options, void *cuda_context, char *description, size_t size,
               htj2k_error *error);
void gpu_close(void *state);
void *gpu_alloc_host(void *state, size_t size, htj2k_error *error);
void gpu_free_host(void *state, void *memory);

/* Bracket all other use of the driver: the calling thread may have any context current. Whatever
 * releases something is tried even if entering fails. */
bool gpu_enter(const struct gpu *gpu, htj2k_error *error);
void gpu_leave(const struct gpu *gpu);

void *gpu_alloc(const struct gpu *gpu, size_t size, htj2k_error *error);

/* Memory that grows on request, and loses its contents when it does. */
struct buffer {
    bool pinned; /* host memory; else the device's */
    void *data;
    size_t size;
};

bool buffer_reserve(struct gpu *gpu, struct buffer *buffer, size_t size, htj2k_error *error);
void buffer_free(struct gpu *gpu, struct buffer *buffer);

enum residence { IN_PAGEABLE_MEMORY, IN_PINNED_MEMORY, IN_OWN_CONTEXT, IN_OTHER_CONTEXT };

bool gpu_locate(const struct gpu *gpu, const void *memory, enum residence *residence,
                htj2k_error *error);
