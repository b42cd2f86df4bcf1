/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sound through htj2ktsmux and htj2ktsdemux: its samples, its times, and its lateness when live. */
#include "tests/links/ts_rig.h"

/* ---- Samples and times ---- */

static void test_sound_is_exact(void) {
    static const struct programme programmes[] = {
        {.channels = 1, .sample_size = 2, .samples_in_buffer = 48},
        {.channels = 2, .sample_size = 3, .samples_in_buffer = 100000},
        {.channels = 5, .sample_size = 3, .caps = FIELD_CAPS, .start = 12345678},
        {.channels = 8, .sample_size = 3, .samples_in_buffer = SAMPLES_IN_FRAME},
        {.channels = 9, .sample_size = 2, .caps = "image/x-jpc-htj2k, framerate=20/1"},
        {.channels = 16, .sample_size = 3, .caps = "image/x-jpc-htj2k, framerate=3/1"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(programmes); i++) {
        struct programme programme = programmes[i];
        programme.frames = 5;
        g_autoptr(GByteArray) stream = programme_stream(programme);
        g_autoptr(Receiver) receiver = receiver_of(stream);
        g_autoptr(GBytes) sent = programme_sound(programme),
                          heard = received_bytes(&receiver->sounds[0]);
        g_autofree char *caps = pcm_caps(programme.channels, programme.sample_size);
        assert_same_bytes(heard, sent);
        received_expect_caps(&receiver->sounds[0], 0, caps);
        g_assert_false(receiver->sounds[1].has_pad);
    }
}

static void test_channel_positions(void) {
    const char *caps = "audio/x-raw, format=S16LE, layout=interleaved, rate=48000, channels=6, "
                       "channel-mask=(bitmask)0x3F";
    g_autoptr(GBytes) sound = ts_noise(SAMPLES_IN_FRAME * 12);
    g_autoptr(Harness) sender = sender_new("", BT709_CAPS, caps);
    sender_add_video(sender, ts_frame(0));
    sender_add_sound(sender, gst_buffer_new_wrapped_bytes(sound));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    received_expect_caps(&receiver->sounds[0], 0, caps);
}

/* Gives a frame's worth of one 16-bit channel, with this value in every byte. */
static GstBuffer *sound_at(guint8 value, GstClockTime time) {
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, 2 * SAMPLES_IN_FRAME, NULL);
    gst_buffer_memset(buffer, 0, value, 2 * SAMPLES_IN_FRAME);
    GST_BUFFER_PTS(buffer) = time;
    return buffer;
}

/* Says how many milliseconds of each value one channel has, as in "1:40 0:20". */
static char *runs_in(const struct received *pad) {
    g_autoptr(GBytes) sound = received_bytes(pad);
    gsize size;
    const guint8 *data = g_bytes_get_data(sound, &size);
    GString *text = g_string_new(NULL);
    for (gsize start = 0, at = 1; at <= size; at++) {
        if (at < size && data[at] == data[start])
            continue;
        g_string_append_printf(text, "%s%u:%g", start ? " " : "", data[start], (at - start) / 96.0);
        start = at;
    }
    return g_string_free(text, FALSE);
}

/* Sound starts before the video, and has a gap, an overlap, jitter, and a short marked gap. */
static void test_sound_follows_its_times(void) {
    static const guint times_ms[] = {30, 100, 115, 156, 200};
    g_autofree char *caps = pcm_caps(1, 2);
    g_autoptr(Harness) sender = sender_new("", BT709_CAPS, caps);
    for (guint n = 0; n < G_N_ELEMENTS(times_ms); n++) {
        GstBuffer *sound = sound_at(n + 1, times_ms[n] * GST_MSECOND);
        if (n == 4)
            GST_BUFFER_FLAG_SET(sound, GST_BUFFER_FLAG_DISCONT);
        sender_add_sound(sender, sound);
        sender_add_video(sender, ts_frame(n + 1));
    }
    g_autoptr(GByteArray) stream = sender_finish(sender);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    g_autofree char *runs = runs_in(&receiver->sounds[0]);
    g_assert_cmpstr(runs, ==, "1:30 0:30 2:40 3:15 4:40 0:4.9375 5:40");
}

/* The sound's clock is 200 parts in a million slow. No sample is lost or added, and each keeps its
 * place against the pictures. HTJ2K_TEST_CASES=36000 makes it ten minutes. */
static void test_offset_stays(void) {
    enum { IN_BUFFER = 480 };
    const guint frames = MAX(case_count(600), 600), buffers = frames * 1001 / 600;
    g_autoptr(GBytes) picture = sample_ht("GRAY8", 8, 8, 0, ""), sound = ts_noise(2 * IN_BUFFER);
    g_autofree char *caps = pcm_caps(1, 2);
    g_autoptr(Harness) sender = sender_new("", "image/x-jpc-htj2k, framerate=60000/1001", caps);
    for (guint n = 0; n < frames; n++)
        sender_add_video(sender, timed_buffer(picture, n * GST_SECOND * 1001 / 60000, 0));
    for (guint n = 0; n < buffers; n++)
        sender_add_sound(sender, timed_buffer(sound, n * 10002 * GST_USECOND, GST_CLOCK_TIME_NONE));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    guint64 samples = 0;
    for (guint n = 0; n < receiver->sounds[0].samples->len; n++) {
        GstBuffer *heard = received_buffer(&receiver->sounds[0], n);
        assert_near(GST_BUFFER_PTS(heard), samples * 10002 * GST_USECOND / IN_BUFFER,
                    100 * GST_USECOND);
        g_assert_cmpint(GST_BUFFER_IS_DISCONT(heard), ==, n == 0);
        samples += gst_buffer_get_size(heard) / 2;
    }
    g_assert_cmpuint(samples, ==, (guint64)buffers * IN_BUFFER);
    assert_near(GST_BUFFER_PTS(received_buffer(&receiver->video, frames - 1)),
                (frames - 1) * GST_SECOND * 1001 / 60000, TICK);
}

/* ---- Live ---- */

struct live_link {
    Harness *muxer, *sound;
    Receiver *receiver;
    guint frames;
};

/* Time 0 is long past on this clock, so every frame is overdue as it comes. */
static struct live_link live_link_new(void) {
    struct live_link link = {.muxer = harness_new("htj2ktsmux", BT709_CAPS, NULL),
                             .receiver = receiver_new("")};
    gst_harness_use_systemclock(link.muxer->pads);
    g_autofree char *caps = pcm_caps(1, 2);
    link.sound = harness_add_input(link.muxer, "audio", caps);
    return link;
}

static void pass_frames(struct live_link *link, guint count) {
    while (count--) {
        g_assert_cmpint(gst_harness_push(link->muxer->pads, ts_frame(link->frames++)), ==,
                        GST_FLOW_OK);
        while (link->receiver->video.samples->len < link->frames) {
            GstBuffer *datagram = harness_pull(link->muxer);
            datagram = gst_buffer_make_writable(datagram);
            GST_BUFFER_PTS(datagram) = GST_BUFFER_DTS(datagram) = GST_CLOCK_TIME_NONE;
            gst_harness_push(link->receiver->harness->pads, datagram);
        }
    }
}

static void add_sound(struct live_link *link, guint8 value, guint frame) {
    g_assert_cmpint(gst_harness_push(link->sound->pads, sound_at(value, frame * FRAME_TIME)), ==,
                    GST_FLOW_OK);
}

static void expect_runs(struct live_link *link, const char *expected) {
    g_autofree char *runs = runs_in(&link->receiver->sounds[0]);
    g_assert_cmpstr(runs, ==, expected);
}

static void test_late_sound(void) {
    struct live_link link = live_link_new();
    pass_frames(&link, 2);
    add_sound(&link, 1, 0);
    add_sound(&link, 2, 1);
    pass_frames(&link, 1);
    add_sound(&link, 3, 2);
    add_sound(&link, 4, 3);
    pass_frames(&link, 1);
    expect_runs(&link, "1:40 2:40 3:40 4:40");
    harness_expect_no_warning(link.muxer);

    /* After half a second, silence is sent until the sound returns. */
    pass_frames(&link, 16);
    harness_expect_warning(link.muxer, "silence is sent");
    add_sound(&link, 5, 20);
    pass_frames(&link, 1);
    expect_runs(&link, "1:40 2:40 3:40 4:40 0:120 5:40");
    const struct received *heard = &link.receiver->sounds[0];
    assert_near(GST_BUFFER_PTS(received_buffer(heard, heard->samples->len - 1)),
                GST_BUFFER_PTS(received_buffer(&link.receiver->video, 20)), TICK);
    harness_expect_no_warning(link.muxer);
    harness_free(link.muxer);
    receiver_free(link.receiver);
}

/* Nothing feeds the resampler, so it has no caps and cannot tell its latency. */
static void test_sound_never_comes(void) {
    g_autoptr(Harness) sender = harness_new_pipeline(
        "videotestsrc is-live=true ! video/x-raw,width=32,height=32 ! cudahtj2kenc backend=cpu ! "
        "htj2ktsmux name=tested ! fakesink name=out audioresample ! audio/x-raw,channels=4 ! "
        "tested.audio");
    g_autoptr(Receiver) receiver = receiver_new("");
    harness_play(sender);
    while (receiver->sounds[0].samples->len == 0)
        gst_harness_push(receiver->harness->pads, harness_pull(sender));
    received_expect_caps(&receiver->sounds[0], 0, "audio/x-raw, channels=4");
    g_assert_cmpuint(receiver->video.samples->len, >=, 10);
}

/* The change comes in the middle of the first frame's period. */
static void test_change_of_sound(void) {
    g_autofree char *before = pcm_caps(1, 2), *after = pcm_caps(2, 3);
    g_autoptr(GBytes) mono = ts_noise(480 * 2), stereo = ts_noise(4800 * 6);
    g_autoptr(Harness) sender = sender_new("", BT709_CAPS, before);
    sender_add_video(sender, timed_buffer(ts_picture(0), 0, FRAME_TIME));
    sender_add_sound(sender, timed_buffer(mono, 0, 10 * GST_MSECOND));
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(sender->pipeline), "sound");
    gst_util_set_object_arg(G_OBJECT(source), "caps", after);
    sender_add_sound(sender, timed_buffer(stereo, 10 * GST_MSECOND, 100 * GST_MSECOND));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    g_autoptr(GBytes) received = received_bytes(&receiver->sounds[0]);
    g_assert_cmpuint(g_bytes_get_size(received), ==, (480 + 4800) * 6);
    const guint8 *in = g_bytes_get_data(mono, NULL), *out = g_bytes_get_data(received, NULL);
    for (gsize i = 0; i < 480; i++) {
        const guint8 expected[6] = {0, in[2 * i], in[2 * i + 1]};
        g_assert_cmpmem(out + 6 * i, 6, expected, 6);
    }
    g_assert_cmpmem(out + 480 * 6, 4800 * 6, g_bytes_get_data(stereo, NULL), 4800 * 6);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/ts-muxer-sound/sound-is-exact", test_sound_is_exact);
    g_test_add_func("/ts-muxer-sound/channel-positions", test_channel_positions);
    g_test_add_func("/ts-muxer-sound/sound-follows-its-times", test_sound_follows_its_times);
    g_test_add_func("/ts-muxer-sound/offset-stays", test_offset_stays);
    g_test_add_func("/ts-muxer-sound/late-sound", test_late_sound);
    g_test_add_func("/ts-muxer-sound/sound-never-comes", test_sound_never_comes);
    g_test_add_func("/ts-muxer-sound/change-of-sound", test_change_of_sound);
    return g_test_run();
}
