/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels write the CPU's bytes, on the emulator and on a GPU. */
#include "tests/support/cuda_calls.h"

static htj2k_device *cpu, *gpu;

static void assert_back_ends_agree(const Picture *picture, const char *options) {
    g_autoptr(GBytes) expected = encode(cpu, picture, options);
    g_autoptr(GBytes) stream = encode(gpu, picture, options);
    assert_same_bytes(stream, expected);
}

static void test_random(void) {
    for (guint32 seed = 0; seed < case_count(cuda_is_emulated() ? 140 : 5000); seed++) {
        struct random_case drawn = random_case_new(seed, cuda_is_emulated() ? 80 : 300);
        assert_back_ends_agree(drawn.picture, drawn.options);
        random_case_clear(&drawn);
    }
}

/* Several strips each way, and rows that start anywhere in a group of packed pixels. */
static void test_every_format(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize i = 0; known_format_at(i); i++) {
        g_test_message("%s", known_format_at(i));
        g_autoptr(Picture) picture =
            picture_new(known_format_at(i), 523, 19, CONTENT_NOISE, random);
        g_autoptr(GBytes) stream = encode(gpu, picture, "num-resolutions=3 tile-width=277");
        g_autoptr(Image) expected = image_of(picture);
        assert_exact(stream, expected);
    }
}

/* With no wavelet the content reaches the block coder as it is. */
static void test_block_shapes(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int width = 4; width <= 1024; width *= 2) {
        g_autofree char *options = g_strdup_printf(
            "num-resolutions=1 block-width=%d block-height=%d", width, 4096 / width);
        for (enum content content = 0; content < CONTENT_COUNT; content++) {
            g_test_message("content %d, %s", content, options);
            g_autoptr(Picture) picture = picture_new(content % 2 ? "GRAY8" : "GRAY16_LE", width + 3,
                                                     4096 / width + 1, content, random);
            assert_back_ends_agree(picture, options);
            g_autofree char *classic = g_strconcat(options, " block-coder=classic", NULL);
            if (content % 2 || !cuda_is_emulated())
                assert_back_ends_agree(picture, classic);
        }
    }
}

/* Tall strips, packet headers of many windows, and more packets than a warp has lanes. */
static void test_large(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(Picture) tall = picture_new("GRAY8", 5, 16500, CONTENT_SMOOTH, random);
    assert_back_ends_agree(tall, "quality=90 num-resolutions=2 block-width=4 block-height=1024");
    g_autoptr(Picture) square = picture_new("GRAY16_LE", 200, 200, CONTENT_IMPULSES, random);
    assert_back_ends_agree(square, "num-resolutions=2 block-width=4 block-height=4");
    assert_back_ends_agree(square, "precincts=16x16 num-resolutions=3 plt=true tlm=true");
}

/* Noise of black and white has so many bit-planes that its symbols take two sweeps. */
static void test_classic_sweeps(void) {
    static const char *const modes[] = {"", "quality=100", "bits-per-pixel=9"};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(Picture) picture = picture_new("GRAY8", 80, 64, CONTENT_EXTREMES, random);
    for (gsize i = 0; i < G_N_ELEMENTS(modes); i++) {
        g_autofree char *options =
            g_strconcat("block-coder=classic block-width=16 block-height=16 ", modes[i], NULL);
        assert_back_ends_agree(picture, options);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    cpu = device_open("backend=cpu");
    gpu = device_open("backend=cuda");
    g_test_add_func("/cuda-bytes/random", test_random);
    g_test_add_func("/cuda-bytes/every-format", test_every_format);
    g_test_add_func("/cuda-bytes/block-shapes", test_block_shapes);
    g_test_add_func("/cuda-bytes/large", test_large);
    g_test_add_func("/cuda-bytes/classic-sweeps", test_classic_sweeps);
    const int status = g_test_run();
    htj2k_device_close(gpu);
    htj2k_device_close(cpu);
    return status;
}
