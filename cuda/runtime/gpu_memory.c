/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/gpu_memory.h"

#include "common/base/error.h"
#include "cuda/runtime/stream.h"

#include <stdlib.h>

void *gpu_alloc(struct gpu *gpu, bool pinned, size_t size, htj2k_error *error) {
    const unsigned flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
    void *host = NULL;
    CUdeviceptr device = 0;
    const CUresult result =
        pinned ? gpu->cu.cuMemHostAlloc(&host, size, flags) : gpu->cu.cuMemAlloc(&device, size);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        error_set(error, HTJ2K_ERROR_MEMORY, "out of %s memory: %zu more bytes are needed",
                  pinned ? "pinned host" : "GPU", size);
        return NULL;
    }
    if (!driver_check(&gpu->cu, result, pinned ? "cuMemHostAlloc" : "cuMemAlloc", error))
        return NULL;
    return pinned ? host : device_pointer(device);
}

void gpu_free(struct gpu *gpu, bool pinned, void *memory) {
    if (!memory || !streams_drain(gpu, NULL))
        return;
    if (pinned)
        gpu->cu.cuMemFreeHost(memory);
    else
        gpu->cu.cuMemFree(device_address(memory));
}

struct allocation {
    struct allocation *older;
    void *data;
};

void *allocations_add(struct allocations *memory, size_t size, htj2k_error *error) {
    struct allocation *added = allocate(sizeof *added, error);
    if (!added)
        return NULL;
    added->older = memory->newest;
    added->data = gpu_alloc(memory->gpu, false, size ? size : 1, error);
    memory->newest = added;
    return added->data;
}

void allocations_free(struct allocations *memory) {
    while (memory->newest) {
        struct allocation *newest = memory->newest;
        memory->newest = newest->older;
        gpu_free(memory->gpu, false, newest->data);
        free(newest);
    }
}

bool buffer_reserve(struct gpu *gpu, struct buffer *buffer, size_t size, htj2k_error *error) {
    if (size <= buffer->size || size <= buffer->spare_size)
        return true;
    void *spare = gpu_alloc(gpu, buffer->pinned, size, error);
    if (!spare)
        return false;
    gpu_free(gpu, buffer->pinned, buffer->spare);
    buffer->spare = spare;
    buffer->spare_size = size;
    return true;
}

bool buffer_grow(struct gpu *gpu, struct buffer *buffer, size_t size, htj2k_error *error) {
    if (size <= buffer->size)
        return true;
    gpu_free(gpu, buffer->pinned, buffer->data);
    buffer->data = NULL;
    buffer->size = 0;
    if (!gpu_answers(gpu, error) || !buffer_reserve(gpu, buffer, size, error))
        return false;
    *buffer = (struct buffer){
        .pinned = buffer->pinned, .data = buffer->spare, .size = buffer->spare_size};
    return true;
}

void buffer_free(struct gpu *gpu, struct buffer *buffer) {
    gpu_free(gpu, buffer->pinned, buffer->data);
    gpu_free(gpu, buffer->pinned, buffer->spare);
    *buffer = (struct buffer){.pinned = buffer->pinned};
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
    if (type == 0)
        *residence = IN_PAGEABLE_MEMORY;
    else if (type == CU_MEMORYTYPE_HOST)
        *residence = IN_PINNED_MEMORY;
    else
        *residence = own ? IN_OWN_CONTEXT : IN_OTHER_CONTEXT;
    return true;
}

bool gpu_check_reachable(const struct gpu *gpu, const void *memory, const char *what,
                         htj2k_error *error) {
    enum residence residence = IN_OWN_CONTEXT;
    if (memory && !gpu_locate(gpu, memory, &residence, error))
        return false;
    if (residence != IN_OWN_CONTEXT && residence != IN_PINNED_MEMORY)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "%s is given as CUDA memory of the device's context, but is not", what);
    return true;
}
