/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public decoder: its life, and its jobs' results. */
#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/base/sized.h"
#include "common/decode/cpu/cpu_decoder.h"
#include "common/decode/decode_statistics.h"
#include "common/decode/script_pictures.h"

#include <stdlib.h>

struct htj2k_decoder {
    htj2k_device *device;
    struct decode_options options;
    const struct decoder_backend *backend;
    void *state;
    struct job_set jobs;
};

static struct decode_job *job_at(const htj2k_decoder *decoder, uint32_t workspace) {
    return (struct decode_job *)job_set_at(&decoder->jobs, workspace);
}

static bool open_jobs(htj2k_decoder *decoder, htj2k_error *error) {
    if (!job_set_open(&decoder->jobs, decoder->device, decoder->options.async_depth,
                      sizeof(struct decode_job), error))
        return false;
    for (uint32_t i = 0; i < decoder->jobs.count; i++) {
        struct decode_job *job = job_at(decoder, i);
        job->backend = decoder->backend;
        job->state = decoder->state;
        job->script.style = decoder->backend->style;
        job->script.options = &decoder->options;
    }
    return true;
}

htj2k_decoder *htj2k_decoder_open(htj2k_device *device, const htj2k_options *options,
                                  htj2k_error *error) {
    if (!device_check(device, error))
        return NULL;
    USE_DEFAULT_FLOATS();
    htj2k_decoder *decoder = allocate(sizeof *decoder, error);
    if (!decoder)
        return NULL;
    decoder->device = device;
    device->users++;
    options_read(options, &decode_option_table, &decoder->options);
    decoder->backend = device->gpu ? device->platform.gpu_decoder : &cpu_decoder;
    decoder->state = decoder->backend->open(device, &decoder->options, error);
    if (decoder->state && open_jobs(decoder, error))
        return decoder;
    htj2k_decoder_close(decoder);
    return NULL;
}

void htj2k_decoder_close(htj2k_decoder *decoder) {
    if (!decoder || !device_check(decoder->device, NULL))
        return;
    USE_DEFAULT_FLOATS();
    job_set_release(&decoder->jobs);
    if (decoder->state)
        decoder->backend->close(decoder->state);
    for (uint32_t i = 0; i < decoder->jobs.count; i++)
        script_free(&job_at(decoder, i)->script);
    job_set_close(&decoder->jobs);
    htj2k_device_close(decoder->device);
    free(decoder);
}

/* ---- Jobs ---- */

static bool poll_job(htj2k_job *job) {
    struct decode_job *own = (struct decode_job *)job;
    return own->backend->poll(own);
}

static bool wait_for_job(htj2k_job *job, htj2k_error *error) {
    struct decode_job *own = (struct decode_job *)job;
    return own->backend->wait(own, error);
}

static void count_results(htj2k_job *job) {
    const struct script *script = &((struct decode_job *)job)->script;
    struct counters *counters = &job->device->decoding;
    for (size_t i = 0; i < script->pictures.count; i++) {
        const struct scripted_picture *picture = &script->pictures.at[i];
        counters_add(counters, DECODED_FRAMES, picture->plan != NULL);
        counters_add(counters, DECODED_BYTES, picture->needed_size);
        counters_add(counters, DECODED_WITH_DAMAGE, picture->failure.status == HTJ2K_ERROR_DAMAGED);
    }
}

static bool result_of_picture(htj2k_job *job, size_t index, size_t *size, htj2k_error *error) {
    const struct scripted_picture *picture = &((struct decode_job *)job)->script.pictures.at[index];
    *size = picture->needed_size;
    if (error && picture->failure.status != HTJ2K_OK)
        *error = picture->failure;
    return picture->failure.status == HTJ2K_OK;
}

static bool is_all_on_gpu(const htj2k_job *job) {
    const struct script *script = &((const struct decode_job *)job)->script;
    for (size_t i = 0; i < script->pictures.count; i++) {
        if (script->pictures.at[i].given.memory == HTJ2K_MEMORY_HOST)
            return false;
    }
    return true;
}

static bool order_before(htj2k_job *job, void *cuda_stream, htj2k_error *error) {
    struct decode_job *own = (struct decode_job *)job;
    return own->backend->order_before(own, cuda_stream, error);
}

static void drop_cancelled(htj2k_job *job) {
    struct decode_job *own = (struct decode_job *)job;
    own->backend->drop_cancelled(own);
}

static const struct job_methods methods = {.poll = poll_job,
                                           .wait = wait_for_job,
                                           .count_results = count_results,
                                           .result = result_of_picture,
                                           .is_all_on_gpu = is_all_on_gpu,
                                           .order_before = order_before,
                                           .drop_cancelled = drop_cancelled};

static bool is_idle(const htj2k_decoder *decoder) {
    for (uint32_t i = 0; i < decoder->jobs.count; i++) {
        if (job_at(decoder, i)->job.in_use)
            return false;
    }
    return true;
}

htj2k_job *htj2k_decoder_submit(htj2k_decoder *decoder, const htj2k_picture *pictures, size_t count,
                                htj2k_error *error) {
    if (!check_given(decoder, "decoder", error) || !device_check(decoder->device, error))
        return NULL;
    USE_DEFAULT_FLOATS();
    struct decode_job *job =
        (struct decode_job *)job_set_take(&decoder->jobs, &methods, count, error);
    if (!job || !script_take_pictures(&job->script, pictures, count, error) ||
        !decoder->backend->start(job, is_idle(decoder), error))
        return NULL;
    job->job.in_use = true;
    return &job->job;
}

bool htj2k_job_report(htj2k_job *job, size_t index, htj2k_report *report, htj2k_error *error) {
    htj2k_report own;
    if (!check_given(job, "job", error) || !device_check(job->device, error) ||
        !check_given(report, "report", error) ||
        !sized_read(&own, sizeof own, report, 0, "HTJ2K_REPORT_INIT", error))
        return false;
    if (job->methods != &methods)
        return FAIL(error, HTJ2K_ERROR_INVALID, "only a decoder's job has reports");
    const bool succeeded = htj2k_job_result(job, index, NULL, error);
    own = (htj2k_report)HTJ2K_REPORT_INIT;
    if (index < job->count)
        own = ((struct decode_job *)job)->script.pictures.at[index].report;
    own.struct_size = report->struct_size;
    sized_write(report, 0, &own, sizeof own);
    return succeeded;
}
