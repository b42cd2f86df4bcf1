/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nvJPEG2000's decoder. Each thread has two states, and parses for one while the other is on the
 * GPU. */
#include "tests/bench/decode_bench.h"
#include "tests/support/cuda_calls.h"

#include <nvjpeg2k.h>

#define NVJPEG2K(call) g_assert_cmpint(call, ==, NVJPEG2K_STATUS_SUCCESS)

struct slot {
    nvjpeg2kDecodeState_t state;
    nvjpeg2kStream_t parsed;
    CUstream stream;
    CUdeviceptr output;
};

struct worker {
    nvjpeg2kHandle_t handle;
    nvjpeg2kDecodeParams_t params;
    struct slot slots[2];
};

struct peer {
    const struct decode_trial *trial;
    __typeof__(cuStreamSynchronize) *synchronize; /* It is looked up outside the timing. */
    int count;
    struct worker workers[];
};

static void *open_peer(const struct decode_trial *trial, int parallel) {
    struct peer *peer = g_malloc0(sizeof *peer + parallel * sizeof *peer->workers);
    *peer = (struct peer){trial, cuda_symbol("cuStreamSynchronize"), parallel};
    for (struct worker *worker = peer->workers; worker < peer->workers + parallel; worker++) {
        NVJPEG2K(nvjpeg2kCreateSimple(&worker->handle));
        NVJPEG2K(nvjpeg2kDecodeParamsCreate(&worker->params));
        for (struct slot *slot = worker->slots; slot < worker->slots + 2; slot++) {
            NVJPEG2K(nvjpeg2kDecodeStateCreate(worker->handle, &slot->state));
            NVJPEG2K(nvjpeg2kStreamCreate(&slot->parsed));
            CUDA(cuStreamCreate, &slot->stream, CU_STREAM_NON_BLOCKING);
            CUDA(cuMemAlloc, &slot->output, trial->room->info.size);
        }
    }
    return peer;
}

/* With one thread there is one frame at a time, so that its time is that frame's latency. */
static void decode_one(void *state, int thread, int index) {
    const struct peer *peer = state;
    const struct worker *worker = &peer->workers[thread];
    const struct slot *slot = &worker->slots[peer->count > 1 ? index / peer->count % 2 : 0];
    const Picture *room = peer->trial->room;
    void *planes[3];
    size_t pitches[3];
    for (int c = 0; c < 3; c++) {
        const guint p = GST_VIDEO_FRAME_COMP_PLANE(room, c);
        planes[c] = (void *)(slot->output + room->info.offset[p]);
        pitches[c] = room->info.stride[p];
    }
    nvjpeg2kImage_t image = {
        planes, pitches, GST_VIDEO_FRAME_COMP_DEPTH(room, 0) > 8 ? NVJPEG2K_UINT16 : NVJPEG2K_UINT8,
        3};
    gsize size;
    const guint8 *data =
        g_bytes_get_data(peer->trial->streams->pdata[index % peer->trial->streams->len], &size);
    g_assert_cmpint(peer->synchronize(slot->stream), ==, CUDA_SUCCESS);
    NVJPEG2K(nvjpeg2kStreamParse(worker->handle, data, size, 0, 0, slot->parsed));
    NVJPEG2K(nvjpeg2kDecodeImage(worker->handle, slot->state, slot->parsed, worker->params, &image,
                                 slot->stream));
}

static void run(void *state, int frames) {
    const struct peer *peer = state;
    run_on_threads(state, peer->count, frames, decode_one);
    for (int i = 0; i < 2 * peer->count; i++)
        CUDA(cuStreamSynchronize, peer->workers[i / 2].slots[i % 2].stream);
}

static void fetch(void *state) {
    const struct peer *peer = state;
    const Picture *room = peer->trial->room;
    CUDA(cuMemcpyDtoH, room->data[0], peer->workers->slots->output, room->info.size);
}

static void close_peer(void *state) {
    struct peer *peer = state;
    for (struct worker *worker = peer->workers; worker < peer->workers + peer->count; worker++) {
        for (struct slot *slot = worker->slots; slot < worker->slots + 2; slot++) {
            NVJPEG2K(nvjpeg2kStreamDestroy(slot->parsed));
            NVJPEG2K(nvjpeg2kDecodeStateDestroy(slot->state));
            CUDA(cuStreamDestroy, slot->stream);
            CUDA(cuMemFree, slot->output);
        }
        NVJPEG2K(nvjpeg2kDecodeParamsDestroy(worker->params));
        NVJPEG2K(nvjpeg2kDestroy(worker->handle));
    }
    g_free(peer);
}

const struct decode_contender nvjpeg2000_decoder = {"nvjpeg2000", TRUE,  {1, 8, 16, 32}, open_peer,
                                                    run,          fetch, close_peer,     ANY_CODER};
