/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is the same for all code-streams of one shape, and for one part of their pictures: their
 * packets' order, their wavelet levels and blocks, and where each band lies in memory. Steps are no
 * part of a plan, so the frames of a stream under rate control share one. */
#pragma once

#include "common/decode/components.h"
#include "common/decode/picture_part.h"
#include "common/decode/planned_levels.h"

struct planned_block {
    uint32_t level;
    uint32_t first; /* Its first sample has this place in its band. */
    uint16_t width, height;
    uint8_t band;
};

#define BLOCK_LEFT_OUT UINT32_MAX

struct planned_component {
    htj2k_component_info info; /* It has the size of the wanted part. */
    uint32_t x0, y0;           /* Its first sample lies here. */
};

struct decode_plan {
    struct packet_order order;
    ARRAY_OF(struct planned_component) components;
    bool rgb;                                /* Some tile has a colour transform. */
    ARRAY_OF(struct planned_level) levels;   /* They go by tile, component, and order of running. */
    ARRAY_OF(struct wavelet_kernel) kernels; /* Only general levels have any. */
    ARRAY_OF(struct planned_block) blocks;
    ARRAY_OF(uint32_t) block_by_number; /* It maps the order's numbers, some to BLOCK_LEFT_OUT. */
    ARRAY_OF(uint32_t) end_packets;     /* Each tile needs its packets up to this one. */
    uint64_t region_sizes[REGIONS];
    uint64_t samples; /* This counts all components. */
    uint32_t widest_block;
};

/* The plan must start as zeros, and the part must have passed check_part(). decode_plan_free() is
 * due whether this succeeds or not. */
bool decode_plan_build(struct decode_plan *plan, struct headers *headers, struct picture_part part,
                       struct packet_limits limits, htj2k_error *error);

void decode_plan_free(struct decode_plan *plan);
