/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures and options drawn from a seed. */
#pragma once

#include "tests/support/pictures.h"

/* These two count only the formats that the running GStreamer has too. */
const char *known_format_at(gsize index);
gsize format_count(void);

struct random_case {
    Picture *picture;
    char *options;
    gboolean reversible, classic;
    int levels, tile_width, tile_height;
};

/* Draws from all formats and code-stream options, with sides of up to `largest`. */
struct random_case random_case_new(guint32 seed, int largest);
void random_case_clear(struct random_case *drawn);
