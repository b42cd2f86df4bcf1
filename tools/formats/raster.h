/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture that was read from a file, in a layout that the encoder takes as it is. */
#pragma once

#include "tools/failure.h"

#include <htj2k.h>

#define METRES_IN_AN_INCH 0.0254

/* Pictures of one shape can share an encoder. It has no padding, so that memcmp() compares two. */
typedef struct {
    guint32 width, height, components;
    guint32 depth;
    guint32 sample_bytes; /* This is 1 or 2. A sample is in the low bits. */
    gboolean is_signed, big_endian;
    gboolean planar; /* All of one component comes before the next, rather than pixel by pixel. */
    /* The second and third components have half as many columns, or rows. This needs `planar`. */
    gboolean half_width_chroma, half_height_chroma;
    htj2k_colour_space colour_space;
    htj2k_alpha alpha;
} Shape;

/* Both are 0 if the rate is not known. */
typedef struct {
    guint32 numerator, denominator;
} FrameRate;

typedef struct {
    /* The owner sets these two. It gives memory for the samples, and later takes that back. */
    guint8 *(*allocate)(gpointer owner, gsize size, GError **error);
    gpointer owner;

    Shape shape;
    guint8 *data; /* There are no gaps between rows or planes. */
    GBytes *icc_profile;
    char *profile_fault; /* If the file has a profile that cannot be used, this says why. */
    double x_resolution, y_resolution; /* These count pixels in a metre, or are 0. */
    gboolean full_range;               /* YCbCr is otherwise taken to have video's limited range. */
    FrameRate rate;
} Raster;

/* This says where one component's samples are. */
typedef struct {
    guint8 *data;
    guint32 width, height;
    gsize step, stride; /* These count the bytes to the next sample, and to the next row. */
} RasterComponent;

/* Sets the shape's colour space and alpha to what 1 to 4 components usually mean. */
void shape_assume_colours(Shape *shape);

gsize shape_bytes(const Shape *shape);

/* Checks `raster->shape`, and gets memory for it. A `sample_bytes` of 0 becomes the fewest. */
gboolean raster_allocate(Raster *raster, GError **error);

RasterComponent raster_component(const Raster *raster, guint index);

void raster_get_row(const Raster *raster, guint component, guint32 y, gint32 *samples);

/* Stores `count` samples from column `x` on. They lie `step` entries apart in `samples`. */
void raster_put(Raster *raster, guint component, guint32 x, guint32 y, const guint16 *samples,
                gsize step, guint32 count);

/* Sets the depth, and fails if a sample does not fit it. */
gboolean raster_set_depth(Raster *raster, guint32 depth, GError **error);

void raster_make_little_endian(Raster *raster);

/* Rearranges a picture whose chroma is not subsampled. Mirroring comes after transposing. */
gboolean raster_turn(Raster *raster, gboolean transpose, gboolean mirror_across,
                     gboolean mirror_down, GError **error);

/* `space` is an ICC profile's name for its colours, which has four characters. */
gboolean profile_is_for(const void *profile, gsize size, const char *space);
gboolean raster_has_profile_for(const Raster *raster, const char *space);

void raster_clear(Raster *raster);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Raster, raster_clear)
