/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PCM by SMPTE ST 302. A PID holds up to four pairs of channels, so a stream of sound is one or two
 * parts. A private descriptor says which parts belong together, and what the stream was. */
#pragma once

#include "gst/ts/tables.h"

#include <gst/audio/audio.h>

#define PCM_RATE 48000
#define CHANNELS_IN_PART 8
#define MOST_PARTS 2
#define PCM_CAPS                                                                                   \
    "audio/x-raw, format={ S24LE, S16LE }, layout=interleaved, rate=48000, channels=[1, 16]"

/* No more samples than this fit into a PES packet of eight 24-bit channels. */
#define MOST_SAMPLES_IN_PES 2304

struct pcm_format {
    guint channels;
    guint sample_size;    /* It is 2 or 3 bytes. */
    guint64 channel_mask; /* This is GStreamer's. */
};

static inline gboolean pcm_format_equal(const struct pcm_format *a, const struct pcm_format *b) {
    return a->channels == b->channels && a->sample_size == b->sample_size &&
           a->channel_mask == b->channel_mask;
}

static inline guint pcm_parts(const struct pcm_format *format) {
    return (format->channels + CHANNELS_IN_PART - 1) / CHANNELS_IN_PART;
}

/* Gives the bytes that one sample of every channel takes. */
static inline gsize pcm_stride(const struct pcm_format *format) {
    return format->channels * format->sample_size;
}

static inline GstClockTime pcm_duration(guint64 samples) {
    return gst_util_uint64_scale_round(samples, GST_SECOND, PCM_RATE);
}

gboolean pcm_format_from_caps(struct pcm_format *format, const GstCaps *caps);
GstCaps *pcm_format_to_caps(const struct pcm_format *format);

void st302_append_descriptors(const struct pcm_format *format, guint part, GByteArray *to);

gboolean st302_is_track(const struct track_entry *entry);

/* Is false if the track has no private descriptor. */
gboolean st302_read_descriptor(const struct track_entry *entry, struct pcm_format *format,
                               guint *part);

/* Makes a PES packet's payload of one part's channels. `position` counts the samples before these.
 * An odd channel gets a silent partner. */
GBytes *st302_pack(const struct pcm_format *format, guint part, const guint8 *pcm, gsize samples,
                   guint64 position);

/* Gives the size of what st302_pack() makes. */
gsize st302_size(const struct pcm_format *format, guint part, gsize samples);

/* This is what a payload's own header says. */
struct st302_payload {
    guint channels, depth;
    gsize samples;
    const guint8 *words;
};

gboolean st302_read(struct st302_payload *payload, struct span bytes);

/* Gives the format of a payload that is a whole stream. 20 bits become the top of 24. */
struct pcm_format st302_plain_format(const struct st302_payload *payload);

/* Whether the payload can be this part of such a stream. */
gboolean st302_fits(const struct st302_payload *payload, const struct pcm_format *format,
                    guint part);

/* Writes that part's channels, and leaves the others as they are. */
void st302_unpack(const struct st302_payload *payload, const struct pcm_format *format, guint part,
                  guint8 *pcm);
