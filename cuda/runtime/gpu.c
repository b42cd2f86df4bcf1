/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/gpu.h"

#include "common/base/error.h"
#include "common/encode/options.h"

#include <stdio.h>
#include <stdlib.h>

/* kernels.cu, compiled and turned into an array by the build. */
extern const unsigned long long kernels_fatbin[];

bool gpu_enter(const struct gpu *gpu, htj2k_error *error) {
    return CU(&gpu->cu, error, cuCtxPushCurrent, gpu->context);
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
               htj2k_error *error) {
    struct gpu *gpu = allocate(sizeof *gpu, error);
    if (!gpu)
        return NULL;
    gpu->context = cuda_context;
    gpu->threads = options->threads;
    bool ready =
        driver_load(&gpu->cu, error) &&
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
    if (gpu->module) {
        const bool entered = gpu_enter(gpu, NULL);
        gpu->cu.cuModuleUnload(gpu->module);
        if (entered)
            gpu_leave(gpu);
    }
    if (gpu->primary)
        gpu->cu.cuDevicePrimaryCtxRelease(gpu->device);
    driver_unload(&gpu->cu);
    free(gpu);
}

static bool check_allocation(const struct gpu *gpu, CUresult result, const char *call,
                             const char *kind, size_t size, htj2k_error *error) {
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return FAIL(error, HTJ2K_ERROR_MEMORY, "out of %s memory: %zu more bytes are needed", kind,
                    size);
    return driver_check(&gpu->cu, result, call, error);
}

void *gpu_alloc_host(void *state, size_t size, htj2k_error *error) {
    const struct gpu *gpu = state;
    if (!gpu_enter(gpu, error))
        return NULL;
    void *memory;
    const CUresult result =
        gpu->cu.cuMemHostAlloc(&memory, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    gpu_leave(gpu);
    return check_allocation(gpu, result, "cuMemHostAlloc", "pinned host", size, error) ? memory
                                                                                       : NULL;
}

void gpu_free_host(void *state, void *memory) {
    const struct gpu *gpu = state;
    if (!memory)
        return;
    const bool entered = gpu_enter(gpu, NULL);
    gpu->cu.cuMemFreeHost(memory);
    if (entered)
        gpu_leave(gpu);
}

void *gpu_alloc(const struct gpu *gpu, size_t size, htj2k_error *error) {
    CUdeviceptr address;
    const CUresult result = gpu->cu.cuMemAlloc(&address, size);
    return check_allocation(gpu, result, "cuMemAlloc", "GPU", size, error) ? device_pointer(address)
                                                                           : NULL;
}

void buffer_free(struct gpu *gpu, struct buffer *buffer) {
    if (buffer->pinned)
        gpu_free_host(gpu, buffer->data);
    else if (buffer->data)
        gpu->cu.cuMemFree(device_address(buffer->data));
    buffer->data = NULL;
    buffer->size = 0;
}

bool buffer_reserve(struct gpu *gpu, struct buffer *buffer, size_t size, htj2k_error *error) {
    if (size <= buffer->size)
        return true;
    buffer_free(gpu, buffer);
    buffer->data = buffer->pinned ? gpu_alloc_host(gpu, size, error) : gpu_alloc(gpu, size, error);
    buffer->size = buffer->data ? size : 0;
    return buffer->data;
}

bool gpu_locate(const struct gpu *gpu, const void *memory, enum residence *residence,
                htj2k_error *error) {
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;
    CUcontext context = NULL;
    int ordinal = 0;

    void *answers[] = {&type, &context, &ordinal};
    if (!CU(&gpu->cu, error, cuPointerGetAttributes, 3, asked, answers, device_address(memory)))
        return false;
    /* Memory from pools and from cuMemMap belongs to a device, not to a context. */
    const bool own = context ? context == gpu->context : ordinal == gpu->device;
    *residence = type == 0                    ? IN_PAGEABLE_MEMORY
                 : type == CU_MEMORYTYPE_HOST ? IN_PINNED_MEMORY
                 : own                        ? IN_OWN_CONTEXT
                                              : IN_OTHER_CONTEXT;

    return true;
}
