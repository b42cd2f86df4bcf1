/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PSNR on photographs, against OpenJPH and OpenJPEG at equal bytes. */
#include "tests/support/encode.h"
#include "tests/support/peers.h"

#define MOST_DB_BELOW 0.05
#define LEAST_MEAN_LEAD_OF_BEST 0.26

#ifdef HAVE_OPENJPH

static double lead_over_openjph(htj2k_device *device, const Picture *photograph, const char *format,
                                const char *options) {
    g_autoptr(Picture) picture = picture_convert(photograph, format);
    g_autoptr(Image) image = image_of(picture);
    g_autoptr(GBytes) stream = encode(device, picture, options);
    const double ours = psnr_of(stream, image);
    const double theirs =
        openjph_psnr_at(image, GST_VIDEO_INFO_IS_RGB(&picture->info), g_bytes_get_size(stream));
    g_test_message("%s %s: %zu bytes, %.3f dB, OpenJPH %.3f dB", format, options,
                   g_bytes_get_size(stream), ours, theirs);
    return ours - theirs;
}

static void test_against_openjph(void) {
    static const char *const plain[][2] = {{"I422_10LE", "quality=50"},
                                           {"I420", "quality=95"},
                                           {"RGB", "quality=85"},
                                           {"GRAY8", "quality=70"},
                                           {"I422_10LE", "bits-per-pixel=1"},
                                           {"I422_10LE", "bits-per-pixel=2"}};
    static const char *const best[] = {"effort=best bits-per-pixel=1",
                                       "effort=best bits-per-pixel=2"};
    g_auto(GStrv) paths = test_photographs();
    if (!*paths) {
        test_lacks("photographs, listed in HTJ2K_TEST_PHOTOS with colons between");
        return;
    }
    g_autoptr(htj2k_device) device = device_open("backend=cpu");
    double sum = 0;
    for (char **path = paths; *path; path++) {
        g_test_message("%s", *path);
        g_autoptr(Picture) photograph = picture_load(*path, 512, 512);
        g_assert_nonnull(photograph);
        for (gsize i = 0; i < G_N_ELEMENTS(plain); i++)
            g_assert_cmpfloat(lead_over_openjph(device, photograph, plain[i][0], plain[i][1]), >=,
                              -MOST_DB_BELOW);
        for (gsize i = 0; i < G_N_ELEMENTS(best); i++) {
            const double lead = lead_over_openjph(device, photograph, "I422_10LE", best[i]);
            g_assert_cmpfloat(lead, >, 0);
            sum += lead;
        }
    }
    g_assert_cmpfloat(sum / g_strv_length(paths) / 2, >=, LEAST_MEAN_LEAD_OF_BEST);
}

#else

static void test_against_openjph(void) {
    test_lacks("OpenJPH 0.31");
}

#endif

static void test_against_openjpeg(void) {
    g_auto(GStrv) paths = test_photographs();
    if (!*paths)
        test_lacks("photographs, listed in HTJ2K_TEST_PHOTOS with colons between");
    g_autoptr(htj2k_device) device = device_open("backend=cpu");
    for (char **path = paths; *path; path++) {
        g_autoptr(Picture) photograph = picture_load(*path, 512, 512);
        g_autoptr(Picture) picture = picture_convert(photograph, "I422_10LE");
        g_autoptr(Image) image = image_of(picture);
        for (gsize bits = 0; bits <= 2; bits++) {
            g_autoptr(GBytes) theirs = openjpeg_encode(image, bits * 512 * 512 / 8);
            const gsize size = g_bytes_get_size(theirs);
            g_autofree char *options =
                g_strdup_printf("block-coder=classic frame-rate=125 bitrate=%zu", bits ? size : 0);
            g_autoptr(GBytes) ours = encode(device, picture, options);
            g_assert_cmpuint(g_bytes_get_size(ours), <=, size + size / 200);
            if (bits)
                g_assert_cmpfloat(psnr_of(ours, image), >=, psnr_of(theirs, image) - 0.1);
        }
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/quality/against-openjph", test_against_openjph);
    g_test_add_func("/quality/against-openjpeg", test_against_openjpeg);
    return g_test_run();
}
