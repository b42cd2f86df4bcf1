/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An open GPU: the driver, and the context that we work in. */
#pragma once

#include "common/device/device_options.h"
#include "cuda/runtime/driver.h"

#include <pthread.h>
#include <stdatomic.h>

struct gpu {
    struct driver cu;
    CUdevice device;
    CUcontext context;
    bool primary; /* The context is the primary one, and is retained here. */
    char name[128];
    int major, minor;                 /* These are its compute capability. */
    uint32_t grid_columns, grid_rows; /* A launch may have at most so many thread blocks. */
    int threads, timeout;             /* These are the options `threads` and `gpu-timeout`. */

    atomic_bool lacks_kernels; /* The driver has found none in the build for this GPU. */
    /* A wait has run out of time. From then on nothing is queued, waited for or freed. */
    atomic_bool hung;

    pthread_mutex_t lock; /* It guards the three lists. */
    struct gpu_stream *streams;
    struct gpu_module *modules;
    struct huge_pages *huge_pages;
};

/* A failure sets `obstacle` if it has one of the known causes. */
struct gpu *gpu_open(const struct device_options *options, void *cuda_context,
                     enum gpu_obstacle *obstacle, htj2k_error *error);

/* Its streams must be closed, its modules unloaded and its huge pages freed. */
void gpu_close(struct gpu *gpu);

/* These two bracket all other use of the driver, since the calling thread may have any context
 * current. Whatever releases something is tried even if entering fails. */
bool gpu_enter(const struct gpu *gpu, htj2k_error *error);
void gpu_leave(const struct gpu *gpu);

/* Fails once the GPU has been given up as hung. */
bool gpu_answers(const struct gpu *gpu, htj2k_error *error);

/* The event may be NULL. */
void gpu_destroy_event(const struct gpu *gpu, CUevent event);
