#include "device.h"

#include "error.h"

#include <stdio.h>
#include <stdlib.h>

static bool try_backend(htj2k_device *device, const struct backend *backend,
                        const htj2k_options *options, void *cuda_context, htj2k_error *error) {
    device->backend = backend;
    device->state = backend->open_device(options, cuda_context, device->description,
                                         sizeof device->description, error);
    return device->state;
}

static bool try_cuda(htj2k_device *device, const htj2k_options *options, void *cuda_context,
                     htj2k_error *error) {
#ifdef HAVE_CUDA
    return try_backend(device, &cuda_backend, options, cuda_context, error);
#else
    return FAIL(error, HTJ2K_ERROR_CUDA, "this build has no CUDA support");
#endif
}

static bool choose_backend(htj2k_device *device, const htj2k_options *options, void *cuda_context,
                           htj2k_error *error) {
    if (options->backend == BACKEND_CUDA)
        return try_cuda(device, options, cuda_context, error);
    htj2k_error reason = {HTJ2K_OK, "backend=cpu"};
    if (options->backend == BACKEND_AUTO && try_cuda(device, options, cuda_context, &reason))
        return true;
    if (!try_backend(device, &cpu_backend, options, NULL, error))
        return false;
    const size_t used = strlen(device->description);
    snprintf(device->description + used, sizeof device->description - used, ", because %s",
             reason.message);
    return true;
}

htj2k_device *htj2k_device_open(const htj2k_options *options, void *cuda_context,
                                htj2k_error *error) {
    const struct htj2k_options own = options_or_defaults(options);
    htj2k_device *device = allocate(sizeof *device, error);
    if (!device || !choose_backend(device, &own, cuda_context, error)) {
        free(device);
        return NULL;
    }
    device->users = 1;
    return device;
}

void htj2k_device_close(htj2k_device *device) {
    if (!device || --device->users)
        return;
    device->backend->close_device(device->state);
    free(device);
}

htj2k_backend htj2k_device_backend(const htj2k_device *device) {
    return device->backend->kind;
}

const char *htj2k_device_description(const htj2k_device *device) {
    return device->description;
}

void *htj2k_device_alloc_host(htj2k_device *device, size_t size, htj2k_error *error) {
    void *memory = device->backend->alloc_host(device->state, size ? size : 1, error);
    if (memory)
        device->users++;
    return memory;
}

void htj2k_device_free_host(htj2k_device *device, void *memory) {
    if (!memory)
        return;
    device->backend->free_host(device->state, memory);
    htj2k_device_close(device);
}
