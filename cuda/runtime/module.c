/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/module.h"

#include "common/base/error.h"
#include "cuda/runtime/stream.h"

#include <assert.h>
#include <stdlib.h>

struct gpu_module {
    const void *image;
    CUmodule handle;
    struct gpu_module *next;
};

/* The driver may put off compiling until a kernel is asked for, so either call can find none. */
static bool check_loading(struct gpu *gpu, CUresult result, const char *call, htj2k_error *error) {
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
        gpu->lacks_kernels = true;
        return FAIL(error, HTJ2K_ERROR_CUDA,
                    "this build has no kernels for the %s (compute capability %d.%d)", gpu->name,
                    gpu->major, gpu->minor);
    }
    return driver_check(&gpu->cu, result, call, error);
}

/* These two need the GPU's lock. */

static CUmodule handle_of(const struct gpu *gpu, const void *image) {
    for (const struct gpu_module *module = gpu->modules; module; module = module->next) {
        if (module->image == image)
            return module->handle;
    }
    return NULL;
}

static bool add_module(struct gpu *gpu, const void *image, htj2k_error *error) {
    struct gpu_module *module = allocate(sizeof *module, error);
    if (!module)
        return false;
    const CUresult result = gpu->cu.cuModuleLoadData(&module->handle, image);
    if (!check_loading(gpu, result, "cuModuleLoadData", error)) {
        free(module);
        return false;
    }
    module->image = image;
    module->next = gpu->modules;
    gpu->modules = module;
    return true;
}

static CUmodule find_module(struct gpu *gpu, const void *image) {
    pthread_mutex_lock(&gpu->lock);
    CUmodule handle = handle_of(gpu, image);
    pthread_mutex_unlock(&gpu->lock);
    return handle;
}

bool module_load(struct gpu *gpu, const void *image, htj2k_error *error) {
    if (find_module(gpu, image))
        return true;
    if (!streams_drain(gpu, error))
        return false;
    pthread_mutex_lock(&gpu->lock);
    const bool loaded = handle_of(gpu, image) || add_module(gpu, image, error);
    pthread_mutex_unlock(&gpu->lock);
    return loaded;
}

bool module_find_kernel(struct gpu *gpu, const void *image, const char *name,
                        struct shared_needs shared, CUfunction *kernel, htj2k_error *error) {
    CUmodule module = find_module(gpu, image);
    assert(module);
    CUfunction found;
    const CUresult result = gpu->cu.cuModuleGetFunction(&found, module, name);
    if (!check_loading(gpu, result, "cuModuleGetFunction", error) ||
        !CU(&gpu->cu, error, cuFuncSetAttribute, found,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared.most_bytes) ||
        !CU(&gpu->cu, error, cuFuncSetAttribute, found,
            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, shared.percent))
        return false;
    *kernel = found;
    return true;
}

void modules_unload(struct gpu *gpu) {
    while (gpu->modules) {
        struct gpu_module *module = gpu->modules;
        gpu->modules = module->next;
        if (!gpu->hung)
            gpu->cu.cuModuleUnload(module->handle);
        free(module);
    }
}
