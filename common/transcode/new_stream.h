/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts the new code-stream together, with the encoder's packet headers and layout. */
#pragma once

#include "common/syntax/packet_order.h"
#include "common/transcode/block_recoder.h"
#include "common/transcode/header_copy.h"

struct new_stream;

/* `blocks` has an entry for each block of the order, and must outlive the result. */
struct new_stream *new_stream_open(struct headers *headers, const struct packet_order *order,
                                   const struct new_block *blocks, struct header_changes changes,
                                   htj2k_error *error);

/* The stream may be NULL. */
void new_stream_close(struct new_stream *stream);

size_t new_stream_size(const struct new_stream *stream);

void new_stream_write(const struct new_stream *stream, uint8_t *to);
