/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reader's inline forms load numbers from unaligned addresses, which C leaves undefined. */
#define GST_BYTE_READER_DISABLE_INLINES

#include "gst/ts/coded_sound.h"

#include <gst/audio/audio.h>
#include <gst/base/base.h>

#define OPUS "audio/x-opus"

/* These are the usual layouts of one to eight channels (RFC 7845, 5.1.1). */
#define MANY "channel-mapping-family=1, "
static const char *const opus_layouts[] = {
    [1] = "channel-mapping-family=0",
    [2] = "channel-mapping-family=0",
    [3] = MANY "stream-count=2, coupled-count=1, channel-mapping=<0, 2, 1>",
    [4] = MANY "stream-count=2, coupled-count=2, channel-mapping=<0, 1, 2, 3>",
    [5] = MANY "stream-count=3, coupled-count=2, channel-mapping=<0, 4, 1, 2, 3>",
    [6] = MANY "stream-count=4, coupled-count=2, channel-mapping=<0, 4, 1, 2, 3, 5>",
    [7] = MANY "stream-count=4, coupled-count=3, channel-mapping=<0, 4, 1, 2, 3, 5, 6>",
    [8] = MANY "stream-count=5, coupled-count=3, channel-mapping=<0, 6, 1, 2, 3, 4, 5, 7>",
};

static GstCaps *opus_caps(const struct track_entry *entry) {
    struct span body;
    if (!descriptor_find(entry, DESCRIPTOR_REGISTRATION, "Opus", NULL) ||
        !descriptor_find(entry, DESCRIPTOR_DVB_EXTENSION, "\x80", &body) || body.size == 0)
        return NULL;
    const guint channels = body.data[0];
    if (channels == 0 || channels >= G_N_ELEMENTS(opus_layouts))
        return NULL;
    g_autofree char *text =
        g_strdup_printf(OPUS ", rate=48000, channels=%u, %s", channels, opus_layouts[channels]);
    return gst_caps_from_string(text);
}

static GstCaps *private_caps(const struct track_entry *entry) {
    if (descriptor_find(entry, DESCRIPTOR_E_AC_3, NULL, NULL))
        return gst_caps_new_empty_simple("audio/x-eac3");
    if (descriptor_find(entry, DESCRIPTOR_AC_3, NULL, NULL))
        return gst_caps_new_empty_simple("audio/x-ac3");
    return opus_caps(entry);
}

GstCaps *coded_sound_caps(const struct track_entry *entry) {
    switch (entry->stream_type) {
    case STREAM_MPEG_1_AUDIO:
    case STREAM_MPEG_2_AUDIO:
        return gst_caps_from_string("audio/mpeg, mpegversion=1");
    case STREAM_AAC_ADTS:
        return gst_caps_from_string("audio/mpeg, mpegversion=4, stream-format=adts");
    case STREAM_AAC_LATM:
        return gst_caps_from_string("audio/mpeg, mpegversion=4, stream-format=loas");
    case STREAM_AC_3:
        return gst_caps_new_empty_simple("audio/x-ac3");
    case STREAM_E_AC_3:
        return gst_caps_new_empty_simple("audio/x-eac3");
    case STREAM_PRIVATE:
        return private_caps(entry);
    default:
        return NULL;
    }
}

/* Each Opus packet stands behind a header with its size, and the samples to trim from its ends. */
static GstBuffer *take_opus_packet(GstByteReader *reader) {
    enum { PREFIX = 0x3FF, TRIMS_START = 0x10, TRIMS_END = 0x08, HAS_EXTENSION = 0x04 };
    guint16 flags, start = 0, end = 0;
    if (!gst_byte_reader_get_uint16_be(reader, &flags) || flags >> 5 != PREFIX)
        return NULL;
    guint size = 0;
    guint8 more = G_MAXUINT8, extension = 0;
    while (more == G_MAXUINT8 && gst_byte_reader_get_uint8(reader, &more))
        size += more;
    const guint8 *data;
    if ((flags & TRIMS_START && !gst_byte_reader_get_uint16_be(reader, &start)) ||
        (flags & TRIMS_END && !gst_byte_reader_get_uint16_be(reader, &end)) ||
        (flags & HAS_EXTENSION && !gst_byte_reader_get_uint8(reader, &extension)) ||
        !gst_byte_reader_skip(reader, extension) || !gst_byte_reader_get_data(reader, size, &data))
        return NULL;
    GstBuffer *packet = size ? gst_buffer_new_memdup(data, size) : gst_buffer_new();
    if (start || end)
        gst_buffer_add_audio_clipping_meta(packet, GST_FORMAT_DEFAULT, start, end);
    return packet;
}

GstBufferList *coded_sound_buffers(const GstCaps *caps, struct span payload) {
    if (payload.size == 0)
        return NULL;
    g_autoptr(GstBufferList) buffers = gst_buffer_list_new();
    if (!gst_structure_has_name(gst_caps_get_structure(caps, 0), OPUS)) {
        gst_buffer_list_add(buffers, gst_buffer_new_memdup(payload.data, payload.size));
        return g_steal_pointer(&buffers);
    }
    GstByteReader reader;
    gst_byte_reader_init(&reader, payload.data, payload.size);
    while (gst_byte_reader_get_remaining(&reader)) {
        GstBuffer *packet = take_opus_packet(&reader);
        if (!packet)
            return NULL;
        gst_buffer_list_add(buffers, packet);
    }
    return g_steal_pointer(&buffers);
}
