/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What rtpj2ksclpay says of the video: its timestamps, its segments, and its pixel format. */
#include "tests/links/samples.h"

#include <gst/check/gsttestclock.h>

#define PAYLOADER "rtpj2ksclpay timestamp-offset=0"
#define FIELDS HT_CAPS ", interlace-mode=alternate"
#define FIELD_TIME (FRAME_TIME / 2)
#define TOP GST_VIDEO_BUFFER_FLAG_TOP_FIELD
#define BOTTOM GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD

/* Each of these differs from the others. */
static GBytes *images[8];

static void push_at(Harness *payloader, guint image, GstClockTime pts, guint flags) {
    GstBuffer *buffer = gst_buffer_new_wrapped_bytes(images[image]);
    GST_BUFFER_PTS(buffer) = pts;
    GST_BUFFER_FLAG_SET(buffer, flags);
    g_assert_cmpint(gst_harness_push(payloader->pads, buffer), ==, GST_FLOW_OK);
}

/* The next packets carry this image, with this TP and timestamp. */
static void expect_image(Harness *payloader, guint image, guint type, guint32 timestamp) {
    g_autoptr(GPtrArray) packets = bytes_array_new();
    for (gboolean marker = FALSE; !marker;) {
        g_assert_cmpuint(gst_harness_buffers_in_queue(payloader->pads), >, 0);
        g_ptr_array_add(packets, harness_pull_bytes(payloader));
        const guint8 *packet = data_at(packets, packets->len - 1);
        g_assert_cmpuint(read_32(packet + 4), ==, timestamp);
        g_assert_cmpuint(packet[12] >> 3 & 7, ==, type);
        marker = packet[1] >> 7;
    }
    g_autoptr(GBytes) joined = payloads_of(packets);
    assert_same_bytes(joined, images[image]);
}

static void check_timestamp(Harness *payloader, GstClockTime pts, guint32 timestamp) {
    push_at(payloader, 0, pts, 0);
    expect_image(payloader, 0, 0, timestamp);
}

static void push_segment(Harness *payloader, const GstSegment *segment) {
    g_assert_true(gst_harness_push_event(payloader->pads, gst_event_new_segment(segment)));
}

static void flush(Harness *payloader) {
    gst_harness_push_event(payloader->pads, gst_event_new_flush_start());
    gst_harness_push_event(payloader->pads, gst_event_new_flush_stop(TRUE));
}

enum source { EXACT, NO_RATE_IN_CAPS, MILLISECONDS, JITTERY, UNTIMED, SOURCES };

static GstClockTime time_from(enum source source, GstClockTime exact, guint frame) {
    switch (source) {
    case MILLISECONDS:
        return GST_TIME_AS_MSECONDS(exact) * GST_MSECOND;
    case JITTERY:
        return exact + frame * 7 % 5 * 400 * GST_USECOND;
    case UNTIMED:
        return GST_CLOCK_TIME_NONE;
    default:
        return exact;
    }
}

static void test_regular_steps(void) {
    static const guint rates[][2] = {{60, 1},       {30, 1},       {24, 1},        {60000, 1001},
                                     {30000, 1001}, {24000, 1001}, {120000, 1001}, {7, 1}};
    for (gsize r = 0; r < G_N_ELEMENTS(rates); r++) {
        const guint frames = rates[r][0], seconds = rates[r][1];
        for (enum source source = EXACT; source < SOURCES; source++) {
            g_autofree char *caps = g_strdup_printf(
                "image/x-jpc, framerate=%u/%u", source == NO_RATE_IN_CAPS ? 0 : frames, seconds);
            g_autoptr(Harness) payloader = harness_new(PAYLOADER, caps, NULL);
            for (guint i = 0; i < 40; i++) {
                const GstClockTime exact = i * GST_SECOND * seconds / frames;
                check_timestamp(payloader, time_from(source, exact, i),
                                i * 90000ull * seconds / frames);
            }
        }
    }
}

static void test_regular_fields(void) {
    g_autoptr(Harness) payloader =
        harness_new(PAYLOADER, "image/x-jpc, framerate=30000/1001, interlace-mode=alternate", NULL);
    for (guint i = 0; i < 20; i++) {
        push_at(payloader, 0, i * GST_SECOND * 1001 / 60000, 0);
        expect_image(payloader, 0, 1 + i % 2, i * 3003 / 2);
    }
}

static void test_gaps_and_jumps_are_kept(void) {
    g_autoptr(Harness) payloader = harness_new(PAYLOADER, HT_CAPS, NULL);
    check_timestamp(payloader, 0, 0);
    check_timestamp(payloader, 121 * GST_MSECOND, 3 * 3600);
    check_timestamp(payloader, 180 * GST_MSECOND, 16200);
    check_timestamp(payloader, 219 * GST_MSECOND, 16200 + 3600);
    /* After a month the timestamps have wrapped many times. */
    const guint64 frames = 25ull * 86400 * 31;
    check_timestamp(payloader, 181 * GST_MSECOND + frames * FRAME_TIME,
                    (guint32)(16200 + frames * 3600));
}

static void test_byte_segments(void) {
    g_autoptr(Harness) payloader = harness_new(PAYLOADER, HT_CAPS, NULL);
    GstSegment bytes;
    gst_segment_init(&bytes, GST_FORMAT_BYTES);
    bytes.stop = 1000;
    for (guint i = 0; i < 3; i++) {
        push_segment(payloader, &bytes);
        check_timestamp(payloader, GST_CLOCK_TIME_NONE, i * 3600);
    }
    check_timestamp(payloader, GST_SECOND, 90000);
    flush(payloader);
    push_segment(payloader, &bytes);
    check_timestamp(payloader, GST_CLOCK_TIME_NONE, 0);
}

static void test_time_segments(void) {
    g_autoptr(Harness) payloader = harness_new(PAYLOADER, HT_CAPS, NULL);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = 10 * GST_SECOND + FIELD_TIME;
    segment.base = GST_SECOND;
    push_segment(payloader, &segment);
    push_at(payloader, 0, 9 * GST_SECOND, 0);
    harness_expect_nothing(payloader);
    check_timestamp(payloader, 10 * GST_SECOND, 90000);

    flush(payloader);
    segment.rate = 2;
    push_segment(payloader, &segment);
    for (guint i = 0; i < 3; i++)
        check_timestamp(payloader, GST_CLOCK_TIME_NONE, 90000 + i * 1800);
}

/* The segment starts with the second field of one frame, and stops with that of the next. */
static void test_seek_into_second_field(void) {
    g_autoptr(Harness) payloader = harness_new(PAYLOADER, FIELDS, NULL);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = 3 * FIELD_TIME;
    segment.stop = 5 * FIELD_TIME;
    push_segment(payloader, &segment);
    for (guint i = 0; i < 8; i++)
        push_at(payloader, i, i * FIELD_TIME, i % 2 ? BOTTOM : TOP);
    expect_image(payloader, 2, 1, 0);
    expect_image(payloader, 3, 2, 90);
    expect_image(payloader, 4, 1, 1800);
    expect_image(payloader, 5, 2, 3599);
    harness_expect_nothing(payloader);
}

/* Field i is at i periods, and is a top one, a bottom one, or lost. `sent` has three digits for
 * each image that leaves: the field, its TP, and its frame. */
static void check_segments(const char *caps, const char *fields, const char *sent) {
    g_autoptr(Harness) payloader = harness_new(PAYLOADER " segmented=true", caps, NULL);
    for (guint i = 0; fields[i]; i++) {
        if (fields[i] != '-')
            push_at(payloader, i, i * FIELD_TIME, fields[i] == 't' ? TOP : BOTTOM);
    }
    harness_push_eos(payloader);
    g_auto(GStrv) triples = g_strsplit(sent, " ", 0);
    for (char **triple = triples; *triple; triple++) {
        const char *digits = *triple;
        expect_image(payloader, digits[0] - '0', digits[1] - '0', (digits[2] - '0') * 3600);
    }
    harness_expect_nothing(payloader);
}

static void test_segments_keep_their_frame(void) {
    static const char *const bottom_first[] = {FIELDS, FIELDS ", field-order=bottom-field-first"};
    for (gsize i = 0; i < G_N_ELEMENTS(bottom_first); i++) {
        check_segments(bottom_first[i], "btbt", "150 060 351 261");
        check_segments(bottom_first[i], "bt-tbt", "150 060 351 552 462");
        check_segments(bottom_first[i], "btb--tb", "150 060 261 552 663");
    }
    check_segments(FIELDS, "tbt--btb", "050 160 251 562 653 763");
    /* Each frame of a mixed stream has its own order. */
    check_segments(FIELDS, "tbbttb", "050 160 351 261 452 562");
}

static void test_segmented_changes_between_frames(void) {
    g_autoptr(Harness) payloader = harness_new(PAYLOADER, FIELDS, NULL);
    static const guint types[] = {1, 2, 5, 6}, timestamps[] = {0, 1800, 3600, 3600};
    for (guint i = 0; i < G_N_ELEMENTS(types); i++) {
        push_at(payloader, i, i * FIELD_TIME, i % 2 ? BOTTOM : TOP);
        expect_image(payloader, i, types[i], timestamps[i]);
        g_object_set(payloader->element, "segmented", i < 2, NULL);
    }
}

static void test_segmented_frames_warn(void) {
    g_autoptr(Harness) payloader = harness_new(PAYLOADER " segmented=true", HT_CAPS, NULL);
    check_timestamp(payloader, 0, 0);
    harness_expect_warning(payloader, "needs fields");
}

static void test_pixel_is_exact(void) {
    static const char *const cases[][2] = {
        {"bt709", "ycbcr422sdr"}, {"2:6:5:7", "ycbcr422wcg"}, {"bt2020-10", NULL},
        {"bt2020", NULL},         {"2:3:16:1", NULL},         {"1:3:5:1", NULL},
    };
    g_autoptr(GBytes) stream = sample_ht("v210", 16, 16, 0, "");
    g_autoptr(Harness) payloader = harness_new(PAYLOADER, NULL, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *input = g_strconcat(HT_CAPS ", colorimetry=", cases[i][0], NULL);
        harness_set_caps(payloader, input);
        g_ptr_array_unref(packets_of(payloader, stream));
        g_autoptr(GstCaps) caps = harness_caps(payloader);
        g_assert_cmpstr(gst_structure_get_string(gst_caps_get_structure(caps, 0), "pixel"), ==,
                        cases[i][1]);
    }
}

static gpointer push_long_frame(gpointer payloader) {
    g_autoptr(GBytes) stream = sample_ht("Y444", 64, 64, 0, "");
    return GINT_TO_POINTER(harness_push_buffer(payloader, gst_buffer_new_wrapped_bytes(stream)));
}

/* Returns the time on the test's clock for which the payloader is waiting. */
static GstClockTime awaited_time(GstTestClock *clock) {
    GstClockID wait;
    g_assert_true(
        gst_test_clock_timed_wait_for_multiple_pending_ids(clock, 1, PATIENCE * 1000, NULL));
    gst_test_clock_wait_for_next_pending_id(clock, &wait);
    const GstClockTime time = gst_clock_id_get_time(wait);
    gst_clock_id_unref(wait);
    return time;
}

enum ending { BY_FLUSH, BY_PAUSE, BY_STOP };

/* The test's clock stands still, so only the ending can end the payloader's wait. */
static void test_pacing_ends(gconstpointer data) {
    const enum ending ending = GPOINTER_TO_INT(data);
    g_autoptr(Harness) payloader = harness_new(PAYLOADER " pacing=1 mtu=100", HT_CAPS, NULL);
    gst_harness_use_testclock(payloader->pads);
    g_autoptr(GstTestClock) clock = gst_harness_get_testclock(payloader->pads);
    gst_test_clock_set_time(clock, GST_SECOND);
    GThread *pusher = g_thread_new("pusher", push_long_frame, payloader);

    const GstClockTime step = awaited_time(clock) - GST_SECOND;
    g_assert_cmpuint(gst_harness_buffers_received(payloader->pads), ==, 16);
    g_assert_true(gst_test_clock_crank(clock));
    g_assert_cmpuint((awaited_time(clock) - GST_SECOND) / 2, ==, step);
    g_assert_cmpuint(gst_harness_buffers_received(payloader->pads), ==, 32);

    if (ending == BY_FLUSH)
        gst_harness_push_event(payloader->pads, gst_event_new_flush_start());
    else
        gst_element_set_state(payloader->element,
                              ending == BY_PAUSE ? GST_STATE_PAUSED : GST_STATE_READY);
    const GstFlowReturn flow = GPOINTER_TO_INT(g_thread_join(pusher));
    const guint count = gst_harness_buffers_received(payloader->pads);
    if (ending == BY_PAUSE) {
        g_assert_cmpint(flow, ==, GST_FLOW_OK);
        g_assert_cmpuint(step, ==, FRAME_TIME * 16 / count);
    } else if (ending == BY_FLUSH) {
        g_assert_cmpint(flow, ==, GST_FLOW_FLUSHING);
        g_assert_cmpuint(count, ==, 32);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (guint i = 0; i < G_N_ELEMENTS(images); i++)
        images[i] = sample_ht("GRAY8", 16 + (int)i, 16, i, "");
    g_test_add_func("/signal/regular-steps", test_regular_steps);
    g_test_add_func("/signal/regular-fields", test_regular_fields);
    g_test_add_func("/signal/gaps-and-jumps-are-kept", test_gaps_and_jumps_are_kept);
    g_test_add_func("/signal/byte-segments", test_byte_segments);
    g_test_add_func("/signal/time-segments", test_time_segments);
    g_test_add_func("/signal/seek-into-second-field", test_seek_into_second_field);
    g_test_add_func("/signal/segments-keep-their-frame", test_segments_keep_their_frame);
    g_test_add_func("/signal/segmented-changes-between-frames",
                    test_segmented_changes_between_frames);
    g_test_add_func("/signal/segmented-frames-warn", test_segmented_frames_warn);
    g_test_add_func("/signal/pixel-is-exact", test_pixel_is_exact);
    g_test_add_data_func("/pacing/flush", GINT_TO_POINTER(BY_FLUSH), test_pacing_ends);
    g_test_add_data_func("/pacing/pause", GINT_TO_POINTER(BY_PAUSE), test_pacing_ends);
    g_test_add_data_func("/pacing/stop", GINT_TO_POINTER(BY_STOP), test_pacing_ends);
    return g_test_run();
}
