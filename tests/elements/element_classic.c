/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element with the classic coder: its caps, the broadcast level, and transport streams. */
#include "tests/support/harness.h"

#define CLASSIC "block-coder=classic "
#define BROADCAST CLASSIC "profile=broadcast "

/* The level stays when the rate falls, and a rate beyond it is turned down. */
static void check_level_holds(gboolean reopens) {
    static const int rates[] = {300000, 1000, 400001};
    g_autoptr(Picture) picture = small_picture("UYVY", 0);
    g_autoptr(Harness) harness = harness_new_encoder(BROADCAST "bitrate=300000", NULL);
    harness_set_picture_caps(harness, picture, "");
    for (gsize i = 0; i < G_N_ELEMENTS(rates); i++) {
        g_object_set(harness->element, "bitrate", rates[i], "async-depth", reopens ? 1 + (int)i : 4,
                     NULL);
        harness_push_picture(harness, picture);
        g_autoptr(GBytes) stream = harness_pull_bytes(harness);
        g_assert_cmphex(read_16((const guint8 *)g_bytes_get_data(stream, NULL) + 6), ==, 0x0104);
        harness_expect_caps(harness, "image/x-jpc, profile=(int)256, main-level=(uint)4");
    }
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(harness->bus, GST_MESSAGE_WARNING);
    g_autoptr(GError) warning = NULL;
    gst_message_parse_warning(message, &warning, NULL);
    ASSERT_CONTAINS(warning->message, "need profile-level=5, but the stream's is 4");
}

static void test_level_holds(void) {
    check_level_holds(FALSE);
    check_level_holds(TRUE);
}

/* A caps filter may choose the level, but may not put a false label on the stream. */
static void test_profile_downstream(void) {
    static const char *const clashes[][2] = {
        {"", "image/x-jpc, profile=256"},
        {CLASSIC, "image/x-jpc, main-level=(uint)4"},
        {BROADCAST, "image/x-jpc, main-level=(int)1"},
        {BROADCAST "profile-level=2", "image/x-jpc, main-level=(uint)4"},
    };
    g_autoptr(Picture) picture = small_picture("UYVY", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(clashes); i++) {
        g_autofree char *properties = g_strconcat(clashes[i][0], " bitrate=1000", NULL);
        g_autoptr(Harness) harness = harness_new_encoder(properties, clashes[i][1]);
        harness_set_picture_caps(harness, picture, "");
        harness_expect_error(harness, "does not take", "profile=broadcast");
    }
    g_autoptr(Harness) harness = harness_new_encoder(
        BROADCAST "bitrate=1000", "image/x-jpc, profile=256, main-level=(uint)5");
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    g_autoptr(GBytes) stream = harness_pull_bytes(harness);
    g_assert_cmphex(read_16((const guint8 *)g_bytes_get_data(stream, NULL) + 6), ==, 0x0105);
}

static void test_output_types(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_picture_caps(harness, picture, "");
    for (int i = 0; i < 3; i++) {
        gst_util_set_object_arg(G_OBJECT(harness->element), "block-coder",
                                i % 2 ? "ht" : "classic");
        harness_push_picture(harness, picture);
        harness_expect_like_library(harness, picture, i % 2 ? "" : CLASSIC);
        harness_expect_caps(harness, i % 2 ? "image/x-jpc-htj2k" : "image/x-jpc");
    }
    g_autoptr(GstCaps) offered =
        gst_pad_query_caps(GST_VIDEO_ENCODER_SRC_PAD(harness->element), NULL);
    g_autoptr(GstCaps) allowed = gst_caps_from_string(
        "image/x-jpc; image/x-j2c; image/jp2; video/x-qt-part; video/x-mp4-part");
    g_assert_cmpuint(gst_caps_get_size(offered), ==, 5);
    g_assert_true(gst_caps_is_subset(offered, allowed));

    g_autoptr(Harness) refusing = harness_new_encoder(CLASSIC, "image/x-jpc-htj2k");
    harness_set_picture_caps(refusing, picture, "");
    harness_expect_error(refusing, "block-coder=classic", "image/x-jpc-htj2k");
}

#define SOURCE                                                                                     \
    "videotestsrc num-buffers=3 horizontal-speed=5 ! video/x-raw, format=I422_10LE, width=64, "    \
    "height=38, framerate=25/1, colorimetry=bt709 ! "

static void test_transport_stream(void) {
    if (!have_element("mpegtsmux") || !have_element("avdec_jpeg2000"))
        return;
    g_autoptr(GPtrArray) raw = run_pipeline(SOURCE "fakesink name=out");
    g_autoptr(GPtrArray) decoded = run_pipeline(SOURCE "cudahtj2kenc backend=%s " CLASSIC
                                                       "! mpegtsmux ! tsdemux ! jpeg2000parse ! "
                                                       "avdec_jpeg2000 ! fakesink name=out",
                                                test_backend());
    g_assert_cmpuint(decoded->len, ==, raw->len);
    for (guint i = 0; i < raw->len; i++)
        assert_same_bytes(decoded->pdata[i], raw->pdata[i]);
}

static gboolean any_holds(const GPtrArray *packets, const char *bytes, gsize size) {
    for (guint i = 0; i < packets->len; i++) {
        if (memmem(g_bytes_get_data(packets->pdata[i], NULL), g_bytes_get_size(packets->pdata[i]),
                   bytes, size))
            return TRUE;
    }
    return FALSE;
}

/* H.222.0's J2K video descriptor starts with its tag, its length, the profile and the level; and
 * each frame's header has the level's 400 Mbit/s. */
static void test_level_reaches_descriptor(void) {
    static const char *const parsers[] = {"identity", "image/jp2 ! htj2kparse",
                                          "jpeg2000parse ! image/x-jpc ! htj2kparse",
                                          "rtpj2ksclpay ! rtpj2kscldepay"};
    if (!have_element("mpegtsmux"))
        return;
    for (gsize p = 0; p < G_N_ELEMENTS(parsers); p++) {
        g_autoptr(GPtrArray) packets =
            run_pipeline(SOURCE "cudahtj2kenc backend=%s " BROADCAST
                                "bitrate=300000 ! %s ! mpegtsmux ! fakesink name=out",
                         test_backend(), parsers[p]);
        g_assert_true(any_holds(packets, "\x32\x19\x01\x04", 4));
        g_assert_true(any_holds(packets, "brat\x17\xD7\x84\x00", 8));
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/classic/level-holds", test_level_holds);
    g_test_add_func("/classic/profile-downstream", test_profile_downstream);
    g_test_add_func("/classic/output-types", test_output_types);
    g_test_add_func("/classic/transport-stream", test_transport_stream);
    g_test_add_func("/classic/level-reaches-descriptor", test_level_reaches_descriptor);
    return g_test_run();
}
