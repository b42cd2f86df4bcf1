/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The eight bytes that RFC 9828 puts between the RTP header and a piece of a code-stream. Names in
 * capitals are the RFC's. */
#pragma once

#include "gst/shared/describe.h"
#include "gst/shared/ticks.h"

#define PAYLOAD_HEADER_SIZE 8
#define ENCODING_NAME "JPEG2000-SCL"
#define RTP_CAPS "application/x-rtp, media=video, clock-rate=90000, encoding-name=" ENCODING_NAME

/* The result wraps, as RTP's timestamps do. */
static inline guint32 ticks_in(GstClockTime time) {
    return (guint32)gst_util_uint64_scale(time, TICKS_PER_SECOND, GST_SECOND);
}

/* The values of MH. Main packets carry the code-stream up to its first SOD, and body packets carry
 * the rest. */
enum packet_kind { PACKET_BODY, PACKET_MAIN_WITH_MORE, PACKET_LAST_MAIN, PACKET_ONLY_MAIN };

/* The values of TP. An image is what one code-stream holds: a frame, a field, or a segment. The two
 * segments of a progressive frame are its top and bottom fields, in that order. */
enum image_type {
    IMAGE_FRAME,
    IMAGE_FIRST_FIELD_TOP,
    IMAGE_SECOND_FIELD_BOTTOM,
    IMAGE_FIRST_FIELD_BOTTOM,
    IMAGE_SECOND_FIELD_TOP,
    IMAGE_FIRST_SEGMENT,
    IMAGE_SECOND_SEGMENT,
    IMAGE_EXTENSION,
};

static inline gboolean image_starts_frame(enum image_type type) {
    return type == IMAGE_FRAME || type == IMAGE_FIRST_FIELD_TOP ||
           type == IMAGE_FIRST_FIELD_BOTTOM || type == IMAGE_FIRST_SEGMENT;
}

static inline gboolean image_is_segment(enum image_type type) {
    return type == IMAGE_FIRST_SEGMENT || type == IMAGE_SECOND_SEGMENT;
}

/* PTSTAMP has 12 bits, so it can tell of no longer pause between two packets than this. */
#define LONGEST_PRECISE_STEP 4095

/* R and QUAL are written as 0, and are not read. */
struct payload_header {
    enum packet_kind kind;
    enum image_type type;
    guint8 high_sequence; /* ESEQ holds bits 16 to 23 of the sequence number. */

    /* These two are written but not read. */
    gboolean has_precise_time; /* P, in main packets, says that all the image's have a PTSTAMP. */
    guint32 precise_time;      /* PTSTAMP is the low bits of this: the timestamp plus the delay. */

    /* Only main packets have these. */
    guint order;         /* ORDH is COD's progression order plus 1, or 0 with no resync points. */
    gboolean has_colour; /* S says that `colour` is valid. */
    gboolean cached;     /* C says that empty code-blocks stand for those of earlier frames. */
    struct h273 colour;

    /* Only body packets have these, and they are written but not read. */
    guint resolution;    /* RES is 7 for the full size, 6 for half, and so on, or 0 for any. */
    gboolean has_resync; /* ORDB says that a precinct starts in this packet. */
    guint position;      /* POS is where the precinct's packet header starts in the payload. */
    guint32 precinct;    /* PID names the precinct. */
};

void payload_header_write(guint8 to[PAYLOAD_HEADER_SIZE], const struct payload_header *header);

/* Returns the header's size with its extension, or 0 if there are fewer bytes than that. */
gsize payload_header_read(struct payload_header *header, const guint8 *from, guint size);
