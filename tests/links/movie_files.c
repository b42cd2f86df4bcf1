/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* MOV and MP4 through the stock muxers, as FFmpeg and playbin read them; and Matroska. */
#include "tests/links/file_rig.h"

#define RAW                                                                                        \
    "videotestsrc num-buffers=4 horizontal-speed=5 ! "                                             \
    "video/x-raw,width=96,height=64,framerate=25/1,"
#define ENCODER "cudahtj2kenc backend=cpu "
#define PQ "format=I422_10LE,colorimetry=bt2100-pq"
#define WOVEN "format=Y42B,interlace-mode=interleaved,field-order="
#define TO_FILE " ! filesink location=clip.mov"

static void record(const char *video, const char *writer) {
    g_ptr_array_unref(run_pipeline(RAW "%s ! %s", video, writer));
}

static void expect_samples(const char *name, const char *video) {
    g_autoptr(GBytes) expected = joined(run_pipeline(RAW "%s ! fakesink name=out", video));
    g_autoptr(GBytes) decoded = ffmpeg_output("-i %s -fps_mode passthrough -f rawvideo -", name);
    assert_same_bytes(decoded, expected);
}

static void expect_facts(const char *name, const char *facts) {
    g_autofree char *found = ffprobe_output("-show_streams %s", name);
    g_auto(GStrv) lines = g_strsplit(facts, " ", 0);
    for (char **line = lines; *line; line++)
        ASSERT_CONTAINS(found, *line);
}

static const struct movie {
    const char *name, *video, *writer, *facts;
} movies[] = {
    {"mov", PQ, "timecodestamper set-internal-timecode=10:00:00:00 ! " ENCODER "! qtmux" TO_FILE,
     "pix_fmt=yuv422p10le color_transfer=smpte2084 color_primaries=bt2020 timecode=10:00:00:00"},
    {"classic-mp4", "format=RGB", ENCODER "block-coder=classic ! mp4mux" TO_FILE,
     "pix_fmt=rgb24 color_range=pc"},
    {"parsed-mov", WOVEN "bottom-field-first", ENCODER "! htj2kparse ! qtmux" TO_FILE,
     "field_order=bt"},
    {"fragments", PQ, ENCODER "! htj2kparse ! mp4mux fragment-duration=50 streamable=true" TO_FILE,
     "color_space=bt2020nc"},
};

static void test_movie(gconstpointer data) {
    const struct movie *movie = data;
    record(movie->video, movie->writer);
    g_autoptr(GPtrArray) expected = run_pipeline(RAW "%s ! fakesink name=out", movie->video);
    g_autoptr(Harness) player = play_file("playbin", "clip.mov");
    assert_same_streams(player->frames, expected);
    if (!have_ffmpeg())
        return;
    expect_samples("clip.mov", movie->video);
    expect_facts("clip.mov", movie->facts);
}

static void test_parts(void) {
    record(PQ, ENCODER "! splitmuxsink location=part-%d.mp4 max-size-time=80000000");
    g_assert_true(g_file_test("part-1.mp4", G_FILE_TEST_EXISTS));
    g_autoptr(GPtrArray) expected = run_pipeline(RAW PQ " ! fakesink name=out");
    g_autoptr(GPtrArray) frames = run_pipeline(
        "splitmuxsrc location=part-*.mp4 ! cudahtj2kdec backend=cpu ! fakesink name=out");
    assert_same_streams(frames, expected);
}

static void test_labels_come_back(void) {
    static const struct {
        const char *video, *reader, *caps;
    } cases[] = {
        {WOVEN "top-field-first", "", "video/x-raw, field-order=top-field-first"},
        {"format=Y444,colorimetry=bt709", "", "video/x-raw, format=Y444, colorimetry=bt709"},
        {"format=RGB", "", "video/x-raw, colorimetry=sRGB"},
        {"format=GRAY8,colorimetry=1:4:5:1", "", "video/x-raw, colorimetry=(string)1:4:5:1"},
        {"format=I420,colorimetry=1:4:5:1", "htj2kparse ! image/x-jpc,colorimetry=1:4:5:1 !",
         "video/x-raw, colorimetry=(string)1:4:5:1"},
        {"format=RGB,colorimetry=2:1:5:1", "htj2kparse ! image/x-j2c,colorimetry=2:1:5:1 !",
         "video/x-raw, colorimetry=(string)2:1:5:1"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        record(cases[i].video, ENCODER "! qtmux" TO_FILE);
        g_autoptr(Harness) harness = harness_new_pipeline(
            "filesrc location=clip.mov ! qtdemux ! %s cudahtj2kdec backend=cpu ! fakesink name=out",
            cases[i].reader);
        harness_play(harness);
        gst_buffer_unref(harness_pull(harness));
        harness_expect_caps(harness, cases[i].caps);
    }
}

static GstPadProbeReturn drop_end(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    return GST_EVENT_TYPE(info->data) == GST_EVENT_EOS ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* The source sends EOS after an error, and the muxer then writes a header on its own thread. In
 * GStreamer 1.22 it takes NULL for its caps if the pipeline stops just then. */
static void keep_muxer_idle(Harness *harness) {
    g_autoptr(GstElement) muxer = gst_bin_get_by_name(GST_BIN(harness->pipeline), "muxer");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(muxer, "video_0");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drop_end, NULL, NULL);
}

static void test_fields_are_refused(void) {
    static const char *const chains[][2] = {
        {"qtmux", "set field-coding=frame"},
        {"rtpj2ksclpay ! rtpj2kscldepay ! htj2kparse ! mp4mux", "cannot hold separate fields"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_autoptr(Harness) harness = harness_new_pipeline(
            RAW WOVEN "top-field-first ! " ENCODER "field-coding=fields ! %s name=muxer" TO_FILE,
            chains[i][0]);
        keep_muxer_idle(harness);
        harness_play(harness);
        harness_expect_error(harness, chains[i][1], "");
    }
}

/* This runs the manual's two commands. */
static void test_matroska(void) {
    if (!have_ffmpeg())
        return;
    const char *video = WOVEN "top-field-first,colorimetry=bt2100-hlg";
    record(video, "timecodestamper set-internal-timecode=10:00:00:00 ! " ENCODER "! qtmux" TO_FILE);
    g_autofree char *manual = NULL;
    g_assert_true(g_file_get_contents(FILES_MANUAL, &manual, NULL, NULL));
    g_auto(GStrv) commands = g_strsplit(strstr(manual, "### Matroska"), "\n    ffmpeg ", 0);
    for (int i = 1; i <= 2; i++)
        g_bytes_unref(ffmpeg_output("%.*s", (int)strcspn(commands[i], "\n"), commands[i]));
    expect_samples("clip.mkv", video);
    expect_facts("clip.mkv", "color_transfer=arib-std-b67 field_order=tb TIMECODE=10:00:00:00");
    g_autoptr(GPtrArray) expected = run_pipeline(RAW "%s ! fakesink name=out", video);
    g_autoptr(Harness) player = play_file("playbin", "back.mov");
    assert_same_streams(player->frames, expected);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(movies); i++) {
        g_autofree char *path = g_strconcat("/movie-files/", movies[i].name, NULL);
        g_test_add_data_func(path, &movies[i], test_movie);
    }
    g_test_add_func("/movie-files/parts", test_parts);
    g_test_add_func("/movie-files/labels-come-back", test_labels_come_back);
    g_test_add_func("/movie-files/fields-are-refused", test_fields_are_refused);
    g_test_add_func("/movie-files/matroska", test_matroska);
    return run_tests_in_folder();
}
