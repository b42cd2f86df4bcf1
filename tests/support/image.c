/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/image.h"

#include <math.h>

struct image_component *image_add(Image *image, int width, int height, int depth, int sub_x,
                                  int sub_y) {
    g_assert_cmpint(image->components, <, 4);
    struct image_component *added = &image->at[image->components++];
    *added = (struct image_component){width, height, depth,
                                      sub_x, sub_y,  g_new0(gint32, (gsize)width * height)};
    return added;
}

static struct image_component *add_for_size(Image *image, int width, int height, int depth,
                                            int sub_x, int sub_y) {
    return image_add(image, GST_VIDEO_SUB_SCALE(sub_x, width), GST_VIDEO_SUB_SCALE(sub_y, height),
                     depth, sub_x, sub_y);
}

Image *image_of(const Picture *picture) {
    const GstVideoFormatInfo *format = picture->info.finfo;
    const int width = picture->info.width, height = picture->info.height;
    const int bits = (int)gst_video_format_get_info(format->unpack_format)->bits;
    Image *image = g_new0(Image, 1);
    for (guint c = 0; c < format->n_components; c++)
        add_for_size(image, width, height, (int)format->depth[c], (int)format->w_sub[c],
                     (int)format->h_sub[c]);

    g_autofree guint16 *words = g_new0(guint16, 4 * (width + 6));
    const guint8 *bytes = (guint8 *)words;
    for (int y = 0; y < height; y++) {
        format->unpack_func(format, GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE, words, picture->data,
                            picture->info.stride, 0, y, width);
        for (int c = 0; c < image->components; c++) {
            const struct image_component *out = &image->at[c];
            for (int x = 0; x < out->width; x++) {
                const int i = 4 * (x << out->sub_x) + (c + 1) % 4; /* Alpha comes first. */
                out->samples[(gsize)(y >> out->sub_y) * out->width + x] =
                    (bits > 8 ? words[i] : bytes[i]) >> (bits - out->depth);
            }
        }
    }
    return image;
}

static void copy_row(const struct image_component *to, gsize y, const struct image_component *from,
                     gsize from_x, gsize from_y) {
    memcpy(to->samples + y * to->width, from->samples + from_y * from->width + from_x,
           to->width * sizeof *to->samples);
}

static guint16 image_sample(int component, int x, int y, gpointer data) {
    const Image *image = data;
    const struct image_component *c = &image->at[component % image->components];
    return (guint16)(c->samples[(y >> c->sub_y) * c->width + (x >> c->sub_x)] << (16 - c->depth));
}

Picture *picture_of_image(const Image *image, const char *format) {
    return picture_painted(format, image->at[0].width, image->at[0].height, image_sample,
                           (gpointer)image);
}

Image *image_crop(const Image *image, int left, int top, int width, int height) {
    Image *crop = g_new0(Image, 1);
    for (const struct image_component *in = image->at; in < image->at + image->components; in++) {
        const struct image_component *out =
            add_for_size(crop, width, height, in->depth, in->sub_x, in->sub_y);
        for (int y = 0; y < out->height; y++)
            copy_row(out, y, in, left >> in->sub_x, (top >> in->sub_y) + y);
    }
    return crop;
}

Image *image_field(const Image *image, int parity) {
    Image *field = g_new0(Image, 1);
    for (const struct image_component *in = image->at; in < image->at + image->components; in++) {
        const struct image_component *out =
            add_for_size(field, image->at[0].width, (image->at[0].height + 1) / 2, in->depth,
                         in->sub_x, in->sub_y);
        for (int y = 0; y < out->height; y++) {
            const int row = 2 * y + parity;
            copy_row(out, y, in, 0, row < in->height ? row : MAX(row - 2, 0));
        }
    }
    return field;
}

GBytes *image_planes(const Image *image) {
    GByteArray *bytes = g_byte_array_new();
    for (const struct image_component *in = image->at; in < image->at + image->components; in++) {
        for (int i = 0; i < in->width * in->height; i++)
            g_byte_array_append(bytes, (const guint8 *)&in->samples[i], in->depth > 8 ? 2 : 1);
    }
    return g_byte_array_free_to_bytes(bytes);
}

void image_drop_alpha(Image *image) {
    if (image->components == 4)
        g_free(image->at[--image->components].samples);
}

/* Gives FALSE if the shapes differ. */
static gboolean compare(const Image *a, const Image *b, int *largest, double *mean_square) {
    double sum = 0, count = 0;
    *largest = 0;
    if (a->components != b->components)
        return FALSE;
    for (int c = 0; c < a->components; c++) {
        const struct image_component *p = &a->at[c], *q = &b->at[c];
        if (p->width != q->width || p->height != q->height || p->depth != q->depth)
            return FALSE;
        for (gsize i = 0; i < (gsize)p->width * p->height; i++) {
            const int difference = ABS(p->samples[i] - q->samples[i]);
            *largest = MAX(*largest, difference);
            sum += (double)difference * difference;
            count++;
        }
    }
    *mean_square = sum / count;
    return TRUE;
}

int image_difference(const Image *a, const Image *b) {
    int largest;
    double mean_square;
    return compare(a, b, &largest, &mean_square) ? largest : G_MAXINT;
}

double image_psnr(const Image *a, const Image *b) {
    int largest;
    double mean_square;
    g_assert_true(compare(a, b, &largest, &mean_square));
    return 20 * log10((1 << a->at[0].depth) - 1) - 10 * log10(mean_square);
}

void image_free(Image *image) {
    for (int c = 0; c < image->components; c++)
        g_free(image->at[c].samples);
    g_free(image);
}
