/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where a JPEG 2000 code-stream starts and ends by following its lengths (T.800, Annex A).
 * The bytes may be anybody's, and damaged. What the headers mean is left to headers.h. */
#pragma once

#include "common/codec/markers.h"

/* It takes this many bytes to recognise a code-stream: SOC, and SIZ up to its first component. */
#define START_SIZE 42

struct component_size {
    uint32_t depth, dx, dy;
    bool is_signed;
};

/* It points into the bytes that were scanned. Places and sizes are in bytes from SOC. */
struct code_stream {
    const uint8_t *data;
    size_t size;        /* This includes EOC. */
    size_t first_part;  /* The first SOT is here. */
    size_t header_size; /* This includes the first SOD; RFC 9828 calls it the extended header. */
    uint32_t x0, y0, x1, y1; /* These are the picture's edges on the reference grid. */
    uint32_t components;
    bool ht;

    /* These are for a code-stream that is not whole. */
    const char *fault; /* This is a constant text, such as "an SOT has the wrong length". */
    size_t resume;     /* No other code-stream starts before this place, which is at least 1. */
    bool end_erased;   /* Zeros or 0xFF stand where EOC is due, as after a lost sector. */
};

enum scan { SCAN_WHOLE, SCAN_INCOMPLETE, SCAN_DAMAGED };

/* Gives the first place where a code-stream starts, or `size` if there is none. */
size_t stream_find(const uint8_t *data, size_t size);

/* Follows the code-stream that starts at `data`. One of more than `limit` bytes counts as damaged,
 * as soon as a length says so. The coded data of a whole one is read only in a tile-part of
 * unstated length. */
enum scan stream_scan(struct code_stream *stream, const uint8_t *data, size_t size, size_t limit);

/* Reads one component's entry in the SIZ of a whole code-stream. */
struct component_size stream_component(const struct code_stream *stream, uint32_t index);

bool all_zeros(const uint8_t *data, size_t size);
