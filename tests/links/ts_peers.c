/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transport streams to and from FFmpeg and GStreamer's own elements; decodebin; and seeking. */
#include "tests/links/ts_rig.h"
#include "tests/support/peers.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

#define RAW "videotestsrc num-buffers=4 horizontal-speed=5 ! video/x-raw,width=96,height=64,"
#define PLANAR "format=I422_10LE,framerate=25/1"
#define NOISE                                                                                      \
    "audiotestsrc num-buffers=4 samplesperbuffer=1920 wave=white-noise ! audio/x-raw,rate=48000,"
#define ENCODER "cudahtj2kenc backend=cpu"

static char *path;

static void save(const GByteArray *stream) {
    g_assert_true(g_file_set_contents(path, (const char *)stream->data, stream->len, NULL));
}

static GBytes *joined(GPtrArray *buffers) {
    GByteArray *all = g_byte_array_new();
    for (guint i = 0; i < buffers->len; i++)
        append_bytes(all, buffers->pdata[i]);
    g_ptr_array_unref(buffers);
    return g_byte_array_free_to_bytes(all);
}

/* ---- FFmpeg ---- */

static gboolean have_ffmpeg(void) {
    if (!ffmpeg_program())
        test_lacks("FFmpeg 9");
    return ffmpeg_program() != NULL;
}

/* Reads the file with these options, and gives FFmpeg's output. */
static GBytes *run_ffmpeg(const char *before, const char *after) {
    g_autofree char *command = g_strdup_printf("'%s' -v fatal -xerror %s -i '%s' %s -",
                                               ffmpeg_program(), before, path, after);
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
    g_autoptr(GSubprocess) process =
        g_subprocess_newv((const char **)words, G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL);
    GBytes *output = NULL;
    g_assert_true(g_subprocess_communicate(process, NULL, NULL, &output, NULL, NULL));
    g_assert_true(g_subprocess_get_successful(process));
    return output;
}

static void expect_from_ffmpeg(const char *options, GBytes *expected) {
    g_autoptr(GBytes) output = run_ffmpeg("", options);
    assert_same_bytes(output, expected);
}

static void test_ffmpeg_reads(void) {
    static const struct {
        const char *video, *encoder, *muxer, *sound, *pictures, *samples;
    } cases[] = {
        {PLANAR ",colorimetry=bt2100-pq", "", "mux-rate=30000",
         "format=S24LE,channels=8,channel-mask=(bitmask)0", "", "s24le"},
        {PLANAR ",interlace-mode=interleaved,field-order=top-field-first", "block-coder=classic",
         "", "format=S16LE,channels=2", "-vf weave", "s16le"},
    };
    if (!have_ffmpeg())
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) video =
            joined(run_pipeline(RAW "%s ! fakesink name=out", cases[i].video));
        g_autoptr(GBytes) sound = joined(run_pipeline(
            RAW "%s ! " ENCODER
                " %s ! htj2ktsmux name=mux %s ! filesink location=\"%s\" async=false " NOISE
                "%s ! tee name=t ! queue ! mux. t. ! queue ! fakesink name=out",
            cases[i].video, cases[i].encoder, cases[i].muxer, path, cases[i].sound));
        g_autofree char *pictures =
            g_strdup_printf("-map 0:v -fps_mode passthrough %s -f rawvideo", cases[i].pictures);
        g_autofree char *samples = g_strconcat("-map 0:a -f ", cases[i].samples, NULL);
        expect_from_ffmpeg(pictures, video);
        expect_from_ffmpeg(samples, sound);
    }
}

/* A size that holds the bytes of SOC would hide the frame from FFmpeg. */
static void test_ffmpeg_and_awkward_size(void) {
    if (!have_ffmpeg())
        return;
    g_autoptr(GBytes) picture =
        sample_ht("GRAY8", 128, 64, 0, "bits-per-pixel=63.8271484375 rate-control=cbr");
    g_assert_cmphex(g_bytes_get_size(picture), ==, 0xFF4F);
    g_autoptr(Harness) sender = sender_new("", HT_CAPS, NULL);
    g_autoptr(GBytes) next = sample_ht("GRAY8", 128, 64, 0, "bits-per-pixel=63");
    for (int n = 0; n < 3; n++)
        sender_add_video(sender, gst_buffer_new_wrapped_bytes(picture));
    sender_add_video(sender, gst_buffer_new_wrapped_bytes(next));
    g_autoptr(GByteArray) stream = sender_finish(sender);
    save(stream);
    g_autoptr(GBytes) samples = run_ffmpeg("", "-map 0:v -fps_mode passthrough -f rawvideo");
    g_assert_cmpuint(g_bytes_get_size(samples), ==, 4 * 128 * 64);
    const guint8 *first = g_bytes_get_data(samples, NULL);
    g_assert_cmpmem(first, 128 * 64, first + 3 * 128 * 64, 128 * 64);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    g_autoptr(GBytes) received = bytes_of(received_buffer(&receiver->video, 0));
    assert_same_bytes(received, picture);
}

/* FFmpeg cannot label JPEG 2000, so its packets of sound take the place of ours. */
static void test_sound_from_ffmpeg(void) {
    const struct programme programme = {.frames = 2, .channels = 4, .sample_size = 3};
    if (!have_ffmpeg())
        return;
    g_autoptr(GByteArray) sound = g_bytes_unref_to_array(programme_sound(programme));
    for (gsize at = 0; at < sound->len; at += 3)
        sound->data[at] &= 0xF0;
    save(sound);
    g_autoptr(GByteArray) theirs = g_bytes_unref_to_array(
        run_ffmpeg("-f s24le -ar 48000 -ch_layout quad",
                   "-c:a s302m -strict -2 -bits_per_raw_sample 20 -streamid 0:768 -f mpegts"));
    g_autoptr(GByteArray) ours = programme_stream(programme), stream = g_byte_array_new();
    disown(ours);
    for (gsize at = 0; at < ours->len; at += PACKET) {
        if (pid_of(ours->data + at) != AUDIO_PID)
            g_byte_array_append(stream, ours->data + at, PACKET);
    }
    for (gsize at = 0; at < theirs->len; at += PACKET) {
        if (pid_of(theirs->data + at) == AUDIO_PID)
            g_byte_array_append(stream, theirs->data + at, PACKET);
    }
    g_autoptr(GPtrArray) packets = units_of(stream, AUDIO_PID);
    g_assert_cmphex(data_at(packets, 0)[17], ==, 0x10);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    g_autoptr(GBytes) heard = received_bytes(&receiver->sounds[0]);
    g_assert_cmpmem(g_bytes_get_data(heard, NULL), g_bytes_get_size(heard), sound->data,
                    sound->len);
}

/* ---- The stock elements ---- */

static void test_tsdemux_reads(void) {
    static const char *const caps[] = {BT709_CAPS, HT_CAPS ", colorimetry=bt2100-pq"};
    if (!have_element("tsdemux"))
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(caps); i++) {
        g_autoptr(GByteArray) stream = programme_stream(
            (struct programme){"mux-rate=6000", caps[i], 5, .channels = 2, .sample_size = 3});
        save(stream);
        g_autoptr(GPtrArray) frames = run_pipeline(
            "filesrc location=\"%s\" ! tsdemux ! image/x-jpc,framerate=25/1 ! fakesink name=out",
            path);
        g_assert_cmpuint(frames->len, ==, 5);
        for (guint n = 0; n < frames->len; n++)
            assert_same_bytes(frames->pdata[n], ts_picture(n));
    }
}

/* Gives NULL if there is none. The reference is the pipeline's. */
static GstElement *find_element(GstElement *pipeline, const char *kind) {
    g_autoptr(GstIterator) elements =
        gst_bin_iterate_all_by_element_factory_name(GST_BIN(pipeline), kind);
    g_auto(GValue) found = G_VALUE_INIT;
    if (gst_iterator_next(elements, &found) != GST_ITERATOR_OK)
        return NULL;
    return g_value_get_object(&found);
}

/* Plays the file, and gives the output of one kind. It checks which demuxer was plugged. */
static GBytes *autoplug(const char *bin, const char *kind, const char *demuxer) {
    g_autoptr(Harness) player = harness_new_pipeline(
        "filesrc location=\"%s\" ! %s ! %s ! fakesink name=out", path, bin, kind);
    harness_play(player);
    harness_wait(player, G_MAXUINT);
    g_assert_cmpstr(player->first_error, ==, NULL);
    g_assert_nonnull(find_element(player->pipeline, demuxer));
    return joined(g_ptr_array_ref(player->frames));
}

/* Pictures are exact, and sound decodes to what it does after tsdemux. */
static void test_stock_muxer(gconstpointer data) {
    const char *sound = data;
    const char *encoder = strrchr(sound, ' ') + 1;
    if (!have_element("mpegtsmux") || !have_element(encoder))
        return;
    g_autoptr(GBytes) video = joined(run_pipeline(
        RAW PLANAR " ! tee name=t ! queue ! " ENCODER " ! mpegtsmux name=mux ! "
                   "filesink location=\"%s\" async=false t. ! queue ! fakesink name=out " NOISE
                   "%s ! mux.",
        path, sound));
    g_autoptr(GBytes) expected =
        joined(run_pipeline("filesrc location=\"%s\" ! tsdemux ! capsfilter "
                            "caps=\"audio/mpeg;audio/x-opus;audio/x-ac3\" "
                            "! decodebin ! fakesink name=out",
                            path));
    g_assert_cmpuint(g_bytes_get_size(expected), >, 10000);
    g_autoptr(GBytes) shown = autoplug("decodebin", "video/x-raw", "htj2ktsdemux");
    g_autoptr(GBytes) heard = autoplug("decodebin", "audio/x-raw", "htj2ktsdemux");
    assert_same_bytes(shown, video);
    assert_same_bytes(heard, expected);
}

static void retype_track(GByteArray *stream, const char *from, guint8 to) {
    for (guint8 *at = stream->data; at < stream->data + stream->len; at += PACKET) {
        if (pid_of(at) != PMT_PID)
            continue;
        *(guint8 *)memmem(at, PACKET, from, 2) = to;
        mend_section(at);
    }
}

static void test_decodebin(void) {
    static const char *const bins[] = {"decodebin", "decodebin3", "queue ! decodebin"};
    const struct programme programme = {
        .caps = FIELD_CAPS, .frames = 3, .channels = 2, .sample_size = 2};
    g_autoptr(GByteArray) stream = programme_stream(programme);
    g_autoptr(GBytes) sound = programme_sound(programme);
    save(stream);
    for (gsize i = 0; i < G_N_ELEMENTS(bins); i++) {
        g_autoptr(GBytes) shown =
            autoplug(bins[i], "video/x-raw,colorimetry=bt2100-hlg,interlace-mode=interleaved",
                     "htj2ktsdemux");
        g_autoptr(GBytes) heard = autoplug(bins[i], "audio/x-raw", "htj2ktsdemux");
        g_assert_cmpuint(g_bytes_get_size(shown), ==, 3 * 96 * 128 * 4);
        assert_same_bytes(heard, sound);
    }
}

/* playbin3 starts its source before its decodebin3, and a stream that comes between the two stops
 * for good. This is the remedy that the manual gives. */
static void pause_decodebin3_first(GstElement *player) {
    gst_element_set_state(player, GST_STATE_READY);
    GstElement *decodebin3 = find_element(player, "decodebin3");
    if (decodebin3)
        gst_element_set_state(decodebin3, GST_STATE_PAUSED);
}

/* Another muxer's PMT does not tell the format of its PCM, and this one has two such tracks. */
static void test_playbin(void) {
    static const char *const players[] = {"playbin", "playbin3"};
    /* In GStreamer 1.22, playbin3 sometimes hangs on a file this short, with any demuxer. */
    const gsize count = GST_CHECK_VERSION(1, 24, 0) ? 2 : 1;
    g_autoptr(GByteArray) stream =
        programme_stream((struct programme){.frames = 3, .channels = 10, .sample_size = 2});
    for (int round = 0; round < 2; round++, disown(stream)) {
        save(stream);
        for (gsize i = 0; i < count; i++) {
            g_autoptr(Harness) player = harness_new_pipeline(
                "%s uri=\"file://%s\" flags=video+audio+native-video+native-audio "
                "video-sink=fakesink audio-sink=fakesink",
                players[i], path);
            pause_decodebin3_first(player->pipeline);
            harness_play(player);
            harness_wait(player, G_MAXUINT);
            g_assert_cmpstr(player->first_error, ==, NULL);
            g_assert_nonnull(find_element(player->pipeline, "htj2ktsdemux"));
            g_autoptr(GstSample) last = NULL;
            g_object_get(player->pipeline, "sample", &last, NULL);
            assert_near(GST_BUFFER_PTS(gst_sample_get_buffer(last)), 2 * FRAME_TIME, TICK);
        }
    }
}

/* Gives a stream with sound, in which the frames from `first` up to `end` each have a wrong byte.
 */
static GByteArray *stream_with_lost_frames(guint frames, guint first, guint end) {
    GByteArray *stream =
        programme_stream((struct programme){.frames = frames, .channels = 2, .sample_size = 2});
    for (guint n = first; n < end; n++)
        stream->data[unit_place(stream, VIDEO_PID, n) + PACKET - 1] ^= 1;
    return stream;
}

static Harness *playbin_new(void) {
    return harness_new_pipeline(
        "playbin uri=\"file://%s\" flags=video+audio+native-video+native-audio video-sink=fakesink "
        "audio-sink=fakesink",
        path);
}

/* Sound that went out before the video had caps would block in decodebin. */
static void test_playbin_awaits_first_frame(void) {
    enum { FRAMES = 40 };
    for (guint lost = FRAMES - 2; lost <= FRAMES; lost += 2) {
        g_autoptr(GByteArray) stream = stream_with_lost_frames(FRAMES, 0, lost);
        save(stream);
        g_autoptr(Harness) player = playbin_new();
        harness_play(player);
        harness_wait(player, G_MAXUINT);
        g_assert_cmpint(player->first_error != NULL, ==, lost == FRAMES);
    }
}

static void test_decodebin_leaves_others(void) {
    if (!have_element("mpegtsmux") || !have_element("opusenc"))
        return;
    g_ptr_array_unref(
        run_pipeline(NOISE "channels=2 ! opusenc ! mpegtsmux ! filesink location=\"%s\"", path));
    g_bytes_unref(autoplug("decodebin", "audio/x-raw", "tsdemux"));

    /* This has JPEG 2000, but also a kind of track that the demuxer would leave out. */
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 3});
    retype_track(stream, "\x06\xE4", 0x0D);
    save(stream);
    g_bytes_unref(autoplug("decodebin", "video/x-raw", "tsdemux"));
    g_autoptr(Receiver) receiver = receiver_of(stream);
    harness_expect_warning(receiver->harness, "Left out the track on PID 1024");
    receiver_expect_pictures(receiver, "0-2");
}

/* ---- Files ---- */

static void seek_and_play(Harness *player, guint first, guint end) {
    gst_element_set_state(player->pipeline, GST_STATE_PAUSED);
    gst_element_get_state(player->pipeline, NULL, NULL, PATIENCE * GST_SECOND);
    harness_clear(player);
    g_assert_true(gst_element_seek(player->pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                   GST_SEEK_TYPE_SET, (gint64)(first * FRAME_TIME),
                                   GST_SEEK_TYPE_SET, (gint64)(end * FRAME_TIME)));
    harness_play(player);
    harness_wait(player, G_MAXUINT);
    g_assert_cmpstr(player->first_error, ==, NULL);
}

/* The file's stamps wrap, and its sound and its video each send the seek. */
static void test_seeking(void) {
    static const guint spans[][2] = {{70, 73}, {0, 2}, {97, 200}, {31, 33}};
    const GstClockTime wrap = gst_util_uint64_scale(1ull << 33, GST_SECOND, 90000);
    g_autoptr(GByteArray) stream = programme_stream((struct programme){
        .frames = 100, .start = wrap - 2 * GST_SECOND, .channels = 1, .sample_size = 2});
    save(stream);
    g_autoptr(Harness) player =
        harness_new_pipeline("filesrc location=\"%s\" ! htj2ktsdemux name=tested tested.video ! "
                             "queue ! fakesink name=out "
                             "tested.audio_0 ! queue ! fakesink",
                             path);
    for (gsize i = 0; i < G_N_ELEMENTS(spans); i++) {
        seek_and_play(player, spans[i][0], spans[i][1]);
        for (guint n = spans[i][0]; n < MIN(spans[i][1], 100); n++) {
            g_autoptr(GstBuffer) frame = harness_pull(player);
            g_autoptr(GBytes) bytes = bytes_of(frame);
            assert_near(GST_BUFFER_PTS(frame), n * FRAME_TIME, TICK);
            assert_same_bytes(bytes, ts_picture(n));
        }
        harness_expect_nothing(player);
    }
    gint64 duration;
    g_assert_true(gst_element_query_duration(player->pipeline, GST_FORMAT_TIME, &duration));
    assert_near(duration, 100 * FRAME_TIME, TICK);
    g_assert_cmpuint(harness_counter(player, "frames-dropped"), ==, 0);
}

static Harness *paused_player(void) {
    Harness *player = harness_new_pipeline(
        "filesrc location=\"%s\" ! htj2ktsdemux name=tested tested.video ! queue ! htj2kparse ! "
        "cudahtj2kdec backend=cpu threads=1 ! fakesink name=out tested.audio_0 ! queue ! fakesink",
        path);
    gst_element_set_state(player->pipeline, GST_STATE_PAUSED);
    gst_element_get_state(player->pipeline, NULL, NULL, PATIENCE * GST_SECOND);
    return player;
}

static void seek_paused(Harness *player, GstSeekFlags flags, GstClockTime time) {
    g_assert_true(gst_element_seek_simple(player->pipeline, GST_FORMAT_TIME,
                                          GST_SEEK_FLAG_FLUSH | flags, (gint64)time));
    g_assert_cmpint(gst_element_get_state(player->pipeline, NULL, NULL, PATIENCE * GST_SECOND), ==,
                    GST_STATE_CHANGE_SUCCESS);
}

static void test_seeks_snap(void) {
    static const struct {
        GstSeekFlags flags;
        guint asked_ms, given_ms;
    } cases[] = {
        {GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_AFTER, 810, 840},
        {GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_AFTER, 800, 800},
        {GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_AFTER, 1170, 1160},
        {GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_NEAREST, 10, 0},
        {GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_NEAREST, 830, 840},
        {GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_BEFORE, 830, 800},
        {GST_SEEK_FLAG_KEY_UNIT, 830, 800},
        {GST_SEEK_FLAG_ACCURATE, 830, 830},
    };
    g_autoptr(GByteArray) stream =
        programme_stream((struct programme){.frames = 30, .channels = 2, .sample_size = 2});
    save(stream);
    g_autoptr(Harness) player = paused_player();
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(player->pipeline), "out");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        seek_paused(player, cases[i].flags, cases[i].asked_ms * GST_MSECOND);
        g_autoptr(GstSample) shown = NULL;
        g_object_get(sink, "last-sample", &shown, NULL);
        assert_near(gst_sample_get_segment(shown)->start, cases[i].given_ms * GST_MSECOND, TICK);
        assert_near(GST_BUFFER_PTS(gst_sample_get_buffer(shown)), cases[i].given_ms * GST_MSECOND,
                    TICK);
    }
}

/* The sound fills its queue long before the next whole frame. */
static void test_seeking_into_lost_frames(void) {
    g_autoptr(GByteArray) stream = stream_with_lost_frames(70, 2, 68);
    save(stream);
    g_autoptr(Harness) player = paused_player();
    seek_paused(player, GST_SEEK_FLAG_ACCURATE, 5 * FRAME_TIME);
    harness_clear(player);
    harness_play(player);
    harness_wait(player, G_MAXUINT);
    g_assert_cmpstr(player->first_error, ==, NULL);
    g_assert_cmpuint(player->frames->len, ==, 2);
}

/* The span starts in a frame's second field, and ends in another's first. */
static void test_seeking_in_fields(void) {
    g_autoptr(GByteArray) stream =
        programme_stream((struct programme){.caps = FIELD_CAPS, .frames = 10});
    save(stream);
    g_autoptr(Harness) player =
        harness_new_pipeline("filesrc location=\"%s\" ! htj2ktsdemux ! htj2kparse ! cudahtj2kdec "
                             "name=tested ! fakesink name=out",
                             path);
    gst_element_set_state(player->pipeline, GST_STATE_PAUSED);
    gst_element_get_state(player->pipeline, NULL, NULL, PATIENCE * GST_SECOND);
    harness_clear(player);
    g_assert_true(gst_element_seek(player->pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                   GST_SEEK_TYPE_SET, 90 * GST_MSECOND, GST_SEEK_TYPE_SET,
                                   140 * GST_MSECOND));
    harness_play(player);
    harness_wait(player, G_MAXUINT);
    for (int frame = 2; frame <= 4; frame++)
        gst_buffer_unref(harness_pull(player));
    harness_expect_nothing(player);
    g_assert_cmpuint(harness_counter(player, "frames-dropped"), ==, 0);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_close(g_file_open_tmp("XXXXXX.ts", &path, NULL), NULL);
    g_test_add_func("/ts-peers/ffmpeg-reads", test_ffmpeg_reads);
    g_test_add_func("/ts-peers/ffmpeg-and-awkward-size", test_ffmpeg_and_awkward_size);
    g_test_add_func("/ts-peers/sound-from-ffmpeg", test_sound_from_ffmpeg);
    g_test_add_func("/ts-peers/tsdemux-reads", test_tsdemux_reads);
    g_test_add_data_func("/ts-peers/stock-muxer/opus", "channels=2 ! opusenc", test_stock_muxer);
    g_test_add_data_func("/ts-peers/stock-muxer/opus-5.1",
                         "channels=6,channel-mask=(bitmask)0x3F ! opusenc", test_stock_muxer);
    g_test_add_data_func("/ts-peers/stock-muxer/aac", "channels=2 ! avenc_aac", test_stock_muxer);
    g_test_add_data_func("/ts-peers/stock-muxer/mp2", "channels=2 ! avenc_mp2", test_stock_muxer);
    g_test_add_data_func("/ts-peers/stock-muxer/ac-3", "channels=2 ! avenc_ac3", test_stock_muxer);
    g_test_add_func("/ts-peers/decodebin", test_decodebin);
    g_test_add_func("/ts-peers/playbin", test_playbin);
    g_test_add_func("/ts-peers/playbin-awaits-first-frame", test_playbin_awaits_first_frame);
    g_test_add_func("/ts-peers/decodebin-leaves-others", test_decodebin_leaves_others);
    g_test_add_func("/ts-peers/seeking", test_seeking);
    g_test_add_func("/ts-peers/seeks-snap", test_seeks_snap);
    g_test_add_func("/ts-peers/seeking-into-lost-frames", test_seeking_into_lost_frames);
    g_test_add_func("/ts-peers/seeking-in-fields", test_seeking_in_fields);
    const int status = g_test_run();
    g_remove(path);
    return status;
}
