/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture that has been encoded, as a code-stream or as a whole JPH or JP2 file. */
#pragma once

#include "tools/formats/raster.h"
#include "tools/host_buffer.h"
#include "tools/library_flags.h"

typedef struct {
    HostBuffer *buffer;
    guint8 *data; /* This lies in the buffer. */
    gsize size;
} Encoded;

typedef enum { AS_CODE_STREAM, AS_JPH, AS_JP2 } Wrapping;

/* These are the encoders and buffers that all threads share. */
typedef struct Encoders Encoders;

/* The device and the flags must outlive them. */
Encoders *encoders_new(htj2k_device *device, const LibraryFlags *flags, Wrapping wrapping);

void encoders_free(Encoders *encoders);

/* Gives about the memory that encoding takes, with the raster's own. */
guint64 encoded_memory(const Shape *shape);

gboolean encoded_fill(Encoded *encoded, Encoders *encoders, const Raster *raster, GError **error);

void encoded_clear(Encoded *encoded);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Encoded, encoded_clear)
