/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a code-stream into the payloads of RTP packets. */
#pragma once

#include "common/syntax/scan.h"
#include "gst/rtp/payload_header.h"
#include "gst/rtp/precinct_finder.h"

struct piece {
    gsize offset, size;
    struct payload_header header; /* It is complete but for ESEQ. */
};

/* Fills an array of struct piece, each of at most `room` bytes, which must be more than an SOP's.
 * `image` gives the type and the colour. If `precincts` is not NULL it must have read this
 * code-stream, and each precinct then starts a piece and is marked as a resync point. */
void cut_stream(GArray *pieces, const struct code_stream *stream, struct payload_header image,
                gsize room, const struct precinct_finder *precincts);
