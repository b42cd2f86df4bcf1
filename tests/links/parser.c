/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2kparse frames, labels and converts code-streams, and works with stock elements. */
#include "tests/links/samples.h"

#include <glib/gstdio.h>

#define SOT 0xFF90
#define SOURCE "videotestsrc num-buffers=3 horizontal-speed=5 ! video/x-raw,width=64,height=48,"
#define BOTTOM_FIRST "interlace-mode=alternate, field-order=bottom-field-first"
#define HDR                                                                                        \
    "colorimetry=bt2100-pq,content-light-level=(string)1000:400,"                                  \
    "mastering-display-info=(string)34000:16000:13250:34500:7500:3000:15635:16450:10000000:1"

static GPtrArray *samples;

/* Each frame comes out with its last byte, and does not wait for the next. */
static void test_any_chunks(void) {
    static const gsize chunks[] = {1, 2, 7, 188, 4096, 1 << 20};
    for (gsize c = 0; c < G_N_ELEMENTS(chunks); c++) {
        g_autoptr(Harness) harness = harness_new("htj2kparse", "image/x-jpc", NULL);
        for (guint i = 0; i < samples->len; i++) {
            g_autoptr(GByteArray) bytes = g_byte_array_new();
            g_autoptr(GBytes) in_box = boxed(g_bytes_ref(samples->pdata[i]));
            g_byte_array_append(bytes, (const guint8[3]){0}, i % 4);
            append_bytes(bytes, i % 3 ? samples->pdata[i] : in_box);
            harness_push_chunks(harness, bytes, chunks[c]);
            harness_expect_bytes(harness, samples->pdata[i]);
        }
        harness_expect_no_warning(harness);
    }
}

static void check_caps(GBytes *stream, const char *upstream, const char *downstream,
                       const char *expected) {
    g_autoptr(Harness) harness = harness_new("htj2kparse", upstream, downstream);
    harness_push_bytes(harness, stream);
    harness_expect_bytes(harness, stream);
    harness_expect_caps(harness, expected);
}

static void test_box_of_openjpegenc(void) {
    g_autoptr(Harness) harness = harness_new("htj2kparse", "image/x-j2c", "image/x-jpc");
    g_autoptr(GBytes) in_box = boxed(g_bytes_ref(samples->pdata[0]));
    g_autoptr(GBytes) backwards = patched(in_box, 4, read_32((const guint8 *)"c2pj"), 4);
    harness_push_bytes(harness, backwards);
    harness_expect_bytes(harness, samples->pdata[0]);
    harness_expect_no_warning(harness);
}

static void test_caps(void) {
    static const struct {
        const char *format, *options, *upstream, *expected;
    } cases[] = {
        {"I422_10LE", "", "image/x-jpc-htj2k",
         "image/x-jpc-htj2k, width=46, height=34, alignment=frame, parsed=true, reversible=true, "
         "sampling=YCbCr-4:2:2, colorspace=sYUV, num-components=3"},
        {"I420", "quality=80", "image/x-jpc, width=1, colorspace=sRGB, colorimetry=sRGB",
         "image/x-jpc, width=46, sampling=YCbCr-4:2:0, colorspace=sYUV, colorimetry=bt601, "
         "reversible=false"},
        {"RGBA", "", "image/x-jpc", "image/x-jpc, sampling=RGBA, colorspace=sRGB"},
        {"GRAY8", "", "image/x-jpc", "image/x-jpc, sampling=GRAYSCALE, num-components=1"},
        {"Y444", "", "image/x-jpc, colorimetry=bt709", "image/x-jpc, sampling=YCbCr-4:4:4"},
        {"A420", "", "image/x-jpc", "image/x-jpc, sampling=YCbCrA-4:2:0:4"},
        {"I420", "", HT_CAPS ", interlace-mode=alternate, height=67", HT_CAPS ", height=67"},
        {"I420", "", HT_CAPS ", interlace-mode=interleaved, height=68",
         HT_CAPS ", interlace-mode=alternate, height=68"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) stream = sample_ht(cases[i].format, 46, 34, 0, cases[i].options);
        check_caps(stream, cases[i].upstream, NULL, cases[i].expected);
    }
}

static void test_conversions(void) {
    static const char *const types[] = {"image/x-jpc-htj2k", "image/x-jpc", "image/x-j2c"};
    static const char fields[] = "framerate=25/1, interlace-mode=alternate, chroma-site=mpeg2, "
                                 "field-order=bottom-field-first, pixel-aspect-ratio=4/3, " HDR;
    g_autoptr(GBytes) in_box = boxed(g_bytes_ref(samples->pdata[0]));
    for (int from = 0; from < 3; from++) {
        for (int to = 0; to < 3; to++) {
            g_autofree char *upstream = g_strdup_printf("%s, %s", types[from], fields);
            g_autofree char *expected =
                g_strdup_printf("%s, alignment=frame, %s", types[to], fields);
            g_autoptr(Harness) harness = harness_new("htj2kparse", upstream, types[to]);
            GstBuffer *buffer =
                gst_buffer_new_wrapped_bytes(from == 2 ? in_box : samples->pdata[0]);
            GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
            gst_buffer_add_video_caption_meta(buffer, GST_VIDEO_CAPTION_TYPE_CEA608_RAW,
                                              (const guint8 *)"cc", 2);
            harness->next_time = GST_SECOND;
            g_assert_cmpint(harness_push_buffer(harness, buffer), ==, GST_FLOW_OK);
            g_autoptr(GstBuffer) output = harness_pull(harness);
            g_autoptr(GBytes) bytes = bytes_of(output);
            assert_same_bytes(bytes, to == 2 ? in_box : samples->pdata[0]);
            harness_expect_caps(harness, expected);
            g_assert_true(GST_VIDEO_BUFFER_IS_TOP_FIELD(output));
            g_assert_nonnull(gst_buffer_get_video_caption_meta(output));
            g_assert_cmpuint(GST_BUFFER_PTS(output), ==, GST_SECOND);
            g_assert_cmpuint(GST_BUFFER_DURATION(output), ==, FRAME_TIME);
        }
    }
}

static void test_classic_is_never_ht(void) {
    GBytes *classic = samples->pdata[samples->len - 1];
    check_caps(classic, "image/x-jpc-htj2k", NULL, "image/x-jpc");
    check_caps(classic, "image/x-jpc", "image/x-jpc-htj2k; image/x-jpc", "image/x-jpc");
    g_autoptr(Harness) harness = harness_new("htj2kparse", "image/x-jpc", "image/x-jpc-htj2k");
    g_assert_cmpint(harness_push_buffer(harness, gst_buffer_new_wrapped_bytes(classic)), ==,
                    GST_FLOW_NOT_NEGOTIATED);
    harness_expect_error(harness, "does not take", "classic");
}

/* Takes `bad`. The good frame after it comes out at once. */
static void check_recovery(GBytes *bad, const char *fault) {
    g_autoptr(GBytes) taken = bad;
    g_autoptr(Harness) harness = harness_new("htj2kparse", HT_CAPS, NULL);
    harness_push_bytes(harness, samples->pdata[1]);
    harness_push_bytes(harness, taken);
    harness_push_bytes(harness, samples->pdata[2]);
    harness_push_bytes(harness, samples->pdata[3]);
    harness_expect_bytes(harness, samples->pdata[1]);
    g_assert_true(harness_expect_bytes(harness, samples->pdata[2]) & GST_BUFFER_FLAG_DISCONT);
    g_assert_false(harness_expect_bytes(harness, samples->pdata[3]) & GST_BUFFER_FLAG_DISCONT);
    harness_expect_warning(harness, fault);
    harness_expect_no_warning(harness);
    g_assert_cmpuint(harness_counter(harness, "frames-dropped"), ==, !strstr(fault, "Skipping"));
}

static void test_damage(void) {
    GBytes *good = samples->pdata[0];
    g_autoptr(GBytes) open_ended = unmeasured(g_bytes_ref(good));
    const gsize psot = find_segment(good, SOT) + 6, size = g_bytes_get_size(good);
    check_recovery(patched(good, psot, 0xFFFFFFF0, 4), "max-frame-size");
    check_recovery(patched(good, psot, 1 << 24, 4), "the next one starts");
    check_recovery(patched(good, psot, 100, 4), "neither SOT nor EOC");
    check_recovery(patched(good, psot, 5, 4), "shorter than its header");
    check_recovery(patched(good, find_segment(good, 0xFF52) + 2, 1, 2), "length under 2");
    check_recovery(patched(good, 8, 0, 4), "width or height");
    check_recovery(g_bytes_new_from_bytes(good, 0, size - 9), "neither SOT nor EOC");
    check_recovery(g_bytes_new_from_bytes(open_ended, 0, size - 2), "before its EOC");
    /* More than GstBaseParse would skip. */
    check_recovery(g_bytes_new_take(memset(g_malloc(3 << 20), 0xFF, 3 << 20), 3 << 20), "Skipping");
}

static void push_at(Harness *harness, GBytes *bytes, guint field, gboolean discont) {
    GstBuffer *buffer = gst_buffer_new_wrapped_bytes(bytes);
    GST_BUFFER_PTS(buffer) = field * FRAME_TIME / 2;
    GST_BUFFER_FLAG_SET(buffer, discont ? GST_BUFFER_FLAG_DISCONT : 0);
    g_assert_cmpint(gst_harness_push(harness->pads, buffer), ==, GST_FLOW_OK);
}

static void test_lost_field(void) {
    g_autoptr(Harness) harness =
        harness_new("htj2kparse", HT_CAPS ", interlace-mode=alternate", NULL);
    for (guint field = 0; field < 6; field += field == 1 ? 2 : 1) {
        push_at(harness, samples->pdata[0], field, field == 3);
        const guint flags = harness_expect_bytes(harness, samples->pdata[0]);
        g_assert_cmpint((flags & GST_VIDEO_BUFFER_FLAG_TFF) != 0, ==, field % 2 == 0);
    }
}

/* The start of one frame and the end of another add up to the right length. */
static void test_splice(void) {
    g_autoptr(Harness) harness = harness_new("htj2kparse", HT_CAPS, NULL);
    GBytes *whole = samples->pdata[0];
    g_autoptr(GBytes) start = g_bytes_new_from_bytes(whole, 0, 300);
    g_autoptr(GBytes) end = g_bytes_new_from_bytes(whole, 300, g_bytes_get_size(whole) - 300);
    push_at(harness, start, 0, TRUE);
    push_at(harness, end, 2, TRUE);
    push_at(harness, samples->pdata[1], 4, FALSE);
    harness_expect_bytes(harness, samples->pdata[1]);
}

static void test_endless_frame(void) {
    g_autoptr(Harness) harness = harness_new("htj2kparse max-frame-size=8000000", HT_CAPS, NULL);
    g_autoptr(GBytes) open_ended = unmeasured(g_bytes_ref(samples->pdata[0]));
    g_autoptr(GBytes) start = g_bytes_new_from_bytes(open_ended, 0, 1000);
    g_autoptr(GBytes) more = g_bytes_new_take(memset(g_malloc(1000), 1, 1000), 1000);
    harness_push_bytes(harness, start);
    for (int i = 1; i < 8000; i++)
        harness_push_bytes(harness, more);
    harness_expect_no_warning(harness);
    harness_push_bytes(harness, more);
    harness_expect_warning(harness, "max-frame-size");
    harness_push_bytes(harness, samples->pdata[0]);
    harness_expect_bytes(harness, samples->pdata[0]);
}

/* Files are pulled, and the frames are longer than GstBaseParse's first read. */
static void test_files(void) {
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    const char *source = "videotestsrc num-buffers=3 pattern=snow ! "
                         "video/x-raw,format=Y444,width=400,height=300,colorimetry=bt2100-hlg ! "
                         "cudahtj2kenc backend=cpu";
    g_autoptr(GPtrArray) sent = run_pipeline("%s ! fakesink name=out", source);
    for (int jph = 0; jph < 2; jph++) {
        g_ptr_array_unref(run_pipeline("%s ! %s ! filesink location=\"%s\"", source,
                                       jph ? "image/jph" : "image/x-jpc", path));
        g_autoptr(GPtrArray) read = run_pipeline(
            "filesrc location=\"%s\" ! %s ! htj2kparse ! %s ! fakesink name=out", path,
            jph ? "typefind" : "image/x-jpc,framerate=50/1",
            jph ? "image/x-jpc,sampling=YCbCr-4:4:4,colorimetry=bt2100-hlg" : "identity");
        g_autoptr(GPtrArray) found =
            run_pipeline("filesrc location=\"%s\" ! decodebin caps=\"image/x-jpc-htj2k,parsed=true;"
                         "image/x-jpc,parsed=true\" ! fakesink name=out",
                         path);
        assert_same_streams(read, sent);
        assert_same_streams(found, sent);
    }
    g_remove(path);
}

/* Fields 0 and 3 of six are cut short. Nothing but a caps filter says what the file holds. */
static void check_file_of_fields(const char *path, const char *before, const char *after) {
    g_autoptr(GBytes) field = sample_ht("Y444", 46, 34, 0, "");
    g_autoptr(GBytes) damaged = g_bytes_new_from_bytes(field, 0, g_bytes_get_size(field) - 100);
    g_autoptr(GByteArray) file = g_byte_array_new();
    for (int i = 0; i < 6; i++)
        append_bytes(file, i % 3 ? field : damaged);
    g_assert_true(g_file_set_contents(path, (const char *)file->data, file->len, NULL));

    g_autoptr(Harness) harness = harness_new_pipeline(
        "filesrc location=\"%s\" ! %s ! htj2kparse ! %s ! fakesink name=out", path, before, after);
    harness_play(harness);
    for (guint i = 1; i < 6; i += i % 3) {
        g_autoptr(GstBuffer) buffer = harness_pull(harness);
        harness_expect_caps(harness, HT_CAPS ", height=68, colorimetry=bt709, " BOTTOM_FIRST);
        g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, i * GST_SECOND / 50);
        g_assert_cmphex(GST_BUFFER_FLAGS(buffer) & GST_VIDEO_BUFFER_FLAG_TOP_FIELD, ==,
                        i % 2 ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD
                              : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
    }
}

static void test_file_of_fields(void) {
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
#define FILTER HT_CAPS ", colorimetry=bt709, " BOTTOM_FIRST
    check_file_of_fields(path, FILTER, "identity");
    check_file_of_fields(path, FILTER " ! queue", "identity");
    check_file_of_fields(path, "identity", FILTER);
    check_file_of_fields(path, "queue", FILTER ", height=68");
    g_remove(path);
}

/* A file may go on after its code-stream. One that has none is a loss. */
static void test_boxes_after(void) {
    static const char signature[] = "\0\0\0\x0CjP  \r\n\x87\n", xml[] = "\0\0\0\x0Cxml <a/>";
    g_autoptr(Harness) harness = harness_new("htj2kparse", "image/jph", NULL);
    g_autoptr(GBytes) in_box = boxed(g_bytes_ref(samples->pdata[0]));
    for (int i = 0; i < 3; i++) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        for (int starts = i == 2 ? 2 : 1; starts--;)
            g_byte_array_append(file, (const guint8 *)signature, sizeof signature - 1);
        append_bytes(file, in_box);
        g_byte_array_append(file, (const guint8 *)xml, sizeof xml - 1);
        harness_push_chunks(harness, file, 5);
        const guint flags = harness_expect_bytes(harness, samples->pdata[0]);
        g_assert_true(!i || (i == 2) == ((flags & GST_BUFFER_FLAG_DISCONT) != 0));
        if (i == 2)
            harness_expect_warning(harness, "Skipping");
        else
            harness_expect_no_warning(harness);
    }
    harness_push_eos(harness);
    harness_expect_no_warning(harness);
}

static void test_transport_stream(void) {
    if (!have_element("mpegtsmux"))
        return;
    const char *source = SOURCE "format=I420 ! cudahtj2kenc backend=cpu";
    g_autoptr(GPtrArray) sent = run_pipeline("%s ! fakesink name=out", source);
    g_autoptr(GPtrArray) carried =
        run_pipeline("%s ! rndbuffersize min=1 max=500 ! htj2kparse ! mpegtsmux ! tsdemux ! "
                     "htj2kparse ! fakesink name=out",
                     source);
    assert_same_streams(carried, sent);
}

static void test_decodebin(void) {
    static const char *const bins[] = {"decodebin", "decodebin3", "rtpj2ksclpay ! decodebin"};
    g_autoptr(GPtrArray) raw = run_pipeline(SOURCE "format=I422_10LE ! fakesink name=out");
    for (gsize i = 0; i < G_N_ELEMENTS(bins); i++) {
        g_autoptr(GPtrArray) decoded = run_pipeline(
            SOURCE "format=I422_10LE ! cudahtj2kenc backend=cpu ! %s ! fakesink name=out", bins[i]);
        assert_same_streams(decoded, raw);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    samples = samples_new();
    g_test_add_func("/parser/any-chunks", test_any_chunks);
    g_test_add_func("/parser/box-of-openjpegenc", test_box_of_openjpegenc);
    g_test_add_func("/parser/caps", test_caps);
    g_test_add_func("/parser/conversions", test_conversions);
    g_test_add_func("/parser/classic-is-never-ht", test_classic_is_never_ht);
    g_test_add_func("/parser/damage", test_damage);
    g_test_add_func("/parser/lost-field", test_lost_field);
    g_test_add_func("/parser/splice", test_splice);
    g_test_add_func("/parser/endless-frame", test_endless_frame);
    g_test_add_func("/parser/files", test_files);
    g_test_add_func("/parser/file-of-fields", test_file_of_fields);
    g_test_add_func("/parser/boxes-after", test_boxes_after);
    g_test_add_func("/parser/transport-stream", test_transport_stream);
    g_test_add_func("/parser/decodebin", test_decodebin);
    return g_test_run();
}
