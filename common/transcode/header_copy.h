/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The new code-stream's marker segments. They are the old one's, less those that describe its
 * layers and its layout, and with what names the block coder changed. */
#pragma once

#include "common/syntax/packet_order.h"

struct header_changes {
    bool classic;             /* Otherwise the blocks no longer have the shifts that RGN gives. */
    uint32_t more_guard_bits; /* Every band gets so many more bit-planes, above its others. */
    uint32_t magnitude_bits;  /* No block's magnitudes have more. */
};

/* The new code-stream has these markers wherever it can, if the old one's main header or any of its
 * tile-parts has them. */
struct kept_markers {
    bool sop, eph, plt, tlm;
};

/* It starts as zeros. */
struct header_copy {
    struct kept_markers markers;
    /* These are the main header from SOC on, and then each tile's segments. */
    ARRAY_OF(uint8_t) bytes;
    ARRAY_OF(size_t) tile_starts; /* One more than there are tiles holds the end. */
};

bool header_copy_make(struct header_copy *copy, struct headers *headers,
                      const struct packet_order *order, struct header_changes changes,
                      htj2k_error *error);

void header_copy_free(struct header_copy *copy);
