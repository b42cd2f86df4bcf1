/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From pixels in memory to the wavelet's input: unpacking, level shift and colour transform. */
#pragma once

#include "common/codec/portable.h"

/* A pixel format describes at most so many. Any further components are like the last of these. */
#define MAX_COMPONENTS 4
#define ALPHA_COMPONENT 3

/* This says where a component's samples lie. A row is a string of bits, and sample x starts at bit
 * x * step + offset. No sample spans more than two bytes. */
struct component {
    uint8_t plane;
    int32_t step;
    uint8_t offset;
    uint8_t depth;
    uint8_t sub_x, sub_y; /* These are log2 of the subsampling. */
};

/* This is one plane of a picture, as it lies in memory. */
struct plane {
    const uint8_t *data; /* The picture's first row starts here. */
    int32_t stride;
    uint32_t rows; /* A field may have fewer than its components, and then repeats the last. */
};

CODEC_FN const uint8_t *plane_row(struct plane plane, uint32_t y) {
    return plane.data + (ptrdiff_t)(int32_t)min_u32(y, plane.rows - 1) * plane.stride;
}

enum packing {
    PACKING_LITTLE, /* Bit 0 is the lowest bit of the first byte. */
    PACKING_BIG,    /* Bit 0 is the highest bit of the first byte. */
    PACKING_V210,   /* It is little-endian, but skips the top two bits of every 32. */
};

CODEC_FN uint32_t packed_bit(enum packing packing, uint32_t bit) {
    return packing == PACKING_V210 ? bit + bit / 30 * 2 : bit;
}

CODEC_FN uint32_t sample_bit(enum packing packing, struct component c, uint32_t x) {
    return packed_bit(packing, x * c.step + c.offset);
}

/* Samples x0 to x1 - 1 lie in the bytes from column_begin(x0) up to column_end(x1). The beginning
 * is the same for all components that share a step. */
CODEC_FN uint32_t column_begin(enum packing packing, struct component c, uint32_t x) {
    return packed_bit(packing, x * c.step) / 8;
}

CODEC_FN uint32_t column_end(enum packing packing, struct component c, uint32_t x) {
    return (sample_bit(packing, c, x - 1) + c.depth + 7) / 8;
}

/* Drops the bits above the depth, so no input can exceed the coder's bounds, and centres the
 * sample on zero (G.1.2). */
CODEC_FN int32_t level_shift(uint32_t bits, uint32_t depth) {
    return (int32_t)(bits & ((1U << depth) - 1)) - (1 << (depth - 1));
}

/* Gives the level-shifted sample that starts at `bit` of a row. */
CODEC_FN int32_t read_sample(const uint8_t *row, uint32_t bit, uint32_t depth, bool big_endian) {
    const uint8_t *at = row + bit / 8;
    const uint32_t skip = bit % 8;
    const uint32_t first = at[0], second = skip + depth > 8 ? at[1] : 0;
    return level_shift(big_endian ? (first << 8 | second) >> (16 - depth - skip)
                                  : (second << 8 | first) >> skip,
                       depth);
}

/* Gives the value of a sample in two's complement, which has been level-shifted as if unsigned. */
CODEC_FN int32_t as_signed(int32_t shifted, uint32_t depth) {
    const int32_t half = 1 << (depth - 1);
    return shifted < 0 ? shifted + half : shifted - half;
}

CODEC_FN coef sample_to_coef(bool reversible, int32_t sample) {
    return reversible ? sample : coef_from_float((float)sample);
}

/* Does level_shift() and sample_to_coef() in one. A float of 2^23 has the sample for its low bits,
 * which saves converting. */
CODEC_FN coef bits_to_coef(bool reversible, uint32_t bits, uint32_t depth) {
    if (reversible)
        return level_shift(bits, depth);
    const coef base = coef_from_float(1 << FLOAT_MANTISSA_BITS), centre = base + (1 << (depth - 1));
    const coef sample = base | (coef)(bits & ((1U << depth) - 1));
    return coef_from_float(coef_to_float(sample) - coef_to_float(centre));
}

/* This is one output component's row of the RCT (G.2) or the ICT (G.3). */
struct colour_row {
    coef r, g, b;
    int32_t shift;
};

CODEC_FN struct colour_row rct_row(int32_t r, int32_t g, int32_t b, int32_t shift) {
    const struct colour_row row = {r, g, b, shift};
    return row;
}

CODEC_FN struct colour_row ict_row(float r, float g, float b) {
    const struct colour_row row = {coef_from_float(r), coef_from_float(g), coef_from_float(b), 0};
    return row;
}

CODEC_FN struct colour_row colour_row_for(bool reversible, uint32_t component) {
    if (component == 0)
        return reversible ? rct_row(1, 2, 1, 2) : ict_row(0.299F, 0.587F, 0.114F);
    if (component == 1)
        return reversible ? rct_row(0, -1, 1, 0) : ict_row(-0.168736F, -0.331264F, 0.5F);
    return reversible ? rct_row(1, -1, 0, 0) : ict_row(0.5F, -0.418688F, -0.081312F);
}

/* Applies a row to a pixel's three values, which come from sample_to_coef(). */
CODEC_FN coef colour_transform(bool reversible, struct colour_row row, coef r, coef g, coef b) {
    if (reversible)
        return (row.r * r + row.g * g + row.b * b) >> row.shift;
    const float two =
        fmaf(coef_to_float(row.g), coef_to_float(g), coef_to_float(row.r) * coef_to_float(r));
    return coef_from_float(fmaf(coef_to_float(row.b), coef_to_float(b), two));
}
