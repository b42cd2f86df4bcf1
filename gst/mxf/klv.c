/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/klv.h"

#include <string.h>

/* A length's first byte has this bit if the rest of it counts the bytes that follow. */
#define LONG_FORM 0x80

/* So many bytes are the same in all keys of a family. */
enum { ESSENCE_KEY_SIZE = 12, PARTITION_KEY_SIZE = 13 };

enum scan klv_read(struct klv *klv, const guint8 *data, gsize size) {
    if (size && memcmp(data, SMPTE_PREFIX, MIN(size, strlen(SMPTE_PREFIX))) != 0)
        return SCAN_DAMAGED;
    if (size <= UL_SIZE)
        return SCAN_INCOMPLETE;
    *klv = (struct klv){ul_read(data), UL_SIZE + 1, data[UL_SIZE]};
    if (klv->size < LONG_FORM)
        return SCAN_WHOLE;
    klv->header_size += klv->size - LONG_FORM;
    if (klv->size == LONG_FORM || klv->header_size > LONG_KLV_HEADER_SIZE)
        return SCAN_DAMAGED;
    if (size < klv->header_size)
        return SCAN_INCOMPLETE;
    klv->size = 0;
    for (guint at = UL_SIZE + 1; at < klv->header_size; at++)
        klv->size = klv->size << 8 | data[at];
    return klv->size >> 62 ? SCAN_DAMAGED : SCAN_WHOLE;
}

void append_number(GByteArray *to, guint64 value, guint size) {
    guint8 bytes[sizeof value];
    g_assert(size <= sizeof bytes);
    put_64(bytes, value);
    g_byte_array_append(to, bytes + sizeof bytes - size, size);
}

void append_zeros(GByteArray *to, gsize size) {
    if (size) {
        g_byte_array_set_size(to, to->len + size);
        memset(to->data + to->len - size, 0, size);
    }
}

void append_ul(GByteArray *to, struct ul ul) {
    append_number(to, ul.head, 8);
    append_number(to, ul.tail, 8);
}

void append_batch_header(GByteArray *to, guint count, guint element_size) {
    append_number(to, count, 4);
    append_number(to, element_size, 4);
}

static void append_header(GByteArray *to, struct ul key, guint64 size, guint header_size) {
    const guint length_size = header_size - UL_SIZE - 1;
    append_ul(to, key);
    append_number(to, LONG_FORM + length_size, 1);
    append_number(to, size, length_size);
}

void klv_append_header(GByteArray *to, struct ul key, gsize size) {
    g_assert(size < 1 << 24);
    append_header(to, key, size, SHORT_KLV_HEADER_SIZE);
}

void klv_append_long_header(GByteArray *to, struct ul key, guint64 size) {
    append_header(to, key, size, LONG_KLV_HEADER_SIZE);
}

void klv_append_fill(GByteArray *to, gsize size) {
    g_assert(size >= SHORT_KLV_HEADER_SIZE);
    klv_append_header(to, key_ul(KEY_Fill), size - SHORT_KLV_HEADER_SIZE);
    append_zeros(to, size - SHORT_KLV_HEADER_SIZE);
}

struct batch batch_read(const guint8 *data, gsize size, guint least_size) {
    if (size < BATCH_HEADER_SIZE)
        return (struct batch){0};
    const struct batch batch = {data + BATCH_HEADER_SIZE, big_32(data), big_32(data + 4)};
    if (batch.element_size < MAX(least_size, 1) ||
        batch.count > (size - BATCH_HEADER_SIZE) / batch.element_size)
        return (struct batch){0};
    return batch;
}

struct ul essence_key(guint32 track_number) {
    struct ul key = key_ul(KEY_Essence);
    key.tail |= track_number;
    return key;
}

guint32 essence_track_number(struct ul key) {
    return ul_starts_like(key, KEY_Essence, ESSENCE_KEY_SIZE) ? (guint32)key.tail : 0;
}

static guint kind_in(struct ul key) {
    return (guint8)(key.tail >> 16);
}

gboolean is_partition_key(struct ul key) {
    return ul_starts_like(key, KEY_Partition, PARTITION_KEY_SIZE) &&
           kind_in(key) >= PARTITION_HEADER && kind_in(key) <= PARTITION_FOOTER;
}

gboolean partition_read(struct partition *partition, struct ul key, const guint8 *data,
                        gsize size) {
    if (size < PARTITION_SIZE)
        return FALSE;
    *partition = (struct partition){.kind = kind_in(key),
                                    .status = (guint8)(key.tail >> 8),
                                    .place = big_64(data + 8),
                                    .previous = big_64(data + 16),
                                    .footer = big_64(data + 24),
                                    .metadata_size = big_64(data + 32),
                                    .index_size = big_64(data + 40),
                                    .index_stream = big_32(data + 48),
                                    .essence_offset = big_64(data + 52),
                                    .essence_stream = big_32(data + 60),
                                    .pattern = ul_read(data + 64)};
    return TRUE;
}

static guint count_labels(const enum key *labels) {
    guint count = 0;
    while (labels[count] != KEY_UNKNOWN)
        count++;
    return count;
}

void append_labels(GByteArray *to, const enum key *labels) {
    append_batch_header(to, count_labels(labels), UL_SIZE);
    for (; *labels != KEY_UNKNOWN; labels++)
        append_ul(to, key_ul(*labels));
}

void partition_append(GByteArray *to, const struct partition *partition,
                      const enum key *wrappings) {
    enum { MAJOR_VERSION = 1, MINOR_VERSION = 3, ALIGNMENT = 1 };
    struct ul key = key_ul(KEY_Partition);
    key.tail |= partition->kind << 16 | partition->status << 8;
    klv_append_header(to, key,
                      PARTITION_SIZE + BATCH_HEADER_SIZE + count_labels(wrappings) * UL_SIZE);
    append_number(to, MAJOR_VERSION, 2);
    append_number(to, MINOR_VERSION, 2);
    append_number(to, ALIGNMENT, 4);
    append_number(to, partition->place, 8);
    append_number(to, partition->previous, 8);
    append_number(to, partition->footer, 8);
    append_number(to, partition->metadata_size, 8);
    append_number(to, partition->index_size, 8);
    append_number(to, partition->index_stream, 4);
    append_number(to, partition->essence_offset, 8);
    append_number(to, partition->essence_stream, 4);
    append_ul(to, partition->pattern);
    append_labels(to, wrappings);
}

void random_index_append(GByteArray *to, const struct partition *partitions, guint count) {
    const gsize size = (gsize)count * RANDOM_INDEX_ENTRY_SIZE + 4;
    klv_append_long_header(to, key_ul(KEY_RandomIndex), size);
    for (guint i = 0; i < count; i++) {
        append_number(to, partitions[i].essence_stream, 4);
        append_number(to, partitions[i].place, 8);
    }
    append_number(to, LONG_KLV_HEADER_SIZE + size, 4);
}
