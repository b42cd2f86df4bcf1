/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This batch stays on the GPU, in the application's own context and stream. The pixels arrive on
 * the stream, the encoder follows them, and the stream follows the encoder: the host waits once, at
 * the end.
 *
 *     cc device_batch.c $(pkg-config --cflags --libs cudahtj2k) -I/usr/local/cuda/include -lcuda
 */
#include <cuda.h>
#include <htj2k.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 8, SIDE = 64 };

static htj2k_error error;

static void check(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void check_cuda(CUresult result) {
    snprintf(error.message, sizeof error.message, "a CUDA call failed with error %d", result);
    check(result == CUDA_SUCCESS);
}

/* The application keeps this in pinned memory, and again on the GPU. */
struct batch {
    uint8_t pixels[FRAMES][SIDE][SIDE];
    uint64_t sizes[FRAMES];
};

int main(void) {
    CUcontext context;
    CUstream stream;
    check_cuda(cuInit(0));
    check_cuda(cuDevicePrimaryCtxRetain(&context, 0));
    check_cuda(cuCtxPushCurrent(context));
    check_cuda(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));

    htj2k_options *options = htj2k_options_new(&error);
    check(options && htj2k_options_set(options, "backend", "cuda", &error));
    htj2k_device *device = htj2k_device_open(options, context, &error);
    check(device);
    htj2k_encoder *encoder = htj2k_encoder_open(device, "GRAY8", SIDE, SIDE, options, &error);
    check(encoder);

    const size_t room = htj2k_encoder_max_size(encoder);
    struct batch *host;
    CUdeviceptr batch, outputs;
    check_cuda(cuMemHostAlloc((void **)&host, sizeof *host, 0));
    check_cuda(cuMemAlloc(&batch, sizeof *host));
    check_cuda(cuMemAlloc(&outputs, FRAMES * room));
    const CUdeviceptr sizes = batch + offsetof(struct batch, sizes);

    htj2k_frame frames[FRAMES];
    for (size_t i = 0; i < FRAMES; i++) {
        for (size_t at = 0; at < sizeof host->pixels[i]; at++)
            host->pixels[i][at / SIDE][at % SIDE] = (uint8_t)(i * (at / SIDE) * (at % SIDE));
        frames[i] = (htj2k_frame)HTJ2K_FRAME_INIT;
        frames[i].memory = frames[i].output_memory = HTJ2K_MEMORY_CUDA;
        frames[i].planes[0] = (void *)(uintptr_t)(batch + i * sizeof host->pixels[i]);
        frames[i].strides[0] = SIDE;
        frames[i].cuda_stream = stream;
        frames[i].output = (void *)(uintptr_t)(outputs + i * room);
        frames[i].output_capacity = room;
        frames[i].output_size = (uint64_t *)(uintptr_t)sizes + i;
    }

    /* The application's own kernels would stand where the two copies do. */
    check_cuda(cuMemcpyHtoDAsync(batch, host->pixels, sizeof host->pixels, stream));
    htj2k_job *job = htj2k_encoder_submit(encoder, frames, FRAMES, &error);
    check(job && htj2k_job_order_before(job, stream, &error));
    check_cuda(cuMemcpyDtoHAsync(host->sizes, sizes, sizeof host->sizes, stream));

    check_cuda(cuStreamSynchronize(stream));
    for (int i = 0; i < FRAMES; i++)
        printf("frame %d: %" PRIu64 " bytes\n", i, host->sizes[i]);
    check(htj2k_job_wait(job, &error));

    htj2k_job_release(job);
    htj2k_encoder_close(encoder);
    htj2k_device_close(device);
    htj2k_options_free(options);
    cuMemFree(outputs);
    cuMemFree(batch);
    cuMemFreeHost(host);
    cuStreamDestroy(stream);
    cuDevicePrimaryCtxRelease(0);
    return 0;
}
