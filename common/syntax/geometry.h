/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where tiles, resolutions, bands, precincts and code-blocks lie (B.2 to B.7), and the order in
 * which a progression meets the precincts (B.12). Every value that a header can hold is safe to
 * pass. */
#pragma once

#include "common/codec/bands.h"

/* The standard's limits. The encoder's own are lower. */
#define MAX_STREAM_LEVELS 32
#define MAX_STREAM_COMPONENTS 16384

/* The columns from x0 up to x1, and the rows from y0 up to y1. */
struct rect {
    uint32_t x0, y0, x1, y1;
};

static inline bool rect_empty(struct rect rect) {
    return rect.x0 >= rect.x1 || rect.y0 >= rect.y1;
}

static inline uint64_t rect_area(struct rect rect) {
    return rect_empty(rect) ? 0 : (uint64_t)(rect.x1 - rect.x0) * (rect.y1 - rect.y0);
}

/* It is all zeros if the two have nothing in common. */
struct rect rect_overlap(struct rect a, struct rect b);

/* The reference grid, on which the picture and its tiles lie. A component has a sample at every
 * multiple of its subsampling. */
struct canvas {
    struct rect picture;
    uint32_t tile_x0, tile_y0, tile_width, tile_height;
};

uint32_t tiles_across(const struct canvas *canvas);
uint32_t tiles_down(const struct canvas *canvas);

/* The part of the picture that a tile covers, on the reference grid. */
struct rect tile_rect(const struct canvas *canvas, uint32_t tile);

/* The samples that a component has in a part of the reference grid. */
struct rect subsampled_rect(struct rect rect, uint32_t dx, uint32_t dy);

/* The LL band that so many wavelet levels leave of `rect`. */
struct rect reduced_rect(struct rect rect, uint32_t levels);

/* One of the four bands that one wavelet level makes of `input`. */
struct rect band_rect(struct rect input, enum orientation orientation);

/* The same, for a level that may halve only one side, or neither. */
struct rect split_rect(struct rect input, enum split split, enum orientation orientation);

/* How one component of a tile is divided. Resolution 0 is the last LL band, and each further one
 * adds the other bands of a wavelet level. */
struct partition {
    uint8_t dx, dy; /* These are the subsampling. */
    uint8_t levels;
    uint8_t block_width_log2, block_height_log2;
    /* Bit n is set if level n + 1 leaves that side as it is. All tiles agree on these. */
    uint32_t levels_keeping_width, levels_keeping_height;
    /* By resolution. A side that the resolution's level halves has no 0 here. */
    uint8_t precinct_width_log2[MAX_STREAM_LEVELS + 1], precinct_height_log2[MAX_STREAM_LEVELS + 1];
};

/* The level that makes a resolution's bands has this split. Resolution 0 has SPLIT_NONE. */
enum split resolution_split(const struct partition *partition, uint32_t resolution);

/* The distances between a component's samples on the reference grid. */
struct spacing {
    uint64_t x, y;
};

/* Gives those in the LL band that so many of the component's levels leave. */
struct spacing spacing_after(const struct partition *partition, uint32_t levels);

/* Gives that band's samples in a part of the reference grid. */
struct rect samples_after(struct rect rect, const struct partition *partition, uint32_t levels);

/* A tile's samples in one resolution of a component. */
struct rect resolution_rect(struct rect tile, const struct partition *partition,
                            uint32_t resolution);

/* One area of one resolution. Each quality layer has a packet for it. */
struct precinct {
    uint32_t column, row; /* They count from the resolution's origin, even outside the tile. */
    uint32_t x, y;        /* A progression meets it here, on the reference grid. */
    uint32_t number;      /* It counts the tile-component's, from the lowest resolution up. */
    uint16_t component;
    uint8_t resolution;
    uint8_t split; /* This is its resolution's. */
};

/* Counts the precincts of a tile's component; or gives more than UINT32_MAX, if they are more. */
uint64_t count_precincts(struct rect tile, const struct partition *partition);

/* Lists them in the order of their numbers, and gives the place after the last. */
struct precinct *list_precincts(struct rect tile, const struct partition *partition,
                                uint32_t component, struct precinct *list);

/* The letters stand for layer, resolution, component and position, from the slowest to change. The
 * values are those of COD. */
enum progression {
    PROGRESSION_LRCP,
    PROGRESSION_RLCP,
    PROGRESSION_RPCL,
    PROGRESSION_PCRL,
    PROGRESSION_CPRL
};

/* Compares two precincts of a tile, as qsort() does, by their order within one layer. */
int compare_precincts(const struct precinct *a, const struct precinct *b,
                      enum progression progression);

void sort_precincts(struct precinct *list, size_t count, enum progression progression);

/* The code-blocks that a precinct has in one band. */
struct precinct_band {
    struct rect band;    /* This is the whole of the tile's band. */
    struct rect samples; /* This is the precinct's part of it. */
    struct rect blocks;  /* These are their columns and rows, or all 0 if there are none. */
    uint32_t block_width_log2, block_height_log2;
};

/* A precinct of resolution 0 has only LL. Any other has those of HL, LH and HH that its level
 * makes, in that order. */
static inline uint32_t precinct_band_count(const struct precinct *precinct) {
    return precinct->resolution ? high_band_count(precinct->split) : 1;
}

static inline enum orientation precinct_orientation(const struct precinct *precinct,
                                                    uint32_t index) {
    /* Any other split has the number of its one band. */
    return (enum orientation)(precinct->split == SPLIT_BOTH ? BAND_HL + index : precinct->split);
}

/* The orientation is BAND_LL for resolution 0, and one of the others above that. */
struct precinct_band precinct_band(struct rect tile, const struct partition *partition,
                                   const struct precinct *precinct, enum orientation orientation);

/* The samples of the block in one of the columns and rows of `band->blocks`. */
struct rect block_rect(const struct precinct_band *band, uint32_t column, uint32_t row);
