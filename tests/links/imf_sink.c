/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2kimfsink's packages, as FFmpeg reads them; what it refuses; and the manual's recipe. */
#include "tests/links/file_rig.h"

#include <glib/gstdio.h>
#include <sys/resource.h>

#define SOURCE "videotestsrc horizontal-speed=5 num-buffers=%d ! video/x-raw,width=96,height=64,"
#define SDR "format=I422_10LE,colorimetry=bt709,framerate=25/1"
#define ENCODER " ! cudahtj2kenc backend=cpu "
#define IMF ENCODER "profile=imf "
#define SINK " ! htj2kimfsink name=sink location="
#define VIDEO "-map 0:v -fps_mode passthrough "

/* Gives the path of the folder's only file that matches, or NULL. */
static char *find_file(const char *folder, const char *pattern) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    char *path = NULL;
    for (const char *name; files && (name = g_dir_read_name(files));) {
        if (g_pattern_match_simple(pattern, name)) {
            g_assert_null(path);
            path = g_build_filename(folder, name, NULL);
        }
    }
    return path;
}

static char *contents_of(const char *folder, const char *pattern, gsize *size) {
    g_autofree char *path = find_file(folder, pattern);
    char *contents;
    g_assert_true(g_file_get_contents(path, &contents, size, NULL));
    return contents;
}

static GBytes *from_package(const char *folder, const char *options) {
    g_autofree char *playlist = find_file(folder, "CPL_*.xml");
    return ffmpeg_output("-f imf -i %s %s -", playlist, options);
}

static void expect_in_packing_list(const char *folder, const char *pattern) {
    gsize size, hash_size = 20;
    g_autofree char *contents = contents_of(folder, pattern, &size);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    guint8 digest[20];
    g_checksum_update(sum, (guchar *)contents, (gssize)size);
    g_checksum_get_digest(sum, digest, &hash_size);
    g_autofree char *hash = g_base64_encode(digest, hash_size);
    g_autofree char *entry = g_strdup_printf("<Hash>%s</Hash>\n      <Size>%zu<", hash, size);
    g_autofree char *list = contents_of(folder, "PKL_*.xml", NULL);
    ASSERT_CONTAINS(list, entry);
}

/* SMPTE's schemas are no part of the project. Without them, the XML need only be well formed. */
static void expect_valid(const char *folder, const char *pattern) {
    const char *schema = g_getenv("HTJ2K_TEST_IMF_SCHEMA");
    g_autofree char *path = find_file(folder, pattern);
    g_autofree char *command = g_strdup_printf(
        "xmllint --nonet --noout %s %s %s", schema ? "--schema" : "", schema ? schema : "", path);
    int status;
    if (g_spawn_command_line_sync(command, NULL, NULL, &status, NULL))
        g_assert_cmpint(status, ==, 0);
    else
        test_lacks("xmllint");
}

static void expect_whole(const char *folder) {
    expect_in_packing_list(folder, "VIDEO_*.mxf");
    expect_in_packing_list(folder, "AUDIO_*.mxf");
    expect_in_packing_list(folder, "CPL_*.xml");
    expect_valid(folder, "CPL_*.xml");
    expect_valid(folder, "PKL_*.xml");
    expect_valid(folder, "ASSETMAP.xml");
    g_assert_null(find_file(folder, "*.part"));
}

/* ---- Packages ---- */

static const struct package {
    const char *name, *video, *encoder;
    const char *in_playlist, *not_in_playlist;
    const char *probed; /* FFmpeg's names for the format, range, matrix, transfer and primaries. */
} packages[] = {
    {"sdr", SDR, "profile=imf", "<e:QuantizationDefault>", "MaxCLL",
     "yuv422p10le,tv,bt709,bt709,bt709"},
    {"capped-pq",
     "format=I422_12LE,framerate=25/1,colorimetry=bt2100-pq,content-light-level=(string)900:300",
     "profile=imf bits-per-pixel=1.5", "MaxCLL>900<", "QuantizationDefault",
     "yuv422p12le,tv,bt2020nc,smpte2084,bt2020"},
    {"rgb", "format=RGB,framerate=25/1,colorimetry=1:1:5:1", "profile=imf", "ComponentMaxRef>255<",
     "CDCI", "rgb24,unknown,unknown,bt709,bt709"},
    {"broadcast", SDR, "block-coder=classic profile=broadcast bitrate=900", "04010202.03010111",
     "J2KExtendedCapabilities", "yuv422p10le,tv,bt709"},
    {"fields", SDR ",interlace-mode=interleaved,field-order=top-field-first", "profile=imf",
     "0d010301.020c0300", "FullFrame", "yuv422p10le,tv,bt709"},
};

/* With no sound linked, a package has stereo silence. */
static void test_package(gconstpointer data) {
    const struct package *package = data;
    const char *folder = package->name;
    g_autoptr(GBytes) coded = joined(run_pipeline(SOURCE "%s" ENCODER "%s ! tee name=t ! queue" SINK
                                                         "%s t. ! queue ! fakesink name=out",
                                                  4, package->video, package->encoder, folder));
    expect_whole(folder);
    g_autofree char *playlist = contents_of(folder, "CPL_*.xml", NULL);
    ASSERT_CONTAINS(playlist, package->in_playlist);
    g_assert_null(strstr(playlist, package->not_in_playlist));
    if (!have_ffmpeg())
        return;
    g_autofree char *track = find_file(folder, "VIDEO_*.mxf");
    g_autofree char *probed = ffprobe_output(
        "-show_entries stream=pix_fmt,color_range,color_space,color_transfer,color_primaries "
        "-of csv=p=0 %s",
        track);
    ASSERT_CONTAINS(probed, package->probed);
    /* FFmpeg takes each field for a frame, and so ends a composition of fields halfway. */
    g_autoptr(GBytes) stored = strstr(playlist, "SeparateFields")
                                   ? ffmpeg_output("-i %s -c copy -f rawvideo -", track)
                                   : from_package(folder, VIDEO "-c copy -f rawvideo");
    assert_same_bytes(stored, coded);
    g_autoptr(GBytes) heard = from_package(folder, "-map 0:a -f s24le");
    g_autoptr(GBytes) silence = g_bytes_new_take(g_malloc0(4 * 1920 * 6), 4 * 1920 * 6);
    assert_same_bytes(heard, silence);
}

static void test_frames_come_in_fives(void) {
    g_autoptr(Harness) writer = harness_new_pipeline(
        SOURCE "format=Y42B,colorimetry=bt709,framerate=30000/1001 ! timecodestamper "
               "drop-frame=true set-internal-timecode=01:00:00:02" IMF SINK "fives",
        7);
    harness_run(writer);
    harness_expect_warning(writer, "in fives");
    expect_whole("fives");
    g_autofree char *playlist = contents_of("fives", "CPL_*.xml", NULL);
    ASSERT_CONTAINS(playlist, "<SourceDuration>10<");
    ASSERT_CONTAINS(playlist, "<SourceDuration>16016<");
    ASSERT_CONTAINS(playlist, "<TimecodeStartAddress>01:00:00;02<");
}

static void test_short_sound(void) {
    for (int samples = 2000; samples <= 6000; samples += 4000) {
        g_autoptr(Harness) writer = harness_new_pipeline(
            SOURCE SDR IMF SINK "short-%d audiotestsrc num-buffers=1 samplesperbuffer=%d ! "
                                "audio/x-raw,rate=48000 ! sink.",
            4, samples, samples);
        harness_run(writer);
        if (samples == 2000)
            harness_expect_warning(writer, "sound ends before frame 2");
        harness_expect_no_warning(writer);
    }
}

static void test_text_stays_text(void) {
    g_autoptr(Harness) writer = harness_new_pipeline(SOURCE SDR IMF SINK "text language=pt-BR", 1);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(writer->pipeline), "sink");
    g_object_set(sink, "title", "</ContentTitle>&%s\x01\xFF\xF0\x9F\x8E\xAC]]>", "issuer", "<!--",
                 NULL);
    harness_run(writer);
    expect_whole("text");
    g_autofree char *playlist = contents_of("text", "CPL_*.xml", NULL);
    ASSERT_CONTAINS(playlist,
                    "Title>&lt;/ContentTitle&gt;&amp;%s \xEF\xBF\xBD\xF0\x9F\x8E\xAC]]&gt;</Cont");
    ASSERT_CONTAINS(playlist, "\xF0\x9F\x8E\xAC]]&gt;</e:MCATitle>");
    ASSERT_CONTAINS(playlist, "<Issuer>&lt;!--<");
    ASSERT_CONTAINS(playlist, "SpokenLanguage>pt-BR<");
}

/* ---- Refusals ---- */

static void test_rules(void) {
    static const struct {
        const char *video, *encoder, *rule;
    } cases[] = {
        {"format=I420", "", "YUV 4:2:2, YUV 4:4:4 or RGB"},
        {"format=AYUV", "", "no alpha"},
        {"format=RGB", "", "This has sRGB"},
        {"format=Y42B,colorimetry=1:3:5:1", "", "narrow range"},
        {"format=Y42B,colorimetry=bt2100-pq", "", "bits, not 8"},
        {"format=Y444_10LE,colorimetry=bt2100-hlg", "", "no YUV 4:4:4"},
        {"format=Y42B,colorimetry=bt709,framerate=15/1", "", "not 15/1"},
        {"format=Y42B,colorimetry=bt709,framerate=50/1,interlace-mode=interleaved", "", "not 50/1"},
        {SDR ",interlace-mode=interleaved", "field-coding=frame", "for each field"},
        {SDR " ! videoscale ! video/x-raw,width=3842,height=8", "", "at most 3840x2160"},
        {SDR, "block-coder=classic", "broadcast profile"},
        {SDR, "tile-width=64", "one tile"},
        {SDR, "num-resolutions=1", "wavelet levels"},
        {SDR, "block-width=16", "blocks of 32"},
        {SDR, "", "precincts"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) writer = harness_new_pipeline(SOURCE "%s" ENCODER "%s" SINK "refused", 1,
                                                         cases[i].video, cases[i].encoder);
        gst_element_set_state(writer->pipeline, GST_STATE_PLAYING);
        harness_expect_error(writer, "IMF App 2E", cases[i].rule);
        g_assert_false(g_file_test("refused", G_FILE_TEST_EXISTS));
    }
}

static void expect_no_start(const char *settings, const char *reason) {
    g_autoptr(Harness) writer =
        harness_new_pipeline(SOURCE SDR IMF "! htj2kimfsink %s", 1, settings);
    g_assert_cmpint(gst_element_set_state(writer->pipeline, GST_STATE_PLAYING), ==,
                    GST_STATE_CHANGE_FAILURE);
    harness_expect_error(writer, reason, "");
}

static void test_settings(void) {
    expect_no_start("", "Set location");
    expect_no_start("location=new language=<en>", "RFC 5646");
    g_assert_cmpint(g_mkdir("once", 0700), ==, 0);
    g_ptr_array_unref(run_pipeline(SOURCE SDR IMF SINK "once", 1));
    expect_no_start("location=once", "not empty");
    expect_no_start("location=once/ASSETMAP.xml", "Not a directory");
    expect_whole("once");
}

static GstPadProbeReturn put_rival(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    if (g_file_test("race", G_FILE_TEST_IS_DIR))
        g_assert_true(g_file_set_contents("race/ASSETMAP.xml", "rival", -1, NULL));
    return GST_PAD_PROBE_OK;
}

static void test_rival_finishes_first(void) {
    g_autoptr(Harness) writer = harness_new_pipeline(SOURCE SDR IMF SINK "race", 1);
    g_autoptr(GstElement) end = gst_bin_get_by_name(GST_BIN(writer->pipeline), "end");
    gst_pad_add_probe(end->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, put_rival, NULL, NULL);
    harness_run(writer);
    harness_expect_error(writer, "ASSETMAP.xml", "exists");
    g_autofree char *map = contents_of("race", "ASSETMAP.xml", NULL);
    g_assert_cmpstr(map, ==, "rival");
}

/* A limit on the size of files stands in for a full disk. */
static void test_unfinished(void) {
    struct rlimit usual;
    g_assert_cmpint(getrlimit(RLIMIT_FSIZE, &usual), ==, 0);
    g_autoptr(Harness) writer = harness_new_pipeline(SOURCE SDR IMF SINK "unfinished", 20);
    signal(SIGXFSZ, SIG_IGN);
    g_assert_cmpint(setrlimit(RLIMIT_FSIZE, &(struct rlimit){150000, usual.rlim_max}), ==, 0);
    harness_run(writer);
    g_assert_cmpint(setrlimit(RLIMIT_FSIZE, &usual), ==, 0);
    harness_expect_error(writer, "Cannot write", "too large");
    g_assert_null(find_file("unfinished", "*.xml"));
    g_assert_null(find_file("unfinished", "*.mxf"));
    g_autofree char *part = find_file("unfinished", "VIDEO_*.mxf.part");
    g_assert_nonnull(part);
    g_autoptr(Harness) player = play_file("playbin", part);
    g_assert_cmpuint(player->frames->len, >=, 10);
}

/* ---- The manual ---- */

/* The sound is stereo, since what qtdemux 1.22 gives of more channels varies with the heap. */
static void test_prores_recipe(void) {
    if (!have_ffmpeg() || !have_element("avdec_prores"))
        return;
    g_bytes_unref(ffmpeg_output(
        "-f lavfi -i testsrc2=s=96x64:r=25:d=0.2 -f lavfi -i anoisesrc=d=0.2:r=48000 -vf "
        "setparams=color_primaries=bt709:color_trc=bt709:colorspace=bt709 -c:v prores_ks "
        "-pix_fmt yuv422p10le -ac 2 -c:a pcm_s24be master.mov"));
    g_autofree char *manual = NULL;
    g_assert_true(g_file_get_contents(FILES_MANUAL, &manual, NULL, NULL));
    const char *start = strstr(manual, "filesrc location=master.mov");
    g_autofree char *command = g_strndup(start, strstr(start, "\n```") - start);
    g_ptr_array_unref(run_pipeline("%s", g_strdelimit(command, "\\\n", ' ')));
    expect_whole("master-imf");
    static const char *const tracks[] = {VIDEO "-f rawvideo", "-map 0:a -f s24le"};
    for (gsize i = 0; i < G_N_ELEMENTS(tracks); i++) {
        g_autoptr(GBytes) source = ffmpeg_output("-i master.mov %s -", tracks[i]);
        g_autoptr(GBytes) packaged = from_package("master-imf", tracks[i]);
        assert_same_bytes(packaged, source);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(packages); i++) {
        g_autofree char *path = g_strconcat("/imf-sink/package/", packages[i].name, NULL);
        g_test_add_data_func(path, &packages[i], test_package);
    }
    g_test_add_func("/imf-sink/frames-come-in-fives", test_frames_come_in_fives);
    g_test_add_func("/imf-sink/short-sound", test_short_sound);
    g_test_add_func("/imf-sink/text-stays-text", test_text_stays_text);
    g_test_add_func("/imf-sink/rules", test_rules);
    g_test_add_func("/imf-sink/settings", test_settings);
    g_test_add_func("/imf-sink/rival-finishes-first", test_rival_finishes_first);
    g_test_add_func("/imf-sink/unfinished", test_unfinished);
    g_test_add_func("/imf-sink/prores-recipe", test_prores_recipe);
    return run_tests_in_folder();
}
