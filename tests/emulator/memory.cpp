/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Allocations, arrays and copies. Device memory is host memory that ASan keeps poisoned. */
#include "tests/emulator/emulator.h"

#include <cstdlib>
#include <map>
#include <sanitizer/asan_interface.h>
#include <vector>

struct CUarray_st {
    size_t row_bytes, rows;
    std::vector<uint8_t> bytes;
};

namespace {

constexpr size_t ALIGNMENT = 512, DEVICE_MEMORY = 128 << 20;

struct allocation {
    size_t size;
    CUmemorytype type;
    CUcontext context;
    bool registered; /* The caller allocated it. */
};

std::map<uint8_t *, allocation> allocations;

uint8_t *bytes_at(CUdeviceptr address) {
    return reinterpret_cast<uint8_t *>(address);
}

size_t free_device_memory() {
    size_t left = DEVICE_MEMORY;
    for (const auto &[memory, about] : allocations)
        left -= about.type == CU_MEMORYTYPE_DEVICE ? about.size : 0;
    return left;
}

void add_allocation(void *memory, allocation about) {
    allocations[static_cast<uint8_t *>(memory)] = about;
    note_created(memory);
    allocations_made++;
}

CUresult allocate(void *result, size_t size, CUmemorytype type) {
    ENTER_CALL(true);
    void *memory = nullptr;
    if (size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    if ((type == CU_MEMORYTYPE_DEVICE && size > free_device_memory()) ||
        posix_memalign(&memory, ALIGNMENT, size) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(memory, 0xC7, size);
    if (type == CU_MEMORYTYPE_DEVICE)
        ASAN_POISON_MEMORY_REGION(memory, size);
    add_allocation(memory, {size, type, current_context(), false});
    memcpy(result, &memory, sizeof memory);
    return CUDA_SUCCESS;
}

CUresult release(uint8_t *memory, CUmemorytype type, bool registered = false) {
    ENTER_RELEASE();
    const auto found = allocations.find(memory);
    if (found == allocations.end() || found->second.type != type ||
        found->second.registered != registered)
        broken_rule("memory was freed twice, or by the wrong call");
    finish_all_streams();
    allocations.erase(found);
    note_destroyed(memory);
    if (!registered)
        free(memory);
    return CUDA_SUCCESS;
}

const allocation *allocation_at(const void *memory) {
    auto *address = static_cast<uint8_t *>(const_cast<void *>(memory));
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin())
        return nullptr;
    --after;
    return address < after->first + after->second.size ? &after->second : nullptr;
}

/* One end of a 2-D copy. */
struct rows {
    uint8_t *first;
    size_t pitch;
};

rows end_of_copy(const CUDA_MEMCPY2D &copy, CUmemorytype type, const void *host, CUdeviceptr device,
                 CUarray array, size_t x, size_t y, size_t pitch) {
    if (type == CU_MEMORYTYPE_ARRAY) {
        const bool fits =
            x + copy.WidthInBytes <= array->row_bytes && y + copy.Height <= array->rows;
        return {fits ? array->bytes.data() + y * array->row_bytes + x : nullptr, array->row_bytes};
    }
    uint8_t *base = type == CU_MEMORYTYPE_HOST ? static_cast<uint8_t *>(const_cast<void *>(host))
                                               : bytes_at(device);
    return {x + copy.WidthInBytes <= pitch ? base + y * pitch + x : nullptr, pitch};
}

/* The driver is done with pageable memory by the time that the call returns. */
CUresult enqueue_copy(CUstream stream, bool pageable, const std::function<void()> &copy) {
    const auto work = [=] { with_device_memory(nullptr, copy); };
    return pageable ? run_now(stream, work) : enqueue(stream, work);
}

CUresult copy_later(void *to, const void *from, size_t size, CUstream stream) {
    ENTER_CALL(true);
    return enqueue_copy(stream, !allocation_at(to) || !allocation_at(from),
                        [=] { memcpy(to, from, size); });
}

} // namespace

void with_device_memory(CUcontext context, const std::function<void()> &work) {
    for (const auto &[memory, about] : allocations) {
        if (!context || about.context == context)
            ASAN_UNPOISON_MEMORY_REGION(memory, about.size);
    }
    work();
    for (const auto &[memory, about] : allocations) {
        if (about.type == CU_MEMORYTYPE_DEVICE)
            ASAN_POISON_MEMORY_REGION(memory, about.size);
    }
}

DRIVER_API cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    return allocate(dptr, bytesize, CU_MEMORYTYPE_DEVICE);
}

DRIVER_API cuMemGetInfo(size_t *free, size_t *total) {
    ENTER_CALL(true);
    *free = free_device_memory();
    *total = DEVICE_MEMORY;
    return CUDA_SUCCESS;
}

DRIVER_API cuMemAllocPitch(CUdeviceptr *dptr, size_t *pPitch, size_t WidthInBytes, size_t Height,
                           unsigned) {
    *pPitch = (WidthInBytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return cuMemAlloc(dptr, *pPitch * Height);
}

DRIVER_API cuMemHostAlloc(void **pp, size_t bytesize, unsigned) {
    return allocate(pp, bytesize, CU_MEMORYTYPE_HOST);
}

DRIVER_API cuMemAllocHost(void **pp, size_t bytesize) {
    return cuMemHostAlloc(pp, bytesize, 0);
}

DRIVER_API cuMemFree(CUdeviceptr dptr) {
    return release(bytes_at(dptr), CU_MEMORYTYPE_DEVICE);
}

DRIVER_API cuMemFreeHost(void *p) {
    return release(static_cast<uint8_t *>(p), CU_MEMORYTYPE_HOST);
}

DRIVER_API cuMemHostRegister(void *p, size_t bytesize, unsigned) {
    ENTER_CALL(true);
    if (allocation_at(p))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    add_allocation(p, {bytesize, CU_MEMORYTYPE_HOST, current_context(), true});
    return CUDA_SUCCESS;
}

DRIVER_API cuMemHostUnregister(void *p) {
    return release(static_cast<uint8_t *>(p), CU_MEMORYTYPE_HOST, true);
}

DRIVER_API cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                  void **data, CUdeviceptr ptr) {
    ENTER_CALL(false);
    const allocation *found = allocation_at(bytes_at(ptr));
    for (unsigned i = 0; i < numAttributes; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *static_cast<unsigned *>(data[i]) = found ? found->type : 0;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
            *static_cast<CUcontext *>(data[i]) = found ? found->context : nullptr;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *static_cast<int *>(data[i]) = found ? 0 : -2;
        else
            return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}

DRIVER_API cuArrayCreate(CUarray *pHandle, const CUDA_ARRAY_DESCRIPTOR *pAllocateArray) {
    ENTER_CALL(true);
    const CUDA_ARRAY_DESCRIPTOR &shape = *pAllocateArray;
    const size_t channel = shape.Format == CU_AD_FORMAT_UNSIGNED_INT8 ? 1 : 2;
    const size_t row_bytes = shape.Width * shape.NumChannels * channel,
                 height = shape.Height ? shape.Height : 1;
    *pHandle = new CUarray_st{row_bytes, height, std::vector<uint8_t>(row_bytes * height, 0xC7)};
    note_created(*pHandle);
    allocations_made++;
    return CUDA_SUCCESS;
}

DRIVER_API cuArrayDestroy(CUarray hArray) {
    ENTER_RELEASE();
    finish_all_streams();
    note_destroyed(hArray);
    delete hArray;
    return CUDA_SUCCESS;
}

DRIVER_API cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                             CUstream hStream) {
    return copy_later(bytes_at(dstDevice), srcHost, ByteCount, hStream);
}

DRIVER_API cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                             CUstream hStream) {
    return copy_later(dstHost, bytes_at(srcDevice), ByteCount, hStream);
}

#if CUDA_VERSION >= 13000
DRIVER_API cuMemcpyBatchAsync(CUdeviceptr *dsts, CUdeviceptr *srcs, size_t *sizes, size_t count,
                              CUmemcpyAttributes *, size_t *, size_t, CUstream hStream) {
    CUresult result = CUDA_SUCCESS;
    while (count-- && result == CUDA_SUCCESS)
        result = copy_later(bytes_at(dsts[count]), bytes_at(srcs[count]), sizes[count], hStream);
    return result;
}
#endif

DRIVER_API cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream) {
    ENTER_CALL(true);
    const CUDA_MEMCPY2D c = *pCopy;
    const rows from = end_of_copy(c, c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray,
                                  c.srcXInBytes, c.srcY, c.srcPitch);
    const rows to = end_of_copy(c, c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray,
                                c.dstXInBytes, c.dstY, c.dstPitch);
    if (!from.first || !to.first)
        return CUDA_ERROR_INVALID_VALUE;
    const bool pageable =
        (!c.srcArray && !allocation_at(from.first)) || (!c.dstArray && !allocation_at(to.first));
    return enqueue_copy(hStream, pageable, [=] {
        for (size_t y = 0; y < c.Height; y++)
            memcpy(to.first + y * to.pitch, from.first + y * from.pitch, c.WidthInBytes);
    });
}

DRIVER_API cuMemcpy2D(const CUDA_MEMCPY2D *pCopy) {
    const CUresult result = cuMemcpy2DAsync(pCopy, nullptr);
    return result == CUDA_SUCCESS ? cuStreamSynchronize(nullptr) : result;
}
