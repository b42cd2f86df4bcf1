/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library, in short form. Options are written "name=value name=value". Failure ends the test.
 */
#pragma once

#include "htj2k.h"
#include "tests/support/image.h"
#include "tests/support/test_backend.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_options, htj2k_options_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_device, htj2k_device_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_encoder, htj2k_encoder_close)

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier): clang's, for gcc
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define UNDER_ASAN
#endif

/* A test that has waited for so many seconds takes it for a hang. */
#define PATIENCE 60

#define ASSERT_OK(call, error)                                                                     \
    do {                                                                                           \
        if (!(call))                                                                               \
            g_error("%s: %s", #call, (error).message);                                             \
    } while (0)

#define ASSERT_CONTAINS(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            g_error("\"%s\" lacks \"%s\"", text, part);                                            \
    } while (0)

/* Big-endian numbers at any address. GStreamer's macros for this upset UBSan. */
static inline guint read_16(const guint8 *at) {
    return at[0] << 8 | at[1];
}

static inline guint32 read_32(const guint8 *at) {
    return read_16(at) << 16 | read_16(at + 2);
}

/* Starts GLib's test framework and GStreamer. */
void test_init(int *argc, char ***argv);

/* Starts GStreamer alone. */
void test_init_fuzzer(void);

/* Skips the test for want of something. CI has everything, so in strict mode the test fails, unless
 * `what` matches one of the patterns in the environment's HTJ2K_TEST_EXCUSED. */
void test_lacks(const char *what);

/* Calls test_lacks() if GStreamer has no such element. NVIDIA's codecs are only ever skipped. */
gboolean have_element(const char *name);

/* The paths that the environment's HTJ2K_TEST_PHOTOS lists, with colons between. */
GStrv test_photographs(void);

htj2k_options *options_from(const char *text);
htj2k_device *device_open(const char *options);
htj2k_device *test_device(void); /* on the back end under test */
htj2k_encoder *encoder_open(htj2k_device *device, const char *format, int width, int height,
                            const char *options);

htj2k_frame frame_of(const Picture *picture);

htj2k_job *submit(htj2k_encoder *encoder, const htj2k_frame *frames, gsize count);

guint64 statistic(const htj2k_device *device, const char *name);

/* An operation's three counters. */
void assert_tallies(const htj2k_device *device, const char *operation, guint64 on_gpu,
                    guint64 on_cpu);

/* Codes a frame into its output, and gives the size. */
gsize run_frame(htj2k_encoder *encoder, const htj2k_frame *frame);

/* Gives the frame an output, and codes it. */
GBytes *encode_frame(htj2k_encoder *encoder, htj2k_frame frame);

GBytes *encode(htj2k_device *device, const Picture *picture, const char *options);

/* Asserts that OpenJPEG decodes exactly `expected`. */
void assert_exact(GBytes *stream, const Image *expected);

/* OpenJPEG decodes the picture's shape, less any alpha that was dropped; and its very samples if
 * the code-stream is reversible. */
void assert_decodes_to(GBytes *stream, const Image *source);

void assert_same_bytes(GBytes *a, GBytes *b);

/* These two count only the formats that the running GStreamer has too. */
const char *known_format_at(gsize index);
gsize format_count(void);

/* A seeded draw from all formats and code-stream options, with sides of up to `largest`. */
struct random_case {
    Picture *picture;
    char *options;
    gboolean reversible, classic;
    int levels, tile_width, tile_height;
};

struct random_case random_case_new(guint32 seed, int largest);
void random_case_clear(struct random_case *drawn);

/* `usual`, or the environment's HTJ2K_TEST_CASES for a longer or shorter run. */
guint32 case_count(guint32 usual);
