/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/scan.h"

#include "common/syntax/geometry.h"
#include "common/syntax/segments.h"

#include <assert.h>
#include <string.h>

#define LENGTH_SIZE 2
#define COMPONENT_SIZE 3
/* Caps hold an int, and that must have room for twice a field's height. */
#define MOST_SIDE (INT32_MAX / 2)

/* CAP's parameters are Pcap, and then at least one word of two bytes. */
#define LEAST_CAP_SIZE 6
#define PCAP_PART_15 0x00020000

/* These are the places of SIZ's fields in bytes from SOC, and of SOT's from its marker. */
enum { SIZ_LENGTH = 4, SIZ_X1 = 8, SIZ_Y1 = 12, SIZ_X0 = 16, SIZ_Y0 = 20, SIZ_COMPONENTS = 40 };
enum { SIZ_TILE_WIDTH = 24, SIZ_TILE_HEIGHT = 28, SIZ_TILE_X0 = 32, SIZ_TILE_Y0 = 36 };
enum { SOT_TILE = 4, SOT_LENGTH = 6, SOT_PART = 10, SOT_PARTS = 11 };

struct scanner {
    struct code_stream *stream;
    size_t size, limit, at;
    bool has_cod;
    enum scan result;
};

static bool starts(const uint8_t *data, size_t size) {
    if (size < START_SIZE || big_16(data) != MARKER_SOC || big_16(data + MARKER_SIZE) != MARKER_SIZ)
        return false;
    const uint32_t components = big_16(data + SIZ_COMPONENTS);
    const uint32_t length = START_SIZE - SIZ_LENGTH + COMPONENT_SIZE * components;
    return components && components <= MAX_STREAM_COMPONENTS && big_16(data + SIZ_LENGTH) == length;
}

size_t stream_find(const uint8_t *data, size_t size) {
    for (size_t at = 0; at + START_SIZE <= size; at++) {
        const uint8_t *mark = memchr(data + at, 0xFF, size - at);
        if (!mark)
            break;
        at = mark - data;
        if (starts(mark, size - at))
            return at;
    }
    return size;
}

bool all_zeros(const uint8_t *data, size_t size) {
    return !size || (!data[0] && !memcmp(data, data + 1, size - 1));
}

struct component_size stream_component(const struct code_stream *stream, uint32_t index) {
    assert(index < stream->components);
    const uint8_t *at = stream->data + START_SIZE + COMPONENT_SIZE * index;
    return (struct component_size){
        .depth = (at[0] & 0x7F) + 1, .is_signed = at[0] >> 7, .dx = at[1], .dy = at[2]};
}

/* The result is always false, so that a caller can return it. */
static bool stop(struct scanner *scanner, enum scan result, const char *fault) {
    scanner->result = result;
    scanner->stream->fault = fault;
    return false;
}

static bool damaged(struct scanner *scanner, const char *fault) {
    return stop(scanner, SCAN_DAMAGED, fault);
}

/* Whether `count` more bytes are allowed, and have come. */
static bool have(struct scanner *scanner, uint64_t count) {
    if (scanner->at + count > scanner->limit)
        return damaged(scanner, "it is longer than max-frame-size");
    if (scanner->at + count > scanner->size)
        return stop(scanner, SCAN_INCOMPLETE, "it ends before its lengths say");
    return true;
}

static const uint8_t *here(const struct scanner *scanner) {
    return scanner->stream->data + scanner->at;
}

static bool read_size(struct scanner *scanner) {
    struct code_stream *stream = scanner->stream;
    const uint8_t *data = stream->data;
    if (!have(scanner, START_SIZE))
        return false;
    if (!starts(data, scanner->size))
        return damaged(scanner, "it does not start with SOC and SIZ");
    stream->components = big_16(data + SIZ_COMPONENTS);
    const size_t size = START_SIZE + COMPONENT_SIZE * stream->components;
    if (!have(scanner, size))
        return false;
    stream->x1 = big_32(data + SIZ_X1);
    stream->y1 = big_32(data + SIZ_Y1);
    stream->x0 = big_32(data + SIZ_X0);
    stream->y0 = big_32(data + SIZ_Y0);
    if (stream->x1 <= stream->x0 || stream->y1 <= stream->y0 ||
        max_u32(stream->x1 - stream->x0, stream->y1 - stream->y0) > MOST_SIDE)
        return damaged(scanner, "SIZ gives a width or height of 0, or of 2^30 or more");
    for (uint32_t c = 0; c < stream->components; c++) {
        if (!stream_component(stream, c).dx || !stream_component(stream, c).dy)
            return damaged(scanner, "SIZ gives a subsampling of 0");
    }
    scanner->at = size;
    return true;
}

/* A second COD is the mark of two code-streams that a loss has joined. */
static bool note_main_segment(struct scanner *scanner, struct marker_segment segment) {
    enum { LEAST_COD_SIZE = 10 };
    if (segment.marker == MARKER_CAP && segment.size >= LEAST_CAP_SIZE)
        scanner->stream->ht |= (big_32(segment.body) & PCAP_PART_15) != 0;
    if (segment.marker != MARKER_COD)
        return true;
    if (scanner->has_cod)
        return damaged(scanner, "its main header has a second COD");
    if (segment.size < LEAST_COD_SIZE)
        return damaged(scanner, "its COD is too short");
    scanner->has_cod = true;
    return true;
}

/* Passes the marker segments of the main header, up to SOT, or of a tile-part's, up to SOD. */
static bool read_segments(struct scanner *scanner, enum marker last) {
    while (have(scanner, MARKER_SIZE)) {
        const uint8_t *start = here(scanner);
        const uint32_t marker = big_16(start);
        const bool in_header = marker >= FIRST_MARKER && marker < MARKER_SOT &&
                               marker != MARKER_SOC && marker != MARKER_SIZ;
        if (marker != last && !in_header)
            return damaged(scanner, "a length in a header does not lead to a marker");
        scanner->stream->resume = scanner->at;
        if (marker == last)
            return true;
        scanner->at += MARKER_SIZE;
        if (marker < FIRST_SEGMENT)
            continue;
        if (!have(scanner, LENGTH_SIZE))
            return false;
        const uint32_t length = big_16(here(scanner));
        if (length < LENGTH_SIZE)
            return damaged(scanner, "a marker segment has a length under 2");
        if (!have(scanner, length))
            return false;
        const struct marker_segment segment = {marker, length - LENGTH_SIZE,
                                               here(scanner) + LENGTH_SIZE};
        if (last == MARKER_SOT && !note_main_segment(scanner, segment))
            return false;
        scanner->at += length;
    }
    return false;
}

/* With Psot = 0 the data runs up to EOC. Coded bytes cannot look like it, but SOP's count can. */
static bool pass_unmeasured_data(struct scanner *scanner) {
    while (have(scanner, MARKER_SIZE)) {
        const uint8_t *at = here(scanner);
        const size_t left = scanner->size - scanner->at;
        if (at[0] != 0xFF) {
            const uint8_t *mark = memchr(at, 0xFF, left);
            scanner->at += mark ? (size_t)(mark - at) : left;
        } else if (big_16(at) == MARKER_EOC) {
            return true;
        } else if (starts(at, left)) {
            return damaged(scanner, "the next one starts before its EOC");
        } else {
            scanner->at += big_16(at) == MARKER_SOP ? SOP_SIZE : 1;
        }
    }
    return false;
}

/* The header is read before the data is waited for, since it alone may hold another code-stream's
 * start without being damaged. */
static bool read_tile_part(struct scanner *scanner) {
    struct code_stream *stream = scanner->stream;
    const size_t start = scanner->at;
    const uint8_t *sot = here(scanner), *first = stream->data + stream->first_part;
    if (big_16(sot) != MARKER_SOT)
        return damaged(scanner, "a tile-part's length leads to neither SOT nor EOC");
    if (!have(scanner, SOT_SIZE))
        return false;
    if (sot != first && big_16(sot + SOT_TILE) == big_16(first + SOT_TILE) &&
        sot[SOT_PART] == first[SOT_PART])
        return damaged(scanner, "its first tile-part comes twice");
    stream->resume = start;
    if (big_16(sot + MARKER_SIZE) != SOT_SIZE - MARKER_SIZE)
        return damaged(scanner, "an SOT has the wrong length");
    const uint32_t length = big_32(sot + SOT_LENGTH);
    scanner->at += SOT_SIZE;
    if (length == SOT_SIZE && sot != first) /* Some encoders leave SOD out of an empty tile-part. */
        return true;
    if (!read_segments(scanner, MARKER_SOD))
        return false;
    scanner->at += MARKER_SIZE;
    if (sot == first)
        stream->header_size = scanner->at;
    if (!length)
        return pass_unmeasured_data(scanner);
    const size_t header_size = scanner->at - start;
    if (length < header_size)
        return damaged(scanner, "a tile-part is shorter than its header");
    if (!have(scanner, length - header_size))
        return false;
    scanner->at = start + length;
    return true;
}

/* Whether the SOT says that it starts the last part of the last tile. */
static bool claims_to_be_last(const struct code_stream *stream, const uint8_t *sot) {
    const uint8_t *data = stream->data;
    const struct canvas canvas = {.picture = {.x1 = stream->x1, .y1 = stream->y1},
                                  .tile_width = big_32(data + SIZ_TILE_WIDTH),
                                  .tile_height = big_32(data + SIZ_TILE_HEIGHT),
                                  .tile_x0 = big_32(data + SIZ_TILE_X0),
                                  .tile_y0 = big_32(data + SIZ_TILE_Y0)};
    if (!canvas.tile_width || !canvas.tile_height || sot[SOT_PART] + 1 != sot[SOT_PARTS])
        return false;
    return big_16(sot + SOT_TILE) + 1 == (uint64_t)tiles_across(&canvas) * tiles_down(&canvas);
}

static bool read_stream(struct scanner *scanner) {
    struct code_stream *stream = scanner->stream;
    if (!read_size(scanner) || !read_segments(scanner, MARKER_SOT))
        return false;
    if (!scanner->has_cod)
        return damaged(scanner, "its main header has no COD");
    stream->first_part = scanner->at;
    for (uint32_t next = MARKER_SOT; next != MARKER_EOC;) {
        const uint8_t *sot = here(scanner);
        if (!read_tile_part(scanner) || !have(scanner, MARKER_SIZE))
            return false;
        next = big_16(here(scanner));
        stream->end_erased = (next == 0 || next == 0xFFFF) && claims_to_be_last(stream, sot);
    }
    stream->size = scanner->at + MARKER_SIZE;
    return true;
}

/* A length that reaches over the start of another code-stream is not worth waiting for, unless it
 * is a comment's, which may hold anything. */
static bool is_overtaken(const struct code_stream *stream, size_t size) {
    if (size < stream->resume + START_SIZE)
        return false;
    const uint8_t *rest = stream->data + stream->resume;
    const size_t rest_size = size - stream->resume;
    return big_16(rest) != MARKER_COM && stream_find(rest, rest_size) < rest_size;
}

enum scan stream_scan(struct code_stream *stream, const uint8_t *data, size_t size, size_t limit) {
    *stream = (struct code_stream){.data = data, .resume = 1};
    struct scanner scanner = {.stream = stream, .size = size, .limit = limit, .result = SCAN_WHOLE};
    read_stream(&scanner);
    if (scanner.result == SCAN_INCOMPLETE && is_overtaken(stream, size))
        damaged(&scanner, "the next one starts before its end");
    return scanner.result;
}
