/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/ts_packet.h"

#include <string.h>

#define HEADER_SIZE (PACKET_SIZE - PACKET_ROOM)

enum { IN_ERROR = 0x8000, STARTS_UNIT = 0x4000 };
enum { SCRAMBLED = 0xC0, HAS_ADAPTATION = 0x20, HAS_PAYLOAD = 0x10 };

/* These are the flags of the adaptation field, which lies between the header and the payload. */
enum { DISCONTINUOUS = 0x80, HAS_PCR = 0x10, HAS_PRIVATE_DATA = 0x02 };
#define PCR_SIZE 6

/* These are the flags, the private data's length, and within it a tag, a length and our mark. The
 * tag is the one that SCTE 128 gives to data that a mark identifies. The checksum follows. */
static const guint8 checksum_lead[] = {HAS_PRIVATE_DATA, 14, 0xDF, 12, 'H', 'T', 'J', 'K'};
G_STATIC_ASSERT(LAST_PACKET_ROOM == PACKET_ROOM - 1 - sizeof checksum_lead - sizeof(guint64));

static void read_adaptation(struct ts_packet *packet, const guint8 *field, gsize size) {
    if (size == 0)
        return;
    packet->discontinuous = (field[0] & DISCONTINUOUS) != 0;
    packet->has_pcr = field[0] & HAS_PCR && size > PCR_SIZE;
    if (packet->has_pcr)
        packet->pcr = (gint64)big_32(field + 1) << 1 | field[5] >> 7;
    packet->has_checksum = size >= sizeof checksum_lead + sizeof packet->checksum &&
                           memcmp(field, checksum_lead, sizeof checksum_lead) == 0;
    if (packet->has_checksum)
        packet->checksum = big_64(field + sizeof checksum_lead);
}

gboolean ts_packet_read(struct ts_packet *packet, const guint8 *data) {
    const guint word = big_16(data + 1), control = data[3];
    *packet = (struct ts_packet){.pid = word % PID_COUNT,
                                 .counter = control & COUNTER_MASK,
                                 .starts_unit = (word & STARTS_UNIT) != 0,
                                 .scrambled = (control & SCRAMBLED) != 0};
    const gsize taken = control & HAS_ADAPTATION ? 1 + data[HEADER_SIZE] : 0;
    if (data[0] != SYNC_BYTE || word & IN_ERROR || taken > PACKET_ROOM)
        return FALSE;
    if (taken)
        read_adaptation(packet, data + HEADER_SIZE + 1, taken - 1);
    if (control & HAS_PAYLOAD) {
        packet->payload = data + HEADER_SIZE + taken;
        packet->size = PACKET_ROOM - taken;
    }
    return TRUE;
}

/* Each step can be undone, so a change to any one word changes the result. */
static guint64 mix(guint64 checksum, guint64 word) {
    const guint64 both = checksum ^ word;
    return (both << 29 | both >> 35) * G_GUINT64_CONSTANT(0x9E3779B97F4A7C15);
}

guint64 checksum_add(guint64 checksum, const guint8 *payload, gsize size) {
    guint64 word;
    for (; size >= sizeof word; size -= sizeof word, payload += sizeof word) {
        memcpy(&word, payload, sizeof word);
        checksum = mix(checksum, word);
    }
    for (gsize i = 0; i < size; i++)
        checksum = mix(checksum, payload[i]);
    return checksum;
}

void ts_packet_write(guint8 *data, const struct ts_packet *packet) {
    const gsize spare = PACKET_ROOM - packet->size;
    data[0] = SYNC_BYTE;
    put_number(data + 1, packet->pid | (packet->starts_unit ? STARTS_UNIT : 0), 2);
    data[3] = (packet->counter & COUNTER_MASK) | (packet->size ? HAS_PAYLOAD : 0);
    if (spare == 0)
        return;
    data[3] |= HAS_ADAPTATION;
    guint8 *field = data + HEADER_SIZE + 1;
    field[-1] = spare - 1;
    memset(field, 0xFF, spare - 1);
    if (spare > 1)
        field[0] = packet->discontinuous ? DISCONTINUOUS : 0;
    if (packet->has_checksum) {
        g_assert(packet->size <= LAST_PACKET_ROOM);
        memcpy(field, checksum_lead, sizeof checksum_lead);
        put_64(field + sizeof checksum_lead, packet->checksum);
    }
}

void ts_packet_write_pcr(guint8 *data, const struct ts_packet *packet, guint64 pcr) {
    enum { RESERVED_BITS = 0x7E00 };
    g_assert(packet->size == 0);
    ts_packet_write(data, packet);
    guint8 *field = data + HEADER_SIZE + 1;
    const guint64 ticks = pcr / PCR_PER_TICK % TICKS_WRAP;
    field[0] |= HAS_PCR;
    put_number(field + 1, ticks >> 1, 4);
    put_number(field + 5, (ticks & 1) << 15 | RESERVED_BITS | pcr % PCR_PER_TICK, 2);
}

void ts_packet_write_null(guint8 *data) {
    ts_packet_write(data, &(struct ts_packet){.pid = PID_NULL, .size = PACKET_ROOM});
    memset(data + HEADER_SIZE, 0xFF, PACKET_ROOM);
}

/* The length counts the bytes after itself. The last fixed byte counts the optional ones. */
enum { PES_LENGTH_AT = 4, PES_LENGTH_END = 6, PES_FLAGS_AT = 7, PES_FIXED_SIZE = 9 };
enum { PES_HAS_PTS = 0x80 };

enum pes_reading pes_header_read(struct pes_header *header, const guint8 *data, gsize size) {
    enum { START_CODE = 1, SYNTAX_MASK = 0xC0, SYNTAX_MPEG_2 = 0x80 };
    if (size < PES_FIXED_SIZE)
        return PES_INCOMPLETE;
    const gsize length = big_16(data + PES_LENGTH_AT);
    *header = (struct pes_header){.size = PES_FIXED_SIZE + data[PES_FIXED_SIZE - 1],
                                  .total_size = length ? PES_LENGTH_END + length : 0,
                                  .pts = NO_TICKS};
    if (big_32(data) >> 8 != START_CODE || (data[PES_LENGTH_END] & SYNTAX_MASK) != SYNTAX_MPEG_2 ||
        (length && header->total_size < header->size))
        return PES_MALFORMED;
    if (size < header->size)
        return PES_INCOMPLETE;
    if (data[PES_FLAGS_AT] & PES_HAS_PTS && header->size >= PES_HEADER_SIZE) {
        /* The stamp is in parts of 3, 15 and 15 bits, each with a 1 after it. */
        const guint8 *stamp = data + PES_FIXED_SIZE;
        header->pts = (gint64)(stamp[0] >> 1 & 7) << 30 | (big_16(stamp + 1) >> 1) << 15 |
                      big_16(stamp + 3) >> 1;
    }
    return PES_READ;
}

GBytes *pes_header_new(GstClockTime pts, gsize payload_size) {
    enum { PRIVATE_STREAM_1 = 0x1BD, DATA_IS_ALIGNED = 0x84, ONLY_PTS = 0x21 };
    g_assert(payload_size <= PES_MOST_PAYLOAD);
    const guint64 ticks = gst_util_uint64_scale_round(pts, TICKS_PER_SECOND, GST_SECOND);
    guint8 header[PES_HEADER_SIZE];
    guint8 *at = put_number(header, PRIVATE_STREAM_1, 4);
    at = put_number(at, payload_size ? payload_size + PES_HEADER_SIZE - PES_LENGTH_END : 0, 2);
    *at++ = DATA_IS_ALIGNED;
    *at++ = PES_HAS_PTS;
    *at++ = PES_HEADER_SIZE - PES_FIXED_SIZE;
    *at++ = ONLY_PTS | (ticks >> 30 & 7) << 1;
    at = put_number(at, (guint32)(ticks >> 15 << 1 | 1), 2);
    put_number(at, (guint32)(ticks << 1 | 1), 2);
    return g_bytes_new(header, sizeof header);
}
