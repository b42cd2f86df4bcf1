/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nvJPEG2000's two encoders, with a stream to each thread. */
#include "tests/bench/bench.h"
#include "tests/support/cuda_calls.h"

#include <nvjpeg2k.h>

#define NVJPEG2K(call) g_assert_cmpint(call, ==, NVJPEG2K_STATUS_SUCCESS)

struct worker {
    nvjpeg2kEncoder_t encoder;
    nvjpeg2kEncodeState_t state;
    nvjpeg2kEncodeParams_t params;
    CUstream stream;
    void *output;
    size_t size;
};

struct peer {
    const struct trial *trial;
    __typeof__(cuStreamSynchronize) *synchronize; /* It is looked up outside the timing. */
    int count;
    struct worker workers[];
};

static void open_worker(struct worker *worker, const struct trial *trial, double coarseness) {
    const gboolean rgb = GST_VIDEO_INFO_IS_RGB(&trial->picture->info),
                   lossy = trial->workload->bits_per_pixel > 0;
    const int classic = trial->workload->classic;
    nvjpeg2kImageComponentInfo_t components[3];
    for (int c = 0; c < 3; c++)
        components[c] = (nvjpeg2kImageComponentInfo_t){
            trial->image->at[c].width, trial->image->at[c].height, trial->image->at[c].depth, 0};
    nvjpeg2kEncodeConfig_t config = {.stream_type = NVJPEG2K_STREAM_J2K,
                                     .color_space =
                                         rgb ? NVJPEG2K_COLORSPACE_SRGB : NVJPEG2K_COLORSPACE_SYCC,
                                     .rsiz = classic ? 0 : NVJPEG2K_RSIZ_HT,
                                     .image_width = trial->workload->width,
                                     .image_height = trial->workload->height,
                                     .num_components = 3,
                                     .image_comp_info = components,
                                     .prog_order = NVJPEG2K_RPCL,
                                     .num_layers = 1,
                                     .mct_mode = rgb,
                                     .num_resolutions = 6,
                                     .code_block_w = classic ? classic : 64,
                                     .code_block_h = classic ? classic : 64,
                                     .encode_modes = classic ? 0 : NVJPEG2K_MODE_HT,
                                     .irreversible = lossy};
    NVJPEG2K(nvjpeg2kEncoderCreateSimple(&worker->encoder));
    NVJPEG2K(nvjpeg2kEncodeStateCreate(worker->encoder, &worker->state));
    NVJPEG2K(nvjpeg2kEncodeParamsCreate(&worker->params));
    NVJPEG2K(nvjpeg2kEncodeParamsSetEncodeConfig(worker->params, &config));
    if (lossy)
        NVJPEG2K(nvjpeg2kEncodeParamsSpecifyQuality(worker->params,
                                                    NVJPEG2K_QUALITY_TYPE_QUANTIZATION_STEP,
                                                    step_between(1e-5, 500, coarseness)));
    CUDA(cuStreamCreate, &worker->stream, CU_STREAM_NON_BLOCKING);
    CUDA(cuMemHostAlloc, &worker->output, 2 * trial->picture->info.size, 0);
}

static void *open_peer(const struct trial *trial, double coarseness, int parallel) {
    struct peer *peer = g_malloc0(sizeof *peer + parallel * sizeof *peer->workers);
    *peer = (struct peer){trial, cuda_symbol("cuStreamSynchronize"), parallel};
    for (int i = 0; i < parallel; i++)
        open_worker(&peer->workers[i], trial, coarseness);
    return peer;
}

static void encode_one(void *state, int thread, int index) {
    struct peer *peer = state;
    struct worker *worker = &peer->workers[thread];
    const htj2k_frame *frame = &peer->trial->on_device[index % peer->trial->inputs];
    void *planes[3];
    size_t pitches[3];
    for (int c = 0; c < 3; c++) {
        const guint p = GST_VIDEO_FRAME_COMP_PLANE(peer->trial->picture, c);
        planes[c] = (void *)frame->planes[p];
        pitches[c] = frame->strides[p];
    }
    const nvjpeg2kImage_t image = {
        planes, pitches, peer->trial->image->at[0].depth > 8 ? NVJPEG2K_UINT16 : NVJPEG2K_UINT8, 3};
    NVJPEG2K(
        nvjpeg2kEncode(worker->encoder, worker->state, worker->params, &image, worker->stream));
    NVJPEG2K(nvjpeg2kEncodeRetrieveBitstream(worker->encoder, worker->state, NULL, &worker->size,
                                             worker->stream));
    NVJPEG2K(nvjpeg2kEncodeRetrieveBitstream(worker->encoder, worker->state, worker->output,
                                             &worker->size, worker->stream));
    g_assert_cmpint(peer->synchronize(worker->stream), ==, CUDA_SUCCESS);
    g_atomic_pointer_add(peer->trial->bytes, (gssize)worker->size);
}

static void run(void *state, int frames) {
    run_on_threads(state, ((struct peer *)state)->count, frames, encode_one);
}

static GBytes *last_stream(void *state) {
    const struct worker *worker = ((struct peer *)state)->workers;
    return g_bytes_new(worker->output, worker->size);
}

static void close_peer(void *state) {
    struct peer *peer = state;
    for (struct worker *worker = peer->workers; worker < peer->workers + peer->count; worker++) {
        NVJPEG2K(nvjpeg2kEncodeParamsDestroy(worker->params));
        NVJPEG2K(nvjpeg2kEncodeStateDestroy(worker->state));
        NVJPEG2K(nvjpeg2kEncoderDestroy(worker->encoder));
        CUDA(cuStreamDestroy, worker->stream);
        CUDA(cuMemFreeHost, worker->output);
    }
    g_free(peer);
}

static char *describe(void) {
    return g_strdup_printf("nvJPEG2000 %d.%d.%d", NVJPEG2K_VER_MAJOR, NVJPEG2K_VER_MINOR,
                           NVJPEG2K_VER_PATCH);
}

const struct contender nvjpeg2000 = {"nvjpeg2000", TRUE,        {1, 4, 8, 16, 32}, open_peer,
                                     run,          last_stream, close_peer,        describe};
