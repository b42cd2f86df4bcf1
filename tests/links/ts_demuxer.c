/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2ktsdemux on a link that loses and spoils packets, with senders that come and go. */
#include "tests/links/ts_rig.h"

#define STEREO .channels = 2, .sample_size = 3

static guint64 counter(const Receiver *receiver, const char *name) {
    return harness_counter(receiver->harness, name);
}

static GByteArray *copy_of(const GByteArray *stream) {
    return g_byte_array_append(g_byte_array_new(), stream->data, stream->len);
}

static GByteArray *without(const GByteArray *stream, gsize at, gsize size) {
    return g_byte_array_remove_range(copy_of(stream), at, size);
}

static GstClockTime time_of(const struct received *pad, guint index) {
    return GST_BUFFER_PTS(received_buffer(pad, index));
}

static void test_any_chunks(void) {
    static const gsize chunks[] = {1, 187, 189, 4096, 1 << 20};
    const struct programme programme = {.frames = 2, STEREO};
    g_autoptr(GByteArray) stream = programme_stream(programme);
    g_autoptr(GBytes) sound = programme_sound(programme);
    for (gsize i = 0; i < G_N_ELEMENTS(chunks); i++) {
        g_autoptr(Receiver) receiver = receiver_new("");
        harness_push_chunks(receiver->harness, stream, chunks[i]);
        receiver_expect_pictures(receiver, "0,1");
        g_autoptr(GBytes) heard = received_bytes(&receiver->sounds[0]);
        assert_same_bytes(heard, sound);
    }
}

/* A frame leaves with its last packet, and waits for nothing after it. */
static void test_no_delay(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 1, STEREO});
    gsize end = stream->len;
    while (pid_of(stream->data + end - PACKET) != VIDEO_PID)
        end -= PACKET;
    g_autoptr(Receiver) receiver = receiver_new("");
    receiver_push(receiver, stream->data, end, 0);
    receiver_expect_pictures(receiver, "0");
    assert_near(time_of(&receiver->video, 0), FRAME_TIME, GST_MSECOND);

    g_autoptr(GstPad) pad = gst_element_get_static_pad(receiver->harness->element, "video");
    g_autoptr(GstQuery) query = gst_query_new_latency();
    for (guint ms = 0; ms <= 30; ms += 30) {
        GstClockTime latency;
        g_object_set(receiver->harness->element, "latency", ms, NULL);
        g_assert_true(gst_pad_query(pad, query));
        gst_query_parse_latency(query, NULL, &latency, NULL);
        g_assert_cmpuint(latency, ==, ms * GST_MSECOND);
    }
}

static void test_joins_anywhere(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 3, STEREO});
    const gsize second = unit_place(stream, VIDEO_PID, 1) / DATAGRAM * DATAGRAM;
    for (gsize at = 1; at <= second; at += 701) {
        g_autoptr(GByteArray) rest = without(stream, 0, at);
        g_autoptr(Receiver) receiver = receiver_of(rest);
        receiver_expect_pictures(receiver, "1,2");
        assert_near(time_of(&receiver->video, 0), 0, TICK);
        g_assert_cmpuint(counter(receiver, "frames-dropped"), ==, 0);
        harness_expect_no_warning(receiver->harness);
    }
}

/* ---- Loss and damage ---- */

static void expect_second_frame_dropped(const GByteArray *stream, guint64 continuity_errors) {
    g_autoptr(Receiver) receiver = receiver_of(stream);
    receiver_expect_pictures(receiver, "0,2,3");
    g_assert_true(GST_BUFFER_IS_DISCONT(received_buffer(&receiver->video, 1)));
    g_assert_false(GST_BUFFER_IS_DISCONT(received_buffer(&receiver->video, 2)));
    assert_near(time_of(&receiver->video, 1), 2 * FRAME_TIME, TICK);
    g_assert_cmpuint(counter(receiver, "frames-complete"), ==, 3);
    g_assert_cmpuint(counter(receiver, "frames-dropped"), ==, 1);
    g_assert_cmpuint(counter(receiver, "continuity-errors"), ==, continuity_errors);
    harness_expect_no_warning(receiver->harness);
}

static void test_each_packet_lost(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 4});
    disown(stream);
    for (gsize at = unit_place(stream, VIDEO_PID, 1); at < unit_place(stream, VIDEO_PID, 2);
         at += PACKET) {
        if (pid_of(stream->data + at) != VIDEO_PID)
            continue;
        g_autoptr(GByteArray) rest = without(stream, at, PACKET);
        expect_second_frame_dropped(rest, 1);
    }
}

static void test_spoilt_packets(void) {
    static const struct {
        gsize byte;
        guint8 bits;
        guint64 continuity_errors;
    } faults[] = {{0, 0x01, 1}, {1, 0x80, 1}, {3, 0x04, 2}, {100, 0x10, 0}};
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 4});
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(GByteArray) spoilt = copy_of(stream);
        spoilt->data[unit_place(stream, VIDEO_PID, 1) + 5 * PACKET + faults[i].byte] ^=
            faults[i].bits;
        expect_second_frame_dropped(spoilt, faults[i].continuity_errors);
    }
}

/* A frame is 48 packets, so the loss of one frame's length leaves the counter, the size and the
 * markers right, and joins the halves of two pictures. */
static void test_spliced_frames(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 4});
    const gsize from = unit_place(stream, VIDEO_PID, 1),
                size = unit_place(stream, VIDEO_PID, 2) - from;
    g_autoptr(GByteArray) spliced = without(stream, from + 11 * PACKET, size);
    g_autoptr(Receiver) receiver = receiver_of(spliced);
    receiver_expect_pictures(receiver, "0,3");
    g_assert_cmpuint(counter(receiver, "continuity-errors"), ==, 0);
    g_assert_cmpuint(counter(receiver, "frames-dropped"), ==, 2);

    /* Another muxer's stream has no checksum, but SRT and RTP tell of the loss. */
    disown(spliced);
    g_autoptr(Receiver) told = receiver_new("");
    const gsize gap = from + 11 * PACKET;
    receiver_push(told, spliced->data, gap, GST_CLOCK_TIME_NONE);
    GstBuffer *rest = gst_buffer_new_memdup(spliced->data + gap, spliced->len - gap);
    GST_BUFFER_FLAG_SET(rest, GST_BUFFER_FLAG_DISCONT);
    gst_harness_push(told->harness->pads, rest);
    receiver_expect_pictures(told, "0,3");
}

static void test_doubled_packets(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 2, STEREO});
    g_autoptr(Receiver) receiver = receiver_new("");
    for (gsize i = 0; i < 2 * stream->len / PACKET; i++)
        receiver_push(receiver, stream->data + i / 2 * PACKET, PACKET, GST_CLOCK_TIME_NONE);
    receiver_expect_pictures(receiver, "0,1");
    g_assert_cmpuint(counter(receiver, "continuity-errors"), ==, 0);
}

/* The loss of one PID's samples costs those of the other too, and no others. */
static void test_lost_sound(void) {
    const struct programme programme = {.frames = 3, .channels = 12, .sample_size = 2};
    g_autoptr(GByteArray) stream = programme_stream(programme);
    g_autoptr(GByteArray) rest = without(stream, unit_place(stream, AUDIO_PID + 1, 1), PACKET);
    g_autoptr(Receiver) receiver = receiver_of(rest);
    receiver_expect_pictures(receiver, "0-2");
    g_autoptr(GBytes) sound = programme_sound(programme);
    const gsize third = g_bytes_get_size(sound) / 3;
    g_autoptr(GBytes) expected = g_bytes_new_from_bytes(sound, 2 * third, third);
    GstBuffer *after = received_buffer(&receiver->sounds[0], 1);
    g_autoptr(GBytes) heard = bytes_of(after);
    assert_same_bytes(heard, expected);
    g_assert_true(GST_BUFFER_IS_DISCONT(after));
    assert_near(GST_BUFFER_PTS(after), 2 * FRAME_TIME, TICK);
}

static void test_max_frame_size(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 2});
    const gsize second = unit_place(stream, VIDEO_PID, 1);
    g_autoptr(Receiver) receiver = receiver_new("max-frame-size=5000");
    receiver_push(receiver, stream->data, second, GST_CLOCK_TIME_NONE);
    harness_expect_warning(receiver->harness, "longer than max-frame-size");
    g_object_set(receiver->harness->element, "max-frame-size", 10000, NULL);
    receiver_push(receiver, stream->data + second, stream->len - second, GST_CLOCK_TIME_NONE);
    receiver_expect_pictures(receiver, "1");
}

static void count_call(int *count) {
    *count += 1;
}

static void test_nothing_to_read(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 1});
    g_autoptr(Receiver) elsewhere = receiver_new("program-number=2");
    harness_push_chunks(elsewhere->harness, stream, DATAGRAM);
    harness_push_eos(elsewhere->harness);
    harness_expect_error(elsewhere->harness, "no program with JPEG 2000", "whose number is 2");

    g_byte_array_set_size(stream, 2 * DATAGRAM);
    g_autoptr(Receiver) cut_short = receiver_new("");
    int announcements = 0;
    g_signal_connect_swapped(cut_short->harness->element, "no-more-pads", G_CALLBACK(count_call),
                             &announcements);
    harness_push_chunks(cut_short->harness, stream, DATAGRAM);
    harness_push_eos(cut_short->harness);
    harness_expect_error(cut_short->harness, "no whole frame", "");
    g_assert_cmpint(announcements, ==, 1); /* decodebin would otherwise wait for more pads. */
}

/* ---- Senders ---- */

static void test_wrap(void) {
    const GstClockTime wrap = gst_util_uint64_scale(1ull << 33, GST_SECOND, 90000);
    const struct programme programme = {.frames = 6, .start = wrap - 3 * FRAME_TIME, STEREO};
    g_autoptr(GByteArray) stream = programme_stream(programme);
    g_autoptr(GPtrArray) frames = units_of(stream, VIDEO_PID);
    g_assert_cmpint(pts_in(data_at(frames, 5)), <, pts_in(data_at(frames, 0)));
    g_autoptr(Receiver) receiver = receiver_of(stream);
    for (guint n = 1; n < programme.frames; n++) {
        assert_near(time_of(&receiver->video, n), n * FRAME_TIME, TICK);
        assert_near(time_of(&receiver->sounds[0], n), n * FRAME_TIME, TICK);
        g_assert_false(GST_BUFFER_IS_DISCONT(received_buffer(&receiver->video, n)));
    }
}

/* Each sender starts its clock and its tables' versions anew. The pads stay, and time goes on. */
static void test_new_senders(void) {
    static const struct programme programmes[] = {
        {.frames = 5, .start = GST_SECOND, STEREO},
        {.frames = 5, .start = GST_SECOND, STEREO},
        {.frames = 20, .caps = HT_CAPS ", colorimetry=bt2100-pq"},
        {"program-number=9 pmt-pid=512 video-pid=768 audio-pid=256 pcr-pid=768",
         HT_CAPS ", interlace-mode=alternate", 5, .start = 500 * GST_SECOND, .channels = 16,
         .sample_size = 2},
    };
    g_autoptr(Receiver) receiver = receiver_new("");
    for (gsize i = 0; i < G_N_ELEMENTS(programmes); i++) {
        g_autoptr(GByteArray) stream = programme_stream(programmes[i]);
        harness_push_chunks(receiver->harness, stream, DATAGRAM);
    }
    receiver_expect_pictures(receiver, "0-4,0-4,0-19,0-9");
    for (guint n = 0; n <= 30; n++)
        assert_near(time_of(&receiver->video, n), n * FRAME_TIME, TICK);
    g_assert_true(GST_BUFFER_IS_DISCONT(received_buffer(&receiver->video, 5)));
    received_expect_caps(&receiver->video, 10, HT_CAPS ", colorimetry=bt2100-pq");
    received_expect_caps(&receiver->video, 30, HT_CAPS ", interlace-mode=alternate");
    received_expect_caps(&receiver->sounds[0], 10, "audio/x-raw, channels=16, format=S16LE");
    assert_near(time_of(&receiver->sounds[0], 10), 30 * FRAME_TIME, TICK);
    g_assert_cmpuint(receiver->sounds[0].gaps, >=, 5 * FRAME_TIME);
    g_assert_false(receiver->sounds[1].has_pad);
    g_assert_cmpuint(counter(receiver, "frames-dropped"), ==, 0);
    g_assert_cmpuint(counter(receiver, "continuity-errors"), ==, 0);
}

/* Without the private descriptors, each PID of sound is a stream of whole pairs. */
static void test_other_muxer(void) {
    g_autoptr(GByteArray) stream = programme_stream(
        (struct programme){.caps = FIELD_CAPS, .frames = 2, .channels = 9, .sample_size = 3});
    disown(stream);
    g_autoptr(Receiver) receiver = receiver_of(stream);
    receiver_expect_pictures(receiver, "0-3");
    received_expect_caps(&receiver->video, 0, FIELD_CAPS ", height=128");
    received_expect_caps(&receiver->sounds[0], 0, "audio/x-raw, channels=8, format=S24LE");
    received_expect_caps(&receiver->sounds[1], 0, "audio/x-raw, channels=2, format=S24LE");
    g_assert_true(receiver->video.has_ended && receiver->sounds[1].has_ended);
}

/* A PMT that names another program, or puts a track on its own PID, does not hide later ones. */
static void test_wrong_pmt(void) {
    static const struct {
        gsize at;
        guint8 value;
    } faults[] = {{9, 7}, {18, 0xE1}};
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 3});
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(GByteArray) spoilt = copy_of(stream);
        guint8 *table = spoilt->data + unit_place(stream, PMT_PID, 0);
        table[faults[i].at] = faults[i].value;
        mend_section(table);
        g_autoptr(Receiver) receiver = receiver_of(spoilt);
        receiver_expect_pictures(receiver, "1,2");
    }
}

/* The second program's packets come between those of the first. */
static void test_two_programs(void) {
    g_autoptr(GByteArray) first = programme_stream((struct programme){.frames = 2});
    g_autoptr(GByteArray) second = programme_stream(
        (struct programme){"program-number=2 pmt-pid=32 pcr-pid=33 video-pid=34", .frames = 3});
    g_autoptr(GByteArray) both = g_byte_array_new();
    for (gsize at = 0; at < second->len; at += PACKET) {
        if (at < first->len)
            g_byte_array_append(both, first->data + at, PACKET);
        g_byte_array_append(both, second->data + at, PACKET);
    }
    for (guint8 *at = both->data; at < both->data + both->len; at += PACKET) {
        if (pid_of(at) == 0) {
            memcpy(at + 13, (const guint8[]){0, 1, 0xE1, 0, 0, 2, 0xE0, 32}, 8);
            at[7] += 4;
            mend_section(at);
        }
    }
    g_autoptr(Receiver) any = receiver_of(both), chosen = receiver_new("program-number=2");
    harness_push_chunks(chosen->harness, both, DATAGRAM);
    receiver_expect_pictures(any, "0,1");
    receiver_expect_pictures(chosen, "0-2");
}

static void test_no_pcr(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 4, STEREO});
    for (int is_wrong = 0; is_wrong < 2; is_wrong++) {
        g_autoptr(GByteArray) changed = copy_of(stream);
        for (guint8 *at = changed->data; at < changed->data + changed->len; at += PACKET) {
            if (pid_of(at) == PCR_PID)
                at[is_wrong ? 6 : 2] ^= 0x10;
        }
        g_autoptr(Receiver) receiver = receiver_of(changed);
        receiver_expect_pictures(receiver, "0-3");
        assert_near(time_of(&receiver->video, 3), 3 * FRAME_TIME, TICK);
        assert_near(time_of(&receiver->sounds[0], receiver->sounds[0].samples->len - 1),
                    3 * FRAME_TIME, TICK);
    }
}

/* ---- The sender's clock ---- */

#define LIVE_SECONDS 40

/* This is a link's delay at a time of the sender's. */
typedef GstClockTime delay_function(GstClockTime sent);

static GstClockTime slow_sender(GstClockTime sent) {
    return GST_SECOND + sent / 5000;
}

static GstClockTime fast_sender(GstClockTime sent) {
    return GST_SECOND - sent / 5000;
}

static GstClockTime late_start(GstClockTime sent) {
    return GST_SECOND + 400 * GST_MSECOND - MIN(sent, 400 * GST_MSECOND);
}

static GstClockTime longer_route(GstClockTime sent) {
    return sent < 10 * GST_SECOND ? GST_SECOND : GST_SECOND + 300 * GST_MSECOND;
}

/* Gives the datagrams of a long programme with small frames. */
static GPtrArray *long_programme(void) {
    g_autoptr(GBytes) picture = sample_ht("GRAY8", 8, 8, 0, ""), sound = ts_noise(2 * 48000);
    g_autofree char *caps = pcm_caps(1, 2);
    g_autoptr(Harness) sender = sender_new("", HT_CAPS, caps);
    for (guint n = 0; n < 25 * LIVE_SECONDS; n++)
        sender_add_video(sender, timed_buffer(picture, n * FRAME_TIME, FRAME_TIME));
    for (guint n = 0; n < LIVE_SECONDS; n++)
        sender_add_sound(sender, timed_buffer(sound, n * GST_SECOND, GST_SECOND));
    g_byte_array_unref(sender_finish(sender));
    GPtrArray *datagrams = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    while (datagrams->len < sender->frames->len)
        g_ptr_array_add(datagrams, harness_pull(sender));
    return datagrams;
}

static void send_live(Receiver *receiver, const GPtrArray *datagrams, guint count,
                      delay_function *delay, GstClockTime start) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GstClockTime arrival = 0;
    for (guint i = 0; i < count; i++) {
        GstBuffer *datagram = gst_buffer_copy(datagrams->pdata[i]);
        const GstClockTime sent = GST_BUFFER_PTS(datagram);
        const GstClockTime jitter = g_rand_int_range(random, 0, 3 * GST_MSECOND);
        arrival = MAX(arrival, start + sent + delay(sent) + jitter);
        GST_BUFFER_PTS(datagram) = arrival;
        GST_BUFFER_FLAG_UNSET(datagram, GST_BUFFER_FLAG_DISCONT);
        gst_harness_push(receiver->harness->pads, datagram);
    }
}

/* Times never go back, and sound stays with its picture. In the end each frame is due a period
 * after it began to come, and the jitter is gone. */
static void test_live_clock(void) {
    delay_function *const delays[] = {slow_sender, fast_sender, late_start, longer_route};
    g_autoptr(GPtrArray) datagrams = long_programme();
    for (gsize i = 0; i < G_N_ELEMENTS(delays); i++) {
        g_autoptr(Receiver) receiver = receiver_new("");
        send_live(receiver, datagrams, datagrams->len, delays[i], 0);
        for (guint n = 1; n < 25 * LIVE_SECONDS; n++) {
            const GstClockTime time = time_of(&receiver->video, n), sent = n * FRAME_TIME;
            const GstClockTimeDiff step = GST_CLOCK_DIFF(time_of(&receiver->video, n - 1), time);
            g_assert_cmpint(step, >=, FRAME_TIME * 3 / 4 - TICK);
            assert_near(time_of(&receiver->sounds[0], n), time, TICK);
            if (sent < 20 * GST_SECOND)
                continue;
            assert_near(time, sent + delays[i](sent) + FRAME_TIME, 4 * GST_MSECOND);
            assert_near(step, FRAME_TIME, 50 * GST_USECOND);
        }
    }

    /* A sender that starts again is followed from its first frame. */
    g_autoptr(Receiver) receiver = receiver_new("");
    send_live(receiver, datagrams, datagrams->len / LIVE_SECONDS, slow_sender, 0);
    const guint before = receiver->video.samples->len;
    send_live(receiver, datagrams, datagrams->len / LIVE_SECONDS, slow_sender, 5 * GST_SECOND);
    assert_near(time_of(&receiver->video, before), 6 * GST_SECOND + FRAME_TIME, 4 * GST_MSECOND);
}

static void test_statistics(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 4});
    g_autoptr(GByteArray) rest = without(stream, unit_place(stream, VIDEO_PID, 1), PACKET);
    g_autoptr(Receiver) receiver = receiver_new("stats-interval=100000");
    harness_push_chunks(receiver->harness, rest, DATAGRAM);
    harness_push_eos(receiver->harness);
    g_autoptr(GstMessage) message = NULL;
    do {
        gst_clear_message(&message);
        message = gst_bus_pop_filtered(receiver->harness->bus, GST_MESSAGE_ELEMENT);
        g_assert_nonnull(message);
    } while (!gst_message_has_name(message, "htj2k-stats"));
    g_autoptr(GstStructure) expected = gst_structure_new_from_string(
        "htj2k-stats, frames=(guint64)3, frames-dropped=(guint64)1, continuity-errors=(guint64)1");
    g_assert_true(gst_structure_is_subset(gst_message_get_structure(message), expected));
}

static void test_flush(void) {
    g_autoptr(GByteArray) stream = programme_stream((struct programme){.frames = 3});
    const gsize middle = unit_place(stream, VIDEO_PID, 1) + 1000;
    g_autoptr(Receiver) receiver = receiver_new("");
    receiver_push(receiver, stream->data, middle, GST_CLOCK_TIME_NONE);
    gst_harness_push_event(receiver->harness->pads, gst_event_new_flush_start());
    gst_harness_push_event(receiver->harness->pads, gst_event_new_flush_stop(TRUE));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_BYTES);
    gst_harness_push_event(receiver->harness->pads, gst_event_new_segment(&segment));
    receiver_push(receiver, stream->data + middle, stream->len - middle, GST_CLOCK_TIME_NONE);
    receiver_expect_pictures(receiver, "0,2");
    g_assert_cmpuint(time_of(&receiver->video, 1), ==, 0);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/ts-demuxer/any-chunks", test_any_chunks);
    g_test_add_func("/ts-demuxer/no-delay", test_no_delay);
    g_test_add_func("/ts-demuxer/joins-anywhere", test_joins_anywhere);
    g_test_add_func("/ts-demuxer/each-packet-lost", test_each_packet_lost);
    g_test_add_func("/ts-demuxer/spoilt-packets", test_spoilt_packets);
    g_test_add_func("/ts-demuxer/spliced-frames", test_spliced_frames);
    g_test_add_func("/ts-demuxer/doubled-packets", test_doubled_packets);
    g_test_add_func("/ts-demuxer/lost-sound", test_lost_sound);
    g_test_add_func("/ts-demuxer/max-frame-size", test_max_frame_size);
    g_test_add_func("/ts-demuxer/nothing-to-read", test_nothing_to_read);
    g_test_add_func("/ts-demuxer/wrap", test_wrap);
    g_test_add_func("/ts-demuxer/new-senders", test_new_senders);
    g_test_add_func("/ts-demuxer/other-muxer", test_other_muxer);
    g_test_add_func("/ts-demuxer/wrong-pmt", test_wrong_pmt);
    g_test_add_func("/ts-demuxer/two-programs", test_two_programs);
    g_test_add_func("/ts-demuxer/no-pcr", test_no_pcr);
    g_test_add_func("/ts-demuxer/live-clock", test_live_clock);
    g_test_add_func("/ts-demuxer/statistics", test_statistics);
    g_test_add_func("/ts-demuxer/flush", test_flush);
    return g_test_run();
}
