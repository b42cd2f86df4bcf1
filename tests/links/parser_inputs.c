/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/links/parser_inputs.h"

#define SOT 0xFF90
#define SOT_SIZE 12
#define SOT_LENGTH_AT 6

GBytes *joined(GBytes *const parts[]) {
    GByteArray *all = g_byte_array_new();
    for (; *parts; parts++) {
        append_bytes(all, *parts);
        g_bytes_unref(*parts);
    }
    return g_byte_array_free_to_bytes(all);
}

GBytes *repeated_byte(guint8 value, gsize count) {
    return g_bytes_new_take(memset(g_malloc(count), value, count), count);
}

static GBytes *number(guint32 value, int size) {
    g_autoptr(GBytes) room = repeated_byte(0, size);
    return patched(room, 0, value, size);
}

GBytes *box_of(const char *type, GBytes *contents) {
    return JOINED(number(g_bytes_get_size(contents) + 8, 4), g_bytes_new(type, 4), contents);
}

GBytes *colour_box(guint8 enumerated_space) {
    return box_of("colr", JOINED(LITERAL("\1\0\0"), number(enumerated_space, 4)));
}

GBytes *file_of(GBytes *header_boxes, GBytes *stream) {
    return JOINED(box_of("jP  ", LITERAL("\r\n\x87\n")),
                  box_of("ftyp", LITERAL("jp2 \0\0\0\0jp2 ")), box_of("jp2h", header_boxes),
                  box_of("jp2c", stream));
}

static GBytes *with_segment_at(GBytes *stream, gsize at, guint marker, GBytes *parameters) {
    g_autoptr(GBytes) taken = stream;
    return JOINED(g_bytes_new_from_bytes(taken, 0, at), number(marker, 2),
                  number(g_bytes_get_size(parameters) + 2, 2), parameters,
                  g_bytes_new_from_bytes(taken, at, g_bytes_get_size(taken) - at));
}

GBytes *with_main_segment(GBytes *stream, guint marker, GBytes *parameters) {
    return with_segment_at(stream, find_segment(stream, SOT), marker, parameters);
}

GBytes *with_tile_segment(GBytes *stream, guint marker, GBytes *parameters) {
    g_autoptr(GBytes) taken = stream;
    const gsize sot = find_segment(taken, SOT);
    const guint8 *data = g_bytes_get_data(taken, NULL);
    const guint32 length = read_32(data + sot + SOT_LENGTH_AT) + 4 + g_bytes_get_size(parameters);
    return with_segment_at(patched(taken, sot + SOT_LENGTH_AT, length, 4), sot + SOT_SIZE, marker,
                           parameters);
}

GBytes *erased(GBytes *bytes, gsize start, gsize count) {
    gsize size;
    guint8 *data = g_bytes_unref_to_data(bytes, &size);
    g_assert_cmpuint(start + count, <=, size);
    memset(data + start, 0, count);
    return g_bytes_new_take(data, size);
}

void push_in_chunks(Harness *harness, GBytes *bytes, gsize chunk) {
    g_autoptr(GByteArray) array = g_bytes_unref_to_array(bytes);
    harness_push_chunks(harness, array, chunk);
}
