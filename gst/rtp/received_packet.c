/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/received_packet.h"

#include "common/syntax/scan.h"

/* A datagram is one piece of memory, which was mapped whole with the header. */
static const guint8 *payload_of(GstRTPBuffer *rtp, gsize packet_size) {
    if (rtp->map[0].size == packet_size)
        return rtp->map[0].data + gst_rtp_buffer_get_header_len(rtp);
    return gst_rtp_buffer_get_payload(rtp);
}

struct received_packet received_packet_read(GstRTPBuffer *rtp) {
    struct received_packet packet = {
        .buffer = rtp->buffer,
        .size = gst_buffer_get_size(rtp->buffer),
        .ssrc = gst_rtp_buffer_get_ssrc(rtp),
        .timestamp = gst_rtp_buffer_get_timestamp(rtp),
        .sequence = gst_rtp_buffer_get_seq(rtp),
        .payload_type = gst_rtp_buffer_get_payload_type(rtp),
        .marker = gst_rtp_buffer_get_marker(rtp),
        .content = CONTENT_NONE,
    };
    const guint size = gst_rtp_buffer_get_payload_len(rtp);
    const guint8 *payload = size ? payload_of(rtp, packet.size) : NULL;
    if (!payload)
        return packet;

    const gsize header_size = payload_header_read(&packet.header, payload, size);
    if (!header_size) {
        packet.content = CONTENT_TOO_SHORT;
    } else if (packet.header.type == IMAGE_EXTENSION) {
        packet.content = CONTENT_EXTENSION;
    } else {
        packet.content = CONTENT_PIECE;
        packet.piece = payload + header_size;
        packet.piece_size = size - header_size;
    }
    return packet;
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
