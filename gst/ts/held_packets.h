/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies of the first PES packets, which wait until each of the demuxer's pads has caps. playbin3
 * takes the pads as they are when the first buffer comes, and hangs if one has no caps then. */
#pragma once

#include "gst/ts/pes_reader.h"
#include "gst/ts/track_kinds.h"

struct held_packet {
    struct track_role role;
    struct pes pes;
    guint8 bytes[];
};

/* It starts as zeros. Take packets from the queue's head, and free them with g_free(). */
struct held_packets {
    GQueue queue;
    gsize size;
};

void held_packets_add(struct held_packets *self, struct track_role role, const struct pes *pes);

/* Is true once so much is held that it is no use to wait for more. */
gboolean held_packets_are_full(const struct held_packets *self);

/* Drops the oldest packets, until it is not full. */
void held_packets_trim(struct held_packets *self);

void held_packets_clear(struct held_packets *self);
