/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device: the CPU's threads, and a GPU if there is one. Its encoders and its host memory each
 * keep it alive. */
#pragma once

#include "common/base/counters.h"
#include "common/base/pool.h"
#include "common/device/device_options.h"
#include "common/device/gpu_obstacle.h"

#include <sys/types.h>

struct gpu;

/* What a device asks of a GPU's runtime. */
struct gpu_runtime {
    uint32_t (*count)(htj2k_error *error);
    /* A failure sets `obstacle` if it has one of the known causes. */
    struct gpu *(*open)(const struct device_options *options, void *cuda_context,
                        enum gpu_obstacle *obstacle, htj2k_error *error);
    void (*close)(struct gpu *gpu);
    const char *(*name)(const struct gpu *gpu);
    bool (*is_hung)(const struct gpu *gpu);
    void *(*alloc_host)(struct gpu *gpu, size_t size, htj2k_error *error);
    void (*free_host)(struct gpu *gpu, void *memory);
};

/* What this build can run on. common/library fills it in, so that the layers below need not know
 * each other. The pointers for the GPU are NULL in a build without CUDA. */
struct platform {
    const char *cpu_name;
    const struct gpu_runtime *gpu_runtime;
    const struct encoder_backend *gpu_encoder;
    const struct decoder_backend *gpu_decoder;
};

struct htj2k_device {
    struct platform platform;
    struct device_options options;
    pid_t process;     /* This is the one that opened it. */
    atomic_uint users; /* htj2k_device_close() drops one. */
    struct lazy_pool cpu_threads;
    struct gpu *gpu; /* It is NULL on the CPU back end. */
    enum gpu_obstacle obstacle;
    struct counters encoding, decoding;
    char description[768];
};

/* These two do the work of htj2k_gpu_count() and htj2k_device_open(). */
uint32_t platform_gpu_count(struct platform platform, htj2k_error *error);
htj2k_device *device_new(struct platform platform, const htj2k_options *options, void *cuda_context,
                         htj2k_error *error);

/* Fails if the device is NULL, or if this process is a child that fork() made after it was opened.
 * A child has none of the device's threads, and its locks may be held for ever. So a public call
 * checks this before it takes a lock or calls the driver, and a call that closes does nothing. */
bool device_check(const htj2k_device *device, htj2k_error *error);

/* Gives host memory that suits the CPU's loops. It is not zeroed, and free() frees it. */
void *allocate_aligned(size_t size, htj2k_error *error);
