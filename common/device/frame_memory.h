/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A caller's frame, checked and reduced to the bytes that the encoder reads and writes. */
#pragma once

#include "common/encode/settings.h"

/* Every packing repeats after this many pixels: v210's 6, times 2 for its chroma. A frame's left
 * edge is moved to within this of the picture, so that only the picture need be copied. */
#define INPUT_PERIOD 12

/* `rows` rows of `bytes` bytes. The first starts `x` bytes into row `y` of the caller's plane. */
struct input_plane {
    const void *base;
    ptrdiff_t stride; /* of the caller's plane */
    size_t x, y;
    uint32_t row_step; /* 2 for a field */
    uint32_t bytes, rows;
};

struct input {
    htj2k_memory memory;
    void *cuda_stream;
    uint32_t left; /* under INPUT_PERIOD */
    uint32_t plane_count;
    struct input_plane planes[HTJ2K_MAX_PLANES];
};

struct output {
    bool in_cuda;
    uint8_t *data;
    uint32_t capacity;
    uint64_t *size; /* or NULL */
};

/* A frame of a job. */
struct picture {
    struct input input;
    struct output output;
    struct outcome outcome;
};

bool input_from_frame(struct input *input, const struct settings *settings,
                      const htj2k_frame *frame, htj2k_error *error);
bool output_from_frame(struct output *output, const htj2k_frame *frame, htj2k_error *error);

/* Not for a CUDA array. */
struct plane input_in_place(const struct input_plane *plane);
