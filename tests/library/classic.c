/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is the classic coder's own: its cuts, its segments, the broadcast profile, and its caps. The
 * random cases of the other programs draw it too. */
#include "htj2k_stages.h"
#include "tests/support/peers.h"
#include "tests/support/rig.h"

#define CLASSIC "block-coder=classic "
#define BROADCAST CLASSIC "profile=broadcast "

static htj2k_device *device, *cpu;

/* With no wavelet, a decoded sample is 0 or the middle of a range that holds the true one. A cut
 * that left out a byte too many would decode some last samples wrongly. */
static void test_every_cut_decodes(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, "GRAY16_LE", 12, 8, CLASSIC "mode=irreversible num-resolutions=1");
    for (guint32 i = 0; i < case_count(on_emulator() ? 100 : 3000); i++) {
        g_autoptr(Picture) picture = picture_new("GRAY16_LE", 12, 8, CONTENT_NOISE, random);
        g_autofree char *rate = g_strdup_printf("frame-rate=125 bitrate=%u", 100 + i % 170);
        g_autoptr(htj2k_options) options = options_from(rate);
        g_assert_true(htj2k_encoder_update(encoder, options, NULL));
        g_autoptr(GBytes) stream = encode_frame(encoder, frame_of(picture));
        g_autoptr(Image) source = image_of(picture);
        g_autoptr(Image) decoded = openjpeg_decode(stream);
        g_assert_nonnull(decoded);
        for (int n = 0; n < 12 * 8; n++) {
            const int theirs = decoded->at->samples[n] - 32768,
                      ours = source->at->samples[n] - 32768;
            if (theirs)
                g_assert_cmpint(ABS(theirs - ours), <=, ABS(theirs) / 3 + 1);
        }
    }
}

static GBytes *segment_of(htj2k_device *on, htj2k_block *blocks, gsize count) {
    g_autoptr(htj2k_options) options = options_from(CLASSIC);
    htj2k_error error;
    ASSERT_OK(htj2k_code_blocks(on, options, blocks, count, &error), error);
    return g_bytes_new(blocks[count - 1].segment.data, blocks[count - 1].segment.size);
}

/* Four lone blocks, one from each band, are packetized; and OpenJPEG gets the picture back. */
static void test_lone_blocks_make_a_picture(void) {
    g_autoptr(Picture) picture = small_picture("GRAY16_LE", 0);
    g_autoptr(htj2k_options) options = options_from(CLASSIC "num-resolutions=2");
    htj2k_error error;
    g_autoptr(htj2k_device) own = test_device();
    htj2k_stages *stages = htj2k_stages_open(own, "GRAY16_LE", 46, 34, options, &error);
    gint32 samples[4][23 * 17];
    guint8 bytes[4][2048], output[8192];
    htj2k_array bands[4];
    htj2k_block blocks[4];
    htj2k_segment segments[4];
    htj2k_frame frame = frame_of(picture);
    frame.output = output;
    frame.output_capacity = sizeof output;
    for (int i = 0; i < 4; i++) {
        bands[i] = (htj2k_array){samples[i], 0};
        blocks[i] = (htj2k_block){
            sizeof *blocks, 23, 17, samples[i], 0, {bytes[i], sizeof *bytes, 0, 0, 0}, i};
    }
    htj2k_stage_data data = {sizeof data, &frame, 0, NULL, 0, bands, 4, segments, 4};
    ASSERT_OK(htj2k_stages_run(stages, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_QUANTISE, &data, &data,
                               &error),
              error);
    g_bytes_unref(segment_of(own, blocks, 1));
    g_bytes_unref(segment_of(own, blocks + 1, 3));
    for (int i = 0; i < 4; i++) {
        segments[i] = blocks[i].segment;
        g_assert_cmpuint(segments[i].passes, ==, 3 * segments[i].bit_planes - 2);
    }
    ASSERT_OK(htj2k_stages_run(stages, HTJ2K_STAGE_PACKETIZE, HTJ2K_STAGE_PACKETIZE, &data, &data,
                               &error),
              error);
    g_autoptr(GBytes) stream = g_bytes_new(output, data.size);
    g_autoptr(Image) source = image_of(picture);
    assert_exact(stream, source);
    const gboolean gpu = htj2k_device_backend(own) == HTJ2K_BACKEND_CUDA;
    assert_tallies(own, "block-code-classic", gpu ? 2 : 0, gpu ? 0 : 2);
    assert_tallies(own, "block-code-ht", 0, 0);

    segments[2].passes++;
    g_assert_false(htj2k_stages_run(stages, HTJ2K_STAGE_PACKETIZE, HTJ2K_STAGE_PACKETIZE, &data,
                                    &data, &error));
    ASSERT_CONTAINS(error.message, "block 2: its segment cannot have");
    segments[1].data[segments[1].size - 1] = 0xFF;
    g_assert_false(htj2k_stages_run(stages, HTJ2K_STAGE_PACKETIZE, HTJ2K_STAGE_PACKETIZE, &data,
                                    &data, &error));
    ASSERT_CONTAINS(error.message, "block 1: its segment ends with 0xFF");
    htj2k_stages_close(stages);
}

/* Noise over all the bit-planes comes nearest to the room for a codeword, and for its symbols. */
static void test_largest_blocks(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree gint32 *samples = g_new(gint32, 4096);
    for (int i = 0; i < 4096; i++)
        samples[i] =
            g_rand_int_range(random, -HTJ2K_MAX_BLOCK_MAGNITUDE, HTJ2K_MAX_BLOCK_MAGNITUDE);
    samples[5] = HTJ2K_MAX_BLOCK_MAGNITUDE;
    for (guint32 width = 4; width <= 1024; width *= 16) {
        const gsize room = htj2k_block_max_size(width, 4096 / width);
        htj2k_block block = {sizeof block, width, 4096 / width,
                             samples,      0,     {g_malloc(room), room, 0, 0, 0},
                             HTJ2K_HH};
        g_autoptr(GBytes) expected = segment_of(cpu, &block, 1);
        g_autoptr(GBytes) segment = segment_of(device, &block, 1);
        assert_same_bytes(segment, expected);
        g_assert_cmpuint(block.segment.passes, ==, 82);
        g_assert_cmpuint(block.segment.size, >, room * 3 / 4);
        g_free(block.segment.data);
    }
}

static void test_broadcast_levels(void) {
    static const struct {
        const char *format;
        int width, height;
        const char *rate;
        guint level;
    } cases[] = {
        {"v210", 720, 576, "frame-rate=25 bitrate=50000", 1},
        {"v210", 720, 576, "frame-rate=25 bitrate=50000 profile-level=3", 3},
        {"v210", 1920, 540, "frame-rate=60000/1001 bitrate=200000", 2},
        {"v210", 1920, 540, "frame-rate=50 bitrate=200001", 4},
        {"GBR_12LE", 1920, 1080, "frame-rate=30 bits-per-pixel=1", 3},
        {"v210", 1920, 1080, "frame-rate=60 bitrate=100000", 4},
        {"v210", 1920, 1080, "frame-rate=60 bits-per-pixel=4", 5},
        {"v210", 3840, 2160, "frame-rate=60 bitrate=1000000", 6},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *options = g_strconcat(BROADCAST "async-depth=1 ", cases[i].rate, NULL);
        g_autoptr(htj2k_encoder) encoder =
            encoder_open(cpu, cases[i].format, cases[i].width, cases[i].height, options);
        g_assert_cmpuint(htj2k_encoder_profile_level(encoder), ==, cases[i].level);
    }
}

/* The level stays when the rate falls, and a rate beyond it is turned down. */
static void check_level_holds(gboolean reopens) {
    static const int rates[] = {300000, 1000, 400001};
    g_autoptr(Picture) picture = small_picture("UYVY", 0);
    g_autoptr(Rig) rig = rig_new(BROADCAST "bitrate=300000", NULL);
    rig_set_input(rig, picture, "");
    for (gsize i = 0; i < G_N_ELEMENTS(rates); i++) {
        g_object_set(rig->element, "bitrate", rates[i], "async-depth", reopens ? 1 + (int)i : 4,
                     NULL);
        rig_push(rig, picture);
        g_autoptr(GBytes) stream = rig_pull_bytes(rig);
        g_assert_cmphex(read_16((const guint8 *)g_bytes_get_data(stream, NULL) + 6), ==, 0x0104);
        rig_assert_caps(rig, "image/x-jpc, profile=(int)256, main-level=(uint)4");
    }
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_WARNING);
    g_autoptr(GError) warning = NULL;
    gst_message_parse_warning(message, &warning, NULL);
    ASSERT_CONTAINS(warning->message, "need profile-level=5, but the stream's is 4");
}

static void test_level_holds(void) {
    check_level_holds(FALSE);
    check_level_holds(TRUE);
}

/* A caps filter may choose the level, but may not put a false label on the stream. */
static void test_profile_downstream(void) {
    static const char *const clashes[][2] = {
        {"", "image/x-jpc, profile=256"},
        {CLASSIC, "image/x-jpc, main-level=(uint)4"},
        {BROADCAST, "image/x-jpc, main-level=(int)1"},
        {BROADCAST "profile-level=2", "image/x-jpc, main-level=(uint)4"},
    };
    g_autoptr(Picture) picture = small_picture("UYVY", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(clashes); i++) {
        g_autofree char *properties = g_strconcat(clashes[i][0], " bitrate=1000", NULL);
        g_autoptr(Rig) rig = rig_new(properties, clashes[i][1]);
        rig_set_input(rig, picture, "");
        assert_error_on(rig->bus, "does not take", "profile=broadcast");
    }
    g_autoptr(Rig) rig =
        rig_new(BROADCAST "bitrate=1000", "image/x-jpc, profile=256, main-level=(uint)5");
    rig_set_input(rig, picture, "");
    rig_push(rig, picture);
    g_autoptr(GBytes) stream = rig_pull_bytes(rig);
    g_assert_cmphex(read_16((const guint8 *)g_bytes_get_data(stream, NULL) + 6), ==, 0x0105);
}

static void test_output_types(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    g_autoptr(Rig) rig = rig_new("", NULL);
    rig_set_input(rig, picture, "");
    for (int i = 0; i < 3; i++) {
        gst_util_set_object_arg(G_OBJECT(rig->element), "block-coder", i % 2 ? "ht" : "classic");
        rig_push(rig, picture);
        rig_pull_like_library(rig, picture, i % 2 ? "" : CLASSIC);
        rig_assert_caps(rig, i % 2 ? "image/x-jpc-htj2k" : "image/x-jpc");
    }
    g_autoptr(GstCaps) offered = gst_pad_query_caps(GST_VIDEO_ENCODER_SRC_PAD(rig->element), NULL);
    g_autoptr(GstCaps) allowed = gst_caps_from_string("image/x-jpc; image/x-j2c; image/jp2");
    g_assert_cmpuint(gst_caps_get_size(offered), ==, 3);
    g_assert_true(gst_caps_is_subset(offered, allowed));

    g_autoptr(Rig) refusing = rig_new(CLASSIC, "image/x-jpc-htj2k");
    rig_set_input(refusing, picture, "");
    assert_error_on(refusing->bus, "block-coder=classic", "image/x-jpc-htj2k");
}

#define SOURCE                                                                                     \
    "videotestsrc num-buffers=3 horizontal-speed=5 ! video/x-raw, format=I422_10LE, width=64, "    \
    "height=38, framerate=25/1, colorimetry=bt709 ! "

static void test_transport_stream(void) {
    if (!have_element("mpegtsmux") || !have_element("avdec_jpeg2000"))
        return;
    g_autoptr(GPtrArray) raw = run_pipeline(SOURCE "fakesink name=out");
    g_autoptr(GPtrArray) decoded = run_pipeline(SOURCE "cudahtj2kenc backend=%s " CLASSIC
                                                       "! mpegtsmux ! tsdemux ! jpeg2000parse ! "
                                                       "avdec_jpeg2000 ! fakesink name=out",
                                                test_backend());
    g_assert_cmpuint(decoded->len, ==, raw->len);
    for (guint i = 0; i < raw->len; i++)
        assert_same_bytes(decoded->pdata[i], raw->pdata[i]);
}

static gboolean any_holds(const GPtrArray *packets, const char *bytes, gsize size) {
    for (guint i = 0; i < packets->len; i++) {
        if (memmem(g_bytes_get_data(packets->pdata[i], NULL), g_bytes_get_size(packets->pdata[i]),
                   bytes, size))
            return TRUE;
    }
    return FALSE;
}

/* H.222.0's J2K video descriptor starts with its tag, its length, the profile and the level; and
 * each frame's header has the level's 400 Mbit/s. */
static void test_level_reaches_descriptor(void) {
    static const char *const parsers[] = {"identity", "image/jp2 ! htj2kparse",
                                          "jpeg2000parse ! image/x-jpc ! htj2kparse",
                                          "rtpj2ksclpay ! rtpj2kscldepay"};
    if (!have_element("mpegtsmux"))
        return;
    for (gsize p = 0; p < G_N_ELEMENTS(parsers); p++) {
        g_autoptr(GPtrArray) packets =
            run_pipeline(SOURCE "cudahtj2kenc backend=%s " BROADCAST
                                "bitrate=300000 ! %s ! mpegtsmux ! fakesink name=out",
                         test_backend(), parsers[p]);
        g_assert_true(any_holds(packets, "\x32\x19\x01\x04", 4));
        g_assert_true(any_holds(packets, "brat\x17\xD7\x84\x00", 8));
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    cpu = device_open("backend=cpu");
    g_test_add_func("/classic/every-cut-decodes", test_every_cut_decodes);
    g_test_add_func("/classic/lone-blocks-make-a-picture", test_lone_blocks_make_a_picture);
    g_test_add_func("/classic/largest-blocks", test_largest_blocks);
    g_test_add_func("/classic/broadcast-levels", test_broadcast_levels);
    g_test_add_func("/classic/level-holds", test_level_holds);
    g_test_add_func("/classic/profile-downstream", test_profile_downstream);
    g_test_add_func("/classic/output-types", test_output_types);
    g_test_add_func("/classic/transport-stream", test_transport_stream);
    g_test_add_func("/classic/level-reaches-descriptor", test_level_reaches_descriptor);
    const int status = g_test_run();
    htj2k_device_close(cpu);
    htj2k_device_close(device);
    return status;
}
