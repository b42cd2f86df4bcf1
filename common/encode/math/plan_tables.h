/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plan: the tables that the stages work from, which are fixed when an encoder opens. Tiles are
 * rows in these tables, not a loop around the stages.
 *
 * A tile-component is split by the wavelet into bands, and each band into code-blocks. A precinct
 * is one area of a resolution's bands; with one quality layer, each precinct is one packet (B.6).
 */
#pragma once

#include "common/codec/bands.h"
#include "common/encode/encode_limits.h"

/* Transforms write whole groups of this many input columns, so that rows of bands stay aligned. */
#define TRANSFORM_ALIGN 8

/* An area is an array in work.coefs that is addressed in its own coordinates. `origin` is where
 * (0, 0) would be, modulo 2^32. */
struct area {
    uint32_t origin, pitch;
};

CODEC_FN uint32_t area_index(struct area area, uint32_t x, uint32_t y) {
    return area.origin + y * area.pitch + x;
}

/* A transform is one wavelet level of one tile-component. With no levels, `low` is `source`. */
struct transform {
    int32_t x0, y0, x1, y1; /* This is the input's extent. */
    uint32_t component;     /* This is under MAX_COMPONENTS; see `further`. */
    /* The input is the previous level's LL, or the component's plane if the plan stores planes. */
    struct area source;
    /* These are LL and HL, which have one shape. LH and HH follow HL, each `band_size` further. */
    struct area low, details;
    uint32_t band_size;
    /* The components after the fourth share its layout and its steps. This one is so many past it.
     */
    uint32_t further;
};

CODEC_FN uint32_t component_number(const struct transform *t) {
    return t->component + t->further;
}

CODEC_FN struct area band_area(const struct transform *t, enum orientation orientation) {
    const struct area detail = {t->details.origin + (orientation - BAND_HL) * t->band_size,
                                t->details.pitch};
    return orientation == BAND_LL ? t->low : detail;
}

/* A strip is the part of a transform that a warp or a thread does. It starts at even coordinates.
 */
struct strip {
    uint32_t transform;
    int32_t x, y;
};

/* A slot is the room in work.slots for a block's bytes or a packet's header. Slots are placed in
 * units of so many bytes. */
#define SLOT_UNIT 16

struct block {
    uint32_t samples, pitch; /* These place it in work.coefs. */
    uint16_t width, height;
    uint16_t step; /* transform.component * MAX_BANDS + band indexes frame_params.steps. */
    uint16_t slot_size;
    uint32_t slot;
    uint32_t block_grid; /* This indexes plan.block_grids. */
};

/* A precinct's blocks in one band form a grid, in raster order, with a tag tree (B.10.2). */
struct block_grid {
    uint32_t first_block, width, height;
    uint32_t first_node; /* The tree starts here in work.nodes. */
    uint32_t packet;
};

struct packet {
    uint32_t first_block, end_block;
    uint32_t slot; /* The header is built here. */
    uint32_t part;
    uint32_t number;    /* Packets are numbered within their tile. */
    uint32_t component; /* This is its number, even past the fourth. */
};

struct tile_part {
    uint32_t first_packet, end_packet;
    uint16_t tile;
    uint8_t index, count; /* Parts are counted within their tile. */
};

/* A probe is a piece of a row in one of the coarsest bands; see recognition.h. A frame uses one of
 * each probe's sites. */
#define PROBES 32
#define SITES_OF_PROBE 8
#define PROBE_LENGTH 32
#define PROBED_BANDS 7

struct probe_site {
    uint32_t samples, pitch; /* The pitch is 0 if the block has no row below. */
    uint16_t step;
    uint8_t last_column;
    bool finest; /* With one or two levels, a probe may be in one of the finest bands. */
};

/* Packets are in code-stream order, and blocks in packet order. */
struct plan {
    enum packing packing;
    struct component component[MAX_COMPONENTS];
    uint32_t components;
    /* Each component after the fourth lies so many rows and bytes past the one before. */
    uint32_t further_rows, further_bytes;
    bool is_signed;
    bool unpacks_apart; /* The first wavelet level cannot read these samples itself. */
    bool reversible, colour_transform;
    bool classic, best_effort;
    bool sop, eph, plt, tlm;
    uint32_t levels;
    uint32_t block_width;
    /* The transforms of level n run from entry n - 1 up to entry n. */
    uint32_t level_transforms[MAX_LEVELS + 1];

    /* Only the tables of the block coder in use are filled in. */
    struct vlc_tables *vlc;
    struct classic_tables *classic_tables;
    struct transform *transforms;
    struct block *blocks;
    struct block_grid *block_grids;
    struct packet *packets;
    struct tile_part *parts;
    struct probe_site *sites; /* Site s of probe p is entry s * PROBES + p. */
    uint32_t transform_count, block_count, block_grid_count, packet_count, part_count;

    /* Of a frame's `coef_count`, stored planes take the first `plane_coefs`, and the bands that are
     * coded go on to `band_coefs`. The rest holds the other LL bands, and later the slots. */
    uint32_t plane_coefs, band_coefs, coef_count;
    uint32_t node_count, slot_units, symbol_units;
    uint32_t max_size;
};
