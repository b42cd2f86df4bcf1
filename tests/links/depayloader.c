/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* rtpj2kscldepay, mostly with packets that are written here, as another sender's. */
#include "tests/links/samples.h"

#define MAIN_MORE 0x40000000u
#define MAIN_LAST 0x80000000u
#define MAIN_ONLY 0xC0000000u
#define BODY_SIZE 200

static GPtrArray *samples;

struct sender {
    guint32 sequence, timestamp, ssrc;
    guint32 type, colour; /* TP, and a main packet's second word */
};

static void put_32(GByteArray *to, guint32 value) {
    g_byte_array_append(to, (const guint8 *)&(guint32){GUINT32_TO_BE(value)}, 4);
}

static GBytes *packet(struct sender *sender, gboolean marker, guint32 first, const guint8 *payload,
                      gsize size) {
    GByteArray *bytes = g_byte_array_new();
    put_32(bytes, 0x80600000 | marker << 23 | (sender->sequence & 0xFFFF));
    put_32(bytes, sender->timestamp);
    put_32(bytes, sender->ssrc);
    put_32(bytes, first | sender->type << 27 | (sender->sequence++ >> 16 & 0xFF));
    put_32(bytes, first >> 30 ? sender->colour : 0);
    return g_byte_array_free_to_bytes(g_byte_array_append(bytes, payload, size));
}

/* Two main packets, and then the body. */
static GPtrArray *frame(struct sender *sender, GBytes *stream) {
    gsize size;
    const guint8 *data = g_bytes_get_data(stream, &size);
    const gsize header = find_segment(stream, 0xFF90) + 14;
    GPtrArray *packets = bytes_array_new();
    sender->timestamp += 3600;
    g_ptr_array_add(packets, packet(sender, FALSE, MAIN_MORE, data, 20));
    g_ptr_array_add(packets, packet(sender, FALSE, MAIN_LAST, data + 20, header - 20));
    for (gsize at = header; at < size; at += BODY_SIZE)
        g_ptr_array_add(packets, packet(sender, at + BODY_SIZE >= size, 0, data + at,
                                        MIN(BODY_SIZE, size - at)));
    return packets;
}

static void push(Harness *harness, GBytes *bytes) {
    g_autoptr(GBytes) taken = bytes;
    harness_push_bytes(harness, taken);
}

static void push_all(Harness *harness, GPtrArray *packets) {
    for (guint i = 0; i < packets->len; i++)
        harness_push_bytes(harness, packets->pdata[i]);
    g_ptr_array_unref(packets);
}

/* Gives the flags that it came out with. */
static guint pass_frame(Harness *harness, struct sender *sender, GBytes *stream) {
    push_all(harness, frame(sender, stream));
    const guint flags = harness_expect_bytes(harness, stream);
    harness_expect_nothing(harness);
    return flags;
}

static void test_wraps(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
    struct sender sender = {.sequence = 0xFFFFF0, .timestamp = 0xFFFFE000};
    for (guint i = 0; i < samples->len; i++) {
        g_assert_false(pass_frame(harness, &sender, samples->pdata[i]) & GST_BUFFER_FLAG_DISCONT);
        harness_expect_caps(harness, i < samples->len - CLASSIC_SAMPLES ? "image/x-jpc-htj2k"
                                                                        : "image/x-jpc");
    }
    g_assert_cmpuint(harness_counter(harness, "frames-complete"), ==, samples->len);
    g_assert_cmpuint(harness_counter(harness, "packets-lost"), ==, 0);

    /* Only ESEQ shows the loss of 65,536 packets. */
    GPtrArray *before = frame(&sender, samples->pdata[0]);
    sender.sequence += 65536 - before->len;
    sender.timestamp -= 3600;
    GPtrArray *after = frame(&sender, samples->pdata[0]);
    push_all(harness, g_ptr_array_remove_range(before, 4, before->len - 4));
    push_all(harness, g_ptr_array_remove_range(after, 0, 4));
    harness_expect_nothing(harness);
    g_assert_cmpuint(harness_counter(harness, "packets-lost"), ==, 65536);
}

static void test_jump_is_no_loss(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
    struct sender sender = {0};
    pass_frame(harness, &sender, samples->pdata[0]);
    sender.sequence += 3 << 20;
    g_assert_true(pass_frame(harness, &sender, samples->pdata[1]) & GST_BUFFER_FLAG_DISCONT);
    g_assert_cmpuint(harness_counter(harness, "packets-lost"), ==, 0);
}

static void test_reference_time(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
    g_autoptr(GstCaps) clock = gst_caps_new_empty_simple("timestamp/x-ptp");
    g_autoptr(GPtrArray) packets = frame(&(struct sender){0}, samples->pdata[0]);
    for (guint i = 0; i < packets->len; i++) {
        GstBuffer *buffer = gst_buffer_new_wrapped_bytes(packets->pdata[i]);
        gst_buffer_add_reference_timestamp_meta(buffer, clock, 77, GST_CLOCK_TIME_NONE);
        harness_push_buffer(harness, buffer);
    }
    g_autoptr(GstBuffer) output = harness_pull(harness);
    g_assert_cmpuint(gst_buffer_get_reference_timestamp_meta(output, clock)->timestamp, ==, 77);
}

static void test_padding_and_extensions(void) {
    static const guint8 padding[8] = {1, 2, 0xFF, 0xD9};
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
    struct sender sender = {.colour = 0x1E000000}; /* RSVD */
    for (int i = 0; i < 3; i++) {
        /* XTRAB and padding before the code-stream, all in one main packet with PTSTAMP. */
        GByteArray *payload = g_byte_array_new();
        g_byte_array_append(payload, padding, 8);
        g_byte_array_append(payload, padding, i);
        append_bytes(payload, samples->pdata[0]);
        g_byte_array_append(payload, padding, 5);
        push(harness, packet(&sender, TRUE, MAIN_ONLY | 0xA12300, payload->data, payload->len));
        g_byte_array_unref(payload);
        g_assert_false(harness_expect_bytes(harness, samples->pdata[0]) & GST_BUFFER_FLAG_DISCONT);
        push(harness, packet(&sender, FALSE, 0, padding, sizeof padding));

        /* RTP's own padding, with nothing else in the packet. */
        g_autoptr(GBytes) empty = packet(&sender, FALSE, 0, (const guint8[]){9}, 1);
        push(harness, patched(empty, 0, 0xA0, 1));
        sender.timestamp += 3600;
    }
    harness_expect_no_warning(harness);
    g_assert_cmpuint(harness_counter(harness, "frames-dropped") +
                         harness_counter(harness, "packets-lost"),
                     ==, 0);
}

static void test_caps(void) {
    static const struct {
        guint32 type, colour;
        const char *parameters, *expected;
        guint flags;
    } cases[] = {
        {0, 0x40091009, RTP_CAPS ", a-framerate=(string)59.94",
         "image/x-jpc-htj2k, width=46, height=34, colorimetry=bt2100-pq, framerate=60000/1001, "
         "interlace-mode=progressive, sampling=YCbCr-4:2:2, alignment=frame",
         0},
        {0, 0, RTP_CAPS ", pixel=ycbcr422hlg, a-framerate=50",
         "image/x-jpc-htj2k, colorimetry=bt2100-hlg, framerate=50/1", 0},
        {1, 0x41010101, RTP_CAPS ", pixel=ycbcr422hlg",
         "image/x-jpc-htj2k, colorimetry=1:3:5:1, height=68, field-order=top-field-first",
         GST_VIDEO_BUFFER_FLAG_TOP_FIELD},
        {2, 0, RTP_CAPS ", height=(string)67", "image/x-jpc-htj2k, height=67",
         GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD},
        {3, 0, RTP_CAPS, "image/x-jpc-htj2k, field-order=bottom-field-first",
         GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD},
        {4, 0, RTP_CAPS, "image/x-jpc-htj2k, interlace-mode=alternate",
         GST_VIDEO_BUFFER_FLAG_TOP_FIELD},
        {5, 0, RTP_CAPS, "image/x-jpc-htj2k, segmented=true", GST_VIDEO_BUFFER_FLAG_TOP_FIELD},
        {6, 0, RTP_CAPS, "image/x-jpc-htj2k, segmented=true", GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", cases[i].parameters, NULL);
        struct sender sender = {.type = cases[i].type, .colour = cases[i].colour};
        g_assert_cmphex(pass_frame(harness, &sender, samples->pdata[0]) &
                            GST_VIDEO_BUFFER_FLAG_TOP_FIELD,
                        ==, cases[i].flags);
        harness_expect_caps(harness, cases[i].expected);
    }
}

/* The next frame is marked, and one frame has been counted. */
static void check_recovery(Harness *harness, struct sender *sender, const char *warning) {
    harness_expect_nothing(harness);
    g_assert_true(pass_frame(harness, sender, samples->pdata[0]) & GST_BUFFER_FLAG_DISCONT);
    g_assert_false(pass_frame(harness, sender, samples->pdata[2]) & GST_BUFFER_FLAG_DISCONT);
    g_assert_cmpuint(harness_counter(harness, "frames-dropped"), ==, 1);
    if (warning)
        harness_expect_warning(harness, warning);
    else
        harness_expect_no_warning(harness);
}

/* Each run of a frame's packets is lost in turn; and each packet is swapped with the next. */
static void test_loss_and_reordering(void) {
    g_autoptr(GPtrArray) model = frame(&(struct sender){0}, samples->pdata[0]);
    for (guint first = 0; first < model->len; first++) {
        for (guint lost = first + 1 == model->len; first + lost <= model->len; lost++) {
            g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
            struct sender sender = {0};
            pass_frame(harness, &sender, samples->pdata[2]);
            GPtrArray *packets = frame(&sender, samples->pdata[0]);
            if (!lost)
                g_ptr_array_insert(packets, (int)first + 1,
                                   g_ptr_array_steal_index(packets, first));
            push_all(harness, g_ptr_array_remove_range(packets, first, lost));
            check_recovery(harness, &sender, NULL);
            g_assert_cmpuint(harness_counter(harness, "packets-lost"), ==, MAX(lost, 1));
        }
    }
}

/* With max-reorder=0 the base class filters nothing, as for copies that are very late. */
static void test_copies(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay max-reorder=0", RTP_CAPS, NULL);
    struct sender sender = {0};
    g_autoptr(GPtrArray) old = frame(&sender, samples->pdata[0]);
    push_all(harness, g_ptr_array_ref(old));
    harness_expect_bytes(harness, samples->pdata[0]);
    g_autoptr(GPtrArray) packets = frame(&sender, samples->pdata[2]);
    for (guint i = 0; i < packets->len; i++) {
        harness_push_bytes(harness, packets->pdata[i]);
        harness_push_bytes(harness, packets->pdata[i]);
        push_all(harness, g_ptr_array_ref(old));
    }
    harness_expect_bytes(harness, samples->pdata[2]);
    harness_expect_nothing(harness);
    g_assert_cmpuint(harness_counter(harness, "frames-dropped"), ==, 0);
}

static void test_new_senders(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
    struct sender sender = {.sequence = 5000, .timestamp = 90000};
    push_all(harness, g_ptr_array_remove_range(frame(&sender, samples->pdata[0]), 0, 1));
    harness_expect_no_warning(harness);
    pass_frame(harness, &sender, samples->pdata[0]);
    sender = (struct sender){.sequence = 4000, .ssrc = 1};
    g_assert_true(pass_frame(harness, &sender, samples->pdata[0]) & GST_BUFFER_FLAG_DISCONT);

    /* With the same SSRC and old numbers, the first frame passes for a copy. */
    sender = (struct sender){.ssrc = 1, .timestamp = -7200};
    push_all(harness, frame(&sender, samples->pdata[2]));
    g_assert_true(pass_frame(harness, &sender, samples->pdata[0]) & GST_BUFFER_FLAG_DISCONT);
}

static void test_bad_frames(void) {
    /* Each case changes one byte of the first packet or of the last. */
    static const struct {
        gboolean in_last;
        guint at, value;
        const char *warning;
    } cases[] = {
        {FALSE, HEADERS_SIZE, 0, "no SOC"}, {FALSE, 16, 0xA0, "caching"},
        {FALSE, 12, 0x78, "extension"},     {FALSE, 13, 0x70, "shorter than its header"},
        {TRUE, 1, 0x60, "marker bit"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
        struct sender sender = {0};
        pass_frame(harness, &sender, samples->pdata[2]);
        GPtrArray *packets = frame(&sender, samples->pdata[0]);
        gpointer *place = &packets->pdata[cases[i].in_last ? packets->len - 1 : 0];
        g_autoptr(GBytes) good = *place;
        *place = patched(good, cases[i].at, cases[i].value, 1);
        push_all(harness, packets);
        check_recovery(harness, &sender, cases[i].warning);
    }
}

static void test_wrong_length(void) {
    g_autoptr(GBytes) overlong =
        patched(samples->pdata[0], find_segment(samples->pdata[0], 0xFF90) + 6, 1 << 30, 4);
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
    struct sender sender = {0};
    push_all(harness, frame(&sender, overlong));
    check_recovery(harness, &sender, "before its lengths say");
}

static void test_endless_frame(void) {
    static const guint8 filler[1000];
    g_autoptr(Harness) harness =
        harness_new("rtpj2kscldepay max-frame-size=100000", RTP_CAPS, NULL);
    struct sender sender = {0};
    for (int i = 0; i < 300; i++) {
        push(harness, packet(&sender, FALSE, MAIN_MORE, filler, sizeof filler));
        if (i == 100)
            harness_expect_warning(harness, "max-frame-size");
        else
            harness_expect_no_warning(harness);
    }
    check_recovery(harness, &sender, NULL);
}

static void test_refusal(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS, "image/x-jpc, width=1");
    GPtrArray *packets = frame(&(struct sender){0}, samples->pdata[0]);
    g_autoptr(GBytes) last = g_ptr_array_steal_index(packets, packets->len - 1);
    push_all(harness, packets);
    g_assert_cmpint(gst_harness_push(harness->pads, gst_buffer_new_wrapped_bytes(last)), ==,
                    GST_FLOW_NOT_NEGOTIATED);
    harness_expect_error(harness, "does not take", "width=(int)46");
}

/* netsim cannot be seeded, but the odds that none of 3,000 packets is lost are 1 in 10^13. */
static void test_bad_network(void) {
    const char *caps = "num-buffers=300 pattern=snow ! "
                       "video/x-raw,format=GRAY8,width=32,height=24,framerate=500/1 ! "
                       "cudahtj2kenc backend=cpu threads=1";
    g_autoptr(GPtrArray) sent = run_pipeline("videotestsrc %s ! fakesink name=out", caps);
    g_autoptr(GPtrArray) received = run_pipeline(
        "videotestsrc is-live=true %s ! rtpj2ksclpay mtu=120 seqnum-offset=65000 ! "
        "netsim drop-probability=0.01 duplicate-probability=0.01 delay-probability=0.1 "
        "min-delay=1 max-delay=10 ! rtpjitterbuffer latency=200 ! rtpj2kscldepay ! "
        "fakesink name=out async=false",
        caps);
    g_test_message("%u of %u frames came", received->len, sent->len);
    g_assert_cmpuint(received->len, >, 0);
    g_assert_cmpuint(received->len, <, sent->len);
    for (guint i = 0, next = 0; i < received->len; i++, next++) {
        while (next < sent->len && !g_bytes_equal(received->pdata[i], sent->pdata[next]))
            next++;
        g_assert_cmpuint(next, <, sent->len);
    }
}

/* Four pairs of fields arrive. The first pair's second field is held up, the third's is of a later
 * frame, and the fourth comes at half the rate. */
static void test_late_field(void) {
    static const struct {
        guint32 timestamp;
        guint arrival, expected; /* These are in milliseconds. */
    } fields[] = {{0, 0, 0},      {1800, 35, 20},    {3600, 40, 40},    {5400, 62, 62},
                  {7200, 80, 80}, {12600, 140, 140}, {14400, 160, 160}, {18000, 200, 180}};
    g_autoptr(Harness) harness = harness_new("rtpj2kscldepay", RTP_CAPS ", a-framerate=25", NULL);
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 16, 16, 0, "");
    struct sender sender = {0};
    for (guint i = 0; i < G_N_ELEMENTS(fields); i++) {
        sender.type = 1 + i % 2;
        sender.timestamp = fields[i].timestamp;
        g_autoptr(GPtrArray) packets = frame(&sender, stream);
        for (guint p = 0; p < packets->len; p++) {
            harness->next_time = fields[i].arrival * GST_MSECOND;
            harness_push_buffer(harness, gst_buffer_new_wrapped_bytes(packets->pdata[p]));
        }
        g_autoptr(GstBuffer) field = harness_pull(harness);
        g_assert_cmpuint(GST_BUFFER_PTS(field), ==, fields[i].expected * GST_MSECOND);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    samples = samples_new();
    g_test_add_func("/depayloader/wraps", test_wraps);
    g_test_add_func("/depayloader/padding-and-extensions", test_padding_and_extensions);
    g_test_add_func("/depayloader/caps", test_caps);
    g_test_add_func("/depayloader/loss-and-reordering", test_loss_and_reordering);
    g_test_add_func("/depayloader/copies", test_copies);
    g_test_add_func("/depayloader/new-senders", test_new_senders);
    g_test_add_func("/depayloader/bad-frames", test_bad_frames);
    g_test_add_func("/depayloader/wrong-length", test_wrong_length);
    g_test_add_func("/depayloader/endless-frame", test_endless_frame);
    g_test_add_func("/depayloader/refusal", test_refusal);
    g_test_add_func("/depayloader/bad-network", test_bad_network);
    g_test_add_func("/depayloader/jump-is-no-loss", test_jump_is_no_loss);
    g_test_add_func("/depayloader/reference-time", test_reference_time);
    g_test_add_func("/depayloader/late-field", test_late_field);
    return g_test_run();
}
