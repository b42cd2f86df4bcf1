/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The header's two words, with each field's width in bits:
 *
 *   main packet   MH 2, TP 3, ORDH 3, P 1, XTRAC 3, PTSTAMP 12, ESEQ 8
 *                 R 1, S 1, C 1, reserved 4, RANGE 1, PRIMS 8, TRANS 8, MAT 8
 *   body packet   MH 2, TP 3, RES 3, ORDB 1, QUAL 3, PTSTAMP 12, ESEQ 8
 *                 POS 12, PID 20
 */
#include "gst/rtp/payload_header.h"

#include <gst/base/gstbytewriter.h>

/* The places of the fields' lowest bits, in the first word and then in the second. */
enum { MH_AT = 30, TP_AT = 27, ORDH_AT = 24, P_AT = 23, XTRAC_AT = 20, PTSTAMP_AT = 8 };
enum { RES_AT = 24, ORDB_AT = 23 };
enum { S_AT = 30, C_AT = 29, RANGE_AT = 24, PRIMS_AT = 16, TRANS_AT = 8, POS_AT = 20 };

static guint32 colour_word(const struct h273 *colour) {
    return 1 << S_AT | colour->full_range << RANGE_AT | colour->primaries << PRIMS_AT |
           colour->transfer << TRANS_AT | colour->matrix;
}

void payload_header_write(guint8 to[PAYLOAD_HEADER_SIZE], const struct payload_header *header) {
    guint32 first = (guint32)header->kind << MH_AT | header->type << TP_AT | header->high_sequence;
    if (header->has_precise_time)
        first |= (header->precise_time & LONGEST_PRECISE_STEP) << PTSTAMP_AT;
    guint32 second = 0;
    if (header->kind == PACKET_BODY) {
        first |= header->resolution << RES_AT | header->has_resync << ORDB_AT;
        if (header->has_resync)
            second = header->position << POS_AT | header->precinct;
    } else {
        first |= header->order << ORDH_AT | header->has_precise_time << P_AT;
        if (header->has_colour)
            second = colour_word(&header->colour);
    }
    GstByteWriter writer;
    gst_byte_writer_init_with_data(&writer, to, PAYLOAD_HEADER_SIZE, FALSE);
    gst_byte_writer_put_uint32_be_unchecked(&writer, first);
    gst_byte_writer_put_uint32_be_unchecked(&writer, second);
}

static guint bits_at(guint32 word, guint place, guint width) {
    return word >> place & ((1u << width) - 1);
}

gsize payload_header_read(struct payload_header *header, const guint8 *from, guint size) {
    GstByteReader reader;
    gst_byte_reader_init(&reader, from, size);
    guint32 first, second;
    if (!gst_byte_reader_get_uint32_be(&reader, &first) ||
        !gst_byte_reader_get_uint32_be(&reader, &second))
        return 0;
    *header = (struct payload_header){.kind = bits_at(first, MH_AT, 2),
                                      .type = bits_at(first, TP_AT, 3),
                                      .high_sequence = bits_at(first, 0, 8)};
    if (header->kind != PACKET_BODY) {
        header->has_colour = bits_at(second, S_AT, 1);
        header->cached = bits_at(second, C_AT, 1);
        header->colour = (struct h273){.primaries = bits_at(second, PRIMS_AT, 8),
                                       .transfer = bits_at(second, TRANS_AT, 8),
                                       .matrix = bits_at(second, 0, 8),
                                       .full_range = bits_at(second, RANGE_AT, 1)};
        if (!gst_byte_reader_skip(&reader, bits_at(first, XTRAC_AT, 3) * sizeof(guint32)))
            return 0;
    }
    return gst_byte_reader_get_pos(&reader);
}
