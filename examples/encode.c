/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This uses the library alone. It codes a picture of ramps into a file, on a GPU if there is one.
 *
 *     cc encode.c $(pkg-config --cflags --libs cudahtj2k) -o encode
 *     ./encode [FILE.j2c [OPTION VALUE]...]        such as: ./encode ramps.j2c bits-per-pixel 1
 */
#include <htj2k.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 320, HEIGHT = 200 };

static htj2k_error error;

static void check(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

int main(int argc, char **argv) {
    static uint8_t pixels[HEIGHT][WIDTH][3];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            pixels[y][x][0] = (uint8_t)x;
            pixels[y][x][1] = (uint8_t)y;
            pixels[y][x][2] = (uint8_t)(x + y);
        }
    }

    htj2k_options *options = htj2k_options_new(&error);
    check(options);
    for (int i = 2; i < argc; i += 2)
        check(htj2k_options_set(options, argv[i], argv[i + 1], &error));
    htj2k_device *device = htj2k_device_open(options, NULL, &error);
    check(device);
    htj2k_encoder *encoder = htj2k_encoder_open(device, "RGB", WIDTH, HEIGHT, options, &error);
    check(encoder);

    htj2k_frame frame = HTJ2K_FRAME_INIT;
    frame.planes[0] = pixels;
    frame.strides[0] = sizeof pixels[0];
    frame.output_capacity = htj2k_encoder_max_size(encoder);
    frame.output = htj2k_device_alloc_host(device, frame.output_capacity, &error);
    check(frame.output);

    size_t size = 0;
    htj2k_job *job = htj2k_encoder_submit(encoder, &frame, 1, &error);
    check(job && htj2k_job_result(job, 0, &size, &error));
    htj2k_job_release(job);

    const char *path = argc > 1 ? argv[1] : "ramps.j2c";
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(frame.output, 1, size, file) != size || fclose(file) != 0) {
        perror(path);
        exit(1);
    }
    printf("%s: %zu bytes, by %s\n", path, size, htj2k_device_description(device));

    htj2k_device_free_host(device, frame.output);
    htj2k_encoder_close(encoder);
    htj2k_device_close(device);
    htj2k_options_free(options);
    return 0;
}
