/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The messages of docs/monitoring.md, and a sender whose frame rate changes. A test clock stands in
 * for the system's, so that time passes only when a test says so. */
#include "tests/links/samples.h"

#include <gst/check/gsttestclock.h>

#define RAW                                                                                        \
    "videotestsrc pattern=snow num-buffers=3 ! video/x-raw,framerate=25/1,width=128,height=64"

static GstTestClock *test_clock;

static void let_pass(GstClockTime time) {
    const GstClockTime end = gst_clock_get_time(GST_CLOCK(test_clock)) + time;
    for (GstClockTime next; (next = gst_test_clock_get_next_entry_time(test_clock)) <= end;) {
        gst_test_clock_set_time(test_clock, next);
        GstClockID timer = gst_test_clock_process_next_clock_id(test_clock);
        g_clear_pointer(&timer, gst_clock_id_unref);
    }
    gst_test_clock_set_time(test_clock, end);
}

/* Gives NULL if no element message has been posted. */
static GstStructure *next_message(Harness *harness) {
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(harness->bus, GST_MESSAGE_ELEMENT);
    return message ? gst_structure_copy(gst_message_get_structure(message)) : NULL;
}

static void assert_fields(const GstStructure *message, const char *expected) {
    g_autoptr(GstStructure) fields = gst_structure_from_string(expected, NULL);
    if (!message || !gst_structure_is_subset(message, fields))
        g_error("%s is not %s", message ? gst_structure_to_string(message) : "Nothing", expected);
}

static void expect_message(Harness *harness, const char *expected) {
    g_autoptr(GstStructure) message = next_message(harness);
    assert_fields(message, expected);
}

/* Gives 0 if the field is missing. */
static double figure(const GstStructure *report, const char *name) {
    double value = 0;
    gst_structure_get_double(report, name, &value);
    return value;
}

/* Gives the report that ends the stream. */
static GstStructure *encoder_report(const char *caps, const char *properties) {
    g_autoptr(Harness) harness = harness_new_pipeline(
        RAW ",%s ! cudahtj2kenc backend=cpu stats-interval=1000 %s ! fakesink name=out sync=false "
            "async=false",
        caps, properties);
    harness_play(harness);
    harness_wait(harness, G_MAXUINT);
    GstStructure *report = NULL;
    for (GstStructure *message; (message = next_message(harness));)
        gst_structure_take(&report, message);
    assert_fields(report, "htj2k-stats, frames=(guint64)3, frames-dropped=(guint64)0, backend=cpu");
    return report;
}

static void test_quality_is_the_property(void) {
    static const char *const shapes[][2] = {
        {"format=v210", ""},
        {"format=RGB", "num-resolutions=1 tune=psnr"},
        {"format=GRAY16_LE", "num-resolutions=10 tune=visual"},
        {"format=I420", "block-coder=classic"},
    };
    static const int qualities[] = {10, 60, 85, 100};
    for (gsize s = 0; s < G_N_ELEMENTS(shapes); s++) {
        for (gsize q = 0; q < G_N_ELEMENTS(qualities); q++) {
            g_autofree char *options = g_strdup_printf("%s quality=%d", shapes[s][1], qualities[q]);
            g_autoptr(GstStructure) report = encoder_report(shapes[s][0], options);
            g_assert_cmpfloat_with_epsilon(figure(report, "quality"), qualities[q], 0.13);
            g_assert_false(gst_structure_has_field(report, "fill"));
        }
    }
}

/* The quality that a rate reached gives about that rate again. */
static void test_quality_of_a_rate(void) {
    g_autoptr(GstStructure) report = encoder_report("format=I420", "bits-per-pixel=4 tune=psnr");
    g_assert_cmpfloat(figure(report, "fill"), >, 97);
    g_assert_cmpfloat(figure(report, "fill-max"), <=, 100);
    g_assert_cmpfloat(figure(report, "quality-min"), <=, figure(report, "quality"));
    g_autoptr(GPtrArray) frames =
        run_pipeline(RAW ",format=I420 ! cudahtj2kenc backend=cpu tune=psnr quality=%d ! "
                         "fakesink name=out",
                     (int)(figure(report, "quality") + 0.5));
    g_assert_cmpfloat_with_epsilon(g_bytes_get_size(frames->pdata[0]), 128 * 64 * 0.5, 200);
}

static void test_figures_left_out(void) {
    g_autoptr(GstStructure) padded =
        encoder_report("format=GRAY8", "bits-per-pixel=100 rate-control=cbr");
    g_assert_cmpfloat_with_epsilon(figure(padded, "fill"), 9, 2);
    g_autoptr(GstStructure) lossless = encoder_report("format=GRAY8", "");
    g_assert_false(gst_structure_has_field(lossless, "quality"));
    g_autoptr(GstStructure) classic =
        encoder_report("format=GRAY8", "block-coder=classic bits-per-pixel=2");
    g_assert_false(gst_structure_has_field(classic, "quality"));
}

/* Sends one frame, less its packet of that number. */
static void relay(Harness *payloader, Harness *depayloader, GBytes *stream, guint lost) {
    g_autoptr(GPtrArray) packets = packets_of(payloader, stream);
    for (guint i = 0; i < packets->len; i++) {
        if (i != lost)
            harness_push_bytes(depayloader, packets->pdata[i]);
    }
}

#define NO_LOSS G_MAXUINT

static void test_signal(void) {
    g_autoptr(Harness) payloader = harness_new("rtpj2ksclpay", HT_CAPS, NULL);
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
    g_autoptr(GBytes) stream =
        sample_ht("GRAY8", 16, 16, 0, "bits-per-pixel=31.25 rate-control=cbr");
    let_pass(GST_SECOND);
    g_assert_null(next_message(harness));
    g_object_set(harness->element, "stats-interval", 1000, NULL);
    let_pass(GST_SECOND);
    expect_message(harness, "htj2k-stats, signal=false, bitrate=(guint64)0, fps=0.0");

    for (int i = 0; i < 25; i++) {
        relay(payloader, harness, stream, i == 7 ? 1 : NO_LOSS);
        let_pass(FRAME_TIME);
    }
    expect_message(harness, "htj2k-signal, signal=true, silence=(guint64)1000000000");
    expect_message(harness,
                   "htj2k-stats, signal=true, bitrate=(guint64)192, fps=24.0, "
                   "frames=(guint64)24, frames-dropped=(guint64)1, packets-lost=(guint64)1");

    let_pass(400 * GST_MSECOND);
    relay(payloader, harness, stream, 1); /* A damaged frame is no signal. */
    g_assert_null(next_message(harness));
    let_pass(600 * GST_MSECOND);
    expect_message(harness, "htj2k-signal, signal=false, silence=(guint64)540000000");
    expect_message(harness, "htj2k-stats, signal=false, fps=0.0, frames-dropped=(guint64)2");
    relay(payloader, harness, stream, NO_LOSS);
    expect_message(harness, "htj2k-signal, signal=true, silence=(guint64)1040000000");

    gst_element_set_state(harness->element, GST_STATE_PAUSED);
    let_pass(5 * GST_SECOND);
    gst_element_set_state(harness->element, GST_STATE_PLAYING);
    let_pass(400 * GST_MSECOND);
    harness_push_eos(harness);
    let_pass(5 * GST_SECOND);
    expect_message(harness, "htj2k-stats, signal=true, frames=(guint64)25");
    g_assert_null(next_message(harness));
}

static void test_decoder_counts(void) {
    g_autoptr(Harness) harness =
        harness_new("cudahtj2kdec backend=cpu on-damage=repeat stats-interval=1000", HT_CAPS, NULL);
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 16, 16, 0, "");
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(stream, 0, g_bytes_get_size(stream) - 20);
    for (int i = 0; i < 2; i++) {
        harness_push_buffer(harness, gst_buffer_new_wrapped_bytes(i ? cut : stream));
        gst_buffer_unref(harness_pull(harness));
    }
    gst_harness_push_upstream_event(
        harness->pads, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, -1, 7 * FRAME_TIME / 2));
    for (int i = 2; i < 5; i++)
        harness_push_buffer(harness, gst_buffer_new_wrapped_bytes(stream));
    harness_push_eos(harness);
    expect_message(harness, "htj2k-signal, signal=true");
    expect_message(harness, "htj2k-stats, frames=(guint64)2, frames-damaged=(guint64)1, "
                            "frames-dropped=(guint64)0, frames-late=(guint64)2, backend=cpu");
}

static void send_at_rate(Harness *payloader, Harness *receiver, int frames, int seconds,
                         guint count) {
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 16, 16, 0, "");
    g_autofree char *caps = g_strdup_printf("image/x-jpc-htj2k, framerate=%d/%d", frames, seconds);
    harness_set_caps(payloader, caps);
    const GstClockTime start = payloader->next_time;
    for (guint i = 1; i <= count; i++) {
        relay(payloader, receiver, stream, NO_LOSS);
        payloader->next_time = start + gst_util_uint64_scale(i * GST_SECOND, seconds, frames);
    }
}

static void test_rate_is_followed(void) {
    static const int rates[][2] = {{25, 1},        {60000, 1001}, {60, 1}, {24000, 1001},
                                   {120000, 1001}, {120, 1},      {25, 2}, {50, 1}};
    g_autoptr(Harness) payloader = harness_new("rtpj2ksclpay", NULL, NULL);
    g_autoptr(Harness) receiver =
        harness_new("rtpj2kscldepay ! cudahtj2kdec backend=cpu", RTP_CAPS ", a-framerate=25", NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(rates); i++) {
        const guint count = 17;
        send_at_rate(payloader, receiver, rates[i][0], rates[i][1], count);
        for (guint k = 0; k < count; k++)
            gst_buffer_unref(harness_pull(receiver));
        g_autofree char *caps =
            g_strdup_printf("video/x-raw, framerate=%d/%d", rates[i][0], rates[i][1]);
        harness_expect_caps(receiver, caps);
    }
}

static void test_loss_is_no_new_rate(void) {
    g_autoptr(Harness) payloader = harness_new("rtpj2ksclpay", HT_CAPS, NULL);
    g_autoptr(Harness) receiver = harness_new("rtpj2kscldepay", RTP_CAPS ", a-framerate=25", NULL);
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 16, 16, 0, "");
    for (int i = 0; i < 40; i++)
        relay(payloader, receiver, stream, i % 2 ? 0 : NO_LOSS);
    harness_expect_caps(receiver, HT_CAPS);
}

static void test_refused_rate(void) {
    g_autoptr(Harness) payloader = harness_new("rtpj2ksclpay", NULL, NULL);
    g_autoptr(Harness) receiver = harness_new("rtpj2kscldepay", RTP_CAPS, HT_CAPS);
    send_at_rate(payloader, receiver, 50, 1, 30);
    g_assert_cmpuint(gst_harness_buffers_received(receiver->pads), ==, 30);
    harness_expect_warning(receiver, "50/1");
    harness_expect_no_warning(receiver);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    test_clock = GST_TEST_CLOCK(gst_test_clock_new());
    gst_system_clock_set_default(GST_CLOCK(test_clock));
    g_test_add_func("/monitoring/quality-is-the-property", test_quality_is_the_property);
    g_test_add_func("/monitoring/quality-of-a-rate", test_quality_of_a_rate);
    g_test_add_func("/monitoring/figures-left-out", test_figures_left_out);
    g_test_add_func("/monitoring/signal", test_signal);
    g_test_add_func("/monitoring/decoder-counts", test_decoder_counts);
    g_test_add_func("/rate/is-followed", test_rate_is_followed);
    g_test_add_func("/rate/loss-is-no-new-rate", test_loss_is_no_new_rate);
    g_test_add_func("/rate/refused", test_refused_rate);
    return g_test_run();
}
