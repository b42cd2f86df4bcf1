/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The life cycle of cudahtj2kdec: ends, flushes, seeks, restarts and changes under way. */
#include "tests/elements/decoder_rig.h"
#include "tests/support/test_backend.h"
#include "tests/support/testing.h"

#define SOURCE                                                                                     \
    "videotestsrc pattern=ball %s ! video/x-raw,format=Y42B,width=32,height=16,framerate=25/1%s "  \
    "! "
#define CODEC                                                                                      \
    "cudahtj2kenc backend=cpu threads=1 %s ! cudahtj2kdec name=tested threads=2 backend=%s "

static Sample *samples[2];

static void end_pushes_every_frame(void) {
    for (int depth = 1; depth <= 8; depth *= 2) {
        for (int frames = 1; frames <= 7; frames += 2) {
            g_autofree char *properties = g_strdup_printf("async-depth=%d", depth);
            g_autoptr(Harness) harness = decoder_new(properties, HT_CAPS, NULL);
            for (int i = 0; i < frames; i++)
                push_stream(harness, samples[i % 2]->stream);
            harness_push_eos(harness);
            g_assert_cmpint(gst_harness_buffers_in_queue(harness->pads), ==, frames);
            for (int i = 0; i < frames; i++)
                expect_frame(harness, samples[i % 2]->image);
        }
    }
}

static void changes_with_frames_in_flight(void) {
    g_autoptr(Harness) harness = decoder_new("on-damage=repeat", HT_CAPS, NULL);
    g_autoptr(GBytes) cut =
        g_bytes_new_from_bytes(samples[1]->stream, 0, g_bytes_get_size(samples[1]->stream) - 20);
    enum { FRAMES = 45 };
    for (int i = 0; i < FRAMES; i++) {
        push_stream(harness, i % 3 == 1 ? cut : samples[i / 3 % 2]->stream);
        if (i % 4 == 0)
            gst_harness_push_upstream_event(harness->pads, gst_event_new_reconfigure());
        if (i % 7 == 0)
            g_object_set(harness->element, "async-depth", 1 + i % 5, NULL);
    }
    harness_push_eos(harness);
    for (int i = 0; i < FRAMES; i++)
        expect_frame(harness, samples[i / 3 % 2]->image);
}

static void wait_for_preroll(Harness *harness) {
    g_assert_cmpint(gst_element_get_state(harness->pipeline, NULL, NULL, 60 * GST_SECOND), ==,
                    GST_STATE_CHANGE_SUCCESS);
}

static GstClockTime prerolled_time(Harness *harness) {
    wait_for_preroll(harness);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(harness->pipeline), "end");
    g_autoptr(GstSample) sample = NULL;
    g_object_get(sink, "last-sample", &sample, NULL);
    return GST_BUFFER_PTS(gst_sample_get_buffer(sample));
}

static void seeks(gconstpointer fields) {
    g_autoptr(Harness) harness = harness_new_pipeline(
        SOURCE CODEC "! fakesink name=end", "", fields ? ",interlace-mode=interleaved" : "",
        fields ? "field-coding=fields" : "", test_backend());
    gst_element_set_state(harness->pipeline, GST_STATE_PAUSED);
    wait_for_preroll(harness);
    for (int i = 0; i < 40; i++) {
        const GstClockTime time = (i * 7 % 50) * FRAME_TIME;
        g_assert_true(gst_element_seek_simple(harness->pipeline, GST_FORMAT_TIME,
                                              GST_SEEK_FLAG_FLUSH, (gint64)time));
        if (i % 2)
            g_assert_cmpuint(prerolled_time(harness), ==, time);
    }
    harness_expect_no_warning(harness);
}

/* The message about the signal comes from the pusher, just before it gives the first frame to the
 * base class. The pusher is held there until a flush is ending, and while that goes as far as it
 * can. The two threads give each other the turn through two queues. */
static void hold_pusher(GstBus *bus, GstMessage *message, GAsyncQueue *turns[2]) {
    g_async_queue_push(turns[0], turns);
    g_async_queue_pop(turns[1]);
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
}

/* The frame must not lose its segment to the flush, and then be pushed without one. */
static void flush_overtakes_push(void) {
    g_autoptr(GAsyncQueue) held = g_async_queue_new(), flushing = g_async_queue_new();
    GAsyncQueue *turns[] = {held, flushing};
    g_autoptr(Harness) harness = decoder_new("stats-interval=3600000", HT_CAPS, NULL);
    gst_bus_enable_sync_message_emission(harness->bus);
    const gulong handler =
        g_signal_connect(harness->bus, "sync-message::element", G_CALLBACK(hold_pusher), turns);
    push_stream(harness, samples[0]->stream);
    g_assert_nonnull(g_async_queue_timeout_pop(held, PATIENCE * G_TIME_SPAN_SECOND));
    g_signal_handler_disconnect(harness->bus, handler);

    gst_harness_push_event(harness->pads, gst_event_new_flush_start());
    g_async_queue_push(flushing, turns);
    gst_harness_push_event(harness->pads, gst_event_new_flush_stop(TRUE));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness->pads, gst_event_new_segment(&segment));
    push_stream(harness, samples[1]->stream);
    expect_frame(harness, samples[1]->image);
}

static void restarts(void) {
    g_autoptr(GPtrArray) expected = run_pipeline(SOURCE "fakesink name=out", "num-buffers=3", "");
    g_autoptr(Harness) harness = harness_new_pipeline(SOURCE CODEC "! fakesink name=out",
                                                      "num-buffers=3", "", "", test_backend());
    const int objects = emulator_live_objects();
    for (int i = 0; i < 10; i++) {
        harness_play(harness);
        gst_element_set_state(harness->pipeline, GST_STATE_NULL);
        harness_run(harness);
        assert_same_streams(harness->frames, expected);
        g_assert_cmpuint(harness_statistic(harness, "decoded-frames"), >=, 3);
    }
    harness_clear(harness);
    g_clear_pointer(&harness, harness_free);
    g_assert_cmpint(emulator_live_objects(), ==, objects);
}

static void downstream_fails(void) {
    g_autoptr(Harness) harness = harness_new_pipeline(
        SOURCE CODEC "! identity error-after=3 ! fakesink name=out", "", "", "", test_backend());
    harness_run(harness);
    g_assert_true(harness->ended);
    g_assert_cmpuint(harness->frames->len, ==, 2);
}

/* Each fragment starts with DISCONT, and runs forwards. */
static void backwards(void) {
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS, NULL);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.rate = -1;
    segment.stop = 4 * FRAME_TIME;
    gst_harness_push_event(harness->pads, gst_event_new_segment(&segment));
    static const int order[] = {2, 3, 0, 1};
    for (gsize i = 0; i < G_N_ELEMENTS(order); i++) {
        GstBuffer *buffer = gst_buffer_new_wrapped_bytes(samples[i % 2]->stream);
        if (i % 2 == 0)
            GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
        harness->next_time = order[i] * FRAME_TIME;
        harness_push_buffer(harness, buffer);
    }
    harness_push_eos(harness);
    for (int frame = 3; frame >= 0; frame--) {
        g_autoptr(GstBuffer) buffer = pull_frame(harness, samples[frame % 2]->image);
        g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, frame * FRAME_TIME);
    }
}

static void gaps(void) {
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS, NULL);
    for (int i = 0; i < 2; i++) {
        g_assert_true(gst_harness_push_event(harness->pads,
                                             gst_event_new_gap(harness->next_time, FRAME_TIME)));
        g_assert_cmpint(gst_harness_buffers_received(harness->pads), ==, i);
        harness->next_time += FRAME_TIME;
        push_stream(harness, samples[i]->stream);
    }
    expect_frame(harness, samples[0]->image);
    expect_frame(harness, samples[1]->image);
    g_assert_cmpuint(gst_harness_query_latency(harness->pads), ==, FRAME_TIME);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(samples); i++)
        samples[i] = sample_new("Y42B", 22, 16, i);
    g_test_add_func("/decoder-life/end", end_pushes_every_frame);
    g_test_add_func("/decoder-life/changes", changes_with_frames_in_flight);
    g_test_add_data_func("/decoder-life/seeks", NULL, seeks);
    g_test_add_data_func("/decoder-life/seeks-in-fields", "fields", seeks);
    g_test_add_func("/decoder-life/flush-overtakes-push", flush_overtakes_push);
    g_test_add_func("/decoder-life/restarts", restarts);
    g_test_add_func("/decoder-life/downstream-fails", downstream_fails);
    g_test_add_func("/decoder-life/backwards", backwards);
    g_test_add_func("/decoder-life/gaps", gaps);
    const int result = g_test_run();
    for (gsize i = 0; i < G_N_ELEMENTS(samples); i++)
        sample_free(samples[i]);
    return result;
}
