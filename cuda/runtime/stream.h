/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A CUDA stream of our own, its order among the caller's streams, and waits that give up after
 * `gpu-timeout`. One thread at a time may use a stream, and the GPU's context must be current. */
#pragma once

#include "cuda/runtime/gpu.h"

struct gpu_stream {
    struct gpu *gpu;
    CUstream handle;
    CUevent producer_ready, done, drained;
    atomic_uint waves;     /* The work now queued may take `gpu-timeout` so many times. */
    int64_t waiting_since; /* `done` was first found unreached at this time, unless it is 0. */
    int64_t idle_since;    /* The last wait for `done` ended at this time. */
    bool in_demand;        /* The work now queued came soon after that. */
    struct gpu_stream *next;
};

/* The stream must be zeroed beforehand, and closed even if opening fails. */
bool stream_open(struct gpu_stream *stream, struct gpu *gpu, htj2k_error *error);
void stream_close(struct gpu_stream *stream);

/* These two bracket work on the stream, as gpu_enter() and gpu_leave() do. After a failure they
 * leave nothing running, since that might use the caller's memory. Leaving gives `succeeded`. */
bool stream_enter(struct gpu_stream *stream, htj2k_error *error);
bool stream_leave(struct gpu_stream *stream, bool succeeded);

/* Makes the stream's later work wait for the work that is now queued on `producer`. */
bool stream_follow(struct gpu_stream *stream, CUstream producer, htj2k_error *error);

/* Marks the end of a job's work, for the three calls below. A large batch is not a hung GPU, so
 * each of the job's waves has the whole time limit. */
bool stream_mark_done(struct gpu_stream *stream, size_t waves, htj2k_error *error);

/* Tells whether stream_await_done() would return at once, with success or failure. */
bool stream_is_done(struct gpu_stream *stream);

/* Sleeps until the mark is reached. Waking takes a tenth of a frame's time, so a caller who has no
 * other work in flight may be `eager`, and then polls for a while first. */
bool stream_await_done(struct gpu_stream *stream, bool eager, htj2k_error *error);

/* Makes the later work of `consumer` wait for the mark. The host does not wait. */
bool stream_precede(struct gpu_stream *stream, CUstream consumer, htj2k_error *error);

/* Waits for all that is queued. It polls at first, so it suits short waits such as for a copy. */
bool stream_finish(struct gpu_stream *stream, htj2k_error *error);

/* Copies between device memory and any host memory after all that is queued, and waits. */
bool stream_copy(struct gpu_stream *stream, bool to_gpu, void *to, const void *from, size_t size,
                 htj2k_error *error);

/* Waits for the work that is now on all of the GPU's streams, and fails if the GPU no longer
 * answers. Call it before a driver call that waits for the GPU with no time limit, as freeing does.
 * Any thread may call it. */
bool streams_drain(struct gpu *gpu, htj2k_error *error);
