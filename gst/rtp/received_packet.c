/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/received_packet.h"

#include "common/syntax/scan.h"

/* RTP's fixed header has this size, and these fields (RFC 3550, 5.1). */
enum { FIXED_HEADER_SIZE = 12, TYPE_AT = 1, SEQUENCE_AT = 2, TIMESTAMP_AT = 4, SSRC_AT = 8 };
#define MARKER_BIT 0x80
/* This first byte says version 2, with no padding, extension or contributing source. */
#define PLAIN_FIRST_BYTE 0x80
/* RTCP's packets have a second byte in this range. GStreamer refuses some of them. */
enum { FIRST_RTCP_TYPE = 192, LAST_RTCP_TYPE = 223 };

static void read_fixed_header(struct received_packet *packet, const guint8 *header) {
    packet->marker = (header[TYPE_AT] & MARKER_BIT) != 0;
    packet->payload_type = header[TYPE_AT] & ~MARKER_BIT;
    packet->sequence = big_16(header + SEQUENCE_AT);
    packet->timestamp = big_32(header + TIMESTAMP_AT);
    packet->ssrc = big_32(header + SSRC_AT);
}

static void read_payload(struct received_packet *packet, const guint8 *payload, gsize size) {
    packet->content = CONTENT_NONE;
    if (!payload || !size)
        return;
    const gsize header_size = payload_header_read(&packet->header, payload, size);
    if (!header_size) {
        packet->content = CONTENT_TOO_SHORT;
    } else if (packet->header.type == IMAGE_EXTENSION) {
        packet->content = CONTENT_EXTENSION;
    } else {
        packet->content = CONTENT_PIECE;
        packet->piece = payload + header_size;
        packet->piece_size = size - header_size;
    }
}

static gboolean is_plain(const guint8 *data, gsize size) {
    return size >= FIXED_HEADER_SIZE && data[0] == PLAIN_FIRST_BYTE &&
           (data[TYPE_AT] < FIRST_RTCP_TYPE || data[TYPE_AT] > LAST_RTCP_TYPE);
}

/* The base class maps each packet again. Reading the usual datagram without GstRTPBuffer saves a
 * tenth of the depayloader's time. */
static gboolean map_plain(struct received_packet *packet, GstMapInfo *map) {
    if (gst_buffer_n_memory(packet->buffer) != 1 ||
        !gst_memory_map(gst_buffer_peek_memory(packet->buffer, 0), map, GST_MAP_READ))
        return FALSE;
    if (!is_plain(map->data, map->size)) {
        gst_memory_unmap(map->memory, map);
        return FALSE;
    }
    packet->size = map->size;
    read_fixed_header(packet, map->data);
    read_payload(packet, map->data + FIXED_HEADER_SIZE, map->size - FIXED_HEADER_SIZE);
    return TRUE;
}

gboolean received_packet_map(struct received_packet *packet, struct packet_map *map,
                             GstBuffer *buffer) {
    *packet = (struct received_packet){.buffer = buffer};
    map->is_plain = map_plain(packet, &map->plain);
    if (map->is_plain)
        return TRUE;
    map->rtp = (GstRTPBuffer)GST_RTP_BUFFER_INIT;
    if (!gst_rtp_buffer_map(buffer, GST_MAP_READ, &map->rtp))
        return FALSE;
    packet->size = gst_buffer_get_size(buffer);
    read_fixed_header(packet, map->rtp.data[0]);
    const guint size = gst_rtp_buffer_get_payload_len(&map->rtp);
    read_payload(packet, size ? gst_rtp_buffer_get_payload(&map->rtp) : NULL, size);
    return TRUE;
}

void received_packet_unmap(struct packet_map *map) {
    if (map->is_plain)
        gst_memory_unmap(map->plain.memory, &map->plain);
    else
        gst_rtp_buffer_unmap(&map->rtp);
}

static gboolean is_main(const struct received_packet *packet) {
    return packet->content == CONTENT_PIECE && packet->header.kind != PACKET_BODY;
}

gboolean received_packet_starts_with_soc(const struct received_packet *packet) {
    return is_main(packet) && packet->piece_size >= MARKER_SIZE &&
           big_16(packet->piece) == MARKER_SOC;
}

gboolean received_packet_holds_start(const struct received_packet *packet) {
    if (received_packet_starts_with_soc(packet))
        return TRUE;
    return is_main(packet) && stream_find(packet->piece, packet->piece_size) < packet->piece_size;
}
