/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/payload_header.h"

void payload_header_write(guint8 *to, const struct payload_header *header) {
    const gboolean body = header->kind == PACKET_BODY;
    const struct h273 *colour = &header->colour;
    guint32 first = (guint32)header->kind << 30 | header->type << 27 | header->high_sequence;
    guint32 second = 0;
    first |= body ? header->resolution << 24 | header->has_resync << 23 : header->order << 24;
    if (body && header->has_resync)
        second = header->position << 20 | header->precinct;
    else if (!body && header->has_colour)
        second = 1 << 30 | colour->full_range << 24 | colour->primaries << 16 |
                 colour->transfer << 8 | colour->matrix;
    const guint32 words[] = {GUINT32_TO_BE(first), GUINT32_TO_BE(second)};
    memcpy(to, words, PAYLOAD_HEADER_SIZE);
}

gsize payload_header_read(struct payload_header *header, const guint8 *from, gsize size) {
    if (size < PAYLOAD_HEADER_SIZE)
        return 0;
    *header = (struct payload_header){
        .kind = from[0] >> 6, .type = from[0] >> 3 & 7, .high_sequence = from[3]};
    if (header->kind == PACKET_BODY)
        return PAYLOAD_HEADER_SIZE;
    header->has_colour = from[4] >> 6 & 1;
    header->cached = from[4] >> 5 & 1;
    header->colour = (struct h273){from[5], from[6], from[7], from[4] & 1};
    const gsize extended = PAYLOAD_HEADER_SIZE + 4 * (from[1] >> 4 & 7); /* XTRAC */
    return extended <= size ? extended : 0;
}
