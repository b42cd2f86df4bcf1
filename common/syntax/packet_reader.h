/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads packet headers (B.10; T.814, B.3), to find where each packet and each code-block's bytes
 * lie. It needs neither PLT nor SOP, and reads nothing outside the code-stream. */
#pragma once

#include "common/syntax/packet_order.h"

/* Some coding passes of one block, in one packet. A codeword segment may go on in a later piece. */
struct block_piece {
    uint32_t block;
    uint32_t offset, size; /* These count bytes, the offset from SOC. */
    /* An HT block's placeholder passes are counted in `first_pass`, and have no piece. So its
     * cleanup passes are those whose number is a multiple of 3. */
    uint8_t first_pass, passes;
    uint8_t zero_planes; /* So many bit-planes are missing before any placeholder passes. */
    bool ht;
};

/* In bytes from SOC. An SOP segment lies between the first two. */
struct packet_place {
    uint32_t start, header, end;
};

struct block_progress {
    uint8_t passes; /* It is 0 until the block is included. */
    uint8_t zero_planes;
    uint8_t more_length_bits; /* This is Lblock, less 3. */
    uint8_t coder;            /* This is an enum block_coder_state. */
};

/* Each value is the least that the node can have, times two, plus 1 once that is its value. */
struct tag_node {
    uint32_t first_layer, zero_planes;
};

/* It starts as zeros, and may read one code-stream after another. */
struct packet_reader {
    ARRAY_OF(struct block_piece) pieces;  /* They are those of all tiles so far, in order. */
    ARRAY_OF(struct packet_place) places; /* They are those of the last tile's whole packets. */
    /* NULL if the last tile's packets were all read, and filled its tile-parts but for zeros.
     * Otherwise it says why not. */
    const char *fault;

    ARRAY_OF(struct block_progress) blocks;
    ARRAY_OF(struct tag_node) nodes;
};

void packet_reader_free(struct packet_reader *reader);

/* Gets ready for a code-stream with this order. */
bool packet_reader_start(struct packet_reader *reader, const struct packet_order *order,
                         htj2k_error *error);

/* Reads a tile's packets, up to number `end_packet` of the order, or up to a fault. Of a packet
 * that is cut short, the pieces that are whole are kept. It fails only if memory runs out. */
bool packet_reader_read(struct packet_reader *reader, struct headers *headers,
                        const struct packet_order *order, uint32_t tile, uint32_t end_packet,
                        htj2k_error *error);
