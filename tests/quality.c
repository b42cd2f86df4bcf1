/* PSNR on photographs, against OpenJPH at the same number of bytes. */
#include "encode.h"
#include "peers.h"

#define MOST_DB_BELOW 0.05
#define LEAST_MEAN_LEAD_OF_BEST 0.2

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

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/quality/against-openjph", test_against_openjph);
    return g_test_run();
}
