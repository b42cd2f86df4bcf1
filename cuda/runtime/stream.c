/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The driver has no wait with a time limit, so these waits ask it again and again. With no limit,
 * they use the driver's own. */
#include "cuda/runtime/stream.h"

#include <time.h>

/* A wait polls without sleeping for so many microseconds if it is eager, or if it is for copies,
 * which the driver's own wait would poll for too. */
#define EAGER_POLLING 1000
#define COPY_POLLING 10000

/* A stream is in demand if its work was queued within so many microseconds of the last work's end.
 * Frames then come as fast as the GPU takes them, and a sleep would cost most of a frame's time. So
 * a wait polls for as long. */
#define DEMAND_POLLING 400

/* Each sleep is a share of the time waited so far, which bounds both the delay that it adds and the
 * number of wake-ups. Its limits are in microseconds, and Linux adds about 50 to each sleep. */
#define SLEEP_SHARE 32
#define SHORTEST_SLEEP 5
#define LONGEST_SLEEP 2000

static int64_t microseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void sleep_after(int64_t waited) {
    int64_t microseconds = SHORTEST_SLEEP + waited / SLEEP_SHARE;
    if (microseconds > LONGEST_SLEEP)
        microseconds = LONGEST_SLEEP;
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

/* Gives the GPU up if work that is still not done has been waited for too long. */
static void note_delay(const struct gpu_stream *stream, int64_t waited) {
    const int64_t limit = (int64_t)stream->gpu->timeout * 1000 * stream->waves;
    if (limit && waited > limit)
        stream->gpu->hung = true;
}

/* Waits for the event, or for the whole stream if that is NULL, and does not sleep for the first
 * `polling` microseconds. */
static bool wait_for(const struct gpu_stream *stream, CUevent event, int64_t polling,
                     htj2k_error *error) {
    const struct gpu *gpu = stream->gpu;
    const struct driver *cu = &gpu->cu;
    if (!gpu->timeout && !event)
        return CU(cu, error, cuStreamSynchronize, stream->handle);

    /* The clock is read before each query, so a pause of this process is not blamed on the GPU. */
    const int64_t start = microseconds_now();
    for (int64_t waited = 0; gpu_answers(gpu, error); waited = microseconds_now() - start) {
        const bool sleepy = waited >= polling;
        if (sleepy && !gpu->timeout)
            return CU(cu, error, cuEventSynchronize, event);
        const CUresult result = event ? cu->cuEventQuery(event) : cu->cuStreamQuery(stream->handle);
        if (result != CUDA_ERROR_NOT_READY)
            return driver_check(cu, result, event ? "cuEventQuery" : "cuStreamQuery", error);
        note_delay(stream, waited);
        if (sleepy)
            sleep_after(waited);
    }
    return false;
}

bool stream_open(struct gpu_stream *stream, struct gpu *gpu, htj2k_error *error) {
    const struct driver *cu = &gpu->cu;
    const unsigned sleeping = CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC;
    stream->gpu = gpu;
    stream->waves = 1;
    if (!CU(cu, error, cuStreamCreate, &stream->handle, CU_STREAM_NON_BLOCKING) ||
        !CU(cu, error, cuEventCreate, &stream->producer_ready, CU_EVENT_DISABLE_TIMING) ||
        !CU(cu, error, cuEventCreate, &stream->drained, CU_EVENT_DISABLE_TIMING) ||
        !CU(cu, error, cuEventCreate, &stream->done,
            gpu->timeout ? CU_EVENT_DISABLE_TIMING : sleeping))
        return false;
    pthread_mutex_lock(&gpu->lock);
    stream->next = gpu->streams;
    gpu->streams = stream;
    pthread_mutex_unlock(&gpu->lock);
    return true;
}

void stream_close(struct gpu_stream *stream) {
    struct gpu *gpu = stream->gpu;
    if (!gpu)
        return;
    pthread_mutex_lock(&gpu->lock);
    struct gpu_stream **link = &gpu->streams;
    while (*link && *link != stream)
        link = &(*link)->next;
    if (*link)
        *link = stream->next;
    pthread_mutex_unlock(&gpu->lock);

    gpu_destroy_event(gpu, stream->done);
    gpu_destroy_event(gpu, stream->drained);
    gpu_destroy_event(gpu, stream->producer_ready);
    if (stream->handle && !gpu->hung)
        gpu->cu.cuStreamDestroy(stream->handle);
}

bool stream_enter(struct gpu_stream *stream, htj2k_error *error) {
    if (gpu_enter(stream->gpu, error))
        return true;
    stream_finish(stream, NULL);
    return false;
}

bool stream_leave(struct gpu_stream *stream, bool succeeded) {
    if (!succeeded)
        stream_finish(stream, NULL);
    gpu_leave(stream->gpu);
    return succeeded;
}

bool stream_follow(struct gpu_stream *stream, CUstream producer, htj2k_error *error) {
    const struct driver *cu = &stream->gpu->cu;
    return CU(cu, error, cuEventRecord, stream->producer_ready, producer) &&
           CU(cu, error, cuStreamWaitEvent, stream->handle, stream->producer_ready, 0);
}

bool stream_mark_done(struct gpu_stream *stream, size_t waves, htj2k_error *error) {
    stream->waves = (unsigned)waves;
    stream->waiting_since = 0;
    stream->in_demand = microseconds_now() - stream->idle_since < DEMAND_POLLING;
    return CU(&stream->gpu->cu, error, cuEventRecord, stream->done, stream->handle);
}

bool stream_is_done(struct gpu_stream *stream) {
    const int64_t now = microseconds_now();
    if (stream->gpu->cu.cuEventQuery(stream->done) != CUDA_ERROR_NOT_READY)
        return true;
    if (!stream->waiting_since)
        stream->waiting_since = now;
    note_delay(stream, now - stream->waiting_since);
    return stream->gpu->hung;
}

bool stream_await_done(struct gpu_stream *stream, bool eager, htj2k_error *error) {
    const int64_t polling = stream->in_demand ? DEMAND_POLLING : 0;
    const bool done = wait_for(stream, stream->done, eager ? EAGER_POLLING : polling, error);
    stream->idle_since = microseconds_now();
    return done;
}

bool stream_precede(struct gpu_stream *stream, CUstream consumer, htj2k_error *error) {
    return CU(&stream->gpu->cu, error, cuStreamWaitEvent, consumer, stream->done, 0);
}

bool stream_finish(struct gpu_stream *stream, htj2k_error *error) {
    return wait_for(stream, NULL, COPY_POLLING, error);
}

/* With pageable memory the driver would wait for the stream itself, with no time limit. */
bool stream_copy(struct gpu_stream *stream, bool to_gpu, void *to, const void *from, size_t size,
                 htj2k_error *error) {
    const struct driver *cu = &stream->gpu->cu;
    if (!stream_finish(stream, error))
        return false;
    const bool queued =
        to_gpu ? CU(cu, error, cuMemcpyHtoDAsync, device_address(to), from, size, stream->handle)
               : CU(cu, error, cuMemcpyDtoHAsync, to, device_address(from), size, stream->handle);
    return queued && stream_finish(stream, error);
}

/* Other threads may keep a stream busy for ever, so the wait is for an event. */
bool streams_drain(struct gpu *gpu, htj2k_error *error) {
    if (!gpu->timeout)
        return true;
    pthread_mutex_lock(&gpu->lock);
    for (struct gpu_stream *stream = gpu->streams; stream && !gpu->hung; stream = stream->next) {
        if (gpu->cu.cuStreamQuery(stream->handle) == CUDA_ERROR_NOT_READY &&
            CU(&gpu->cu, NULL, cuEventRecord, stream->drained, stream->handle))
            wait_for(stream, stream->drained, 0, NULL);
    }
    pthread_mutex_unlock(&gpu->lock);
    return gpu_answers(gpu, error);
}
