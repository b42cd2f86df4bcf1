/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Results are written into these blocks of the device's host memory, and go downstream in them.
 *
 * This is no GstBufferPool, because that throws a buffer away if its memory is still shared, as it
 * is behind every RTP payloader, and pinning a new one takes milliseconds.
 */
#pragma once

#include "gst/memory/device_object.h"

struct outputs;

struct output_block {
    struct outputs *home;
    guint8 *data;
};

/* Each of the first outputs_take() calls makes a block, until there are enough for `in_flight` and
 * for downstream. So the first frame waits for only one, and later frames for none. */
struct outputs *outputs_new(GstHtj2kDevice *device, gsize block_size, guint in_flight);

/* Blocks that are still out keep it alive. */
void outputs_unref(struct outputs *outputs);

/* Makes all those blocks now. */
gboolean outputs_reserve(struct outputs *outputs, GError **error);

struct output_block *outputs_take(struct outputs *outputs, GError **error);
void outputs_give_back(struct output_block *block);

/* Turns part of a block into a buffer, and gives up the block. If downstream already holds many,
 * the buffer is a copy, so that pinned memory stays bounded and nothing ever waits. */
GstBuffer *outputs_to_buffer(struct output_block *block, gsize offset, gsize size);
