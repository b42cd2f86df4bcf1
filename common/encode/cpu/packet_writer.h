/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last stage on the CPU: it writes packet headers, and puts the code-stream together. */
#pragma once

#include "common/encode/math/packet_header.h"

void write_packet_header(const struct plan *plan, const struct work *work, uint32_t index);

/* Does the same for blocks that the encoder never makes. `header_for` stands in for
 * block_header_for(). */
typedef struct block_header block_header_fn(const struct plan *plan, const struct work *work,
                                            uint32_t block);
void write_packet_header_by(block_header_fn *header_for, const struct plan *plan,
                            const struct work *work, uint32_t index);

/* It needs every packet's header, and must come before the two calls below. */
void sum_packet_sizes(const struct plan *plan, const struct work *work);

/* Each call writes its own bytes of `stream`, which must have room for stream_size(). */
void gather_packet(const struct plan *plan, const struct work *work, uint32_t packet,
                   uint8_t *stream);
void gather_block(const struct plan *plan, const struct work *work, uint32_t block,
                  uint8_t *stream);
