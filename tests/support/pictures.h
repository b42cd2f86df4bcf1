/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Test pictures, as mapped GStreamer frames. GStreamer, not the encoder, lays them out. */
#pragma once

#include <gst/video/video.h>

enum content {
    CONTENT_NOISE,    /* Every byte is random, even in padding and above the depth. */
    CONTENT_SMOOTH,   /* Ramps have a little noise. */
    CONTENT_EXTREMES, /* Each sample is black or white at random. */
    CONTENT_IMPULSES, /* A few samples stray from mid-grey. */
    CONTENT_BLACK,    /* With no wavelet, every MagSgn bit is a one. */
    CONTENT_COUNT
};

typedef GstVideoFrame Picture;

/* Every byte is 0. */
Picture *picture_new_blank(const GstVideoInfo *info);

/* Every byte is random. */
Picture *picture_new_for(const GstVideoInfo *info, GRand *random);

Picture *picture_new(const char *format, int width, int height, enum content content,
                     GRand *random);

/* Gives a small picture of ramps, which differs with the seed. */
Picture *small_picture(const char *format, guint32 seed);

/* Paints lines of made-up letters, dark on light. */
Picture *picture_of_text(const char *format, int width, int height, GRand *random);

/* Fills each component from `sample`, which gives 16 bits; components are Y, U, V or R, G, B, then
 * A. */
typedef guint16 sample_fn(int component, int x, int y, gpointer data);
void picture_paint(Picture *picture, sample_fn *sample, gpointer data);

/* Reads a PNG or JPEG file into any format. Gives NULL, after a message, if it is unreadable. */
Picture *picture_load_whole(const char *path, const char *format);

/* Reads the centre of a PNG or JPEG file as RGB. Gives NULL, after a message, if it is unreadable
 * or too small. */
Picture *picture_load(const char *path, int width, int height);

Picture *picture_convert(const Picture *picture, const char *format);

/* Repeats an RGB picture as far as needed, and converts it. */
Picture *picture_repeat(const Picture *rgb, const char *format, int width, int height);

/* Gives a new picture, filled as picture_paint() does. */
Picture *picture_painted(const char *format, int width, int height, sample_fn *sample,
                         gpointer data);

int plane_rows(const Picture *picture, guint plane);

void picture_free(Picture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, picture_free)
