/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The new code-stream's packets and tile-parts, as the tables that the encoder writes from.
 *
 * Each precinct has one packet, in the order of its tile's COD. A tile is divided into parts where
 * its first layer was, unless a POC had its packets in another order. */
#pragma once

#include "common/encode/math/plan_tables.h"
#include "common/syntax/packet_order.h"

/* Fills in the plan's blocks, grids, packets and parts, and their counts and that of the nodes and
 * slots. Blocks keep their numbers, and have no shape. A tile without samples gets no part, since
 * OpenJPEG refuses an empty one. plan_free() is due whether this succeeds or not. */
bool plan_new_packets(struct plan *plan, struct headers *headers, const struct packet_order *order,
                      htj2k_error *error);
