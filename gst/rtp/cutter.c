/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/cutter.h"

/* This is RES for the full size. */
#define FULL_RESOLUTION 7u

struct cutter {
    GArray *pieces;
    const struct code_stream *stream;
    gsize room, at;
    struct payload_header header; /* Each piece's header starts as a copy of this. */
};

/* Adds the next piece, which stops at `end` at the latest. */
static struct piece *cut(struct cutter *cutter, gsize end) {
    struct piece piece = {cutter->at, MIN(end - cutter->at, cutter->room), cutter->header};
    /* The last piece must hold both bytes of EOC. */
    if (piece.offset + piece.size == cutter->stream->size - 1)
        piece.size--;
    cutter->at += piece.size;
    g_array_append_val(cutter->pieces, piece);
    return &g_array_index(cutter->pieces, struct piece, cutter->pieces->len - 1);
}

static void cut_header(struct cutter *cutter) {
    const gsize end = cutter->stream->header_size;
    while (cutter->at < end) {
        struct piece *piece = cut(cutter, end);
        if (cutter->at < end)
            piece->header.kind = PACKET_MAIN_WITH_MORE;
        else if (piece->offset == 0)
            piece->header.kind = PACKET_ONLY_MAIN;
        else
            piece->header.kind = PACKET_LAST_MAIN;
    }
}

/* A precinct starts a piece. What follows it up to `end`, such as an SOT or EOC, goes with it. */
static void cut_precinct(struct cutter *cutter, struct found_precinct precinct, gsize end) {
    const struct packet_place place = precinct.place;
    const guint resolution = FULL_RESOLUTION - MIN(precinct.halvings, FULL_RESOLUTION);
    while (cutter->at < place.start)
        cut(cutter, place.start);
    while (cutter->at < end) {
        struct piece *piece = cut(cutter, end);
        piece->header.resolution = piece->offset < place.end ? resolution : 0;
        piece->header.has_resync = piece->offset == place.start;
        piece->header.position = place.header - place.start;
        piece->header.precinct = precinct.id;
    }
}

static void cut_precincts(struct cutter *cutter, const struct precinct_finder *precincts) {
    const guint count = precinct_finder_count(precincts);
    for (guint i = 0; i < count; i++) {
        gsize end = cutter->stream->size;
        if (i + 1 < count)
            end = precinct_finder_at(precincts, i + 1).place.start;
        cut_precinct(cutter, precinct_finder_at(precincts, i), end);
    }
}

void cut_stream(GArray *pieces, const struct code_stream *stream, struct payload_header image,
                gsize room, const struct precinct_finder *precincts) {
    g_assert(room > SOP_SIZE);
    g_array_set_size(pieces, 0);
    struct cutter cutter = {.pieces = pieces, .stream = stream, .room = room, .header = image};
    cutter.header.kind = PACKET_BODY;
    cutter.header.order = precincts ? precincts->headers.coding.progression + 1 : 0;
    cut_header(&cutter);
    if (precincts)
        cut_precincts(&cutter, precincts);
    while (cutter.at < stream->size)
        cut(&cutter, stream->size);
}

static guint pieces_for(gsize bytes, gsize room) {
    return (guint)((bytes + room - 1) / room);
}

/* The header, the body and the padding may each end inside a piece. */
guint constant_piece_count(gsize bytes, gsize room) {
    return pieces_for(bytes, room) + 2;
}

/* Adds so many pieces of nearly one size, up to `end`. The last has at least `kept` bytes. */
static void cut_evenly(struct cutter *cutter, gsize end, guint count, gsize kept) {
    for (guint left = count; left > 0; left--) {
        const gsize rest = end - cutter->at;
        const gsize size = left == 1 ? rest : MIN(rest / left, rest - kept);
        g_assert(size <= cutter->room);
        const struct piece piece = {cutter->at, size, cutter->header};
        g_array_append_val(cutter->pieces, piece);
        cutter->at += size;
    }
}

void cut_stream_constantly(GArray *pieces, const struct code_stream *stream,
                           struct payload_header image, gsize room, gsize bytes) {
    g_assert(room > SOP_SIZE && stream->size <= bytes);
    g_array_set_size(pieces, 0);
    struct cutter cutter = {.pieces = pieces, .stream = stream, .room = room, .header = image};
    cutter.header.kind = PACKET_BODY;
    cut_header(&cutter);
    const guint padding = pieces_for(bytes - stream->size, room);
    const guint body = constant_piece_count(bytes, room) - pieces->len - padding;
    cut_evenly(&cutter, stream->size, body, MARKER_SIZE);
    cut_evenly(&cutter, bytes, padding, 0);
}
