/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Steps through the marker segments of a main header or of a tile-part's header (A.1). */
#pragma once

#include "common/codec/markers.h"

/* A marker, and the parameters that follow its length. */
struct marker_segment {
    uint32_t marker, size;
    const uint8_t *body;
};

/* The bytes that are left of a header. */
struct segment_walk {
    const uint8_t *at, *end;
};

/* Gives the next segment. False at a marker that ends a header, such as SOT or SOD, and wherever no
 * whole segment follows; `walk->at` then stays there. */
static inline bool next_segment(struct segment_walk *walk, struct marker_segment *segment) {
    while (walk->end - walk->at >= MARKER_SIZE + 2) {
        const uint32_t marker = big_16(walk->at), length = big_16(walk->at + MARKER_SIZE);
        if (marker < FIRST_MARKER || marker == MARKER_SOC || marker >= MARKER_SOT)
            return false;
        if (marker < FIRST_SEGMENT) {
            walk->at += MARKER_SIZE;
            continue;
        }
        if (length < 2 || length > (size_t)(walk->end - walk->at) - MARKER_SIZE)
            return false;
        *segment = (struct marker_segment){marker, length - 2, walk->at + MARKER_SIZE + 2};
        walk->at += MARKER_SIZE + length;
        return true;
    }
    return false;
}

static inline bool walk_is_at(const struct segment_walk *walk, enum marker marker) {
    return walk->end - walk->at >= MARKER_SIZE && big_16(walk->at) == marker;
}
