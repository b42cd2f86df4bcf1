/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An RTP packet as the depayloader sees it. */
#pragma once

#include "gst/rtp/payload_header.h"

#include <gst/rtp/rtp.h>

enum packet_content {
    CONTENT_PIECE,     /* It has a payload header, and then a piece of a code-stream. */
    CONTENT_NONE,      /* It has nothing but RTP's own padding. */
    CONTENT_TOO_SHORT, /* It ends inside its payload header. */
    CONTENT_EXTENSION, /* It has an image type that the RFC reserves for the future. */
};

struct received_packet {
    GstBuffer *buffer;
    gsize size;
    guint32 ssrc, timestamp;
    guint16 sequence;
    guint8 payload_type;
    gboolean marker;
    enum packet_content content;

    /* These are valid only for CONTENT_PIECE. */
    struct payload_header header;
    const guint8 *piece;
    gsize piece_size;
};

/* This keeps a packet's bytes readable, in one of two ways. */
struct packet_map {
    gboolean is_plain;
    GstMapInfo plain;
    GstRTPBuffer rtp;
};

/* Returns FALSE if the buffer is no RTP packet. Otherwise `packet` is valid until it is unmapped.
 */
gboolean received_packet_map(struct received_packet *packet, struct packet_map *map,
                             GstBuffer *buffer);
void received_packet_unmap(struct packet_map *map);

/* Whether it is a main packet whose piece starts with SOC. */
gboolean received_packet_starts_with_soc(const struct received_packet *packet);

/* Whether it is a main packet that holds the start of a code-stream, perhaps after padding. */
gboolean received_packet_holds_start(const struct received_packet *packet);
