/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/peer_case.h"

#include "common/codec/block_styles.h"
#include "tests/support/testing.h"

static int draw(GRand *random, int least, int most) {
    return g_rand_int_range(random, least, most + 1);
}

static gboolean one_in(GRand *random, int n) {
    return draw(random, 1, n) == 1;
}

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

static struct peer_case openjpeg_case(guint32 seed, int cut) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct shape shape = {0};
    struct peer_options options = draw_options(random, seed, one_in(random, 3), &shape);
    options.cut = cut;
    draw_components(random, &shape, &options);
    draw_for_openjpeg(random, &shape, &options);
    Image *source = draw_image(random, shape, &options);
    return (struct peer_case){source, openjpeg_encode_as(source, &options), options,
                              options.reversible && !cut};
}

static struct peer_case grok_case(guint32 seed, int cut) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed + 100000);
    struct shape shape = {0};
    struct peer_options options = draw_options(random, seed, one_in(random, 3), &shape);
    options.cut = cut;
    draw_components(random, &shape, &options);
    if (seed >= BLOCK_STYLES && seed % 2) {
        options.block_style = BLOCKS_HT;
        options.layers = 1;
    }
    Image *source = draw_image(random, shape, &options);
    return (struct peer_case){source, grok_encode_as(source, &options), options,
                              options.reversible && (!cut || options.layers == 1)};
}

/* With several layers, FFmpeg leaves out the last passes. */
static struct peer_case ffmpeg_case(guint32 seed, int cut) {
    static const struct {
        const char *name;
        int components, depth, sub_x, sub_y;
    } formats[FFMPEG_FORMATS] = {
        {"yuv422p10le", 3, 10, 1, 0}, {"yuv420p", 3, 8, 1, 1},       {"gray12le", 1, 12, 0, 0},
        {"yuv411p", 3, 8, 2, 0},      {"yuva420p10le", 4, 10, 1, 1}, {"yuv440p", 3, 8, 0, 1},
        {"yuv444p12le", 3, 12, 0, 0}, {"yuv410p", 3, 8, 2, 2},       {"gray", 1, 8, 0, 0},
    };
    const __auto_type format = &formats[seed % FFMPEG_FORMATS];
    g_autoptr(GRand) random = g_rand_new_with_seed(seed + 200000);
    struct shape shape = {0, 0, format->components, format->depth, format->sub_x, format->sub_y};
    struct peer_options options = draw_options(random, seed, TRUE, &shape);
    options.cut = cut;
    if (seed % 3 == 0) {
        options.reversible = TRUE;
        options.layers = 1;
    }
    Image *source = draw_image(random, shape, &options);
    GBytes *stream = ffmpeg_encode_as(source, format->name, seed % 2, &options);
    g_assert_nonnull(stream);
    return (struct peer_case){source, stream, options, options.reversible && options.layers == 1};
}

gboolean have_peer(enum peer peer) {
    g_autofree char *grok = g_find_program_in_path(GROK_ENCODER);
    if (peer == PEER_GROK && !grok) {
        test_lacks("Grok");
        return FALSE;
    }
    if (peer == PEER_FFMPEG && !ffmpeg_program()) {
        test_lacks("FFmpeg 9, named by HTJ2K_FFMPEG");
        return FALSE;
    }
    return TRUE;
}

struct peer_case peer_case_new(enum peer peer, guint32 seed, int cut) {
    g_test_message("seed %u, cut %d", seed, cut);
    if (peer == PEER_OPENJPEG)
        return openjpeg_case(seed, cut);
    return peer == PEER_GROK ? grok_case(seed, cut) : ffmpeg_case(seed, cut);
}

void peer_case_clear(struct peer_case *drawn) {
    image_free(drawn->source);
    g_clear_pointer(&drawn->stream, g_bytes_unref);
}
