/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Jobs, in either direction. A direction's own struct starts with an htj2k_job, and its table of
 * methods is all that the public htj2k_job_* calls know of it. */
#pragma once

#include "common/device/device.h"

/* One thread at a time calls these for a job, but for drop_cancelled(). */
struct job_methods {
    /* Tells whether wait() would at most copy bytes. */
    bool (*poll)(htj2k_job *job);
    /* Ends all of the job's work, and fails only if the job has failed as a whole. It is called
     * once. It may leave out work for a job that has been cancelled. */
    bool (*wait)(htj2k_job *job, htj2k_error *error);
    /* Is called once, after wait(), if the job has neither failed as a whole nor been cancelled. */
    void (*count_results)(htj2k_job *job);
    /* Tells how a frame of such a job fared, and sets its size even if it failed. */
    bool (*result)(htj2k_job *job, size_t index, size_t *size, htj2k_error *error);
    /* Tells whether all that is left of the job is queued on the GPU. */
    bool (*is_all_on_gpu)(const htj2k_job *job);
    /* Puts the stream after such a job. */
    bool (*order_before)(htj2k_job *job, void *cuda_stream, htj2k_error *error);
    /* Hastens the end of a job whose `cancelled` has just been set. Any thread may call it. */
    void (*drop_cancelled)(htj2k_job *job);
};

struct htj2k_job {
    const struct job_methods *methods;
    htj2k_device *device;
    uint32_t workspace; /* This is the job's index in its set. */
    size_t count;       /* This counts its frames. */
    atomic_bool in_use, cancelled;
    bool finished;
    htj2k_error failure; /* This is the whole job's. */
};

/* The `async-depth` jobs of an encoder or a decoder: one for each of its workspaces. */
struct job_set {
    void *jobs;
    size_t job_size;
    uint32_t count, next;
};

/* Makes `count` zeroed structs of `job_size` bytes, each of which starts with an htj2k_job. */
bool job_set_open(struct job_set *set, htj2k_device *device, uint32_t count, size_t job_size,
                  htj2k_error *error);

/* Finishes and releases the jobs that are in use. */
void job_set_release(struct job_set *set);

/* No job may be in use. The set may be zeroed instead of open. */
void job_set_close(struct job_set *set);

htj2k_job *job_set_at(const struct job_set *set, uint32_t workspace);

/* Makes a job that is not in use ready for `count` frames. The caller sets its `in_use` once it has
 * started. It fails if all are in use, or if no job can have that many frames. */
htj2k_job *job_set_take(struct job_set *set, const struct job_methods *methods, size_t count,
                        htj2k_error *error);
