/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where each precinct lies in a code-stream, so that RTP packets can mark resync points. */
#pragma once

#include "common/syntax/packet_reader.h"

#include <glib.h>

/* It starts as zeros, and keeps its memory from one code-stream to the next. */
struct precinct_finder {
    struct headers headers;
    struct packet_order order;
    struct packet_reader reader;
    htj2k_error error;
};

struct found_precinct {
    struct packet_place place; /* With one quality layer, a precinct is one JPEG 2000 packet. */
    guint32 id;                /* This is the RFC's PID. */
    guint halvings;            /* Its resolution is so many times halved from the full size. */
};

/* Frees the finder's memory, and leaves it ready for use. */
void precinct_finder_clear(struct precinct_finder *finder);

/* Reads a whole code-stream. Returns NULL if every precinct was found, or else why not. */
const char *precinct_finder_read(struct precinct_finder *finder, const guint8 *data, gsize size);

/* After a read that succeeded, these give the precincts in the code-stream's order. */
guint precinct_finder_count(const struct precinct_finder *finder);
struct found_precinct precinct_finder_at(const struct precinct_finder *finder, guint index);
