/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rate control in the element: budgets from the caps, live changes, refusals and tags. */
#include "tests/support/harness.h"
#include "tests/support/peers.h"

static gsize pull_size(Harness *harness) {
    g_autoptr(GBytes) stream = harness_pull_bytes(harness);
    return g_bytes_get_size(stream);
}

/* Takes the events so far. Gives the last nominal rate among them, and counts the caps. */
static guint take_events(Harness *harness, int *caps_count) {
    guint rate = 0, most = 0;
    *caps_count = 0;
    for (GstEvent *event; (event = gst_harness_try_pull_event(harness->pads));
         gst_event_unref(event)) {
        *caps_count += GST_EVENT_TYPE(event) == GST_EVENT_CAPS;
        if (GST_EVENT_TYPE(event) != GST_EVENT_TAG)
            continue;
        GstTagList *tags;
        gst_event_parse_tag(event, &tags);
        rate = most = 0;
        gst_tag_list_get_uint(tags, GST_TAG_NOMINAL_BITRATE, &rate);
        gst_tag_list_get_uint(tags, GST_TAG_MAXIMUM_BITRATE, &most);
        g_assert_cmpuint(rate, ==, most);
    }
    return rate;
}

/* At 25 frames a second, a kbit/s is 5 bytes. Boxes count, and a field has half. */
static void test_budgets(void) {
    static const struct {
        const char *properties, *input, *downstream;
        gsize size;
        guint rate;
    } cases[] = {
        {"bitrate=101", "", NULL, 505, 101000},
        {"bitrate=101", "", "image/x-j2c", 505, 101000},
        {"bitrate=101", "", "image/jph", 505, 101000},
        {"bitrate=101", "interlace-mode=interleaved", NULL, 505, 101000},
        {"bitrate=101 field-coding=fields", "interlace-mode=interleaved", NULL, 252, 101000},
        {"bits-per-pixel=4 bitrate=200", "", NULL, 805, 161000},
        {"bits-per-pixel=4 field-coding=fields", "interlace-mode=interleaved", NULL, 402, 161000},
        {"bitrate=20000", "", NULL, 100000, 20000000},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_autoptr(Picture) picture = picture_new("Y444", 46, 35, CONTENT_NOISE, random);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *properties = g_strconcat("rate-control=cbr ", cases[i].properties, NULL);
        g_autoptr(Harness) harness = harness_new_encoder(properties, cases[i].downstream);
        int caps_count;
        harness_set_picture_caps(harness, picture, cases[i].input);
        harness_push_picture(harness, picture);
        g_assert_cmpuint(pull_size(harness), ==, cases[i].size);
        if (strstr(properties, "fields"))
            g_assert_cmpuint(pull_size(harness), ==, cases[i].size);
        g_assert_cmpuint(take_events(harness, &caps_count), ==, cases[i].rate);
    }
}

static void test_live_changes(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    int caps_count;
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    g_object_set(harness->element, "bitrate", 80, NULL);
    harness_push_picture(harness, picture);
    harness_expect_like_library(harness, picture, "");
    harness_expect_like_library(harness, picture, "bitrate=80 frame-rate=25");
    harness_expect_caps(harness, "image/x-jpc-htj2k, reversible=false");
    g_assert_cmpuint(take_events(harness, &caps_count), ==, 80000);

    g_object_set(harness->element, "bitrate", 0, "bits-per-pixel", 3.0, NULL);
    harness_push_picture(harness, picture);
    gst_util_set_object_arg(G_OBJECT(harness->element), "rate-control", "cbr");
    g_object_set(harness->element, "bitrate", 10000, "bits-per-pixel", 0.0, NULL);
    harness_push_picture(harness, picture);
    harness_expect_like_library(harness, picture, "bits-per-pixel=3");
    g_assert_cmpuint(pull_size(harness), ==, 50000);
    g_assert_cmpuint(take_events(harness, &caps_count), ==, 10000000);
    g_assert_cmpint(caps_count, ==, 0);

    g_object_set(harness->element, "bitrate", 0, "quality", 70.0, NULL);
    harness_push_picture(harness, picture);
    harness_expect_like_library(harness, picture, "quality=70");
    g_assert_cmpuint(take_events(harness, &caps_count), ==, 0);
}

static void test_refusals(void) {
    static const char *const cases[][5] = {
        {"mode=reversible bitrate=500", "", NULL, "bitrate=500", "mode=reversible"},
        {"bits-per-pixel=2", "", "image/x-jpc, reversible=true", "bits-per-pixel=2",
         "reversible=true"},
        {"bitrate=500", "framerate=0/1", NULL, "bitrate=500", "needs a frame rate"},
        {"bitrate=20", "", NULL, "allows 100 bytes", "headers alone need 146"},
    };
    g_autoptr(Picture) picture = small_picture("I420", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new_encoder(cases[i][0], cases[i][2]);
        harness_set_picture_caps(harness, picture, cases[i][1]);
        g_assert_cmpint(harness_push_buffer(harness, buffer_of(picture)), ==,
                        GST_FLOW_NOT_NEGOTIATED);
        harness_expect_error(harness, cases[i][3], cases[i][4]);
    }
}

static void test_bad_values_while_playing(void) {
    static const struct {
        const char *properties, *name, *value, *warning, *options;
    } cases[] = {
        {"bitrate=80", "bitrate", "20", "allows 100 bytes", "bitrate=80 frame-rate=25"},
        {"", "bitrate", "20", "allows 100 bytes", ""},
        {"mode=reversible", "bits-per-pixel", "2", "conflicts with mode=reversible", ""},
        {"quality=60", "block-width", "48", "powers of two", "quality=60"},
    };
    g_autoptr(Picture) picture = small_picture("I420", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new_encoder(cases[i].properties, NULL);
        g_auto(GValue) before = G_VALUE_INIT;
        g_auto(GValue) after = G_VALUE_INIT;
        harness_set_picture_caps(harness, picture, "");
        harness_push_picture(harness, picture);
        g_object_get_property(G_OBJECT(harness->element), cases[i].name, &before);
        gst_util_set_object_arg(G_OBJECT(harness->element), cases[i].name, cases[i].value);
        harness_push_picture(harness, picture);
        harness_push_picture(harness, picture);
        for (int frame = 0; frame < 3; frame++)
            harness_expect_like_library(harness, picture, cases[i].options);
        g_object_get_property(G_OBJECT(harness->element), cases[i].name, &after);
        g_assert_cmpint(gst_value_compare(&before, &after), ==, GST_VALUE_EQUAL);

        g_autoptr(GstMessage) message =
            gst_bus_pop_filtered(harness->bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
        g_autoptr(GError) warning = NULL;
        gst_message_parse_warning(message, &warning, NULL);
        ASSERT_CONTAINS(warning->message, cases[i].warning);
        g_assert_null(gst_bus_pop_filtered(harness->bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR));
    }
}

/* Padding passes stock elements, and the bytes do not depend on the frames in flight. */
static void test_pipelines(void) {
#define SOURCE                                                                                     \
    "videotestsrc num-buffers=4 pattern=ball ! video/x-raw,format=I420,width=64,height=48 ! "      \
    "cudahtj2kenc backend=%s bitrate=2400 rate-control=cbr "
    g_autoptr(GPtrArray) direct =
        run_pipeline(SOURCE "async-depth=1 ! fakesink name=out", test_backend());
    g_autoptr(GPtrArray) sent = run_pipeline(
        SOURCE "! rtpj2kpay ! rtpj2kdepay ! jpeg2000parse ! fakesink name=out", test_backend());
    g_assert_cmpuint(direct->len, ==, 4);
    g_assert_cmpuint(sent->len, ==, 4);
    for (guint i = 0; i < 4; i++) {
        g_assert_cmpuint(g_bytes_get_size(direct->pdata[i]), ==, 10000);
        assert_same_bytes(sent->pdata[i], direct->pdata[i]);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/element-rate/budgets", test_budgets);
    g_test_add_func("/element-rate/live-changes", test_live_changes);
    g_test_add_func("/element-rate/refusals", test_refusals);
    g_test_add_func("/element-rate/bad-values-while-playing", test_bad_values_while_playing);
    g_test_add_func("/element-rate/pipelines", test_pipelines);
    return g_test_run();
}
