/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This project's two back ends, through the public API and from one thread. */
#include "tests/bench/bench.h"

#define MOST_IN_FLIGHT 16
#define CPU_IN_FLIGHT 4

struct ours {
    const struct trial *trial;
    htj2k_device *device;
    htj2k_encoder *encoder;
    int depth, batch;
    guint8 *outputs[MOST_IN_FLIGHT];
    const void *last;
    size_t last_size;
};

static void *open_on(const char *backend, const struct trial *trial, double coarseness, int depth) {
    const struct workload *workload = trial->workload;
    g_autoptr(GString) options = g_string_new(NULL);
    g_string_printf(options, "async-depth=%d", depth);
    if (workload->classic)
        g_string_append_printf(options, " block-coder=classic block-width=%d block-height=%d",
                               workload->classic, workload->classic);
    if (workload->bits_per_pixel)
        g_string_append_printf(options, " quality=%.6f", quality_at(coarseness));
    if (workload->options)
        g_string_append_printf(options, " %s", workload->options);
    struct ours *ours = g_new0(struct ours, 1);
    ours->trial = trial;
    ours->depth = depth;
    ours->device = device_open(backend);
    ours->batch =
        workload->batched && htj2k_device_backend(ours->device) == HTJ2K_BACKEND_CUDA ? BATCH : 1;
    ours->encoder = encoder_open(ours->device, workload->format, workload->width, workload->height,
                                 options->str);
    for (int i = 0; i < depth; i++) {
        htj2k_error error;
        ours->outputs[i] = htj2k_device_alloc_host(
            ours->device, ours->batch * htj2k_encoder_max_size(ours->encoder), &error);
        ASSERT_OK(ours->outputs[i], error);
    }
    return ours;
}

static void *open_cuda(const struct trial *trial, double coarseness, int parallel) {
    return open_on("backend=cuda", trial, coarseness, parallel);
}

static void *open_cpu(const struct trial *trial, double coarseness, int parallel) {
    g_autofree char *backend = g_strdup_printf("backend=cpu threads=%d", parallel);
    return open_on(backend, trial, coarseness, MIN(parallel, CPU_IN_FLIGHT));
}

static htj2k_job *start_job(const struct ours *ours, int number) {
    const gboolean on_gpu = htj2k_device_backend(ours->device) == HTJ2K_BACKEND_CUDA;
    const size_t room = htj2k_encoder_max_size(ours->encoder);
    htj2k_frame frames[BATCH];
    for (int i = 0; i < ours->batch; i++) {
        frames[i] = on_gpu
                        ? ours->trial->on_device[(number * ours->batch + i) % ours->trial->inputs]
                        : frame_of(ours->trial->picture);
        frames[i].output = ours->outputs[number % ours->depth] + i * room;
        frames[i].output_capacity = room;
    }
    return submit(ours->encoder, frames, ours->batch);
}

/* The last size read is the first frame's. */
static void finish_job(struct ours *ours, htj2k_job *job) {
    for (int i = ours->batch - 1; i >= 0; i--) {
        htj2k_error error;
        ASSERT_OK(htj2k_job_result(job, i, &ours->last_size, &error), error);
        *ours->trial->bytes += (gssize)ours->last_size;
    }
    htj2k_job_release(job);
}

static void run(void *state, int frames) {
    struct ours *ours = state;
    htj2k_job *jobs[MOST_IN_FLIGHT] = {NULL};
    const int count = (frames + ours->batch - 1) / ours->batch;
    for (int i = 0; i < count + ours->depth; i++) {
        const int slot = i % ours->depth;
        if (jobs[slot]) {
            finish_job(ours, g_steal_pointer(&jobs[slot]));
            ours->last = ours->outputs[slot];
        }
        if (i < count)
            jobs[slot] = start_job(ours, i);
    }
}

static GBytes *last_stream(void *state) {
    const struct ours *ours = state;
    return g_bytes_new(ours->last, ours->last_size);
}

static void close_ours(void *state) {
    struct ours *ours = state;
    for (int i = 0; i < ours->depth; i++)
        htj2k_device_free_host(ours->device, ours->outputs[i]);
    htj2k_encoder_close(ours->encoder);
    htj2k_device_close(ours->device);
    g_free(ours);
}

static char *describe(const char *backend) {
    g_autoptr(htj2k_device) device = device_open(backend);
    return g_strdup(htj2k_device_description(device));
}

static char *describe_cuda(void) {
    return describe("backend=cuda");
}

static char *describe_cpu(void) {
    return describe("backend=cpu");
}

const struct contender ours_cuda = {"ours-cuda", TRUE,         {1, 4, 8, MOST_IN_FLIGHT},
                                    open_cuda,   run,          last_stream,
                                    close_ours,  describe_cuda};
const struct contender ours_cpu = {"ours-cpu", FALSE,       {1, EVERY_CORE}, open_cpu,
                                   run,        last_stream, close_ours,      describe_cpu};
