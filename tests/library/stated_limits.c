/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each stated limit, from just under and just over. The cases under them need `-m slow`, a minute
 * or two, and 20 GB. */
#include "tests/support/encode.h"

#include <sys/resource.h>

struct shape {
    const char *format;
    guint32 width, height;
    const char *options;
};

#define ONE_LEVEL_OF(more) "num-resolutions=1 " more

static const struct limit {
    const char *name, *text;
    struct shape under, over;
} limits[] = {
    {"width",
     "32769x2 picture is past the limit of 32768",
     {"GRAY8", 32768, 2, ""},
     {"GRAY8", 32769, 2, ""}},
    {"height",
     "2x32769 picture is past the limit of 32768",
     {"GRAY8", 2, 32768, ""},
     {"GRAY8", 2, 32769, ""}},
    {"pixels",
     "16385x16384 picture is past the limit of 268435456",
     {"ARGB64", 16384, 16384, ""},
     {"ARGB64", 16385, 16384, ""}},
    {"tiles",
     "65536 tiles of 1x1, past the limit of 65535",
     {"GRAY8", 255, 257, ONE_LEVEL_OF("tile-width=1 tile-height=1")},
     {"GRAY8", 256, 256, ONE_LEVEL_OF("tile-width=1 tile-height=1")}},
    {"blocks",
     "8193x8192 picture is past the limit of 4194304 code-blocks",
     {"GRAY8", 8192, 8192, ONE_LEVEL_OF("block-width=4 block-height=4")},
     {"GRAY8", 8193, 8192, ONE_LEVEL_OF("block-width=4 block-height=4")}},
    {"precincts",
     "4097x2048 picture is past the limit of 2097152 precincts",
     {"GRAY8", 4096, 2048, ONE_LEVEL_OF("precincts=2x2 plt=true")},
     {"GRAY8", 4097, 2048, ONE_LEVEL_OF("precincts=2x2 plt=true")}},
    {"coefficients",
     "past the limit of 4294967295 coefficients or code-stream bytes",
     {NULL, 0, 0, NULL},
     {"ARGB64", 16384, 16384, "tile-width=1 block-width=4 block-height=1024"}},
};

/* A second of processor time, and 2 GB of address space. */
static void test_over(gconstpointer data) {
    const struct limit *limit = data;
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
#ifndef UNDER_ASAN
    g_assert_cmpint(setrlimit(RLIMIT_AS, &(struct rlimit){2000000000, 2000000000}), ==, 0);
    g_assert_cmpint(setrlimit(RLIMIT_CPU, &(struct rlimit){1, 1}), ==, 0);
#endif
    g_autoptr(htj2k_device) device = device_open("backend=cpu");
    g_autoptr(htj2k_options) options = options_from(limit->over.options);
    htj2k_error error;
    g_assert_null(htj2k_encoder_open(device, limit->over.format, limit->over.width,
                                     limit->over.height, options, &error));
    ASSERT_CONTAINS(error.message, limit->text);
    g_assert_cmpint(error.status, ==, HTJ2K_ERROR_LIMIT);
}

/* OpenJPEG judges the CPU, and the CPU judges the GPU. */
static void test_under(gconstpointer data) {
    const struct shape *shape = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(htj2k_device) device = test_device();
    Picture *picture =
        picture_new(shape->format, (int)shape->width, (int)shape->height, CONTENT_NOISE, random);
    g_autoptr(GBytes) stream = encode(device, picture, shape->options);
    g_test_message("%zu bytes", g_bytes_get_size(stream));
    if (htj2k_device_backend(device) == HTJ2K_BACKEND_CUDA) {
        g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
        g_autoptr(GBytes) expected = encode(cpu, picture, shape->options);
        g_assert_true(g_bytes_equal(stream, expected));
        picture_free(picture);
        return;
    }
    g_autoptr(Image) source = image_of(picture);
    picture_free(picture);
    assert_exact(stream, source);
}

static void test_largest_batch(void) {
    enum { ROOM = 128 };
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "GRAY8", 1, 1, ONE_LEVEL_OF(""));
    g_autofree htj2k_frame *frames = g_new(htj2k_frame, HTJ2K_MAX_BATCH + 1);
    g_autofree guint8 *outputs = g_malloc0((gsize)ROOM * HTJ2K_MAX_BATCH);
    guint8 pixels[256];
    for (gsize i = 0; i < HTJ2K_MAX_BATCH; i++) {
        pixels[i % 256] = (guint8)i;
        frames[i] = (htj2k_frame)HTJ2K_FRAME_INIT;
        frames[i].planes[0] = &pixels[i % 256];
        frames[i].strides[0] = 1;
        frames[i].output = outputs + i * ROOM;
        frames[i].output_capacity = ROOM;
    }
    htj2k_error error;
    g_assert_null(htj2k_encoder_submit(encoder, frames, HTJ2K_MAX_BATCH + 1, &error));
    ASSERT_CONTAINS(error.message, "65537 frames is past the limit of 65536");
    htj2k_job *job = submit(encoder, frames, HTJ2K_MAX_BATCH);
    for (gsize i = 0; i < 256; i++) {
        size_t size;
        ASSERT_OK(htj2k_job_result(job, i, &size, &error), error);
        g_autoptr(GBytes) stream = g_bytes_new(outputs + i * ROOM, size);
        assert_exact(stream, &(Image){1, {{1, 1, 8, 0, 0, &(gint32){pixels[i]}}}});
    }
    const gsize period = (gsize)256 * ROOM;
    g_assert_true(memcmp(outputs, outputs + period, (gsize)ROOM * HTJ2K_MAX_BATCH - period) == 0);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (const struct limit *limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++) {
        g_autofree char *over = g_strconcat("/limits/over/", limit->name, NULL);
        g_autofree char *under = g_strconcat("/limits/under/", limit->name, NULL);
        g_test_add_data_func(over, limit, test_over);
        if (limit->under.format &&
            (g_test_slow() || limit->under.width * limit->under.height < 100000))
            g_test_add_data_func(under, &limit->under, test_under);
    }
    g_test_add_func("/limits/largest-batch", test_largest_batch);
    return g_test_run();
}
