/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/packet_splitter.h"

#include <string.h>

static const guint8 *advance(struct span *bytes, gsize size) {
    bytes->data += size;
    bytes->size -= size;
    return bytes->data - size;
}

/* One byte in 256 looks like a packet's first, so the next packets must agree if they are there. */
static gboolean starts_packets(struct span bytes) {
    enum { WITNESSES = 3 };
    for (gsize at = 0; at < MIN(bytes.size, WITNESSES * PACKET_SIZE); at += PACKET_SIZE) {
        if (bytes.data[at] != SYNC_BYTE)
            return FALSE;
    }
    return TRUE;
}

static void hold(struct packet_splitter *self, struct span *bytes) {
    const gsize size = MIN(bytes->size, PACKET_SIZE - self->held);
    memcpy(self->partial + self->held, advance(bytes, size), size);
    self->held += size;
}

const guint8 *packet_splitter_next(struct packet_splitter *self, struct span *bytes) {
    if (self->held == 0) {
        if (!self->in_step || (bytes->size && bytes->data[0] != SYNC_BYTE)) {
            while (!starts_packets(*bytes))
                advance(bytes, 1);
            self->in_step = bytes->size > 0;
        }
        if (bytes->size >= PACKET_SIZE)
            return advance(bytes, PACKET_SIZE);
    }
    if (bytes->size)
        hold(self, bytes);
    if (self->held < PACKET_SIZE)
        return NULL;
    self->held = 0;
    return self->partial;
}
