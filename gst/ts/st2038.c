/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/st2038.h"

#include <gst/base/base.h>
#include <gst/base/gstbitwriter.h>

#define REGISTRATION "VANC"

/* A packet starts with these fields. Its words are DID, SDID, the count, the data and a checksum.
 */
enum { ZERO_BITS = 6, CHANNEL_BITS = 1, LINE_BITS = 11, OFFSET_BITS = 12, WORD_BITS = 10 };
#define HEAD_BITS (ZERO_BITS + CHANNEL_BITS + LINE_BITS + OFFSET_BITS + 3 * WORD_BITS)

/* Takes nine bits, and puts the opposite of the ninth above them. */
static guint16 with_opposite(guint value) {
    return (value & 0x1FF) | (~value & 0x100) << 1;
}

guint16 ancillary_word(guint8 byte) {
    return with_opposite(byte | __builtin_parity(byte) << 8);
}

guint16 ancillary_checksum(const struct ancillary *packet) {
    guint sum =
        ancillary_word(packet->did) + ancillary_word(packet->sdid) + ancillary_word(packet->count);
    for (guint i = 0; i < packet->count; i++)
        sum += packet->words[i];
    return with_opposite(sum);
}

void st2038_append_descriptors(GByteArray *to) {
    descriptor_append(to, DESCRIPTOR_REGISTRATION, REGISTRATION, NULL, 0);
    descriptor_append(to, DESCRIPTOR_ANCILLARY, NULL, NULL, 0);
}

gboolean st2038_is_track(const struct track_entry *entry) {
    return entry->stream_type == STREAM_PRIVATE &&
           descriptor_find(entry, DESCRIPTOR_REGISTRATION, REGISTRATION, NULL);
}

static void put(GstBitWriter *writer, guint value, guint bits) {
    gst_bit_writer_put_bits_uint32(writer, value & ((1 << bits) - 1), bits);
}

void st2038_append(GByteArray *to, const struct ancillary *packet) {
    GstBitWriter writer;
    gst_bit_writer_init(&writer);
    put(&writer, 0, ZERO_BITS);
    put(&writer, packet->in_chroma != FALSE, CHANNEL_BITS);
    put(&writer, packet->line, LINE_BITS);
    put(&writer, packet->offset, OFFSET_BITS);
    put(&writer, ancillary_word(packet->did), WORD_BITS);
    put(&writer, ancillary_word(packet->sdid), WORD_BITS);
    put(&writer, ancillary_word(packet->count), WORD_BITS);
    for (guint i = 0; i < packet->count; i++)
        put(&writer, packet->words[i], WORD_BITS);
    put(&writer, ancillary_checksum(packet), WORD_BITS);
    gst_bit_writer_align_bytes(&writer, 1);
    g_byte_array_append(to, gst_bit_writer_get_data(&writer), gst_bit_writer_get_size(&writer) / 8);
    gst_bit_writer_reset(&writer);
}

static guint16 get(GstBitReader *reader, guint bits) {
    return gst_bit_reader_get_bits_uint16_unchecked(reader, bits);
}

gboolean st2038_read(GArray *to, struct span payload) {
    GstBitReader reader;
    gst_bit_reader_init(&reader, payload.data, payload.size);
    gboolean sound = TRUE;
    /* Stuffing, which is all ones, may follow the packets. */
    while (gst_bit_reader_get_remaining(&reader) >= HEAD_BITS && get(&reader, ZERO_BITS) == 0) {
        struct ancillary packet = {0};
        packet.in_chroma = get(&reader, CHANNEL_BITS);
        packet.line = get(&reader, LINE_BITS);
        packet.offset = get(&reader, OFFSET_BITS);
        packet.did = (guint8)get(&reader, WORD_BITS);
        packet.sdid = (guint8)get(&reader, WORD_BITS);
        packet.count = (guint8)get(&reader, WORD_BITS);
        if (gst_bit_reader_get_remaining(&reader) < (packet.count + 1) * WORD_BITS)
            return FALSE;
        for (guint i = 0; i < packet.count; i++)
            packet.words[i] = get(&reader, WORD_BITS);
        if (get(&reader, WORD_BITS) == ancillary_checksum(&packet))
            g_array_append_val(to, packet);
        else
            sound = FALSE;
        gst_bit_reader_skip_to_byte(&reader);
    }
    return sound;
}
