/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pictures in the decoder's input. A picture is one code-stream, with any boxes before it. */
#pragma once

#include "gst/shared/framing.h"
#include "gst/shared/library.h"

#define MAX_VIDEO_COMPONENTS 4

/* Gives the buffer's one picture and NULL, or its two fields. They keep the
 * buffer mapped. Bytes that make no sense count as one picture, and so does an empty buffer. */
void pictures_of_buffer(GstBuffer *buffer, GBytes *pictures[2]);

/* Gives the bytes of the headers that decide the output's caps. They are the same for nearly all
 * the pictures of a stream, and comparing them costs far less than reading them. The result is NULL
 * if there is no code-stream. */
GBytes *picture_signature(GBytes *picture);

/* What a picture's headers say. It points into the picture and into itself. */
struct shape {
    struct piece piece;
    htj2k_header header; /* Its `reduce` is lowered to what the picture allows. */
    htj2k_component_info components[MAX_VIDEO_COMPONENTS];
};

gboolean shape_read(struct shape *shape, GBytes *picture, guint reduce, htj2k_error *error);

/* Fills in an error of the library's kind. It always returns false. */
gboolean refuse_picture(htj2k_error *error, htj2k_status status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
