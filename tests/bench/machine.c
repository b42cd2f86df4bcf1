/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What contenders and measurements need from the machine. */
#include "tests/bench/bench.h"

#include <math.h>

struct worker {
    void *state;
    int thread, threads, frames;
    void (*encode_one)(void *, int, int);
};

static gpointer work(gpointer data) {
    const struct worker *worker = data;
    for (int frame = worker->thread; frame < worker->frames; frame += worker->threads)
        worker->encode_one(worker->state, worker->thread, frame);
    return NULL;
}

void run_on_threads(void *state, int threads, int frames, void (*encode_one)(void *, int, int)) {
    g_autofree struct worker *workers = g_new(struct worker, threads);
    g_autofree GThread **running = g_new(GThread *, threads);
    for (int i = 0; i < threads; i++) {
        workers[i] = (struct worker){state, i, threads, frames, encode_one};
        running[i] = g_thread_new("peer", work, &workers[i]);
    }
    for (int i = 0; i < threads; i++)
        g_thread_join(running[i]);
}

double timed_rate(run_fn *run, void *state, int frames) {
    g_autoptr(GTimer) timer = g_timer_new();
    run(state, frames);
    return frames / g_timer_elapsed(timer, NULL);
}

double median_of(const double rates[ROUNDS]) {
    return MAX(MIN(rates[0], rates[1]), MIN(MAX(rates[0], rates[1]), rates[2]));
}

double frames_per_second(run_fn *run, void *state, int parallel, double seconds) {
    run(state, 2 * parallel);
    const double estimate = timed_rate(run, state, 2 * parallel);
    const int frames = parallel * MAX(2, (int)(estimate * seconds / parallel));
    double rates[ROUNDS];
    for (int i = 0; i < ROUNDS; i++)
        rates[i] = timed_rate(run, state, frames);
    return median_of(rates);
}

gboolean listed(const char *list, const char *name) {
    g_auto(GStrv) names = g_strsplit(list ? list : name, ",", 0);
    return g_strv_contains((const char *const *)names, name);
}

double step_between(double finest, double coarsest, double coarseness) {
    return finest * pow(coarsest / finest, coarseness);
}

#ifdef HAVE_CUDA
#include "tests/support/cuda_calls.h"

size_t gpu_memory_in_use(void) {
    size_t unused, total;
    CUDA(cuMemGetInfo, &unused, &total);
    return total - unused;
}

static double copy_bytes_per_second(gboolean up, gboolean pinned) {
    enum { SIZE = 32 << 20, COPIES = 48, SOURCES = 8 };
    CUdeviceptr device;
    guint8 *host;
    CUDA(cuMemAlloc, &device, SIZE);
    if (pinned)
        CUDA(cuMemHostAlloc, (void **)&host, (gsize)SOURCES * SIZE, 0);
    else
        host = memset(g_malloc((gsize)SOURCES * SIZE), 1, (gsize)SOURCES * SIZE);
    g_autoptr(GTimer) timer = g_timer_new();
    /* The copies before number 0 only warm up. */
    for (int i = -SOURCES; i < COPIES; i++) {
        guint8 *at = host + (gsize)(i + SOURCES) % SOURCES * SIZE;
        if (i == 0) {
            CUDA(cuStreamSynchronize, NULL);
            g_timer_start(timer);
        }
        if (up)
            CUDA(cuMemcpyHtoDAsync, device, at, SIZE, NULL);
        else
            CUDA(cuMemcpyDtoHAsync, at, device, SIZE, NULL);
    }
    CUDA(cuStreamSynchronize, NULL);
    const double seconds = g_timer_elapsed(timer, NULL);
    if (pinned)
        CUDA(cuMemFreeHost, host);
    else
        g_free(host);
    CUDA(cuMemFree, device);
    return (double)SIZE * COPIES / seconds;
}

double download_bytes_per_second(void) {
    return copy_bytes_per_second(FALSE, TRUE);
}

double upload_bytes_per_second(gboolean pinned) {
    return copy_bytes_per_second(TRUE, pinned);
}
#endif
