/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/gpu.h"

#include "common/base/error.h"

#include <assert.h>
#include <stdlib.h>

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

static bool retain_primary(struct gpu *gpu, int id, enum gpu_obstacle *obstacle,
                           htj2k_error *error) {
    int count;
    if (!CU(&gpu->cu, error, cuDeviceGetCount, &count))
        return false;
    if (id >= count) {
        *obstacle = OBSTACLE_WRONG_ID;
        return FAIL(error, HTJ2K_ERROR_CUDA, "there is no GPU for cuda-device-id=%d: CUDA sees %d",
                    id, count);
    }
    gpu->primary = CU(&gpu->cu, error, cuDeviceGet, &gpu->device, id) &&
                   CU(&gpu->cu, error, cuDevicePrimaryCtxRetain, &gpu->context, gpu->device);
    return gpu->primary;
}

static bool get_attribute(const struct gpu *gpu, CUdevice_attribute attribute, int *value,
                          htj2k_error *error) {
    return CU(&gpu->cu, error, cuDeviceGetAttribute, value, attribute, gpu->device);
}

static bool identify(struct gpu *gpu, htj2k_error *error) {
    if (!gpu_enter(gpu, error))
        return false;
    int columns = 0, rows = 0;
    const bool known =
        CU(&gpu->cu, error, cuCtxGetDevice, &gpu->device) &&
        CU(&gpu->cu, error, cuDeviceGetName, gpu->name, sizeof gpu->name, gpu->device) &&
        get_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &gpu->major, error) &&
        get_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &gpu->minor, error) &&
        get_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &columns, error) &&
        get_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &rows, error);
    gpu_leave(gpu);
    gpu->grid_columns = columns;
    gpu->grid_rows = rows;
    return known;
}

struct gpu *gpu_open(const struct device_options *options, void *cuda_context,
                     enum gpu_obstacle *obstacle, htj2k_error *error) {
    struct gpu *gpu = allocate(sizeof *gpu, error);
    if (!gpu)
        return NULL;
    gpu->context = cuda_context;
    gpu->threads = options->threads;
    gpu->timeout = options->gpu_timeout;
    pthread_mutex_init(&gpu->lock, NULL);
    const int id = options->cuda_device_id < 0 ? 0 : options->cuda_device_id;
    if (driver_load(&gpu->cu, obstacle, error) &&
        (cuda_context || retain_primary(gpu, id, obstacle, error)) && identify(gpu, error))
        return gpu;
    gpu_close(gpu);
    return NULL;
}

void gpu_close(struct gpu *gpu) {
    assert(!gpu->streams && !gpu->modules && !gpu->huge_pages);
    if (gpu->primary && !gpu->hung)
        gpu->cu.cuDevicePrimaryCtxRelease(gpu->device);
    driver_unload(&gpu->cu);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu);
}
