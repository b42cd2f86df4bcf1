/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Coding a decoded picture again: at the same rate, at others, and with changes. */
#include "tests/support/generations.h"
#include "tests/support/peers.h"

#define WIDTH 384
#define HEIGHT 256

static struct chain_of_hops chain;
static htj2k_device *device;
static Picture *photograph;

static gboolean have_photograph(void) {
    if (!photograph)
        test_lacks("photographs, listed in HTJ2K_TEST_PHOTOS with colons between");
    return photograph != NULL;
}

static void test_same_rate(void) {
    static const char *const cases[][2] = {
        {"I422_10LE", "bits-per-pixel=1"},
        {"I422_10LE", "bits-per-pixel=4"},
        {"v210", "bits-per-pixel=2 effort=best rate-control=cbr"},
        {"I422_12LE", "bits-per-pixel=6 tune=visual"},
        {"I420", "bits-per-pixel=1.5 block-width=16 block-height=16 tile-width=200"},
        {"I422_10LE", "bits-per-pixel=1 quality=99 effort=best"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases) && have_photograph(); i++) {
        g_test_message("%s %s", cases[i][0], cases[i][1]);
        g_autoptr(Picture) picture = picture_convert(photograph, cases[i][0]);
        g_assert_cmpfloat(loss_over_generations(&chain, picture, cases[i][1], FALSE), <, 0.05);
    }
}

static void test_classic(void) {
    if (!have_photograph())
        return;
    g_autoptr(Picture) picture = picture_convert(photograph, "I422_10LE");
    g_assert_cmpfloat(
        loss_over_generations(&chain, picture, "bits-per-pixel=1 block-coder=classic", FALSE), <,
        0.15);
}

/* OpenJPEG may round a few samples the other way. Each field is a picture of its own. */
static void test_fields_through_openjpeg(void) {
    if (!have_photograph())
        return;
    g_autoptr(Picture) frame = picture_convert(photograph, "I422_10LE");
    g_autoptr(Image) whole = image_of(frame);
    g_autoptr(Image) original = image_field(whole, 1), last = image_field(whole, 1);
    double first = 0;
    for (int generation = 0; generation < 5; generation++) {
        g_autoptr(Picture) field = picture_of_image(last, "I422_10LE");
        g_autoptr(GBytes) stream = encode(chain.device, field, "bits-per-pixel=3");
        image_free(last);
        last = openjpeg_decode(stream);
        first = generation ? first : image_psnr(last, original);
    }
    g_assert_cmpfloat(image_psnr(last, original), >, first - 0.01);
}

static guint16 colour_bar(int component, int x, int y, gpointer unused) {
    static const guint8 bars[][3] = {{180, 128, 128}, {168, 44, 136}, {145, 147, 44}, {133, 63, 52},
                                     {63, 193, 204},  {51, 109, 212}, {28, 212, 120}};
    return bars[x * G_N_ELEMENTS(bars) / WIDTH % G_N_ELEMENTS(bars)][component % 3] << 8;
}

static void test_colour_bars(void) {
    g_autoptr(Picture) bars = picture_painted("I422_10LE", WIDTH, HEIGHT, colour_bar, NULL);
    g_assert_cmpfloat(loss_over_generations(&chain, bars, "bits-per-pixel=0.3", FALSE), <, 0.05);
}

static void test_logos(void) {
    if (!have_photograph())
        return;
    g_autoptr(Picture) picture = picture_convert(photograph, "I422_10LE");
    g_assert_cmpfloat(loss_over_generations(&chain, picture, "bits-per-pixel=2", TRUE), <, 0.3);
}

static double psnr_after_hop(const Picture *picture, const char *options, const Picture *original) {
    g_autoptr(Picture) decoded = hop(&chain, picture, options);
    return picture_psnr(decoded, original);
}

static void test_other_rates(void) {
    if (!have_photograph())
        return;
    g_autoptr(Picture) picture = picture_convert(photograph, "I422_10LE");
    g_autoptr(Picture) first = hop(&chain, picture, "bits-per-pixel=2");
    const double psnr = picture_psnr(first, picture);
    g_assert_cmpfloat(psnr_after_hop(first, "bits-per-pixel=2.2", picture), >, psnr - 0.01);
    g_assert_cmpfloat(psnr_after_hop(first, "bits-per-pixel=5 effort=best", picture), >,
                      psnr - 0.01);
    g_assert_cmpfloat(psnr_after_hop(first, "bits-per-pixel=1.9", picture), >,
                      psnr_after_hop(picture, "bits-per-pixel=1.9", picture) - 0.15);
    g_assert_cmpfloat(psnr_after_hop(first, "bits-per-pixel=1.5", picture), >,
                      psnr_after_hop(picture, "bits-per-pixel=1.5", picture) - 0.75);
}

/* With its last steps, a picture that has been coded before would leave most of this budget unused.
 */
static void assert_taken_as_fresh(const Picture *picture) {
    g_autoptr(GBytes) stream = encode(device, picture, "bits-per-pixel=2");
    g_assert_cmpuint(g_bytes_get_size(stream), >, 0.98 * WIDTH * HEIGHT * 2 / 8);
}

/* Noise in the finest band alone leaves the coarse bands, and so the probes, as they were. */
static void test_new_detail(void) {
    if (!have_photograph())
        return;
    g_autoptr(Picture) picture = picture_convert(photograph, "I422_10LE");
    g_autoptr(Picture) first = hop(&chain, picture, "bits-per-pixel=0.5");
    g_autoptr(Image) image = image_of(first);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            gint32 *sample = &image->at[0].samples[y * WIDTH + x];
            const int strength = (x / 16 * 7 + y / 16 * 3) % 5;
            *sample = CLAMP(*sample + ((x ^ y) & 1 ? strength : -strength), 0, 1023);
        }
    }
    g_autoptr(Picture) sharpened = picture_of_image(image, "I422_10LE");
    assert_taken_as_fresh(sharpened);
}

static guint16 faint_noise(int component, int x, int y, gpointer random) {
    return (124 + g_rand_boolean(random)) * 257;
}

/* Its LL band lies in the middle of some very coarse step. With this seed, that step's error is
 * small enough to pass for rounding. */
static void test_nearly_flat(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(Picture) picture = picture_painted("RGB", 1280, 720, faint_noise, random);
    g_autoptr(GBytes) stream = encode(device, picture, "bits-per-pixel=0.38");
    g_assert_cmpuint(g_bytes_get_size(stream), >, 0.99 * 1280 * 720 * 0.38 / 8);
}

/* The lower rates go through each lap of the trim, and then past what trimming can save. */
static void test_routes_and_decoders(void) {
    static const char *const ways[] = {"", "effort=best tile-width=100 plt=true",
                                       "quality=99 block-width=32 block-height=16 precincts=64x64"};
    static const int percents[] = {100, 96, 88, 72, 58, 30};
    if (!have_photograph())
        return;
    g_autoptr(Picture) picture = picture_repeat(photograph, "I422_10LE", 160, 120);
    for (gsize w = 0; w < G_N_ELEMENTS(ways); w++) {
        g_autofree char *opening = g_strconcat("bits-per-pixel=2 ", ways[w], NULL);
        g_autoptr(Picture) first = hop(&chain, picture, opening);
        for (gsize i = 0; i < G_N_ELEMENTS(percents); i++) {
            g_autofree char *options =
                g_strdup_printf("bits-per-pixel=%de-2 %s", 2 * percents[i], ways[w]);
            g_test_message("%s", options);
            g_autoptr(GBytes) stream = encode(device, first, options);
            g_autoptr(GBytes) from_cpu = encode(chain.device, first, options);
            assert_same_bytes(stream, from_cpu);
            const gsize budget = 2 * percents[i] * 160 * 120 / 800;
            g_assert_cmpuint(g_bytes_get_size(stream), <=, budget);
            g_assert_cmpuint(g_bytes_get_size(stream), >, 0.9 * budget);
            if (percents[i] == 72)
                assert_decoders_agree(stream);
        }
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_autoptr(htj2k_device) tested = test_device(), cpu = device_open("backend=cpu");
    g_autoptr(htj2k_decoder) decoder = decoder_open(cpu, "async-depth=1");
    g_auto(GStrv) paths = test_photographs();
    g_autoptr(Picture) loaded = *paths ? picture_load(*paths, WIDTH, HEIGHT) : NULL;
    chain = (struct chain_of_hops){cpu, decoder};
    device = tested;
    photograph = loaded;
    g_test_add_func("/generations/routes-and-decoders", test_routes_and_decoders);
    g_test_add_func("/generations/new-detail", test_new_detail);
    /* Every back end gives the same bytes, so the CPU alone is judged by its pictures. */
    if (g_str_equal(test_backend(), "cpu")) {
        g_test_add_func("/generations/same-rate", test_same_rate);
        g_test_add_func("/generations/classic", test_classic);
        g_test_add_func("/generations/fields-through-openjpeg", test_fields_through_openjpeg);
        g_test_add_func("/generations/colour-bars", test_colour_bars);
        g_test_add_func("/generations/nearly-flat", test_nearly_flat);
        g_test_add_func("/generations/logos", test_logos);
        g_test_add_func("/generations/other-rates", test_other_rates);
    }
    return g_test_run();
}
