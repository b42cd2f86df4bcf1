/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/route.h"

#include "common/base/error.h"

#include <stdlib.h>

htj2k_stage stretch_end(uint32_t cpu_stages, htj2k_stage first, htj2k_stage last) {
    htj2k_stage end = first;
    while (end < last && (cpu_stages >> (end + 1) & 1) == (cpu_stages >> first & 1))
        end++;
    return end;
}

/* Moves what `stage` reads between the two sides' working memory. */
static bool move_input_of(const htj2k_encoder *encoder, uint32_t workspace, htj2k_stage stage,
                          bool to_gpu, htj2k_error *error) {
    const struct side gpu = encoder->gpu;
    const struct plan *plan = &encoder->plan;
    const struct work *host = encoder->cpu.backend->work(encoder->cpu.state, workspace),
                      *device = gpu.backend->work(gpu.state, workspace);
    const struct work *to = to_gpu ? device : host, *from = to_gpu ? host : device;
    if (stage == HTJ2K_STAGE_PACKETIZE)
        return gpu.backend->copy(gpu.state, workspace, to_gpu, to->blocks, from->blocks,
                                 plan->block_count * sizeof *to->blocks, error) &&
               gpu.backend->copy(gpu.state, workspace, to_gpu, to->slots, from->slots,
                                 (size_t)plan->slot_units * SLOT_UNIT, error);
    const bool planes = stage <= HTJ2K_STAGE_WAVELET || !plan->levels;
    const size_t first = planes ? 0 : plan->plane_coefs,
                 end = planes && plan->levels ? plan->plane_coefs : plan->coef_count;
    return gpu.backend->copy(gpu.state, workspace, to_gpu, to->coefs + first, from->coefs + first,
                             (end - first) * sizeof(coef), error);
}

static bool run_on(const htj2k_encoder *encoder, bool on_cpu, uint32_t workspace,
                   const struct run *run, htj2k_error *error) {
    const struct side side = on_cpu ? encoder->cpu : encoder->gpu;
    if (!side.backend->runner.start(side.state, workspace, run, error))
        return false;
    statistics_tally(&encoder->device->statistics, on_cpu ? TALLY_CPU : TALLY_GPU, &encoder->plan,
                     stage_mask(run->first, run->last), 1);
    return side.backend->runner.wait(side.state, workspace, error);
}

static bool run_on_gpu(const htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
                       htj2k_error *error) {
    return (run->first == HTJ2K_STAGE_DEINTERLEAVE ||
            move_input_of(encoder, workspace, run->first, true, error)) &&
           run_on(encoder, false, workspace, run, error) &&
           (run->last == HTJ2K_STAGE_PACKETIZE ||
            move_input_of(encoder, workspace, run->last + 1, false, error));
}

/* The CPU writes into the job's own buffer, and the bytes and their number are then copied over. */
static bool run_on_cpu_for_cuda(const htj2k_encoder *encoder, uint32_t workspace,
                                const struct run *run, htj2k_error *error) {
    htj2k_job *job = &encoder->jobs[workspace];
    const struct side gpu = encoder->gpu;
    struct picture *picture = run->pictures;
    const struct output output = picture->output;
    const uint32_t room =
        min_u32(output.capacity, max_stream_size(&encoder->plan, &run->params->budget));
    if (room > job->stream_room) {
        free(job->stream);
        job->stream = allocate(room, error);
        job->stream_room = job->stream ? room : 0;
    }
    uint64_t size = 0;
    picture->output = (struct output){false, job->stream, room, &size};
    const bool coded = room <= job->stream_room && run_on(encoder, true, workspace, run, error);
    picture->output = output;
    return coded &&
           (size > room ||
            gpu.backend->copy(gpu.state, workspace, true, output.data, job->stream, size, error)) &&
           (!output.size ||
            gpu.backend->copy(gpu.state, workspace, true, output.size, &size, sizeof size, error));
}

static bool run_on_cpu(const htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
                       htj2k_error *error) {
    const struct side gpu = encoder->gpu;
    if (gpu.state && run->first == HTJ2K_STAGE_DEINTERLEAVE &&
        !gpu.backend->fetch_input(gpu.state, workspace, &run->pictures->input, error))
        return false;
    return run->last == HTJ2K_STAGE_PACKETIZE && run->pictures->output.in_cuda
               ? run_on_cpu_for_cuda(encoder, workspace, run, error)
               : run_on(encoder, true, workspace, run, error);
}

bool route_run(htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
               htj2k_error *error) {
    struct run stretch = *run;
    for (; stretch.first <= run->last && !run_is_cancelled(run); stretch.first = stretch.last + 1) {
        stretch.last = stretch_end(encoder->cpu_stages, stretch.first, run->last);
        if (!(encoder->cpu_stages >> stretch.first & 1 ? run_on_cpu : run_on_gpu)(
                encoder, workspace, &stretch, error))
            return false;
    }
    return true;
}

static void run_job(void *context, uint32_t item) {
    htj2k_job *job = context;
    struct run one = job->run;
    for (one.count = 1; one.pictures < job->run.pictures + job->run.count; one.pictures++) {
        if (!route_run(job->encoder, job->workspace, &one, &job->failure))
            return;
    }
}

static bool start(void *state, uint32_t workspace, const struct run *run, htj2k_error *error) {
    const htj2k_encoder *encoder = state;
    htj2k_job *job = &encoder->jobs[workspace];
    if (!encoder->gpu.backend->admit(encoder->gpu.state, workspace, run, error))
        return false;
    job->task =
        (struct task){.run = run_job, .context = job, .cancelled = run->cancelled, .items = 1};
    pool_start(encoder->router, &job->task);
    return true;
}

static bool poll_job(void *state, uint32_t workspace) {
    const htj2k_encoder *encoder = state;
    return pool_done(encoder->router, &encoder->jobs[workspace].task);
}

/* run_job() has put any error where this one would go. */
static bool wait_for_job(void *state, uint32_t workspace, htj2k_error *error) {
    const htj2k_encoder *encoder = state;
    pool_wait(encoder->router, &encoder->jobs[workspace].task);
    return encoder->jobs[workspace].failure.status == HTJ2K_OK;
}

const struct runner split_runner = {start, poll_job, wait_for_job};
