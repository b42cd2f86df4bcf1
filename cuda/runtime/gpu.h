/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An open GPU: its context, and the kernels loaded into that. */
#pragma once

#include "cuda/runtime/driver.h"

#include <pthread.h>
#include <stdatomic.h>

struct gpu {
    struct driver cu;
    CUdevice device;
    CUcontext context;
    bool primary; /* the context is the primary one, retained here */
    CUmodule module;
    uint32_t grid_columns, grid_rows; /* the most CTAs */
    int threads;                      /* the option */
    int timeout;
    atomic_bool hung;
    pthread_mutex_t lock;
    struct gpu_stream *streams;
};

/* These four are the device half of struct backend. */
void *gpu_open(const htj2k_options *options, void *cuda_context, char *description, size_t size,
               bool *absent, htj2k_error *error);
void gpu_close(void *state);

/* Bracket all other use of the driver: the calling thread may have any context current. Whatever
 * releases something is tried even if entering fails. */
bool gpu_enter(const struct gpu *gpu, htj2k_error *error);
void gpu_leave(const struct gpu *gpu);

bool gpu_answers(const struct gpu *gpu, htj2k_error *error);
void gpu_destroy_event(const struct gpu *gpu, CUevent event);
