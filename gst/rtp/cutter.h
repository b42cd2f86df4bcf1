/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a code-stream into the payloads of RTP packets. */
#pragma once

#include "gst/rtp/payload_header.h"

struct piece {
    gsize offset, size;
    struct payload_header header; /* all but ESEQ */
};

/* Fills an array of struct piece, each of at most `room` bytes, which is more than an SOP. `image`
 * has the type and the colour. Resync points are marked if they are wanted and can be found. */
gboolean cut_stream(GArray *pieces, const struct code_stream *stream, struct payload_header image,
                    gsize room, gboolean want_resync);
