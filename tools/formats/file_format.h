/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each kind of picture file provides, and what their writers share. */
#pragma once

#include "tools/decoded.h"
#include "tools/formats/raster.h"
#include "tools/reading.h"

typedef struct {
    FILE *file;
    /* This holds the caller's description of raw samples. A stream's first picture may leave here
     * what its header says of the later ones. */
    struct stream_facts {
        Shape shape;
        gboolean green_first; /* Planes come as G, B and R. */
        gboolean full_range;
        FrameRate rate;
    } * facts;
    gboolean continues; /* Earlier pictures have been read from the file. */
    guint32 depth; /* The user has said that the samples have so many bits, unless this is 0. */
} Source;

typedef enum { ORDER_USUAL, ORDER_LITTLE, ORDER_BIG } ByteOrder;

typedef struct {
    FILE *file;
    const char *suffix;
    gboolean continues; /* Earlier pictures have been written to the file. */
    ByteOrder byte_order;
    gboolean planar;
    FrameRate rate;
} Sink;

typedef struct {
    const char *const *suffixes;
    /* One file may hold several pictures, one after the other. */
    gboolean holds_many;
    /* Tells whether the file's next bytes start such a picture, and leaves them unread. */
    gboolean (*starts)(FILE *file);
    gboolean (*read)(const Source *source, Raster *raster, GError **error);
    /* Fails if the picture's samples cannot all be written as they are. It is NULL if they always
     * can. */
    gboolean (*holds)(const htj2k_header *header, const char *suffix, GError **error);
    /* The caller finds out from the file whether writing has failed. */
    gboolean (*write)(const Sink *sink, const Decoded *picture, GError **error);
} FileFormat;

/* These say what a format can hold beyond unsigned grey and RGB of up to 16 bits. */
enum holding {
    HOLDS_SIGNED = 1 << 0,
    HOLDS_YCBCR = 1 << 1, /* This includes subsampled chroma. */
    HOLDS_OTHER_COLOURS = 1 << 2,
    HOLDS_PREMULTIPLIED = 1 << 3,
    HOLDS_MORE_COMPONENTS = 1 << 4, /* There may be more than colours and alpha. */
};

/* Checks that, and that all components have one depth and sign. `name` is the format's. */
gboolean check_holding(const htj2k_header *header, const char *name, enum holding holding,
                       GError **error);

/* Tells whether any component differs in size from the first. */
gboolean is_subsampled(const htj2k_header *header);

/* Interleaves row `y` of `count` components from `first` on, which must have one size. */
void interleave_row(const Decoded *picture, guint first, guint count, guint32 y, guint16 *samples);

/* Makes bytes of samples, in place, and gives their number. A sample of over 8 bits takes two. */
gsize samples_to_bytes(guint16 *samples, gsize count, guint depth, gboolean big_endian);

/* Writes all rows of those components, interleaved. */
void write_rows(FILE *file, const Decoded *picture, guint first, guint count, gboolean big_endian);

/* Gets memory for the raster's shape, and reads samples that lie in the file just so. */
gboolean read_rows(FILE *file, Raster *raster, GError **error);

/* Reads a line of at most `size` - 1 bytes, and drops its newline. */
gboolean read_line(FILE *file, char *line, gsize size, GError **error);
