/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* rtpj2ksclpay. The expected headers are worked out from the figures of RFC 9828. */
#include "tests/links/samples.h"

#define SOP_START 0xFF910004
#define FIELDS HT_CAPS ", interlace-mode=alternate"
#define ORDB (1 << 23)

/* The payload header's two words. */
static guint32 word(const GPtrArray *packets, guint index, int which) {
    return read_32(data_at(packets, index) + 12 + 4 * which);
}

static gboolean marked(const GPtrArray *packets, guint index) {
    return data_at(packets, index)[1] >> 7;
}

static void test_header_bits(void) {
    /* Two levels, LRCP, three components, a precinct for each: PID is c + 3 r, and RES is 5 + r. */
    static const guint32 expected[][2] = {
        {0xC1000000, 0x40091009}, /* MH 3, TP 0, ORDH 1; S, PRIMS 9, TRANS 16, MAT 9 */
        {0x05800000, 0},          {0x05800000, 1}, {0x05800001, 2}, /* RES 5, ORDB; ESEQ turns 1 */
        {0x06800001, 3},          {0x06800001, 4}, {0x06800001, 5},
        {0x07800001, 6},          {0x07800001, 7}, {0x07800001, 8},
    };
    g_autoptr(Harness) harness =
        harness_new("rtpj2ksclpay pt=100 ssrc=7 seqnum-offset=65533 timestamp-offset=1000",
                    HT_CAPS ", colorimetry=bt2100-pq", NULL);
    g_autoptr(GBytes) stream = sample_ht("I422_10LE", 16, 16, 0, "num-resolutions=3");
    harness->next_time = FRAME_TIME;
    g_autoptr(GPtrArray) packets = packets_of(harness, stream);
    g_assert_cmpuint(packets->len, ==, G_N_ELEMENTS(expected));
    for (guint i = 0; i < packets->len; i++) {
        const guint8 *rtp = data_at(packets, i);
        g_assert_cmphex(read_16(rtp), ==, i == 9 ? 0x80E4 : 0x8064);
        g_assert_cmpuint(read_16(rtp + 2), ==, (65533 + i) % 65536);
        g_assert_cmpuint(read_32(rtp + 4), ==, 1000 + 3600);
        g_assert_cmphex(word(packets, i, 0), ==, expected[i][0]);
        g_assert_cmphex(word(packets, i, 1), ==, expected[i][1]);
    }
    g_assert_cmphex(read_16(data_at(packets, 0) + g_bytes_get_size(packets->pdata[0]) - 2), ==,
                    0xFF93);
    harness_expect_caps(harness,
                        RTP_CAPS ", pixel=ycbcr422pq, sample=(string)10, width=(string)16, "
                                 "height=(string)16, signal=prog, a-framerate=(string)25");
}

static void test_colour(void) {
    static const struct {
        const char *format, *caps;
        guint32 word;
        const char *parameters;
    } cases[] = {
        {"I420", HT_CAPS ", colorimetry=bt709", 0x40010101, RTP_CAPS ", pixel=ycbcr420sdr"},
        {"v210", HT_CAPS ", colorimetry=bt2100-hlg", 0x40091209, RTP_CAPS ", pixel=ycbcr422hlg"},
        {"v210", HT_CAPS ", colorimetry=bt2020-10", 0x40090E09, RTP_CAPS},
        {"RGB", HT_CAPS ", colorimetry=sRGB", 0x41010D00, RTP_CAPS ", sample=(string)8"},
        {"I420", "image/x-jpc", 0, RTP_CAPS ", width=(string)16"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new("rtpj2ksclpay", cases[i].caps, NULL);
        g_autoptr(GBytes) stream = sample_ht(cases[i].format, 16, 16, 0, "");
        g_autoptr(GPtrArray) packets = packets_of(harness, stream);
        g_assert_cmphex(word(packets, 0, 1), ==, cases[i].word);
        harness_expect_caps(harness, cases[i].parameters);
    }
}

static void test_bgr(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2ksclpay", HT_CAPS ", sampling=BGR", NULL);
    g_autoptr(GBytes) stream = sample_ht("RGB", 16, 16, 0, "");
    g_ptr_array_unref(packets_of(harness, stream));
    harness_expect_warning(harness, "BGR");
}

/* `parities` has t or b for a flagged field, or - for none; `types` has each one's TP. */
static void check_fields(const char *element, const char *caps, const char *parities,
                         const char *types, const char *parameters) {
    g_autoptr(Harness) harness = harness_new(element, caps, NULL);
    g_autoptr(GBytes) stream = sample_ht("I420", 16, 16, 0, "");
    for (guint i = 0; parities[i]; i++) {
        GstBuffer *field = gst_buffer_new_wrapped_bytes(stream);
        if (parities[i] == 't')
            GST_BUFFER_FLAG_SET(field, GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
        else if (parities[i] == 'b')
            GST_BUFFER_FLAG_SET(field, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
        GST_BUFFER_PTS(field) = i * FRAME_TIME / 2;
        g_assert_cmpint(gst_harness_push(harness->pads, field), ==, GST_FLOW_OK);
        g_autoptr(GPtrArray) packets = harness_pull_all(harness);
        for (guint p = 0; p < packets->len; p++)
            g_assert_cmpuint(word(packets, p, 0) >> 27 & 7, ==, types[i] - '0');
        g_assert_cmpuint(read_32(data_at(packets, 0) + 4), ==, 1800 * (i - (types[i] == '6')));
    }
    harness_expect_caps(harness, parameters);
}

static void test_fields(void) {
    const char *plain = "rtpj2ksclpay timestamp-offset=0";
    check_fields(plain, FIELDS ", field-order=top-field-first", "btbt", "2121",
                 RTP_CAPS ", signal=tff, height=(string)32");
    check_fields(plain, FIELDS ", field-order=bottom-field-first", "bt--", "3434",
                 RTP_CAPS ", signal=bff");
    check_fields(plain, FIELDS, "tbbt--", "123412", RTP_CAPS);
    check_fields(plain, FIELDS ", segmented=true", "tbtb", "5656", RTP_CAPS ", signal=psf");
    check_fields("rtpj2ksclpay timestamp-offset=0 segmented=true", FIELDS, "----", "5656",
                 RTP_CAPS ", signal=psf");
}

/* A top field is lost, and no buffer has a timestamp. */
static void test_bare_fields(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2ksclpay timestamp-offset=0", FIELDS, NULL);
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 16, 16, 0, "");
    for (guint i = 0; i < 4; i++) {
        GstBuffer *buffer = gst_buffer_new_wrapped_bytes(stream);
        GST_BUFFER_FLAG_SET(buffer, i % 3 ? GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD
                                          : GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
        GST_BUFFER_FLAG_SET(buffer, i == 2 ? GST_BUFFER_FLAG_DISCONT : 0);
        g_assert_cmpint(gst_harness_push(harness->pads, buffer), ==, GST_FLOW_OK);
        g_autoptr(GPtrArray) packets = harness_pull_all(harness);
        g_assert_cmpuint(word(packets, 0, 0) >> 27 & 7, ==, i % 3 ? 2 : 1);
        g_assert_cmpuint(read_32(data_at(packets, 0) + 4), ==, i * 1800);
    }
}

/* Every MTU from the least on, so that a cut falls inside EOC too. */
static void test_many_main_packets(void) {
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 16, 16, 0, "bits-per-pixel=40 rate-control=cbr");
    const gsize header_size = find_segment(stream, 0xFF90) + 14;
    for (guint mtu = 28; mtu < 100; mtu++) {
        g_autofree char *element = g_strdup_printf("rtpj2ksclpay mtu=%u", mtu);
        g_autoptr(Harness) harness = harness_new(element, HT_CAPS ", colorimetry=bt709", NULL);
        g_autoptr(GPtrArray) packets = packets_of(harness, stream);
        gsize at = 0, size = 0;
        for (guint i = 0; i < packets->len; i++, at += size) {
            size = g_bytes_get_size(packets->pdata[i]) - HEADERS_SIZE;
            guint kind = 0; /* This is MH. */
            if (at < header_size)
                kind = at + size < header_size ? 1 : 2;
            g_assert_cmpuint(size + HEADERS_SIZE, <=, mtu);
            g_assert_cmpuint(word(packets, i, 0) >> 30, ==, kind);
            g_assert_true(!kind || word(packets, i, 1) == 0x40010101);
            g_assert_cmpint(marked(packets, i), ==, i + 1 == packets->len);
        }
        g_assert_cmpuint(size, >=, 2);
        g_autoptr(GBytes) joined = payloads_of(packets);
        assert_same_bytes(joined, stream);
    }
}

/* Takes the stream. Gives the payload size and the header's words of each packet with ORDB. */
static GArray *resync_points(GBytes *stream, guint order) {
    g_autoptr(GBytes) taken = stream;
    g_autoptr(Harness) harness =
        harness_new("rtpj2ksclpay mtu=200 seqnum-offset=0", "image/x-jpc", NULL);
    g_autoptr(GPtrArray) packets = packets_of(harness, taken);
    g_autoptr(GBytes) joined = payloads_of(packets);
    assert_same_bytes(joined, taken);
    g_assert_cmpuint(word(packets, 0, 0) >> 24 & 7, ==, order);
    GArray *points = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = 0; i < packets->len; i++) {
        const guint8 *payload = data_at(packets, i) + HEADERS_SIZE;
        const gsize size = g_bytes_get_size(packets->pdata[i]) - HEADERS_SIZE;
        const guint32 first = word(packets, i, 0), second = word(packets, i, 1);
        const gboolean has_sop = size >= 6 && read_32(payload) == SOP_START;
        if (first >> 30)
            continue;
        /* SOP marks what the payloader finds without it. */
        g_assert_true(!order || !memmem(payload + 1, size - 1, "\xFF\x91\0\4", 4));
        g_assert_true(!order || !has_sop || first & ORDB);
        g_assert_cmpuint(second >> 20, ==, first & ORDB && has_sop ? 6 : 0);
        if (first & ORDB)
            g_array_append_val(points, (guint32){(first & 0x07000000) | (second & 0xFFFFF)});
        else
            g_assert_cmphex(second, ==, 0);
    }
    return points;
}

/* Takes both. The same precincts are found with and without markers, each once. */
static void check_resync(GBytes *plain, GBytes *with_markers, guint order) {
    g_autoptr(GArray) found = resync_points(plain, order);
    g_autoptr(GArray) shown = resync_points(with_markers, order);
    g_assert_cmpuint(found->len, >, 0);
    g_assert_cmpmem(found->data, found->len * 4, shown->data, shown->len * 4);
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < found->len; i++)
        g_assert_true(
            g_hash_table_add(ids, GUINT_TO_POINTER(g_array_index(found, guint32, i) & 0xFFFFF)));
}

static void test_resync_points(void) {
    static const char *const orders[] = {"lrcp", "rlcp", "rpcl", "pcrl", "cprl"};
    static const char *const formats[] = {"I420", "v210", "RGBA", "GRAY8"};
    static const int block_styles[] = {0, 1, 4, 5};
    for (guint32 seed = 0; seed < case_count(40); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const int width = g_rand_int_range(random, 1, 150),
                  height = g_rand_int_range(random, 1, 99);
        const int order = (int)seed % 5;
        g_autofree char *options = g_strdup_printf(
            "progression-order=%s precincts=%dx16,32x%d block-width=8 block-height=4 quality=%d "
            "num-resolutions=%d tile-parts=%s",
            orders[order], 4 << seed % 3, 8 << seed % 4, g_rand_int_range(random, 1, 100),
            g_rand_int_range(random, 1, 10), order < 3 && seed & 1 ? "resolutions" : "none");
        g_autofree char *more = g_strconcat(options, " sop=true eph=true plt=true", NULL);
        check_resync(unmeasured(sample_ht(formats[seed % 4], width, height, seed, options)),
                     sample_ht(formats[seed % 4], width, height, seed, more), order + 1);

        struct classic classic = {block_styles[seed % 4], order, .origin = (int)seed * 7 % 40,
                                  .precincts = seed % 3 > 0};
        GBytes *plain = sample_classic(classic);
        classic.markers = TRUE;
        check_resync(plain, sample_classic(classic), order + 1);
    }
}

static void test_top_to_bottom(void) {
    /* 32x32 grey with one level. The lowest resolution is precinct 0, and the other has 1 to 4. */
    static const guint32 expected[] = {0x06000000, 0x07000001, 0x07000002, 0x07000003, 0x07000004};
    g_autoptr(GArray) points = resync_points(
        sample_ht("GRAY8", 32, 32, 0, "progression-order=pcrl num-resolutions=2 precincts=16x16"),
        4);
    g_assert_cmpmem(points->data, points->len * 4, expected, sizeof expected);
}

static void test_no_resync_points(void) {
    GBytes *const streams[] = {sample_ht("I420", 64, 64, 0, "tile-width=32"),
                               sample_classic((struct classic){.layers = 3})};
    for (gsize i = 0; i < G_N_ELEMENTS(streams); i++) {
        g_autoptr(GArray) points = resync_points(streams[i], 0);
        g_assert_cmpuint(points->len, ==, 0);
    }
    g_autoptr(Harness) harness = harness_new("rtpj2ksclpay resync-points=false", HT_CAPS, NULL);
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 16, 16, 0, "");
    g_autoptr(GPtrArray) packets = packets_of(harness, stream);
    g_assert_cmpuint(packets->len, ==, 2);
    g_assert_cmphex(word(packets, 0, 0), ==, 0xC0000000);
    g_assert_cmphex(word(packets, 1, 0) >> 8, ==, 0);
}

/* A flat grey picture of this side in blocks of 4x4. Its one JPEG 2000 packet is empty. */
static GBytes *empty_picture(guint32 side) {
    g_autoptr(GBytes) model =
        sample_ht("GRAY8", 4, 4, 0, "num-resolutions=1 block-width=4 block-height=4");
    const guint sot = find_segment(model, 0xFF90);
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), g_bytes_get_data(model, NULL), sot);
    static const guint sides_in_siz[] = {8, 12, 24, 28}; /* the picture's, then the tile's */
    for (gsize i = 0; i < G_N_ELEMENTS(sides_in_siz); i++)
        GST_WRITE_UINT32_BE(bytes->data + sides_in_siz[i], side);
    static const guint8 rest[] = {0xFF, 0x90, 0, 10,   0,    0, 0,    0,   0,
                                  15,   0,    1, 0xFF, 0x93, 0, 0xFF, 0xD9};
    return g_byte_array_free_to_bytes(g_byte_array_append(bytes, rest, sizeof rest));
}

/* A few bytes must not make the payloader set aside memory for millions of blocks. */
static void test_too_many_blocks(void) {
    g_autoptr(GArray) allowed = resync_points(empty_picture(2048), 1);
    g_assert_cmpuint(allowed->len, ==, 1);
    g_autoptr(GArray) refused = resync_points(empty_picture(4096), 0);
    g_assert_cmpuint(refused->len, ==, 0);
}

static GstPadProbeReturn note_list(GstPad *pad, GstPadProbeInfo *info, gpointer times) {
    g_assert_true(GST_PAD_PROBE_INFO_TYPE(info) & GST_PAD_PROBE_TYPE_BUFFER_LIST);
    g_array_append_val((GArray *)times, (gint64){g_get_monotonic_time()});
    return GST_PAD_PROBE_OK;
}

/* A busy machine can make a list late, but never early. */
static void test_paced_lists_without_copies(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2ksclpay pacing=0.5 mtu=100", HT_CAPS, NULL);
    g_autoptr(GBytes) stream = sample_ht("Y444", 64, 64, 0, "");
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(gint64));
    gst_harness_use_systemclock(harness->pads);
    gst_pad_add_probe(harness->element->srcpads->data,
                      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, note_list, times,
                      NULL);
    g_assert_cmpint(harness_push_buffer(harness, gst_buffer_new_wrapped_bytes(stream)), ==,
                    GST_FLOW_OK);
    const guint count = gst_harness_buffers_in_queue(harness->pads);
    const guint8 *next = g_bytes_get_data(stream, NULL);
    g_assert_cmpuint(times->len, >, 3);
    g_assert_cmpuint(times->len, ==, (count + 15) / 16);
    for (guint i = 0; i < count; i++) {
        g_autoptr(GstBuffer) packet = harness_pull(harness);
        const GstClockTime due = FRAME_TIME / 2 * (i - i % 16) / count;
        GstMapInfo map;
        g_assert_cmpuint(GST_BUFFER_DTS(packet), ==, due);
        g_assert_cmpint(g_array_index(times, gint64, i / 16) - g_array_index(times, gint64, 0), >=,
                        GST_TIME_AS_USECONDS(due));
        g_assert_true(
            gst_buffer_map_range(packet, gst_buffer_n_memory(packet) - 1, 1, &map, GST_MAP_READ));
        g_assert_true(map.data == next);
        next += map.size;
        gst_buffer_unmap(packet, &map);
    }
}

static void test_bad_buffers(void) {
    g_autoptr(Harness) harness = harness_new("rtpj2ksclpay", HT_CAPS, NULL);
    g_autoptr(GBytes) stream = sample_ht("GRAY8", 16, 16, 0, "");
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(stream, 0, g_bytes_get_size(stream) - 1);
    for (int i = 0; i < 1000; i++)
        harness_push_bytes(harness, cut);
    harness_expect_nothing(harness);
    for (int i = 0; i < 16 + 5; i++) /* and those numbered 32 to 512 */
        harness_expect_warning(harness, "no whole code-stream");
    harness_expect_no_warning(harness);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/payloader/header-bits", test_header_bits);
    g_test_add_func("/payloader/colour", test_colour);
    g_test_add_func("/payloader/bgr", test_bgr);
    g_test_add_func("/payloader/fields", test_fields);
    g_test_add_func("/payloader/many-main-packets", test_many_main_packets);
    g_test_add_func("/payloader/resync-points", test_resync_points);
    g_test_add_func("/payloader/top-to-bottom", test_top_to_bottom);
    g_test_add_func("/payloader/no-resync-points", test_no_resync_points);
    g_test_add_func("/payloader/too-many-blocks", test_too_many_blocks);
    g_test_add_func("/payloader/paced-lists-without-copies", test_paced_lists_without_copies);
    g_test_add_func("/payloader/bad-buffers", test_bad_buffers);
    g_test_add_func("/payloader/bare-fields", test_bare_fields);
    return g_test_run();
}
