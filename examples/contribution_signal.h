/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pictures and the sound that contribution.c sends, and how it knows them again. */
#pragma once

#include <gst/gst.h>

#define SAMPLE_RATE 48000
/* A stereo sample of 24 bits has so many bytes. */
#define SAMPLE_SIZE 6

struct picture_shape {
    int width, height;
    int grain; /* Each sample has so many bits of noise. */
};

/* Paints v210 ramps that differ with the number. */
GstBuffer *paint(struct picture_shape shape, guint number);

gboolean has_same_samples(struct picture_shape shape, GstBuffer *a, GstBuffer *b);

guint64 checksum_of(GstBuffer *buffer);

/* Each sample holds its own number, so a receiver can tell when it was made. */
GstBuffer *make_sound(guint64 first, guint count, gboolean big_endian);

enum sample_kind { SAMPLE_NUMBERED, SAMPLE_SILENT, SAMPLE_CHANGED };

/* A numbered sample moves `number` to the nearest that it can stand for. */
enum sample_kind read_sample(const guint8 *sample, gboolean big_endian, guint64 *number);
