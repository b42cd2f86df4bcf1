/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/route.h"

#include "common/base/error.h"
#include "common/encode/statistics.h"

#include <assert.h>
#include <stdlib.h>

htj2k_stage stretch_end(uint32_t cpu_stages, htj2k_stage first, htj2k_stage last) {
    const bool on_cpu = mask_has_stage(cpu_stages, first);
    htj2k_stage end = first;
    while (end < last && mask_has_stage(cpu_stages, end + 1) == on_cpu)
        end++;
    return end;
}

/* Moves what `stage` reads between the two sides' working memory. */
static bool move_input_of(const htj2k_encoder *encoder, uint32_t workspace, htj2k_stage stage,
                          bool to_gpu, htj2k_error *error) {
    const struct side gpu = encoder->gpu;
    const struct plan *plan = &encoder->plan;
    const struct work *host = encoder->cpu.backend->work(encoder->cpu.state, workspace);
    const struct work *device = gpu.backend->work(gpu.state, workspace);
    const struct work *to = to_gpu ? device : host;
    const struct work *from = to_gpu ? host : device;
    if (stage == HTJ2K_STAGE_PACKETIZE)
        return gpu.backend->copy(gpu.state, workspace, to_gpu, to->blocks, from->blocks,
                                 plan->block_count * sizeof *to->blocks, error) &&
               gpu.backend->copy(gpu.state, workspace, to_gpu, to->slots, from->slots,
                                 (size_t)plan->slot_units * SLOT_UNIT, error);

    /* The planes come first and the bands after them. With no wavelet, they are one and the same.
     */
    size_t first = 0, end = plan->band_coefs;
    if (plan->levels && stage <= HTJ2K_STAGE_WAVELET)
        end = plan->plane_coefs;
    else if (plan->levels)
        first = plan->plane_coefs;
    return gpu.backend->copy(gpu.state, workspace, to_gpu, to->coefs + first, from->coefs + first,
                             (end - first) * sizeof(coef), error);
}

static bool run_on(const htj2k_encoder *encoder, const struct side *side, uint32_t workspace,
                   const struct run *run, htj2k_error *error) {
    if (!side->backend->start(side->state, workspace, run, error))
        return false;
    statistics_tally(&encoder->device->encoding, side == &encoder->cpu ? TALLY_CPU : TALLY_GPU,
                     &encoder->plan, stage_mask(run->first, run->last), 1);
    return side->backend->wait(side->state, workspace, error);
}

static bool run_on_gpu(const htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
                       htj2k_error *error) {
    if (run->first != HTJ2K_STAGE_DEINTERLEAVE &&
        !move_input_of(encoder, workspace, run->first, true, error))
        return false;
    if (!run_on(encoder, &encoder->gpu, workspace, run, error))
        return false;
    return run->last == HTJ2K_STAGE_PACKETIZE ||
           move_input_of(encoder, workspace, run->last + 1, false, error);
}

static uint32_t code_stream_room(const htj2k_encoder *encoder, const struct run *run) {
    return min_u32(run->pictures->output.capacity,
                   max_stream_size(&encoder->plan, &run->params->budget));
}

static bool make_room_for_code_stream(struct encode_job *job, uint32_t room, htj2k_error *error) {
    if (room <= job->code_stream_room)
        return true;
    free(job->code_stream);
    job->code_stream = allocate(room, error);
    job->code_stream_room = job->code_stream ? room : 0;
    return job->code_stream;
}

/* The CPU writes into the job's own buffer, and the bytes and their number are then copied over. */
static bool run_on_cpu_for_cuda(const htj2k_encoder *encoder, uint32_t workspace,
                                const struct run *run, htj2k_error *error) {
    struct encode_job *job = encoder_job(encoder, workspace);
    const uint32_t room = code_stream_room(encoder, run);
    if (!make_room_for_code_stream(job, room, error))
        return false;

    struct picture *picture = run->pictures;
    const struct output output = picture->output;
    uint64_t size = 0;
    picture->output = (struct output){false, job->code_stream, room, &size};
    const bool coded = run_on(encoder, &encoder->cpu, workspace, run, error);
    picture->output = output;
    if (!coded || run_is_cancelled(run))
        return coded;

    const struct side gpu = encoder->gpu;
    if (size <= room &&
        !gpu.backend->copy(gpu.state, workspace, true, output.data, job->code_stream, size, error))
        return false;
    return !output.size ||
           gpu.backend->copy(gpu.state, workspace, true, output.size, &size, sizeof size, error);
}

static bool run_on_cpu(const htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
                       htj2k_error *error) {
    const struct side gpu = encoder->gpu;
    if (gpu.state && run->first == HTJ2K_STAGE_DEINTERLEAVE &&
        !gpu.backend->fetch_input(gpu.state, workspace, &run->pictures->input, error))
        return false;
    if (run->last == HTJ2K_STAGE_PACKETIZE && run->pictures->output.in_cuda)
        return run_on_cpu_for_cuda(encoder, workspace, run, error);
    return run_on(encoder, &encoder->cpu, workspace, run, error);
}

bool route_run(htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
               htj2k_error *error) {
    assert(run->count == 1);
    struct run stretch = *run;
    for (; stretch.first <= run->last && !run_is_cancelled(run); stretch.first = stretch.last + 1) {
        stretch.last = stretch_end(encoder->cpu_stages, stretch.first, run->last);
        const bool done = mask_has_stage(encoder->cpu_stages, stretch.first)
                              ? run_on_cpu(encoder, workspace, &stretch, error)
                              : run_on_gpu(encoder, workspace, &stretch, error);
        if (!done)
            return false;
    }
    return true;
}

/* ---- Jobs ---- */

static void run_job(void *context, uint32_t item) {
    struct encode_job *job = context;
    struct run one = job->run;
    one.count = 1;
    for (size_t i = 0; i < job->run.count; i++) {
        one.pictures = &job->run.pictures[i];
        if (!route_run(job->encoder, job->base.workspace, &one, &job->route_failure))
            return;
    }
}

bool route_start(struct encode_job *job, htj2k_error *error) {
    const struct side gpu = job->encoder->gpu;
    if (!gpu.backend->admit(gpu.state, job->base.workspace, &job->run, error))
        return false;
    job->route_failure.status = HTJ2K_OK;
    job->task =
        (struct task){.run = run_job, .context = job, .cancelled = job->run.cancelled, .items = 1};
    pool_start(job->encoder->router, &job->task);
    return true;
}

bool route_poll(const struct encode_job *job) {
    return pool_done(job->encoder->router, &job->task);
}

bool route_wait(const struct encode_job *job, htj2k_error *error) {
    pool_wait(job->encoder->router, &job->task);
    if (job->route_failure.status == HTJ2K_OK)
        return true;
    *error = job->route_failure;
    return false;
}

bool route_reserve(htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
                   htj2k_error *error) {
    struct encode_job *job = encoder_job(encoder, workspace);
    pool_wait(encoder->router, &job->task);
    if (mask_has_stage(encoder->cpu_stages, HTJ2K_STAGE_PACKETIZE) &&
        run->pictures->output.in_cuda &&
        !make_room_for_code_stream(job, code_stream_room(encoder, run), error))
        return false;
    return encoder->gpu.backend->reserve(encoder->gpu.state, workspace, run, encoder->cpu_stages,
                                         error);
}
