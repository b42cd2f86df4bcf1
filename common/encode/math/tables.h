/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that the stages work from: the plan (fixed when an encoder opens), a frame's parameters,
 * and a frame's working memory. Tiles are rows in these tables, not a loop around the stages.
 *
 * A tile-component is split by the wavelet into bands, and each band into code-blocks. A precinct
 * is one area of a resolution's bands; with one quality layer, each precinct is one packet (B.6).
 */
#pragma once

#include "common/codec/lifting.h"
#include "common/codec/pixels.h"
#include "common/encode/math/quad.h"

#define MAX_LEVELS 9
#define MAX_BANDS (1 + 3 * MAX_LEVELS)
#define MAX_STEPS (MAX_COMPONENTS * MAX_BANDS)
#define MAX_MAIN_HEADER 352 /* SOC, SIZ, CAP, COD, QCD and three QCC, at MAX_LEVELS */

#define MAX_BLOCK_SIDE 1024
#define MAX_BLOCK_SAMPLES 4096

/* Bands are numbered in code-stream order: LL, then HL, LH and HH from the deepest level up. */
CODEC_FN enum orientation band_orientation(uint32_t band) {
    return band ? (enum orientation)((band - 1) % 3 + 1) : BAND_LL;
}

/* Transforms write whole groups of this many input columns, so that rows of bands stay aligned. */
#define TRANSFORM_ALIGN 8

/* An array in work.coefs, addressed in its own coordinates. `origin` is where (0, 0) would be,
 * modulo 2^32. */
struct area {
    uint32_t origin, pitch;
};

CODEC_FN uint32_t area_index(struct area area, uint32_t x, uint32_t y) {
    return area.origin + y * area.pitch + x;
}

/* One wavelet level of one tile-component. With no levels, `bands` is `source`. */
struct transform {
    int32_t x0, y0, x1, y1; /* the input's extent */
    uint32_t component;
    struct area
        source;        /* the previous level's LL, or the component's plane if the plan has those */
    struct area bands; /* LL; then HL, LH and HH, each `band_size` further on */
    uint32_t band_size;
};

/* The part of a transform that a warp or a thread does. It starts at even coordinates. */
struct strip {
    uint32_t transform;
    int32_t x, y;
};

struct block {
    uint32_t samples, pitch; /* in work.coefs */
    uint16_t width, height;
    uint16_t step; /* index into frame_params' arrays: component * MAX_BANDS + band */
    uint16_t slot_size;
    uint32_t slot; /* its bytes in work.slots, in units of SLOT_UNIT */
    uint32_t grid;
    uint32_t symbols; /* where a GPU keeps a classic block's, in units of SYMBOL_UNIT */
};

#define SLOT_UNIT 16

/* The blocks of one band of a precinct, in raster order, and their tag tree (B.10.2). */
struct block_grid {
    uint32_t first_block, width, height;
    uint32_t first_node; /* in work.nodes */
    uint32_t packet;
};

struct packet {
    uint32_t first_block, end_block;
    uint32_t slot; /* where its header is built, in units of SLOT_UNIT */
    uint32_t part;
    uint32_t number; /* within its tile */
};

struct tile_part {
    uint32_t first_packet, end_packet;
    uint16_t tile;
    uint8_t index, count; /* among its tile's parts */
};

#define MQ_STATES 47

/* For the classic coder; see columns.h and mq.h. */
struct classic_tables {
    /* Each state twice, for each likely decision. An entry has that decision in bit 0, the entries
     * that follow it and the other decision from bits 1 and 8, and Qe from bit 16. */
    uint32_t states[2 * MQ_STATES];
    /* Symbols with a decision of 0, by orientation and by a sample's nine bits of window. */
    uint8_t zero[4][512];
    /* Those of a positive sign, by whether the four nearest are significant, and negative. */
    uint8_t sign[256];
};

/* Packets are in code-stream order, and blocks in packet order. */
struct plan {
    enum packing packing;
    struct component component[MAX_COMPONENTS];
    uint32_t components;
    bool reversible, colour_transform;
    bool classic, best_effort;
    bool sop, eph, plt, tlm;
    uint32_t levels;
    uint32_t block_width;
    uint32_t level_transforms[MAX_LEVELS + 1]; /* level n's are [n] up to [n + 1], from n = 0 */

    struct vlc_tables *vlc; /* only one coder's tables are filled in */
    struct classic_tables *classic_tables;
    struct transform *transforms;
    struct block *blocks;
    struct block_grid *grids;
    struct packet *packets;
    struct tile_part *parts;
    uint32_t transform_count, block_count, grid_count, packet_count, part_count;

    uint32_t plane_coefs; /* the planes come first in work.coefs; 0 if they are never stored */
    uint32_t coef_count, node_count, slot_units, symbol_units;
    uint32_t max_size;
};

struct plane {
    const uint8_t *data; /* the picture's first row */
    int32_t stride;
    uint32_t rows; /* a field may have fewer than its components */
};

CODEC_FN const uint8_t *plane_row(struct plane plane, uint32_t y) {
    return plane.data + (ptrdiff_t)(int32_t)min_u32(y, plane.rows - 1) * plane.stride;
}

struct step {
    uint16_t code;       /* as QCD holds it: an exponent over an 11-bit mantissa */
    uint16_t bit_planes; /* Mb (E.1) */
    float reciprocal;
};

/* At a scale s from 1 up, a band's step is (finest + (s - 1) * unit) * range. Once the first
 * factor comes to `coarsest`, it stays there and the band is all zeros. */
struct step_rule {
    float finest, unit, coarsest, range;
    uint32_t header_offset; /* of its code in the main header; 0 if another band's stands for it */
};

/* All 0 without rate control. */
struct budget {
    uint32_t bytes;       /* for the code-stream before any padding */
    uint32_t empty;       /* what it takes with every block empty */
    uint32_t padded_size; /* or 0 */
    uint32_t ceiling;     /* a scale of 1 comes first, and stands if it fits */
};

/* How blocks are coded this time; see rounds.h. All 0 without rate control. */
struct round {
    int32_t level;
    float trim, trim_before;
    uint32_t same_scale; /* as in the round before */
    uint32_t settled;    /* the round before was the last */
};

/* What the host learns of a frame. */
struct outcome {
    uint32_t size;
    uint32_t bad_block;  /* 1 + a block that was left empty for having too many bit-planes; or 0 */
    uint32_t full_block; /* 1 + a reversible classic block that outgrew its slot; or 0 */
};

/* What changes from frame to frame. Rate control changes the round, the steps and the header. */
struct frame_params {
    struct plane planes[MAX_COMPONENTS];
    uint8_t *output;       /* written only if the code-stream fits it */
    uint64_t *output_size; /* or NULL */
    struct outcome *outcome;
    uint32_t capacity;
    uint32_t left; /* pixels to skip in each row */
    struct budget budget;
    struct round round;
    struct step_rule rules[MAX_STEPS];
    struct step steps[MAX_STEPS];
    uint32_t header_size;
    uint8_t header[MAX_MAIN_HEADER];
};

#define SURVEY_OCTAVE_LOG2 3
#define SURVEY_BINS (32 << SURVEY_OCTAVE_LOG2)

/* See survey.h. */
struct survey {
    uint32_t quads[SURVEY_BINS];
    float bytes[SURVEY_BINS + 1]; /* the estimate at the start of each bin */
};

/* A round, and the size that it came to. */
struct attempt {
    int32_t level;
    float trim;
    uint32_t size;
};

struct search {
    struct attempt over, under; /* the nearest on each side of the budget; a size of 0 if none */
    struct attempt before;      /* the one that the last round displaced */
    struct attempt best;        /* the largest that fits */
    uint32_t rounds;
    int32_t reach;   /* the most that trimming may stand in for, in levels */
    bool fitted;     /* the last round did */
    uint32_t stalls; /* rounds in a row that fell on the same side of a closed bracket */
};

#define RANKS 256

/* See truncation.h. */
struct truncation {
    uint32_t bytes[RANKS];     /* what the passes of each rank cost */
    uint32_t allowance;        /* what the round may spend */
    uint32_t least_rank, left; /* that it keeps whole, and what is still unspent */
    uint32_t best_allowance, best_size;
    uint32_t rounds;
};

/* A block's segment lies in its slot in two pieces; see segment.h. Both are 0 if it is empty. A
 * classic block has only a head. */
struct coded_block {
    uint16_t head, tail;
    uint16_t symbols;                   /* MEL symbols waiting to be coded; 0 once they are */
    uint16_t tail_bits;                 /* bits used in the VLC stream's last byte; 0 if all */
    uint32_t offset;                    /* in its packet's body */
    uint8_t planes, passes, all_passes; /* a classic block's; `passes` are those that it keeps */
};

CODEC_FN struct coded_block empty_block(void) {
    const struct coded_block empty = {0, 0, 0, 0, 0, 0, 0, 0};
    return empty;
}

CODEC_FN uint32_t segment_size(struct coded_block coded) {
    return coded.head + coded.tail;
}

struct coded_packet {
    uint32_t header, body;
    uint32_t bytes_before, plt_before; /* sums over all earlier packets */
};

struct work {
    struct frame_params *params;
    struct survey *survey;
    struct search *search;
    struct truncation *truncation;
    coef *coefs;
    uint8_t *slots;
    struct coded_block *blocks;
    uint32_t *nodes;
    struct coded_packet *packets; /* one more than the plan has: the last holds the totals */
};

/* Each array may hold several frames, one after another. */
CODEC_FN struct work work_of_frame(const struct plan *plan, const struct work *first,
                                   size_t frame) {
    const struct work work = {first->params + frame,
                              first->survey + frame,
                              first->search + frame,
                              first->truncation + frame,
                              first->coefs + frame * plan->coef_count,
                              first->slots + frame * plan->slot_units * SLOT_UNIT,
                              first->blocks + frame * plan->block_count,
                              first->nodes + frame * plan->node_count,
                              first->packets + frame * (plan->packet_count + 1)};
    return work;
}

CODEC_FN uint8_t *slot_at(const struct work *work, uint32_t slot) {
    return work->slots + (size_t)slot * SLOT_UNIT;
}
