/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bins that plug elements by themselves choose htj2kparse and cudahtj2kdec, and play anybody's
 * JPEG 2000 with those. */
#include "tests/links/parser_inputs.h"
#include "tests/support/peers.h"

#include <glib/gstdio.h>

#define SOURCE "videotestsrc num-buffers=%d ! video/x-raw,width=64,height=48,framerate=25/1,%s ! "
#define OURS "cudahtj2kenc backend=cpu "
#define CLASSIC OURS "block-coder=classic "

static char *path;

static int compare_factory(gconstpointer value, gconstpointer name) {
    const GstElementFactory *factory = gst_element_get_factory(g_value_get_object(value));
    return factory ? strcmp(GST_OBJECT_NAME(factory), name) : 1;
}

static gboolean has_element(GstElement *pipeline, const char *factory) {
    g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(pipeline));
    g_auto(GValue) found = G_VALUE_INIT;
    return gst_iterator_find_custom(elements, compare_factory, &found, (gpointer)factory);
}

/* Plays the file to its end. */
static Harness *play(const char *bin) {
    Harness *harness =
        harness_new_pipeline("filesrc location=\"%s\" ! %s ! fakesink name=out", path, bin);
    harness_play(harness);
    harness_wait(harness, G_MAXUINT);
    g_assert_cmpuint(harness->errors->len, ==, 0);
    g_assert_true(has_element(harness->pipeline, "cudahtj2kdec"));
    g_assert_false(has_element(harness->pipeline, "jpeg2000parse"));
    return harness;
}

/* ---- Lossless video from muxers ---- */

struct carriage {
    const char *name, *video, *writer;
    int frames;
};

static const struct carriage carriages[] = {
    {"ht-mxf", "format=I420", OURS "! mxfmux", 3},
    {"ht-bare", "format=I420", OURS "! image/x-jpc", 3},
    {"ht-jph", "format=I420", OURS "! image/jph", 1},
    {"hdr-ts", "format=I422_10LE,colorimetry=bt2100-pq", OURS "! mpegtsmux", 3},
    {"bt2020-ts", "format=I420_10LE,colorimetry=bt2020", CLASSIC "! mpegtsmux", 3},
    {"classic-mxf", "format=Y42B", CLASSIC "! mxfmux", 3},
    {"subsampled-jp2", "format=I420", CLASSIC "! image/jp2", 1},
    {"stock-mj2", "format=I420", "openjpegenc ! mj2mux", 3},
    {"stock-bare", "format=GRAY8", "openjpegenc ! image/x-jpc", 3},
};

static void test_carriage(gconstpointer data) {
    const struct carriage *carriage = data;
    if (!have_element("mxfmux") || !have_element("mj2mux") ||
        (strstr(carriage->writer, "openjpegenc") && !have_element("openjpegenc")))
        return;
#ifdef UNDER_ASAN
    if (strstr(carriage->writer, "mpegtsmux")) {
        g_test_skip("ASan reports a leak in the stock mpegtsmux");
        return;
    }
#endif
    g_ptr_array_unref(run_pipeline(SOURCE "%s ! filesink location=\"%s\"", carriage->frames,
                                   carriage->video, carriage->writer, path));
    g_autoptr(GPtrArray) expected =
        run_pipeline(SOURCE "fakesink name=out", carriage->frames, carriage->video);
    g_autoptr(Harness) by_decodebin = play("decodebin");
    assert_same_streams(by_decodebin->frames, expected);
    g_autoptr(Harness) by_decodebin3 = play("decodebin3");
    assert_same_streams(by_decodebin3->frames, expected);
}

static void expect_lossless(const char *video, const char *chain) {
    g_autoptr(GPtrArray) expected = run_pipeline(SOURCE "fakesink name=out", 2, video);
    g_autoptr(GPtrArray) frames = run_pipeline(SOURCE "%s ! fakesink name=out", 2, video, chain);
    assert_same_streams(frames, expected);
}

/* openjpegenc gives 4:4:4 YUV the colour transform, and only the caps tell of that. */
static void test_stock_rtp(void) {
    if (have_element("openjpegenc"))
        expect_lossless("format=Y444", "openjpegenc ! rtpj2kpay ! decodebin");
}

static void test_parsebin_still_feeds_stock_elements(void) {
    if (have_element("openjpegdec"))
        expect_lossless("format=I420", OURS "! image/x-jpc-htj2k ! parsebin ! openjpegdec");
}

static void test_hdr_metadata_passes(void) {
    g_autoptr(Harness) harness =
        harness_new_pipeline(SOURCE CLASSIC "! decodebin ! fakesink name=out", 1,
                             "format=I420_10LE,content-light-level=(string)1000:400");
    harness_play(harness);
    gst_buffer_unref(harness_pull(harness));
    harness_expect_caps(harness, "video/x-raw, content-light-level=(string)1000:400");
}

/* ---- Files that caps cannot describe ---- */

enum { SRGB = 16, GREY = 17, SYCC = 18 };

/* Its components are of 8 bits, and the second and third may be subsampled across. */
static GBytes *ramps(int components, int sub_x) {
    g_autoptr(Image) image = g_new0(Image, 1);
    for (int c = 0; c < components; c++) {
        const int sub = c ? sub_x : 0;
        const struct image_component *added = image_add(image, 64 >> sub, 48, 8, sub, 0);
        for (int i = 0; i < added->width * added->height; i++)
            added->samples[i] = i % added->width + 50 * c;
    }
    return openjpeg_encode(image, 0);
}

/* Takes the file. `samples` has the value in column 5 of each of the format's components. */
static void expect_played(GBytes *file, const char *caps, const int samples[]) {
    g_assert_true(g_file_set_contents(path, g_bytes_get_data(file, NULL),
                                      (gssize)g_bytes_get_size(file), NULL));
    g_bytes_unref(file);
    g_autoptr(Harness) harness = play("decodebin");
    g_autoptr(Image) image = harness_pull_image(harness);
    harness_expect_caps(harness, caps);
    for (int c = 0; c < image->components; c++)
        g_assert_cmpint(image->at[c].samples[5], ==, samples[c]);
}

static GBytes *ordered(guint8 space, const guint8 colours[3]) {
    const guint8 box[] = {0, 3, 0, 0,          0, 0, 0, colours[0], 0, 1,
                          0, 0, 0, colours[1], 0, 2, 0, 0,          0, colours[2]};
    return file_of(JOINED(colour_box(space), box_of("cdef", g_bytes_new(box, sizeof box))),
                   ramps(3, 0));
}

static void test_files(void) {
    GBytes *palette = JOINED(colour_box(SRGB), box_of("pclr", LITERAL("\0\2\3\7\7\7abcxyz")),
                             box_of("cmap", LITERAL("\0\0\1\0\0\0\1\1\0\0\1\2")));
    expect_played(file_of(palette, ramps(1, 0)), "video/x-raw, format=RGB",
                  (const int[4]){'x', 'y', 'z'});
    expect_played(ordered(SRGB, (const guint8[]){3, 2, 1}), "video/x-raw, format=RGB",
                  (const int[4]){105, 55, 5});
    expect_played(ordered(SYCC, (const guint8[]){2, 3, 1}), "video/x-raw, format=Y444",
                  (const int[4]){105, 5, 55});
    expect_played(file_of(colour_box(GREY), ramps(2, 0)), "video/x-raw, format=RGBA",
                  (const int[4]){5, 5, 5, 55});
    expect_played(ramps(3, 2), "video/x-raw, format=Y444", (const int[4]){5, 51, 101});
}

static void test_cinema(void) {
    enum { RSIZ_AT = 6, CINEMA_2K = 3 };
    g_autoptr(GBytes) stream = ramps(3, 0);
    g_autofree char *caps = g_strdup_printf("video/x-raw, format=RGB, colorimetry=1:1:0:%d",
                                            GST_VIDEO_COLOR_PRIMARIES_SMPTEST428);
    expect_played(patched(stream, RSIZ_AT, CINEMA_2K, 2), caps, (const int[4]){5, 55, 105});
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(carriages); i++) {
        g_autofree char *name = g_strconcat("/decoder-choice/", carriages[i].name, NULL);
        g_test_add_data_func(name, &carriages[i], test_carriage);
    }
    g_test_add_func("/decoder-choice/stock-rtp", test_stock_rtp);
    g_test_add_func("/decoder-choice/parsebin", test_parsebin_still_feeds_stock_elements);
    g_test_add_func("/decoder-choice/hdr-metadata", test_hdr_metadata_passes);
    g_test_add_func("/decoder-choice/files", test_files);
    g_test_add_func("/decoder-choice/cinema", test_cinema);
    const int result = g_test_run();
    g_unlink(path);
    g_free(path);
    return result;
}
