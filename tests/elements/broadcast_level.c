/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element warns of a broadcast level that receivers may not know. */
#include "tests/support/harness.h"

static void push_frame(Harness *harness, const Picture *picture) {
    harness_push_picture(harness, picture);
    g_bytes_unref(harness_pull_bytes(harness));
}

static void test_warns_above_5(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) picture = picture_new("v210", 48, 32, CONTENT_SMOOTH, random);
    g_autoptr(Harness) harness = harness_new_encoder(
        "block-coder=classic profile=broadcast bitrate=800000 async-depth=1", NULL);
    harness_set_picture_caps(harness, picture, "");
    push_frame(harness, picture);
    harness_expect_no_warning(harness);

    g_object_set(harness->element, "profile-level", 6, NULL);
    push_frame(harness, picture);
    harness_expect_warning(harness, "level 6");

    /* A new encoder at the same level is no news. */
    g_object_set(harness->element, "num-resolutions", 4, NULL);
    push_frame(harness, picture);
    harness_expect_no_warning(harness);
}

static void test_warns_of_automatic_level(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) picture = picture_new("v210", 48, 32, CONTENT_SMOOTH, random);
    g_autoptr(Harness) harness = harness_new_encoder(
        "block-coder=classic profile=broadcast bitrate=900000 async-depth=1", NULL);
    harness_set_picture_caps(harness, picture, "");
    push_frame(harness, picture);
    harness_expect_warning(harness, "level 6");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/broadcast-level/warns-above-5", test_warns_above_5);
    g_test_add_func("/broadcast-level/warns-of-automatic-level", test_warns_of_automatic_level);
    return g_test_run();
}
