/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/made_stream.h"

#include "common/codec/block_styles.h"

#include <string.h>

static guint32 or_else(guint32 value, guint32 usual) {
    return value ? value : usual;
}

void append_number(GByteArray *bytes, guint32 value, int size) {
    guint8 number[4];
    put_number(number, value, size);
    g_byte_array_append(bytes, number, size);
}

void start_segment(GByteArray *bytes, enum marker marker, gsize size) {
    append_number(bytes, marker, MARKER_SIZE);
    append_number(bytes, size + 2, 2);
}

/* Table A.9. */
static void append_siz(GByteArray *bytes, struct made_header header) {
    const guint32 right = header.left + header.width, bottom = header.top + header.height;
    const guint32 grid[8] = {right,
                             bottom,
                             header.left,
                             header.top,
                             or_else(header.tile_width, right),
                             or_else(header.tile_height, bottom)};
    const guint components = or_else(header.components, 1);
    start_segment(bytes, MARKER_SIZ, 2 + sizeof grid + 2 + 3 * components);
    append_number(bytes, header.classic ? 0 : 0x4000, 2);
    for (gsize i = 0; i < G_N_ELEMENTS(grid); i++)
        append_number(bytes, grid[i], 4);
    append_number(bytes, components, 2);
    for (guint c = 0; c < components; c++)
        append_number(bytes, (or_else(header.depth, 8) - 1) << 16 | 0x0101, 3);
}

/* Table A.12. It always lists its precinct sizes, and asks for EPH and LRCP. */
void append_cod(GByteArray *bytes, struct made_header header) {
    start_segment(bytes, MARKER_COD, 10 + header.levels + 1);
    append_number(bytes, 0x0500, 2);
    append_number(bytes, or_else(header.layers, 1), 2);
    append_number(bytes, header.levels, 2);
    append_number(bytes, or_else(header.block_width_log2, 6) - 2, 1);
    append_number(bytes, or_else(header.block_height_log2, 6) - 2, 1);
    append_number(bytes, header.block_style | (header.classic ? 0 : BLOCKS_HT), 1);
    append_number(bytes, !header.irreversible, 1);
    for (guint r = 0; r <= header.levels; r++)
        append_number(bytes, or_else(header.precinct_log2, 15) * 0x11, 1);
}

/* Table A.27. With one guard bit, a band's exponent is its number of bit-planes. */
static void append_qcd(GByteArray *bytes, struct made_header header) {
    const guint bands = 1 + 3 * header.levels;
    const guint exponent = or_else(header.bit_planes, or_else(header.depth, 8));
    const int step_size = header.irreversible ? 2 : 1;
    start_segment(bytes, MARKER_QCD, 1 + bands * step_size);
    append_number(bytes, header.irreversible ? 0x22 : 0x20, 1);
    for (guint band = 0; band < bands; band++)
        append_number(bytes, exponent << (8 * step_size - 5), step_size);
}

GByteArray *made_header_new(struct made_header header) {
    GByteArray *bytes = g_byte_array_new();
    append_number(bytes, MARKER_SOC, MARKER_SIZE);
    append_siz(bytes, header);
    if (header.capabilities) {
        start_segment(bytes, MARKER_CAP, 6);
        append_number(bytes, 1 << (32 - 15), 4);
        append_number(bytes, header.capabilities, 2);
    }
    append_cod(bytes, header);
    append_qcd(bytes, header);
    for (guint c = 0; header.roi_shift && c < or_else(header.components, 1); c++) {
        start_segment(bytes, MARKER_RGN, 3);
        append_number(bytes, c << 16 | header.roi_shift, 3);
    }
    return bytes;
}

void append_tile_part(GByteArray *bytes, guint tile, const GByteArray *segments,
                      const GByteArray *packets) {
    const guint size = SOT_SIZE + (segments ? segments->len : 0) + MARKER_SIZE;
    start_segment(bytes, MARKER_SOT, SOT_SIZE - 4);
    append_number(bytes, tile, 2);
    append_number(bytes, size + (packets ? packets->len : 0), 4);
    append_number(bytes, 0, 2);
    if (segments)
        g_byte_array_append(bytes, segments->data, segments->len);
    append_number(bytes, MARKER_SOD, MARKER_SIZE);
    if (packets)
        g_byte_array_append(bytes, packets->data, packets->len);
}

GBytes *made_stream_finish(GByteArray *bytes) {
    append_number(bytes, MARKER_EOC, MARKER_SIZE);
    return g_byte_array_free_to_bytes(bytes);
}

static void start_byte(struct bit_writer *out) {
    const guint size = out->bytes->len;
    out->room = size > out->start && out->bytes->data[size - 1] == 0xFF ? 7 : 8;
    append_number(out->bytes, 0, 1);
}

void put_bits(struct bit_writer *out, guint32 value, guint count) {
    while (count--) {
        if (!out->room)
            start_byte(out);
        out->bytes->data[out->bytes->len - 1] |= (value >> count & 1) << --out->room;
    }
}

/* Table B.4. */
void put_pass_count(struct bit_writer *out, guint passes) {
    if (passes == 1)
        put_bits(out, 0, 1);
    else if (passes == 2)
        put_bits(out, 2, 2);
    else if (passes <= 5)
        put_bits(out, 0x3 << 2 | (passes - 3), 4);
    else if (passes <= 36)
        put_bits(out, 0xF << 5 | (passes - 6), 9);
    else
        put_bits(out, 0x1FF << 7 | (passes - 37), 16);
}

void put_longer_lengths(struct bit_writer *out, guint more_bits) {
    put_bits(out, G_MAXUINT32 - 1, more_bits + 1);
}

void put_one_pass(struct bit_writer *out, guint size) {
    enum { LENGTH_BITS = 16 };
    put_pass_count(out, 1);
    put_longer_lengths(out, LENGTH_BITS - FIRST_LENGTH_BITS);
    put_bits(out, size, LENGTH_BITS);
}

void end_bits(struct bit_writer *out) {
    if (out->bytes->data[out->bytes->len - 1] == 0xFF)
        start_byte(out);
}

#define BOX_HEADER_SIZE 8

void start_box(GByteArray *bytes, const char *type, gsize size) {
    append_number(bytes, BOX_HEADER_SIZE + size, 4);
    g_byte_array_append(bytes, (const guint8 *)type, 4);
}

static void append_box(GByteArray *bytes, const char *type, const void *contents, gsize size) {
    start_box(bytes, type, size);
    g_byte_array_append(bytes, contents, size);
}

/* I.5.3. The sizes come from SIZ, of a picture that starts at the origin. */
static void append_header_box(GByteArray *bytes, const guint8 *stream, struct made_file file) {
    g_autoptr(GByteArray) inner = g_byte_array_new();
    start_box(inner, "ihdr", 14);
    append_number(inner, big_32(stream + 12), 4);
    append_number(inner, big_32(stream + 8), 4);
    g_byte_array_append(inner, stream + 40, 3);
    append_number(inner, 0x070000, 3);
    append_box(inner, "colr", (const guint8[]){1, 0, 0, 0, 0, 0, file.rgb ? 16 : 18}, 7);
    if (file.mapped)
        append_box(inner, "cmap", (const guint8[4]){0}, 4);
    if (file.channels) {
        start_box(inner, "cdef", 2 + 6 * strlen(file.channels));
        append_number(inner, strlen(file.channels), 2);
        for (guint c = 0; file.channels[c]; c++) {
            append_number(inner, c, 2);
            append_number(inner, file.channels[c], 4);
        }
    }
    append_box(bytes, "jp2h", inner->data, inner->len);
}

GBytes *made_file_new(GBytes *stream, struct made_file file) {
    gsize size;
    const guint8 *data = g_bytes_get_data(stream, &size);
    GByteArray *bytes = g_byte_array_new();
    append_box(bytes, "jP  ", "\r\n\x87\n", 4);
    append_box(bytes, "ftyp", file.jph ? "jph \0\0\0\0jph " : "jp2 \0\0\0\0jp2 ", 12);
    append_header_box(bytes, data, file);
    const guint start = bytes->len;
    append_box(bytes, "jp2c", data, size);
    if (file.unmeasured)
        put_number(bytes->data + start, 0, 4);
    else
        append_box(bytes, "free", "\xFF\xD9", 2);
    return g_byte_array_free_to_bytes(bytes);
}

gsize find_marker(GBytes *stream, enum marker marker) {
    const guint8 *data = g_bytes_get_data(stream, NULL);
    gsize at = MARKER_SIZE;
    while (big_16(data + at) != marker)
        at += MARKER_SIZE + big_16(data + at + MARKER_SIZE);
    return at;
}

GBytes *with_number(GBytes *stream, gsize at, guint32 value, int size) {
    gsize total;
    const guint8 *data = g_bytes_get_data(stream, &total);
    guint8 *copy = g_memdup2(data, total);
    put_number(copy + at, value, size);
    return g_bytes_new_take(copy, total);
}

GBytes *with_damage(GBytes *stream, GRand *random) {
    gsize size;
    const guint8 *data = g_bytes_get_data(stream, &size);
    guint8 *copy = g_memdup2(data, size);
    const gint32 first = (gint32)find_marker(stream, MARKER_SOT) + SOT_SIZE + MARKER_SIZE;
    for (int count = g_rand_int_range(random, 1, 12); count > 0; count--) {
        const gsize start = g_rand_int_range(random, first, (gint32)size);
        const gsize length = g_rand_int_range(random, 1, 60), end = MIN(size, start + length);
        const int kind = g_rand_int_range(random, 0, 4);
        if (kind == 0)
            copy[start] ^= 1 << g_rand_int_range(random, 0, 8);
        for (gsize at = start; kind > 0 && at < end; at++)
            copy[at] = kind == 1 ? (guint8)g_rand_int(random) : (guint8)(2 - kind);
    }
    return g_bytes_new_take(copy, size);
}
