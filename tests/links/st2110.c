/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* rtpj2ksclpay as a sender of ST 2110-22, and RFC 9828's precision timestamp. The clocks here are
 * made by hand; the benchmark checks real send times. */
#include "tests/links/samples.h"

#include <gst/sdp/sdp.h>

#define PAYLOADER "rtpj2ksclpay name=tested st2110=true"
#define TAGGED(bitrate) "taginject tags=maximum-bitrate=" #bitrate " ! "
#define P_BIT (1 << 23)

/* ---- A clock on which a wait ends at once, and so much too late. It passes for PTP's. ---- */

typedef struct {
    GstClock parent;
    GstClockTime time, most_late;
    guint waits;
} GstPtpClock;

typedef GstClockClass GstPtpClockClass;

GType jumping_clock_get_type(void);
G_DEFINE_TYPE(GstPtpClock, jumping_clock, GST_TYPE_CLOCK)

static GstClockTime get_internal_time(GstClock *clock) {
    return ((GstPtpClock *)clock)->time;
}

static GstClockReturn jump(GstClock *clock, GstClockEntry *entry, GstClockTimeDiff *jitter) {
    GstPtpClock *self = (GstPtpClock *)clock;
    self->time = MAX(self->time, GST_CLOCK_ENTRY_TIME(entry));
    if (self->waits++ % 7 == 1)
        self->time += self->most_late / (1 + self->waits % 3);
    return GST_CLOCK_OK;
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    if (G_VALUE_HOLDS_UINT(value))
        g_value_set_uint(value, 127);
    else
        g_value_set_uint64(value, G_GUINT64_CONSTANT(0x39A794FFFE07CBD0));
}

static void jumping_clock_init(GstPtpClock *self) {}

static void jumping_clock_class_init(GstPtpClockClass *klass) {
    klass->get_internal_time = get_internal_time;
    klass->wait = jump;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    g_object_class_install_property(
        G_OBJECT_CLASS(klass), 1,
        g_param_spec_uint("domain", NULL, NULL, 0, 255, 0, G_PARAM_READABLE));
    g_object_class_install_property(G_OBJECT_CLASS(klass), 2,
                                    g_param_spec_uint64("grandmaster-clock-id", NULL, NULL, 0,
                                                        G_MAXUINT64, 0, G_PARAM_READABLE));
}

/* ---- A payloader on that clock ---- */

typedef struct {
    Harness *harness;
    GstPtpClock *clock;
    GArray *times; /* Each packet left at one of these. */
} Sender;

static GstPadProbeReturn note_times(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    Sender *sender = data;
    for (guint i = 0; i < gst_buffer_list_length(GST_PAD_PROBE_INFO_BUFFER_LIST(info)); i++)
        g_array_append_val(sender->times, sender->clock->time);
    return GST_PAD_PROBE_OK;
}

static Sender *sender_new(const char *elements, const char *caps) {
    Sender *sender = g_new0(Sender, 1);
    sender->harness = harness_new(elements, caps, NULL);
    sender->clock = gst_object_ref_sink(g_object_new(jumping_clock_get_type(), NULL));
    sender->times = g_array_new(FALSE, FALSE, sizeof(GstClockTime));
    GstElement *payloader = sender->harness->element;
    gst_element_set_clock(payloader, GST_CLOCK(sender->clock));
    gst_pad_add_probe(payloader->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER_LIST, note_times, sender,
                      NULL);
    return sender;
}

static void sender_free(Sender *sender) {
    harness_free(sender->harness);
    gst_object_unref(sender->clock);
    g_array_unref(sender->times);
    g_free(sender);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sender, sender_free)

static GstClockTime time_of(const Sender *sender, guint packet) {
    return g_array_index(sender->times, GstClockTime, packet);
}

static guint32 timestamp_of(const GPtrArray *packets, guint index) {
    return read_32(data_at(packets, index) + 4);
}

static guint32 first_word(const GPtrArray *packets, guint index) {
    return read_32(data_at(packets, index) + 12);
}

/* ---- The tests ---- */

/* The packets hold the code-stream and then zeros. The marker is on the one with all of EOC. */
static void check_packets(const GPtrArray *packets, GBytes *stream, gsize bytes, guint mtu) {
    const gsize size = g_bytes_get_size(stream);
    g_autofree guint8 *expected = g_malloc0(bytes);
    memcpy(expected, g_bytes_get_data(stream, NULL), size);
    g_autoptr(GBytes) joined = payloads_of(packets);
    g_assert_cmpmem(g_bytes_get_data(joined, NULL), g_bytes_get_size(joined), expected, bytes);
    gsize end = 0;
    for (guint i = 0; i < packets->len; i++) {
        const gsize payload = g_bytes_get_size(packets->pdata[i]) - HEADERS_SIZE;
        end += payload;
        g_assert_cmpuint(payload + HEADERS_SIZE, <=, mtu);
        g_assert_cmpint(data_at(packets, i)[1] >> 7, ==, end == size);
        g_assert_true(end != size || payload >= 2);
    }
}

static void test_constant_size(void) {
    enum { BYTES = 1500 };
    g_autoptr(GPtrArray) streams = bytes_array_new();
    g_ptr_array_add(streams, sample_ht("GRAY8", 1, 1, 0, "num-resolutions=1 quality=1"));
    g_ptr_array_add(streams, sample_ht("GRAY8", 10, 10, 0, "bits-per-pixel=120 rate-control=cbr"));
    for (int quality = 1; quality < 100; quality += 14) {
        g_autofree char *options = g_strdup_printf("quality=%d bits-per-pixel=3", quality);
        g_ptr_array_add(streams, sample_ht("I420", 80, 50, quality, options));
    }
    for (guint mtu = 28; mtu < 2000; mtu += 1 + mtu / 12) {
        g_autofree char *elements = g_strdup_printf(TAGGED(300000) PAYLOADER " mtu=%u", mtu);
        g_autoptr(Sender) sender = sender_new(elements, HT_CAPS);
        g_autoptr(Harness) receiver = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
        for (guint i = 0; i < streams->len; i++) {
            g_autoptr(GPtrArray) packets = packets_of(sender->harness, streams->pdata[i]);
            g_assert_cmpuint(sender->times->len, ==, (i + 1ull) * packets->len);
            check_packets(packets, streams->pdata[i], BYTES, mtu);
            for (guint p = 0; p < packets->len; p++)
                harness_push_bytes(receiver, packets->pdata[p]);
            harness_expect_bytes(receiver, streams->pdata[i]);
        }
        g_assert_cmpuint(harness_counter(receiver, "frames-dropped"), ==, 0);
        harness_expect_no_warning(receiver);
    }
}

/* The encoder's own tag is enough, for fields too, and a new rate takes effect with its frame. */
static void test_after_encoder(void) {
    g_autoptr(Harness) harness = harness_new(
        "cudahtj2kenc name=encoder backend=cpu bitrate=600 rate-control=cbr ! " PAYLOADER,
        "video/x-raw, format=GRAY8, width=32, height=32, framerate=30000/1001, "
        "interlace-mode=interleaved, field-order=top-field-first",
        NULL);
    gst_harness_use_systemclock(harness->pads);
    g_autoptr(GstElement) encoder = gst_bin_get_by_name(GST_BIN(harness->top), "encoder");
    static const struct {
        gsize bytes;
        guint packets;
    } fields[] = {{1251, 3}, {1251, 3}, {2502, 4}, {2502, 4}};
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (i % 2 == 0) {
            GstBuffer *frame = gst_buffer_new_allocate(NULL, 1024, NULL);
            gst_buffer_memset(frame, 0, 99, 1024);
            harness_push_buffer(harness, frame);
        }
        gsize bytes = 0;
        for (guint p = 1; p <= fields[i].packets; p++) {
            g_autoptr(GstBuffer) packet = harness_pull(harness);
            bytes += gst_buffer_get_size(packet) - HEADERS_SIZE;
            g_assert_cmpint(GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_MARKER), ==,
                            p == fields[i].packets);
        }
        g_assert_cmpuint(bytes, ==, fields[i].bytes);
        if (i == 1)
            g_object_set(encoder, "bitrate", 1200, NULL);
    }
}

static void test_refusals(void) {
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 32, 32, 0, "");
    g_autoptr(Harness) untagged = harness_new(PAYLOADER, HT_CAPS, NULL);
    harness_push_buffer(untagged, gst_buffer_new_wrapped_bytes(stream));
    harness_expect_error(untagged, "st2110=true needs", "maximum-bitrate");
    g_autoptr(Harness) still = harness_new(TAGGED(300000) PAYLOADER, "image/x-jpc", NULL);
    harness_push_buffer(still, gst_buffer_new_wrapped_bytes(stream));
    harness_expect_error(still, "st2110=true needs", "frame rate");
    g_autoptr(Harness) narrow = harness_new(TAGGED(20000) PAYLOADER, HT_CAPS, NULL);
    harness_push_bytes(narrow, stream);
    harness_expect_warning(narrow, "allows only 100");
    harness_expect_nothing(narrow);
}

/* The most packets that were ever in the standard's bucket. */
static double fullest_bucket(const Sender *sender, guint packets_a_frame) {
    const double drain_time = (double)FRAME_TIME / packets_a_frame / 1.1;
    double level = 1, fullest = 1;
    for (guint i = 1; i < sender->times->len; i++) {
        const double drained = (double)(time_of(sender, i) - time_of(sender, i - 1)) / drain_time;
        level = MAX(level - drained, 0) + 1;
        fullest = MAX(fullest, level);
    }
    return fullest;
}

/* All frames are there at once, as after a stall. */
static void test_bursts(gconstpointer most_late) {
    enum { FRAMES = 10 };
    g_autoptr(Sender) sender = sender_new(TAGGED(4000000) PAYLOADER " mtu=100", HT_CAPS);
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 64, 64, 0, "");
    sender->clock->most_late = GPOINTER_TO_UINT(most_late);
    for (int i = 0; i < FRAMES; i++)
        g_ptr_array_unref(packets_of(sender->harness, stream));
    g_assert_cmpfloat(fullest_bucket(sender, sender->times->len / FRAMES), <=, 16);
    if (GPOINTER_TO_UINT(most_late) <= GST_MSECOND)
        g_assert_cmpuint(sender->clock->time, <, FRAMES * FRAME_TIME * 93 / 100);
}

static void check_precise_times(const char *elements, const char *caps, guint images) {
    g_autoptr(Sender) sender = sender_new(elements, caps);
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 64, 64, 0, "");
    sender->clock->most_late = 3 * GST_MSECOND;
    GstClockTime origin = 0;
    guint32 timestamp = 0;
    for (guint image = 0, packet = 0; image < images; image++) {
        GstBuffer *buffer = gst_buffer_new_wrapped_bytes(stream);
        GST_BUFFER_PTS(buffer) = image * FRAME_TIME * 2 / images;
        sender->clock->time = 2 * MAX(sender->clock->time, GST_BUFFER_PTS(buffer));
        g_assert_cmpint(gst_harness_push(sender->harness->pads, buffer), ==, GST_FLOW_OK);
        g_autoptr(GPtrArray) packets = harness_pull_all(sender->harness);
        if (image == 0 || timestamp_of(packets, 0) != timestamp)
            origin = time_of(sender, packet);
        timestamp = timestamp_of(packets, 0);
        g_assert_true(first_word(packets, 0) & P_BIT);
        for (guint i = 0; i < packets->len; i++, packet++) {
            const guint32 delay = (time_of(sender, packet) - origin) * 90000 / GST_SECOND;
            g_assert_cmpuint(first_word(packets, i) >> 8 & 4095, ==, (timestamp + delay) % 4096);
        }
        g_assert_cmpuint(time_of(sender, packet - 1), >, origin);
    }
}

static void test_precise_times(void) {
    check_precise_times("rtpj2ksclpay pacing=0.8 mtu=60", HT_CAPS, 2);
    check_precise_times(TAGGED(2000000) PAYLOADER " mtu=100", HT_CAPS, 2);
    check_precise_times("rtpj2ksclpay pacing=0.8 mtu=60",
                        HT_CAPS ", interlace-mode=alternate, segmented=true", 4);
}

/* Twelve bits cannot span the pauses of a slow frame rate. */
static void test_no_precise_times(void) {
    g_autoptr(Sender) sender =
        sender_new("rtpj2ksclpay pacing=0.8 mtu=60", "image/x-jpc, framerate=10/1");
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 64, 64, 0, "");
    harness_push_bytes(sender->harness, stream);
    g_autoptr(GPtrArray) packets = harness_pull_all(sender->harness);
    g_assert_false(first_word(packets, 0) & P_BIT);
    for (guint i = 0; i < packets->len; i++)
        g_assert_cmpuint(first_word(packets, i) >> 8 & 4095, ==, 0);
}

#define SECONDS_SINCE_EPOCH G_GUINT64_CONSTANT(1800000037)

static guint32 timestamp_after_epoch(Harness *harness) {
    g_autoptr(GBytes) stream = sample_ht("v210", 48, 16, 0, "bits-per-pixel=4");
    gst_element_set_base_time(harness->element, SECONDS_SINCE_EPOCH * GST_SECOND);
    harness->next_time = FRAME_TIME;
    g_autoptr(GPtrArray) packets = packets_of(harness, stream);
    return timestamp_of(packets, 0) - 3600;
}

static void test_sdp_and_epoch(void) {
    g_autoptr(Sender) sender = sender_new(TAGGED(150000000) PAYLOADER, HT_CAPS);
    g_assert_cmpuint(timestamp_after_epoch(sender->harness), ==,
                     (guint32)(SECONDS_SINCE_EPOCH * 90000));
    /* A frame is 750,000 bytes in 546 packets, each with 48 bytes of headers. */
    g_assert_cmpuint(sender->times->len, ==, 546);
    harness_expect_caps(sender->harness, RTP_CAPS ", bandwidth=(uint)155242");

    g_autoptr(GstCaps) caps = harness_caps(sender->harness);
    GstSDPMedia *media;
    gst_sdp_media_new(&media);
    g_assert_cmpint(gst_sdp_media_set_media_from_caps(caps, media), ==, GST_SDP_OK);
    g_autofree char *text = gst_sdp_media_as_text(media);
    gst_sdp_media_free(media);
    ASSERT_CONTAINS(text, "width=48;height=16;");
    ASSERT_CONTAINS(text, ";TP=2110TPW\r\n");
    ASSERT_CONTAINS(text, "a=framerate:25\r\n");
    ASSERT_CONTAINS(text, "a=mediaclk:direct=0\r\n");
    ASSERT_CONTAINS(text, "a=ts-refclk:ptp=IEEE1588-2008:39-A7-94-FF-FE-07-CB-D0:127\r\n");
}

static void test_system_clocks(void) {
    for (int tai = 0; tai < 2; tai++) {
        g_autoptr(Harness) harness =
            harness_new(TAGGED(300000) PAYLOADER " timestamp-offset=5", HT_CAPS, NULL);
        g_autoptr(GstClock) clock = gst_object_ref_sink(
            g_object_new(GST_TYPE_SYSTEM_CLOCK, "clock-type",
                         tai ? GST_CLOCK_TYPE_TAI : GST_CLOCK_TYPE_MONOTONIC, NULL));
        gst_element_set_clock(harness->element, clock);
        g_assert_cmpuint(timestamp_after_epoch(harness), ==,
                         tai ? (guint32)(SECONDS_SINCE_EPOCH * 90000) : 5);
        g_autoptr(GstCaps) caps = harness_caps(harness);
        g_assert_cmpint(gst_structure_has_field(gst_caps_get_structure(caps, 0), "a-mediaclk"), ==,
                        tai);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/st2110/constant-size", test_constant_size);
    g_test_add_func("/st2110/after-encoder", test_after_encoder);
    g_test_add_func("/st2110/refusals", test_refusals);
    g_test_add_data_func("/st2110/bursts/nearly-punctual", GUINT_TO_POINTER(GST_MSECOND),
                         test_bursts);
    g_test_add_data_func("/st2110/bursts/stalled", GUINT_TO_POINTER(20 * GST_MSECOND), test_bursts);
    g_test_add_func("/st2110/sdp-and-epoch", test_sdp_and_epoch);
    g_test_add_func("/st2110/system-clocks", test_system_clocks);
    g_test_add_func("/precise-times/sent", test_precise_times);
    g_test_add_func("/precise-times/left-out", test_no_precise_times);
    return g_test_run();
}
