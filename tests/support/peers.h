/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Other people's codecs. Each gives NULL if it refuses its input. */
#pragma once

#include "tests/support/image.h"

G_BEGIN_DECLS

Image *openjpeg_decode(GBytes *stream);

/* Halves each side so many times. */
Image *openjpeg_decode_reduced(GBytes *stream, guint reduce);

/* Says what the components of a picture are, which all have one size and depth. */
struct stack {
    int components;
    gboolean is_signed;
};

/* Gives any number of such components as one, with each under the one before. */
Image *openjpeg_decode_stacked(GBytes *stream, struct stack *stack);

/* Decodes, and keeps nothing. */
gboolean openjpeg_decodes(GBytes *stream);

/* Also decodes at most so many layers, unless that is 0. */
Image *openjpeg_decode_layers(GBytes *stream, guint reduce, guint layers);

/* Gives the PSNR of what OpenJPEG decodes. */
double psnr_of(GBytes *stream, const Image *image);

/* Codes Part 1, as `opj_compress -I -r` writes it for this size, with no colour transform. A size
 * of 0 is lossless. */
GBytes *openjpeg_encode(const Image *image, gsize size);

/* Codes Part 1 in four layers, each of about twice the bytes of the last. `progression` is COD's
 * number, and `block_style` is its flags. */
GBytes *openjpeg_encode_layers(const Image *image, gboolean reversible, int progression,
                               int block_style);

/* What is asked of another encoder. Each leaves out what it cannot do. */
struct peer_options {
    int left, top; /* The picture starts here on the reference grid. */
    int tile_left, tile_top, tile_width, tile_height;
    gboolean is_signed, reversible, colour_transform, sop, eph, plt;
    int levels, block_width, block_height;
    int precinct_side; /* This is the finest resolution's, or 0. It halves at each. */
    int layers;        /* The last has all that the others lack. */
    int cut; /* Every layer has its bytes halved so many times. Only OpenJPEG cuts a lone one. */
    int progression, block_style; /* These are as in COD. */
    gboolean changes_progression; /* A POC has the coarsest resolution in another order. */
    char tile_parts;              /* This is R(esolutions), L(ayers), C(omponents) or 0. */
    int roi_shift;                /* The whole of the first component is a region of interest. */
};

static inline const char *progression_name(int progression) {
    static const char *const names[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
    return names[progression];
}

/* Gives the ratio of compression that each layer brings the picture to. */
static inline int layer_ratio(const struct peer_options *options, int layer) {
    return 1 << (options->layers - 1 - layer + options->cut);
}

/* The picture is as wide and tall as the image's first component. */
GBytes *openjpeg_encode_as(const Image *image, const struct peer_options *options);

/* Grok takes no subsampled picture. */
GBytes *grok_encode_as(const Image *image, const struct peer_options *options);

/* `pixel_format` is FFmpeg's name for the image's planes. With `as_file` it gives a JP2 file. */
GBytes *ffmpeg_encode_as(const Image *image, const char *pixel_format, gboolean as_file,
                         const struct peer_options *options);

/* Gives the path of FFmpeg 9 from the environment's HTJ2K_FFMPEG, or NULL. */
const char *ffmpeg_program(void);

/* FFmpeg's raw output has no header, so it is read in the shape of `like`. */
Image *ffmpeg_decode(const char *program, GBytes *stream, const Image *like);

/* Grok is of no use for subsampled pictures, which it converts to RGB. */
#define GROK_PROGRAM "grk_decompress"
#define GROK_ENCODER "grk_compress"
Image *grok_decode(GBytes *stream);

#ifdef HAVE_OPENJPH
Image *openjph_decode(GBytes *stream);
Image *openjph_decode_reduced(GBytes *stream, guint reduce);
Image *openjph_decode_stacked(GBytes *stream, struct stack *stack);

/* A decoder keeps its memory from one picture to the next. `into` is planar, of over 8 bits. */
typedef struct openjph_decoder OpenjphDecoder;
OpenjphDecoder *openjph_decoder_open(void);
void openjph_decode_into(OpenjphDecoder *decoder, GBytes *stream, Picture *into);
void openjph_decoder_close(OpenjphDecoder *decoder);

/* OpenJPH codes with five levels, 64x64 blocks and flat weights. A `step` of 0 is lossless. */
typedef struct openjph_encoder OpenjphEncoder;
OpenjphEncoder *openjph_open(const Image *image, gboolean rgb, double step);
void openjph_encode(OpenjphEncoder *encoder);
GBytes *openjph_last_stream(OpenjphEncoder *encoder);
void openjph_close(OpenjphEncoder *encoder);
const char *openjph_version(void);

/* Syntax that this project's encoder never writes. */
struct openjph_layout {
    guint left, top, width, height; /* This is the picture's place on the reference grid. */
    guint tile_left, tile_top, tile_width, tile_height;
    struct {
        guint dx, dy;
        gboolean is_signed;
        guint levels, block_side;
        gboolean reversible;
    } components[4];
    gboolean colour_transform;
    const char *progression;
};

/* The image's components must have the sizes that the layout gives them. */
GBytes *openjph_encode_laid_out(const Image *image, const struct openjph_layout *layout);

/* Gives OpenJPH's PSNR at `size` bytes, interpolated between the two nearest steps. */
double openjph_psnr_at(const Image *image, gboolean rgb, gsize size);
#endif

G_END_DECLS
