/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the boxes that stand before the code-stream in a JP2 or JPH file (T.800, Annex
 * I; T.814, Annex D). The bytes that are read may be anybody's, and damaged. */
#pragma once

#include "common/syntax/scan.h"

/* A box starts with its length and its type. The long form has a 64-bit length after these. */
#define BOX_HEADER_SIZE 8
#define LONG_BOX_HEADER_SIZE 16

/* Every file starts with this box. */
#define FILE_SIGNATURE "\0\0\0\x0CjP  \r\n\x87\n"
#define FILE_SIGNATURE_SIZE 12

/* With up to four components and no ICC profile, the library writes no more before a code-stream.
 */
#define MAX_WRITTEN_HEADER 192

/* A colour box starts with a method, a precedence and an approximation, of a byte each. */
#define COLOUR_VALUES_AT 3
enum { METHOD_ENUMERATED = 1, METHOD_RESTRICTED_ICC = 2, METHOD_ANY_ICC = 3, METHOD_H273 = 5 };
#define H273_FULL_RANGE 0x80

/* A resolution is two fractions of 16-bit terms, vertical first, and their powers of ten. */
#define RESOLUTION_SIZE 10

struct box {
    const uint8_t *start;
    size_t header_size;
    uint64_t size; /* This counts the header. It is 0 if the box lasts to the end of the file. */
};

/* Reads the header of the box at `data`; its contents need not be there. The result is SCAN_DAMAGED
 * if the type is not four printable characters, or the length is less than the header's. */
enum scan box_read(struct box *box, const uint8_t *data, size_t size);

bool box_is(const struct box *box, const char *type);

/* Whether this is the box that holds a code-stream. */
bool box_is_code_stream(const struct box *box);

/* Writes the BOX_HEADER_SIZE bytes that go before a code-stream of this size. */
void box_write_code_stream_header(uint8_t *to, size_t code_stream_size);

/* These are code points of ITU-T H.273. */
struct h273 {
    uint32_t primaries, transfer, matrix;
    bool full_range;
};

#define H273_MATRIX_RGB 0
#define H273_UNSPECIFIED 2
#define H273_PRIMARIES_XYZ 10

/* These are the numbers of some enumerated colour spaces (T.800, Table I.10; T.801, Table M.25). */
enum colour_space {
    COLOUR_SPACE_BT709 = 1,
    COLOUR_SPACE_BT601_FULL_RANGE = 3,
    COLOUR_SPACE_BT601 = 4,
    COLOUR_SPACE_CMYK = 12,
    COLOUR_SPACE_SRGB = 16,
    COLOUR_SPACE_GREY = 17,
    COLOUR_SPACE_SYCC = 18,
    COLOUR_SPACE_EXTENDED_SRGB = 20,
    COLOUR_SPACE_ROMM_RGB = 21,
    COLOUR_SPACE_EXTENDED_SYCC = 24,
};

/* Whether a code-stream's Rsiz claims a profile of digital cinema, whose colours are X, Y and Z. */
static inline bool rsiz_is_cinema(uint32_t rsiz) {
    enum { CINEMA_2K = 3, SCALABLE_CINEMA_4K = 6 };
    return rsiz >= CINEMA_2K && rsiz <= SCALABLE_CINEMA_4K;
}

/* How a colour box states the colour. */
enum colour_method { COLOUR_UNSTATED, COLOUR_ENUMERATED, COLOUR_ICC, COLOUR_H273 };

struct file_colour {
    enum colour_method method;
    uint32_t space;             /* With COLOUR_ENUMERATED, this may be any number. */
    struct h273 h273;           /* This is for COLOUR_H273. */
    bool names_sycc;            /* Some box does, whatever the method. */
    const uint8_t *icc_profile; /* This is the first that the file has, whatever the method. */
    size_t icc_size;
};

/* A pixel's width divided by its height. Both terms are 0 if nothing states it. */
struct pixel_aspect {
    uint32_t width, height;
};

/* Gives the nearest ratio whose terms fit a resolution's, or two zeros if there is none. */
struct pixel_aspect nearest_ratio(double ratio);

double power_of_ten(int exponent);

/* What a file says about its code-stream. It points into the bytes that were read. */
struct file_header {
    bool jph;
    size_t size;               /* The code-stream starts after this many bytes. */
    uint64_t code_stream_size; /* This is 0 if its box lasts to the end of the file. */
    struct file_colour colour;
    /* These are of the reference grid, before any subsampling. Resolutions count points a metre,
     * and are 0 if nothing states them. */
    struct pixel_aspect aspect;
    double x_resolution, y_resolution;

    /* The functions below read these tables. A count is 0 if the file lacks the table. */
    uint32_t palette_entries, palette_columns, mapped_channels, defined_channels;
    const uint8_t *palette, *mapping, *definitions;

    const char *fault;   /* This says why the result is not SCAN_WHOLE. */
    struct box last_box; /* This is the last whose header was read, or all zeros. */
};

bool file_starts(const uint8_t *data, size_t size);

/* Whether a JPH file starts here. It takes FILE_BRAND_END bytes to tell. */
#define FILE_BRAND_END (FILE_SIGNATURE_SIZE + BOX_HEADER_SIZE + 4)
bool file_is_jph(const uint8_t *data, size_t size);

/* Follows the boxes from the signature at `data` to the start of the first code-stream. */
enum scan file_read_header(struct file_header *header, const uint8_t *data, size_t size);

/* A channel is what a component becomes after any palette. With no palette, channel N is component
 * N; with one, there are `mapped_channels`. */
enum channel_type { CHANNEL_COLOUR, CHANNEL_OPACITY, CHANNEL_PREMULTIPLIED_OPACITY, CHANNEL_OTHER };

struct channel {
    uint32_t component; /* The file is not checked against the code-stream's components. */
    bool from_palette;  /* The component's samples are then entries of the palette. */
    uint32_t column;    /* This is the palette's column. */
    enum channel_type type;
    uint32_t colour; /* 1 is R, Y or grey; 2 is G or Cb; 3 is B or Cr; 0 is the whole picture. */
};

/* Where the file does not define its channels, channel N is colour N + 1. */
struct channel file_channel(const struct file_header *header, uint32_t index);

/* Does the same in constant time, as if the file did not define its channels. */
struct channel file_channel_source(const struct file_header *header, uint32_t index);

/* One of a file's `defined_channels` definitions. */
struct definition {
    uint32_t channel; /* It is not checked against the number of channels. */
    enum channel_type type;
    uint32_t colour;
};

struct definition file_definition(const struct file_header *header, uint32_t index);

/* The depth and the sign of a palette's column. Its subsampling is given as 1. */
struct component_size file_palette_column(const struct file_header *header, uint32_t column);

int64_t file_palette_value(const struct file_header *header, uint32_t entry, uint32_t column);
