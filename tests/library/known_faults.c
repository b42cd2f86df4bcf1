/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inputs on which other JPEG 2000 encoders have gone wrong. */
#include "tests/support/encode.h"
#include "tests/support/peers.h"

static htj2k_device *device;

static void assert_round_trip(const Picture *picture, const char *options) {
    g_test_message("%s %dx%d %s", picture->info.finfo->name, picture->info.width,
                   picture->info.height, options);
    g_autoptr(GBytes) stream = encode(device, picture, options);
    g_autoptr(Image) source = image_of(picture);
    assert_exact(stream, source);
    g_autofree char *classic_options = g_strconcat(options, " block-coder=classic", NULL);
    g_autoptr(GBytes) classic = encode(device, picture, classic_options);
    assert_exact(classic, source);
#ifdef HAVE_OPENJPH
    g_autoptr(Image) decoded = openjph_decode(stream);
    g_assert_nonnull(decoded);
    g_assert_cmpint(image_difference(decoded, source), ==, 0);
#endif
}

static void assert_noise_round_trip(const char *format, int width, int height,
                                    const char *options) {
    g_autoptr(GRand) random = g_rand_new_with_seed(width);
    g_autoptr(Picture) picture = picture_new(format, width, height, CONTENT_NOISE, random);
    assert_round_trip(picture, options);
}

struct starter {
    const Picture *picture;
    gint *waiting;
};

static gpointer start_with_the_others(gpointer data) {
    const struct starter *starter = data;
    g_atomic_int_add(starter->waiting, -1);
    while (g_atomic_int_get(starter->waiting))
        g_thread_yield();
    g_autoptr(htj2k_device) own = test_device();
    return encode(own, starter->picture, "");
}

/* This comes first, before anything else has used the library. */
static void test_first_use(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) picture = picture_new("RGB", 40, 30, CONTENT_NOISE, random);
    g_autoptr(Image) source = image_of(picture);
    GThread *threads[8];
    gint waiting = G_N_ELEMENTS(threads);
    struct starter starter = {picture, &waiting};
    for (gsize i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("starter", start_with_the_others, &starter);
    g_autoptr(GBytes) first = g_thread_join(threads[0]);
    assert_exact(first, source);
    for (gsize i = 1; i < G_N_ELEMENTS(threads); i++) {
        g_autoptr(GBytes) stream = g_thread_join(threads[i]);
        assert_same_bytes(stream, first);
    }
}

static guint16 noisy_ramp(int component, int x, int y, gpointer random) {
    return (guint16)(x * 511 + g_rand_int_range(random, 0, 64));
}

static void test_sixteen_bits(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Picture) picture = picture_painted("GRAY16_LE", 128, 16, noisy_ramp, random);
    assert_round_trip(picture, "");
}

/* They are masked off, so all ones are white. */
static void test_stray_bits(void) {
    static const char *const formats[] = {"I422_10LE", "P010_10LE", "GBR_12LE", "v210", "r210"};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(Picture) picture = picture_new(formats[i], 12, 6, CONTENT_BLACK, random);
        memset(picture->map[0].data, 0xFF, picture->info.size);
        g_autoptr(GBytes) stream = encode(device, picture, "num-resolutions=2");
        g_autoptr(Image) decoded = openjpeg_decode(stream);
        g_assert_nonnull(decoded);
        for (const struct image_component *c = decoded->at; c < decoded->at + 3; c++) {
            for (int n = 0; n < c->width * c->height; n++)
                g_assert_cmpint(c->samples[n], ==, i == 2 ? 4095 : 1023);
        }
    }
}

static void test_odd_sizes(void) {
    assert_noise_round_trip("RGB", 115, 25, "");
    assert_noise_round_trip("I420", 199, 135, "");
}

static GBytes *encode_with_padding(const Picture *picture, int filling) {
    htj2k_frame frame = frame_of(picture);
    guint8 *planes[HTJ2K_MAX_PLANES] = {NULL};
    for (guint p = 0; p < picture->info.finfo->n_planes; p++) {
        const gsize bytes = picture->info.stride[p], stride = bytes + 37,
                    rows = plane_rows(picture, p);
        planes[p] = memset(g_malloc((rows + 2) * stride), filling, (rows + 2) * stride);
        for (gsize y = 0; y < rows; y++)
            memcpy(planes[p] + (y + 1) * stride, (guint8 *)picture->data[p] + y * bytes, bytes);
        frame.planes[p] = planes[p] + stride;
        frame.strides[p] = (ptrdiff_t)stride;
    }
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, picture->info.finfo->name, picture->info.width, picture->info.height,
                     "async-depth=1 num-resolutions=2");
    GBytes *stream = encode_frame(encoder, frame);
    for (int p = 0; p < HTJ2K_MAX_PLANES; p++)
        g_free(planes[p]);
    return stream;
}

/* Rows of 48 pixels fill their strides in every format, so the padding follows at once. */
static void test_row_padding(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (gsize i = 0; known_format_at(i); i++) {
        g_autoptr(Picture) picture = picture_new(known_format_at(i), 48, 3, CONTENT_NOISE, random);
        g_autoptr(Image) source = image_of(picture);
        g_autoptr(GBytes) zeros = encode_with_padding(picture, 0x00);
        g_autoptr(GBytes) ones = encode_with_padding(picture, 0xFF);
        assert_same_bytes(zeros, ones);
        assert_exact(ones, source);
    }
}

static void test_empty_bands(void) {
    static const int sizes[][2] = {{1, 1}, {2, 2}, {3, 5}, {17, 17}};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        assert_noise_round_trip("I420", sizes[i][0], sizes[i][1], "");
        assert_noise_round_trip("RGB", sizes[i][0], sizes[i][1], "precincts=4x4");
    }
    assert_noise_round_trip("GRAY8", 200, 136, "tile-width=64 tile-height=64");
}

/* This has the longest main header too. */
static void test_most_levels(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(Picture) picture = picture_new("ARGB64", 600, 5, CONTENT_SMOOTH, random);
    g_autoptr(Image) source = image_of(picture);
    g_autoptr(GBytes) stream =
        encode(device, picture, "num-resolutions=10 quality=100 precincts=256x256");
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    g_assert_cmpint(image_difference(decoded, source), <=, 3);
}

/* The picture is one block, whose segment lies between EPH and EOC (T.814, 7.1.1). */
static void assert_legal_segment(GBytes *stream) {
    gsize size;
    const guint8 *at = g_bytes_get_data(stream, &size), *end = at + size - 2;
    while (read_16(at) != 0xFF93)
        at++;
    for (at += 2; read_16(at) != 0xFF92; at++)
        g_assert_cmphex(read_16(at), <, 0xFF90);
    at += 2;
    if (at == end)
        return;
    const int suffix = end[-1] << 4 | (end[-2] & 15);
    g_assert_cmpint(suffix, >=, 2);
    g_assert_cmpint(suffix, <=, MIN(end - at, 4079));
    g_assert_cmphex(end[-1], !=, 0xFF);
    if (end - at > suffix)
        g_assert_cmphex(end[-suffix - 1], !=, 0xFF);
    for (; at < end; at++)
        g_assert_cmphex(read_16(at), <, 0xFF90);
}

static void test_segment_ends(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, "GRAY8", 16, 16, "num-resolutions=1 eph=true");
    for (guint32 i = 0; i < case_count(on_emulator() ? 1000 : 10000); i++) {
        g_autoptr(Picture) picture = picture_new("GRAY8", 16, 16, i % CONTENT_BLACK, random);
        g_autoptr(GBytes) stream = encode_frame(encoder, frame_of(picture));
        g_autoptr(Image) source = image_of(picture);
        assert_legal_segment(stream);
        assert_exact(stream, source);
    }
}

static void test_progressions(void) {
    static const char *const orders[] = {"lrcp", "rlcp", "rpcl", "pcrl", "cprl"};
    for (gsize i = 0; i < G_N_ELEMENTS(orders); i++) {
        g_autofree char *options = g_strdup_printf(
            "progression-order=%s num-resolutions=3 precincts=4x8,8x8,16x8 tile-width=37",
            orders[i]);
        assert_noise_round_trip("I420", 61, 35, options);
    }
}

/* The headers leave 7 bytes of the hundred. */
static void test_tiny_budget(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, "GRAY8", 40, 20, "num-resolutions=1 bits-per-pixel=1");
    g_assert_cmpuint(htj2k_encoder_budget(encoder), ==, 100);
    for (enum content content = CONTENT_COUNT; content-- > 0;) {
        g_autoptr(Picture) picture = picture_new("GRAY8", 40, 20, content, random);
        g_autoptr(GBytes) stream = encode_frame(encoder, frame_of(picture));
        g_autoptr(Image) decoded = openjpeg_decode(stream);
        g_assert_cmpuint(g_bytes_get_size(stream), <=, 100);
        g_assert_nonnull(decoded);
    }
}

static void with_device(gconstpointer test) {
    device = test_device();
    ((GTestFunc)test)();
    htj2k_device_close(device);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/known-faults/first-use", test_first_use);
    g_test_add_data_func("/known-faults/sixteen-bits", test_sixteen_bits, with_device);
    g_test_add_data_func("/known-faults/stray-bits", test_stray_bits, with_device);
    g_test_add_data_func("/known-faults/odd-sizes", test_odd_sizes, with_device);
    g_test_add_data_func("/known-faults/row-padding", test_row_padding, with_device);
    g_test_add_data_func("/known-faults/empty-bands", test_empty_bands, with_device);
    g_test_add_data_func("/known-faults/most-levels", test_most_levels, with_device);
    g_test_add_data_func("/known-faults/segment-ends", test_segment_ends, with_device);
    g_test_add_data_func("/known-faults/progressions", test_progressions, with_device);
    g_test_add_data_func("/known-faults/tiny-budget", test_tiny_budget, with_device);
    return g_test_run();
}
