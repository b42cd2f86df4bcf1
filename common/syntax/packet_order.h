/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A code-stream's precincts, their code-blocks and the order of their packets (B.12), as its
 * headers give them. Code-streams whose SIZ, COD, COC, DFS and POC segments agree have the same. */
#pragma once

#include "common/syntax/packet_limits.h"

/* The blocks that a precinct has in one band, in columns and rows. */
struct block_count {
    uint32_t across, down;
};

struct ordered_precinct {
    struct precinct precinct;
    struct block_count bands[3]; /* See precinct_band_count(). */
    /* Blocks are numbered through the whole code-stream: by precinct, then by band, then in raster
     * order. The nodes of their tag trees (B.10.2) are numbered likewise. */
    uint32_t first_block, first_node;
    uint32_t layers; /* So many have a packet in the order. */
    uint8_t block_style;
};

struct ordered_packet {
    uint32_t precinct, layer;
};

struct ordered_tile {
    uint32_t first_precinct, end_precinct;
    uint32_t first_packet, end_packet;
    bool left_out; /* It is outside the scope, so none of its precincts are listed. */
};

/* The part of a code-stream that is wanted. */
struct packet_scope {
    struct rect area; /* The tiles that touch this part of the reference grid are wanted. */
    uint32_t layers;  /* Later layers have their places in the order, but give no pieces. */
};

#define WHOLE_SCOPE ((struct packet_scope){{0, 0, UINT32_MAX, UINT32_MAX}, UINT32_MAX})

/* It starts as zeros, and may be built again and again. */
struct packet_order {
    struct packet_scope scope;
    ARRAY_OF(struct ordered_tile) tiles;
    ARRAY_OF(struct ordered_precinct) precincts;
    ARRAY_OF(struct ordered_packet) packets;
    uint32_t block_count, node_count;
    ARRAY_OF(struct precinct) of_one_tile; /* This is working memory. */
};

/* The tile-parts must have been found. Past a limit, the error is HTJ2K_ERROR_LIMIT. */
bool packet_order_build(struct packet_order *order, struct headers *headers,
                        struct packet_scope scope, struct packet_limits limits, htj2k_error *error);

void packet_order_free(struct packet_order *order);

/* A tile has none if it lies between the samples of every component. */
static inline bool tile_has_packets(const struct packet_order *order, uint32_t tile) {
    return order->tiles.at[tile].first_precinct < order->tiles.at[tile].end_precinct;
}

/* The nodes of a tag tree over so many blocks. */
uint32_t tag_tree_nodes(struct block_count blocks);
