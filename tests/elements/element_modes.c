/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element's properties, caps and negotiation. */
#include "tests/support/harness.h"
#include "tests/support/peers.h"

/* In COD, which follows SOC, SIZ and CAP. */
static gboolean uses_5_3(GBytes *stream) {
    const guint8 *bytes = g_bytes_get_data(stream, NULL);
    const guint8 *cod = bytes + 4 + read_16(bytes + 4) + 10;
    g_assert_cmphex(read_16(cod), ==, 0xFF52);
    return cod[13];
}

static void pull_in_mode(Harness *harness, const Picture *picture, gboolean reversible) {
    g_autoptr(GBytes) stream = harness_pull_bytes(harness);
    g_autoptr(Image) expected = image_of(picture);
    g_assert_cmpint(uses_5_3(stream), ==, reversible);
    if (reversible)
        assert_exact(stream, expected);
}

static void test_output_caps(void) {
    static const char *const cases[][3] = {
        {"I422_10LE", NULL,
         "image/x-jpc-htj2k, alignment=frame, sampling=YCbCr-4:2:2, colorspace=sYUV, "
         "num-components=3, reversible=true, width=46, height=34, framerate=25/1"},
        {"NV12", "image/x-jpc", "image/x-jpc, sampling=YCbCr-4:2:0"},
        {"I420", "image/x-jpc-htj2k, width=128; image/x-jpc", "image/x-jpc, width=46"},
        {"BGRx", NULL, "image/x-jpc-htj2k, sampling=RGB, colorspace=sRGB, num-components=3"},
        {"GRAY8", NULL, "image/x-jpc-htj2k, sampling=GRAYSCALE, colorspace=GRAY, num-components=1"},
        {"A420", NULL, "image/x-jpc-htj2k, sampling=YCbCrA-4:2:0:4, num-components=4"},
        {"AYUV", NULL, "image/x-jpc-htj2k, sampling=YCbCrA-4:4:4:4, num-components=4"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Picture) picture = small_picture(cases[i][0], 0);
        g_autoptr(Harness) harness = harness_new_encoder("", cases[i][1]);
        harness_set_picture_caps(harness, picture, "");
        harness_push_picture(harness, picture);
        harness_expect_like_library(harness, picture, "");
        harness_expect_caps(harness, cases[i][2]);
    }
}

static void test_mode_choice(void) {
    static const struct {
        const char *properties, *downstream, *options;
    } cases[] = {
        {"", NULL, "mode=reversible"},
        {"quality=60", NULL, "quality=60"},
        {"mode=irreversible", NULL, "quality=85"},
        {"", "image/x-jpc, reversible=false", "quality=85"},
        {"quality=40.5 tune=visual", "image/x-jpc, reversible=false", "quality=40.5 tune=visual"},
        {"quality=60", "image/x-jpc, reversible={ true, false }", "quality=60"},
        {"mode=reversible", "image/x-jpc, reversible=false; image/x-jpc", "mode=reversible"},
    };
    g_autoptr(Picture) picture = small_picture("I420", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new_encoder(cases[i].properties, cases[i].downstream);
        harness_set_picture_caps(harness, picture, "");
        harness_push_picture(harness, picture);
        harness_expect_like_library(harness, picture, cases[i].options);
        g_autofree char *caps = g_strdup_printf(
            "%s, reversible=%s", cases[i].downstream ? "image/x-jpc" : "image/x-jpc-htj2k",
            strstr(cases[i].options, "quality") ? "false" : "true");
        harness_expect_caps(harness, caps);
    }
}

static void test_explicit_mode_narrows(void) {
    g_autoptr(Harness) harness = harness_new_encoder("mode=irreversible", NULL);
    g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(harness->pads->sinkpad, NULL);
    g_autoptr(GstCaps) lossy = gst_caps_from_string(
        "image/x-jpc-htj2k, reversible=false; image/x-jpc, reversible=false; "
        "image/x-j2c, reversible=false; image/jph, reversible=false; "
        "video/x-qt-part, reversible=false; video/x-mp4-part, reversible=false");
    g_assert_true(gst_caps_is_subset(offered, lossy));
    g_assert_true(gst_structure_has_name(gst_caps_get_structure(offered, 0), "image/x-jpc-htj2k"));
    g_assert_true(gst_structure_has_name(gst_caps_get_structure(offered, 1), "image/x-jpc"));
}

static void test_refusals(void) {
    static const char *const cases[][4] = {
        {"mode=reversible quality=70", NULL, "quality=70", "mode=reversible"},
        {"quality=70", "image/x-jpc, reversible=true", "quality=70", "reversible=true"},
        {"mode=irreversible", "image/x-jpc, reversible=true", "mode=irreversible",
         "reversible=true"},
        {"quality=0.5", NULL, "from 1 to 100", "0.5"},
        {"block-width=48", NULL, "block-width=48", "powers of two"},
        {"profile=imf", NULL, "profile=imf", "4:2:0"},
        {"", "image/x-jpc, sampling=RGB", "YCbCr-4:2:0", "sampling=(string)RGB"},
    };
    g_autoptr(Picture) picture = small_picture("I420", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new_encoder(cases[i][0], cases[i][1]);
        harness_set_picture_caps(harness, picture, "");
        g_assert_cmpint(harness_push_buffer(harness, buffer_of(picture)), ==,
                        GST_FLOW_NOT_NEGOTIATED);
        harness_expect_error(harness, cases[i][2], cases[i][3]);
    }
}

static void test_too_large(void) {
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_caps(harness, "video/x-raw, format=GRAY8, width=32769, height=2");
    harness_expect_error(harness, "32769x2", "32768");
}

static void test_no_such_gpu(void) {
    g_autoptr(Harness) harness =
        harness_new_pipeline("cudahtj2kenc backend=cuda cuda-device-id=99 ! fakesink");
    g_assert_cmpint(gst_element_set_state(harness->pipeline, GST_STATE_PAUSED), ==,
                    GST_STATE_CHANGE_FAILURE);
    g_autoptr(htj2k_options) options = options_from("backend=cuda cuda-device-id=99");
    htj2k_error lack;
    g_assert_null(htj2k_device_open(options, NULL, &lack));
    harness_expect_error(harness, lack.message,
                         g_str_equal(test_backend(), "cuda") ? "cuda-device-id=99" : "");

    g_autoptr(GPtrArray) fallen_back =
        run_pipeline("videotestsrc num-buffers=1 ! video/x-raw,width=16,height=16 ! cudahtj2kenc "
                     "cuda-device-id=99 ! fakesink name=out");
    g_assert_cmpuint(fallen_back->len, ==, 1);
}

/* Each frame has the values that were set when it arrived, though earlier ones are in flight. */
static void test_live_changes(void) {
    g_autoptr(Picture) picture = small_picture("Y444", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    g_object_set(harness->element, "quality", 30.0, NULL);
    harness_push_picture(harness, picture);
    g_object_set(harness->element, "quality", 90.0, NULL);
    harness_push_picture(harness, picture);
    g_object_set(harness->element, "num-resolutions", 2, NULL);
    harness_push_picture(harness, picture);
    harness_expect_like_library(harness, picture, "");
    harness_expect_like_library(harness, picture, "quality=30");
    harness_expect_like_library(harness, picture, "quality=90");
    harness_expect_like_library(harness, picture, "quality=90 num-resolutions=2");
    harness_expect_caps(harness, "image/x-jpc-htj2k, reversible=false");

    g_object_set(harness->element, "quality", 0.0, NULL);
    harness_push_picture(harness, picture);
    pull_in_mode(harness, picture, TRUE);
    harness_expect_caps(harness, "image/x-jpc-htj2k, reversible=true");
}

/* Holds the first buffer in downstream's hands until `release` is given something. */
struct gate {
    GAsyncQueue *reached, *release;
};

static GstPadProbeReturn hold_at_gate(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    const struct gate *gate = data;
    g_async_queue_push(gate->reached, data);
    g_async_queue_pop(gate->release);
    return GST_PAD_PROBE_REMOVE;
}

/* Pushes three frames. While the first is being handed over, and the others are in flight,
 * `quality` is set and downstream changes its caps. */
static void change_downstream(Harness *harness, const Picture *picture, double quality,
                              const char *caps) {
    g_autoptr(GAsyncQueue) reached = g_async_queue_new();
    g_autoptr(GAsyncQueue) release = g_async_queue_new();
    struct gate gate = {reached, release};
    gst_pad_add_probe(harness->pads->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, hold_at_gate, &gate, NULL);
    harness_push_picture(harness, picture);
    g_async_queue_pop(reached);
    harness_push_picture(harness, picture);
    harness_push_picture(harness, picture);
    g_object_set(harness->element, "quality", quality, NULL);
    gst_harness_set_sink_caps_str(harness->pads, caps);
    g_async_queue_push(release, &gate);
    gst_buffer_unref(harness_pull(harness));
}

static void test_reconfigure(void) {
    g_autoptr(Picture) picture = small_picture("RGB", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", "image/x-jpc");
    harness_set_picture_caps(harness, picture, "");
    change_downstream(harness, picture, 0, "image/x-jpc, reversible=false");
    pull_in_mode(harness, picture, FALSE);
    pull_in_mode(harness, picture, FALSE);
    harness_expect_caps(harness, "image/x-jpc, reversible=false");
}

static void test_reconfigure_with_property(void) {
    g_autoptr(Picture) picture = small_picture("RGB", 0);
    g_autoptr(Harness) harness = harness_new_encoder("quality=50", "image/x-jpc");
    harness_set_picture_caps(harness, picture, "");
    change_downstream(harness, picture, 0, "image/x-jpc, reversible=true");
    pull_in_mode(harness, picture, TRUE);
    pull_in_mode(harness, picture, TRUE);
}

static void test_reconfigure_between_fields(void) {
    g_autoptr(Picture) picture = small_picture("RGB", 0);
    g_autoptr(Harness) harness = harness_new_encoder("field-coding=fields", "image/x-jpc");
    harness_set_picture_caps(harness, picture, "interlace-mode=interleaved");
    change_downstream(harness, picture, 0, "image/x-jpc, reversible=false; image/x-jpc");
    for (int field = 1; field < 6; field++) {
        g_autoptr(GBytes) stream = harness_pull_bytes(harness);
        g_assert_cmpint(uses_5_3(stream), ==, field == 1);
    }
}

static void test_linked_late(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    GstPad *src = GST_VIDEO_ENCODER_SRC_PAD(harness->element);
    g_autoptr(GstQuery) drain = gst_query_new_drain();
    harness_set_picture_caps(harness, picture, "");
    gst_pad_unlink(src, harness->pads->sinkpad);
    for (int i = 0; i < 2; i++) {
        g_assert_cmpint(harness_push_buffer(harness, buffer_of(picture)), ==,
                        i ? GST_FLOW_NOT_LINKED : GST_FLOW_OK);
        gst_pad_peer_query(harness->pads->srcpad, drain);
    }
    gst_pad_link(src, harness->pads->sinkpad);
    harness_push_picture(harness, picture);
    pull_in_mode(harness, picture, TRUE);
}

/* Presets set every property, also to its default. */
static void test_defaults_set_explicitly(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", "image/x-jpc, reversible=false");
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(harness->element), &count);
    for (guint i = 0; i < count; i++) {
        if (specs[i]->owner_type == G_OBJECT_TYPE(harness->element) &&
            (specs[i]->flags & G_PARAM_WRITABLE))
            g_object_set_property(G_OBJECT(harness->element), specs[i]->name,
                                  g_param_spec_get_default_value(specs[i]));
    }
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    harness_expect_like_library(harness, picture, "mode=irreversible");
}

static void test_code_stream_properties(void) {
    const char *options =
        "num-resolutions=3 tile-width=20 tile-height=17 block-width=16 block-height=8 "
        "progression-order=rpcl "
        "precincts=16x16,32x8 tile-parts=resolutions tlm=true plt=true sop=true eph=true threads=3";
    g_autoptr(Picture) picture = small_picture("v210", 0);
    g_autoptr(Harness) harness = harness_new_encoder(options, NULL);
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    harness_expect_like_library(harness, picture, options);
}

/* The counters outlive a change of encoder, and can be read after the element has stopped. */
static void test_routes_and_stats(void) {
    const gboolean gpu = g_str_equal(test_backend(), "cuda");
    g_autoptr(Picture) picture = small_picture("RGB", 0);
    g_autoptr(Harness) harness =
        harness_new_encoder("cpu-stages=colour+packetize collect-timings=true", NULL);
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    gst_util_set_object_arg(G_OBJECT(harness->element), "cpu-stages", "none");
    harness_push_picture(harness, picture);
    harness_expect_like_library(harness, picture, "");
    harness_expect_like_library(harness, picture, "");
    g_assert_cmpint(harness_statistic(harness, "deinterleave-ns") > 0, ==, gpu);
    g_signal_emit_by_name(harness->element, "reset-timings");
    g_assert_cmpuint(harness_statistic(harness, "deinterleave-ns"), ==, 0);
    gst_element_set_state(harness->element, GST_STATE_NULL);
    g_assert_cmpuint(harness_statistic(harness, "frames"), ==, 2);
    g_assert_cmpuint(harness_statistic(harness, "rct-cpu-runs"), ==, 2 - gpu);
    g_assert_cmpuint(harness_statistic(harness, "wavelet-53-gpu-dispatches"), ==, gpu ? 2 : 0);
}

/* The element that loads a preset has other values before, which must all give way. */
static void test_presets(void) {
    static const char *const cases[] = {
        "", "bits-per-pixel=3.3 rate-control=cbr effort=best tune=visual precincts=16x16,32x8 "
            "tlm=true cpu-stages=colour+wavelet"};
    g_autoptr(Picture) picture = small_picture("RGB", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) saver = harness_new_encoder(cases[i], NULL);
        g_autoptr(Harness) loader =
            harness_new_encoder("quality=12.5 precincts=64x64 sop=true cpu-stages=packetize", NULL);
        g_assert_true(gst_preset_save_preset(GST_PRESET(saver->element), "test"));
        g_assert_true(gst_preset_load_preset(GST_PRESET(loader->element), "test"));
        g_assert_true(gst_preset_delete_preset(GST_PRESET(loader->element), "test"));
        guint saved, loaded;
        g_object_get(saver->element, "cpu-stages", &saved, NULL);
        g_object_get(loader->element, "cpu-stages", &loaded, NULL);
        g_assert_cmphex(loaded, ==, saved);
        g_assert_cmpstr(GST_OBJECT_NAME(loader->element), !=, GST_OBJECT_NAME(saver->element));
        harness_set_picture_caps(loader, picture, "");
        harness_push_picture(loader, picture);
        harness_expect_like_library(loader, picture, cases[i]);
    }
}

static void test_alpha(void) {
    static const struct {
        const char *properties, *downstream;
        int components;
    } cases[] = {{"", NULL, 4},
                 {"alpha=drop", NULL, 3},
                 {"", "image/x-jpc, sampling=RGB", 3},
                 {"profile=dicom-rpcl", NULL, 3}};
    g_autoptr(Picture) picture = small_picture("BGRA", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new_encoder(cases[i].properties, cases[i].downstream);
        g_autoptr(Image) expected = image_of(picture);
        if (cases[i].components == 3)
            image_drop_alpha(expected);
        harness_set_picture_caps(harness, picture, "");
        harness_push_picture(harness, picture);
        harness_expect_lossless(harness, expected);
    }
    g_autoptr(Harness) harness = harness_new_encoder("alpha=keep", "image/x-jpc, sampling=RGB");
    harness_set_picture_caps(harness, picture, "");
    harness_expect_error(harness, "alpha=keep", "sampling=RGBA");
}

static gboolean sink_takes(const char *properties, const char *downstream, const char *fields) {
    g_autoptr(Harness) harness = harness_new_encoder(properties, downstream);
    g_autofree char *text = g_strconcat("video/x-raw, ", fields, NULL);
    g_autoptr(GstCaps) wanted = gst_caps_from_string(text);
    g_autoptr(GstCaps) possible = gst_pad_peer_query_caps(harness->pads->srcpad, wanted);
    return !gst_caps_is_empty(possible);
}

static void test_sink_caps(void) {
    g_assert_true(sink_takes("", "image/x-jpc, sampling=YCbCr-4:2:2", "format=v210"));
    g_assert_false(sink_takes("", "image/x-jpc, sampling=YCbCr-4:2:2", "format=NV12"));
    g_assert_true(sink_takes("", "image/x-jpc, sampling=RGB", "format=RGBA"));
    g_assert_false(sink_takes("alpha=keep", "image/x-jpc, sampling=RGB", "format=RGBA"));
    g_assert_true(sink_takes("profile=imf", NULL, "format=I422_10LE"));
    g_assert_false(sink_takes("profile=imf", NULL, "format=I420"));
    g_assert_false(sink_takes("", "image/x-jpc, width=64", "width=32"));
}

static void test_video_fields_reach_output(void) {
#define HDR                                                                                        \
    "colorimetry=bt2100-pq, chroma-site=mpeg2, pixel-aspect-ratio=4/3, "                           \
    "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:1, "     \
    "content-light-level=(string)"
    g_autoptr(Picture) picture = small_picture("P010_10LE", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    static const char *const steps[] = {HDR "1000:400", HDR "600:200", "colorimetry=1:3:5:1",
                                        "colorimetry=bt709"};
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autofree char *expected = g_strconcat("image/x-jpc-htj2k, ", steps[i], NULL);
        harness_set_picture_caps(harness, picture, steps[i]);
        harness_push_picture(harness, picture);
        pull_in_mode(harness, picture, TRUE);
        harness_expect_caps(harness, expected);
    }
}

static void test_sparse_caps(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_caps(harness, "video/x-raw, format=GRAY8, width=46, height=34");
    g_assert_cmpint(gst_harness_push(harness->pads, buffer_of(picture)), ==, GST_FLOW_OK);
    pull_in_mode(harness, picture, TRUE);
    harness_expect_caps(harness, "image/x-jpc-htj2k, framerate=0/1");
}

/* The samples are 12 bits deep. Taken as 16, they would look almost black, and be coded as such. */
static void test_bit_depth(void) {
    g_autoptr(Picture) source = small_picture("GRAY16_LE", 0);
    g_autoptr(Image) image = image_of(source);
    struct image_component *grey = &image->at[0];
    for (int i = 0; i < grey->width * grey->height; i++)
        grey->samples[i] >>= 4;
    g_autoptr(Picture) picture = picture_of_image(image, "GRAY16_LE");
    grey->depth = 12;

    g_autoptr(Harness) harness = harness_new_encoder("bit-depth=12", "image/jph");
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    g_autoptr(GBytes) exact = harness_pull_bytes(harness);
    assert_exact(exact, image);
    const guint8 *shape = memmem(g_bytes_get_data(exact, NULL), g_bytes_get_size(exact), "ihdr", 4);
    g_assert_cmpuint(shape[14] + 1, ==, 12);

    g_object_set(harness->element, "quality", 85.0, NULL);
    harness_push_picture(harness, picture);
    g_autoptr(GBytes) lossy = harness_pull_bytes(harness);
    g_assert_cmpfloat(psnr_of(lossy, image), >, 38);
}

int main(int argc, char **argv) {
    /* Presets are saved beside this program, not among the user's own. */
    g_autofree char *folder = g_path_get_dirname(argv[0]),
                    *data = g_strconcat(folder, "/data-", test_backend(), NULL);
    g_setenv("XDG_DATA_HOME", data, TRUE);
    test_init(&argc, &argv);
    g_test_add_func("/modes/output-caps", test_output_caps);
    g_test_add_func("/modes/mode-choice", test_mode_choice);
    g_test_add_func("/modes/explicit-mode-narrows", test_explicit_mode_narrows);
    g_test_add_func("/modes/refusals", test_refusals);
    g_test_add_func("/modes/too-large", test_too_large);
    g_test_add_func("/modes/no-such-gpu", test_no_such_gpu);
    g_test_add_func("/modes/live-changes", test_live_changes);
    g_test_add_func("/modes/reconfigure", test_reconfigure);
    g_test_add_func("/modes/reconfigure-with-property", test_reconfigure_with_property);
    g_test_add_func("/modes/reconfigure-between-fields", test_reconfigure_between_fields);
    g_test_add_func("/modes/linked-late", test_linked_late);
    g_test_add_func("/modes/defaults-set-explicitly", test_defaults_set_explicitly);
    g_test_add_func("/modes/code-stream-properties", test_code_stream_properties);
    g_test_add_func("/modes/routes-and-stats", test_routes_and_stats);
    g_test_add_func("/modes/presets", test_presets);
    g_test_add_func("/modes/alpha", test_alpha);
    g_test_add_func("/modes/bit-depth", test_bit_depth);
    g_test_add_func("/modes/sink-caps", test_sink_caps);
    g_test_add_func("/modes/video-fields-reach-output", test_video_fields_reach_output);
    g_test_add_func("/modes/sparse-caps", test_sparse_caps);
    return g_test_run();
}
