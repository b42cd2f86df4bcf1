/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "examples/contribution_signal.h"

/* v210 has three samples in a word, in the order Cb Y Cr Y, and pads its rows to 48 pixels. */
static gsize words_in_row(struct picture_shape shape) {
    return (gsize)(shape.width + 47) / 48 * 32;
}

static gsize samples_in_row(struct picture_shape shape) {
    return 2 * (gsize)shape.width + shape.width % 2;
}

GstBuffer *paint(struct picture_shape shape, guint number) {
    guint32 *words = g_new0(guint32, words_in_row(shape) * shape.height);
    g_autoptr(GRand) random = g_rand_new_with_seed(number);
    for (gsize y = 0; y < (gsize)shape.height; y++) {
        for (gsize i = 0; i < samples_in_row(shape); i++) {
            const gsize ramp =
                64 + 256 * i / samples_in_row(shape) + 256 * y / shape.height + 64 * (gsize)number;
            const guint32 sample = (ramp + g_rand_int_range(random, 0, 1 << shape.grain)) % 1024;
            words[y * words_in_row(shape) + i / 3] |= GUINT32_TO_LE(sample << 10 * (i % 3));
        }
    }
    return gst_buffer_new_wrapped(words, words_in_row(shape) * shape.height * sizeof *words);
}

gboolean has_same_samples(struct picture_shape shape, GstBuffer *a, GstBuffer *b) {
    const gsize whole = samples_in_row(shape) / 3 * sizeof(guint32);
    const guint32 rest = (1u << 10 * (samples_in_row(shape) % 3)) - 1;
    GstMapInfo first, second;
    gst_buffer_map(a, &first, GST_MAP_READ);
    gst_buffer_map(b, &second, GST_MAP_READ);
    gboolean same = first.size >= second.size;
    for (gsize row = 0; same && row < second.size; row += words_in_row(shape) * sizeof(guint32)) {
        const guint8 *x = first.data + row, *y = second.data + row;
        same = !memcmp(x, y, whole);
        if (rest && (GST_READ_UINT32_LE(x + whole) ^ GST_READ_UINT32_LE(y + whole)) & rest)
            same = FALSE;
    }
    gst_buffer_unmap(a, &first);
    gst_buffer_unmap(b, &second);
    return same;
}

guint64 checksum_of(GstBuffer *buffer) {
    GstMapInfo map;
    gst_buffer_map(buffer, &map, GST_MAP_READ);
    guint64 sum = map.size;
    for (gsize at = 0; at < map.size; at += sizeof sum) {
        guint64 word = 0;
        memcpy(&word, map.data + at, MIN(sizeof word, map.size - at));
        sum = (sum ^ word) * 0x100000001B3; /* FNV's prime */
    }
    gst_buffer_unmap(buffer, &map);
    return sum;
}

/* The left channel has the number's low bits, and the right has their complement. */
#define SAMPLE_MASK 0xFFFFFFu

GstBuffer *make_sound(guint64 first, guint count, gboolean big_endian) {
    guint8 *samples = g_malloc_n(count, SAMPLE_SIZE);
    for (gsize i = 0; i < 2 * (gsize)count; i++) {
        const guint32 value = (first + i / 2) ^ (i % 2 ? SAMPLE_MASK : 0);
        if (big_endian)
            GST_WRITE_UINT24_BE(samples + 3 * i, value);
        else
            GST_WRITE_UINT24_LE(samples + 3 * i, value);
    }
    return gst_buffer_new_wrapped(samples, (gsize)count * SAMPLE_SIZE);
}

enum sample_kind read_sample(const guint8 *sample, gboolean big_endian, guint64 *number) {
    const guint32 left = big_endian ? GST_READ_UINT24_BE(sample) : GST_READ_UINT24_LE(sample);
    sample += 3;
    const guint32 right = big_endian ? GST_READ_UINT24_BE(sample) : GST_READ_UINT24_LE(sample);
    if ((left ^ right) != SAMPLE_MASK)
        return left || right ? SAMPLE_CHANGED : SAMPLE_SILENT;
    *number += (gint32)((left - (guint32)*number) << 8) / 256;
    return SAMPLE_NUMBERED;
}
