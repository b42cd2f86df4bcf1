/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/device/job.h"

#include "common/base/error.h"
#include "common/base/host_state.h"

#include <assert.h>
#include <stdlib.h>

/* ---- Sets of jobs ---- */

htj2k_job *job_set_at(const struct job_set *set, uint32_t workspace) {
    assert(workspace < set->count);
    return (htj2k_job *)((char *)set->jobs + workspace * set->job_size);
}

bool job_set_open(struct job_set *set, htj2k_device *device, uint32_t count, size_t job_size,
                  htj2k_error *error) {
    assert(job_size >= sizeof(htj2k_job));
    void *jobs = allocate(count * job_size, error);
    if (!jobs)
        return false;
    *set = (struct job_set){.jobs = jobs, .job_size = job_size, .count = count};
    for (uint32_t i = 0; i < count; i++) {
        job_set_at(set, i)->device = device;
        job_set_at(set, i)->workspace = i;
    }
    return true;
}

void job_set_release(struct job_set *set) {
    for (uint32_t i = 0; i < set->count; i++) {
        if (job_set_at(set, i)->in_use)
            htj2k_job_release(job_set_at(set, i));
    }
}

void job_set_close(struct job_set *set) {
    free(set->jobs);
}

static bool check_count(size_t count, htj2k_error *error) {
    if (!count)
        return FAIL(error, HTJ2K_ERROR_INVALID, "a job needs at least one frame");
    if (count > HTJ2K_MAX_BATCH)
        return FAIL(error, HTJ2K_ERROR_LIMIT, "a job of %zu frames is past the limit of %d", count,
                    HTJ2K_MAX_BATCH);
    return true;
}

/* Workspaces take turns, so that all have been used, and have all their memory, after the first
 * jobs. */
static htj2k_job *next_free_job(struct job_set *set, htj2k_error *error) {
    for (uint32_t i = 0; i < set->count; i++) {
        htj2k_job *job = job_set_at(set, (set->next + i) % set->count);
        if (!job->in_use) {
            set->next = job->workspace + 1;
            return job;
        }
    }
    error_set(error, HTJ2K_ERROR_BUSY, "all %u jobs (async-depth) are in use: release one first",
              set->count);
    return NULL;
}

htj2k_job *job_set_take(struct job_set *set, const struct job_methods *methods, size_t count,
                        htj2k_error *error) {
    htj2k_job *job = next_free_job(set, error);
    if (!job || !check_count(count, error))
        return NULL;
    job->methods = methods;
    job->count = count;
    job->cancelled = false;
    job->finished = false;
    job->failure.status = HTJ2K_OK;
    return job;
}

/* ---- The public calls ---- */

static bool check_job(const htj2k_job *job, htj2k_error *error) {
    return check_given(job, "job", error) && device_check(job->device, error);
}

static void end_work(htj2k_job *job) {
    USE_DEFAULT_FLOATS();
    if (!job->methods->wait(job, &job->failure))
        return;
    if (job->cancelled)
        error_set(&job->failure, HTJ2K_ERROR_CANCELLED, "the job was cancelled");
    else
        job->methods->count_results(job);
}

/* Waits if need be, and fails if the job has failed as a whole. */
static bool finish(htj2k_job *job, htj2k_error *error) {
    if (!job->finished)
        end_work(job);
    job->finished = true;
    if (job->failure.status == HTJ2K_OK)
        return true;
    if (error)
        *error = job->failure;
    return false;
}

static bool result_of_frame(htj2k_job *job, size_t index, size_t *size, htj2k_error *error) {
    if (!job->methods->result(job, index, size, error))
        return fail_for_frame(error, index, job->count);
    return true;
}

bool htj2k_job_poll(htj2k_job *job) {
    if (!check_job(job, NULL) || job->finished)
        return true;
    USE_DEFAULT_FLOATS();
    return job->methods->poll(job);
}

bool htj2k_job_wait(htj2k_job *job, htj2k_error *error) {
    if (!check_job(job, error) || !finish(job, error))
        return false;
    for (size_t i = 0; i < job->count; i++) {
        size_t size;
        if (!result_of_frame(job, i, &size, error))
            return false;
    }
    return true;
}

bool htj2k_job_try_wait(htj2k_job *job, htj2k_error *error) {
    if (!htj2k_job_poll(job))
        return FAIL(error, HTJ2K_ERROR_BUSY, "the job is not ready");
    return htj2k_job_wait(job, error);
}

bool htj2k_job_result(htj2k_job *job, size_t index, size_t *size, htj2k_error *error) {
    size_t unwanted;
    if (!size)
        size = &unwanted;
    *size = 0;
    if (!check_job(job, error))
        return false;
    if (index >= job->count)
        return FAIL(error, HTJ2K_ERROR_INVALID, "a job of %zu frames has no frame %zu", job->count,
                    index);
    return finish(job, error) && result_of_frame(job, index, size, error);
}

bool htj2k_job_order_before(htj2k_job *job, void *cuda_stream, htj2k_error *error) {
    if (!check_job(job, error))
        return false;
    if (job->finished || !job->methods->is_all_on_gpu(job))
        return finish(job, error);
    USE_DEFAULT_FLOATS();
    return job->methods->order_before(job, cuda_stream, error);
}

void htj2k_job_cancel(htj2k_job *job) {
    if (!check_job(job, NULL))
        return;
    job->cancelled = true;
    job->methods->drop_cancelled(job);
}

void htj2k_job_release(htj2k_job *job) {
    if (!check_job(job, NULL))
        return;
    finish(job, NULL);
    job->in_use = false;
}
