/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/precinct_finder.h"

/* Each precinct costs an RTP packet. 8K video with profile=rfc9828 has under 2,000. */
#define MAX_PRECINCTS 16384
/* PID has 20 bits. */
#define MAX_PRECINCT_ID ((1 << 20) - 1)

/* Each code-block costs time and about 15 bytes here, even if it is empty. So a header may ask for
 * more than the first number only with a byte of code-stream for each. The second is as many as the
 * encoder writes. */
#define BLOCKS_ALWAYS_ALLOWED (1 << 19)
#define MAX_BLOCKS (1 << 22)

void precinct_finder_clear(struct precinct_finder *finder) {
    headers_free(&finder->headers);
    packet_order_free(&finder->order);
    packet_reader_free(&finder->reader);
    *finder = (struct precinct_finder){0};
}

static gboolean has_segment(struct segment_walk header, guint marker) {
    struct marker_segment segment;
    while (next_segment(&header, &segment)) {
        if (segment.marker == marker)
            return TRUE;
    }
    return FALSE;
}

/* A receiver must be able to place a precinct from the main header's COD alone. */
static const char *obstacle_in(const struct headers *headers) {
    if (headers->fault)
        return headers->fault;
    if (headers->tiles.count != 1)
        return "it has several tiles";
    if (headers->coding.layers != 1)
        return "it has several quality layers";
    if (headers->has_ppm || headers->tiles.at[0].has_ppt)
        return "its packet headers are in PPM or PPT";
    if (headers->coding.volumes.count || has_segment(headers->main, MARKER_COC))
        return "its main header has POC or COC";
    if (headers->coding.components.at[0].block_style & BLOCKS_MIXED)
        return "it mixes HT and classic code-blocks";
    for (guint part = 0; headers->tiles.at[0].own_coding && part < headers->parts.count; part++) {
        const struct segment_walk header = part_segments(headers, part);
        if (has_segment(header, MARKER_COD) || has_segment(header, MARKER_COC) ||
            has_segment(header, MARKER_POC))
            return "its tile has a COD, COC or POC of its own";
    }
    return NULL;
}

static guint64 id_of(const struct precinct_finder *finder, const struct precinct *precinct) {
    return precinct->component + (guint64)precinct->number * finder->headers.components.count;
}

const char *precinct_finder_read(struct precinct_finder *finder, const guint8 *data, gsize size) {
    struct headers *headers = &finder->headers;
    struct packet_order *order = &finder->order;
    htj2k_error *error = &finder->error;
    if (!headers_read_main(headers, data, size, error) || !headers_find_parts(headers, error))
        return error->message;
    const char *obstacle = obstacle_in(headers);
    if (obstacle)
        return obstacle;

    const struct packet_limits limits = {MAX_PRECINCTS,
                                         CLAMP(size, BLOCKS_ALWAYS_ALLOWED, MAX_BLOCKS)};
    if (!packet_order_build(order, headers, WHOLE_SCOPE, limits, error))
        return error->message;
    if (!order->packets.count)
        return "it has no precincts";
    for (gsize i = 0; i < order->precincts.count; i++) {
        if (id_of(finder, &order->precincts.at[i].precinct) > MAX_PRECINCT_ID)
            return "a precinct's number does not fit into 20 bits";
    }
    if (!packet_reader_start(&finder->reader, order, error) ||
        !packet_reader_read(&finder->reader, headers, order, 0, order->tiles.at[0].end_packet,
                            error))
        return error->message;
    return finder->reader.fault;
}

guint precinct_finder_count(const struct precinct_finder *finder) {
    return (guint)finder->order.packets.count;
}

struct found_precinct precinct_finder_at(const struct precinct_finder *finder, guint index) {
    g_assert(index < finder->reader.places.count);
    const struct packet_order *order = &finder->order;
    const struct precinct *precinct =
        &order->precincts.at[order->packets.at[index].precinct].precinct;
    const guint levels = finder->headers.coding.components.at[0].partition.levels;
    return (struct found_precinct){.place = finder->reader.places.at[index],
                                   .id = (guint32)id_of(finder, precinct),
                                   .halvings = levels - precinct->resolution};
}
