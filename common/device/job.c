/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Jobs: submitting frames, choosing who runs them, and their results. */
#include "common/base/error.h"
#include "common/encode/route.h"

#include <stdlib.h>

bool encoder_check_memory(const htj2k_encoder *encoder, const struct picture *picture,
                          htj2k_error *error) {
    if (!encoder->gpu.state &&
        (picture->input.memory != HTJ2K_MEMORY_HOST || picture->output.in_cuda))
        return FAIL(error, HTJ2K_ERROR_INVALID, "the CPU back end cannot %s CUDA memory",
                    picture->output.in_cuda ? "write" : "read");
    if (!encoder->gpu.state && picture->input.cuda_stream)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the CPU back end cannot follow a CUDA stream");
    return true;
}

bool check_outcome(const struct picture *picture, htj2k_error *error) {
    const struct outcome outcome = picture->outcome;
    if (outcome.bad_block)
        return FAIL(error, HTJ2K_ERROR_RANGE, "code-block %u has a magnitude beyond its bit-planes",
                    outcome.bad_block - 1);
    if (outcome.full_block)
        return FAIL(error, HTJ2K_ERROR_RANGE,
                    "code-block %u takes more than the classic coder's 1.25 bits a symbol; use "
                    "block-coder=ht or irreversible coding",
                    outcome.full_block - 1);
    if (outcome.size > picture->output.capacity)
        return FAIL(error, HTJ2K_ERROR_OUTPUT_SIZE,
                    "the code-stream has %u bytes, but the output has room for %u", outcome.size,
                    picture->output.capacity);
    return true;
}

void count_outcome(const htj2k_encoder *encoder, const struct picture *picture) {
    if (picture->outcome.size && check_outcome(picture, NULL)) {
        statistics_add(&encoder->device->statistics, STATISTIC_FRAMES, 1);
        statistics_add(&encoder->device->statistics, STATISTIC_BYTES, picture->outcome.size);
    }
}

/* Workspaces take turns, so that all have been used, and have all their memory, after the first
 * jobs. */
static htj2k_job *free_job(htj2k_encoder *encoder, htj2k_error *error) {
    for (uint32_t i = 0; i < encoder->workspaces; i++) {
        htj2k_job *job = &encoder->jobs[(encoder->next_workspace + i) % encoder->workspaces];
        if (!job->in_use) {
            encoder->next_workspace = job->workspace + 1;
            return job;
        }
    }
    error_set(error, HTJ2K_ERROR_BUSY, "all %u jobs (async-depth) are in use: release one first",
              encoder->workspaces);
    return NULL;
}

static bool take_frames(htj2k_job *job, const htj2k_frame *frames, size_t count,
                        htj2k_error *error) {
    if (!frames || !count)
        return FAIL(error, HTJ2K_ERROR_INVALID, "a job needs at least one frame");
    if (count > HTJ2K_MAX_BATCH)
        return FAIL(error, HTJ2K_ERROR_LIMIT, "a job of %zu frames is past the limit of %d", count,
                    HTJ2K_MAX_BATCH);
    if (count > job->room) {
        free(job->run.pictures);
        job->run.pictures = allocate(count * sizeof *job->run.pictures, error);
        job->room = job->run.pictures ? count : 0;
    }
    job->run.count = count;
    for (size_t i = 0; job->run.pictures && i < count; i++) {
        struct picture *picture = &job->run.pictures[i];
        picture->outcome = (struct outcome){0};
        if (!input_from_frame(&picture->input, &job->encoder->settings, &frames[i], error) ||
            !output_from_frame(&picture->output, &frames[i], error) ||
            !encoder_check_memory(job->encoder, picture, error))
            return count > 1 && error_prefix(error, "frame", i);
    }
    return job->run.pictures;
}

static bool all_on_host(const struct run *run) {
    for (const struct picture *picture = run->pictures; picture < run->pictures + run->count;
         picture++) {
        if (picture->input.memory != HTJ2K_MEMORY_HOST || picture->input.cuda_stream ||
            picture->output.in_cuda)
            return false;
    }
    return true;
}

static bool start(htj2k_job *job, htj2k_error *error) {
    htj2k_encoder *encoder = job->encoder;
    struct statistics *statistics = &encoder->device->statistics;
    const size_t count = job->run.count;
    statistics_tally(statistics, TALLY_ATTEMPTS, &encoder->plan, ALL_STAGES, count);
    const bool on_cpu =
        !encoder->gpu.state ||
        ((encoder->cpu_stages == ALL_STAGES || encoder_prefers_cpu(encoder, count)) &&
         all_on_host(&job->run));
    const bool split = !on_cpu && encoder->cpu_stages;
    const struct side side = on_cpu ? encoder->cpu : encoder->gpu;
    job->runner = split ? &split_runner : &side.backend->runner;
    job->runner_state = split ? encoder : side.state;
    if (!job->runner->start(job->runner_state, job->workspace, &job->run, error))
        return false;
    if (!split)
        statistics_tally(statistics, on_cpu ? TALLY_CPU : TALLY_GPU, &encoder->plan, ALL_STAGES,
                         count);
    return true;
}

htj2k_job *htj2k_encoder_submit(htj2k_encoder *encoder, const htj2k_frame *frames, size_t count,
                                htj2k_error *error) {
    htj2k_job *job = free_job(encoder, error);
    if (!job || !take_frames(job, frames, count, error))
        return NULL;
    job->params = encoder->params;
    job->run.first = HTJ2K_STAGE_DEINTERLEAVE;
    job->run.last = HTJ2K_STAGE_PACKETIZE;
    job->run.params = &job->params;
    job->run.timed = encoder->settings.options.collect_timings;
    job->run.cancelled = &job->cancelled;
    job->cancelled = false;
    job->finished = false;
    job->failure.status = HTJ2K_OK;
    if (!start(job, error))
        return NULL;
    job->in_use = true;
    return job;
}

bool htj2k_encoder_reserve(htj2k_encoder *encoder, const htj2k_frame *like, htj2k_error *error) {
    htj2k_frame frame = *like;
    const bool sketch = !frame.planes[0];
    for (int p = 0; sketch && p < HTJ2K_MAX_PLANES; p++) {
        frame.planes[p] = &frame;
        frame.strides[p] = INT32_MAX / 2;
    }
    if (!frame.output_capacity)
        frame.output_capacity = htj2k_encoder_max_size(encoder);
    frame.output = &frame;
    struct picture picture = {0};
    if (!input_from_frame(&picture.input, &encoder->settings, &frame, error) ||
        !output_from_frame(&picture.output, &frame, error) ||
        !encoder_check_memory(encoder, &picture, error))
        return false;
    for (int p = 0; sketch && p < HTJ2K_MAX_PLANES; p++)
        picture.input.planes[p].base = NULL;
    const struct run run = {.last = HTJ2K_STAGE_PACKETIZE,
                            .params = &encoder->params,
                            .pictures = &picture,
                            .count = 1};
    for (uint32_t i = 0; encoder->gpu.state && i < encoder->workspaces; i++) {
        if (encoder->router)
            pool_wait(encoder->router, &encoder->jobs[i].task);
        if (!encoder->gpu.backend->reserve(encoder->gpu.state, i, &run, error))
            return false;
    }
    return true;
}

void htj2k_job_cancel(htj2k_job *job) {
    if (!job)
        return;
    const htj2k_encoder *encoder = job->encoder;
    job->cancelled = true;
    if (encoder->router)
        pool_drop_cancelled(encoder->router);
    if (encoder->cpu.state)
        encoder->cpu.backend->drop_cancelled(encoder->cpu.state);
}

bool htj2k_job_poll(htj2k_job *job) {
    return job->finished || job->runner->poll(job->runner_state, job->workspace);
}

/* False if the job failed as a whole. */
static bool finish(htj2k_job *job, htj2k_error *error) {
    if (!job->finished && job->runner->wait(job->runner_state, job->workspace, &job->failure)) {
        if (job->cancelled)
            error_set(&job->failure, HTJ2K_ERROR_CANCELLED, "the job was cancelled");
        for (size_t i = 0; job->failure.status == HTJ2K_OK && i < job->run.count; i++)
            count_outcome(job->encoder, &job->run.pictures[i]);
    }
    job->finished = true;
    if (error && job->failure.status != HTJ2K_OK)
        *error = job->failure;
    return job->failure.status == HTJ2K_OK;
}

bool htj2k_job_result(htj2k_job *job, size_t index, size_t *size, htj2k_error *error) {
    if (size)
        *size = 0;
    if (index >= job->run.count)
        return FAIL(error, HTJ2K_ERROR_INVALID, "a job of %zu frames has no frame %zu",
                    job->run.count, index);
    if (!finish(job, error))
        return false;
    if (size)
        *size = job->run.pictures[index].outcome.size;
    return check_outcome(&job->run.pictures[index], error) ||
           (job->run.count > 1 && error_prefix(error, "frame", index));
}

bool htj2k_job_wait(htj2k_job *job, htj2k_error *error) {
    for (size_t i = 0; i < job->run.count; i++) {
        if (!htj2k_job_result(job, i, NULL, error))
            return false;
    }
    return true;
}

bool htj2k_job_try_wait(htj2k_job *job, htj2k_error *error) {
    return htj2k_job_poll(job) ? htj2k_job_wait(job, error)
                               : FAIL(error, HTJ2K_ERROR_BUSY, "the job is not ready");
}

bool htj2k_job_order_before(htj2k_job *job, void *cuda_stream, htj2k_error *error) {
    const struct side gpu = job->encoder->gpu;
    bool on_gpu = !job->finished && job->runner_state == gpu.state;
    for (size_t i = 0; on_gpu && i < job->run.count; i++)
        on_gpu = job->run.pictures[i].output.in_cuda;
    return on_gpu ? gpu.backend->order_before(gpu.state, job->workspace, cuda_stream, error)
                  : finish(job, error);
}

void htj2k_job_release(htj2k_job *job) {
    if (!job)
        return;
    finish(job, NULL);
    job->in_use = false;
}
