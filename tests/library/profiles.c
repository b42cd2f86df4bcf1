/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the profiles promise of a code-stream's header, read back from its bytes. */
#include "tests/support/encode.h"
#include "tests/support/peers.h"

enum { CAP = 0xFF50, COD = 0xFF52, QCD = 0xFF5C, QCC = 0xFF5D, SOT = 0xFF90 };

static htj2k_device *device;

struct header {
    int bound, levels;
    gboolean reversible, colour_transform;
    int needed_bound; /* No magnitude that the quantisation allows needs a larger one. */
};

/* The block coder refuses a magnitude that uses the top one of a band's Mb bit-planes. `at` is the
 * style byte of QCD or QCC. */
static void read_steps(struct header *header, const guint8 *at) {
    const int guard_bits = at[0] >> 5, size = header->reversible ? 1 : 2;
    for (int band = 0; band <= 3 * header->levels; band++) {
        const int bit_planes = guard_bits + (at[1 + size * band] >> 3) - 1;
        const int level = header->levels - MAX(band - 1, 0) / 3;
        const int allowance = header->reversible ? 0 : level - 1;
        header->needed_bound = MAX(header->needed_bound, bit_planes - 1 - allowance);
    }
}

static struct header header_of(GBytes *stream) {
    struct header header = {0};
    const guint8 *at = (const guint8 *)g_bytes_get_data(stream, NULL) + 2;
    for (; read_16(at) != SOT; at += 2 + read_16(at + 2)) {
        if (read_16(at) == CAP)
            header.bound = 8 + at[9] % 32;
        if (read_16(at) == COD) {
            header.colour_transform = at[8];
            header.levels = at[9];
            header.reversible = at[13];
        }
        if (read_16(at) == QCD || read_16(at) == QCC)
            read_steps(&header, at + (read_16(at) == QCD ? 4 : 5));
    }
    return header;
}

/* IMF allows six and seven levels only for pictures this wide. */
static int width_for(int levels) {
    return levels <= 5 ? 40 : (2048 << (levels - 6)) + 1;
}

static void check_imf_bound(const Picture *picture, int levels, const char *coding) {
    g_autofree char *options =
        g_strdup_printf("profile=imf num-resolutions=%d %s", levels + 1, coding);
    g_autoptr(GBytes) stream = encode(device, picture, options);
    const struct header header = header_of(stream);
    const int depth = (int)picture->info.finfo->depth[0];
    g_test_message("%s %s: B is %d", picture->info.finfo->name, options, header.bound);
    g_assert_cmpint(header.needed_bound, <=, header.bound);
    if (header.reversible)
        g_assert_cmpint(header.bound, ==, depth + 3 + header.colour_transform + (levels > 5));
    else
        g_assert_cmpint(header.bound, <=, depth + 1 + (header.colour_transform && depth > 10));
}

static void test_imf_bound(void) {
    static const char *const formats[] = {"GRAY8", "GRAY16_LE", "UYVY",     "v210",     "A422_10LE",
                                          "v216",  "RGBA",      "GBR_10LE", "GBR_12LE", "ARGB64"};
    static const char *const codings[] = {"mode=reversible",
                                          "quality=1",
                                          "quality=90 tune=visual",
                                          "quality=98 tune=visual",
                                          "quality=100",
                                          "quality=100 effort=best",
                                          "bits-per-pixel=8",
                                          "bits-per-pixel=100 tune=visual",
                                          "quality=100 bits-per-pixel=8"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize f = 0; f < G_N_ELEMENTS(formats); f++) {
        for (int levels = 1; levels <= 7; levels++) {
            g_autoptr(Picture) picture = picture_new(
                formats[f], width_for(levels), levels <= 5 ? 40 : 2, CONTENT_EXTREMES, random);
            for (gsize c = 0; c < G_N_ELEMENTS(codings); c++)
                check_imf_bound(picture, levels, codings[c]);
        }
    }
}

static void assert_near(Image *decoded, const Image *source, int tolerance) {
    g_assert_nonnull(decoded);
    g_assert_cmpint(image_difference(decoded, source), <=, tolerance);
    image_free(decoded);
}

static void test_imf_decodes(void) {
    static const struct {
        const char *format, *options;
        int levels, tolerance;
    } cases[] = {{"v210", "profile=imf quality=100", 5, 4},
                 {"GBR_12LE", "profile=imf bits-per-pixel=100", 5, 4},
                 {"ARGB64", "profile=imf num-resolutions=7", 6, 0}};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Picture) picture =
            picture_new(cases[i].format, width_for(cases[i].levels), 20, CONTENT_EXTREMES, random);
        g_autoptr(GBytes) stream = encode(device, picture, cases[i].options);
        g_autoptr(Image) source = image_of(picture);
        assert_near(openjpeg_decode(stream), source, cases[i].tolerance);
#ifdef HAVE_OPENJPH
        assert_near(openjph_decode(stream), source, cases[i].tolerance);
#endif
        if (ffmpeg_program())
            assert_near(ffmpeg_decode(ffmpeg_program(), stream, source), source,
                        cases[i].tolerance);
    }
}

/* Rates near the finest steps are where the profile's floor on steps could mislead the search. */
static void test_imf_fills_budget(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(Picture) picture = picture_new("v210", 384, 216, CONTENT_NOISE, random);
    for (int bits = 4; bits <= 20; bits += 4) {
        g_autofree char *options = g_strdup_printf("profile=imf bits-per-pixel=%d", bits);
        g_autoptr(GBytes) stream = encode(device, picture, options);
        const gsize budget = (gsize)384 * 216 * bits / 8;
        g_assert_cmpuint(g_bytes_get_size(stream), <=, budget);
        g_assert_cmpuint(g_bytes_get_size(stream), >=, budget - budget / 200);
    }
}

static void test_dicom_longer_side(void) {
    static const struct {
        int width, height, levels;
    } cases[] = {{2048, 3, 5}, {2049, 3, 6}, {3, 4097, 7}, {32768, 1, 9}};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Picture) picture =
            picture_new("GRAY16_LE", cases[i].width, cases[i].height, CONTENT_NOISE, random);
        g_autoptr(GBytes) stream = encode(device, picture, "profile=dicom-rpcl");
        g_assert_cmpint(header_of(stream).levels, ==, cases[i].levels);
        g_autoptr(Image) source = image_of(picture);
        assert_exact(stream, source);
    }

    htj2k_error error;
    g_autoptr(htj2k_options) too_few = options_from("profile=dicom-rpcl num-resolutions=2");
    g_assert_null(htj2k_encoder_open(device, "GRAY8", 130, 60, too_few, &error));
    ASSERT_CONTAINS(error.message, "raise num-resolutions");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    g_test_add_func("/profiles/imf-bound", test_imf_bound);
    g_test_add_func("/profiles/imf-decodes", test_imf_decodes);
    g_test_add_func("/profiles/imf-fills-budget", test_imf_fills_budget);
    g_test_add_func("/profiles/dicom-longer-side", test_dicom_longer_side);
    const int status = g_test_run();
    htj2k_device_close(device);
    return status;
}
