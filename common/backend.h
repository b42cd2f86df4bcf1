/* What the library asks of a back end. */
#pragma once

#include "input.h"

struct output {
    uint8_t *data;
    uint32_t capacity;
};

/* A back end keeps working memory for `async-depth` frames; `lane` says which a call is about. */
struct backend {
    htj2k_backend kind;

    /* Gives the back end's state, and names the hardware in `description`. */
    void *(*open_device)(const htj2k_options *options, void *cuda_context, char *description,
                         size_t size, htj2k_error *error);
    void (*close_device)(void *device);
    void *(*alloc_host)(void *device, size_t size, htj2k_error *error);
    void (*free_host)(void *device, void *memory);

    /* The settings and the plan outlive the encoder. */
    void *(*open_encoder)(void *device, const struct settings *settings, const struct plan *plan,
                          htj2k_error *error);
    void (*close_encoder)(void *encoder);

    /* `params` is complete but for its planes. If this fails, nothing is left running. */
    bool (*start)(void *encoder, uint32_t lane, const struct input *input,
                  const struct frame_params *params, struct output output, htj2k_error *error);
    bool (*poll)(void *encoder, uint32_t lane);
    /* Called once for each start. The output is written only if `size` fits it. */
    bool (*wait)(void *encoder, uint32_t lane, size_t *size, htj2k_error *error);
};

extern const struct backend cpu_backend;
extern const struct backend cuda_backend; /* only with HAVE_CUDA */
