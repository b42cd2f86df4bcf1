/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public encoder's life. */
#include "common/encode/encoder.h"

#include "common/base/error.h"
#include "common/encode/params.h"
#include "common/encode/plan.h"

#include <stdlib.h>

/* More would only wait for the CPU's threads or for the link. */
#define MAX_ROUTER_THREADS 4

htj2k_encoder *encoder_new(htj2k_device *device, htj2k_error *error) {
    if (!device) {
        error_set(error, HTJ2K_ERROR_INVALID, "the device is NULL");
        return NULL;
    }
    htj2k_encoder *encoder = allocate(sizeof *encoder, error);
    if (encoder) {
        encoder->device = device;
        device->users++;
    }
    return encoder;
}

bool encoder_prefers_cpu(const htj2k_encoder *encoder, size_t count) {
    const struct settings *settings = &encoder->settings;

    return encoder->device->automatic && !settings->options.cpu_stages &&
           settings_samples(settings) * count <= MOST_SAMPLES_FOR_CPU;
}

static bool open_side(htj2k_encoder *encoder, struct side *side, struct side device,
                      htj2k_error *error) {
    side->backend = device.backend;
    side->state = device.backend->open_encoder(device.state, &encoder->settings, &encoder->plan,
                                               &encoder->device->statistics, error);
    return side->state;
}

bool encoder_open_sides(htj2k_encoder *encoder, bool for_stages, htj2k_error *error) {
    const htj2k_device *device = encoder->device;
    const uint32_t workspaces = encoder->settings.options.async_depth;
    encoder->jobs = allocate(workspaces * sizeof *encoder->jobs, error);
    if (!encoder->jobs)
        return false;
    for (; encoder->workspaces < workspaces; encoder->workspaces++) {
        encoder->jobs[encoder->workspaces].encoder = encoder;
        encoder->jobs[encoder->workspaces].workspace = encoder->workspaces;
    }
    encoder->cpu_stages = device->gpu.state ? encoder->settings.options.cpu_stages : ALL_STAGES;
    if (device->gpu.state && encoder->cpu_stages && !for_stages) {
        encoder->router = pool_open(min_u32(workspaces, MAX_ROUTER_THREADS), error);
        if (!encoder->router)
            return false;
    }
    const bool needs_cpu = for_stages || encoder->cpu_stages || encoder_prefers_cpu(encoder, 1);
    return (!needs_cpu || open_side(encoder, &encoder->cpu, device->cpu, error)) &&
           (!device->gpu.state || open_side(encoder, &encoder->gpu, device->gpu, error));
}

htj2k_encoder *htj2k_encoder_open(htj2k_device *device, const char *format, uint32_t width,
                                  uint32_t height, const htj2k_options *options,
                                  htj2k_error *error) {
    htj2k_encoder *encoder = encoder_new(device, error);
    if (encoder)
        encoder->opening = options_or_defaults(options);
    if (encoder && settings_resolve(&encoder->settings, options, format, width, height, error) &&
        plan_build(&encoder->plan, &encoder->settings, error) &&
        params_build(&encoder->params, &encoder->settings, &encoder->plan, error) &&
        encoder_open_sides(encoder, false, error))
        return encoder;
    htj2k_encoder_close(encoder);
    return NULL;
}

void htj2k_encoder_close(htj2k_encoder *encoder) {
    if (!encoder)
        return;
    for (htj2k_job *job = encoder->jobs; job && job < encoder->jobs + encoder->workspaces; job++) {
        if (job->in_use)
            htj2k_job_release(job);
        free(job->run.pictures);
        free(job->stream);
    }
    pool_close(encoder->router);
    if (encoder->gpu.state)
        encoder->gpu.backend->close_encoder(encoder->gpu.state);
    if (encoder->cpu.state)
        encoder->cpu.backend->close_encoder(encoder->cpu.state);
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
    if (!options_update(&changed.options, &encoder->opening, &wanted, error) ||
        !settings_check_mode(&changed, error) ||
        !params_build(&params, &changed, &encoder->plan, error))
        return false;
    encoder->settings.options = changed.options;
    encoder->params = params;
    return true;
}

size_t htj2k_encoder_max_size(const htj2k_encoder *encoder) {
    return max_stream_size(&encoder->plan, &encoder->params.budget);
}

size_t htj2k_encoder_budget(const htj2k_encoder *encoder) {
    const struct budget *budget = &encoder->params.budget;
    return max_u32(budget->bytes, budget->padded_size);
}

uint32_t htj2k_encoder_profile_level(const htj2k_encoder *encoder) {
    return encoder->settings.options.profile_level;
}
