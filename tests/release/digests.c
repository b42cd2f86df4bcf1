/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints a hash of the code-stream for a spread of formats and options, using nothing but the
 * library. The lines are compared with the last release's, and between two processors. */
#include "htj2k.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 150, HEIGHT = 70, STRIDE = 8 * WIDTH };

static const char *const for_every_format[] = {
    "mode=reversible tile-width=77",        "quality=93 tune=visual",
    "bits-per-pixel=1.5 rate-control=cbr",  "bits-per-pixel=3 effort=best",
    "bits-per-pixel=2 block-coder=classic", NULL,
};

static const char *const for_some_formats[] = {
    "mode=auto",
    "mode=irreversible",
    "quality=30",
    "quality=100",
    "quality=90 bits-per-pixel=4",
    "bitrate=700 frame-rate=60000/1001 wrapper-bytes=100",
    "num-resolutions=1",
    "num-resolutions=10 quality=80",
    "block-width=4 block-height=1024",
    "block-width=128 block-height=32 quality=70",
    "progression-order=rlcp tile-width=33 tile-height=21 tlm=true",
    "progression-order=rpcl precincts=16x16,32x8 tile-parts=resolutions plt=true",
    "progression-order=pcrl precincts=32x32 tile-width=50 sop=true eph=true",
    "progression-order=cprl precincts=8x64 tile-parts=components tlm=true",
    "block-coder=classic",
    "block-coder=classic quality=85 block-width=32 block-height=32",
    "block-coder=classic profile=broadcast bitrate=500 frame-rate=25",
    "profile=imf",
    "profile=imf quality=85",
    "profile=imf bits-per-pixel=2",
    "profile=rfc9828 bits-per-pixel=2",
    NULL,
};

static htj2k_error error;

static void check(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

/* The text has the form "name=value name=value". */
static htj2k_options *options_from(const char *text) {
    htj2k_options *options = htj2k_options_new(&error);
    check(options);
    char name[32], value[32];
    for (int length; sscanf(text, " %31[^=]=%31s%n", name, value, &length) == 2; text += length)
        check(htj2k_options_set(options, name, value, &error));
    return options;
}

static void print_digest(htj2k_device *device, const char *format, const char *text,
                         const htj2k_frame *frame) {
    htj2k_options *options = options_from(text);
    htj2k_encoder *encoder = htj2k_encoder_open(device, format, WIDTH, HEIGHT, options, &error);
    check(encoder);
    size_t size = 0;
    htj2k_job *job = htj2k_encoder_submit(encoder, frame, 1, &error);
    check(job && htj2k_job_result(job, 0, &size, &error));
    uint64_t hash = 0xCBF29CE484222325; /* FNV-1a */
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)frame->output)[i]) * 0x100000001B3;
    printf("%s %s: %zu bytes, %016" PRIx64 "\n", format, text, size, hash);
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

    const char *backend = getenv("HTJ2K_TEST_BACKEND");
    htj2k_options *options = options_from("");
    check(htj2k_options_set(options, "backend", backend ? backend : "cpu", &error));
    htj2k_device *device = htj2k_device_open(options, NULL, &error);
    check(device);
    for (size_t i = 0; htj2k_format_at(i); i++) {
        for (const char *const *text = for_every_format; *text; text++)
            print_digest(device, htj2k_format_at(i), *text, &frame);
    }
    for (const char *const *text = for_some_formats; *text; text++) {
        print_digest(device, "I422_10LE", *text, &frame);
        print_digest(device, "RGBA", *text, &frame);
    }
    print_digest(device, "GRAY16_LE", "profile=dicom-rpcl", &frame);
    print_digest(device, "RGBA", "alpha=drop", &frame);
    htj2k_device_close(device);
    htj2k_options_free(options);
    return 0;
}
