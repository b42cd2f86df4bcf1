/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/generations.h"

#define LOGO_CELL 6

Picture *hop(const struct chain_of_hops *chain, const Picture *picture, const char *options) {
    g_autoptr(GBytes) stream = encode(chain->device, picture, options);
    return decode(chain->decoder, stream, picture->info.finfo->name, 0);
}

double picture_psnr(const Picture *a, const Picture *b) {
    g_autoptr(Image) first = image_of(a);
    g_autoptr(Image) second = image_of(b);
    return image_psnr(first, second);
}

/* The logo is a patch of light and dark squares, near the top right corner. */
static Picture *with_logo(const Picture *picture, guint32 seed) {
    g_autoptr(Image) image = image_of(picture);
    for (struct image_component *c = image->at; c < image->at + image->components; c++) {
        const int left = c->width * 4 / 5, top = c->height / 12, range = 1 << c->depth;
        for (int y = 0; y < c->height / 12; y++) {
            for (int x = 0; x < c->width / 8; x++) {
                const guint32 cell = (x << c->sub_x) / LOGO_CELL * 61 + (y << c->sub_y) / LOGO_CELL;
                const guint32 mixed = (cell + seed * 7919) * 0x9E3779B9U;
                const gboolean light = (mixed ^ mixed >> 15) * 0x85EBCA6BU >> 31;
                c->samples[(top + y) * c->width + left + x] = range * (light ? 5 : 3) / 8;
            }
        }
    }
    return picture_of_image(image, picture->info.finfo->name);
}

double loss_over_generations(const struct chain_of_hops *chain, const Picture *picture,
                             const char *options, gboolean logos) {
    g_autoptr(Picture) last = NULL;
    double first_psnr = 0, psnr = 0;
    for (guint32 generation = 1; generation <= GENERATIONS; generation++) {
        const Picture *received = last ? last : picture;
        g_autoptr(Picture) marked = logos ? with_logo(received, generation) : NULL;
        Picture *decoded = hop(chain, logos ? marked : received, options);
        g_clear_pointer(&last, picture_free);
        last = decoded;
        if (generation > 1 && generation < GENERATIONS)
            continue;
        g_autoptr(Picture) wanted = logos ? with_logo(picture, generation) : NULL;
        psnr = picture_psnr(last, logos ? wanted : picture);
        if (generation == 1)
            first_psnr = psnr;
    }
    return first_psnr == psnr ? 0 : first_psnr - psnr; /* Both may be infinite. */
}
