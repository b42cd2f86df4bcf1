/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The code-stream that is transcoded. The decoder reads it, as far as its blocks' magnitudes. */
#pragma once

#include "common/syntax/packet_order.h"
#include "common/transcode/block_content.h"

struct source;

/* The data must outlive the result. Damage to packets fails here, and damage to blocks below. */
struct source *source_open(const uint8_t *data, size_t size, const htj2k_options *options,
                           htj2k_error *error);

/* The source may be NULL. */
void source_close(struct source *source);

struct headers *source_headers(struct source *source);
const struct packet_order *source_order(const struct source *source);

/* The decoder would take so many more bit-planes in every band. */
uint32_t source_spare_planes(const struct source *source);

/* How a block's component is coded in its tile. */
struct block_origin {
    uint32_t roi_shift;
    bool reversible;
};

/* Decodes the block that has this number in the order. Several threads may call it at once. False
 * if the block is damaged. */
bool source_read_block(const struct source *source, uint32_t number, struct block_content *content,
                       struct block_origin *origin);
