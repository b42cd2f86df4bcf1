/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the tests of cudahtj2kdec share. */
#pragma once

#include "tests/support/encode.h"
#include "tests/support/harness.h"

#define HT_CAPS "image/x-jpc-htj2k, framerate=25/1"

/* A picture, its samples and its lossless code-stream. */
typedef struct {
    Picture *picture;
    Image *image;
    GBytes *stream;
} Sample;

/* The seed decides the noise that fills it. */
Sample *sample_new(const char *format, int width, int height, guint32 seed);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

/* Codes the sample's even (0) or odd (1) rows. */
GBytes *sample_field(const Sample *sample, int parity);

GBytes *encode_on_cpu(const Picture *picture, const char *options);

/* Holds cudahtj2kdec, on the back end under test. */
Harness *decoder_new(const char *properties, const char *upstream, const char *downstream);

/* Pushes the bytes as the next frame. The element must take them. */
void push_stream(Harness *harness, GBytes *stream);

/* Waits for the next frame, which must have exactly these samples, and gives it. */
GstBuffer *pull_frame(Harness *harness, const Image *expected);
void expect_frame(Harness *harness, const Image *expected);
