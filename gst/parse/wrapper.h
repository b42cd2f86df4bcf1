/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The boxes around a code-stream, as the parser meets them (T.800, Annex I). */
#pragma once

#include "gst/shared/describe.h"

/* A code-stream's start and its box's header, less a byte, may end the data unrecognised. */
#define UNDECIDED_SIZE (START_SIZE + 2 * BOX_HEADER_SIZE)

/* Where the JPH file or the jp2c box begins whose code-stream starts at `start`; else `start`. */
gsize wrapper_find(const guint8 *data, gsize start);

/* Whether a JPH or JP2 file begins in these bytes. */
gboolean wrapper_has_file(const guint8 *data, gsize size);

/* Adds what the file's header says of colour, where `video` says nothing. */
void wrapper_read_colour(GstStructure *video, const guint8 *data, gsize size);

/* The header of a jp2c box for a code-stream of this size. */
GstMemory *wrapper_new_box(gsize size);

/* GStreamer's own type finders reject HTJ2K code-streams and JPH files. */
gboolean wrapper_register_type_finders(GstPlugin *plugin);
