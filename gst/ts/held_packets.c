/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/held_packets.h"

#include "gst/ts/demux_outputs.h"

#define MOST_PACKETS 1024
#define MOST_BYTES (32 << 20)

gboolean held_packets_add(struct held_packets *self, struct track_role role,
                          const struct pes *pes) {
    struct held_packet *copy = g_malloc(sizeof *copy + pes->payload.size);
    copy->role = role;
    copy->pes = *pes;
    copy->pes.payload.data = memcpy(copy->bytes, pes->payload.data, pes->payload.size);
    g_queue_push_tail(&self->queue, copy);
    self->size += pes->payload.size;

    const GstClockTime start = ((const struct held_packet *)self->queue.head->data)->pes.time;
    const gboolean is_timed = GST_CLOCK_TIME_IS_VALID(start) && GST_CLOCK_TIME_IS_VALID(pes->time);
    return self->queue.length < MOST_PACKETS && self->size < MOST_BYTES &&
           !(is_timed && pes->time > start + INTERLEAVING);
}

void held_packets_clear(struct held_packets *self) {
    g_queue_clear_full(&self->queue, g_free);
    self->size = 0;
}
