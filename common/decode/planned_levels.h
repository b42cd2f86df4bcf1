/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The wavelet levels of a plan: what each must lift for the samples that are wanted, in which sweep
 * it runs, and where its bands lie in memory. */
#pragma once

#include "common/codec/wavelet_kernel.h"
#include "common/decode/math/decode_tasks.h"
#include "common/syntax/coding.h"

#define MOST_SWEEPS (SWEEP_INNER + 2 * MAX_STREAM_LEVELS)

/* A picture's memory is in three regions. Places within them count samples. */
enum region {
    REGION_COARSE, /* Holds bands from blocks, with room to be wide. */
    REGION_FINE,   /* Holds the last levels' high bands, which are all narrow or all wide. */
    REGION_SPARE,  /* Holds the LL bands that levels make for each other. */
    REGIONS
};

/* It becomes a struct level_task. Its rectangles are in the coordinates of its resolution. */
struct planned_level {
    struct rect result; /* This is written. */
    struct rect
        lifted; /* This adds what lies within the wavelet's reach, as far as the tile goes. */
    uint32_t left, top; /* Its bands' memory starts at this column and row. */
    uint32_t tile;
    uint32_t kernel; /* A general level has this one of the plan's. */
    uint16_t component;
    uint8_t resolution;
    uint8_t sweep;
    uint8_t split;
    bool leads_colour, follows_colour; /* The first of a colour transform's three leads. */
    uint32_t pitch, band_size;
    /* LL lies in REGION_COARSE if blocks fill it, and otherwise in REGION_SPARE. The other bands
     * lie one after another. */
    enum region low_region, high_region;
    uint64_t low, high;
};

static inline bool level_is_general(const struct planned_level *level) {
    return sweep_kind_of(level->sweep) == SWEEP_GENERAL;
}

/* A place in a level's bands, from the column and row that it has in its band's own coordinates. It
 * is negative for a place before the bands' memory. */
int64_t place_in_band(const struct planned_level *level, uint32_t x, uint32_t y);

static inline bool has_colour_transform(const struct tile_coding *coding) {
    return coding->colour_transform && coding->components.count >= 3;
}

/* What the levels of one tile-component are planned from. */
struct level_source {
    uint32_t tile, component, reduce;
    struct rect tile_rect; /* This is on the reference grid. */
    const struct tile_coding *coding;
    struct rect wanted; /* These are the component's samples, which may lie in other tiles too. */
    uint32_t kernel, reach;
    /* These three are the most that any of the tile's components has, so that the three of a colour
     * transform lay their bands out alike. */
    uint32_t most_reach, block_width_log2, block_height_log2;
};

/* Whether the level that makes a resolution needs the general passes. */
bool needs_general_level(const struct component_coding *coding, uint32_t resolution);

uint32_t count_levels(const struct level_source *source);

/* Fills in so many levels, in their order of running, and adds their bands to the regions. */
void plan_levels(struct planned_level *levels, const struct level_source *source,
                 uint64_t region_sizes[REGIONS]);
