/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An image is plain component planes: what a picture should decode to, or what a decoder made. */
#pragma once

#include "tests/support/pictures.h"

G_BEGIN_DECLS

struct image_component {
    int width, height, depth;
    int sub_x, sub_y; /* These are log2 of the subsampling. */
    gint32 *samples;
};

typedef struct {
    int components;
    struct image_component at[4];
} Image;

/* Adds a component of zeros. */
struct image_component *image_add(Image *image, int width, int height, int depth, int sub_x,
                                  int sub_y);

/* Unpacks the picture with GStreamer's own code. */
Image *image_of(const Picture *picture);

Picture *picture_of_image(const Image *image, const char *format);

Image *image_crop(const Image *image, int left, int top, int width, int height);

/* Gives the even (0) or odd (1) rows. A field that comes short repeats its last row. */
Image *image_field(const Image *image, int parity);

/* Gives one plane after another, with samples of one byte or two, the lower first. */
GBytes *image_planes(const Image *image);

void image_drop_alpha(Image *image);

/* Gives the largest difference, or G_MAXINT if the shapes differ. */
int image_difference(const Image *a, const Image *b);

/* Gives the PSNR over all samples, for the first component's depth. */
double image_psnr(const Image *a, const Image *b);

void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

G_END_DECLS
