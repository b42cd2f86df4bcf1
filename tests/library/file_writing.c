/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* JPH and JP2 files from the library, as jpylyzer, OpenJPEG and htj2k_probe() read them. */
#include "tests/support/decode.h"
#include "tests/support/jpylyzer.h"
#include "tests/support/peers.h"

#include <math.h>

enum { WIDTH = 20, HEIGHT = 12, MOST_COMPONENTS = 6, PROFILE_SIZE = 70000 };

#define DOTS_AN_INCH (1 / 0.0254)

static htj2k_device *device;

/* `kind` is the header's class, colour space and connection space. The profile has one tag. */
static guint8 *profile_new(const char *kind, const char *tag) {
    guint8 *profile = g_malloc0(PROFILE_SIZE);
    const guint32 numbers[][2] = {
        {0, PROFILE_SIZE}, {8, 0x02100000}, {128, 1}, {136, 144}, {140, PROFILE_SIZE - 144}};
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
        memcpy(profile + numbers[i][0], &(guint32){GUINT32_TO_BE(numbers[i][1])}, 4);
    const struct {
        gsize at;
        const char *text;
    } words[] = {{12, kind}, {36, "acsp"}, {132, tag}, {PROFILE_SIZE - 4, "last"}};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        memcpy(profile + words[i].at, words[i].text, strlen(words[i].text));
    return profile;
}

/* Codes the first components of `pixels`, and completes `file` for them. */
static GBytes *make_file(htj2k_samples samples, const char *text, const gint16 *pixels,
                         htj2k_file *file) {
    htj2k_error error;
    samples.struct_size = sizeof samples;
    samples.sample_bytes = sizeof *pixels;
    samples.layout = HTJ2K_LAYOUT_STACKED;
    g_autoptr(htj2k_options) options = options_from(text);
    g_autoptr(htj2k_encoder) encoder =
        htj2k_encoder_open_samples(device, &samples, WIDTH, HEIGHT, options, &error);
    ASSERT_OK(encoder && htj2k_encoder_describe_file(encoder, file, &error), error);
    const gsize start = htj2k_file_header_size(file, &error);
    ASSERT_OK(start, error);

    htj2k_frame frame = HTJ2K_FRAME_INIT;
    frame.planes[0] = pixels;
    frame.strides[0] = WIDTH * sizeof *pixels;
    frame.output_capacity = htj2k_encoder_max_size(encoder);
    guint8 *bytes = g_malloc(start + frame.output_capacity);
    frame.output = bytes + start;
    const gsize size = run_frame(encoder, &frame);
    g_assert_false(htj2k_file_write_header(file, size, bytes, start - 1, &error));
    g_assert_cmpint(error.status, ==, HTJ2K_ERROR_OUTPUT_SIZE);
    ASSERT_OK(htj2k_file_write_header(file, size, bytes, start, &error), error);
    return g_bytes_new_take(bytes, start + size);
}

static const struct {
    htj2k_samples samples;
    const char *options, *profile, *tag;
    htj2k_colour_space probed_space;
    const char *reported; /* jpylyzer says this. */
} cases[] = {
    {{.components = 1, .depth = 12, .is_signed = true, .colour_space = HTJ2K_COLOUR_GREY},
     "",
     NULL,
     NULL,
     HTJ2K_COLOUR_GREY,
     "<bPCSign>signed<"},
    {{.components = 2,
      .depth = 1,
      .colour_space = HTJ2K_COLOUR_GREY,
      .alpha = HTJ2K_ALPHA_PREMULTIPLIED},
     "block-coder=classic",
     "scnrGRAYXYZ ",
     "kTRC",
     HTJ2K_COLOUR_GREY,
     "<cTyp>premultiplied opacity<"},
    {{.components = 3, .depth = 15, .colour_space = HTJ2K_COLOUR_RGB},
     "block-coder=classic",
     "mntrRGB XYZ ",
     "rTRC",
     HTJ2K_COLOUR_RGB,
     "<meth>Restricted ICC<"},
    {{.components = 4, .depth = 8, .colour_space = HTJ2K_COLOUR_RGB, .alpha = HTJ2K_ALPHA_STRAIGHT},
     "",
     "mntrRGB XYZ ",
     "A2B0",
     HTJ2K_COLOUR_RGB,
     "<meth>Any ICC<"},
    {{.components = 4, .depth = 8},
     "",
     "prtrCMYKLab ",
     "A2B0",
     HTJ2K_COLOUR_OTHER,
     "<colourSpace>CMYK<"},
    {{.components = 4, .depth = 10, .colour_space = HTJ2K_COLOUR_RGB},
     "",
     NULL,
     NULL,
     HTJ2K_COLOUR_RGB,
     "<cTyp>not specified<"},
    {{.components = MOST_COMPONENTS, .depth = 9},
     "block-coder=classic",
     NULL,
     NULL,
     HTJ2K_COLOUR_GREY,
     "<unkC>yes<"},
};

static void test_files(void) {
    if (!have_jpylyzer())
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].reported);
        const htj2k_samples *samples = &cases[i].samples;
        gint16 pixels[MOST_COMPONENTS * WIDTH * HEIGHT];
        for (int n = 0; n < (int)G_N_ELEMENTS(pixels); n++)
            pixels[n] = (gint16)(n * 37 % (1 << samples->depth) -
                                 (samples->is_signed << (samples->depth - 1)));
        g_autofree guint8 *profile =
            cases[i].profile ? profile_new(cases[i].profile, cases[i].tag) : NULL;
        htj2k_file file = HTJ2K_FILE_INIT;
        file.icc_profile = profile;
        file.icc_size = profile ? PROFILE_SIZE : 0;
        file.x_resolution = 300 * DOTS_AN_INCH;
        file.y_resolution = 72 * DOTS_AN_INCH;
        g_autoptr(GBytes) bytes = make_file(*samples, cases[i].options, pixels, &file);

        g_autofree char *report = jpylyzer_report(bytes, *cases[i].options ? "jp2" : "jph");
        ASSERT_CONTAINS(report, cases[i].reported);
        ASSERT_CONTAINS(report, "<hResdInPixelsPerInch>300.0<");
        ASSERT_CONTAINS(report, "<vResdInPixelsPerInch>72.0<");

        struct stack stack;
        g_autoptr(Image) decoded = openjpeg_decode_stacked(bytes, &stack);
        g_assert_nonnull(decoded);
        g_assert_cmpint(stack.components, ==, samples->components);
        for (int n = 0; n < stack.components * WIDTH * HEIGHT; n++)
            g_assert_cmpint(decoded->at[0].samples[n], ==, pixels[n]);

        const htj2k_header header = probe(bytes, 1, NULL);
        g_assert_cmpint(header.colour_space, ==, cases[i].probed_space);
        g_assert_cmpint(header.alpha, ==, samples->alpha);
        g_assert_cmpmem(header.icc_profile, header.icc_size, profile, file.icc_size);
        g_assert_cmpfloat_with_epsilon(header.x_resolution, 150 * DOTS_AN_INCH, 1e-6);
        g_assert_cmpfloat_with_epsilon(header.y_resolution, 36 * DOTS_AN_INCH, 1e-6);
    }
}

static const htj2k_samples rgb = {.components = 3, .depth = 8, .colour_space = HTJ2K_COLOUR_RGB};
static const gint16 black[3 * WIDTH * HEIGHT];

static void test_resolutions(void) {
    static const double values[] = {
        0, 1e-30, 1.0 / 30, 2835, 100001, 3999999.9, 65535 * DOTS_AN_INCH, 1e30};
    for (gsize i = 0; i < G_N_ELEMENTS(values); i++) {
        htj2k_file file = HTJ2K_FILE_INIT;
        file.x_resolution = file.y_resolution = values[i];
        g_autoptr(GBytes) bytes = make_file(rgb, "", black, &file);
        g_assert_cmpfloat(fabs(probe(bytes, 0, NULL).x_resolution - values[i]), <=,
                          2e-5 * values[i]);
    }
}

static void test_profile_and_code_points(void) {
    g_autofree guint8 *profile = profile_new("mntrRGB XYZ ", "rTRC");
    htj2k_file file = HTJ2K_FILE_INIT;
    file.icc_profile = profile;
    file.icc_size = PROFILE_SIZE;
    file.has_code_points = true;
    file.primaries = 9;
    file.transfer = 16;
    g_autoptr(GBytes) bytes = make_file(rgb, "", black, &file);
    const htj2k_header header = probe(bytes, 0, NULL);
    g_assert_cmpuint(header.transfer, ==, 16);
    g_assert_cmpmem(header.icc_profile, header.icc_size, profile, PROFILE_SIZE);
}

static void assert_refused(const htj2k_file *file, const char *cause) {
    htj2k_error error;
    g_assert_cmpuint(htj2k_file_header_size(file, &error), ==, 0);
    ASSERT_CONTAINS(error.message, cause);
}

/* Changes one field of `good`. */
#define ASSERT_REFUSED_WITH(field, value, cause)                                                   \
    do {                                                                                           \
        htj2k_file bad = good;                                                                     \
        bad.field = (value);                                                                       \
        assert_refused(&bad, cause);                                                               \
    } while (0)

static void test_refusals(void) {
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, "RGB", WIDTH, HEIGHT, "block-coder=classic");
    g_autofree guint8 *plain = profile_new("mntrRGB XYZ ", "rTRC"),
                      *table = profile_new("mntrRGB XYZ ", "A2B0");
    g_autofree guint8 *grey = profile_new("mntrGRAYXYZ ", "kTRC"),
                      *lab = profile_new("spacLab Lab ", "A2B0");
    htj2k_file good = HTJ2K_FILE_INIT;
    good.icc_profile = plain;
    good.icc_size = PROFILE_SIZE;
    good.has_code_points = true;
    g_assert_true(htj2k_encoder_describe_file(encoder, &good, NULL));
    g_assert_cmpuint(htj2k_file_header_size(&good, NULL), >, PROFILE_SIZE);

    ASSERT_REFUSED_WITH(struct_size, 0, "HTJ2K_FILE_INIT");
    ASSERT_REFUSED_WITH(type, 2, "type");
    ASSERT_REFUSED_WITH(width, 0, "size");
    ASSERT_REFUSED_WITH(component, NULL, "list");
    ASSERT_REFUSED_WITH(component, (const htj2k_component_info[3]){0}, "bits");
    ASSERT_REFUSED_WITH(alpha, HTJ2K_ALPHA_STRAIGHT, "need 4 components");
    ASSERT_REFUSED_WITH(colour_space, HTJ2K_COLOUR_YCBCR, "not the picture's");
    ASSERT_REFUSED_WITH(icc_profile, NULL, "no ICC profile");
    ASSERT_REFUSED_WITH(icc_size, 131, "no ICC profile");
    ASSERT_REFUSED_WITH(icc_profile, grey, "GRAY");
    ASSERT_REFUSED_WITH(icc_profile, lab, "grey, RGB or CMYK");
    ASSERT_REFUSED_WITH(icc_profile, table, "JPH takes any");
    ASSERT_REFUSED_WITH(x_resolution, 100, "resolutions");
    ASSERT_REFUSED_WITH(y_resolution, (double)NAN, "resolutions");
    ASSERT_REFUSED_WITH(matrix, 256, "H.273");
    assert_refused(NULL, "htj2k_file");
    g_assert_false(htj2k_encoder_describe_file(NULL, &good, NULL));
    g_assert_false(htj2k_file_write_header(&good, 1, NULL, SIZE_MAX, NULL));
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    g_test_add_func("/file-writing/files", test_files);
    g_test_add_func("/file-writing/resolutions", test_resolutions);
    g_test_add_func("/file-writing/profile-and-code-points", test_profile_and_code_points);
    g_test_add_func("/file-writing/refusals", test_refusals);
    const int result = g_test_run();
    htj2k_device_close(device);
    return result;
}
