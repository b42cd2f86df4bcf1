/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This project's two decoding back ends, through the public API and from one thread. */
#include "tests/bench/decode_bench.h"

#ifdef HAVE_CUDA
#include "tests/support/cuda_calls.h"
#endif

#define MOST_IN_FLIGHT 16
#define CPU_IN_FLIGHT 4

struct ours {
    const struct decode_trial *trial;
    htj2k_device *device;
    htj2k_decoder *decoder;
    int depth, batch;
    gboolean in_cuda;
    guint8 *outputs; /* There is room for a batch for each job in flight. */
};

static guint8 *output_at(const struct ours *ours, int job, int picture) {
    return ours->outputs +
           (gsize)(job % ours->depth * ours->batch + picture) * ours->trial->room->info.size;
}

static void *open_on(const char *backend, const struct decode_trial *trial, int depth) {
    g_autofree char *options = g_strdup_printf("async-depth=%d", depth);
    struct ours *ours = g_new0(struct ours, 1);
    ours->trial = trial;
    ours->depth = depth;
    ours->device = device_open(backend);
    ours->decoder = decoder_open(ours->device, options);
    ours->batch = trial->workload->coded.batched ? BATCH : 1;
    ours->in_cuda =
        htj2k_device_backend(ours->device) == HTJ2K_BACKEND_CUDA && !trial->workload->to_host;
    const gsize size = (gsize)depth * ours->batch * trial->room->info.size;
    if (!ours->in_cuda)
        ours->outputs = htj2k_device_alloc_host(ours->device, size, NULL);
#ifdef HAVE_CUDA
    else
        CUDA(cuMemAlloc, (CUdeviceptr *)&ours->outputs, size);
#endif
    g_assert_nonnull(ours->outputs);
    return ours;
}

static void *open_cuda(const struct decode_trial *trial, int parallel) {
    return open_on("backend=cuda", trial, parallel);
}

static void *open_cpu(const struct decode_trial *trial, int parallel) {
    g_autofree char *backend = g_strdup_printf("backend=cpu threads=%d", parallel);
    return open_on(backend, trial, MIN(parallel, CPU_IN_FLIGHT));
}

static htj2k_job *start_job(const struct ours *ours, int number) {
    const struct decode_trial *trial = ours->trial;
    htj2k_picture pictures[BATCH];
    for (int i = 0; i < ours->batch; i++) {
        pictures[i] = picture_for(
            trial->streams->pdata[(number * ours->batch + i) % trial->streams->len], trial->room);
        pictures[i].reduce = trial->workload->reduce;
        pictures[i].memory = ours->in_cuda ? HTJ2K_MEMORY_CUDA : HTJ2K_MEMORY_HOST;
        for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES(trial->room); p++)
            pictures[i].planes[p] = output_at(ours, number, i) + trial->room->info.offset[p];
    }
    return submit_pictures(ours->decoder, pictures, ours->batch);
}

static void run(void *state, int frames) {
    const struct ours *ours = state;
    htj2k_job *jobs[MOST_IN_FLIGHT] = {NULL};
    const int count = (frames + ours->batch - 1) / ours->batch;
    for (int i = 0; i < count + ours->depth; i++) {
        htj2k_job **job = &jobs[i % ours->depth];
        if (*job) {
            htj2k_error error;
            ASSERT_OK(htj2k_job_wait(*job, &error), error);
            htj2k_job_release(g_steal_pointer(job));
        }
        if (i < count)
            *job = start_job(ours, i);
    }
}

static void fetch(void *state) {
    const struct ours *ours = state;
    const Picture *room = ours->trial->room;
    if (!ours->in_cuda)
        memcpy(room->data[0], ours->outputs, room->info.size);
#ifdef HAVE_CUDA
    else
        CUDA(cuMemcpyDtoH, room->data[0], (CUdeviceptr)ours->outputs, room->info.size);
#endif
}

static void close_ours(void *state) {
    struct ours *ours = state;
    if (!ours->in_cuda)
        htj2k_device_free_host(ours->device, ours->outputs);
#ifdef HAVE_CUDA
    else
        CUDA(cuMemFree, (CUdeviceptr)ours->outputs);
#endif
    htj2k_decoder_close(ours->decoder);
    htj2k_device_close(ours->device);
    g_free(ours);
}

const struct decode_contender our_cuda_decoder = {
    "ours-cuda", TRUE, {1, 4, 8, MOST_IN_FLIGHT}, open_cuda, run, fetch, close_ours, ANY_CODER};
const struct decode_contender our_cpu_decoder = {"ours-cpu", FALSE, {1, EVERY_CORE}, open_cpu,
                                                 run,        fetch, close_ours,      ANY_CODER};
