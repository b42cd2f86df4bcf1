/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the transport packets in bytes that may start anywhere, and may come in any pieces. */
#pragma once

#include "gst/ts/tables.h"

/* It starts as zeros. */
struct packet_splitter {
    gboolean in_step; /* The last packet was where it should be. */
    gsize held;       /* So many bytes of a packet came at the end of the last piece. */
    guint8 partial[PACKET_SIZE];
};

/* Gives the next whole packet, and takes it off the front of `bytes`. The result is valid until the
 * next call, and is NULL when they are used up. */
const guint8 *packet_splitter_next(struct packet_splitter *self, struct span *bytes);
