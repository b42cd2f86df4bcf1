/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recording survives input caps that gain or change a detail. */
#include "tests/support/harness.h"

#define VIDEO "video/x-raw, format=I420, width=32, height=16, framerate=25/1"

static const char *const changes[][2] = {
    {"interlace-mode=progressive", "content-light-level=(string)1000:400"},
    {"content-light-level=(string)1000:400", "content-light-level=(string)600:200"},
    {"content-light-level=(string)1000:400", "interlace-mode=progressive"},
    {"interlace-mode=interleaved", "interlace-mode=interleaved, field-order=top-field-first"},
};

/* The input changes, and then changes back. */
static Harness *run_change(const char *const change[2], const char *downstream) {
    Harness *harness = harness_new_pipeline(
        "concat name=join ! cudahtj2kenc name=tested backend=cpu ! tee name=tee ! queue ! "
        "fakesink name=out tee. ! %s ! fakesink async=false "
        "videotestsrc num-buffers=3 ! " VIDEO ", %s ! join. "
        "videotestsrc num-buffers=3 ! " VIDEO ", %s ! join. "
        "videotestsrc num-buffers=3 ! " VIDEO ", %s ! join.",
        downstream, change[0], change[1], change[0]);
    harness_run(harness);
    g_assert_cmpuint(harness->errors->len, ==, 0);
    g_assert_cmpuint(harness->frames->len, ==, 9);
    return harness;
}

static void test_recording_goes_on(void) {
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_test_message("from %s to %s", changes[i][0], changes[i][1]);
        g_autoptr(Harness) harness = run_change(changes[i], "queue ! mxfmux");
        harness_expect_warning(harness, "in the middle of a file");
        harness_expect_no_warning(harness);
    }
}

static void test_details_pass_without_recording(void) {
    g_autoptr(Harness) harness = run_change(changes[1], "queue");
    harness_expect_no_warning(harness);
    for (int i = 0; i < 6; i++)
        gst_buffer_unref(harness_pull(harness));
    harness_expect_caps(harness, "image/x-jpc-htj2k, content-light-level=(string)600:200");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/recording-guard/recording-goes-on", test_recording_goes_on);
    g_test_add_func("/recording-guard/details-pass-without-recording",
                    test_details_pass_without_recording);
    return g_test_run();
}
