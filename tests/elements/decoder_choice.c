/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* decodebin chooses cudahtj2kdec for HT, and leaves classic streams to the stock decoder. */
#include "tests/support/harness.h"
#include "tests/support/testing.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define SOURCE                                                                                     \
    "videotestsrc num-buffers=%d ! video/x-raw,format=I420,width=64,height=48,framerate=25/1 ! "

struct carriage {
    const char *name, *writer;
    int frames;
};

static const struct carriage carriages[] = {
    {"mxf", "mxfmux", 3},      {"ts", "mpegtsmux", 3},  {"mj2", "mj2mux", 3},
    {"j2c", "image/x-jpc", 3}, {"jph", "image/jph", 1},
};

static int compare_factory(gconstpointer value, gconstpointer name) {
    return strcmp(GST_OBJECT_NAME(gst_element_get_factory(g_value_get_object(value))), name);
}

static gboolean has_element(GstElement *pipeline, const char *factory) {
    g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(pipeline));
    g_auto(GValue) found = G_VALUE_INIT;
    return gst_iterator_find_custom(elements, compare_factory, &found, (gpointer)factory);
}

static void expect_decoder(const struct carriage *carriage, const char *coder,
                           const char *decoder) {
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    g_ptr_array_unref(
        run_pipeline(SOURCE "cudahtj2kenc backend=cpu block-coder=%s ! %s ! filesink location=%s",
                     carriage->frames, coder, carriage->writer, path));
    g_autoptr(GPtrArray) expected = run_pipeline(SOURCE "fakesink name=out", carriage->frames);
    g_autoptr(Harness) harness =
        harness_new_pipeline("filesrc location=%s ! decodebin ! fakesink name=out", path);
    harness_play(harness);
    harness_wait(harness, G_MAXUINT);
    g_unlink(path);
    assert_same_streams(harness->frames, expected);
    g_assert_true(has_element(harness->pipeline, decoder));
}

static void by_coder(gconstpointer data) {
    const struct carriage *carriage = data;
    if (!have_element("openjpegdec") || !have_element("mxfmux") || !have_element("mj2mux"))
        return;
    expect_decoder(carriage, "ht", "cudahtj2kdec");
    if (!g_str_has_prefix(carriage->writer, "image/"))
        expect_decoder(carriage, "classic", "openjpegdec");
}

/* The label says HT, but the decoder refuses what is inside. */
static void refused_stream_is_relabelled(void) {
    g_autoptr(Harness) harness = harness_new_pipeline(
        SOURCE
        "cudahtj2kenc backend=cpu block-coder=classic ! capssetter join=false "
        "caps=image/x-jpc-htj2k,parsed=true replace=true ! cudahtj2kcheck ! fakesink name=out",
        1);
    harness_play(harness);
    gst_buffer_unref(harness_pull(harness));
    g_autoptr(GstCaps) caps = harness_caps(harness);
    g_autoptr(GstCaps) expected = gst_caps_from_string("image/x-jpc, parsed=true");
    g_assert_true(gst_caps_is_equal(caps, expected));
}

static void parsebin_still_feeds_stock_elements(void) {
    if (!have_element("openjpegdec"))
        return;
    g_autoptr(GPtrArray) expected = run_pipeline(SOURCE "fakesink name=out", 2);
    g_autoptr(GPtrArray) frames = run_pipeline(
        SOURCE
        "cudahtj2kenc backend=cpu ! image/x-jpc-htj2k ! parsebin ! openjpegdec ! fakesink name=out",
        2);
    assert_same_streams(frames, expected);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(carriages); i++) {
        g_autofree char *path = g_strconcat("/decoder-choice/", carriages[i].name, NULL);
        g_test_add_data_func(path, &carriages[i], by_coder);
    }
    g_test_add_func("/decoder-choice/relabelled", refused_stream_is_relabelled);
    g_test_add_func("/decoder-choice/parsebin", parsebin_still_feeds_stock_elements);
    return g_test_run();
}
