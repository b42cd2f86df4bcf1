/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blocks of the memory in which downstream wants code-streams, such as a decoder's pinned memory.
 *
 * Pinning takes milliseconds, so blocks are used again. Downstream's pool cannot do that: it has
 * one size, and throws a buffer away if its memory is still shared. */
#pragma once

#include <gst/gst.h>

/* It is all zeros at first, and belongs to the streaming thread. */
struct stream_memory {
    gboolean asked;
    GstAllocator *allocator; /* It is NULL if downstream has no offer. */
    GstAllocationParams params;
    GPtrArray *blocks; /* A block is idle while this array has the only reference to it. */
};

/* Asks downstream for its offer, if that is new or `reconfigured`. The pad must have caps. */
void stream_memory_ask(struct stream_memory *memory, GstPad *src, gboolean reconfigured);

/* Gives a writable block of at least this size. It never waits: the result is NULL if there is no
 * offer, or if downstream already holds all that is allowed. */
GstMemory *stream_memory_take(struct stream_memory *memory, gsize size);

/* Gives a buffer's bytes in one block. The result is NULL if they are in one already, or if there
 * is none to be had. */
GstMemory *stream_memory_copy(struct stream_memory *memory, GstBuffer *buffer);

/* Forgets the offer. Blocks that are downstream stay valid. */
void stream_memory_clear(struct stream_memory *memory);
