/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2kmxfdemux on the files of htj2kmxfmux, mxfmux and FFmpeg: their contents, seeks and damage.
 */
#include "tests/links/file_rig.h"
#include "tests/links/mxf_reading.h"

#define FILE_NAME "clip.mxf"
#define STEREO "format=S24LE,channels=2"
#define WOVEN "format=Y42B,framerate=25/1,interlace-mode=interleaved,field-order="
#define NTSC "format=Y42B,framerate=60000/1001"
#define MASTERING "35400:14600:8500:39850:6550:2300:15635:16450:10000000:1"

/* These are the second halves of labels. */
#define OLD_WRAPPING "0d010301020c0100"
#define FIELD_WRAPPING "0d010301020c0300"

#define STOCK_CLIP ((struct recipe){40, .muxer = "mxfmux", .sound = STEREO, .samples = 40 * 1920})
#define OUR_CLIP ((struct recipe){40, .sound = STEREO, .samples = 40 * 1920})
#define FIELD_CLIP ((struct recipe){40, WOVEN "top-field-first", .encoder = "field-coding=fields"})

static void expect_caps(const GPtrArray *samples, const char *text) {
    g_assert_cmpuint(samples->len, >, 0);
    GstCaps *caps = gst_sample_get_caps(samples->pdata[0]);
    g_autoptr(GstCaps) expected = gst_caps_from_string(text);
    if (!gst_caps_is_subset(caps, expected))
        g_error("%s is not %s", gst_caps_to_string(caps), text);
}

static void expect_timecode(const Reading *reading, guint index, const char *expected) {
    GstVideoTimeCodeMeta *meta =
        gst_buffer_get_video_time_code_meta(buffer_at(reading->video, index));
    g_assert_nonnull(meta);
    g_autofree char *text = gst_video_time_code_to_string(&meta->tc);
    g_assert_cmpstr(text, ==, expected);
}

static void expect_contents(const Reading *reading, const Recorded *recorded) {
    g_assert_cmpstr(reading->harness->first_error, ==, NULL);
    g_autoptr(GPtrArray) pictures = bytes_of_samples(reading->video);
    g_autoptr(GBytes) sound = joined(bytes_of_samples(reading->sound));
    assert_same_streams(pictures, recorded->pictures);
    g_assert_true(g_bytes_equal(sound, recorded->sound));
}

static GstClockTime duration_of(const Reading *reading) {
    gint64 duration = -1;
    gst_pad_query_duration(reading->harness->element->srcpads->data, GST_FORMAT_TIME, &duration);
    return duration;
}

/* The file must read without a warning, both ways. This gives the pulled reading. */
static Reading *read_whole(const Recorded *recorded) {
    g_autoptr(Reading) pushed = reading_new(FILE_NAME, PUSHED, "");
    Reading *pulled = reading_new(FILE_NAME, PULLED, "");
    expect_contents(pushed, recorded);
    expect_contents(pulled, recorded);
    harness_expect_no_warning(pushed->harness);
    harness_expect_no_warning(pulled->harness);
    return pulled;
}

/* ---- Contents ---- */

static void test_colour_and_timecode(void) {
    recorded_free(record_mxf(
        FILE_NAME,
        (struct recipe){5,
                        "format=I422_10LE,framerate=60000/1001,colorimetry=bt2100-pq,"
                        "pixel-aspect-ratio=4/3,mastering-display-info=(string)" MASTERING
                        " ! timecodestamper drop-frame=true set-internal-timecode=10:00:59:58",
                        .sound = "format=S24LE,channels=6,channel-mask=(bitmask)0x3F",
                        .samples = 4000}));
    g_autoptr(Reading) reading = reading_new(FILE_NAME, PULLED, "");
    expect_caps(reading->video,
                "image/x-jpc-htj2k, width=32, height=16, framerate=60000/1001, "
                "sampling=YCbCr-4:2:2, colorimetry=bt2100-pq, pixel-aspect-ratio=4/3, "
                "mastering-display-info=(string)" MASTERING);
    expect_caps(reading->sound, "audio/x-raw, format=S24LE, channel-mask=(bitmask)0x3F");
    expect_timecode(reading, 0, "10:00:59;58");
    expect_timecode(reading, 2, "10:01:00;04");
    g_assert_cmpuint(GST_BUFFER_PTS(buffer_at(reading->video, 3)), ==, 50050 * GST_USECOND);
    g_assert_cmpuint(duration_of(reading), ==, 5 * 1001 * GST_SECOND / 60000);
}

static const struct labelled_file {
    const char *name;
    struct recipe recipe;
    const char *caps;
} labelled_files[] = {
    {"classic-rgb",
     {2, "format=RGB,framerate=24/1", .encoder = "block-coder=classic", .sound = STEREO,
      .samples = 4000},
     "image/x-jpc, sampling=RGB, colorimetry=sRGB"},
    {"yuv-444",
     {2, .video = "format=Y444,framerate=25/1,colorimetry=bt709"},
     "image/x-jpc-htj2k, sampling=YCbCr-4:4:4, colorimetry=bt709"},
    {"woven",
     {2, WOVEN "bottom-field-first", .encoder = "field-coding=frame"},
     "image/x-jpc-htj2k, interlace-mode=interleaved, field-order=bottom-field-first, height=16"},
    {"fields",
     {2, WOVEN "bottom-field-first", .encoder = "field-coding=fields", .sound = STEREO,
      .samples = 3840},
     "image/x-jpc-htj2k, interlace-mode=alternate, field-order=bottom-field-first, height=16"},
    {"stock-yuv-444",
     {2, "format=Y444,framerate=25/1", .muxer = "mxfmux", .sound = "format=S16BE,channels=1",
      .samples = 3840},
     "image/x-jpc-htj2k, sampling=YCbCr-4:4:4"},
};

static void test_labelled_file(gconstpointer data) {
    const struct labelled_file *file = data;
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, file->recipe);
    g_autoptr(Reading) reading = read_whole(recorded);
    expect_caps(reading->video, file->caps);
    if (file->recipe.sound) {
        g_autofree char *sound = g_strconcat("audio/x-raw,", file->recipe.sound, NULL);
        expect_caps(reading->sound, sound);
    }
}

static void expect_field(const Reading *reading, guint index, GstVideoBufferFlags field) {
    GstBuffer *buffer = buffer_at(reading->video, index);
    g_assert_cmphex(GST_BUFFER_FLAGS(buffer) & GST_VIDEO_BUFFER_FLAG_TOP_FIELD, ==, field);
    g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, index * FRAME_TIME / 2);
}

/* The old label says nothing of fields, and the second of those stored may be shown first. */
static void test_other_makers_fields(void) {
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, FIELD_CLIP);
    replace_bytes(recorded->file, FIELD_WRAPPING, OLD_WRAPPING);
    save_file(FILE_NAME, recorded->file);
    g_autoptr(Reading) apart = read_whole(recorded);
    expect_field(apart, 2, GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
    expect_field(apart, 3, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);

    /* Each first field's packet swallows its partner's, whose header becomes padding. */
    for (guint frame = 0; frame < 40; frame++) {
        guint8 *first = recorded->file->data + place_of_key(recorded->file, PICTURE_KEY, frame);
        guint8 *second =
            recorded->file->data + place_of_key(recorded->file, PICTURE_KEY, frame + 1);
        const guint32 size = GUINT32_TO_BE(second - first + read_32(second + 21));
        memcpy(first + 21, &size, sizeof size);
        memset(second, 0, 25);
    }
    save_file(FILE_NAME, recorded->file);
    g_autoptr(Reading) together = read_whole(recorded);
    expect_field(together, 79, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);

    replace_bytes(recorded->file, "3212000101", "3212000102");
    save_file(FILE_NAME, recorded->file);
    g_autoptr(Reading) turned = reading_new(FILE_NAME, PULLED, "");
    g_autoptr(GBytes) first = bytes_of(buffer_at(turned->video, 0));
    assert_same_bytes(first, recorded->pictures->pdata[1]);
    expect_field(turned, 0, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
}

/* The labels of the left and the right channel change places. */
static void test_order_of_channels(void) {
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, OUR_CLIP);
    const gsize first = place_of_key(recorded->file, SOUND_KEY, 0) + 25;
    memcpy(recorded->file->data + first, "\1\2\3\4\5\6", 6);
    replace_bytes(recorded->file, "0d0302010100", "0d0302017f00");
    replace_bytes(recorded->file, "0d0302010200", "0d0302010100");
    replace_bytes(recorded->file, "0d0302017f00", "0d0302010200");
    save_file(FILE_NAME, recorded->file);
    g_autoptr(Reading) reading = reading_new(FILE_NAME, PULLED, "");
    g_assert_cmpint(gst_buffer_memcmp(buffer_at(reading->sound, 0), 0, "\4\5\6\1\2\3", 6), ==, 0);
}

/* Both tracks store two frames' worth before their origin. */
static void test_origin(void) {
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, OUR_CLIP);
    replace_bytes(recorded->file, "4b0200080000000000000000", "4b0200080000000000000002");
    save_file(FILE_NAME, recorded->file);
    g_autoptr(Reading) reading = reading_new(FILE_NAME, PULLED, "");
    g_autoptr(GBytes) first = bytes_of(buffer_at(reading->video, 0));
    assert_same_bytes(first, recorded->pictures->pdata[2]);
    g_assert_cmpuint(GST_BUFFER_OFFSET(buffer_at(reading->sound, 0)), ==, 2 * 1920);
    g_assert_cmpuint(gst_segment_to_running_time(gst_sample_get_segment(reading->video->pdata[0]),
                                                 GST_FORMAT_TIME,
                                                 GST_BUFFER_PTS(buffer_at(reading->video, 0))),
                     ==, 0);
}

/* mxfmux goes back to its header even if downstream cannot seek. */
static void test_straight_from_a_muxer(void) {
    static const char *const muxers[] = {"htj2kmxfmux", "mxfmux"};
    for (gsize i = 0; i < G_N_ELEMENTS(muxers); i++) {
        g_autoptr(Harness) harness =
            harness_new_pipeline("videotestsrc num-buffers=3 ! video/x-raw,width=32,height=16 ! "
                                 "cudahtj2kenc backend=cpu "
                                 "! %s ! htj2kmxfdemux name=tested ! fakesink name=out",
                                 muxers[i]);
        harness_run(harness);
        g_assert_cmpuint(harness->frames->len, ==, 3);
        g_assert_cmpuint(harness->errors->len, ==, 0);
        harness_expect_no_warning(harness);
    }
}

/* ---- Seeks ---- */

/* The span has just the pictures and the samples that the whole file has at those times. */
static void expect_span(Reading *reading, const Recorded *recorded, const Reading *whole,
                        GstClockTime start, GstClockTime stop) {
    reading_seek(reading, GST_SEEK_FLAG_ACCURATE, start, stop);
    const guint per_frame =
        GST_BUFFER_FLAG_IS_SET(buffer_at(whole->video, 0), GST_VIDEO_BUFFER_FLAG_ONEFIELD) ? 2 : 1;
    guint count = 0;
    for (guint i = 0; i < whole->video->len; i++) {
        GstBuffer *first = buffer_at(whole->video, i - i % per_frame);
        if (GST_BUFFER_PTS(first) >= stop ||
            GST_BUFFER_PTS(first) + per_frame * GST_BUFFER_DURATION(first) <= start)
            continue;
        GstBuffer *found = buffer_at(reading->video, count++);
        g_autoptr(GBytes) bytes = bytes_of(found);
        assert_same_bytes(bytes, recorded->pictures->pdata[i]);
        g_assert_cmpuint(GST_BUFFER_PTS(found), ==, GST_BUFFER_PTS(buffer_at(whole->video, i)));
    }
    g_assert_cmpuint(reading->video->len, ==, count);

    const gsize size = g_bytes_get_size(recorded->sound);
    const gsize from = MIN(6 * gst_util_uint64_scale_ceil(start, 48000, GST_SECOND), size);
    const gsize to = MIN(6 * gst_util_uint64_scale_ceil(stop, 48000, GST_SECOND), size);
    g_autoptr(GBytes) expected = g_bytes_new_from_bytes(recorded->sound, from, to - from);
    g_autoptr(GBytes) sound = joined(bytes_of_samples(reading->sound));
    g_assert_true(g_bytes_equal(sound, expected));
}

/* Each file lasts 1.6 seconds or a little more. Its landmarks are a second apart, so few reads for
 * a seek to just before that show that the index is used. */
static void check_seeks(const Recorded *recorded, gboolean has_index) {
    static const guint spans[][2] = {{1410, 1500}, {0, 50}, {1590, 9000}, {5000, 6000}, {440, 441}};
    g_autoptr(Reading) whole = reading_new(FILE_NAME, PULLED, "");
    expect_contents(whole, recorded);
    for (enum feeding feeding = PULLED; feeding <= PUSHED; feeding++) {
        g_autoptr(Reading) reading = reading_new(FILE_NAME, feeding, "");
        for (gsize i = 0; i < G_N_ELEMENTS(spans); i++)
            expect_span(reading, recorded, whole, spans[i][0] * GST_MSECOND,
                        spans[i][1] * GST_MSECOND);
        expect_span(reading, recorded, whole, 840 * GST_MSECOND, 841 * GST_MSECOND);
        if (has_index && feeding == PULLED)
            g_assert_cmpuint(reading->reads, <, 20);
    }
}

static void test_seeks(void) {
    const struct recipe recipes[] = {
        {100, NTSC, .sound = STEREO, .samples = 80080}, FIELD_CLIP, STOCK_CLIP};
    for (gsize i = 0; i < G_N_ELEMENTS(recipes); i++) {
        g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, recipes[i]);
        check_seeks(recorded, TRUE);
    }
}

/* mxfmux gives each of these frames too little sound, so the index does not tell where that is. */
static void test_seeks_in_tracks_out_of_step(void) {
    g_autoptr(Recorded) recorded =
        record_mxf(FILE_NAME, (struct recipe){100, NTSC, .muxer = "mxfmux", .sound = STEREO,
                                              .samples = 80080});
    check_seeks(recorded, FALSE);
}

static void test_wrong_index(void) {
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, OUR_CLIP);
    const guint8 *entries =
        memmem(recorded->file->data, recorded->file->len, "\0\0\0\x28\0\0\0\x0F", 8);
    g_assert_nonnull(entries);
    for (gsize unit = 1; unit < 40; unit++)
        recorded->file->data[entries - recorded->file->data + 8 + 15 * unit + 10] ^= 1;
    save_file(FILE_NAME, recorded->file);
    check_seeks(recorded, FALSE);
}

static void test_snapping_and_segments(void) {
    static const struct {
        GstSeekFlags flags;
        guint from_ms, frame;
    } cases[] = {{0, 110, 2},
                 {GST_SEEK_FLAG_SNAP_AFTER, 90, 3},
                 {GST_SEEK_FLAG_SNAP_AFTER, 80, 2},
                 {GST_SEEK_FLAG_SNAP_NEAREST, 90, 2},
                 {GST_SEEK_FLAG_SNAP_NEAREST | GST_SEEK_FLAG_SEGMENT, 110, 3}};
    recorded_free(record_mxf(FILE_NAME, (struct recipe){.frames = 5}));
    g_autoptr(Reading) reading = reading_new(FILE_NAME, PULLED, "");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        reading_seek(reading, GST_SEEK_FLAG_KEY_UNIT | cases[i].flags,
                     cases[i].from_ms * GST_MSECOND, GST_CLOCK_TIME_NONE);
        g_assert_cmpuint(reading->video->len, ==, 5 - cases[i].frame);
        g_assert_cmpuint(gst_sample_get_segment(reading->video->pdata[0])->start, ==,
                         cases[i].frame * FRAME_TIME);
    }
    g_autoptr(GstEvent) end =
        gst_pad_get_sticky_event(reading->harness->element->srcpads->data, GST_EVENT_EOS, 0);
    g_assert_null(end);
}

/* This is what comes if the source is still answering an earlier seek, which went to the start. */
static GstPadProbeReturn answer_earlier_seek(GstPad *sink, GstPadProbeInfo *info, gpointer unused) {
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_SEEK)
        return GST_PAD_PROBE_OK;
    GstSegment start;
    gst_segment_init(&start, GST_FORMAT_BYTES);
    gst_pad_send_event(sink, gst_event_new_flush_start());
    /* As a source would, this waits for the streaming thread, which may still be delivering EOS. */
    GST_PAD_STREAM_LOCK(sink);
    gst_pad_send_event(sink, gst_event_new_flush_stop(TRUE));
    GST_PAD_STREAM_UNLOCK(sink);
    g_assert_true(gst_pad_send_event(sink, gst_event_new_segment(&start)));
    return GST_PAD_PROBE_REMOVE;
}

static void test_fast_seeks(void) {
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, (struct recipe){.frames = 40});
    g_autoptr(Reading) reading = reading_new(FILE_NAME, PUSHED, "");
    gst_pad_add_probe(reading->harness->element->sinkpads->data, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM,
                      answer_earlier_seek, NULL, NULL);
    reading_seek(reading, 0, 30 * FRAME_TIME, 31 * FRAME_TIME);
    g_autoptr(GBytes) frame = joined(bytes_of_samples(reading->video));
    assert_same_bytes(frame, recorded->pictures->pdata[30]);
}

/* ---- Unfinished and damaged files ---- */

/* Leaves the first frames and a part of the next, under a header that is still open. */
static void cut_off(Recorded *recorded, guint frames) {
    enum { STATUS_AT = 14, OPEN = 1 };
    g_byte_array_set_size(recorded->file, place_of_key(recorded->file, PICTURE_KEY, frames) + 60);
    recorded->file->data[STATUS_AT] = OPEN;
    save_file(FILE_NAME, recorded->file);
    g_ptr_array_set_size(recorded->pictures, (int)frames);
}

/* At a frame a second, the first minute is a partition with an index. */
static void test_killed_recording(void) {
    g_autoptr(Recorded) recorded =
        record_mxf(FILE_NAME, (struct recipe){75, .video = "format=GRAY8,framerate=1/1"});
    cut_off(recorded, 70);
    for (enum feeding feeding = PULLED; feeding <= PUSHED; feeding++) {
        g_autoptr(Reading) reading = reading_new(FILE_NAME, feeding, "");
        expect_contents(reading, recorded);
        harness_expect_warning(reading->harness, "ends without a footer at 0:01:10");
        g_assert_cmpuint(duration_of(reading), ==,
                         feeding == PULLED ? 70 * GST_SECOND : GST_CLOCK_TIME_NONE);
        reading_seek(reading, 0, 67 * GST_SECOND, 68 * GST_SECOND);
        g_autoptr(GBytes) frame = joined(bytes_of_samples(reading->video));
        assert_same_bytes(frame, recorded->pictures->pdata[67]);
    }
}

/* The frames that are left have their own times, if the file is pulled and so has its index. */
static void check_damage(const Recorded *recorded, const char *properties, const char *warning,
                         guint lost) {
    save_file(FILE_NAME, recorded->file);
    for (enum feeding feeding = PULLED; feeding <= PUSHED; feeding++) {
        g_autoptr(Reading) reading = reading_new(FILE_NAME, feeding, properties);
        harness_expect_warning(reading->harness, warning);
        g_assert_cmpuint(reading->video->len, ==, recorded->pictures->len - lost);
        if (feeding == PUSHED)
            continue;
        g_assert_cmpuint(harness_counter(reading->harness, "frames-dropped"), ==, lost);
        for (guint i = 0; i < reading->video->len; i++) {
            GstBuffer *frame = buffer_at(reading->video, i);
            g_autoptr(GBytes) bytes = bytes_of(frame);
            const guint number = GST_BUFFER_PTS(frame) / FRAME_TIME;
            assert_same_bytes(bytes, recorded->pictures->pdata[number]);
            g_assert_cmpint(GST_BUFFER_IS_DISCONT(frame), ==, i == 0 || number == 8);
        }
    }
}

static void test_damage(void) {
    static const struct {
        const char *key;
        gsize at;
        const char *warning;
        guint lost;
    } cases[] = {
        {PICTURE_KEY, 0, "no packet starts there", 1},
        {PICTURE_KEY, 18, "longer than max-frame-size", 1},
        {PICTURE_KEY, 25, "Dropped frame 7: its packet has no code-stream", 1},
        {SOUND_KEY, 20, "sound has the wrong length", 0},
    };
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, OUR_CLIP);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        guint8 *byte =
            recorded->file->data + place_of_key(recorded->file, cases[i].key, 7) + cases[i].at;
        *byte ^= 0x30;
        check_damage(recorded, "", cases[i].warning, cases[i].lost);
        *byte ^= 0x30;
    }
}

static void test_unknown_key_is_noticed(void) {
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, OUR_CLIP);
    recorded->file->data[place_of_key(recorded->file, PICTURE_KEY, 7) + 12] = 0x17;
    save_file(FILE_NAME, recorded->file);
    g_autoptr(Reading) reading = reading_new(FILE_NAME, PULLED, "");
    harness_expect_warning(reading->harness, "only 39 of the 40 frames");
}

static void expect_refusal(const GByteArray *file, const char *properties, const char *why) {
    save_file(FILE_NAME, file);
    for (enum feeding feeding = PULLED; feeding <= PUSHED; feeding++) {
        g_autoptr(Reading) reading = reading_new(FILE_NAME, feeding, properties);
        harness_expect_error(reading->harness, why, "");
        gst_element_set_state(reading->harness->pipeline, GST_STATE_NULL);
        g_assert_cmpuint(reading->harness->errors->len, ==, 1);
    }
}

static void test_refusals(void) {
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, (struct recipe){2, .muxer = "mxfmux"});
    GByteArray *file = recorded->file;
    expect_refusal(file, "max-frame-size=100", "no whole frame");
    replace_bytes(file, OLD_WRAPPING, "0d010301020b0100");
    expect_refusal(file, "", "no track of JPEG 2000 or PCM");
    file->data[place_of_key(file, "\x0D\x01\x01\x01\x01", 3)] = 0;
    expect_refusal(file, "", "header is damaged");
    g_byte_array_set_size(file, 200);
    expect_refusal(file, "", "ends before any MXF essence");
    file->data[0] = 'R';
    expect_refusal(file, "", "does not start as an MXF file");
}

static void test_second_file(void) {
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, (struct recipe){.frames = 2});
    g_autofree guint8 *copy = g_memdup2(recorded->file->data, recorded->file->len);
    g_byte_array_append(recorded->file, copy, recorded->file->len);
    save_file(FILE_NAME, recorded->file);
    g_autoptr(Reading) reading = reading_new(FILE_NAME, PUSHED, "");
    expect_contents(reading, recorded);
    harness_expect_warning(reading->harness, "Another MXF file starts");
}

/* ---- FFmpeg's files ---- */

static void test_from_ffmpeg(void) {
    if (!have_ffmpeg())
        return;
    g_autoptr(Recorded) recorded =
        record_mxf("ours.mxf", (struct recipe){100, NTSC ",colorimetry=bt2100-hlg", .sound = STEREO,
                                               .samples = 80080});
    g_bytes_unref(ffmpeg_output("-i ours.mxf -c copy -timecode 01:02:03:04 " FILE_NAME));
    g_autoptr(Reading) reading = read_whole(recorded);
    expect_caps(reading->video, "image/x-jpc-htj2k, colorimetry=bt2100-hlg");
    expect_timecode(reading, 1, "01:02:03:05");
    check_seeks(recorded, TRUE);

    g_autoptr(GByteArray) piped =
        g_bytes_unref_to_array(ffmpeg_output("-i ours.mxf -c copy -f mxf -"));
    save_file(FILE_NAME, piped);
    g_autoptr(Reading) from_pipe = read_whole(recorded);
    g_assert_cmpuint(duration_of(from_pipe), ==, duration_of(reading));

    g_bytes_unref(ffmpeg_output("-i ours.mxf -an -c copy -f mxf_opatom " FILE_NAME));
    g_bytes_unref(recorded->sound);
    recorded->sound = g_bytes_new(NULL, 0);
    check_seeks(recorded, FALSE);
}

/* Its own encoder puts a JP2 file in each packet, and its descriptor of RGB is CDCI. */
static void test_rgb_from_ffmpeg(void) {
    if (!have_ffmpeg())
        return;
#define PATTERN "-f lavfi -i testsrc=s=32x16:d=0.08 -pix_fmt rgb24 "
    g_bytes_unref(ffmpeg_output(PATTERN "-c:v jpeg2000 -pred dwt53 " FILE_NAME));
    g_autoptr(GBytes) expected = ffmpeg_output(PATTERN "-f rawvideo -");
    g_autoptr(Harness) player = play_file("playbin", FILE_NAME);
    g_autoptr(GBytes) decoded = joined(g_ptr_array_ref(player->frames));
    assert_same_bytes(decoded, expected);
}

/* ---- decodebin and playbin ---- */

static gboolean is_chosen(const char *name) {
    g_autoptr(Harness) harness =
        harness_new_pipeline("filesrc location=%s ! typefind ! fakesink name=out", name);
    harness_play(harness);
    gst_buffer_unref(harness_pull(harness));
    g_autoptr(GstCaps) caps = harness_caps(harness);
    g_autoptr(GstElementFactory) ours = gst_element_factory_find("htj2kmxfdemux");
    return gst_element_factory_can_sink_all_caps(ours, caps);
}

static void test_choice_of_demuxer(void) {
    static const struct {
        const char *from, *to;
        gboolean is_ours;
    } changes[] = {
        {"0d01030102060100", "0d01030102060300", TRUE},  /* AES3 is PCM too. */
        {"0d01030102060100", "0d010301020a0100", FALSE}, /* This sound is A-law. */
        {"0d01030102060100", "0d010301020e0000", FALSE}, /* This is ancillary data. */
        {"0d01030102060100", "0d01030102060200",
         FALSE},                                   /* This sound is apart from the pictures. */
        {OLD_WRAPPING, "0d01030102046001", FALSE}, /* These pictures are MPEG. */
        {OLD_WRAPPING, "0d01030102060100", FALSE}, /* This is sound alone. */
        {"0d0102010101", "0d0102010201", FALSE},   /* This is OP2a, which has edits. */
    };
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, STOCK_CLIP);
    g_assert_true(is_chosen(FILE_NAME));
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        g_byte_array_append(file, recorded->file->data, recorded->file->len);
        replace_bytes(file, changes[i].from, changes[i].to);
        save_file(FILE_NAME, file);
        g_assert_cmpint(is_chosen(FILE_NAME), ==, changes[i].is_ours);
    }
}

static void test_playbin(void) {
    g_autoptr(GPtrArray) expected = run_pipeline(
        "videotestsrc pattern=snow num-buffers=40 ! video/x-raw,width=32,height=16," WOVEN
        "top-field-first ! fakesink name=out");
    struct recipe recipe = FIELD_CLIP;
    recipe.sound = STEREO;
    recipe.samples = 40 * 1920;
    g_autoptr(Recorded) recorded = record_mxf(FILE_NAME, recipe);
    g_autoptr(Harness) player = play_file("playbin", FILE_NAME);
    assert_same_streams(player->frames, expected);

    /* The sound must not wait for the first whole frame, nor that for the sound. */
    for (guint field = 0; field < 60; field++)
        recorded->file->data[place_of_key(recorded->file, PICTURE_KEY, field) + 25] = 0;
    save_file(FILE_NAME, recorded->file);
    g_autoptr(Harness) late = play_file("playbin", FILE_NAME);
    g_assert_cmpuint(late->frames->len, ==, 10);
}

static void test_sound_that_ends_early(void) {
    g_autoptr(Recorded) recorded = record_mxf(
        FILE_NAME, (struct recipe){40, .muxer = "mxfmux", .sound = STEREO, .samples = 3840});
    g_autoptr(Reading) reading = read_whole(recorded);
    g_assert_cmpuint(reading->gaps, >, 0);
}

static char *only_file(const char *folder, const char *prefix) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        if (g_str_has_prefix(name, prefix))
            return g_build_filename(folder, name, NULL);
    }
    g_error("%s has no %s", folder, prefix);
}

/* Its sound is one long packet. */
static void test_imf_track_files(void) {
    g_autoptr(GBytes) sound = joined(run_pipeline(
        "videotestsrc num-buffers=10 ! "
        "video/x-raw,format=I422_10LE,width=64,height=48,framerate=25/1,colorimetry=bt709 ! "
        "cudahtj2kenc backend=cpu profile=imf ! htj2kimfsink name=imf location=package "
        "audiotestsrc freq=997.3 num-buffers=10 samplesperbuffer=1920 ! "
        "audio/x-raw,rate=48000," STEREO
        " ! tee name=t ! queue ! imf. t. ! queue ! fakesink name=out"));
    g_autofree char *pictures = only_file("package", "VIDEO"),
                    *samples = only_file("package", "AUDIO");
    g_autoptr(Harness) player = play_file("playbin", pictures);
    g_assert_cmpuint(player->frames->len, ==, 10);
    g_autoptr(GBytes) heard =
        joined(run_pipeline("filesrc location=%s ! decodebin ! fakesink name=out", samples));
    assert_same_bytes(heard, sound);
    g_autoptr(Reading) reading = reading_new(samples, PULLED, "");
    reading_seek(reading, 0, 250 * GST_MSECOND, 251 * GST_MSECOND);
    g_autoptr(GBytes) part = joined(bytes_of_samples(reading->sound));
    g_autoptr(GBytes) expected = g_bytes_new_from_bytes(sound, 250 * 48 * 6, 48 * 6);
    assert_same_bytes(part, expected);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/mxf-demuxer/colour-and-timecode", test_colour_and_timecode);
    for (gsize i = 0; i < G_N_ELEMENTS(labelled_files); i++) {
        g_autofree char *path = g_strconcat("/mxf-demuxer/labels/", labelled_files[i].name, NULL);
        g_test_add_data_func(path, &labelled_files[i], test_labelled_file);
    }
    g_test_add_func("/mxf-demuxer/other-makers-fields", test_other_makers_fields);
    g_test_add_func("/mxf-demuxer/order-of-channels", test_order_of_channels);
    g_test_add_func("/mxf-demuxer/origin", test_origin);
    g_test_add_func("/mxf-demuxer/straight-from-a-muxer", test_straight_from_a_muxer);
    g_test_add_func("/mxf-demuxer/seeks", test_seeks);
    g_test_add_func("/mxf-demuxer/seeks-in-tracks-out-of-step", test_seeks_in_tracks_out_of_step);
    g_test_add_func("/mxf-demuxer/wrong-index", test_wrong_index);
    g_test_add_func("/mxf-demuxer/snapping-and-segments", test_snapping_and_segments);
    g_test_add_func("/mxf-demuxer/fast-seeks", test_fast_seeks);
    g_test_add_func("/mxf-demuxer/killed-recording", test_killed_recording);
    g_test_add_func("/mxf-demuxer/damage", test_damage);
    g_test_add_func("/mxf-demuxer/unknown-key-is-noticed", test_unknown_key_is_noticed);
    g_test_add_func("/mxf-demuxer/refusals", test_refusals);
    g_test_add_func("/mxf-demuxer/second-file", test_second_file);
    g_test_add_func("/mxf-demuxer/from-ffmpeg", test_from_ffmpeg);
    g_test_add_func("/mxf-demuxer/rgb-from-ffmpeg", test_rgb_from_ffmpeg);
    g_test_add_func("/mxf-demuxer/choice-of-demuxer", test_choice_of_demuxer);
    g_test_add_func("/mxf-demuxer/playbin", test_playbin);
    g_test_add_func("/mxf-demuxer/sound-that-ends-early", test_sound_that_ends_early);
    g_test_add_func("/mxf-demuxer/imf-track-files", test_imf_track_files);
    return run_tests_in_folder();
}
