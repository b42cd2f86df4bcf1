/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where a JPEG 2000 code-stream starts and ends, and reads its main header (T.800, Annex A).
 * The bytes may be anybody's, and damaged. */
#pragma once

#include "common/codec/markers.h"

/* SOC, and SIZ up to its first component: what it takes to recognise a code-stream. */
#define START_SIZE 42

/* COD's fields, as offsets from Scod. */
enum {
    STYLE_FLAGS = 0,
    STYLE_ORDER = 1,
    STYLE_LAYERS = 2,
    STYLE_COLOUR_TRANSFORM = 4,
    STYLE_LEVELS = 5,
    STYLE_BLOCK_WIDTH = 6,
    STYLE_BLOCK_HEIGHT = 7,
    STYLE_BLOCKS = 8,
    STYLE_WAVELET = 9,
    STYLE_PRECINCTS = 10,
};

struct component_size {
    uint32_t depth, dx, dy;
    bool is_signed;
};

/* Points into the bytes that were scanned. */
struct code_stream {
    const uint8_t *data;
    size_t size;        /* from SOC to EOC */
    size_t first_part;  /* where the first SOT is */
    size_t header_size; /* from SOC to the first SOD, which RFC 9828 calls the extended header */
    uint32_t x0, y0, x1, y1;
    uint32_t components;
    const uint8_t *style; /* COD's parameters, from Scod on */
    bool ht, one_tile;
    bool irregular; /* COD and the packets' own headers do not tell how the packets lie */

    const char *fault; /* why it is not whole */
    size_t resume;     /* then no other code-stream starts before this */
};

enum scan { SCAN_WHOLE, SCAN_INCOMPLETE, SCAN_DAMAGED };

/* The first place where a code-stream starts, or `size`. */
size_t stream_find(const uint8_t *data, size_t size);

/* Follows the code-stream that starts at `data`. One of more than `limit` bytes counts as damaged,
 * as soon as a length says so. */
enum scan stream_scan(struct code_stream *stream, const uint8_t *data, size_t size, size_t limit);

struct component_size stream_component(const struct code_stream *stream, uint32_t index);

bool all_zeros(const uint8_t *data, size_t size);
