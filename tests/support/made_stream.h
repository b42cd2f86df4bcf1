/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code-streams that are put together by hand, to have what the encoder never writes. */
#pragma once

#include "common/codec/markers.h"

#include <glib.h>

/* What a main header says. All its components are alike. A field
 * that is 0 takes the value that its comment gives. */
struct made_header {
    guint32 width, height;
    guint32 left, top;               /* The picture starts here on the reference grid. */
    guint32 tile_width, tile_height; /* the whole picture */
    guint components;                /* 1 */
    guint depth;                     /* 8 */
    guint layers;                    /* 1 */
    guint levels;
    guint block_width_log2, block_height_log2; /* 6 */
    guint precinct_log2;                       /* 15 */
    guint bit_planes;                          /* Each band has so many; the depth. */
    gboolean irreversible;
    gboolean classic;   /* Otherwise its blocks are HT blocks. */
    guint block_style;  /* These are any more flags of enum block_style. */
    guint capabilities; /* This is CAP's word for HT. With 0 there is no CAP. */
    guint roi_shift;    /* Each component's RGN adds so many bit-planes. With 0 there is none. */
};

void append_number(GByteArray *bytes, guint32 value, int size);

/* Appends a marker, and the length that suits so many bytes of parameters. */
void start_segment(GByteArray *bytes, enum marker marker, gsize size);

/* Gives SOC, SIZ, any CAP, COD, QCD and any RGN. */
GByteArray *made_header_new(struct made_header header);

void append_cod(GByteArray *bytes, struct made_header header);

/* Appends SOT, the segments, SOD and the packets. Either array may be NULL. */
void append_tile_part(GByteArray *bytes, guint tile, const GByteArray *segments,
                      const GByteArray *packets);

/* Appends EOC, and turns the array into the result. */
GBytes *made_stream_finish(GByteArray *bytes);

/* A packet header's bits go into the array's last byte, which has only seven after 0xFF (B.10.1).
 */
struct bit_writer {
    GByteArray *bytes;
    guint start, room;
};

/* A block's lengths start with so many bits, for one pass (B.10.7). */
#define FIRST_LENGTH_BITS 3

void put_bits(struct bit_writer *out, guint32 value, guint count);

void put_pass_count(struct bit_writer *out, guint passes);

/* Says that a block's lengths have so many more bits from now on. */
void put_longer_lengths(struct bit_writer *out, guint more_bits);

/* Says that a block which is new has one pass of so many bytes. */
void put_one_pass(struct bit_writer *out, guint size);

void end_bits(struct bit_writer *out);

/* The boxes around a code-stream. */
struct made_file {
    gboolean jph;
    gboolean rgb;         /* Otherwise the colour box says sYCC. */
    gboolean unmeasured;  /* The code-stream's box gives its length as 0. */
    gboolean mapped;      /* A cmap box maps the first component, and no other. */
    const char *channels; /* If it is not NULL, each byte is a channel's colour in a cdef box. */
};

/* Gives a JP2 or JPH file. Unless the code-stream is unmeasured, another box follows it. */
GBytes *made_file_new(GBytes *stream, struct made_file file);

/* Appends the header of a box with so many bytes in it. */
void start_box(GByteArray *bytes, const char *type, gsize size);

/* Gives the place of the first such marker in the main header. SOT counts as part of that. */
gsize find_marker(GBytes *stream, enum marker marker);

/* Gives a copy in which a big-endian number of `size` bytes is changed. */
GBytes *with_number(GBytes *stream, gsize at, guint32 value, int size);

/* Gives a copy in which a few stretches after the headers are overwritten: with single bits, zeros,
 * ones or noise. */
GBytes *with_damage(GBytes *stream, GRand *random);
