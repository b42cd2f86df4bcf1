/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudahtj2kdec on whole frames: formats, caps, pools, changes and damage. */
#include "tests/elements/decoder_rig.h"
#include "tests/support/random_case.h"
#include "tests/support/test_backend.h"
#include "tests/support/testing.h"

static void every_format(void) {
    for (gsize i = 0; known_format_at(i); i++) {
        const char *format = known_format_at(i);
        g_test_message("%s", format);
        g_autoptr(Sample) sample = sample_new(format, 26, 10, i);
        g_autofree char *wanted = g_strdup_printf("video/x-raw, format=%s", format);
        g_autoptr(Harness) harness = decoder_new("", HT_CAPS, wanted);
        push_stream(harness, sample->stream);
        expect_frame(harness, sample->image);
    }
}

static void free_choice(void) {
    static const char *const cases[][3] = {{"v210", "", "I422_10LE"},
                                           {"NV12", "", "I420"},
                                           {"BGRx", "", "RGB"},
                                           {"ARGB", "", "RGBA"},
                                           {"Y444", ", colorimetry=bt709", "Y444"},
                                           {"AYUV", ", sampling=YCbCrA-4:4:4:4", "AYUV"},
                                           {"GRAY16_BE", "", "GRAY16_LE"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Sample) sample = sample_new(cases[i][0], 19, 7, i);
        g_autofree char *input = g_strconcat(HT_CAPS, cases[i][1], NULL);
        g_autofree char *expected = g_strconcat("video/x-raw, format=", cases[i][2], NULL);
        g_autoptr(Harness) harness = decoder_new("", input, NULL);
        push_stream(harness, sample->stream);
        expect_frame(harness, sample->image);
        harness_expect_caps(harness, expected);
    }
}

/* videoconvert lists its own downstream's format first, which here would lose the alpha. */
static void before_a_converter(void) {
    static const char *const cases[][3] = {
        {"I422_10LE", "v210", "v210"}, {"RGBA", "RGB", "RGBA"}, {"I420", "P010_10LE", "I420"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Sample) sample = sample_new(cases[i][0], 24, 8, i);
        g_autofree char *wanted = g_strconcat("video/x-raw, format=", cases[i][1], NULL);
        g_autoptr(Harness) harness =
            harness_new("cudahtj2kdec backend=cpu name=tested ! videoconvert", HT_CAPS, wanted);
        push_stream(harness, sample->stream);
        gst_buffer_unref(harness_pull(harness));
        g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->element->srcpads->data);
        g_assert_cmpstr(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"), ==,
                        cases[i][2]);
    }
}

/* The encoder lists textures first, also on a host where GL does not work. */
static void system_memory_before_textures(void) {
    g_autoptr(Sample) sample = sample_new("I420", 40, 24, 1);
    g_autoptr(Harness) harness =
        decoder_new("", HT_CAPS, "video/x-raw(memory:GLMemory); video/x-raw");
    push_stream(harness, sample->stream);
    expect_frame(harness, sample->image);
    harness_expect_caps(harness, "video/x-raw(memory:SystemMemory)");
}

static void no_format_in_common(void) {
    g_autoptr(Sample) sample = sample_new("v210", 24, 8, 1);
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS, "video/x-raw, format=UYVY");
    g_assert_cmpint(harness_push_buffer(harness, gst_buffer_new_wrapped_bytes(sample->stream)), ==,
                    GST_FLOW_ERROR);
    harness_expect_error(harness, "I422_10LE, v210", "videoconvert");
}

#define HDR                                                                                        \
    "colorimetry=bt2100-pq, pixel-aspect-ratio=4/3, content-light-level=(string)1000:400, "        \
    "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:1"

static void labels_and_metas(void) {
    g_autoptr(Sample) sample = sample_new("I420_10LE", 24, 8, 1);
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS ", width=999, height=8, " HDR, NULL);
    GstBuffer *input = gst_buffer_new_wrapped_bytes(sample->stream);
    gst_buffer_add_video_time_code_meta_full(input, 25, 1, NULL, 0, 1, 2, 3, 4, 0);
    gst_buffer_add_video_caption_meta(input, GST_VIDEO_CAPTION_TYPE_CEA608_RAW,
                                      (const guint8 *)"ab", 2);
    harness_push_buffer(harness, input);
    g_autoptr(GstBuffer) output = pull_frame(harness, sample->image);
    harness_expect_caps(harness, "video/x-raw, width=24, framerate=25/1, " HDR);
    g_assert_cmpuint(gst_buffer_get_video_time_code_meta(output)->tc.frames, ==, 4);
    g_assert_cmpmem(gst_buffer_get_video_caption_meta(output)->data, 2, "ab", 2);

    harness_set_caps(harness, HT_CAPS ", colorimetry=bt709");
    push_stream(harness, sample->stream);
    expect_frame(harness, sample->image);
    harness_expect_caps(harness, "video/x-raw, colorimetry=bt709");
}

static void changes_without_caps(void) {
    static const char *const formats[] = {"I420", "I422_12LE", "RGB", "Y444", "GRAY8", "I420"};
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS ", colorimetry=bt709", NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(Sample) sample = sample_new(formats[i], 20 + (int)(i / 2), 9, i);
        g_autofree char *expected = g_strconcat("video/x-raw, format=", formats[i], NULL);
        push_stream(harness, sample->stream);
        expect_frame(harness, sample->image);
        harness_expect_caps(harness, expected);
    }
    harness_expect_no_warning(harness);
}

static void downstream_changes(void) {
    g_autoptr(Sample) sample = sample_new("v210", 24, 8, 1);
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS, "video/x-raw, format=v210");
    push_stream(harness, sample->stream);
    expect_frame(harness, sample->image);
    gst_harness_set_sink_caps_str(harness->pads, "video/x-raw, format=Y210");
    push_stream(harness, sample->stream);
    expect_frame(harness, sample->image);
    harness_expect_caps(harness, "video/x-raw, format=Y210");
}

static guint16 flat(int component, int x, int y, gpointer data) {
    return 0x3333 * (component + 1);
}

static void reduce(void) {
    g_autoptr(Picture) full = picture_painted("Y42B", 37, 721, flat, NULL);
    g_autoptr(Picture) quarter = picture_painted("Y42B", 10, 181, flat, NULL);
    g_autoptr(Image) expected = image_of(quarter);
    g_autoptr(GBytes) stream = encode_on_cpu(full, "");
    g_autoptr(Harness) harness = decoder_new("reduce=2", HT_CAPS, NULL);
    push_stream(harness, stream);
    expect_frame(harness, expected);
    harness_expect_caps(harness, "video/x-raw, colorimetry=bt709");
    g_object_set(harness->element, "reduce", 1, NULL);
    push_stream(harness, stream);
    gst_buffer_unref(harness_pull(harness));
    harness_expect_caps(harness, "video/x-raw, width=19, height=361");
    g_object_set(harness->element, "reduce", 30, NULL);
    push_stream(harness, stream);
    gst_buffer_unref(harness_pull(harness));
    harness_expect_warning(harness, "wavelet levels");
}

static GstPadProbeReturn offer_padded_pool(GstPad *pad, GstPadProbeInfo *info, gpointer most) {
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    GstCaps *caps;
    gst_query_parse_allocation(query, &caps, NULL);
    g_autoptr(GstBufferPool) pool = gst_video_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, 1 << 16, 0, GPOINTER_TO_UINT(most));
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
    gst_buffer_pool_config_set_video_alignment(
        config, &(GstVideoAlignment){.padding_top = 2, .padding_right = 40, .padding_bottom = 6});
    g_assert_true(gst_buffer_pool_set_config(pool, config));
    gst_query_add_allocation_pool(query, pool, 1 << 16, 0, GPOINTER_TO_UINT(most));
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

/* The harness holds every frame, so a pool of two would never give a third. */
static void downstream_pool(gconstpointer most) {
    g_autoptr(Sample) sample = sample_new("I420", 24, 8, 1);
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS, NULL);
    gst_pad_add_probe(harness->element->srcpads->data,
                      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                      offer_padded_pool, (gpointer)most, NULL);
    for (int i = 0; i < 5; i++)
        push_stream(harness, sample->stream);
    for (int i = 0; i < 5; i++) {
        g_autoptr(GstBuffer) output = pull_frame(harness, sample->image);
        g_assert_cmpint(gst_buffer_get_video_meta(output)->stride[0], ==, most ? 24 : 64);
    }
}

/* ---- Damage ---- */

static GBytes *cut_short(GBytes *stream) {
    return g_bytes_new_from_bytes(stream, 0, g_bytes_get_size(stream) * 3 / 4);
}

static GBytes *with_width(GBytes *stream, guint32 width) {
    enum { WIDTH_AT = 8, TILE_WIDTH_AT = 24 };
    const gsize size = g_bytes_get_size(stream);
    guint8 *data = g_memdup2(g_bytes_get_data(stream, NULL), size);
    width = GUINT32_TO_BE(width);
    memcpy(data + WIDTH_AT, &width, sizeof width);
    memcpy(data + TILE_WIDTH_AT, &width, sizeof width);
    return g_bytes_new_take(data, size);
}

/* The frames are: good, cut short, no code-stream, too large, too wide for downstream, and good. */
static void damage(gconstpointer data) {
    const char *choice = data;
    g_autoptr(Sample) before = sample_new("I420", 40, 24, 1);
    g_autoptr(Sample) after = sample_new("I420", 40, 24, 2);
    g_autoptr(GPtrArray) bad = bytes_array_new();
    g_ptr_array_add(bad, cut_short(after->stream));
    g_ptr_array_add(bad, g_bytes_new_static("no picture", 10));
    g_ptr_array_add(bad, with_width(after->stream, 1 << 20));
    g_ptr_array_add(bad, with_width(after->stream, 42));
    g_autofree char *properties = g_strconcat("max-pixels=100000 on-damage=", choice, NULL);
    g_autoptr(Harness) harness = decoder_new(properties, HT_CAPS, "video/x-raw, width=40");
    push_stream(harness, before->stream);
    expect_frame(harness, before->image);
    for (guint i = 0; i < bad->len; i++)
        push_stream(harness, bad->pdata[i]);
    push_stream(harness, after->stream);
    harness_push_eos(harness);

    guint dropped = bad->len;
    if (g_str_equal(choice, "show")) {
        g_autoptr(GstBuffer) shown = harness_pull(harness);
        g_assert_true(GST_BUFFER_FLAG_IS_SET(shown, GST_BUFFER_FLAG_CORRUPTED));
        dropped--;
    }
    for (guint i = 1; g_str_equal(choice, "repeat") && i <= bad->len; i++, dropped--) {
        g_autoptr(GstBuffer) repeated = pull_frame(harness, before->image);
        g_assert_cmpuint(GST_BUFFER_PTS(repeated), ==, i * FRAME_TIME);
    }
    g_autoptr(GstBuffer) last = pull_frame(harness, after->image);
    g_assert_cmpuint(GST_BUFFER_PTS(last), ==, (bad->len + 1) * FRAME_TIME);
    g_assert_cmpint(GST_BUFFER_IS_DISCONT(last), ==, dropped > 0);
    g_assert_cmpuint(harness_counter(harness, "frames-dropped"), ==, dropped);
    g_assert_cmpuint(harness_statistic(harness, "damaged-frames"), ==, 1);
    harness_expect_warning(harness, "0:00:00.04");
    harness_expect_warning(harness, "0:00:00.08");
    harness_expect_warning(harness, "max-pixels");
    harness_expect_warning(harness, "downstream does not take");
    harness_expect_no_warning(harness);
    harness_expect_nothing(harness);
}

/* A depayloader makes new caps of a damaged header too. */
static void new_caps_that_downstream_refuses(void) {
    g_autoptr(Sample) sample = sample_new("I420", 40, 24, 1);
    g_autoptr(GBytes) wider = with_width(sample->stream, 42);
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS, "video/x-raw, width=40");
    for (int i = 0; i < 2; i++) {
        harness_set_caps(harness, HT_CAPS ", width=40");
        push_stream(harness, sample->stream);
        expect_frame(harness, sample->image);
        harness_set_caps(harness, HT_CAPS ", width=42");
        push_stream(harness, wider);
    }
    for (int i = 0; i < 2; i++)
        harness_push_buffer(harness, gst_buffer_new_wrapped_bytes(wider));
    harness_expect_error(harness, "Cannot decode the stream", "downstream does not take");
}

/* With backend=auto a failed GPU would be a further warning. */
static void a_bad_sender(void) {
    g_autoptr(Sample) sample = sample_new("GRAY8", 16, 16, 1);
    g_autoptr(GBytes) bad = cut_short(sample->stream);
    g_autoptr(Harness) harness =
        decoder_new(g_str_equal(test_backend(), "cpu") ? "" : "backend=auto", HT_CAPS, NULL);
    for (int i = 0; i < 40; i++)
        push_stream(harness, bad);
    push_stream(harness, sample->stream);
    expect_frame(harness, sample->image);
    for (int i = 0; i < 16 + 1; i++)
        harness_expect_warning(harness, "is dropped");
    harness_expect_no_warning(harness);
}

/* Every other buffer has a few bytes of its headers changed, and may be cut short. */
static void spoilt_headers(void) {
    enum { HEADER_BYTES = 130 };
    g_autoptr(Sample) sample = sample_new("Y42B", 22, 10, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Harness) harness = decoder_new("max-pixels=10000 on-damage=show", HT_CAPS, NULL);
    for (guint32 i = 0; i < case_count(150); i++) {
        push_stream(harness, sample->stream);
        GstBuffer *next = NULL;
        do {
            gst_clear_buffer(&next);
            next = harness_pull(harness);
        } while (GST_BUFFER_PTS(next) + FRAME_TIME < harness->next_time);
        g_autoptr(GstBuffer) good = next;
        g_assert_false(GST_BUFFER_FLAG_IS_SET(good, GST_BUFFER_FLAG_CORRUPTED));
        harness_expect_caps(harness, "video/x-raw, format=Y42B, width=22, height=10");

        gsize size = g_bytes_get_size(sample->stream);
        guint8 *data = g_memdup2(g_bytes_get_data(sample->stream, NULL), size);
        for (int changes = g_rand_int_range(random, 1, 4); changes > 0; changes--)
            data[g_rand_int_range(random, 0, HEADER_BYTES)] ^= 1 << g_rand_int_range(random, 0, 8);
        if (i % 4 == 0)
            size = g_rand_int_range(random, 1, 2 * HEADER_BYTES);
        g_autoptr(GBytes) spoilt = g_bytes_new_take(g_realloc(data, size), size);
        push_stream(harness, spoilt);
    }
    push_stream(harness, sample->stream);
    harness_push_eos(harness);
    while (gst_harness_buffers_in_queue(harness->pads) > 1)
        gst_buffer_unref(harness_pull(harness));
    expect_frame(harness, sample->image);
}

static void classic_and_ht_in_turn(void) {
    g_autoptr(Sample) sample = sample_new("GRAY8", 16, 16, 1);
    g_autoptr(GBytes) classic = encode_on_cpu(sample->picture, "block-coder=classic");
    g_autoptr(Harness) harness = decoder_new("", "image/x-jpc", NULL);
    for (int i = 0; i < 3; i++) {
        push_stream(harness, i % 2 ? sample->stream : classic);
        expect_frame(harness, sample->image);
    }
}

static void late_frames_are_not_decoded(void) {
    g_autoptr(Sample) sample = sample_new("GRAY8", 16, 16, 1);
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS, NULL);
    push_stream(harness, sample->stream);
    expect_frame(harness, sample->image);
    gst_harness_push_upstream_event(
        harness->pads, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, -1, 3 * FRAME_TIME));
    for (int i = 0; i < 3; i++)
        push_stream(harness, sample->stream);
    g_autoptr(GstBuffer) next = harness_pull(harness);
    g_assert_cmpuint(GST_BUFFER_PTS(next), ==, 3 * FRAME_TIME);
    g_assert_cmpuint(harness_statistic(harness, "decoded-frames"), ==, 2);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/decoder/every-format", every_format);
    g_test_add_func("/decoder/free-choice", free_choice);
    g_test_add_func("/decoder/before-a-converter", before_a_converter);
    g_test_add_func("/decoder/system-memory-before-textures", system_memory_before_textures);
    g_test_add_func("/decoder/no-format-in-common", no_format_in_common);
    g_test_add_func("/decoder/labels-and-metas", labels_and_metas);
    g_test_add_func("/decoder/changes-without-caps", changes_without_caps);
    g_test_add_func("/decoder/downstream-changes", downstream_changes);
    g_test_add_func("/decoder/reduce", reduce);
    g_test_add_data_func("/decoder/padded-pool", NULL, downstream_pool);
    g_test_add_data_func("/decoder/pool-of-two", GUINT_TO_POINTER(2), downstream_pool);
    g_test_add_data_func("/decoder/damage/drop", "drop", damage);
    g_test_add_data_func("/decoder/damage/show", "show", damage);
    g_test_add_data_func("/decoder/damage/repeat", "repeat", damage);
    g_test_add_func("/decoder/damage/a-bad-sender", a_bad_sender);
    g_test_add_func("/decoder/damage/new-caps", new_caps_that_downstream_refuses);
    g_test_add_func("/decoder/damage/spoilt-headers", spoilt_headers);
    g_test_add_func("/decoder/classic-and-ht", classic_and_ht_in_turn);
    g_test_add_func("/decoder/late-frames", late_frames_are_not_decoded);
    return g_test_run();
}
