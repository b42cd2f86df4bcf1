/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/driver.h"

#include "common/base/error.h"

#include <dlfcn.h>

#define TEXT_OF(name) #name

bool driver_check(const struct driver *driver, CUresult result, const char *call,
                  htj2k_error *error) {
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = NULL, *text = NULL;
    driver->cuGetErrorName(result, &name);
    driver->cuGetErrorString(result, &text);
    return FAIL(error, result == CUDA_ERROR_OUT_OF_MEMORY ? HTJ2K_ERROR_MEMORY : HTJ2K_ERROR_CUDA,
                "CUDA's %s failed: %s (%s)", call, text ? text : "unknown error",
                name ? name : "no name");
}

bool driver_load(struct driver *driver, htj2k_error *error) {
    /* The driver starts threads of its own, so it must never be unmapped. */
    driver->library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NODELETE);
    if (!driver->library)
        return FAIL(error, HTJ2K_ERROR_CUDA, "the NVIDIA driver is missing (%s)", dlerror());

    const char *missing = NULL;
#define LOAD_CALL(name)                                                                            \
    driver->name = dlsym(driver->library, TEXT_OF(name));                                          \
    missing = driver->name ? missing : TEXT_OF(name);
    DRIVER_CALLS(LOAD_CALL)
    if (missing)
        return FAIL(error, HTJ2K_ERROR_CUDA,
                    "the NVIDIA driver is too old for CUDA %d: it lacks %s", CUDA_VERSION / 1000,
                    missing);

    int version;
    if (!CU(driver, error, cuDriverGetVersion, &version))
        return false;
    if (version / 1000 < CUDA_VERSION / 1000)
        return FAIL(error, HTJ2K_ERROR_CUDA,
                    "the NVIDIA driver supports CUDA %d.%d, but this build needs CUDA %d",
                    version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    return CU(driver, error, cuInit, 0);
}

void driver_unload(struct driver *driver) {
    if (driver->library)
        dlclose(driver->library);
}
