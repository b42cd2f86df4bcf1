/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The harness itself, around stock elements of each kind. */
#include "tests/support/harness.h"

static void test_chain_with_raw_output(void) {
    g_autoptr(Picture) picture = small_picture("NV12", 0);
    g_autoptr(Image) expected = image_of(picture);
    g_autoptr(Harness) harness = harness_new("queue ! videoconvert name=tested chroma-mode=none",
                                             NULL, "video/x-raw, format=I420");
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    g_autoptr(Image) image = harness_pull_image(harness);
    g_assert_cmpint(image_difference(image, expected), ==, 0);
    harness_expect_caps(harness, "video/x-raw, format=I420");
    g_assert_cmpstr(GST_OBJECT_NAME(harness->element), ==, "tested");
}

static void test_muxer_with_two_inputs(void) {
    g_autoptr(GBytes) first = g_bytes_new_static("first", 5);
    g_autoptr(GBytes) second = g_bytes_new_static("second", 6);
    g_autoptr(Harness) harness = harness_new("funnel", "text/x-raw", NULL);
    Harness *input = harness_add_input(harness, "sink_%u", "text/x-raw");
    harness_push_bytes(input, first);
    harness_push_bytes(harness, second);
    harness_expect_bytes(harness, first);
    harness_expect_bytes(harness, second);
    harness_expect_nothing(harness);
}

static void test_pipeline_output(void) {
    g_autoptr(Harness) harness =
        harness_new_pipeline("videotestsrc num-buffers=2 pattern=white ! video/x-raw, format=RGB, "
                             "width=5, height=3, framerate=25/1 ! fakesink name=out");
    harness_run(harness);
    g_autoptr(Image) image = harness_pull_image(harness);
    g_assert_cmpint(image->at[2].samples[5 * 3 - 1], ==, 255);
    g_autoptr(GstBuffer) buffer = harness_pull(harness);
    g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, FRAME_TIME);
    harness_expect_caps(harness, "video/x-raw, width=5");
    harness_expect_nothing(harness);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/harness/chain-with-raw-output", test_chain_with_raw_output);
    g_test_add_func("/harness/muxer-with-two-inputs", test_muxer_with_two_inputs);
    g_test_add_func("/harness/pipeline-output", test_pipeline_output);
    return g_test_run();
}
