/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A decoded picture, with a plane of 32-bit samples for each component. */
#pragma once

#include "tools/host_buffer.h"

#include <htj2k_decoder.h>

typedef struct {
    const htj2k_header *header;
    htj2k_component_plane *planes; /* Their rows have no gaps. */
    HostBuffer *buffer;
    htj2k_error damage; /* This has HTJ2K_OK, or says what is lost. */
} Decoded;

/* Gives a row of a component. */
static inline const gint32 *decoded_row(const Decoded *picture, guint component, guint32 y) {
    const gint32 *samples = picture->planes[component].data;
    return samples + (gsize)y * picture->header->component[component].width;
}

/* These are the decoders and buffers that all threads share. */
typedef struct Decoders Decoders;

/* The device and the options must outlive them. */
Decoders *decoders_new(htj2k_device *device, const htj2k_options *options, guint most);

void decoders_free(Decoders *decoders);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoders, decoders_free)

/* Gives about the memory that decoding takes. */
guint64 decoded_memory(const htj2k_header *header);

/* Decodes data that was probed for `header`, which must outlive the picture. Damage is no failure.
 */
gboolean decoded_fill(Decoded *picture, Decoders *decoders, const void *data, gsize size,
                      const htj2k_header *header, GError **error);

void decoded_clear(Decoded *picture);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decoded, decoded_clear)
