/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/encoder.h"

#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/base/sized.h"
#include "common/encode/cpu/cpu_backend.h"
#include "common/encode/params.h"
#include "common/encode/plan.h"
#include "common/encode/resolve.h"

#include <stdlib.h>

/* More would only wait for the CPU's threads or for copies. */
#define MAX_ROUTER_THREADS 4

bool encoder_check(const htj2k_encoder *encoder, htj2k_error *error) {
    return check_given(encoder, "encoder", error) && device_check(encoder->device, error);
}

bool encoder_check_memory(const htj2k_encoder *encoder, const struct picture *picture,
                          htj2k_error *error) {
    if (encoder->gpu.state)
        return true;
    if (picture->output.in_cuda)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the CPU back end cannot write CUDA memory");
    if (picture->input.memory != HTJ2K_MEMORY_HOST)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the CPU back end cannot read CUDA memory");
    if (picture->input.cuda_stream)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the CPU back end cannot follow a CUDA stream");
    return true;
}

bool encoder_prefers_cpu(const htj2k_encoder *encoder, size_t count) {
    const struct settings *settings = &encoder->settings;
    return encoder->device->options.backend == BACKEND_AUTO && !settings->options.cpu_stages &&
           settings_samples(settings) * count <= MOST_SAMPLES_FOR_CPU;
}

struct run encoder_run(const htj2k_encoder *encoder, htj2k_stage first, htj2k_stage last,
                       struct picture *picture) {
    return (struct run){.first = first,
                        .last = last,
                        .params = &encoder->params,
                        .pictures = picture,
                        .count = 1,
                        .timed = encoder->settings.options.collect_timings};
}

/* ---- Life ---- */

htj2k_encoder *encoder_new(htj2k_device *device, htj2k_error *error) {
    if (!device_check(device, error))
        return NULL;
    htj2k_encoder *encoder = allocate(sizeof *encoder, error);
    if (encoder) {
        encoder->device = device;
        device->users++;
    }
    return encoder;
}

static bool open_side(htj2k_encoder *encoder, struct side *side,
                      const struct encoder_backend *backend, htj2k_error *error) {
    side->backend = backend;
    side->state = backend->open(encoder->device, &encoder->settings, &encoder->plan, error);
    return side->state;
}

bool encoder_open_sides(htj2k_encoder *encoder, bool for_stages, htj2k_error *error) {
    htj2k_device *device = encoder->device;
    const uint32_t workspaces = encoder->settings.options.async_depth;
    if (!job_set_open(&encoder->jobs, device, workspaces, sizeof(struct encode_job), error))
        return false;
    encoder->cpu_stages = device->gpu ? encoder->settings.options.cpu_stages : ALL_STAGES;
    if (device->gpu && encoder->cpu_stages && !for_stages) {
        encoder->router = pool_open(min_u32(workspaces, MAX_ROUTER_THREADS), error);
        if (!encoder->router)
            return false;
    }
    const bool needs_cpu = for_stages || encoder->cpu_stages || encoder_prefers_cpu(encoder, 1);
    if (needs_cpu && !open_side(encoder, &encoder->cpu, &cpu_backend, error))
        return false;
    return !device->gpu || open_side(encoder, &encoder->gpu, device->platform.gpu_encoder, error);
}

static bool list_components(htj2k_encoder *encoder, htj2k_error *error) {
    const struct settings *settings = &encoder->settings;
    encoder->components = allocate(settings->components * sizeof *encoder->components, error);
    for (uint32_t c = 0; encoder->components && c < settings->components; c++)
        encoder->components[c] = settings_component_info(settings, c);
    return encoder->components;
}

static htj2k_encoder *open_encoder(htj2k_device *device, const struct settings *settings,
                                   const htj2k_options *options, htj2k_error *error) {
    htj2k_encoder *encoder = encoder_new(device, error);
    if (!encoder)
        return NULL;
    encoder->opening = options_or_defaults(options);
    encoder->settings = *settings;
    if (list_components(encoder, error) && plan_build(&encoder->plan, settings, error) &&
        params_build(&encoder->params, settings, &encoder->plan, error) &&
        encoder_open_sides(encoder, false, error))
        return encoder;
    htj2k_encoder_close(encoder);
    return NULL;
}

htj2k_encoder *htj2k_encoder_open(htj2k_device *device, const char *format, uint32_t width,
                                  uint32_t height, const htj2k_options *options,
                                  htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    struct settings settings;
    if (!device_check(device, error) ||
        !settings_resolve(&settings, options, format, width, height, error))
        return NULL;
    return open_encoder(device, &settings, options, error);
}

htj2k_encoder *htj2k_encoder_open_samples(htj2k_device *device, const htj2k_samples *samples,
                                          uint32_t width, uint32_t height,
                                          const htj2k_options *options, htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    struct settings settings;
    if (!device_check(device, error) ||
        !settings_resolve_samples(&settings, options, samples, width, height, error))
        return NULL;
    return open_encoder(device, &settings, options, error);
}

void htj2k_encoder_close(htj2k_encoder *encoder) {
    if (!encoder_check(encoder, NULL))
        return;
    USE_DEFAULT_FLOATS();
    job_set_release(&encoder->jobs);
    for (uint32_t i = 0; i < encoder->jobs.count; i++) {
        free(encoder_job(encoder, i)->run.pictures);
        free(encoder_job(encoder, i)->code_stream);
    }
    job_set_close(&encoder->jobs);
    pool_close(encoder->router);
    if (encoder->gpu.state)
        encoder->gpu.backend->close(encoder->gpu.state);
    if (encoder->cpu.state)
        encoder->cpu.backend->close(encoder->cpu.state);
    plan_free(&encoder->plan);
    free(encoder->components);
    htj2k_device_close(encoder->device);
    free(encoder);
}

/* ---- Rates and sizes ---- */

bool htj2k_encoder_update(htj2k_encoder *encoder, const htj2k_options *options,
                          htj2k_error *error) {
    if (!encoder_check(encoder, error))
        return false;
    USE_DEFAULT_FLOATS();
    struct settings changed = encoder->settings;
    struct frame_params params;
    if (!options_update(options, &encode_option_table, &changed.options, &encoder->opening,
                        "an encoder", error) ||
        !settings_check_mode(&changed, error) ||
        !params_build(&params, &changed, &encoder->plan, error))
        return false;
    encoder->settings.options = changed.options;
    encoder->params = params;
    return true;
}

size_t htj2k_encoder_max_size(const htj2k_encoder *encoder) {
    return encoder ? max_stream_size(&encoder->plan, &encoder->params.budget) : 0;
}

size_t htj2k_encoder_budget(const htj2k_encoder *encoder) {
    if (!encoder)
        return 0;
    const struct budget *budget = &encoder->params.budget;
    return max_u32(budget->bytes, budget->padded_size);
}

uint32_t htj2k_encoder_profile_level(const htj2k_encoder *encoder) {
    return encoder ? encoder->settings.options.profile_level : 0;
}

/* ---- Files ---- */

bool htj2k_encoder_describe_file(const htj2k_encoder *encoder, htj2k_file *file,
                                 htj2k_error *error) {
    static const htj2k_colour_space spaces[] = {[MODEL_GREY] = HTJ2K_COLOUR_GREY,
                                                [MODEL_YUV] = HTJ2K_COLOUR_YCBCR,
                                                [MODEL_RGB] = HTJ2K_COLOUR_RGB};
    htj2k_file own;
    if (!encoder_check(encoder, error) || !check_given(file, "htj2k_file", error) ||
        !sized_read(&own, sizeof own, file, 0, "HTJ2K_FILE_INIT", error))
        return false;
    const struct settings *settings = &encoder->settings;
    own.type = encoder->plan.classic ? HTJ2K_FILE_JP2 : HTJ2K_FILE_JPH;
    own.width = settings->width;
    own.height = settings->height;
    own.components = settings->components;
    own.component = encoder->components;
    own.colour_space = settings->colours ? spaces[settings->format.model] : HTJ2K_COLOUR_UNKNOWN;
    own.alpha = settings_keep_alpha(settings) ? settings->alpha : HTJ2K_ALPHA_NONE;
    sized_write(file, 0, &own, sizeof own);
    return true;
}
