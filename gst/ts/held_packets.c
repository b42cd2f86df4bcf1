/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/held_packets.h"

#include "gst/ts/demux_outputs.h"

#define MOST_PACKETS 1024
#define MOST_BYTES (32 << 20)

void held_packets_add(struct held_packets *self, struct track_role role, const struct pes *pes) {
    struct held_packet *copy = g_malloc(sizeof *copy + pes->payload.size);
    copy->role = role;
    copy->pes = *pes;
    copy->pes.payload.data = memcpy(copy->bytes, pes->payload.data, pes->payload.size);
    g_queue_push_tail(&self->queue, copy);
    self->size += pes->payload.size;
}

gboolean held_packets_are_full(const struct held_packets *self) {
    if (self->queue.length == 0)
        return FALSE;
    const GstClockTime start = ((const struct held_packet *)self->queue.head->data)->pes.time;
    const GstClockTime end = ((const struct held_packet *)self->queue.tail->data)->pes.time;
    const gboolean is_timed = GST_CLOCK_TIME_IS_VALID(start) && GST_CLOCK_TIME_IS_VALID(end);
    return self->queue.length >= MOST_PACKETS || self->size >= MOST_BYTES ||
           (is_timed && end > start + INTERLEAVING);
}

void held_packets_trim(struct held_packets *self) {
    while (held_packets_are_full(self)) {
        g_autofree struct held_packet *oldest = g_queue_pop_head(&self->queue);
        self->size -= oldest->pes.payload.size;
    }
}

void held_packets_clear(struct held_packets *self) {
    g_queue_clear_full(&self->queue, g_free);
    self->size = 0;
}
