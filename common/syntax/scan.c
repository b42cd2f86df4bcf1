/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/scan.h"

#include <string.h>

#define MAX_COMPONENTS 16384
#define MAX_LEVELS 32
#define RSIZ_PART_2 0x8000
#define PCAP_PART_15 0x00020000
#define TRANSFORM_5_3 1

struct scanner {
    struct code_stream *stream;
    gsize size, limit, at;
    enum scan result;
};

static gboolean starts(const guint8 *data, gsize size) {
    if (size < START_SIZE || big_16(data) != SOC || big_16(data + 2) != SIZ)
        return FALSE;
    const guint components = big_16(data + 40);
    return components && components <= MAX_COMPONENTS && big_16(data + 4) == 38 + 3 * components;
}

gsize stream_find(const guint8 *data, gsize size) {
    for (gsize at = 0; at + START_SIZE <= size; at++) {
        const guint8 *mark = memchr(data + at, 0xFF, size - at);
        if (!mark)
            break;
        at = mark - data;
        if (starts(mark, size - at))
            return at;
    }
    return size;
}

gboolean all_zeros(const guint8 *data, gsize size) {
    return !size || (!data[0] && !memcmp(data, data + 1, size - 1));
}

struct component stream_component(const struct code_stream *stream, guint index) {
    const guint8 *at = stream->data + START_SIZE + 3 * index;
    return (struct component){(at[0] & 0x7F) + 1, at[1], at[2], at[0] >> 7};
}

/* Always false, for `return`. */
static gboolean stop(struct scanner *scanner, enum scan result, const char *fault) {
    scanner->result = result;
    scanner->stream->fault = fault;
    return FALSE;
}

static gboolean damaged(struct scanner *scanner, const char *fault) {
    return stop(scanner, SCAN_DAMAGED, fault);
}

/* Whether `count` more bytes are allowed, and have come. */
static gboolean have(struct scanner *scanner, guint64 count) {
    if (scanner->at + count > scanner->limit)
        return damaged(scanner, "it is longer than max-frame-size");
    return scanner->at + count <= scanner->size ||
           stop(scanner, SCAN_INCOMPLETE, "it ends before its lengths say");
}

static const guint8 *here(const struct scanner *scanner) {
    return scanner->stream->data + scanner->at;
}

static gboolean read_size(struct scanner *scanner) {
    struct code_stream *stream = scanner->stream;
    const guint8 *data = stream->data;
    if (!have(scanner, START_SIZE))
        return FALSE;
    if (!starts(data, scanner->size))
        return damaged(scanner, "it does not start with SOC and SIZ");
    stream->components = big_16(data + 40);
    if (!have(scanner, START_SIZE + 3 * stream->components))
        return FALSE;
    stream->irregular = (big_16(data + 6) & RSIZ_PART_2) != 0;
    stream->x1 = big_32(data + 8);
    stream->y1 = big_32(data + 12);
    stream->x0 = big_32(data + 16);
    stream->y0 = big_32(data + 20);
    stream->one_tile = (guint64)big_32(data + 24) + big_32(data + 32) >= stream->x1 &&
                       (guint64)big_32(data + 28) + big_32(data + 36) >= stream->y1;
    /* Caps hold an int, and twice a field's height. */
    if (stream->x1 <= stream->x0 || stream->y1 <= stream->y0 ||
        MAX(stream->x1 - stream->x0, stream->y1 - stream->y0) > G_MAXINT / 2)
        return damaged(scanner, "SIZ gives a width or height of 0, or of 2^30 or more");
    for (guint c = 0; c < stream->components; c++) {
        if (!stream_component(stream, c).dx || !stream_component(stream, c).dy)
            return damaged(scanner, "SIZ gives a subsampling of 0");
    }
    scanner->at = START_SIZE + 3 * stream->components;
    return TRUE;
}

static gboolean read_style(struct scanner *scanner, const guint8 *style, gsize size) {
    struct code_stream *stream = scanner->stream;
    if (stream->style)
        return damaged(scanner, "its main header has a second COD");
    if (size < STYLE_PRECINCTS ||
        size < STYLE_PRECINCTS + (style[STYLE_FLAGS] & 1 ? style[STYLE_LEVELS] + 1u : 0))
        return damaged(scanner, "its COD is too short");
    stream->style = style;
    stream->colour_transform = style[STYLE_COLOUR_TRANSFORM] != 0;
    stream->reversible = style[STYLE_WAVELET] == TRANSFORM_5_3;
    stream->irregular |= style[STYLE_LEVELS] > MAX_LEVELS;
    return TRUE;
}

/* Passes the marker segments of the main header, up to SOT, or of a tile-part's, up to SOD. */
static gboolean read_segments(struct scanner *scanner, guint last) {
    struct code_stream *stream = scanner->stream;
    while (have(scanner, MARKER_SIZE)) {
        const guint8 *segment = here(scanner);
        const guint marker = big_16(segment);
        if (marker == last)
            return TRUE;
        if (marker < FIRST_MARKER || marker == SOC || marker == SIZ || marker >= SOT)
            return damaged(scanner, "a length in a header does not lead to a marker");
        stream->resume = scanner->at;
        scanner->at += MARKER_SIZE;
        if (marker < FIRST_SEGMENT)
            continue;
        if (!have(scanner, 2))
            return FALSE;
        const guint length = big_16(segment + 2);
        if (length < 2)
            return damaged(scanner, "a marker segment has a length under 2");
        if (!have(scanner, length))
            return FALSE;
        if (marker == COD && last == SOT && !read_style(scanner, segment + 4, length - 2))
            return FALSE;
        stream->ht |= marker == CAP && length >= 8 && big_32(segment + 4) & PCAP_PART_15;
        stream->irregular |= marker == COC || marker == POC || marker == PPM || marker == PPT ||
                             (marker == COD && last == SOD);
        scanner->at += length;
    }
    return FALSE;
}

/* With Psot = 0 the data runs up to EOC. Coded bytes cannot look like it, but SOP's count can. */
static gboolean pass_unmeasured_data(struct scanner *scanner) {
    while (have(scanner, MARKER_SIZE)) {
        const guint8 *at = here(scanner);
        const gsize left = scanner->size - scanner->at;
        if (at[0] != 0xFF) {
            const guint8 *mark = memchr(at, 0xFF, left);
            scanner->at += mark ? (gsize)(mark - at) : left;
        } else if (big_16(at) == EOC) {
            return TRUE;
        } else if (starts(at, left)) {
            return damaged(scanner, "the next one starts before its EOC");
        } else {
            scanner->at += big_16(at) == SOP ? SOP_SIZE : 1;
        }
    }
    return FALSE;
}

static gboolean read_tile_part(struct scanner *scanner) {
    struct code_stream *stream = scanner->stream;
    const gsize start = scanner->at;
    const guint8 *sot = here(scanner), *first = stream->data + stream->first_part;
    if (big_16(sot) != SOT)
        return damaged(scanner, "a tile-part's length leads to neither SOT nor EOC");
    if (!have(scanner, SOT_SIZE))
        return FALSE;
    if (sot != first && big_16(sot + 4) == big_16(first + 4) && sot[10] == first[10])
        return damaged(scanner, "its first tile-part comes twice");
    stream->resume = start;
    if (big_16(sot + 2) != SOT_SIZE - MARKER_SIZE)
        return damaged(scanner, "an SOT has the wrong length");
    const guint32 length = big_32(sot + 6);
    if (!have(scanner, length))
        return FALSE;
    scanner->at += SOT_SIZE;
    if (length == SOT_SIZE && sot != first) /* some encoders leave SOD out of an empty one */
        return TRUE;
    if (!read_segments(scanner, SOD))
        return FALSE;
    scanner->at += MARKER_SIZE;
    if (sot == first)
        stream->header_size = scanner->at;
    if (!length)
        return pass_unmeasured_data(scanner);
    if (start + length < scanner->at)
        return damaged(scanner, "a tile-part is shorter than its header");
    scanner->at = start + length;
    return TRUE;
}

static gboolean read_stream(struct scanner *scanner) {
    struct code_stream *stream = scanner->stream;
    if (!read_size(scanner) || !read_segments(scanner, SOT))
        return FALSE;
    if (!stream->style)
        return damaged(scanner, "its main header has no COD");
    stream->first_part = scanner->at;
    do {
        if (!read_tile_part(scanner) || !have(scanner, MARKER_SIZE))
            return FALSE;
    } while (big_16(here(scanner)) != EOC);
    stream->size = scanner->at + MARKER_SIZE;
    return TRUE;
}

enum scan stream_scan(struct code_stream *stream, const guint8 *data, gsize size, gsize limit) {
    *stream = (struct code_stream){.data = data};
    struct scanner scanner = {stream, size, limit, 0, SCAN_WHOLE};
    if (read_stream(&scanner) || size < MARKER_SIZE)
        return scanner.result;

    /* A length that reaches over the start of another code-stream is not worth waiting for, unless
     * it is a comment's, which may hold anything. */
    const gboolean comment = big_16(data + stream->resume) == COM;
    const gsize after = ++stream->resume;
    if (scanner.result == SCAN_INCOMPLETE && !comment &&
        after + stream_find(data + after, size - after) < size)
        damaged(&scanner, "the next one starts before its end");
    return scanner.result;
}
