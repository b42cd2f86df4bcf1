/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The planes of a caller's frame, checked and reduced to the bytes that hold the picture. An
 * encoder reads those bytes, and a decoder writes them. */
#pragma once

#include "common/codec/formats.h"

/* Every packing repeats after this many pixels: v210's 6, times 2 for its chroma. A frame's left
 * edge is moved to within this of the picture, so that only the picture need be copied. */
#define PACKING_PERIOD 12

struct picture_shape {
    const struct format *format;
    uint32_t width, height;
    uint32_t components; /* These are the format's first so many. */
    bool stacked;        /* The frame's first plane holds all of the format's, one under another. */
};

/* The picture has `rows` rows of `bytes` bytes in this plane. The first starts `x` bytes into the
 * plane's row `y`. */
struct caller_plane {
    const void *base; /* For a CUDA array, this is its handle. */
    ptrdiff_t stride;
    size_t x, y;
    uint32_t row_step; /* It is 2 for a field, and otherwise 1. */
    uint32_t bytes, rows;
};

struct caller_planes {
    htj2k_memory memory;
    void *cuda_stream;
    uint32_t left; /* The pixels before the picture in each row are fewer than PACKING_PERIOD. */
    uint32_t plane_count;
    struct caller_plane planes[HTJ2K_MAX_PLANES];
};

/* Rows at an address, in whichever memory. */
struct plane_rows {
    uint8_t *first;
    int32_t stride;
    uint32_t count;
};

/* Finds the picture in a frame, which has this release's size. The fields for the frame's output
 * are not read, so a decoder may describe its own planes in an htj2k_frame. */
bool caller_planes_find(struct caller_planes *planes, const struct picture_shape *shape,
                        const htj2k_frame *frame, htj2k_error *error);

/* Does the same for a frame that has no planes yet: each `base` and `stride` is left zero. */
bool caller_planes_measure(struct caller_planes *planes, const struct picture_shape *shape,
                           const htj2k_frame *frame, htj2k_error *error);

/* Gives the picture's rows. The plane must not be a CUDA array. */
struct plane_rows caller_plane_rows(const struct caller_plane *plane);
