/* What contenders and measurements need from the machine. */
#include "bench.h"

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

double step_between(double finest, double coarsest, double coarseness) {
    return finest * pow(coarsest / finest, coarseness);
}

#ifdef HAVE_CUDA
#include "cuda_calls.h"

size_t gpu_memory_in_use(void) {
    size_t unused, total;
    CUDA(cuMemGetInfo, &unused, &total);
    return total - unused;
}

double link_bytes_per_second(void) {
    enum { SIZE = 32 << 20, COPIES = 50 };
    CUdeviceptr device;
    void *host;
    CUDA(cuMemAlloc, &device, SIZE);
    CUDA(cuMemHostAlloc, &host, SIZE, 0);
    CUDA(cuMemcpyDtoH, host, device, SIZE);
    g_autoptr(GTimer) timer = g_timer_new();
    for (int i = 0; i < COPIES; i++)
        CUDA(cuMemcpyDtoHAsync, host, device, SIZE, NULL);
    CUDA(cuStreamSynchronize, NULL);
    const double seconds = g_timer_elapsed(timer, NULL);
    CUDA(cuMemFreeHost, host);
    CUDA(cuMemFree, device);
    return (double)SIZE * COPIES / seconds;
}
#endif
