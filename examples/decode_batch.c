/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes files of 8-bit RGB pictures as one batch, into the application's own GPU memory. Its
 * stream follows the decoder, so the host waits once, at the end.
 *
 *     cc decode_batch.c $(pkg-config --cflags --libs cudahtj2k) -I/usr/local/cuda/include -lcuda
 *     ./a.out first.j2c second.jph
 */
#include <cuda.h>
#include <htj2k_decoder.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FILES = 64, MOST_SIDE = 16384, PIXEL_SIZE = 4 };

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

/* The GPU reads the device's host memory without a copy. */
static void read_file(htj2k_picture *picture, htj2k_device *device, const char *path) {
    snprintf(error.message, sizeof error.message, "%s cannot be read", path);
    FILE *file = fopen(path, "rb");
    check(file && fseek(file, 0, SEEK_END) == 0);
    const long size = ftell(file);
    check(size > 0 && fseek(file, 0, SEEK_SET) == 0);
    void *data = htj2k_device_alloc_host(device, size, &error);
    check(data && fread(data, size, 1, file) == 1);
    fclose(file);
    picture->data = data;
    picture->size = size;
}

static void allocate_pixels(htj2k_picture *picture) {
    htj2k_header header = HTJ2K_HEADER_INIT;
    check(htj2k_probe(picture->data, picture->size, &header, &error));
    snprintf(error.message, sizeof error.message, "a picture is too large");
    check(header.width <= MOST_SIDE && header.height <= MOST_SIDE);
    CUdeviceptr pixels;
    check_cuda(cuMemAlloc(&pixels, (size_t)header.width * header.height * PIXEL_SIZE));
    picture->format = "RGBA";
    picture->memory = HTJ2K_MEMORY_CUDA;
    picture->planes[0] = (void *)(uintptr_t)pixels;
    picture->strides[0] = (ptrdiff_t)header.width * PIXEL_SIZE;
    picture->width = header.width;
    picture->height = header.height;
}

int main(int argc, char **argv) {
    const size_t count = argc - 1;
    snprintf(error.message, sizeof error.message, "give from 1 to %d files", MOST_FILES);
    check(count >= 1 && count <= MOST_FILES);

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
    htj2k_decoder *decoder = htj2k_decoder_open(device, options, &error);
    check(decoder);
    uint8_t(*last_pixels)[PIXEL_SIZE] = htj2k_device_alloc_host(device, count * PIXEL_SIZE, &error);
    check(last_pixels);

    htj2k_picture pictures[MOST_FILES];
    for (size_t i = 0; i < count; i++) {
        pictures[i] = (htj2k_picture)HTJ2K_PICTURE_INIT;
        read_file(&pictures[i], device, argv[i + 1]);
        allocate_pixels(&pictures[i]);
    }
    htj2k_job *job = htj2k_decoder_submit(decoder, pictures, count, &error);
    check(job && htj2k_job_order_before(job, stream, &error));

    /* The application's own kernels would stand where these copies do. */
    for (size_t i = 0; i < count; i++) {
        const CUdeviceptr end =
            (uintptr_t)pictures[i].planes[0] + pictures[i].height * pictures[i].strides[0];
        check_cuda(cuMemcpyDtoHAsync(last_pixels[i], end - PIXEL_SIZE, PIXEL_SIZE, stream));
    }
    check_cuda(cuStreamSynchronize(stream));

    /* A picture that cannot be decoded fails alone. */
    for (size_t i = 0; i < count; i++) {
        if (htj2k_job_result(job, i, NULL, &error))
            printf("%s is %ux%u, and its last pixel is %d %d %d\n", argv[i + 1], pictures[i].width,
                   pictures[i].height, last_pixels[i][0], last_pixels[i][1], last_pixels[i][2]);
        else
            printf("%s: %s\n", argv[i + 1], error.message);
    }

    htj2k_job_release(job);
    for (size_t i = 0; i < count; i++) {
        htj2k_device_free_host(device, (void *)pictures[i].data);
        cuMemFree((uintptr_t)pictures[i].planes[0]);
    }
    htj2k_device_free_host(device, last_pixels);
    htj2k_decoder_close(decoder);
    htj2k_device_close(device);
    htj2k_options_free(options);
    cuStreamDestroy(stream);
    cuDevicePrimaryCtxRelease(0);
    return 0;
}
