/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The encoder's jobs: taking the caller's frames, and choosing who codes them. */
#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/encode/route.h"
#include "common/encode/statistics.h"

#include <stdlib.h>

/* ---- A job's methods ---- */

static bool poll_job(htj2k_job *base) {
    const struct encode_job *job = (struct encode_job *)base;
    if (!job->side)
        return route_poll(job);
    return job->side->backend->poll(job->side->state, base->workspace);
}

static bool wait_for_job(htj2k_job *base, htj2k_error *error) {
    const struct encode_job *job = (struct encode_job *)base;
    if (!job->side)
        return route_wait(job, error);
    return job->side->backend->wait(job->side->state, base->workspace, error);
}

static void count_results(htj2k_job *base) {
    const struct encode_job *job = (struct encode_job *)base;
    for (size_t i = 0; i < base->count; i++)
        statistics_count_outcome(&base->device->encoding, &job->run.pictures[i]);
}

static bool result_of_frame(htj2k_job *base, size_t index, size_t *size, htj2k_error *error) {
    const struct picture *picture = &((struct encode_job *)base)->run.pictures[index];
    *size = picture->outcome.size;
    return check_outcome(picture, error);
}

static bool is_all_on_gpu(const htj2k_job *base) {
    const struct encode_job *job = (const struct encode_job *)base;
    if (job->side != &job->encoder->gpu)
        return false;
    for (size_t i = 0; i < base->count; i++) {
        if (!job->run.pictures[i].output.in_cuda)
            return false;
    }
    return true;
}

static bool order_before(htj2k_job *base, void *cuda_stream, htj2k_error *error) {
    const struct side *gpu = ((struct encode_job *)base)->side;
    return gpu->backend->order_before(gpu->state, base->workspace, cuda_stream, error);
}

static void drop_cancelled(htj2k_job *base) {
    const htj2k_encoder *encoder = ((struct encode_job *)base)->encoder;
    if (encoder->router)
        pool_drop_cancelled(encoder->router);
    if (encoder->cpu.state)
        encoder->cpu.backend->drop_cancelled(encoder->cpu.state);
}

static const struct job_methods methods = {
    .poll = poll_job,
    .wait = wait_for_job,
    .count_results = count_results,
    .result = result_of_frame,
    .is_all_on_gpu = is_all_on_gpu,
    .order_before = order_before,
    .drop_cancelled = drop_cancelled,
};

/* ---- Submitting ---- */

static bool make_room_for_pictures(struct encode_job *job, size_t count, htj2k_error *error) {
    if (count <= job->picture_room)
        return true;
    free(job->run.pictures);
    job->run.pictures = allocate(count * sizeof *job->run.pictures, error);
    job->picture_room = job->run.pictures ? count : 0;
    return job->run.pictures;
}

static bool take_frames(struct encode_job *job, const htj2k_frame *frames, htj2k_error *error) {
    const size_t count = job->base.count;
    if (!make_room_for_pictures(job, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct picture *picture = &job->run.pictures[i];
        htj2k_frame frame;
        picture->outcome = (struct outcome){0};
        if (!frame_read(&frame, frames, i, error) ||
            !input_from_frame(&picture->input, &job->encoder->settings, &frame, error) ||
            !output_from_frame(&picture->output, &frame, error) ||
            !encoder_check_memory(job->encoder, picture, error))
            return fail_for_frame(error, i, count);
    }
    return true;
}

static bool all_on_host(const struct run *run) {
    for (size_t i = 0; i < run->count; i++) {
        const struct picture *picture = &run->pictures[i];
        if (picture->input.memory != HTJ2K_MEMORY_HOST || picture->input.cuda_stream ||
            picture->output.in_cuda)
            return false;
    }
    return true;
}

/* Gives the side that does the whole run, or NULL if its route is split. */
static const struct side *choose_side(const htj2k_encoder *encoder, const struct run *run) {
    const bool cpu_wanted =
        encoder->cpu_stages == ALL_STAGES || encoder_prefers_cpu(encoder, run->count);
    if (cpu_wanted && all_on_host(run))
        return &encoder->cpu;
    return encoder->cpu_stages ? NULL : &encoder->gpu;
}

static bool start(struct encode_job *job, htj2k_error *error) {
    const htj2k_encoder *encoder = job->encoder;
    struct counters *counters = &encoder->device->encoding;
    statistics_tally(counters, TALLY_ATTEMPTS, &encoder->plan, ALL_STAGES, job->run.count);
    const struct side *side = job->side = choose_side(encoder, &job->run);
    if (!side)
        return route_start(job, error);
    if (!side->backend->start(side->state, job->base.workspace, &job->run, error))
        return false;
    statistics_tally(counters, side == &encoder->cpu ? TALLY_CPU : TALLY_GPU, &encoder->plan,
                     ALL_STAGES, job->run.count);
    return true;
}

htj2k_job *htj2k_encoder_submit(htj2k_encoder *encoder, const htj2k_frame *frames, size_t count,
                                htj2k_error *error) {
    if (!encoder_check(encoder, error))
        return NULL;
    USE_DEFAULT_FLOATS();
    struct encode_job *job =
        (struct encode_job *)job_set_take(&encoder->jobs, &methods, frames ? count : 0, error);
    if (!job)
        return NULL;
    job->encoder = encoder;
    if (!take_frames(job, frames, error))
        return NULL;

    /* The job has its own params, since an update may change the encoder's while it runs. */
    job->params = encoder->params;
    job->run =
        encoder_run(encoder, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_PACKETIZE, job->run.pictures);
    job->run.params = &job->params;
    job->run.count = count;
    job->run.cancelled = &job->base.cancelled;
    if (!start(job, error))
        return NULL;
    job->base.in_use = true;
    return &job->base;
}

/* ---- Reserving ---- */

/* The CPU has had all of its working memory since the encoder opened. */
static bool reserve_workspace(htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
                              htj2k_error *error) {
    const struct side *side = choose_side(encoder, run);
    if (!make_room_for_pictures(encoder_job(encoder, workspace), 1, error))
        return false;
    if (!side)
        return route_reserve(encoder, workspace, run, error);
    return side == &encoder->cpu || side->backend->reserve(side->state, workspace, run, 0, error);
}

bool htj2k_encoder_reserve(htj2k_encoder *encoder, const htj2k_frame *like, htj2k_error *error) {
    if (!encoder_check(encoder, error))
        return false;
    USE_DEFAULT_FLOATS();
    htj2k_frame frame;
    struct picture picture;
    if (!frame_read(&frame, like, 0, error) ||
        !picture_like_frame(&picture, &encoder->settings, &frame, error) ||
        !encoder_check_memory(encoder, &picture, error))
        return false;
    const struct run run =
        encoder_run(encoder, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_PACKETIZE, &picture);
    for (uint32_t i = 0; i < encoder->jobs.count; i++) {
        if (!reserve_workspace(encoder, i, &run, error))
            return false;
    }
    return true;
}
