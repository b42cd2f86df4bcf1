/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code-streams that OpenJPEG, Grok and FFmpeg write with random options. A lossless one must give
 * its source, and any must give what OpenJPEG decodes. */
#include "common/codec/block_styles.h"
#include "tests/support/decode.h"
#include "tests/support/made_stream.h"
#include "tests/support/peer_case.h"

#include <math.h>

static htj2k_decoder *decoder, *cpu_decoder;

static double mean_squared_error(const Image *a, const Image *b) {
    const double peak = (1 << a->at[0].depth) - 1;
    return peak * peak / pow(10, image_psnr(a, b) / 10);
}

static Image *decode_like_openjpeg(GBytes *stream, guint layers) {
    Image *ours = decode_layers(decoder, stream, 0, layers, NULL);
    g_autoptr(Image) on_cpu = decode_layers(cpu_decoder, stream, 0, layers, NULL);
    g_autoptr(Image) theirs = openjpeg_decode_layers(stream, 0, layers);
    g_assert_nonnull(theirs);
    assert_near(ours, theirs, !probe(stream, 0, NULL).reversible);
    assert_near(ours, on_cpu, 0);
    /* Coefficients that are rebuilt off the middle of their step would show in the mean. */
    g_assert_cmpfloat(mean_squared_error(ours, theirs), <, 0.1);
    return ours;
}

/* `exact` is NULL unless the code-stream is lossless. */
static void check_stream(GBytes *stream, const Image *exact, guint layers) {
    g_assert_cmpuint(probe(stream, 0, NULL).layers, ==, layers);
    g_autoptr(Image) whole = decode_like_openjpeg(stream, 0);
    if (exact)
        assert_near(whole, exact, 0);
    if (layers > 1)
        image_free(decode_like_openjpeg(stream, layers / 2));
}

static void check_peer(enum peer peer, guint cases) {
    if (!have_peer(peer))
        return;
    guint written = 0;
    for (guint32 seed = 0; seed < cases; seed++) {
        struct peer_case drawn = peer_case_new(peer, seed, 0);
        if (drawn.stream)
            check_stream(drawn.stream, drawn.lossless ? drawn.source : NULL, drawn.options.layers);
        written += drawn.stream != NULL;
        peer_case_clear(&drawn);
    }
    g_assert_cmpuint(written, >=, cases * 2 / 3);
}

static void test_openjpeg(void) {
    check_peer(PEER_OPENJPEG, case_count(on_emulator() ? 20 : 150));
}

static void test_grok(void) {
    check_peer(PEER_GROK, case_count(on_emulator() ? 10 : 30));
}

static void test_ffmpeg(void) {
    check_peer(PEER_FFMPEG, case_count(on_emulator() ? 3 : FFMPEG_FORMATS));
}

static GBytes *with_segmentation_symbols(const Image *source, int layers) {
    const struct peer_options options = {.tile_width = source->at[0].width,
                                         .tile_height = source->at[0].height,
                                         .reversible = TRUE,
                                         .block_width = 8,
                                         .block_height = 8,
                                         .layers = layers,
                                         .block_style = BLOCKS_SEGMENTATION | BLOCKS_RESET};
    return openjpeg_encode_as(source, &options);
}

/* With this seed OpenJPEG cuts a block within a symbol, and that is no damage. A changed byte is.
 */
static void test_segmentation_symbols(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    g_autoptr(Picture) picture = picture_new("GRAY8", 192, 128, CONTENT_NOISE, random);
    g_autoptr(Image) source = image_of(picture);
    g_autoptr(GBytes) layered = with_segmentation_symbols(source, 4);
    for (guint layers = 1; layers < 4; layers++)
        image_free(decode_like_openjpeg(layered, layers));

    g_autoptr(Image) block = image_crop(source, 0, 0, 8, 8);
    g_autoptr(GBytes) stream = with_segmentation_symbols(block, 1);
    g_autoptr(GBytes) bad = with_number(stream, g_bytes_get_size(stream) - 40, 0x1234, 2);
    htj2k_status status;
    image_free(decode_components(decoder, bad, 0, &status));
    g_assert_cmpint(status, ==, HTJ2K_ERROR_DAMAGED);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu threads=1");
    g_autoptr(htj2k_device) device = test_device();
    decoder = decoder_open(device, "async-depth=1");
    cpu_decoder = decoder_open(cpu, "async-depth=1");
    g_test_add_func("/decode-writers/openjpeg", test_openjpeg);
    g_test_add_func("/decode-writers/grok", test_grok);
    g_test_add_func("/decode-writers/ffmpeg", test_ffmpeg);
    g_test_add_func("/decode-writers/segmentation-symbols", test_segmentation_symbols);
    const int status = g_test_run();
    htj2k_decoder_close(cpu_decoder);
    htj2k_decoder_close(decoder);
    return status;
}
