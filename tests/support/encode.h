/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short forms of the library's calls. Options are written "name=value name=value", and a failure
 * ends the test. */
#pragma once

#include "htj2k.h"
#include "tests/support/image.h"
#include "tests/support/random_case.h"
#include "tests/support/test_backend.h"
#include "tests/support/testing.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_options, htj2k_options_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_device, htj2k_device_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_encoder, htj2k_encoder_close)

/* These read big-endian numbers at any address. GStreamer's macros for this upset UBSan. */
static inline guint read_16(const guint8 *at) {
    return at[0] << 8 | at[1];
}

static inline guint32 read_32(const guint8 *at) {
    return read_16(at) << 16 | read_16(at + 2);
}

htj2k_options *options_from(const char *text);
htj2k_device *device_open(const char *options);

/* Opens the back end under test. */
htj2k_device *test_device(void);

htj2k_encoder *encoder_open(htj2k_device *device, const char *format, int width, int height,
                            const char *options);

htj2k_frame frame_of(const Picture *picture);

htj2k_job *submit(htj2k_encoder *encoder, const htj2k_frame *frames, gsize count);

guint64 statistic(const htj2k_device *device, const char *name);

/* Asserts how often an operation was tried, and where it ran. */
void assert_tallies(const htj2k_device *device, const char *operation, guint64 on_gpu,
                    guint64 on_cpu);

/* Codes a frame into its output, and gives the size. */
gsize run_frame(htj2k_encoder *encoder, const htj2k_frame *frame);

/* Gives the frame an output, and codes it. */
GBytes *encode_frame(htj2k_encoder *encoder, htj2k_frame frame);

GBytes *encode(htj2k_device *device, const Picture *picture, const char *options);

/* Asserts that OpenJPEG decodes exactly `expected`. */
void assert_exact(GBytes *stream, const Image *expected);

/* Asserts that OpenJPEG decodes the source's shape, less any alpha that was dropped. If the
 * code-stream is reversible, the samples must be the same too. */
void assert_decodes_to(GBytes *stream, const Image *source);

/* Asserts that OpenJPH and FFmpeg decode what OpenJPEG does, but for rounding. */
void assert_decoders_agree(GBytes *stream);

void assert_same_bytes(GBytes *a, GBytes *b);
