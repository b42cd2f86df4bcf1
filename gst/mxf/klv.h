/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An MXF file is a row of KLV packets, each a key, a length and a value (SMPTE ST 377-1). This
 * reads and writes their headers, batches, and the packets that divide a file into partitions.
 * The bytes that are read may be anybody's, and damaged. */
#pragma once

#include "common/syntax/scan.h"
#include "gst/mxf/keys.h"

#define MXF_CAPS "application/mxf"

/* Every key starts with these bytes. */
#define SMPTE_PREFIX "\x06\x0E\x2B\x34"

/* A short header's length is below 2^24. No header is longer than a long one. */
#define SHORT_KLV_HEADER_SIZE (UL_SIZE + 4)
#define LONG_KLV_HEADER_SIZE (UL_SIZE + 9)

/* A batch starts with its count and the size of an element. */
#define BATCH_HEADER_SIZE 8

struct klv {
    struct ul key;
    guint header_size;
    guint64 size; /* This is the value's, and is below 2^62. */
};

/* Reads the header at `data`; the value need not be there. */
enum scan klv_read(struct klv *klv, const guint8 *data, gsize size);

/* Appends a big-endian number of up to 8 bytes. */
void append_number(GByteArray *to, guint64 value, guint size);
void append_zeros(GByteArray *to, gsize size);
void append_ul(GByteArray *to, struct ul ul);
void append_batch_header(GByteArray *to, guint count, guint element_size);

void klv_append_header(GByteArray *to, struct ul key, gsize size);
void klv_append_long_header(GByteArray *to, struct ul key, guint64 size);

/* Appends a packet that means nothing. `size` counts its header, which is short. */
void klv_append_fill(GByteArray *to, gsize size);

struct batch {
    const guint8 *data;
    guint count, element_size;
};

/* The batch is empty unless all its elements are there, and have at least `least_size` bytes. */
struct batch batch_read(const guint8 *data, gsize size, guint least_size);

/* The first of the four bytes of a track's number tells its kind. */
enum { PICTURE_ESSENCE = 0x15, SOUND_ESSENCE = 0x16 };

/* Gives the key of a track's essence. */
struct ul essence_key(guint32 track_number);

/* Gives the number of the track whose essence has this key, or 0 if it is no such key. */
guint32 essence_track_number(struct ul key);

/* A partition pack has this many bytes before its batch of wrappings. */
#define PARTITION_SIZE 80

enum partition_kind { PARTITION_HEADER = 2, PARTITION_BODY, PARTITION_FOOTER };

/* Metadata is closed if it will not change, and complete if it lacks no value. */
enum partition_status {
    PARTITION_OPEN_INCOMPLETE = 1,
    PARTITION_CLOSED_INCOMPLETE,
    PARTITION_OPEN_COMPLETE,
    PARTITION_CLOSED_COMPLETE,
};

/* Places count from the header partition's first byte. */
struct partition {
    enum partition_kind kind;
    enum partition_status status;
    guint64 place, previous, footer; /* The footer's is 0 if it is not known. */
    /* These follow the pack in this order, before any essence. */
    guint64 metadata_size, index_size;
    guint32 index_stream, essence_stream; /* Each is 0 if the partition has none. */
    guint64 essence_offset; /* Earlier partitions have this much of the essence stream. */
    struct ul pattern;
};

gboolean is_partition_key(struct ul key);

/* Reads a partition pack's value. It is false if that is too short. */
gboolean partition_read(struct partition *partition, struct ul key, const guint8 *data, gsize size);

/* `wrappings` ends with KEY_UNKNOWN. */
void partition_append(GByteArray *to, const struct partition *partition, const enum key *wrappings);

/* Appends a batch of labels. `labels` ends with KEY_UNKNOWN. */
void append_labels(GByteArray *to, const enum key *labels);

/* An index's entry has three bytes that are for other codecs, and then its unit's offset in the
 * essence stream. The offsets of slices may follow. */
enum { ENTRY_OFFSET_AT = 3, ENTRY_SIZE = ENTRY_OFFSET_AT + 8 };

/* The random index ends a file, and lists its partitions. Its last 4 bytes are its whole size. */
#define RANDOM_INDEX_ENTRY_SIZE 12

void random_index_append(GByteArray *to, const struct partition *partitions, guint count);
