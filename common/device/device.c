/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/device/device.h"

#include "common/base/error.h"

#include <stdio.h>
#include <stdlib.h>

static bool open_side(htj2k_device *device, struct side *side, const struct backend *backend,
                      const htj2k_options *options, void *cuda_context, htj2k_error *error) {
    side->backend = backend;
    side->state = backend->open_device(options, cuda_context, device->description,
                                       sizeof device->description, &device->gpu_absent, error);
    return side->state;
}

static bool open_gpu(htj2k_device *device, const htj2k_options *options, void *cuda_context,
                     htj2k_error *error) {
#ifdef HAVE_CUDA
    return open_side(device, &device->gpu, &cuda_backend, options, cuda_context, error);
#else
    device->gpu_absent = true;
    return FAIL(error, HTJ2K_ERROR_CUDA, "this build has no CUDA support");
#endif
}

/* The CPU is always there, for the stages that are routed to it. */
static bool open_sides(htj2k_device *device, const htj2k_options *options, void *cuda_context,
                       htj2k_error *error) {
    if (!open_side(device, &device->cpu, &cpu_backend, options, NULL, error))
        return false;
    char cpu[64];
    snprintf(cpu, sizeof cpu, "%.63s", device->description);
    htj2k_error reason = {HTJ2K_OK, ""};
    if (options->backend == BACKEND_CPU || !open_gpu(device, options, cuda_context, &reason))
        snprintf(device->description, sizeof device->description, "%s, because %s", cpu,
                 reason.status == HTJ2K_OK ? "backend=cpu" : reason.message);
    device->gpu_unusable = reason.status != HTJ2K_OK && !device->gpu_absent;
    if (error)
        *error = reason;
    return device->gpu.state || options->backend != BACKEND_CUDA;
}

htj2k_device *htj2k_device_open(const htj2k_options *options, void *cuda_context,
                                htj2k_error *error) {
    const struct htj2k_options own = options_or_defaults(options);
    htj2k_device *device = allocate(sizeof *device, error);
    if (!device)
        return NULL;
    device->users = 1;
    device->automatic = own.backend == BACKEND_AUTO;
    if (open_sides(device, &own, cuda_context, error))
        return device;
    htj2k_device_close(device);
    return NULL;
}

void htj2k_device_close(htj2k_device *device) {
    if (!device || --device->users)
        return;
    if (device->gpu.state)
        device->gpu.backend->close_device(device->gpu.state);
    if (device->cpu.state)
        device->cpu.backend->close_device(device->cpu.state);
    free(device);
}

htj2k_backend htj2k_device_backend(const htj2k_device *device) {
    return device->gpu.state ? HTJ2K_BACKEND_CUDA : HTJ2K_BACKEND_CPU;
}

bool htj2k_device_gpu_unusable(const htj2k_device *device) {
    return device && device->gpu_unusable;
}

bool htj2k_device_gpu_hung(const htj2k_device *device) {
    return device && device->gpu.state && device->gpu.backend->is_hung(device->gpu.state);
}

static struct side main_side(const htj2k_device *device) {
    return device->gpu.state ? device->gpu : device->cpu;
}

const char *htj2k_device_description(const htj2k_device *device) {
    return device->description;
}

void *htj2k_device_alloc_host(htj2k_device *device, size_t size, htj2k_error *error) {
    const struct side side = main_side(device);
    void *memory = side.backend->alloc_host(side.state, size ? size : 1, error);
    if (memory)
        device->users++;
    return memory;
}

void htj2k_device_free_host(htj2k_device *device, void *memory) {
    if (!memory)
        return;
    const struct side side = main_side(device);
    side.backend->free_host(side.state, memory);
    htj2k_device_close(device);
}
