/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element warns once if its files cannot state the video's colour. */
#include "tests/support/harness.h"

static const struct {
    const char *type, *format, *colorimetry;
    const char *claim; /* This is NULL where the file tells the truth. */
} cases[] = {
    {"image/jp2", "I420", "bt709", "sYCC"},      {"image/jp2", "Y444", "2:4:7:1", "sYCC"},
    {"image/jp2", "v210", "1:3:7:1", "sYCC"},    {"image/jp2", "I420", "1:4:7:1", NULL},
    {"image/jp2", "I420", "1:4:0:0", NULL},      {"image/jp2", "RGB", "sRGB", NULL},
    {"image/jp2", "RGB", "2:1:7:1", "sRGB"},     {"image/jp2", "r210", "1:1:14:1", "sRGB"},
    {"image/jp2", "r210", "1:1:7:7", "sRGB"},    {"image/jp2", "GRAY8", "1:4:0:0", NULL},
    {"image/jp2", "GRAY8", "2:4:0:0", "grey"},   {"image/jph", "GRAY16_LE", "1:4:14:0", "grey"},
    {"image/jph", "GRAY16_LE", "1:4:0:0", NULL}, {"image/jph", "v210", "bt2100-pq", NULL},
    {"image/x-jpc", "GRAY8", "2:4:0:0", NULL},
};

static void set_colour(Harness *harness, const Picture *picture, const char *colorimetry) {
    g_autofree char *field = g_strdup_printf("colorimetry=(string)%s", colorimetry);
    harness_set_picture_caps(harness, picture, field);
    harness_push_picture(harness, picture);
}

static void test_warns_once(void) {
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s %s %s", cases[i].type, cases[i].format, cases[i].colorimetry);
        g_autoptr(Picture) picture = small_picture(cases[i].format, 0);
        const gboolean classic = g_str_equal(cases[i].type, "image/jp2");
        g_autoptr(Harness) harness =
            harness_new_encoder(classic ? "block-coder=classic" : "", cases[i].type);
        set_colour(harness, picture, cases[i].colorimetry);
        if (cases[i].claim)
            harness_expect_warning(harness, cases[i].claim);
        g_object_set(harness->element, "num-resolutions", 2, NULL);
        harness_push_picture(harness, picture);
        harness_expect_no_warning(harness);
    }
}

static void test_warns_of_new_colour(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    g_autoptr(Harness) harness = harness_new_encoder("block-coder=classic", "image/jp2");
    set_colour(harness, picture, "bt709");
    harness_expect_warning(harness, "image/jph");
    set_colour(harness, picture, "bt2100-hlg");
    harness_expect_warning(harness, "bt2100-hlg");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/file-colour/warns-once", test_warns_once);
    g_test_add_func("/file-colour/warns-of-new-colour", test_warns_of_new_colour);
    return g_test_run();
}
