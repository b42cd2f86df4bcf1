/* The public encoder: its life, and its jobs in flight. */
#include "device.h"
#include "error.h"
#include "params.h"
#include "plan.h"

#include <stdlib.h>

struct htj2k_job {
    htj2k_encoder *encoder;
    uint32_t lane;
    atomic_bool in_use;
    bool waited;
    size_t capacity, size;
    htj2k_error outcome;
};

struct htj2k_encoder {
    htj2k_device *device;
    void *state; /* the back end's */
    struct settings settings;
    struct plan plan;
    struct frame_params params; /* the next frame's steps and main header */
    htj2k_job *jobs;            /* one for each lane */
    uint32_t lanes, next_lane;
};

static bool open_lanes(htj2k_encoder *encoder, htj2k_error *error) {
    const uint32_t lanes = encoder->settings.options.async_depth;
    encoder->jobs = allocate(lanes * sizeof *encoder->jobs, error);
    if (!encoder->jobs)
        return false;
    encoder->lanes = lanes;
    const htj2k_device *device = encoder->device;
    encoder->state =
        device->backend->open_encoder(device->state, &encoder->settings, &encoder->plan, error);
    return encoder->state;
}

htj2k_encoder *htj2k_encoder_open(htj2k_device *device, const char *format, uint32_t width,
                                  uint32_t height, const htj2k_options *options,
                                  htj2k_error *error) {
    if (!device) {
        error_set(error, HTJ2K_ERROR_INVALID, "an encoder needs a device");
        return NULL;
    }
    htj2k_encoder *encoder = allocate(sizeof *encoder, error);
    if (!encoder)
        return NULL;
    encoder->device = device;
    device->users++;
    if (settings_resolve(&encoder->settings, options, format, width, height, error) &&
        plan_build(&encoder->plan, &encoder->settings, error) &&
        params_build(&encoder->params, &encoder->settings, &encoder->plan, error) &&
        open_lanes(encoder, error))
        return encoder;
    htj2k_encoder_close(encoder);
    return NULL;
}

void htj2k_encoder_close(htj2k_encoder *encoder) {
    if (!encoder)
        return;
    for (uint32_t lane = 0; lane < encoder->lanes; lane++) {
        if (encoder->jobs[lane].in_use)
            htj2k_job_release(&encoder->jobs[lane]);
    }
    if (encoder->state)
        encoder->device->backend->close_encoder(encoder->state);
    plan_free(&encoder->plan);
    htj2k_device_close(encoder->device);
    free(encoder->jobs);
    free(encoder);
}

bool htj2k_encoder_update(htj2k_encoder *encoder, const htj2k_options *options,
                          htj2k_error *error) {
    const struct htj2k_options wanted = options_or_defaults(options);
    struct settings changed = encoder->settings;
    struct frame_params params;
    options_update(&changed.options, &wanted);
    if (!settings_check_mode(&changed, error) ||
        !params_build(&params, &changed, &encoder->plan, error))
        return false;
    encoder->params = params;
    return true;
}

size_t htj2k_encoder_max_size(const htj2k_encoder *encoder) {
    return max_u32(encoder->plan.max_size, encoder->params.budget.padded_size);
}

size_t htj2k_encoder_budget(const htj2k_encoder *encoder) {
    const struct budget *budget = &encoder->params.budget;
    return max_u32(budget->bytes, budget->padded_size);
}

/* Lanes take turns, so that all have been used, and have all their memory, after the first frames.
 */
static htj2k_job *free_job(htj2k_encoder *encoder, htj2k_error *error) {
    for (uint32_t i = 0; i < encoder->lanes; i++) {
        const uint32_t lane = (encoder->next_lane + i) % encoder->lanes;
        htj2k_job *job = &encoder->jobs[lane];
        if (!job->in_use) {
            encoder->next_lane = lane + 1;
            job->encoder = encoder;
            job->lane = lane;
            return job;
        }
    }
    error_set(error, HTJ2K_ERROR_BUSY, "all %u jobs (async-depth) are in use: release one first",
              encoder->lanes);
    return NULL;
}

htj2k_job *htj2k_encoder_submit(htj2k_encoder *encoder, const htj2k_frame *frame,
                                htj2k_error *error) {
    struct input input;
    if (!input_from_frame(&input, &encoder->settings, frame, error))
        return NULL;
    htj2k_job *job = free_job(encoder, error);
    if (!job)
        return NULL;
    job->waited = false;
    job->capacity = frame->output_capacity;
    encoder->params.left = input.left;
    const struct output output = {frame->output, frame->output_capacity < UINT32_MAX
                                                     ? (uint32_t)frame->output_capacity
                                                     : UINT32_MAX};
    if (!encoder->device->backend->start(encoder->state, job->lane, &input, &encoder->params,
                                         output, error))
        return NULL;
    job->in_use = true;
    return job;
}

bool htj2k_job_poll(htj2k_job *job) {
    return job->waited || job->encoder->device->backend->poll(job->encoder->state, job->lane);
}

bool htj2k_job_wait(htj2k_job *job, size_t *size, htj2k_error *error) {
    if (!job->waited) {
        const htj2k_encoder *encoder = job->encoder;
        job->waited = true;
        job->size = 0;
        job->outcome.status = HTJ2K_OK;
        if (encoder->device->backend->wait(encoder->state, job->lane, &job->size, &job->outcome) &&
            job->size > job->capacity)
            error_set(&job->outcome, HTJ2K_ERROR_OUTPUT_SIZE,
                      "the code-stream has %zu bytes, but the output has room for %zu", job->size,
                      job->capacity);
    }
    if (size)
        *size = job->size;
    if (error && job->outcome.status != HTJ2K_OK)
        *error = job->outcome;
    return job->outcome.status == HTJ2K_OK;
}

void htj2k_job_release(htj2k_job *job) {
    if (!job)
        return;
    htj2k_job_wait(job, NULL, NULL);
    job->in_use = false;
}
