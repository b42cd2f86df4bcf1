/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An encoder and its jobs, as submitting, routing and the stage API share them. */
#pragma once

#include "common/device/job.h"
#include "common/encode/encoder_backend.h"

/* With backend=auto, a job of at most so many samples in host memory runs on the CPU. See
 * docs/performance.md for the measurement. */
#define MOST_SAMPLES_FOR_CPU 4096

/* A back end and its state for one encoder. The state is NULL if the encoder does not use it. */
struct side {
    const struct encoder_backend *backend;
    void *state;
};

struct encode_job {
    htj2k_job base;
    htj2k_encoder *encoder;
    const struct side *side; /* It is NULL if the job's route is split between the two. */
    struct run run;
    struct frame_params params;
    size_t picture_room;

    /* Only a split route uses the rest. */
    struct task task;
    htj2k_error route_failure;
    uint8_t *code_stream; /* The CPU packetizes into this for an output in CUDA memory. */
    size_t code_stream_room;
};

struct htj2k_encoder {
    htj2k_device *device;
    struct side cpu, gpu;
    uint32_t cpu_stages;           /* Without a GPU, this mask has every stage. */
    struct pool *router;           /* Its threads see split routes through. */
    struct encode_options opening; /* These are as given, with nothing automatic settled. */
    struct settings settings;
    htj2k_component_info *components; /* htj2k_encoder_describe_file() lends this list. */
    struct plan plan;
    struct frame_params params; /* These are the next frame's steps, main header and budget. */
    struct job_set jobs;
};

/* An encoder opens in two steps, between which the caller fills in the settings, the plan and the
 * params. With `for_stages`, the CPU's working memory is always there. htj2k_encoder_close() undoes
 * both. */
htj2k_encoder *encoder_new(htj2k_device *device, htj2k_error *error);
bool encoder_open_sides(htj2k_encoder *encoder, bool for_stages, htj2k_error *error);

/* Checks an encoder that the caller has given, as device_check() does a device. */
bool encoder_check(const htj2k_encoder *encoder, htj2k_error *error);

/* Checks that the encoder can reach the picture's kinds of memory. */
bool encoder_check_memory(const htj2k_encoder *encoder, const struct picture *picture,
                          htj2k_error *error);

/* Tells whether a job of so many frames, all in host memory, is better off on the CPU. */
bool encoder_prefers_cpu(const htj2k_encoder *encoder, size_t count);

/* Gives a run of these stages with the encoder's present options, on one picture. */
struct run encoder_run(const htj2k_encoder *encoder, htj2k_stage first, htj2k_stage last,
                       struct picture *picture);

static inline struct encode_job *encoder_job(const htj2k_encoder *encoder, uint32_t workspace) {
    return (struct encode_job *)job_set_at(&encoder->jobs, workspace);
}

static inline uint32_t max_stream_size(const struct plan *plan, const struct budget *budget) {
    return max_u32(plan->max_size, budget->padded_size);
}
