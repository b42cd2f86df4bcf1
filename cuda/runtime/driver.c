/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/driver.h"

#include "common/base/error.h"

#include <dlfcn.h>
#include <string.h>

#define DRIVER_FILE "libcuda.so.1"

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

static bool open_library(struct driver *driver, enum gpu_obstacle *obstacle, htj2k_error *error) {
    /* The driver starts threads of its own, so it must never be unmapped. */
    driver->library = dlopen(DRIVER_FILE, RTLD_NOW | RTLD_NODELETE);
    if (driver->library)
        return true;
    /* Once the loader has found the file, its complaint names a path or another library. */
    const char *complaint = dlerror();
    const bool absent = strstr(complaint, DRIVER_FILE ": ") && !strchr(complaint, '/');
    if (absent)
        *obstacle = OBSTACLE_NO_DRIVER;
    return FAIL(error, HTJ2K_ERROR_CUDA, "the NVIDIA driver %s (%s)",
                absent ? "is missing" : "does not load", complaint);
}

/* Gives the name of a call that the driver lacks, or NULL. */
static const char *find_calls(struct driver *driver) {
    const char *missing = NULL;
#define LOAD_CALL(name)                                                                            \
    driver->name = dlsym(driver->library, TEXT_OF(name));                                          \
    missing = driver->name ? missing : TEXT_OF(name);
    DRIVER_CALLS(LOAD_CALL)
    return missing;
}

static enum gpu_obstacle obstacle_to_starting(CUresult result) {
    switch (result) {
    case CUDA_ERROR_NO_DEVICE:
        return OBSTACLE_NO_GPU;
    case CUDA_ERROR_STUB_LIBRARY:
        return OBSTACLE_STUB_DRIVER;
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
        return OBSTACLE_MISMATCHED_DRIVER;
    default:
        return OBSTACLE_UNKNOWN;
    }
}

bool driver_load(struct driver *driver, enum gpu_obstacle *obstacle, htj2k_error *error) {
    if (!open_library(driver, obstacle, error))
        return false;
    const char *missing = find_calls(driver);
    if (!driver->cuInit || !driver->cuGetErrorName || !driver->cuGetErrorString)
        return FAIL(error, HTJ2K_ERROR_CUDA, DRIVER_FILE " is no CUDA driver: it lacks %s",
                    missing);

    /* This comes first, since a driver's age is of no interest where there is no GPU. */
    const CUresult result = driver->cuInit(0);
    if (!driver_check(driver, result, "cuInit", error)) {
        *obstacle = obstacle_to_starting(result);
        return false;
    }
    if (missing) {
        *obstacle = OBSTACLE_OLD_DRIVER;
        return FAIL(error, HTJ2K_ERROR_CUDA,
                    "the NVIDIA driver is too old for CUDA %d: it lacks %s", CUDA_VERSION / 1000,
                    missing);
    }
    int version;
    if (!CU(driver, error, cuDriverGetVersion, &version))
        return false;
    if (version / 1000 < CUDA_VERSION / 1000) {
        *obstacle = OBSTACLE_OLD_DRIVER;
        return FAIL(error, HTJ2K_ERROR_CUDA,
                    "the NVIDIA driver supports CUDA %d.%d, but this build needs CUDA %d",
                    version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    }
    return true;
}

void driver_unload(struct driver *driver) {
    if (driver->library)
        dlclose(driver->library);
}
