/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Judges the bytes between two pictures: whether they are padding or damage, and whether they were
 * a picture once. The result does not depend on the chunks in which they come. */
#pragma once

#include <glib.h>

/* It starts as zeros after each picture. */
struct gap {
    gboolean damaged;         /* The bytes are more than padding. */
    gboolean picture_counted; /* They started with a damaged picture, whose rest they are. */
    gboolean file_started;    /* They include the start of a damaged file. */

    gsize fill_bytes, stray_bytes; /* These count 0xFF, and all else but zeros. */
    guint8 last_byte;
    gboolean ends_with_eoc; /* Only zeros and 0xFF have followed an EOC. */
};

void gap_add(struct gap *gap, const guint8 *data, gsize size);

/* Whether the gap was a picture that nothing has counted yet: a code-stream that lost its start, or
 * a file that lost its code-stream. */
gboolean gap_was_picture(const struct gap *gap, gboolean file_follows);
