/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Refuses headers that ask for too much time or memory, before either is spent on them. A few
 * bytes can describe millions of tiles' components, so these checks never visit each of them. */
#pragma once

#include "common/syntax/headers.h"

/* Neither may pass 2^28. With several tiles the counts are reckoned from the whole picture, and a
 * code-stream that passes may have up to four times as many. */
struct packet_limits {
    uint32_t precincts, blocks;
};

/* Checks that calling headers_of_tile() for every tile takes time in proportion to the
 * code-stream's size. The tile-parts must have been found, here and below. */
bool check_tile_headers(const struct headers *headers, htj2k_error *error);

/* Does that too. Past a limit, the error is HTJ2K_ERROR_LIMIT. */
bool check_packet_limits(struct headers *headers, struct packet_limits limits, htj2k_error *error);
