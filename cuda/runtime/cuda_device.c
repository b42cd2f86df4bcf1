/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/cuda_device.h"

#include "common/base/error.h"
#include "common/base/host_state.h"
#include "cuda/runtime/gpu_memory.h"
#include "cuda/runtime/huge_pages.h"
#include "cuda/runtime/module.h"

/* The build makes this from probe.cu. */
extern const unsigned long long probe_fatbin[];

static bool check_kernels(struct gpu *gpu, htj2k_error *error) {
    if (!gpu_enter(gpu, error))
        return false;
    CUfunction kernel;
    const bool found =
        module_load(gpu, probe_fatbin, error) &&
        module_find_kernel(gpu, probe_fatbin, "probe", (struct shared_needs){0}, &kernel, error);
    gpu_leave(gpu);
    return found;
}

static void close_gpu(struct gpu *gpu) {
    const bool entered = gpu_enter(gpu, NULL);
    modules_unload(gpu);
    if (entered)
        gpu_leave(gpu);
    gpu_close(gpu);
}

/* The driver starts its threads as it initialises and as it makes a context. */
static struct gpu *open_gpu(const struct device_options *options, void *cuda_context,
                            enum gpu_obstacle *obstacle, htj2k_error *error) {
    BLOCK_SIGNALS();
    struct gpu *gpu = gpu_open(options, cuda_context, obstacle, error);
    if (gpu && !check_kernels(gpu, error)) {
        if (gpu->lacks_kernels)
            *obstacle = OBSTACLE_NO_KERNELS;
        close_gpu(gpu);
        return NULL;
    }
    return gpu;
}

static uint32_t count_gpus(htj2k_error *error) {
    BLOCK_SIGNALS();
    struct driver driver = {0};
    enum gpu_obstacle obstacle;
    int count = 0;
    const bool counted =
        driver_load(&driver, &obstacle, error) && CU(&driver, error, cuDeviceGetCount, &count);
    driver_unload(&driver);
    if (counted && count == 0)
        error_set(error, HTJ2K_ERROR_CUDA, "CUDA sees no GPU");
    return counted ? count : 0;
}

static const char *name_of(const struct gpu *gpu) {
    return gpu->name;
}

static bool is_hung(const struct gpu *gpu) {
    return gpu->hung;
}

static void *alloc_host(struct gpu *gpu, size_t size, htj2k_error *error) {
    if (!gpu_enter(gpu, error))
        return NULL;
    void *memory = huge_pages_alloc(gpu, size);
    if (!memory)
        memory = gpu_alloc(gpu, true, size, error);
    gpu_leave(gpu);
    return memory;
}

static void free_host(struct gpu *gpu, void *memory) {
    const bool entered = gpu_enter(gpu, NULL);
    if (!huge_pages_free(gpu, memory))
        gpu_free(gpu, true, memory);
    if (entered)
        gpu_leave(gpu);
}

const struct gpu_runtime cuda_runtime = {
    .count = count_gpus,
    .open = open_gpu,
    .close = close_gpu,
    .name = name_of,
    .is_hung = is_hung,
    .alloc_host = alloc_host,
    .free_host = free_host,
};
