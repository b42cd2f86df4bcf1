/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a decoder asks of a back end. */
#pragma once

#include "common/decode/script.h"
#include "common/device/job.h"

/* There is one for each workspace. */
struct decode_job {
    htj2k_job job;
    struct script script;
    const struct decoder_backend *backend;
    void *state; /* It is the back end's, and all of a decoder's jobs share it. */
};

struct decoder_backend {
    struct script_style style;
    /* The options outlive the state. */
    void *(*open)(htj2k_device *device, const struct decode_options *options, htj2k_error *error);
    void (*close)(void *state);

    /* The job's script has taken its pictures. `alone` says that no other job is in flight. If this
     * fails, nothing is left running. */
    bool (*start)(struct decode_job *job, bool alone, htj2k_error *error);
    /* These are as in struct job_methods. */
    bool (*poll)(struct decode_job *job);
    bool (*wait)(struct decode_job *job, htj2k_error *error);
    void (*drop_cancelled)(struct decode_job *job);
    /* This is NULL on the CPU. It is called only if every picture goes to the GPU's memory. */
    bool (*order_before)(struct decode_job *job, void *cuda_stream, htj2k_error *error);
};
