/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the library asks of a back end. */
#pragma once

#include "common/base/statistics.h"
#include "common/device/frame_memory.h"

/* Consecutive stages, on some pictures. A run that starts after the first stage finds its data in
 * the workspace's working memory, and one that ends before the last leaves it there; such a run has
 * one picture. The params and the pictures stay valid until the run has been waited for. */
struct run {
    htj2k_stage first, last;
    const struct frame_params *params;
    struct picture *pictures;
    size_t count;
    bool timed;
    const atomic_bool *cancelled; /* It is NULL if the run cannot be cancelled. */
};

static inline bool run_is_cancelled(const struct run *run) {
    return run->cancelled && *run->cancelled;
}

/* An encoder has `async-depth` workspaces, each with room for one run at a time. */
struct runner {
    /* If this fails, nothing is left running. */
    bool (*start)(void *encoder, uint32_t workspace, const struct run *run, htj2k_error *error);
    bool (*poll)(void *encoder, uint32_t workspace);
    /* Called once for each start. It fills in the pictures' outcomes. */
    bool (*wait)(void *encoder, uint32_t workspace, htj2k_error *error);
};

typedef bool launch_visitor(void *context, const htj2k_launch *launch);

struct backend {
    /* Gives the back end's state, and names the hardware in `description`. */
    void *(*open_device)(const htj2k_options *options, void *cuda_context, char *description,
                         size_t size, bool *absent, htj2k_error *error);
    void (*close_device)(void *device);
    void *(*alloc_host)(void *device, size_t size, htj2k_error *error);
    void (*free_host)(void *device, void *memory);

    /* The settings, the plan and the statistics outlive the encoder. */
    void *(*open_encoder)(void *device, const struct settings *settings, const struct plan *plan,
                          struct statistics *statistics, htj2k_error *error);
    void (*close_encoder)(void *encoder);
    const struct work *(*work)(void *encoder, uint32_t workspace);
    struct runner runner;

    void (*drop_cancelled)(void *encoder); /* the CPU's alone */

    /* The rest are the GPU's alone. */

    bool (*is_hung)(const void *device);
    /* Checks the pictures' memory, puts the workspace after the work now queued on their streams,
     * and forgets those. start() does this itself. */
    bool (*admit)(void *encoder, uint32_t workspace, const struct run *run, htj2k_error *error);
    bool (*reserve)(void *encoder, uint32_t workspace, const struct run *run, htj2k_error *error);
    /* Puts the stream after the workspace's run. */
    bool (*order_before)(void *encoder, uint32_t workspace, void *cuda_stream, htj2k_error *error);
    /* These two wait for the workspace and then for their copy. The second moves an input to host
     * memory. */
    bool (*copy)(void *encoder, uint32_t workspace, bool to_gpu, void *to, const void *from,
                 size_t size, htj2k_error *error);
    bool (*fetch_input)(void *encoder, uint32_t workspace, struct input *input, htj2k_error *error);
    /* Of the run, only the stages, the params and the count are read. */
    bool (*list_launches)(const void *encoder, const struct run *run, launch_visitor *visit,
                          void *context);
};

extern const struct backend cpu_backend;
extern const struct backend cuda_backend; /* only with HAVE_CUDA */
