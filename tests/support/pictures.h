/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Test pictures, as mapped GStreamer frames. GStreamer, not the encoder, lays them out. */
#pragma once

#include <gst/video/video.h>

enum content {
    CONTENT_NOISE,    /* every byte random: padding and bits above the depth too */
    CONTENT_SMOOTH,   /* ramps with a little noise */
    CONTENT_EXTREMES, /* each sample at random black or white */
    CONTENT_IMPULSES, /* mid-grey with a few stray samples */
    CONTENT_BLACK,    /* every MagSgn bit a one, when there is no wavelet */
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

/* Lines of made-up letters, dark on light. */
Picture *picture_of_text(const char *format, int width, int height, GRand *random);

/* Fills each component from `sample`, which gives 16 bits; components are Y, U, V or R, G, B, then
 * A. */
typedef guint16 sample_fn(int component, int x, int y, gpointer data);
void picture_paint(Picture *picture, sample_fn *sample, gpointer data);

/* A PNG or JPEG file, in any format. NULL, after a message, if it is unreadable. */
Picture *picture_load_whole(const char *path, const char *format);

/* The centre of a PNG or JPEG file, as RGB. NULL, after a message, if it is unreadable or too
 * small. */
Picture *picture_load(const char *path, int width, int height);

Picture *picture_convert(const Picture *picture, const char *format);

/* Repeats an RGB picture as far as needed, and converts it. */
Picture *picture_repeat(const Picture *rgb, const char *format, int width, int height);

/* Painted from `sample`; see picture_paint(). */
Picture *picture_painted(const char *format, int width, int height, sample_fn *sample,
                         gpointer data);

int plane_rows(const Picture *picture, guint plane);

void picture_free(Picture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, picture_free)
