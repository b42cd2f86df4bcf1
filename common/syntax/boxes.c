/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/boxes.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define TYPE_SIZE 4
/* A length of 1 says that a 64-bit length follows the type. */
#define LENGTH_FOLLOWS 1

#define MAX_PALETTE_ENTRIES 1024
#define MAX_PALETTE_DEPTH 38
#define MAPPING_SIZE 4
#define DEFINITION_SIZE 6

enum scan box_read(struct box *box, const uint8_t *data, size_t size) {
    if (size < BOX_HEADER_SIZE)
        return SCAN_INCOMPLETE;
    for (int i = BOX_HEADER_SIZE - TYPE_SIZE; i < BOX_HEADER_SIZE; i++) {
        if (data[i] < ' ' || data[i] > '~')
            return SCAN_DAMAGED;
    }
    *box = (struct box){data, BOX_HEADER_SIZE, big_32(data)};
    if (box->size == 0)
        return SCAN_WHOLE;
    if (box->size == LENGTH_FOLLOWS) {
        if (size < LONG_BOX_HEADER_SIZE)
            return SCAN_INCOMPLETE;
        box->header_size = LONG_BOX_HEADER_SIZE;
        box->size = (uint64_t)big_32(data + 8) << 32 | big_32(data + 12);
    }
    return box->size >= box->header_size ? SCAN_WHOLE : SCAN_DAMAGED;
}

bool box_is(const struct box *box, const char *type) {
    return memcmp(box->start + BOX_HEADER_SIZE - TYPE_SIZE, type, TYPE_SIZE) == 0;
}

/* GStreamer's openjpegenc spells the type backwards. */
bool box_is_code_stream(const struct box *box) {
    return box_is(box, "jp2c") || box_is(box, "c2pj");
}

/* It goes by continued fractions. */
struct pixel_aspect nearest_ratio(double ratio) {
    const uint32_t most = UINT16_MAX;
    const double tolerance = 1e-12;
    struct pixel_aspect before = {0, 1}, best = {1, 0};
    for (double rest = ratio; rest <= most;) {
        const uint64_t whole = (uint64_t)rest;
        const uint64_t width = whole * best.width + before.width;
        const uint64_t height = whole * best.height + before.height;
        if (width > most || height > most)
            break;
        before = best;
        best = (struct pixel_aspect){(uint32_t)width, (uint32_t)height};
        const double error = (double)width / (double)height / ratio - 1;
        if (error > -tolerance && error < tolerance)
            break;
        rest = 1 / (rest - (double)whole);
    }
    if (!best.width || !best.height)
        return (struct pixel_aspect){0, 0};
    return best;
}

double power_of_ten(int exponent) {
    double power = 1;
    for (int i = 0; i < abs(exponent); i++)
        power *= 10;
    return exponent < 0 ? 1 / power : power;
}

/* The contents of a box, or what is left of them. */
struct contents {
    const uint8_t *data;
    size_t size;
};

static bool fail(struct file_header *header, const char *fault) {
    header->fault = fault;
    return false;
}

/* Takes the first box out of `rest`. It must lie wholly inside. */
static bool take_box(struct contents *rest, struct box *box, struct contents *inside) {
    if (box_read(box, rest->data, rest->size) != SCAN_WHOLE || box->size > rest->size)
        return false;
    const size_t size = box->size ? box->size : rest->size;
    *inside = (struct contents){rest->data + box->header_size, size - box->header_size};
    *rest = (struct contents){rest->data + size, rest->size - size};
    return true;
}

/* A file may have several colour boxes. The first of a known method counts, unless a later one has
 * H.273's values, for which the others can only stand in. */
static void read_colour(struct file_colour *colour, struct contents box) {
    enum { SPACE_SIZE = 4, H273_SIZE = 7 };
    if (box.size < COLOUR_VALUES_AT)
        return;
    const uint8_t method = box.data[0], *values = box.data + COLOUR_VALUES_AT;
    const size_t size = box.size - COLOUR_VALUES_AT;
    const bool is_icc = method == METHOD_RESTRICTED_ICC || method == METHOD_ANY_ICC;
    if (is_icc && !colour->icc_profile) {
        colour->icc_profile = values;
        colour->icc_size = size;
    }
    if (method == METHOD_ENUMERATED && size >= SPACE_SIZE)
        colour->names_sycc |= big_32(values) == COLOUR_SPACE_SYCC;
    if (method == METHOD_H273 && size >= H273_SIZE && colour->method != COLOUR_H273) {
        colour->method = COLOUR_H273;
        colour->h273 = (struct h273){big_16(values), big_16(values + 2), big_16(values + 4),
                                     (values[6] & H273_FULL_RANGE) != 0};
    } else if (colour->method != COLOUR_UNSTATED) {
        return;
    } else if (method == METHOD_ENUMERATED && size >= SPACE_SIZE) {
        colour->method = COLOUR_ENUMERATED;
        colour->space = big_32(values);
    } else if (is_icc) {
        colour->method = COLOUR_ICC;
    }
}

struct component_size file_palette_column(const struct file_header *header, uint32_t column) {
    assert(column < header->palette_columns);
    const uint8_t depth = header->palette[column];
    return (struct component_size){.depth = (depth & ~DEPTH_SIGNED) + 1,
                                   .dx = 1,
                                   .dy = 1,
                                   .is_signed = (depth & DEPTH_SIGNED) != 0};
}

/* The bytes that the first `columns` values of an entry take. */
static size_t palette_bytes(const struct file_header *header, uint32_t columns) {
    size_t bytes = 0;
    for (uint32_t column = 0; column < columns; column++)
        bytes += (file_palette_column(header, column).depth + 7) / 8;
    return bytes;
}

int64_t file_palette_value(const struct file_header *header, uint32_t entry, uint32_t column) {
    assert(entry < header->palette_entries);
    const struct component_size format = file_palette_column(header, column);
    const uint8_t *at = header->palette + header->palette_columns +
                        entry * palette_bytes(header, header->palette_columns) +
                        palette_bytes(header, column);
    int64_t value = 0;
    for (uint32_t bits = 0; bits < format.depth; bits += 8)
        value = value << 8 | *at++;
    const int64_t range = (int64_t)1 << format.depth;
    value &= range - 1;
    return format.is_signed && value >= range / 2 ? value - range : value;
}

/* The box has the counts of entries and columns, each column's depth, and then the entries. */
static bool read_palette(struct file_header *header, struct contents box) {
    enum { COUNTS_SIZE = 3 };
    if (box.size < COUNTS_SIZE || box.size - COUNTS_SIZE < box.data[2])
        return fail(header, "its palette is too short");
    const uint32_t entries = big_16(box.data), columns = box.data[2];
    if (!entries || entries > MAX_PALETTE_ENTRIES || !columns)
        return fail(header, "its palette is empty, or has more than 1024 entries");
    header->palette = box.data + COUNTS_SIZE;
    header->palette_entries = entries;
    header->palette_columns = columns;
    for (uint32_t column = 0; column < columns; column++) {
        if (file_palette_column(header, column).depth > MAX_PALETTE_DEPTH)
            return fail(header, "its palette has more than 38 bits");
    }
    if (box.size < COUNTS_SIZE + columns + entries * palette_bytes(header, columns))
        return fail(header, "its palette is too short");
    return true;
}

static bool read_definitions(struct file_header *header, struct contents box) {
    enum { COUNT_SIZE = 2 };
    if (box.size < COUNT_SIZE || box.size - COUNT_SIZE < big_16(box.data) * DEFINITION_SIZE)
        return fail(header, "its channel definitions are too short");
    header->defined_channels = big_16(box.data);
    header->definitions = box.data + COUNT_SIZE;
    return true;
}

struct definition file_definition(const struct file_header *header, uint32_t index) {
    assert(index < header->defined_channels);
    const uint8_t *at = header->definitions + index * DEFINITION_SIZE;
    return (struct definition){big_16(at), min_u32(big_16(at + 2), CHANNEL_OTHER), big_16(at + 4)};
}

struct channel file_channel_source(const struct file_header *header, uint32_t index) {
    struct channel channel = {.component = index, .type = CHANNEL_COLOUR, .colour = index + 1};
    if (header->mapped_channels) {
        assert(index < header->mapped_channels);
        const uint8_t *mapping = header->mapping + index * MAPPING_SIZE;
        channel.component = big_16(mapping);
        channel.from_palette = mapping[2] != 0;
        channel.column = mapping[3];
    }
    return channel;
}

struct channel file_channel(const struct file_header *header, uint32_t index) {
    struct channel channel = file_channel_source(header, index);
    if (header->defined_channels) {
        channel.type = CHANNEL_OTHER;
        channel.colour = 0;
    }
    for (uint32_t i = 0; i < header->defined_channels; i++) {
        const struct definition definition = file_definition(header, i);
        if (definition.channel == index) {
            channel.type = definition.type;
            channel.colour = definition.colour;
            break;
        }
    }
    return channel;
}

static bool check_mapping(struct file_header *header) {
    if (header->palette_entries && !header->mapped_channels)
        return fail(header, "it has a palette, but does not say which component uses it");
    for (uint32_t i = 0; i < header->mapped_channels; i++) {
        const uint8_t *mapping = header->mapping + i * MAPPING_SIZE;
        if (mapping[2] && mapping[3] >= header->palette_columns)
            return fail(header, "it uses a column that its palette lacks");
    }
    return true;
}

/* Gives points a metre, or 0 if a term is 0. The direction is 0 for down and 1 for across. */
static double read_resolution(const uint8_t *box, size_t direction) {
    const uint32_t numerator = big_16(box + 4 * direction),
                   denominator = big_16(box + 4 * direction + 2);
    if (!denominator)
        return 0;
    return (double)numerator / denominator * power_of_ten((int8_t)box[8 + direction]);
}

/* The resolution for display counts before that of the capture. */
static void read_resolutions(struct file_header *header, struct contents rest) {
    struct box box;
    struct contents inside;
    while (take_box(&rest, &box, &inside)) {
        const bool counts =
            box_is(&box, "resd") || (box_is(&box, "resc") && header->x_resolution == 0);
        if (!counts || inside.size < RESOLUTION_SIZE)
            continue;
        const double down = read_resolution(inside.data, 0),
                     across = read_resolution(inside.data, 1);
        if (down == 0 || across == 0)
            continue;
        header->x_resolution = across;
        header->y_resolution = down;
        header->aspect =
            nearest_ratio(down / across); /* More points downwards make a pixel wider. */
    }
}

static bool read_header_box(struct file_header *header, struct contents rest) {
    while (rest.size) {
        struct box box;
        struct contents inside;
        if (!take_box(&rest, &box, &inside))
            return fail(header, "a length in its header box does not lead to a box");
        if (box_is(&box, "pclr") && !read_palette(header, inside))
            return false;
        if (box_is(&box, "cdef") && !read_definitions(header, inside))
            return false;
        if (box_is(&box, "colr"))
            read_colour(&header->colour, inside);
        if (box_is(&box, "res "))
            read_resolutions(header, inside);
        if (box_is(&box, "cmap")) {
            header->mapping = inside.data;
            header->mapped_channels = (uint32_t)(inside.size / MAPPING_SIZE);
        }
    }
    return check_mapping(header);
}

bool file_starts(const uint8_t *data, size_t size) {
    return size >= FILE_SIGNATURE_SIZE && memcmp(data, FILE_SIGNATURE, FILE_SIGNATURE_SIZE) == 0;
}

bool file_is_jph(const uint8_t *data, size_t size) {
    static const char type_and_brand[] = "ftypjph ";
    const size_t length = sizeof type_and_brand - 1;
    return size >= FILE_BRAND_END && file_starts(data, size) &&
           memcmp(data + FILE_BRAND_END - length, type_and_brand, length) == 0;
}

static enum scan stop(struct file_header *header, enum scan result, const char *fault) {
    header->fault = fault;
    return result;
}

enum scan file_read_header(struct file_header *header, const uint8_t *data, size_t size) {
    static const char cut_short[] = "it ends before its code-stream";
    *header = (struct file_header){.jph = file_is_jph(data, size)};
    if (size < FILE_SIGNATURE_SIZE)
        return stop(header, SCAN_INCOMPLETE, cut_short);
    if (!file_starts(data, size))
        return stop(header, SCAN_DAMAGED, "it does not start with the signature");

    struct contents rest = {data + FILE_SIGNATURE_SIZE, size - FILE_SIGNATURE_SIZE};
    for (;;) {
        struct box box;
        const enum scan result = box_read(&box, rest.data, rest.size);
        if (result == SCAN_INCOMPLETE)
            return stop(header, SCAN_INCOMPLETE, cut_short);
        if (result == SCAN_WHOLE && box_is_code_stream(&box)) {
            header->size = (size_t)(box.start - data) + box.header_size;
            header->code_stream_size = box.size ? box.size - box.header_size : 0;
            return SCAN_WHOLE;
        }
        if (result == SCAN_DAMAGED || !box.size)
            return stop(header, SCAN_DAMAGED, "a box's length does not lead to a box");
        if (box_is(&box, "jP  "))
            return stop(header, SCAN_DAMAGED, "the next one starts before its code-stream");
        header->last_box = box;
        struct contents inside;
        if (!take_box(&rest, &box, &inside))
            return stop(header, SCAN_INCOMPLETE, cut_short);
        if (box_is(&box, "jp2h") && !read_header_box(header, inside))
            return SCAN_DAMAGED;
    }
}

void box_write_code_stream_header(uint8_t *to, size_t code_stream_size) {
    static const uint8_t type[TYPE_SIZE] = {'j', 'p', '2', 'c'};
    const bool fits = code_stream_size <= UINT32_MAX - BOX_HEADER_SIZE;
    memcpy(put_number(to, fits ? (uint32_t)code_stream_size + BOX_HEADER_SIZE : 0, 4), type,
           TYPE_SIZE);
}
