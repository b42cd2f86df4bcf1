/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* rtpj2kscldepay behind paths that renumber, repeat or cut packets. */
#include "tests/links/samples.h"

#define FRAMES 12
/* This gives the tiny frames more packets than the base class's max-reorder. */
#define PAYLOADER "rtpj2ksclpay pt=96 mtu=50 resync-points=false "
#define FIXED PAYLOADER "ssrc=1 seqnum-offset=0 timestamp-offset=0"
#define REPAIR_TYPE 122

/* These all differ, but have one size. */
static GBytes *images[2 * FRAMES];

/* Returns an array of packets for each of FRAMES images, from `first` on. */
static GPtrArray *send(const char *elements, guint first) {
    g_autoptr(Harness) sender = harness_new(elements, HT_CAPS, NULL);
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < FRAMES; i++)
        g_ptr_array_add(frames, packets_of(sender, images[first + i]));
    return frames;
}

static Harness *receiver_new(void) {
    return harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
}

static void deliver(Harness *receiver, const GPtrArray *packets) {
    for (guint i = 0; i < packets->len; i++)
        harness_push_bytes(receiver, packets->pdata[i]);
}

static void deliver_frames(Harness *receiver, const GPtrArray *frames, guint first, guint end) {
    for (guint i = first; i < end; i++)
        deliver(receiver, frames->pdata[i]);
}

/* These images come next, and only the first may have DISCONT. Returns whether it has. */
static gboolean expect_images(Harness *receiver, guint first, guint end) {
    const guint flags = harness_expect_bytes(receiver, images[first]);
    for (guint i = first + 1; i < end; i++)
        g_assert_false(harness_expect_bytes(receiver, images[i]) & GST_BUFFER_FLAG_DISCONT);
    return (flags & GST_BUFFER_FLAG_DISCONT) != 0;
}

static void expect_no_more(Harness *receiver, guint64 frames_dropped, guint64 packets_lost) {
    harness_expect_nothing(receiver);
    harness_expect_no_warning(receiver);
    g_assert_cmpuint(harness_counter(receiver, "frames-dropped"), ==, frames_dropped);
    g_assert_cmpuint(harness_counter(receiver, "packets-lost"), ==, packets_lost);
}

static void test_renumbering(void) {
    static const char *const senders[] = {
        PAYLOADER "seqnum-offset=65000 ! rtpmux seqnum-offset=100",
        PAYLOADER "seqnum-offset=100 ! rtpmux seqnum-offset=65000",
        PAYLOADER "seqnum-offset=65000 ! rtpmux seqnum-offset=65000",
        PAYLOADER "seqnum-offset=65000 ! rtpmux seqnum-offset=64700",
        PAYLOADER "seqnum-offset=65000 ! rtpulpfecenc pt=122 percentage=20",
        PAYLOADER "seqnum-offset=65000 ! rtpulpfecenc pt=122 percentage=50 multipacket=false",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(senders); i++) {
        g_autoptr(GPtrArray) frames = send(senders[i], 0);
        g_autoptr(Harness) receiver = receiver_new();
        deliver_frames(receiver, frames, 0, FRAMES);
        expect_images(receiver, 0, FRAMES);
        expect_no_more(receiver, 0, 0);
    }
}

/* Whichever frame holds the wrap, or the step of ESEQ, its loss is counted exactly. */
static void test_loss_when_renumbered(void) {
    g_autoptr(GPtrArray) frames =
        send(PAYLOADER "seqnum-offset=65000 ! rtpmux seqnum-offset=64700", 0);
    for (guint lost = 1; lost < FRAMES - 1; lost++) {
        g_autoptr(Harness) receiver = receiver_new();
        deliver_frames(receiver, frames, 0, lost);
        deliver_frames(receiver, frames, lost + 1, FRAMES);
        expect_images(receiver, 0, lost);
        g_assert_true(expect_images(receiver, lost + 1, FRAMES));
        expect_no_more(receiver, 1, ((GPtrArray *)frames->pdata[lost])->len);
    }
}

static void test_lost_repair_packet_is_no_lost_frame(void) {
    g_autoptr(GPtrArray) frames = send(PAYLOADER "! rtpulpfecenc pt=122 percentage=20", 0);
    GPtrArray *packets = frames->pdata[5];
    g_assert_cmpuint(data_at(packets, packets->len - 2)[1], ==, REPAIR_TYPE);
    g_ptr_array_remove_index(packets, packets->len - 2);
    g_autoptr(Harness) receiver = receiver_new();
    deliver_frames(receiver, frames, 0, FRAMES);
    expect_images(receiver, 0, 6);
    expect_images(receiver, 6, FRAMES);
    expect_no_more(receiver, 0, 1);
}

/* As rtpulpfecdec does, this reports a loss and closes the gap. The code-stream states no length.
 */
static void test_hidden_loss(void) {
    g_autoptr(Harness) sender = harness_new(FIXED, HT_CAPS, NULL);
    g_autoptr(Harness) receiver = receiver_new();
    g_autoptr(GBytes) stream = unmeasured(g_bytes_ref(images[0]));
    g_autoptr(GPtrArray) packets = packets_of(sender, stream);
    const guint lost = packets->len / 2;
    for (guint i = 0; i < packets->len; i++) {
        g_autoptr(GBytes) packet = patched(packets->pdata[i], 2, i - (i > lost), 2);
        if (i != lost) {
            harness_push_bytes(receiver, packet);
            continue;
        }
        GstStructure *loss = gst_structure_from_string(
            "GstRTPPacketLost, timestamp=(guint64)0, duration=(guint64)0, might-have-been-fec=true",
            NULL);
        gst_harness_push_event(receiver->pads,
                               gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, loss));
    }
    expect_no_more(receiver, 1, 0);
}

/* The slow path is `lag` frames behind. The fast one delivers the frames below `fast_end`, except
 * `fast_loses`. The two take turns, frame by frame. */
static void merge(Harness *receiver, const GPtrArray *frames, guint lag, guint fast_end,
                  guint fast_loses) {
    for (guint time = 0; time < frames->len + lag; time++) {
        if (time < fast_end && time != fast_loses)
            deliver(receiver, frames->pdata[time]);
        if (time >= lag)
            deliver(receiver, frames->pdata[time - lag]);
    }
}

static void test_fast_path_stops(void) {
    g_autoptr(GPtrArray) frames = send(PAYLOADER "seqnum-offset=65000", 0);
    for (guint lag = 0; lag < FRAMES; lag++) {
        g_autoptr(Harness) receiver = receiver_new();
        merge(receiver, frames, lag, 8, G_MAXUINT);
        expect_images(receiver, 0, FRAMES);
        expect_no_more(receiver, 0, 0);
    }
}

/* The slow path's frame comes too late to keep the order. */
static void test_fast_path_loses_and_stops(void) {
    g_autoptr(GPtrArray) frames = send(PAYLOADER, 0);
    g_autoptr(Harness) receiver = receiver_new();
    merge(receiver, frames, 5, 8, 4);
    expect_images(receiver, 0, 4);
    g_assert_true(expect_images(receiver, 5, FRAMES));
    expect_no_more(receiver, 1, ((GPtrArray *)frames->pdata[4])->len);
}

static void test_two_paths_and_a_new_sender(void) {
    g_autoptr(GPtrArray) frames = send(PAYLOADER "ssrc=1", 0);
    g_ptr_array_extend_and_steal(frames, send(PAYLOADER "ssrc=2", FRAMES));
    g_autoptr(Harness) receiver = receiver_new();
    merge(receiver, frames, 3, FRAMES + 1, G_MAXUINT);
    expect_images(receiver, 0, FRAMES);
    g_assert_true(expect_images(receiver, FRAMES, 2 * FRAMES));
    expect_no_more(receiver, 0, 0);
}

/* The slow path has frames from before the receiver listened, and looks like a fresh start. */
static void test_no_repeat_after_joining(void) {
    g_autoptr(GPtrArray) frames = send(PAYLOADER, 0);
    g_autoptr(Harness) receiver = receiver_new();
    deliver_frames(receiver, frames, 1, 4);
    deliver_frames(receiver, frames, 0, FRAMES);
    expect_images(receiver, 1, 4);
    expect_images(receiver, 4, FRAMES);
    expect_no_more(receiver, 0, 0);
}

/* The slow path is 40,000 packets behind, which renumbered packets cannot show. */
static void test_slow_path_seems_ahead(void) {
    g_autoptr(GPtrArray) slow = send(PAYLOADER "ssrc=1 seqnum-offset=26000 timestamp-offset=0", 0);
    g_autoptr(GPtrArray) fast =
        send(PAYLOADER "ssrc=1 seqnum-offset=464 timestamp-offset=90000", FRAMES);
    g_autoptr(Harness) receiver = receiver_new();
    for (guint i = 0; i < FRAMES; i++) {
        deliver(receiver, fast->pdata[i]);
        deliver(receiver, slow->pdata[i]);
    }
    expect_images(receiver, FRAMES, 2 * FRAMES);
    expect_no_more(receiver, 0, 0);
}

/* Only the pictures tell this sender's second start from a slow path. */
static void test_restart_with_the_same_numbers(void) {
    g_autoptr(GPtrArray) before = send(FIXED, 0), after = send(FIXED, FRAMES);
    for (guint length = 2; length < 5; length++) {
        g_autoptr(Harness) receiver = receiver_new();
        deliver_frames(receiver, before, 0, length);
        deliver_frames(receiver, after, 0, FRAMES);
        expect_images(receiver, 0, length);
        g_assert_true(expect_images(receiver, FRAMES + 1, 2 * FRAMES));
        expect_no_more(receiver, 0, 0);
    }
}

static void test_same_stream_much_later(void) {
    g_autoptr(GPtrArray) frames = send(FIXED, 0);
    g_autoptr(Harness) receiver = receiver_new();
    for (guint round = 0; round < 2; round++) {
        for (guint f = 0; f < FRAMES; f++) {
            const GPtrArray *packets = frames->pdata[f];
            for (guint i = 0; i < packets->len; i++) {
                receiver->next_time = round * 11 * GST_SECOND;
                harness_push_buffer(receiver, gst_buffer_new_wrapped_bytes(packets->pdata[i]));
            }
        }
        expect_images(receiver, round, FRAMES);
    }
}

static void test_strays_break_no_frame(void) {
    g_autoptr(GPtrArray) frames = send(PAYLOADER "ssrc=1", 0), other = send(PAYLOADER "ssrc=2", 0);
    GPtrArray *packets = frames->pdata[1], *strays = other->pdata[0];
    g_ptr_array_insert(packets, 50, g_bytes_ref(strays->pdata[60]));
    g_autoptr(Harness) receiver = receiver_new();
    deliver_frames(receiver, frames, 0, FRAMES);
    expect_images(receiver, 0, FRAMES);
    expect_no_more(receiver, 0, 0);
}

/* srtsink sends what is beyond 1316 bytes as a message of its own; other links leave it out. */
static void check_cut_packets(GBytes *stream, gboolean sends_rest) {
    enum { LIMIT = 1316 };
    g_autoptr(Harness) sender = harness_new("rtpj2ksclpay resync-points=false", HT_CAPS, NULL);
    g_autoptr(Harness) receiver = receiver_new();
    for (guint frame = 0; frame < 100; frame++) {
        g_autoptr(GPtrArray) packets = packets_of(sender, stream);
        for (guint i = 0; i < packets->len; i++) {
            const gsize size = g_bytes_get_size(packets->pdata[i]), kept = MIN(size, LIMIT);
            g_autoptr(GBytes) start = g_bytes_new_from_bytes(packets->pdata[i], 0, kept);
            g_autoptr(GBytes) rest = g_bytes_new_from_bytes(packets->pdata[i], kept, size - kept);
            harness_push_bytes(receiver, start);
            if (sends_rest && size > kept)
                harness_push_bytes(receiver, rest);
        }
    }
    harness_expect_nothing(receiver);
    g_assert_cmpuint(harness_counter(receiver, "frames-dropped"), ==, 100);
    const guint warnings = receiver->warnings->len;
    g_assert_cmpuint(warnings, >, 16);
    g_assert_cmpuint(warnings, <, 24);
    for (guint i = 0; i < warnings; i++)
        harness_expect_warning(receiver, "lower the payloader's mtu");
}

static void test_cut_packets(void) {
    g_autoptr(GBytes) stream = sample_ht("Y444", 64, 64, 0, "");
    g_autoptr(GBytes) without_length = unmeasured(g_bytes_ref(stream));
    check_cut_packets(stream, FALSE);
    check_cut_packets(stream, TRUE);
    check_cut_packets(without_length, TRUE);
}

static void test_byte_segment(void) {
    g_autoptr(GPtrArray) frames = send(PAYLOADER, 0);
    g_autoptr(Harness) receiver = receiver_new();
    GstSegment bytes;
    gst_segment_init(&bytes, GST_FORMAT_BYTES);
    g_assert_true(gst_harness_push_event(receiver->pads, gst_event_new_segment(&bytes)));
    deliver_frames(receiver, frames, 0, FRAMES);
    expect_images(receiver, 0, FRAMES);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (guint i = 0; i < G_N_ELEMENTS(images); i++)
        images[i] = sample_ht("Y444", 48, 48, i, "bits-per-pixel=12 rate-control=cbr");
    g_test_add_func("/paths/renumbering", test_renumbering);
    g_test_add_func("/paths/loss-when-renumbered", test_loss_when_renumbered);
    g_test_add_func("/paths/lost-repair-packet", test_lost_repair_packet_is_no_lost_frame);
    g_test_add_func("/paths/hidden-loss", test_hidden_loss);
    g_test_add_func("/paths/fast-path-stops", test_fast_path_stops);
    g_test_add_func("/paths/fast-path-loses-and-stops", test_fast_path_loses_and_stops);
    g_test_add_func("/paths/two-paths-and-a-new-sender", test_two_paths_and_a_new_sender);
    g_test_add_func("/paths/no-repeat-after-joining", test_no_repeat_after_joining);
    g_test_add_func("/paths/slow-path-seems-ahead", test_slow_path_seems_ahead);
    g_test_add_func("/paths/restart-with-the-same-numbers", test_restart_with_the_same_numbers);
    g_test_add_func("/paths/same-stream-much-later", test_same_stream_much_later);
    g_test_add_func("/paths/strays-break-no-frame", test_strays_break_no_frame);
    g_test_add_func("/paths/cut-packets", test_cut_packets);
    g_test_add_func("/paths/byte-segment", test_byte_segment);
    return g_test_run();
}
