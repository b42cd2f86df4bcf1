/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The eight bytes that RFC 9828 puts between the RTP header and a piece of a code-stream. */
#pragma once

#include "gst/shared/describe.h"

#define PAYLOAD_HEADER_SIZE 8
#define CLOCK_RATE 90000
#define ENCODING_NAME "JPEG2000-SCL"
#define RTP_CAPS "application/x-rtp, media=video, clock-rate=90000, encoding-name=" ENCODING_NAME

/* MH. Main packets carry the code-stream up to its first SOD, and body packets the rest. */
enum packet_kind { PACKET_BODY, PACKET_MAIN_WITH_MORE, PACKET_LAST_MAIN, PACKET_ONLY_MAIN };

/* TP */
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

/* P, PTSTAMP, R and QUAL are written as 0, and not read. */
struct payload_header {
    enum packet_kind kind;
    enum image_type type;
    guint8 high_sequence; /* ESEQ: bits 16 to 23 of the sequence number */

    /* Main packets */
    guint order;         /* ORDH: 1 more than COD's progression order, or 0 with no resync points */
    gboolean has_colour; /* S */
    gboolean cached;     /* C: empty code-blocks stand for those of earlier frames */
    struct h273 colour;

    /* Body packets; only written */
    guint resolution;    /* RES: 7 for the full size, 6 for half, and so on; 0 for any */
    gboolean has_resync; /* ORDB */
    guint position;      /* POS */
    guint32 precinct;    /* PID */
};

void payload_header_write(guint8 *to, const struct payload_header *header);

/* Gives the header's size with its extension, or 0 if there are fewer bytes than that. */
gsize payload_header_read(struct payload_header *header, const guint8 *from, gsize size);
