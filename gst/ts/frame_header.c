/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/frame_header.h"

#include "common/syntax/scan.h"

#include <gst/base/base.h>

/* The header is a series of boxes, which have names but no lengths. */
#define NAME_SIZE 4

/* These say whether the field with the top row is stored first or second. */
enum { TOP_FIRST = 1, TOP_SECOND = 6 };

guint32 frame_header_safe_number(guint32 value) {
    while (value >> 16 == MARKER_SOC || (value >> 8 & 0xFFFF) == MARKER_SOC ||
           (value & 0xFFFF) == MARKER_SOC)
        value++;
    return value;
}

static guint8 *put_name(guint8 *at, const char *name) {
    return put_number(at, big_32((const guint8 *)name), NAME_SIZE);
}

GBytes *frame_header_new(const struct frame_header *header) {
    enum { LONGEST = 48 };
    guint8 bytes[LONGEST];
    guint8 *at = put_name(put_name(bytes, "elsm"), "frat");
    at = put_number(at, header->rate_denominator, 2);
    at = put_number(at, header->rate_numerator, 2);
    at = put_number(put_name(at, "brat"), header->bit_rate, 4);
    at = put_number(at, header->sizes[0], 4);
    if (header->pictures == 2) {
        at = put_name(put_number(at, header->sizes[1], 4), "fiel");
        *at++ = 2;
        *at++ = header->bottom_first ? TOP_SECOND : TOP_FIRST;
    }
    at = put_name(at, "tcod");
    *at++ = header->hours;
    *at++ = header->minutes;
    *at++ = header->seconds;
    *at++ = header->frames;
    at = put_name(at, "bcol");
    *at++ = header->colour;
    /* This byte is reserved. With 0xFF in it, FFmpeg loses frames. */
    *at++ = 0;
    return g_bytes_new(bytes, at - bytes);
}

/* Gives the box's body and moves past it, or gives NULL if something else comes next. */
static const guint8 *take_box(GstByteReader *reader, const char *name, guint size) {
    const guint8 *box;
    if (!gst_byte_reader_peek_data(reader, NAME_SIZE + size, &box) ||
        memcmp(box, name, NAME_SIZE) != 0)
        return NULL;
    gst_byte_reader_skip_unchecked(reader, NAME_SIZE + size);
    return box + NAME_SIZE;
}

/* The boxes for colour differ among the standard's editions, and the descriptor says the same. So
 * whatever follows the timecode is passed over. */
static gboolean read_boxes(struct frame_header *header, GstByteReader *reader) {
    const guint8 *rate = take_box(reader, "elsm", 0) ? take_box(reader, "frat", 4) : NULL;
    const guint8 *sizes = take_box(reader, "brat", 8);
    if (!rate || !sizes)
        return FALSE;
    header->rate_denominator = big_16(rate);
    header->rate_numerator = big_16(rate + 2);
    header->bit_rate = big_32(sizes);
    header->sizes[0] = big_32(sizes + 4);

    /* Some writers give a progressive frame a second size of 0. */
    const guint8 *timecode = take_box(reader, "tcod", 4);
    if (!timecode) {
        if (!gst_byte_reader_get_data(reader, 4, &sizes))
            return FALSE;
        header->sizes[1] = big_32(sizes);
        const guint8 *fields = take_box(reader, "fiel", 2);
        header->bottom_first = fields && fields[1] == TOP_SECOND;
        timecode = take_box(reader, "tcod", 4);
    }
    if (!timecode)
        return FALSE;
    header->pictures = header->sizes[1] ? 2 : 1;
    header->hours = timecode[0];
    header->minutes = timecode[1];
    header->seconds = timecode[2];
    header->frames = timecode[3];
    return TRUE;
}

enum pes_reading frame_header_read(struct frame_header *header, struct span payload) {
    enum { LONGEST_SEARCH = 512 };
    const gsize searched = MIN(payload.size, LONGEST_SEARCH);
    *header = (struct frame_header){.size = stream_find(payload.data, searched)};
    if (header->size == searched)
        return searched < LONGEST_SEARCH ? PES_INCOMPLETE : PES_MALFORMED;
    GstByteReader reader;
    gst_byte_reader_init(&reader, payload.data, header->size);
    return read_boxes(header, &reader) ? PES_READ : PES_MALFORMED;
}
