/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An encoder and its jobs, as encoder.c, job.c, route.c and the stage API share them. */
#pragma once

#include "common/base/pool.h"
#include "common/device/device.h"

/* With backend=auto, a job of at most so many samples in host memory runs on the CPU. See
 * docs/performance.md for the measurement. */
#define MOST_SAMPLES_FOR_CPU 4096

/* There is one for each workspace. */
struct htj2k_job {
    htj2k_encoder *encoder;
    uint32_t workspace;
    atomic_bool in_use, cancelled;

    const struct runner *runner;
    void *runner_state;
    struct run run;
    struct frame_params params;
    size_t room; /* for pictures */
    bool finished;
    htj2k_error failure; /* of the whole job */

    /* For a route that is split. */
    struct task task;
    uint8_t *stream; /* where the CPU packetizes for an output in CUDA memory */
    size_t stream_room;
};

struct htj2k_encoder {
    htj2k_device *device;
    struct side cpu, gpu;
    uint32_t cpu_stages;          /* all of them without a GPU */
    struct pool *router;          /* threads that see split routes through */
    struct htj2k_options opening; /* as given, before anything automatic was settled */
    struct settings settings;
    struct plan plan;
    struct frame_params params; /* the next frame's steps, main header and budget */
    htj2k_job *jobs;
    uint32_t workspaces, next_workspace;
};

/* In two steps, between which the caller fills in the settings, the plan and the params. With
 * `for_stages`, the CPU's working memory is always there. htj2k_encoder_close() undoes both. */
htj2k_encoder *encoder_new(htj2k_device *device, htj2k_error *error);
bool encoder_open_sides(htj2k_encoder *encoder, bool for_stages, htj2k_error *error);

/* Whether a job of so many frames, all in host memory, is better off on the CPU. */
bool encoder_prefers_cpu(const htj2k_encoder *encoder, size_t count);

/* Whether the encoder can reach the picture's memory. */
bool encoder_check_memory(const htj2k_encoder *encoder, const struct picture *picture,
                          htj2k_error *error);

static inline uint32_t max_stream_size(const struct plan *plan, const struct budget *budget) {
    return max_u32(plan->max_size, budget->padded_size);
}

/* Checks what the stages reported of a picture. */
bool check_outcome(const struct picture *picture, htj2k_error *error);

/* Adds a picture's code-stream to the statistics, if it has one. */
void count_outcome(const htj2k_encoder *encoder, const struct picture *picture);
