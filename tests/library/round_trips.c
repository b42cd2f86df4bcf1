/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Other people's decoders judge the CPU back end; cuda_bytes.c holds the GPU to the same bytes. */
#include "tests/support/encode.h"
#include "tests/support/peers.h"

#define LARGEST_SIDE 150

/* Lossy output differs between decoders by rounding, which grows with the depth. */
static void assert_agrees(const Image *decoded, GBytes *stream, const struct random_case *drawn) {
    g_autoptr(Image) expected =
        drawn->reversible ? image_of(drawn->picture) : openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    const int rounding = expected->at[0].depth > 12 ? 4 : 1;
    g_assert_cmpint(image_difference(decoded, expected), <=, drawn->reversible ? 0 : rounding);
}

/* Even noise comes back close at the finest step, which would show a wrong gain or step. */
static void assert_close_at_finest(htj2k_device *device, const struct random_case *drawn) {
    g_autofree char *options = g_strconcat(drawn->options, " quality=100", NULL);
    g_autoptr(GBytes) stream = encode(device, drawn->picture, options);
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_autoptr(Image) source = image_of(drawn->picture);
    g_assert_nonnull(decoded);
    g_assert_cmpint(image_difference(decoded, source), <=, 6);
}

static void test_openjpeg(void) {
    g_autoptr(htj2k_device) device = device_open("backend=cpu");
    for (guint32 seed = 0; seed < case_count(600); seed++) {
        struct random_case drawn = random_case_new(seed, LARGEST_SIDE);
        g_autoptr(GBytes) stream = encode(device, drawn.picture, drawn.options);
        g_autoptr(Image) decoded = openjpeg_decode(stream);
        g_assert_nonnull(decoded);
        if (drawn.reversible)
            assert_agrees(decoded, stream, &drawn);
        else
            assert_close_at_finest(device, &drawn);
        random_case_clear(&drawn);
    }
}

static void test_openjph(void) {
#ifdef HAVE_OPENJPH
    g_autoptr(htj2k_device) device = device_open("backend=cpu");
    for (guint32 seed = 0; seed < case_count(600); seed++) {
        struct random_case drawn = random_case_new(seed, LARGEST_SIDE);
        g_autofree char *options = g_strconcat(drawn.options, " block-coder=ht", NULL);
        g_autoptr(GBytes) stream = encode(device, drawn.picture, options);
        g_autoptr(Image) decoded = openjph_decode(stream);
        assert_agrees(decoded, stream, &drawn);
        random_case_clear(&drawn);
    }
#else
    test_lacks("OpenJPH 0.31");
#endif
}

/* FFmpeg refuses a tile that has no chroma samples: one of a single odd row or column. */
static gboolean has_tile_without_chroma(int side, int tile_side, guint subsampled) {
    return subsampled && side > 1 && (tile_side == 1 || (side % tile_side == 1 && side % 2 == 0));
}

/* FFmpeg and Grok lose their place among the precincts of tiles in CPRL order. */
static gboolean has_tiled_cprl_precincts(const struct random_case *drawn) {
    const GstVideoInfo *info = &drawn->picture->info;
    const gboolean tiled = drawn->tile_width < info->width || drawn->tile_height < info->height;
    return tiled && strstr(drawn->options, "cprl") && strstr(drawn->options, "precincts");
}

static gboolean past_ffmpeg(const struct random_case *drawn) {
    const GstVideoInfo *info = &drawn->picture->info;
    return has_tile_without_chroma(info->width, drawn->tile_width, info->finfo->w_sub[1]) ||
           has_tile_without_chroma(info->height, drawn->tile_height, info->finfo->h_sub[1]) ||
           has_tiled_cprl_precincts(drawn);
}

static void test_ffmpeg(void) {
    if (!ffmpeg_program()) {
        test_lacks("FFmpeg 9, named by HTJ2K_FFMPEG");
        return;
    }
    g_autoptr(htj2k_device) device = device_open("backend=cpu");
    for (guint32 seed = 0; seed < case_count(80); seed++) {
        struct random_case drawn = random_case_new(seed, LARGEST_SIDE);
        if (!past_ffmpeg(&drawn)) {
            g_autoptr(GBytes) stream = encode(device, drawn.picture, drawn.options);
            g_autoptr(Image) source = image_of(drawn.picture);
            g_autoptr(Image) decoded = ffmpeg_decode(ffmpeg_program(), stream, source);
            assert_agrees(decoded, stream, &drawn);
        }
        random_case_clear(&drawn);
    }

    /* More tile-parts than FFmpeg reads from one TLM segment. */
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_autoptr(Picture) picture = picture_new("GRAY8", 128, 128, CONTENT_SMOOTH, random);
    g_autoptr(GBytes) stream =
        encode(device, picture, "tile-width=16 tile-height=16 tlm=true tile-parts=resolutions");
    g_autoptr(Image) source = image_of(picture);
    g_autoptr(Image) decoded = ffmpeg_decode(ffmpeg_program(), stream, source);
    assert_agrees(decoded, stream, &(struct random_case){.picture = picture, .reversible = TRUE});
}

/* Those that know only Part 1: the system's FFmpeg, which on Debian 12 is 5.1, and Grok. */
static void test_older_decoders(void) {
    g_autofree char *ffmpeg = g_find_program_in_path("ffmpeg");
    g_autofree char *grok = g_find_program_in_path(GROK_PROGRAM);
    if (!ffmpeg || !grok) {
        test_lacks("ffmpeg and " GROK_PROGRAM " on the path");
        return;
    }
    g_autoptr(htj2k_device) device = device_open("backend=cpu");
    for (guint32 seed = 0; seed < case_count(2 * format_count()) / 2; seed++) {
        struct random_case drawn = random_case_new(seed, LARGEST_SIDE);
        g_autofree char *options = g_strconcat(drawn.options, " block-coder=classic", NULL);
        g_autoptr(GBytes) stream = encode(device, drawn.picture, options);
        g_autoptr(Image) source = image_of(drawn.picture);
        if (!past_ffmpeg(&drawn)) {
            g_autoptr(Image) decoded = ffmpeg_decode(ffmpeg, stream, source);
            assert_agrees(decoded, stream, &drawn);
        }
        if (!drawn.picture->info.finfo->w_sub[1] && !has_tiled_cprl_precincts(&drawn)) {
            g_autoptr(Image) decoded = grok_decode(stream);
            assert_agrees(decoded, stream, &drawn);
        }
        random_case_clear(&drawn);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/round-trips/openjpeg", test_openjpeg);
    g_test_add_func("/round-trips/openjph", test_openjph);
    g_test_add_func("/round-trips/ffmpeg", test_ffmpeg);
    g_test_add_func("/round-trips/older-decoders", test_older_decoders);
    return g_test_run();
}
