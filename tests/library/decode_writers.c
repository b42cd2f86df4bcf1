/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code-streams that OpenJPEG, Grok and FFmpeg write with random options. A lossless one must give
 * its source, and any must give what OpenJPEG decodes. */
#include "common/codec/block_styles.h"
#include "tests/support/decode.h"
#include "tests/support/made_stream.h"
#include "tests/support/peers.h"

#include <math.h>

static htj2k_decoder *decoder, *cpu_decoder;

static int draw(GRand *random, int least, int most) {
    return g_rand_int_range(random, least, most + 1);
}

static gboolean one_in(GRand *random, int n) {
    return draw(random, 1, n) == 1;
}

/* ---- Drawing ---- */

struct shape {
    int width, height, components, depth;
    int sub_x, sub_y; /* These are log2 of the second and third components' subsampling. */
};

/* No tile is so small that a level leaves it without samples, which the peers get wrong. */
static void draw_axis(GRand *random, gboolean at_origin, int *start, int *size, int *tile_start,
                      int *tile_size) {
    enum { LEAST = 16 };
    *tile_start = at_origin ? 0 : draw(random, 0, 70);
    *tile_size = draw(random, 2 * LEAST, 50);
    *start = *tile_start + (at_origin ? 0 : draw(random, 0, LEAST));
    const int end = *tile_start + draw(random, 0, 1) * *tile_size + draw(random, LEAST, *tile_size);
    *size = MAX(end - *start, LEAST);
}

#define BLOCK_STYLES 6

/* The first seeds have each block style alone. */
static struct peer_options draw_options(GRand *random, guint32 seed, gboolean at_origin,
                                        struct shape *shape) {
    struct peer_options options = {0};
    draw_axis(random, at_origin, &options.left, &shape->width, &options.tile_left,
              &options.tile_width);
    draw_axis(random, at_origin, &options.top, &shape->height, &options.tile_top,
              &options.tile_height);
    options.reversible = one_in(random, 2);
    options.levels = draw(random, 0, 3);
    options.block_width = 4 << draw(random, 0, 4);
    options.block_height = 4 << draw(random, 1, 4);
    options.block_style = seed < BLOCK_STYLES ? 1 << seed : draw(random, 0, BLOCKS_HT - 1);
    options.precinct_side = one_in(random, 2) ? 16 << draw(random, 0, 2) : 0;
    options.layers = draw(random, 1, 4);
    options.progression = draw(random, 0, 4);
    options.tile_parts = "\0RLC"[draw(random, 0, 3)];
    options.sop = one_in(random, 3);
    options.eph = one_in(random, 3);
    options.plt = one_in(random, 3);
    return options;
}

static void draw_components(GRand *random, struct shape *shape, struct peer_options *options) {
    shape->components = draw(random, 1, 4);
    shape->depth = draw(random, 1, options->reversible ? 16 : 12);
    options->colour_transform = shape->components >= 3 && one_in(random, 2);
    options->is_signed = one_in(random, 3);
}

static int samples_between(int start, int size, int sub) {
    return GST_VIDEO_SUB_SCALE(sub, start + size) - GST_VIDEO_SUB_SCALE(sub, start);
}

/* It is a ramp with some noise, so that blocks differ in their bit-planes and their first layer. */
static Image *draw_image(GRand *random, struct shape shape, const struct peer_options *options) {
    g_test_message(
        "%dx%d at (%d, %d), %d components of %d bits, subsampled %d,%d; tiles of %dx%d; "
        "%d levels, %d layers, precincts of %d, %s, style %#x, parts by %c, POC %d, ROI %d",
        shape.width, shape.height, options->left, options->top, shape.components, shape.depth,
        shape.sub_x, shape.sub_y, options->tile_width, options->tile_height, options->levels,
        options->layers, options->precinct_side, progression_name(options->progression),
        options->block_style, options->tile_parts ? options->tile_parts : '-',
        options->changes_progression, options->roi_shift);
    Image *image = g_new0(Image, 1);
    const int range = 1 << shape.depth, least = options->is_signed ? -range / 2 : 0;
    for (int c = 0; c < shape.components; c++) {
        const gboolean chroma = c == 1 || c == 2;
        const int sub_x = chroma ? shape.sub_x : 0, sub_y = chroma ? shape.sub_y : 0;
        const struct image_component *added = image_add(
            image, samples_between(options->left, shape.width, sub_x),
            samples_between(options->top, shape.height, sub_y), shape.depth, sub_x, sub_y);
        const int count = added->width * added->height, noise = 1 << draw(random, 1, shape.depth);
        for (int i = 0; i < count; i++)
            added->samples[i] =
                least + (int)((gint64)range * i / count + draw(random, 0, noise - 1)) % range;
    }
    return image;
}

/* ---- Checking ---- */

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

/* OpenJPEG and Grok give up on a few small pictures, whose headers outgrow their buffers. */
static void assert_most_written(guint written, guint cases) {
    g_assert_cmpuint(written, >=, cases * 2 / 3);
}

/* OpenJPEG reads past a subsampled component that starts at an odd place, and cannot split
 * precincts among tile-parts. It overruns its memory if it terminates each pass of deep samples.
 * With a region of interest, it starts to bypass at the wrong pass. */
static void draw_for_openjpeg(GRand *random, struct shape *shape, struct peer_options *options) {
    shape->sub_x = !options->colour_transform && options->left % 2 == 0 && one_in(random, 2);
    shape->sub_y = !options->colour_transform && options->top % 2 == 0 && one_in(random, 2);
    if (options->reversible && !(options->block_style & BLOCKS_TERMINATED) && one_in(random, 3))
        shape->depth = draw(random, 17, 22);
    if (options->precinct_side)
        options->tile_parts = 0;
    options->changes_progression = options->levels && !options->tile_parts && one_in(random, 2);
    if (shape->depth < 10 && !(options->block_style & BLOCKS_BYPASS) && one_in(random, 2))
        options->roi_shift = shape->depth + 4;
}

static void test_openjpeg(void) {
    const guint cases = case_count(on_emulator() ? 20 : 150);
    guint written = 0;
    for (guint32 seed = 0; seed < cases; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_test_message("seed %u", seed);
        struct shape shape = {0};
        struct peer_options options = draw_options(random, seed, one_in(random, 3), &shape);
        draw_components(random, &shape, &options);
        draw_for_openjpeg(random, &shape, &options);
        g_autoptr(Image) source = draw_image(random, shape, &options);
        g_autoptr(GBytes) stream = openjpeg_encode_as(source, &options);
        if (stream)
            check_stream(stream, options.reversible ? source : NULL, options.layers);
        written += stream != NULL;
    }
    assert_most_written(written, cases);
}

static void test_grok(void) {
    g_autofree char *program = g_find_program_in_path(GROK_ENCODER);
    if (!program) {
        test_lacks("Grok");
        return;
    }
    const guint cases = case_count(on_emulator() ? 10 : 30);
    guint written = 0;
    for (guint32 seed = 0; seed < cases; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed + 100000);
        g_test_message("seed %u", seed);
        struct shape shape = {0};
        struct peer_options options = draw_options(random, seed, one_in(random, 3), &shape);
        draw_components(random, &shape, &options);
        if (seed >= BLOCK_STYLES && seed % 2) {
            options.block_style = BLOCKS_HT;
            options.layers = 1;
        }
        g_autoptr(Image) source = draw_image(random, shape, &options);
        g_autoptr(GBytes) stream = grok_encode_as(source, &options);
        if (stream)
            check_stream(stream, options.reversible ? source : NULL, options.layers);
        written += stream != NULL;
    }
    assert_most_written(written, cases);
}

/* With several layers, FFmpeg leaves out the last passes. */
static void test_ffmpeg(void) {
    static const struct {
        const char *name;
        int components, depth, sub_x, sub_y;
    } formats[] = {
        {"yuv422p10le", 3, 10, 1, 0}, {"yuv420p", 3, 8, 1, 1},       {"gray12le", 1, 12, 0, 0},
        {"yuv411p", 3, 8, 2, 0},      {"yuva420p10le", 4, 10, 1, 1}, {"yuv440p", 3, 8, 0, 1},
        {"yuv444p12le", 3, 12, 0, 0}, {"yuv410p", 3, 8, 2, 2},       {"gray", 1, 8, 0, 0},
    };
    if (!ffmpeg_program()) {
        test_lacks("FFmpeg 9, named by HTJ2K_FFMPEG");
        return;
    }
    for (guint32 seed = 0; seed < case_count(on_emulator() ? 3 : G_N_ELEMENTS(formats)); seed++) {
        const __auto_type format = &formats[seed % G_N_ELEMENTS(formats)];
        g_test_message("seed %u, %s", seed, format->name);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed + 200000);
        struct shape shape = {
            0, 0, format->components, format->depth, format->sub_x, format->sub_y};
        struct peer_options options = draw_options(random, seed, TRUE, &shape);
        if (seed % 3 == 0) {
            options.reversible = TRUE;
            options.layers = 1;
        }
        g_autoptr(Image) source = draw_image(random, shape, &options);
        g_autoptr(GBytes) stream = ffmpeg_encode_as(source, format->name, seed % 2, &options);
        g_assert_nonnull(stream);
        check_stream(stream, options.reversible && options.layers == 1 ? source : NULL,
                     options.layers);
    }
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
