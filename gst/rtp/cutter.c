/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/cutter.h"

#include "gst/rtp/packets.h"

#define FULL_RESOLUTION 7

struct cutter {
    GArray *pieces;
    const struct code_stream *stream;
    gsize room, at;
    struct payload_header header;
};

/* The next piece, which stops at `end` at the latest. The last one has the whole of EOC. */
static struct piece *cut(struct cutter *cutter, gsize end) {
    struct piece piece = {cutter->at, MIN(end - cutter->at, cutter->room), cutter->header};
    piece.size -= piece.offset + piece.size == cutter->stream->size - 1;
    cutter->at += piece.size;
    g_array_append_val(cutter->pieces, piece);
    return &g_array_index(cutter->pieces, struct piece, cutter->pieces->len - 1);
}

static void cut_header(struct cutter *cutter) {
    const gsize end = cutter->stream->header_size;
    while (cutter->at < end) {
        struct piece *piece = cut(cutter, end);
        piece->header.kind = cutter->at < end ? PACKET_MAIN_WITH_MORE
                             : piece->offset  ? PACKET_LAST_MAIN
                                              : PACKET_ONLY_MAIN;
    }
}

/* A precinct starts a piece. What follows it up to `end`, such as an SOT or EOC, goes with it. */
static void cut_precinct(struct cutter *cutter, const struct precinct *precinct, gsize end) {
    const int resolution =
        FULL_RESOLUTION + (int)precinct->resolution - cutter->stream->style[STYLE_LEVELS];
    while (cutter->at < precinct->start)
        cut(cutter, precinct->start);
    while (cutter->at < end) {
        struct piece *piece = cut(cutter, end);
        piece->header.resolution = piece->offset < precinct->end ? MAX(resolution, 0) : 0;
        piece->header.has_resync = piece->offset == precinct->start;
        piece->header.position = (guint)(precinct->header - precinct->start);
        piece->header.precinct = precinct->id;
    }
}

gboolean cut_stream(GArray *pieces, const struct code_stream *stream, struct payload_header image,
                    gsize room, gboolean want_resync) {
    g_autoptr(GArray) precincts = g_array_new(FALSE, FALSE, sizeof(struct precinct));
    const guint count = want_resync && packets_locate(precincts, stream) ? precincts->len : 0;
    struct cutter cutter = {g_array_set_size(pieces, 0), stream, room, 0, image};
    cutter.header.kind = PACKET_BODY;
    cutter.header.order = count ? stream->style[STYLE_ORDER] + 1 : 0;
    cut_header(&cutter);
    for (guint i = 0; i < count; i++) {
        const struct precinct *precinct = &g_array_index(precincts, struct precinct, i);
        cut_precinct(&cutter, precinct, i + 1 < count ? precinct[1].start : stream->size);
    }
    while (cutter.at < stream->size)
        cut(&cutter, stream->size);
    return count > 0;
}
