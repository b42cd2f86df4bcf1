/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HT in full: refinement passes, placeholder passes, several sets, and blocks of mixed coders.
 *
 * The tests write these code-streams themselves. What should come of one is what OpenJPEG makes of
 * its plain twin. Other decoders vouch for the writer, where they read what it uses. */
#include "tests/support/decode.h"
#include "tests/support/made_passes.h"
#include "tests/support/made_stream.h"
#include "tests/support/pass_case.h"
#include "tests/support/peers.h"

static htj2k_device *cpu;
static htj2k_decoder *decoder, *cpu_decoder;

/* Gives what the case should decode to, once the decoder has done that. */
static Image *check_case(const struct pass_case *drawn) {
    Image *expected = openjpeg_decode(drawn->plain);
    g_assert_nonnull(expected);
    g_autoptr(Image) ours = decode_layers(decoder, drawn->stream, 0, drawn->layers, NULL);
    g_autoptr(Image) on_cpu = decode_layers(cpu_decoder, drawn->stream, 0, drawn->layers, NULL);
    assert_near(ours, expected, !drawn->reversible);
    assert_near(ours, on_cpu, 0);
    return expected;
}

static void test_everything(void) {
    for (guint32 seed = 0; seed < case_count(on_emulator() ? 40 : 300); seed++) {
        struct pass_case drawn = pass_case_new(cpu, seed, WITH_EVERYTHING);
        image_free(check_case(&drawn));
        pass_case_clear(&drawn);
    }
}

/* OpenJPEG complains of a SigProp pass with no bytes. */
static void test_beside_openjpeg(void) {
    const guint cases = case_count(on_emulator() ? 10 : 60);
    guint confirmed = 0;
    for (guint32 seed = 0; seed < cases; seed++) {
        struct pass_case drawn = pass_case_new(cpu, seed + 100000, WITH_COMPONENTS);
        g_autoptr(Image) expected = check_case(&drawn);
        g_autoptr(Image) theirs = openjpeg_decode(drawn.stream);
        if (theirs)
            assert_near(theirs, expected, !drawn.reversible);
        confirmed += theirs != NULL;
        pass_case_clear(&drawn);
    }
    g_assert_cmpuint(confirmed, >=, cases / 8);
}

static void test_beside_ffmpeg(void) {
    if (!ffmpeg_program()) {
        test_lacks("FFmpeg 9, named by HTJ2K_FFMPEG");
        return;
    }
    for (guint32 seed = 0; seed < case_count(on_emulator() ? 2 : 8); seed++) {
        struct pass_case drawn =
            pass_case_new(cpu, seed + 200000, WITH_LAYERS | WITH_PLACEHOLDERS | WITH_CLASSIC);
        g_autoptr(Image) expected = check_case(&drawn);
        g_autoptr(Image) theirs = ffmpeg_decode(ffmpeg_program(), drawn.stream, expected);
        g_assert_nonnull(theirs);
        assert_near(theirs, expected, !drawn.reversible);
        pass_case_clear(&drawn);
    }
}

/* SigProp fills a byte with 0xFF, and has three zeros in the next. MagRef has all of that one, with
 * a one at the top, where a byte after 0xFF otherwise has a stuffed zero. */
static void test_shared_last_byte(void) {
    enum { WIDTH = 3, HEIGHT = 5, DEPTH = 8, CLEANUP_PLANE = 1, CLEANUP_LENGTH_BITS = 8 };
    static const gint32 samples[HEIGHT][WIDTH] = {
        {2, 2, -1}, {2, 2, -1}, {2, 2, -1}, {2, 3, -1}, {0, 0, 0}};
    static const guint8 refinement[] = {0xFF, 0x80};
    g_autoptr(GByteArray) cleanup = made_cleanup(
        cpu, (struct made_block){WIDTH, HEIGHT, (const gint32 *)samples}, CLEANUP_PLANE);
    g_autoptr(GByteArray) packet = g_byte_array_new();
    struct bit_writer out = {packet, 0, 0};
    put_bits(&out, 3, 2);                     /* The packet has the block. */
    put_bits(&out, 1, DEPTH - CLEANUP_PLANE); /* These are its zero bit-planes. */
    put_pass_count(&out, 3);
    put_longer_lengths(&out, CLEANUP_LENGTH_BITS - FIRST_LENGTH_BITS);
    put_bits(&out, cleanup->len, CLEANUP_LENGTH_BITS);
    put_bits(&out, sizeof refinement, CLEANUP_LENGTH_BITS + 1);
    end_bits(&out);
    append_number(packet, MARKER_EPH, MARKER_SIZE);
    g_byte_array_append(packet, cleanup->data, cleanup->len);
    g_byte_array_append(packet, refinement, sizeof refinement);
    GByteArray *bytes = made_header_new((struct made_header){.width = WIDTH, .height = HEIGHT});
    append_tile_part(bytes, 0, NULL, packet);
    g_autoptr(GBytes) stream = made_stream_finish(bytes);
    g_autoptr(Image) ours = decode_components(decoder, stream, 0, NULL);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        g_assert_cmpint(ours->at[0].samples[i], ==, 128 + samples[i / WIDTH][i % WIDTH]);
}

/* Whatever comes of a few changed bytes, it is the same on both back ends. */
static void test_spoilt(void) {
    const guint cases = case_count(on_emulator() ? 20 : 100);
    guint damaged = 0;
    for (guint32 seed = 0; seed < cases; seed++) {
        struct pass_case drawn = pass_case_new(cpu, seed + 300000, WITH_EVERYTHING);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GBytes) bad = with_damage(drawn.stream, random);
        g_autoptr(htj2k_decoder) fresh = decoder_open(cpu, "async-depth=1");
        htj2k_status ours, theirs;
        g_autoptr(Image) image = decode_components(decoder, bad, 0, &ours);
        g_autoptr(Image) expected = decode_components(fresh, bad, 0, &theirs);
        g_assert_cmpint(ours, ==, theirs);
        assert_near(image, expected, 0);
        damaged += ours == HTJ2K_ERROR_DAMAGED;
        pass_case_clear(&drawn);
    }
    g_assert_cmpuint(damaged, >=, cases / 4);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    cpu = device_open("backend=cpu threads=1");
    g_autoptr(htj2k_device) device = test_device();
    decoder = decoder_open(device, "async-depth=1");
    cpu_decoder = decoder_open(cpu, "async-depth=1");
    g_test_add_func("/decode-passes/everything", test_everything);
    g_test_add_func("/decode-passes/beside-openjpeg", test_beside_openjpeg);
    g_test_add_func("/decode-passes/beside-ffmpeg", test_beside_ffmpeg);
    g_test_add_func("/decode-passes/shared-last-byte", test_shared_last_byte);
    g_test_add_func("/decode-passes/spoilt", test_spoilt);
    const int status = g_test_run();
    htj2k_decoder_close(cpu_decoder);
    htj2k_decoder_close(decoder);
    htj2k_device_close(cpu);
    return status;
}
