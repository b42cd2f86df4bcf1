/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a code-stream into the payloads of RTP packets. */
#pragma once

#include "common/syntax/scan.h"
#include "gst/rtp/payload_header.h"
#include "gst/rtp/precinct_finder.h"

struct piece {
    gsize offset, size; /* One that starts at or after the code-stream's end is padding. */
    struct payload_header header; /* It is complete but for ESEQ and PTSTAMP. */
};

/* Fills an array of struct piece, each of at most `room` bytes, which must be more than an SOP's.
 * `image` gives the type and the colour. If `precincts` is not NULL it must have read this
 * code-stream, and each precinct then starts a piece and is marked as a resync point. */
void cut_stream(GArray *pieces, const struct code_stream *stream, struct payload_header image,
                gsize room, const struct precinct_finder *precincts);

/* Gives a number of pieces that any code-stream of up to so many bytes can be cut into. */
guint constant_piece_count(gsize bytes, gsize room);

/* As cut_stream(), but the pieces are constant_piece_count() in number, and have `bytes` together.
 * What the code-stream lacks of that is padding, in pieces of its own after the last. */
void cut_stream_constantly(GArray *pieces, const struct code_stream *stream,
                           struct payload_header image, gsize room, gsize bytes);
