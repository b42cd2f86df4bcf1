/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes small MXF files, and records all that htj2kmxfdemux gives of one. */
#pragma once

#include "tests/links/samples.h"

#define PICTURE_KEY "\x0D\x01\x03\x01\x15"
#define SOUND_KEY "\x0D\x01\x03\x01\x16"

/* The texts are parts of a pipeline. Each may be NULL. */
struct recipe {
    gsize frames;
    const char *video; /* These caps fields follow a size of 32x16. */
    const char *encoder, *muxer;
    const char *sound; /* These caps fields follow a rate of 48 kHz. With NULL there is no sound. */
    gsize samples;
};

typedef struct {
    GByteArray *file;
    GPtrArray *pictures; /* These GBytes are the code-streams that went in. */
    GBytes *sound;
} Recorded;

/* Writes a file of this name. */
Recorded *record_mxf(const char *name, struct recipe recipe);
void recorded_free(Recorded *recorded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorded, recorded_free)

void save_file(const char *name, const GByteArray *file);

/* Gives the place of the key whose second half starts with these five bytes; the nth, from 0. */
gsize place_of_key(const GByteArray *file, const char *start, guint nth);

/* Replaces every run of bytes with another of the same size. Both are in hexadecimal. */
void replace_bytes(GByteArray *file, const char *from, const char *to);

enum feeding { PULLED, PUSHED };

typedef struct {
    Harness *harness;
    /* These GstSamples came from the first pad of each kind, with their caps and segments. */
    GPtrArray *video, *sound;
    guint pads, ended_pads, gaps;
    guint reads; /* So many buffers went into the demuxer. */
} Reading;

/* Reads the file to its end, or to an error. */
Reading *reading_new(const char *name, enum feeding feeding, const char *properties);

/* Forgets what has come, seeks with a flush, and reads to the segment's end. */
void reading_seek(Reading *reading, GstSeekFlags flags, GstClockTime start, GstClockTime stop);

GstBuffer *buffer_at(const GPtrArray *samples, guint index);

/* Gives the samples' buffers as GBytes. */
GPtrArray *bytes_of_samples(const GPtrArray *samples);

void reading_free(Reading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reading, reading_free)
