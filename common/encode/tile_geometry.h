/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where tiles, resolutions, bands and precincts lie, and the order of packets (B.3 to B.6, B.12).
 */
#pragma once

#include "common/codec/lifting.h"
#include "common/encode/settings.h"

struct rect {
    uint32_t x0, y0, x1, y1;
};

static inline bool rect_empty(struct rect rect) {
    return rect.x0 >= rect.x1 || rect.y0 >= rect.y1;
}

/* A tile-component after `level` wavelet levels: its LL band, or itself at level 0. */
struct rect encoder_tile_rect(const struct settings *settings, uint32_t tile, uint32_t component,
                              uint32_t level);

/* One of the four bands that a wavelet level makes of `input`. */
struct rect encoder_band_rect(struct rect input, enum orientation orientation);

/* The cells of 2^x_log2 by 2^y_log2 samples that `rect` touches, and the part of it in one cell. */
struct rect cells_of(struct rect rect, uint32_t x_log2, uint32_t y_log2);
struct rect clip_to_cell(struct rect rect, uint32_t x, uint32_t y, uint32_t x_log2,
                         uint32_t y_log2);

static inline uint32_t rect_area(struct rect rect) {
    return (rect.x1 - rect.x0) * (rect.y1 - rect.y0);
}

struct precinct {
    uint64_t order; /* sorts a tile's precincts into the progression order */
    uint16_t x, y;  /* its cell in the resolution */
    uint8_t component, resolution;
};

/* Counts a tile's precincts and, unless `list` is NULL, lists them in the progression order. */
uint64_t tile_precincts(const struct settings *settings, uint32_t tile, struct precinct *list);
