/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/st302.h"

#define REGISTRATION "BSSD"
#define HEADER_SIZE 4
#define OWN_SIZE 11

/* Each sample is followed by AES3's bits V, U and C, and by F, which starts each block. */
#define FLAG_BITS 4
#define FLAG_F 8
#define BLOCK_SAMPLES 192

#define STEREO_MASK 3

gboolean pcm_format_from_caps(struct pcm_format *format, const GstCaps *caps) {
    GstAudioInfo info;
    if (!gst_audio_info_from_caps(&info, caps))
        return FALSE;
    *format = (struct pcm_format){.channels = info.channels, .sample_size = info.finfo->width / 8};
    if (!GST_AUDIO_INFO_IS_UNPOSITIONED(&info))
        gst_audio_channel_positions_to_mask(info.position, info.channels, FALSE,
                                            &format->channel_mask);
    return TRUE;
}

GstCaps *pcm_format_to_caps(const struct pcm_format *format) {
    GstCaps *caps = gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING,
                                        format->sample_size == 2 ? "S16LE" : "S24LE", "layout",
                                        G_TYPE_STRING, "interleaved", "rate", G_TYPE_INT, PCM_RATE,
                                        "channels", G_TYPE_INT, (int)format->channels, NULL);
    if (format->channels > 1 || format->channel_mask)
        gst_caps_set_simple(caps, "channel-mask", GST_TYPE_BITMASK, format->channel_mask, NULL);
    return caps;
}

void st302_append_descriptors(const struct pcm_format *format, guint part, GByteArray *to) {
    guint8 body[OWN_SIZE] = {part, format->channels, format->sample_size};
    put_64(body + 3, format->channel_mask);
    descriptor_append(to, DESCRIPTOR_REGISTRATION, REGISTRATION, NULL, 0);
    descriptor_append(to, DESCRIPTOR_OWN, OWN_MARK, body, sizeof body);
}

gboolean st302_is_track(const struct track_entry *entry) {
    return entry->stream_type == STREAM_PRIVATE &&
           descriptor_find(entry, DESCRIPTOR_REGISTRATION, REGISTRATION, NULL);
}

gboolean st302_read_descriptor(const struct track_entry *entry, struct pcm_format *format,
                               guint *part) {
    struct span body;
    if (!descriptor_find(entry, DESCRIPTOR_OWN, OWN_MARK, &body) || body.size < OWN_SIZE)
        return FALSE;
    *part = body.data[0];
    *format = (struct pcm_format){body.data[1], body.data[2], big_64(body.data + 3)};
    if ((guint)__builtin_popcountll(format->channel_mask) != format->channels)
        format->channel_mask = 0;
    return pcm_parts(format) <= MOST_PARTS && *part < pcm_parts(format) &&
           (format->sample_size == 2 || format->sample_size == 3);
}

static guint channels_in(const struct pcm_format *format, guint part) {
    return MIN(format->channels - part * CHANNELS_IN_PART, CHANNELS_IN_PART);
}

static gsize pair_size(guint depth) {
    return 2 * (depth + FLAG_BITS) / 8;
}

/* A pair goes lowest bit first, so it is a little-endian number whose bytes are each mirrored. */
static guint64 mirror_bytes(guint64 bytes) {
    bytes = (bytes & 0x0F0F0F0F0F0F0F0F) << 4 | (bytes >> 4 & 0x0F0F0F0F0F0F0F0F);
    bytes = (bytes & 0x3333333333333333) << 2 | (bytes >> 2 & 0x3333333333333333);
    return (bytes & 0x5555555555555555) << 1 | (bytes >> 1 & 0x5555555555555555);
}

static guint64 get_little(const guint8 *at, gsize size) {
    guint64 value = 0;
    for (gsize i = 0; i < size; i++)
        value |= (guint64)at[i] << 8 * i;
    return value;
}

static void put_little(guint8 *at, guint64 value, gsize size) {
    for (gsize i = 0; i < size; i++)
        at[i] = (guint8)(value >> 8 * i);
}

gsize st302_size(const struct pcm_format *format, guint part, gsize samples) {
    const guint pairs = (channels_in(format, part) + 1) / 2;
    return HEADER_SIZE + samples * pairs * pair_size(8 * format->sample_size);
}

GBytes *st302_pack(const struct pcm_format *format, guint part, const guint8 *pcm, gsize samples,
                   guint64 position) {
    g_assert(samples <= MOST_SAMPLES_IN_PES);
    const guint channels = channels_in(format, part), first = part * CHANNELS_IN_PART;
    const guint width = format->sample_size, depth = 8 * width;
    const gsize size = st302_size(format, part, samples);
    guint8 *bytes = g_malloc(size);
    guint8 *at = put_number(bytes, size - HEADER_SIZE, 2);
    at = put_number(at, (channels - 1) / 2 << 14 | first << 6 | (depth - 16) / 4 << 4, 2);
    for (gsize s = 0; s < samples; s++) {
        const guint8 *row = pcm + s * pcm_stride(format) + first * width;
        const guint64 flags = (position + s) % BLOCK_SAMPLES == 0 ? FLAG_F : 0;
        for (guint c = 0; c < channels; c += 2, at += pair_size(depth)) {
            guint64 pair = get_little(row + c * width, width) | flags << depth;
            if (c + 1 < channels)
                pair |= get_little(row + (c + 1) * width, width) << (depth + FLAG_BITS);
            put_little(at, mirror_bytes(pair), pair_size(depth));
        }
    }
    return g_bytes_new_take(bytes, size);
}

gboolean st302_read(struct st302_payload *payload, struct span bytes) {
    if (bytes.size <= HEADER_SIZE)
        return FALSE;
    const gsize size = big_16(bytes.data);
    const guint shape = big_16(bytes.data + 2), pairs = (shape >> 14) + 1;
    const guint depth = 16 + 4 * (shape >> 4 & 3);
    *payload = (struct st302_payload){.channels = 2 * pairs,
                                      .depth = depth,
                                      .samples = size / (pairs * pair_size(depth)),
                                      .words = bytes.data + HEADER_SIZE};
    return depth <= 24 && size <= bytes.size - HEADER_SIZE && payload->samples > 0;
}

struct pcm_format st302_plain_format(const struct st302_payload *payload) {
    return (struct pcm_format){.channels = payload->channels,
                               .sample_size = (payload->depth + 7) / 8,
                               .channel_mask = payload->channels == 2 ? STEREO_MASK : 0};
}

gboolean st302_fits(const struct st302_payload *payload, const struct pcm_format *format,
                    guint part) {
    return part < pcm_parts(format) &&
           payload->channels == GST_ROUND_UP_2(channels_in(format, part)) &&
           st302_plain_format(payload).sample_size == format->sample_size;
}

void st302_unpack(const struct st302_payload *payload, const struct pcm_format *format, guint part,
                  guint8 *pcm) {
    g_assert(st302_fits(payload, format, part));
    const guint channels = channels_in(format, part), width = format->sample_size;
    const guint depth = payload->depth, spare = 8 * width - depth;
    const guint8 *at = payload->words;
    for (gsize s = 0; s < payload->samples; s++) {
        guint8 *row = pcm + s * pcm_stride(format) + part * CHANNELS_IN_PART * width;
        for (guint c = 0; c < channels; c += 2, at += pair_size(depth)) {
            const guint64 pair = mirror_bytes(get_little(at, pair_size(depth)));
            put_little(row + c * width, pair << spare, width);
            if (c + 1 < channels)
                put_little(row + (c + 1) * width, pair >> (depth + FLAG_BITS) << spare, width);
        }
    }
}
