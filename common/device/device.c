/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/device/device.h"

#include "common/base/cores.h"
#include "common/base/error.h"
#include "common/base/host_state.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HOST_ALIGNMENT 64
#define HUGE_PAGE ((size_t)2 << 20)

/* ---- Life ---- */

static bool check_cuda_built(struct platform platform, htj2k_error *error) {
    return platform.gpu_runtime || FAIL(error, HTJ2K_ERROR_CUDA, "this build has no CUDA support");
}

uint32_t platform_gpu_count(struct platform platform, htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    return check_cuda_built(platform, error) ? platform.gpu_runtime->count(error) : 0;
}

static enum gpu_obstacle open_gpu(htj2k_device *device, void *cuda_context, htj2k_error *error) {
    if (!check_cuda_built(device->platform, error))
        return OBSTACLE_BUILT_WITHOUT_CUDA;
    enum gpu_obstacle obstacle = OBSTACLE_UNKNOWN;
    device->gpu =
        device->platform.gpu_runtime->open(&device->options, cuda_context, &obstacle, error);
    if (device->gpu)
        return OBSTACLE_NONE;
    return error->status == HTJ2K_ERROR_MEMORY ? OBSTACLE_FULL_MEMORY : obstacle;
}

static void describe(htj2k_device *device, const char *why_not_cuda) {
    const uint32_t threads = device->cpu_threads.threads;
    if (device->gpu)
        snprintf(device->description, sizeof device->description, "CUDA (%s)",
                 device->platform.gpu_runtime->name(device->gpu));
    else
        snprintf(device->description, sizeof device->description,
                 "CPU (%s, %u thread%s), because %s", device->platform.cpu_name, threads,
                 threads == 1 ? "" : "s", why_not_cuda);
}

htj2k_device *device_new(struct platform platform, const htj2k_options *options, void *cuda_context,
                         htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    htj2k_device *device = allocate(sizeof *device, error);
    if (!device)
        return NULL;
    device->platform = platform;
    device->process = getpid();
    device->users = 1;
    options_read(options, &device_option_table, &device->options);
    const struct device_options *own = &device->options;
    lazy_pool_init(&device->cpu_threads, own->threads ? (uint32_t)own->threads : usable_cores());

    htj2k_error reason = {HTJ2K_OK, ""};
    if (own->backend != BACKEND_CPU)
        device->obstacle = open_gpu(device, cuda_context, &reason);
    if (error)
        *error = reason;
    if (own->backend == BACKEND_CUDA && !device->gpu) {
        htj2k_device_close(device);
        return NULL;
    }
    describe(device, own->backend == BACKEND_CPU ? "backend=cpu" : reason.message);
    return device;
}

bool device_check(const htj2k_device *device, htj2k_error *error) {
    if (!check_given(device, "device", error))
        return false;
    if (device->process != getpid())
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the device was opened before fork(), and works only in the parent process");
    return true;
}

void htj2k_device_close(htj2k_device *device) {
    if (!device_check(device, NULL) || --device->users)
        return;
    USE_DEFAULT_FLOATS();
    if (device->gpu)
        device->platform.gpu_runtime->close(device->gpu);
    lazy_pool_close(&device->cpu_threads);
    free(device);
}

/* ---- Questions ---- */

htj2k_backend htj2k_device_backend(const htj2k_device *device) {
    if (!device)
        return HTJ2K_BACKEND_NONE;
    return device->gpu ? HTJ2K_BACKEND_CUDA : HTJ2K_BACKEND_CPU;
}

bool htj2k_device_gpu_unusable(const htj2k_device *device) {
    return device && obstacle_keeps_gpu_idle(device->obstacle);
}

const char *htj2k_device_gpu_advice(const htj2k_device *device) {
    return obstacle_advice(device ? device->obstacle : OBSTACLE_NONE);
}

bool htj2k_device_gpu_hung(const htj2k_device *device) {
    return device && device->gpu && device->platform.gpu_runtime->is_hung(device->gpu);
}

const char *htj2k_device_description(const htj2k_device *device) {
    return device ? device->description : "";
}

/* ---- Host memory ---- */

/* Each row of a block lies in another small page, so large arrays ask for huge ones. */
void *allocate_aligned(size_t size, htj2k_error *error) {
    const bool large = size >= 2 * HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory, large ? HUGE_PAGE : HOST_ALIGNMENT, size) != 0) {
        error_set(error, HTJ2K_ERROR_MEMORY, "out of host memory: %zu bytes are needed", size);
        return NULL;
    }
    if (large)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

void *htj2k_device_alloc_host(htj2k_device *device, size_t size, htj2k_error *error) {
    if (!device_check(device, error))
        return NULL;
    USE_DEFAULT_FLOATS();
    if (!size)
        size = 1;
    void *memory = device->gpu ? device->platform.gpu_runtime->alloc_host(device->gpu, size, error)
                               : allocate_aligned(size, error);
    if (memory)
        device->users++;
    return memory;
}

void htj2k_device_free_host(htj2k_device *device, void *memory) {
    if (!memory || !device_check(device, NULL))
        return;
    USE_DEFAULT_FLOATS();
    if (device->gpu)
        device->platform.gpu_runtime->free_host(device->gpu, memory);
    else
        free(memory);
    htj2k_device_close(device);
}
