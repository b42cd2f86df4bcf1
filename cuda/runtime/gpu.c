/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/gpu.h"

#include "common/base/error.h"
#include "common/encode/options.h"

#include <stdio.h>
#include <stdlib.h>

/* kernels.cu, compiled and turned into an array by the build. */
extern const unsigned long long kernels_fatbin[];

bool gpu_answers(const struct gpu *gpu, htj2k_error *error) {
    if (gpu->hung)
        return FAIL(error, HTJ2K_ERROR_CUDA, "the GPU did not answer within gpu-timeout=%d ms",
                    gpu->timeout);
    return true;
}

void gpu_destroy_event(const struct gpu *gpu, CUevent event) {
    if (event && !gpu->hung)
        gpu->cu.cuEventDestroy(event);
}

bool gpu_enter(const struct gpu *gpu, htj2k_error *error) {
    return gpu_answers(gpu, error) && CU(&gpu->cu, error, cuCtxPushCurrent, gpu->context);
}

void gpu_leave(const struct gpu *gpu) {
    CUcontext left;
    gpu->cu.cuCtxPopCurrent(&left);
}

static bool retain_primary(struct gpu *gpu, int id, htj2k_error *error) {
    int count;
    if (!CU(&gpu->cu, error, cuDeviceGetCount, &count))
        return false;
    if (id >= count)
        return FAIL(error, HTJ2K_ERROR_CUDA, "there is no GPU for cuda-device-id=%d: CUDA sees %d",
                    id, count);
    gpu->primary = CU(&gpu->cu, error, cuDeviceGet, &gpu->device, id) &&
                   CU(&gpu->cu, error, cuDevicePrimaryCtxRetain, &gpu->context, gpu->device);
    return gpu->primary;
}

static bool load_kernels(struct gpu *gpu, char *description, size_t size, htj2k_error *error) {
    const struct driver *cu = &gpu->cu;
    char name[128];
    int major, minor, columns, rows;
    if (!CU(cu, error, cuCtxGetDevice, &gpu->device) ||
        !CU(cu, error, cuDeviceGetName, name, sizeof name, gpu->device) ||
        !CU(cu, error, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
            gpu->device) ||
        !CU(cu, error, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            gpu->device) ||
        !CU(cu, error, cuDeviceGetAttribute, &columns, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
            gpu->device) ||
        !CU(cu, error, cuDeviceGetAttribute, &rows, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
            gpu->device))
        return false;
    gpu->grid_columns = columns;
    gpu->grid_rows = rows;
    snprintf(description, size, "CUDA (%s)", name);

    const CUresult result = cu->cuModuleLoadData(&gpu->module, kernels_fatbin);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return FAIL(error, HTJ2K_ERROR_CUDA,
                    "this build has no kernels for the %s (compute capability %d.%d)", name, major,
                    minor);
    return driver_check(cu, result, "cuModuleLoadData", error);
}

void *gpu_open(const htj2k_options *options, void *cuda_context, char *description, size_t size,
               bool *absent, htj2k_error *error) {
    struct gpu *gpu = allocate(sizeof *gpu, error);
    if (!gpu)
        return NULL;
    gpu->context = cuda_context;
    gpu->threads = options->threads;
    gpu->timeout = options->gpu_timeout;
    pthread_mutex_init(&gpu->lock, NULL);
    bool ready =
        driver_load(&gpu->cu, absent, error) &&
        (cuda_context || retain_primary(gpu, max_i32(options->cuda_device_id, 0), error)) &&
        gpu_enter(gpu, error);
    if (ready) {
        ready = load_kernels(gpu, description, size, error);
        gpu_leave(gpu);
    }
    if (ready)
        return gpu;
    gpu_close(gpu);
    return NULL;
}

void gpu_close(void *state) {
    struct gpu *gpu = state;
    if (gpu->module && !gpu->hung) {
        const bool entered = gpu_enter(gpu, NULL);
        gpu->cu.cuModuleUnload(gpu->module);
        if (entered)
            gpu_leave(gpu);
    }
    if (gpu->primary && !gpu->hung)
        gpu->cu.cuDevicePrimaryCtxRelease(gpu->device);
    driver_unload(&gpu->cu);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu);
}
