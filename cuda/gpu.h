/* An open GPU: its context, and the kernels loaded into that. */
#pragma once

#include "driver.h"

struct gpu {
    struct driver cu;
    CUdevice device;
    CUcontext context;
    bool primary; /* the context is the primary one, retained here */
    CUmodule module;
    int threads; /* the option */
};

/* These four are the device half of struct backend. */
void *gpu_open(const htj2k_options *options, void *cuda_context, char *description, size_t size,
               htj2k_error *error);
void gpu_close(void *state);
void *gpu_alloc_host(void *state, size_t size, htj2k_error *error);
void gpu_free_host(void *state, void *memory);

/* Bracket all other use of the driver: the calling thread may have any context current. */
bool gpu_enter(const struct gpu *gpu, htj2k_error *error);
void gpu_leave(const struct gpu *gpu);

void *gpu_alloc(const struct gpu *gpu, size_t size, htj2k_error *error);

enum residence { IN_PAGEABLE_MEMORY, IN_PINNED_MEMORY, IN_OWN_CONTEXT, IN_OTHER_CONTEXT };

bool gpu_locate(const struct gpu *gpu, const void *memory, enum residence *residence,
                htj2k_error *error);
