/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA driver, loaded at run time so that the library also loads where there is none. */
#pragma once

#include "common/device/gpu_obstacle.h"
#include "htj2k.h"

#include <cuda.h>

#if CUDA_VERSION >= 13000
#define NEWER_CALLS(X) X(cuMemcpyBatchAsync)
#else
#define NEWER_CALLS(X)
#endif

/* cuda.h renames some of these to their present versions, in the table and in calls alike. */
// clang-format off
#define DRIVER_CALLS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString) X(cuDeviceGet) \
    X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) \
    X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuCtxGetDevice) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncSetAttribute) \
    X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuPointerGetAttributes) \
    X(cuMemHostRegister) X(cuMemHostUnregister) \
    X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpy2DAsync) X(cuStreamCreate) \
    X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamQuery) X(cuStreamWaitEvent) \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) X(cuEventSynchronize) \
    X(cuEventElapsedTime) X(cuGraphCreate) X(cuGraphDestroy) X(cuGraphAddKernelNode) \
    X(cuGraphInstantiateWithFlags) X(cuGraphExecDestroy) X(cuGraphLaunch) X(cuLaunchKernel) \
    NEWER_CALLS(X)
// clang-format on

struct driver {
    void *library;
#define DECLARE_CALL(name) __typeof__(name) *(name);
    DRIVER_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
};

/* A failure sets `obstacle` if it has one of the known causes. Unloading is due in either case. */
bool driver_load(struct driver *driver, enum gpu_obstacle *obstacle, htj2k_error *error);
void driver_unload(struct driver *driver);

/* Turns the result of the call of this name into an error, if it is a failure. */
bool driver_check(const struct driver *driver, CUresult result, const char *call,
                  htj2k_error *error);

/* Makes a call. If that fails, it gives false and an error that names the call. */
#define CU(driver, error, name, ...) driver_check(driver, (driver)->name(__VA_ARGS__), #name, error)

/* The structs that kernels read hold device addresses as pointers. */
static inline CUdeviceptr device_address(const void *pointer) {
    return (CUdeviceptr)(uintptr_t)pointer;
}

static inline void *device_pointer(CUdeviceptr address) {
    return (void *)(uintptr_t)address;
}
