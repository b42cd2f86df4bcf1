/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bytes and the timing of htj2ktsmux's stream, and what comes back through htj2ktsdemux. */
#include "tests/links/ts_rig.h"

#define MASTERING                                                                                  \
    "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:1, "     \
    "content-light-level=(string)1000:400"

/* ---- Bytes ---- */

static void test_progressive_bytes(void) {
    g_autoptr(Harness) sender = sender_new("", BT709_CAPS, NULL);
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(sender->pipeline), "video");
    /* A rate that is typed by hand counts, and later tags that have none leave it standing. */
    gst_element_send_event(source, gst_event_new_tag(gst_tag_list_new_from_string(
                                       "taglist, maximum-bitrate=400000000")));
    gst_element_send_event(source,
                           gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "News", NULL)));
    sender_add_video(sender, ts_frame(0));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    g_autoptr(GPtrArray) pats = units_of(stream, 0), pmts = units_of(stream, PMT_PID),
                         frames = units_of(stream, VIDEO_PID);
    assert_holds(pats->pdata[0], "00 00 B00D 0001 C1 0000 0001 E100 E8F95E7D");
    /* The bit rate comes before the buffer's size. */
    assert_holds(pmts->pdata[0], "32 18 4000 00000060 00000040 17D78400 002625A0 0001 0019 03 3F");
    assert_holds(pmts->pdata[0], "06 E400 F008 05 04 56414E43 C4 00");
    g_autofree char *header = g_strdup_printf(
        "000001BD 0000 8480 05 2100011C21 656C736D 66726174 0001 0019 62726174 17D78400 %08zX "
        "74636F64 00000000 62636F6C 03 00 FF4FFF51",
        g_bytes_get_size(ts_picture(0)));
    assert_holds(frames->pdata[0], header);
}

static void test_extended_bytes(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){
        .properties = "program-number=7 pmt-pid=32 video-pid=33 pcr-pid=33 audio-pid=40 "
                      "ancillary-pid=0",
        .caps = "image/x-jpc-htj2k, framerate=30000/1001, interlace-mode=alternate, "
                "field-order=bottom-field-first, colorimetry=bt2100-pq, " MASTERING,
        .frames = 3,
        .channels = 10,
        .sample_size = 3});
    g_autoptr(GPtrArray) pmts = units_of(stream, 32), frames = units_of(stream, 33),
                         second_part = units_of(stream, 41);
    assert_holds(pmts->pdata[0], "0007 C1 0000 E021 F000 21 E021");
    assert_holds(pmts->pdata[0], "32 38 C000 00000060 00000040");
    assert_holds(pmts->pdata[0], "03E9 7530 20 7F 09 10 09 7F 2134 9BAA 1996 08FC 8A48 3908 3D13 "
                                 "4042 00989680 00000001 03E8 0190");
    g_assert_null(memmem(data_at(pmts, 0), PACKET - 4, "VANC", 4));
    assert_holds(frames->pdata[2], "6669656C 02 06 74636F64 0A003B02");
    /* These are 1,602 samples of one pair, which starts at channel 8. */
    assert_holds(second_part->pdata[0], "8480 05 2100011777 2BCE 0220");
    g_autoptr(Receiver) receiver = receiver_of(stream);
    receiver_expect_pictures(receiver, "0-5");
    g_assert_cmpuint(harness_counter(receiver->harness, "continuity-errors"), ==, 0);
}

/* With no tag, the announced rate is never below a frame's, and the PMT's version follows it. */
static void test_measured_rate(void) {
    g_autoptr(GBytes) small = sample_ht("I422_10LE", 96, 64, 0, "quality=20");
    g_autoptr(Harness) sender = sender_new("", BT709_CAPS, NULL);
    sender_add_video(sender, timed_buffer(small, 0, FRAME_TIME));
    sender_add_video(sender, ts_frame(1));
    sender_add_video(sender, ts_frame(2));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    g_autoptr(GPtrArray) frames = units_of(stream, VIDEO_PID), pmts = units_of(stream, PMT_PID);
    for (guint i = 0; i < frames->len; i++) {
        const guint32 rate = read_32(data_at(frames, i) + 30),
                      size = read_32(data_at(frames, i) + 34);
        g_assert_cmpuint(rate, >=, size * 8 * 25);
        g_assert_cmpuint(rate, <=, (size + 38) * 8 * 25 * 5 / 4);
    }
    g_assert_cmphex(data_at(pmts, 0)[6], ==, 0xC1);
    g_assert_cmphex(data_at(pmts, pmts->len - 1)[6], ==, 0xC3);
}

/* ---- Timing ---- */

struct timing {
    guint64 bits_per_second;
    gint64 first_pcr, first_place, last_pcr, last_table;
    int counters[0x2000];
};

static void check_pcr(struct timing *timing, gint64 pcr, gint64 place) {
    if (timing->first_pcr < 0) {
        timing->first_pcr = timing->last_pcr = pcr;
        timing->first_place = place;
    }
    g_assert_cmpint(pcr - timing->last_pcr, <=, 27000000 / 25);
    g_assert_cmpint(pcr, >=, timing->last_pcr);
    /* The PAT and the PMT came since the last PCR. */
    g_assert_cmpint(place - timing->last_table, <=, PACKET);
    timing->last_pcr = pcr;
    /* 500 ns are 13.5 units. */
    if (timing->bits_per_second)
        assert_near(pcr - timing->first_pcr,
                    gst_util_uint64_scale(8 * (place - timing->first_place), 27000000,
                                          timing->bits_per_second),
                    13);
}

/* Every buffer is a datagram, stamped as its PCR says. No packet comes after its own stamp. */
static void check_timing(Harness *sender, guint mux_rate, GstClockTime length) {
    g_autoptr(GByteArray) stream = sender_finish(sender);
    g_autofree struct timing *timing = g_new0(struct timing, 1);
    *timing = (struct timing){.bits_per_second = 1000ull * mux_rate, .first_pcr = -1};
    gint64 video_pts = 0;
    GstClockTime time = 0;
    for (gsize at = 0; at < stream->len; at += PACKET) {
        const guint8 *packet = stream->data + at;
        const guint pid = pid_of(packet);
        if (at % DATAGRAM == 0) {
            g_autoptr(GstBuffer) datagram = harness_pull(sender);
            g_assert_cmpuint(gst_buffer_get_size(datagram), ==, DATAGRAM);
            g_assert_cmpuint(GST_BUFFER_PTS(datagram), >=, time);
            time = GST_BUFFER_PTS(datagram);
        }
        g_assert_cmphex(packet[0], ==, 0x47);
        if (pid != 0x1FFF && packet[3] & 0x10)
            g_assert_cmpint(packet[3] & 15, ==, timing->counters[pid]++ & 15);
        if (pid == PMT_PID && pid_of(packet - PACKET) == 0)
            timing->last_table = (gint64)at;
        if (pcr_in(packet) >= 0) {
            check_pcr(timing, pcr_in(packet), (gint64)at);
            assert_near(pcr_in(packet) * 1000 / 27, time, 6 * GST_MSECOND);
        }
        if (pid == VIDEO_PID && starts_unit(packet))
            video_pts = pts_in(packet + payload_start(packet));
        if (pid == VIDEO_PID)
            g_assert_cmpuint(time, <, video_pts * 100000 / 9);
    }
    assert_near(time, length, 20 * GST_MSECOND);
    if (mux_rate)
        assert_near(stream->len, gst_util_uint64_scale(length, 125 * mux_rate, GST_SECOND),
                    DATAGRAM);
    harness_expect_no_warning(sender);
}

static void test_timing(void) {
    static const struct {
        const char *rate;
        guint frames, mux_rate;
        GstClockTime length;
    } cases[] = {
        {"60000/1001", 60, 9999, 1001 * GST_MSECOND},
        {"60000/1001", 60, 0, 1001 * GST_MSECOND},
        {"25/1", 10, 50001, 400 * GST_MSECOND},
        {"25/1", 10, 0, 400 * GST_MSECOND},
        {"1/1", 2, 4000, 2 * GST_SECOND},
        {"1/1", 2, 0, 2 * GST_SECOND},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *caps = g_strconcat("image/x-jpc-htj2k, framerate=", cases[i].rate, NULL);
        g_autofree char *properties = g_strdup_printf("mux-rate=%u", cases[i].mux_rate);
        g_autoptr(Harness) sender = programme_send(
            (struct programme){properties, caps, cases[i].frames, .channels = 2, .sample_size = 3});
        check_timing(sender, cases[i].mux_rate, cases[i].length);
    }
}

/* The rate, the clock and the sound go on where frames are missing, and after the last. */
static void test_gap_in_video(void) {
    for (guint mux_rate = 0; mux_rate <= 5000; mux_rate += 5000) {
        g_autofree char *caps = pcm_caps(2, 2);
        g_autofree char *properties = g_strdup_printf("mux-rate=%u", mux_rate);
        g_autoptr(GBytes) sound = ts_noise(15 * SAMPLES_IN_FRAME * 4);
        g_autoptr(Harness) sender = sender_new(properties, BT709_CAPS, caps);
        sender_add_video(sender, ts_frame(0));
        sender_add_video(sender, ts_frame(11));
        sender_add_sound(sender, timed_buffer(sound, 0, GST_CLOCK_TIME_NONE));
        check_timing(sender, mux_rate, 15 * FRAME_TIME);
        g_autoptr(GByteArray) stream = sender_finish(sender);
        g_autoptr(Receiver) receiver = receiver_of(stream);
        receiver_expect_pictures(receiver, "0,11");
        assert_near(GST_BUFFER_PTS(received_buffer(&receiver->video, 1)), 11 * FRAME_TIME, TICK);
        g_autoptr(GBytes) heard = received_bytes(&receiver->sounds[0]);
        assert_same_bytes(heard, sound);
    }
}

/* Frames with no times follow one another, and so do those after a jump back. */
static void test_odd_times(void) {
    static const GstClockTime times[] = {GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, 100 * GST_SECOND,
                                         GST_SECOND, GST_SECOND + FRAME_TIME};
    g_autoptr(Harness) sender = sender_new("", BT709_CAPS, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(times); i++)
        sender_add_video(sender, timed_buffer(ts_picture(i), times[i], GST_CLOCK_TIME_NONE));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    receiver_expect_pictures(receiver, "0-4");
    for (guint i = 0; i < G_N_ELEMENTS(times); i++)
        assert_near(GST_BUFFER_PTS(received_buffer(&receiver->video, i)), i * FRAME_TIME, TICK);
}

/* ---- Refusals ---- */

static void test_rate_too_low(void) {
    struct programme programme = {"mux-rate=2000", .frames = 3, .channels = 2, .sample_size = 3};
    g_autoptr(Harness) refused = programme_send(programme);
    harness_expect_error(refused, "mux-rate=2000 is too low", "need ");

    /* The rate that the error names is enough. */
    const char *needed = strstr(refused->errors->pdata[0], "need ") + strlen("need ");
    g_autofree char *enough = g_strdup_printf("mux-rate=%d", atoi(needed));
    programme.properties = enough;
    programme.frames = 50;
    g_autoptr(Harness) sender = programme_send(programme);
    check_timing(sender, atoi(needed), 50 * FRAME_TIME);
}

static void check_rule_for_rate(guint frame_rate, guint channels, guint sample_size) {
    const guint video = g_bytes_get_size(ts_picture(0)) * 8 * frame_rate / 1000;
    const guint sound = (channels + 1) / 2 * (sample_size == 3 ? 2688 : 1920);
    const guint mux_rate = (video + sound) * 103 / 100 + 25 * frame_rate + 600;
    g_autofree char *caps = g_strdup_printf("image/x-jpc-htj2k, framerate=%u/1", frame_rate);
    g_autofree char *properties = g_strdup_printf("mux-rate=%u", mux_rate);
    g_autoptr(Harness) sender = programme_send((struct programme){
        properties, caps, .frames = 2, .channels = channels, .sample_size = sample_size});
    g_byte_array_unref(sender_finish(sender));
    g_assert_cmpstr(sender->first_error, ==, NULL);
    harness_expect_no_warning(sender);
}

/* The rate that the manual tells users to allow is enough. */
static void test_rule_for_rate(void) {
    static const guint frame_rates[] = {5, 24, 50, 60, 100, 120, 240};
    for (gsize i = 0; i < G_N_ELEMENTS(frame_rates); i++) {
        check_rule_for_rate(frame_rates[i], 0, 0);
        check_rule_for_rate(frame_rates[i], 9, 2);
        check_rule_for_rate(frame_rates[i], 16, 3);
    }
}

static void test_frame_too_large(void) {
    g_autoptr(GBytes) large = sample_ht("I422_10LE", 256, 256, 0, "");
    g_autoptr(Harness) sender = sender_new("mux-rate=2500", BT709_CAPS, NULL);
    sender_add_video(sender, ts_frame(0));
    sender_add_video(sender, timed_buffer(large, FRAME_TIME, FRAME_TIME));
    sender_add_video(sender, ts_frame(2));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    harness_expect_warning(sender, "mux-rate=2500 has no room");
    g_assert_cmpuint(harness_counter(sender, "frames-dropped"), ==, 1);
    check_timing(sender, 2500, 3 * FRAME_TIME);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    receiver_expect_pictures(receiver, "0,2");
}

static void test_conflicts(void) {
    static const char *const cases[][2] = {
        {"pmt-pid=512", "pmt-pid and video-pid are both 512"},
        {"ancillary-pid=769", "kept for sound"},
        {"ancillary-pid=5", "at least 32"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) sender = sender_new(cases[i][0], BT709_CAPS, NULL);
        harness_expect_error(sender, cases[i][1], "");
    }
}

static void test_bad_frames(void) {
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(ts_picture(0), 0, 1000), noise = ts_noise(1000);
    g_autoptr(Harness) sender = sender_new("", BT709_CAPS, NULL);
    sender_add_video(sender, timed_buffer(cut, 0, FRAME_TIME));
    sender_add_video(sender, ts_frame(1));
    sender_add_video(sender, timed_buffer(noise, 2 * FRAME_TIME, FRAME_TIME));
    sender_add_video(sender, ts_frame(3));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    harness_expect_warning(sender, "not whole");
    harness_expect_warning(sender, "does not start with a code-stream");
    g_autoptr(Receiver) receiver = receiver_of(stream);
    receiver_expect_pictures(receiver, "1,3");

    g_autoptr(Harness) hopeless = sender_new("", BT709_CAPS, NULL);
    sender_add_video(hopeless, timed_buffer(cut, 0, FRAME_TIME));
    g_byte_array_unref(sender_finish(hopeless));
    harness_expect_error(hopeless, "no frame could be sent", "");

    g_autoptr(Harness) capless = harness_new_pipeline(
        "fakesrc sizetype=fixed filltype=zero ! htj2ktsmux name=tested ! fakesink");
    harness_play(capless);
    harness_expect_error(capless, "The video has no caps", "");
}

/* ---- Video ---- */

static void test_caps_cross(void) {
    static const char *const cases[][2] = {
        {"I422_10LE", "framerate=25/1, colorimetry=bt709, sampling=YCbCr-4:2:2"},
        {"I420", "framerate=25/1, colorimetry=bt601, pixel-aspect-ratio=16/15"},
        {"I422_10LE", "framerate=120000/1001, colorimetry=bt2100-hlg"},
        {"I422_10LE", "framerate=50/1, colorimetry=bt2100-pq, " MASTERING},
        {"I422_10LE", "framerate=50/1, colorimetry=bt709, content-light-level=(string)1000:400"},
        {"I422_10LE", "framerate=25/1, interlace-mode=interleaved, field-order=bottom-field-first"},
        {"I422_10LE", "framerate=25/1, interlace-mode=alternate, segmented=true, height=128"},
        {"Y444", "framerate=25/1, sampling=YCbCr-4:4:4"},
        {"Y444", "framerate=25/1, sampling=BGR, colorimetry=sRGB"},
        {"Y444", "framerate=25/1, sampling=RGB, colorimetry=1:1:14:7"},
        {"GRAY8", "framerate=0/1, sampling=GRAYSCALE"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) picture = sample_ht(cases[i][0], 32, 64, 0, "");
        g_autofree char *caps = g_strconcat("image/x-jpc-htj2k, ", cases[i][1], NULL);
        g_autoptr(Harness) sender = sender_new("", caps, NULL);
        for (int n = 0; n < 2; n++)
            sender_add_video(sender, gst_buffer_new_wrapped_bytes(picture));
        g_autoptr(GByteArray) stream = sender_finish(sender);
        g_autoptr(Receiver) receiver = receiver_of(stream);
        received_expect_caps(&receiver->video, 1, caps);
        harness_expect_no_warning(receiver->harness);
        g_assert_null(gst_buffer_get_video_time_code_meta(received_buffer(&receiver->video, 0)));
    }
}

/* Fields 0, 5 and 6 lack their partners. */
static void test_lone_fields(void) {
    static const guint numbers[] = {0, 2, 3, 5, 6, 10, 11};
    g_autoptr(Harness) sender = sender_new("",
                                           HT_CAPS ", interlace-mode=alternate, "
                                                   "field-order=top-field-first",
                                           NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
        GstBuffer *field = timed_buffer(ts_picture(numbers[i]), numbers[i] * FRAME_TIME / 2, 0);
        GST_BUFFER_FLAG_SET(field, numbers[i] % 2 ? GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD
                                                  : GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
        sender_add_video(sender, field);
    }
    g_autoptr(GByteArray) stream = sender_finish(sender);
    harness_expect_warning(sender, "one of its fields is missing");
    g_assert_cmpuint(harness_counter(sender, "frames-dropped"), ==, 3);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    receiver_expect_pictures(receiver, "2,3,10,11");
    GstBuffer *last = received_buffer(&receiver->video, 3);
    g_assert_true(GST_VIDEO_BUFFER_IS_BOTTOM_FIELD(last));
    assert_near(GST_BUFFER_PTS(last), 9 * FRAME_TIME / 2, TICK);
}

/* The segment starts with the second field of one frame, and stops with that of the next. */
static GstPadProbeReturn narrow_segment(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_SEGMENT)
        return GST_PAD_PROBE_OK;
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = 3 * FRAME_TIME / 2;
    segment.stop = 5 * FRAME_TIME / 2;
    gst_event_unref(info->data);
    info->data = gst_event_new_segment(&segment);
    return GST_PAD_PROBE_OK;
}

static void test_seek_into_second_field(void) {
    g_autoptr(Harness) sender = sender_new("", HT_CAPS ", interlace-mode=alternate", NULL);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(sender->element, "video");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, narrow_segment, NULL, NULL);
    for (guint n = 0; n < 8; n++)
        sender_add_video(sender, timed_buffer(ts_picture(n), n * FRAME_TIME / 2, FRAME_TIME / 2));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    harness_expect_no_warning(sender);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    receiver_expect_pictures(receiver, "2-5");
}

/* Files hold both fields in one buffer. */
static void test_fields_in_one_buffer(void) {
    g_autoptr(Harness) sender =
        sender_new("", HT_CAPS ", interlace-mode=interleaved, height=128", NULL);
    sender_add_video(sender, gst_buffer_append(ts_frame(0), ts_frame(1)));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    receiver_expect_pictures(receiver, "0,1");
    received_expect_caps(&receiver->video, 0, HT_CAPS ", interlace-mode=alternate, height=128");
}

/* ---- Timecode and ancillary data ---- */

static void test_timecode(void) {
    g_autoptr(GByteArray) stream =
        programme_stream((struct programme){.caps = FIELD_CAPS, .frames = 32});
    for (int foreign = 0; foreign < 2; foreign++) {
        if (foreign)
            disown(stream);
        g_autoptr(Receiver) receiver = receiver_of(stream);
        const char *expected[] = {[1] = foreign ? "10:00:59.01" : "10:00:59,01",
                                  [30] = "10:01:00,02",
                                  [31] = "10:01:00,03"};
        for (guint n = 1; n < G_N_ELEMENTS(expected); n++) {
            const GstVideoTimeCodeMeta *meta =
                gst_buffer_get_video_time_code_meta(received_buffer(&receiver->video, 2 * n));
            g_autofree char *text = gst_video_time_code_to_string(&meta->tc);
            if (expected[n])
                g_assert_cmpstr(text, ==, expected[n]);
        }
    }
}

static GByteArray *stream_with_captions(GstVideoCaptionType type, const char *data, gsize size) {
    g_autoptr(Harness) sender = sender_new("", BT709_CAPS, NULL);
    for (guint n = 0; n < 3; n++) {
        GstBuffer *frame = ts_frame(n);
        if (n == 1)
            gst_buffer_add_video_caption_meta(frame, type, (const guint8 *)data, size);
        sender_add_video(sender, frame);
    }
    return sender_finish(sender);
}

/* Only the second frame has captions, in one meta. */
static GBytes *captions_in(const GByteArray *stream, GstVideoCaptionType type) {
    g_autoptr(Receiver) receiver = receiver_of(stream);
    for (guint n = 0; n < 3; n++)
        g_assert_cmpuint(gst_buffer_get_n_meta(received_buffer(&receiver->video, n),
                                               GST_VIDEO_CAPTION_META_API_TYPE),
                         ==, n == 1);
    const GstVideoCaptionMeta *meta =
        gst_buffer_get_video_caption_meta(received_buffer(&receiver->video, 1));
    g_assert_cmpint(meta->caption_type, ==, type);
    return g_bytes_new(meta->data, meta->size);
}

static void test_cea_608(void) {
    g_autoptr(GByteArray) raw =
        stream_with_captions(GST_VIDEO_CAPTION_TYPE_CEA608_RAW, "\x94\x2C", 2);
    g_autoptr(GPtrArray) packets = units_of(raw, DATA_PID);
    assert_holds(packets->pdata[0],
                 "0015 8480 05 2100013841 00 02 40 01 61 40 A0 36 01 94 4B 2A 6F");

    const GstVideoCaptionType type = GST_VIDEO_CAPTION_TYPE_CEA608_S334_1A;
    g_autoptr(GByteArray) both = stream_with_captions(type, "\x8C\x94\x2C\x0C\x15\x2F", 6);
    g_autoptr(GBytes) captions = captions_in(both, type);
    g_assert_cmpuint(g_bytes_get_size(captions), ==, 6);
    assert_holds(captions, "8C 94 2C 0C 15 2F");
}

/* ccconverter reads the packet that the muxer makes of bare triplets. */
static void test_cea_708(void) {
    const GstVideoCaptionType type = GST_VIDEO_CAPTION_TYPE_CEA708_CDP;
    if (!have_element("ccconverter"))
        return;
    g_autoptr(GByteArray) raw =
        stream_with_captions(GST_VIDEO_CAPTION_TYPE_CEA708_RAW, "\xFC\x94\x2C\xFF\x02\x21", 6);
    g_autoptr(GBytes) cdp = captions_in(raw, type);
    g_autoptr(Harness) converter =
        harness_new("ccconverter", "closedcaption/x-cea-708, format=cdp, framerate=25/1",
                    "closedcaption/x-cea-708, format=cc_data");
    harness_push_buffer(converter, gst_buffer_new_wrapped_bytes(cdp));
    g_autoptr(GBytes) triplets = harness_pull_bytes(converter);
    assert_holds(triplets, "FC 94 2C");
    assert_holds(triplets, "FF 02 21");

    g_autoptr(GByteArray) wrapped =
        stream_with_captions(type, g_bytes_get_data(cdp, NULL), g_bytes_get_size(cdp));
    g_autoptr(GBytes) again = captions_in(wrapped, type);
    assert_same_bytes(again, cdp);
}

#if GST_CHECK_VERSION(1, 24, 0)
static void add_ancillary(GstBuffer *buffer, guint line, guint did, guint sdid) {
    static const guint16 words[] = {0x180, 0x194, 0x12C};
    GstAncillaryMeta *meta = gst_buffer_add_ancillary_meta(buffer);
    meta->line = line;
    meta->offset = 7;
    meta->c_not_y_channel = TRUE;
    meta->DID = did;
    meta->SDID_block_number = sdid;
    meta->data_count = 0x203;
    meta->data = g_memdup2(words, sizeof words);
}

/* Neither the encoder's two fields nor the two kinds of meta make anything go twice. */
static void test_ancillary_metas(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_autoptr(Picture) picture = picture_new("v210", 48, 1080, CONTENT_SMOOTH, random);
    g_autoptr(Harness) harness = harness_new("cudahtj2kenc backend=cpu ! htj2ktsmux", NULL, NULL);
    harness_set_picture_caps(harness, picture, "interlace-mode=interleaved");
    GstBuffer *frame = buffer_of(picture);
    add_ancillary(frame, 9, 0x161, 0x102);
    add_ancillary(frame, 572, 0x241, 0x205);
    gst_buffer_add_video_caption_meta(frame, GST_VIDEO_CAPTION_TYPE_CEA608_S334_1A,
                                      (const guint8 *)"\x80\x94\x2C", 3);
    harness_push_buffer(harness, frame);
    g_autoptr(Receiver) receiver = receiver_new("");
    while (receiver->video.samples->len < 2)
        gst_harness_push(receiver->harness->pads, harness_pull(harness));

    GstBuffer *field = received_buffer(&receiver->video, 0);
    g_assert_cmpuint(gst_buffer_get_n_meta(field, GST_ANCILLARY_META_API_TYPE), ==, 2);
    g_assert_cmpuint(gst_buffer_get_video_caption_meta(field)->size, ==, 3);
    gpointer state = NULL;
    for (GstAncillaryMeta *meta; (meta = gst_buffer_iterate_ancillary_meta(field, &state));) {
        const gboolean is_second = meta->line == 572;
        g_assert_cmphex(meta->DID, ==, is_second ? 0x241 : 0x161);
        g_assert_cmphex(meta->checksum, ==, is_second ? 0x289 : 0x2A6);
        g_assert_cmpint(meta->field, ==,
                        is_second ? GST_ANCILLARY_META_FIELD_INTERLACED_SECOND
                                  : GST_ANCILLARY_META_FIELD_INTERLACED_FIRST);
        g_assert_true(meta->c_not_y_channel && meta->offset == 7 && meta->data[2] == 0x12C);
    }
}
#endif

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/ts-muxer/progressive-bytes", test_progressive_bytes);
    g_test_add_func("/ts-muxer/extended-bytes", test_extended_bytes);
    g_test_add_func("/ts-muxer/measured-rate", test_measured_rate);
    g_test_add_func("/ts-muxer/timing", test_timing);
    g_test_add_func("/ts-muxer/gap-in-video", test_gap_in_video);
    g_test_add_func("/ts-muxer/odd-times", test_odd_times);
    g_test_add_func("/ts-muxer/rate-too-low", test_rate_too_low);
    g_test_add_func("/ts-muxer/rule-for-rate", test_rule_for_rate);
    g_test_add_func("/ts-muxer/frame-too-large", test_frame_too_large);
    g_test_add_func("/ts-muxer/conflicts", test_conflicts);
    g_test_add_func("/ts-muxer/bad-frames", test_bad_frames);
    g_test_add_func("/ts-muxer/caps-cross", test_caps_cross);
    g_test_add_func("/ts-muxer/lone-fields", test_lone_fields);
    g_test_add_func("/ts-muxer/seek-into-second-field", test_seek_into_second_field);
    g_test_add_func("/ts-muxer/fields-in-one-buffer", test_fields_in_one_buffer);
    g_test_add_func("/ts-muxer/timecode", test_timecode);
    g_test_add_func("/ts-muxer/cea-608", test_cea_608);
    g_test_add_func("/ts-muxer/cea-708", test_cea_708);
#if GST_CHECK_VERSION(1, 24, 0)
    g_test_add_func("/ts-muxer/ancillary-metas", test_ancillary_metas);
#endif
    return g_test_run();
}
