/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is the classic coder's own: its cuts, its segments and the broadcast profile. The
 * random cases of the other programs draw it too. */
#include "htj2k_stages.h"
#include "tests/support/encode.h"
#include "tests/support/peers.h"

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

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    cpu = device_open("backend=cpu");
    g_test_add_func("/classic/every-cut-decodes", test_every_cut_decodes);
    g_test_add_func("/classic/lone-blocks-make-a-picture", test_lone_blocks_make_a_picture);
    g_test_add_func("/classic/largest-blocks", test_largest_blocks);
    g_test_add_func("/classic/broadcast-levels", test_broadcast_levels);
    const int status = g_test_run();
    htj2k_device_close(cpu);
    htj2k_device_close(device);
    return status;
}
