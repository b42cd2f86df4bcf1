/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The precincts of a code-stream with one tile, in the order of their packets (T.800, B.6, B.12).
 */
#pragma once

#include "common/syntax/scan.h"

#include <glib.h>

struct precinct {
    guint32 id; /* RFC 9828's PID */
    guint component, resolution;
    guint64 x, y; /* where the progression meets it, on the reference grid */
    struct {
        guint32 across, down;
    } blocks[3]; /* in each band; the lowest resolution has one */

    /* Its packet, in bytes from SOC; see packets.h. An SOP lies between the first two. */
    gsize start, header, end;
};

/* Fills an array of struct precinct. False if the code-stream has several tiles or layers, is
 * irregular, or has too many precincts or blocks. */
gboolean precincts_list(GArray *precincts, const struct code_stream *stream);
