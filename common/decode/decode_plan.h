/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is the same for all code-streams of one shape: their packets' order, their wavelet levels
 * and blocks, and where each band lies in memory. Steps are no part of a plan, so the frames of a
 * stream under rate control share one. */
#pragma once

#include "common/decode/components.h"
#include "common/decode/math/decode_tasks.h"
#include "common/syntax/packet_order.h"

#define MOST_SWEEPS (SWEEP_INNER + MAX_STREAM_LEVELS)

/* A picture's memory is in three regions. Places within them count samples. */
enum region {
    REGION_COARSE, /* Holds bands from blocks, with room to be wide. */
    REGION_FINE,   /* Holds the last levels' high bands, which are all narrow or all wide. */
    REGION_SPARE,  /* Holds the LL bands that levels make for each other. */
    REGIONS
};

/* It becomes a struct level_task. */
struct planned_level {
    struct rect rect; /* Its result lies here, in the coordinates of its resolution. */
    uint32_t tile;
    uint16_t component;
    uint8_t resolution;
    uint8_t sweep;
    bool leads_colour, follows_colour; /* The first of a colour transform's three leads. */
    uint32_t pitch, band_size;
    /* LL lies in REGION_COARSE if blocks fill it, and otherwise in REGION_SPARE. The other bands
     * lie one after another. */
    enum region low_region, high_region;
    uint64_t low, high;
};

/* The column and row that a level is moved to the origin from. */
static inline uint32_t level_left(const struct planned_level *level) {
    return level->rect.x0 / LEVEL_ALIGN * LEVEL_ALIGN;
}

static inline uint32_t level_top(const struct planned_level *level) {
    return level->rect.y0 / 2 * 2;
}

/* A place in a level's bands, from the column and row that it has in its band's own coordinates. It
 * is negative for a place before the bands' memory. */
int64_t place_in_band(const struct planned_level *level, uint32_t x, uint32_t y);

struct planned_block {
    uint32_t level;
    uint32_t first; /* Its first sample has this place in its band. */
    uint16_t width, height;
    uint8_t band;
};

#define BLOCK_LEFT_OUT UINT32_MAX

struct planned_component {
    htj2k_component_info info;
    uint32_t x0, y0; /* Its first sample lies here. */
};

struct decode_plan {
    struct packet_order order;
    ARRAY_OF(struct planned_component) components;
    bool rgb;                              /* Some tile has a colour transform. */
    ARRAY_OF(struct planned_level) levels; /* They go by tile, component, and order of running. */
    ARRAY_OF(struct planned_block) blocks;
    ARRAY_OF(uint32_t) block_by_number; /* It maps the order's numbers, some to BLOCK_LEFT_OUT. */
    ARRAY_OF(uint32_t) end_packets;     /* Each tile needs its packets up to this one. */
    uint64_t region_sizes[REGIONS];
    uint64_t samples; /* This counts all components. */
    uint32_t widest_block;
};

/* The plan must start as zeros. decode_plan_free() is due whether this succeeds or not. */
bool decode_plan_build(struct decode_plan *plan, struct headers *headers, uint32_t reduce,
                       struct packet_limits limits, htj2k_error *error);

void decode_plan_free(struct decode_plan *plan);
