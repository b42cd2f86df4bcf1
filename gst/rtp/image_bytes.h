/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bytes of the image under way. They grow in downstream's memory if it offers some. */
#pragma once

#include "gst/shared/stream_memory.h"

struct image_bytes {
    GstMemory *block; /* It is NULL between images. */
    GstMapInfo map;   /* This covers the whole block. */
    gsize size;
};

/* Makes room for at least `capacity` bytes, and keeps those that are there. */
void image_bytes_reserve(struct image_bytes *bytes, struct stream_memory *memory, gsize capacity);

void image_bytes_append(struct image_bytes *bytes, struct stream_memory *memory, const guint8 *data,
                        gsize size);

/* Ends the image, and gives part of it as a buffer. */
GstBuffer *image_bytes_finish(struct image_bytes *bytes, gsize offset, gsize size);

void image_bytes_clear(struct image_bytes *bytes);
