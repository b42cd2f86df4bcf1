/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the parser's input byte by byte, without the project's own writer of boxes. Every function
 * takes the GBytes that it is given. */
#pragma once

#include "tests/links/samples.h"

/* Gives the bytes of a string literal, without its final zero. */
#define LITERAL(text) g_bytes_new_static(text, sizeof(text) - 1)

/* Joins its arguments. */
#define JOINED(...) joined((GBytes *[]){__VA_ARGS__, NULL})
GBytes *joined(GBytes *const parts[]);

GBytes *repeated_byte(guint8 value, gsize count);
GBytes *box_of(const char *type, GBytes *contents);
GBytes *colour_box(guint8 enumerated_space);

/* Gives a JP2 file with these boxes in its header box. */
GBytes *file_of(GBytes *header_boxes, GBytes *stream);

/* Puts a marker segment at the end of the main header, or into the first tile-part's header. */
GBytes *with_main_segment(GBytes *stream, guint marker, GBytes *parameters);
GBytes *with_tile_segment(GBytes *stream, guint marker, GBytes *parameters);

/* Gives a copy with these bytes set to zero. */
GBytes *erased(GBytes *bytes, gsize start, gsize count);

void push_in_chunks(Harness *harness, GBytes *bytes, gsize chunk);
