/* PSNR on photographs, against OpenJPH at the same number of bytes. */
#include "encode.h"
#include "peers.h"

#include <math.h>

#define MOST_DB_BELOW 0.05

#ifdef HAVE_OPENJPH

static GBytes *by_openjph(const Image *image, gboolean rgb, double step) {
    OpenjphEncoder *encoder = openjph_open(image, rgb, step);
    openjph_encode(encoder);
    GBytes *stream = openjph_last_stream(encoder);
    openjph_close(encoder);
    return stream;
}

static double psnr_of(GBytes *stream, const Image *image) {
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    return image_psnr(decoded, image);
}

/* At the finest step that needs no more than `size` bytes. */
static double openjph_psnr(const Image *image, gboolean rgb, gsize size) {
    double fine = 1e-4, coarse = 0.5;
    for (int i = 0; i < 14; i++) {
        const double step = sqrt(fine * coarse);
        g_autoptr(GBytes) stream = by_openjph(image, rgb, step);
        *(g_bytes_get_size(stream) > size ? &fine : &coarse) = step;
    }
    g_autoptr(GBytes) stream = by_openjph(image, rgb, coarse);
    g_assert_cmpfloat(g_bytes_get_size(stream), >, 0.995 * size);
    return psnr_of(stream, image);
}

static void compare(htj2k_device *device, const Picture *photograph, const char *format,
                    const char *options) {
    g_autoptr(Picture) picture = picture_convert(photograph, format);
    g_autoptr(Image) image = image_of(picture);
    g_autoptr(GBytes) stream = encode(device, picture, options);
    const double ours = psnr_of(stream, image);
    const double theirs =
        openjph_psnr(image, GST_VIDEO_INFO_IS_RGB(&picture->info), g_bytes_get_size(stream));
    g_test_message("%s %s: %zu bytes, %.3f dB, OpenJPH %.3f dB", format, options,
                   g_bytes_get_size(stream), ours, theirs);
    g_assert_cmpfloat(ours, >=, theirs - MOST_DB_BELOW);
}

static void test_against_openjph(void) {
    const char *list = g_getenv("HTJ2K_TEST_PHOTOS");
    if (!list || !*list) {
        test_lacks("photographs, listed in HTJ2K_TEST_PHOTOS with colons between");
        return;
    }
    g_autoptr(htj2k_device) device = device_open("backend=cpu");
    g_auto(GStrv) paths = g_strsplit(list, ":", 0);
    for (char **path = paths; *path; path++) {
        g_test_message("%s", *path);
        g_autoptr(Picture) photograph = picture_load(*path, 512, 512);
        g_assert_nonnull(photograph);
        compare(device, photograph, "I422_10LE", "quality=50");
        compare(device, photograph, "I420", "quality=95");
        compare(device, photograph, "RGB", "quality=85");
        compare(device, photograph, "GRAY8", "quality=70");
    }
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
