/* Prints a hash of the code-stream for every format under several options, using nothing but the
 * library, so that tests/aarch64 can compare two processors. */
#include "htj2k.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 150, HEIGHT = 70, STRIDE = 8 * WIDTH };

static const char *const cases[][4] = {
    {"mode", "reversible", "tile-width", "77"},        {"quality", "93", "tune", "visual"},
    {"bits-per-pixel", "1.5", "rate-control", "cbr"},  {"bits-per-pixel", "3", "effort", "best"},
    {"bits-per-pixel", "2", "block-coder", "classic"},
};

static htj2k_error error;

static void check(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void print_digest(htj2k_device *device, const char *format, const char *const values[4],
                         htj2k_frame *frame) {
    htj2k_options *options = htj2k_options_new(&error);
    check(options && htj2k_options_set(options, values[0], values[1], &error) &&
          htj2k_options_set(options, values[2], values[3], &error));
    htj2k_encoder *encoder = htj2k_encoder_open(device, format, WIDTH, HEIGHT, options, &error);
    check(encoder);
    size_t size = 0;
    htj2k_job *job = htj2k_encoder_submit(encoder, frame, 1, &error);
    check(job && htj2k_job_result(job, 0, &size, &error));
    uint64_t hash = 0xCBF29CE484222325; /* FNV-1a */
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)frame->output)[i]) * 0x100000001B3;
    printf("%s %s=%s: %zu bytes, %016" PRIx64 "\n", format, values[0], values[1], size, hash);
    htj2k_encoder_close(encoder);
    htj2k_options_free(options);
}

int main(void) {
    static uint8_t bytes[HEIGHT + HTJ2K_MAX_PLANES][STRIDE], output[1 << 20];
    uint32_t random = 1;
    for (size_t i = 0; i < sizeof bytes; i++) {
        random = random * 1664525 + 1013904223;
        bytes[i / STRIDE][i % STRIDE] =
            (uint8_t)(i / STRIDE + i % STRIDE / 9 + (random >> 24) % (1 + i % STRIDE / 4));
    }
    htj2k_frame frame = HTJ2K_FRAME_INIT;
    for (int p = 0; p < HTJ2K_MAX_PLANES; p++) {
        frame.planes[p] = bytes[p];
        frame.strides[p] = STRIDE;
    }
    frame.output = output;
    frame.output_capacity = sizeof output;

    htj2k_options *options = htj2k_options_new(&error);
    check(options && htj2k_options_set(options, "backend", "cpu", &error));
    htj2k_device *device = htj2k_device_open(options, NULL, &error);
    check(device);
    for (size_t i = 0; htj2k_format_at(i); i++) {
        for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
            print_digest(device, htj2k_format_at(i), cases[c], &frame);
    }
    htj2k_device_close(device);
    htj2k_options_free(options);
    return 0;
}
