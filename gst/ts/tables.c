/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/tables.h"

#include <string.h>

enum { TABLE_PAT = 0, TABLE_PMT = 2, STUFFING = 0xFF };

/* A section's length counts the bytes after itself. */
enum { LENGTH_END = 3, ID_AT = 3, VERSION_AT = 5, SECTION_HEADER_SIZE = 8, CRC_SIZE = 4 };
enum { LENGTH_MASK = 0x0FFF, IN_FORCE = 1 };

/* Reserved bits stand before each PID and each length, and are ones. */
enum { BEFORE_PID = 0xE000, BEFORE_LENGTH = 0xF000 };

/* Gives 0 for a section that ends with its right CRC. */
static guint32 crc_of(const guint8 *data, gsize size) {
    enum { POLYNOMIAL = 0x04C11DB7 };
    guint32 crc = G_MAXUINT32;
    for (gsize i = 0; i < size; i++) {
        crc ^= (guint32)data[i] << 24;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 31 ? POLYNOMIAL : 0);
    }
    return crc;
}

static void append_number(GByteArray *to, guint32 value, int size) {
    guint8 bytes[sizeof value];
    put_number(bytes, value, size);
    g_byte_array_append(to, bytes, size);
}

void descriptor_append(GByteArray *to, guint tag, const char *mark, const guint8 *body,
                       gsize size) {
    const gsize mark_size = mark ? strlen(mark) : 0;
    append_number(to, tag, 1);
    append_number(to, mark_size + size, 1);
    g_byte_array_append(to, (const guint8 *)mark, mark_size);
    g_byte_array_append(to, body, size);
}

void track_entry_append(GByteArray *to, guint stream_type, guint pid,
                        const GByteArray *descriptors) {
    append_number(to, stream_type, 1);
    append_number(to, BEFORE_PID | pid, 2);
    append_number(to, BEFORE_LENGTH | descriptors->len, 2);
    g_byte_array_append(to, descriptors->data, descriptors->len);
}

static GBytes *section_new(guint table, guint id, guint version, const GByteArray *body) {
    enum { HAS_CRC = 0xB000, BEFORE_VERSION = 0xC0, VERSIONS = 32 };
    GByteArray *bytes = g_byte_array_new();
    append_number(bytes, 0, 1); /* The section starts after so many more bytes. */
    append_number(bytes, table, 1);
    append_number(bytes, HAS_CRC | (SECTION_HEADER_SIZE - LENGTH_END + body->len + CRC_SIZE), 2);
    append_number(bytes, id, 2);
    append_number(bytes, BEFORE_VERSION | version % VERSIONS << 1 | IN_FORCE, 1);
    append_number(bytes, 0, 2); /* It is the table's first section, and its last. */
    g_byte_array_append(bytes, body->data, body->len);
    append_number(bytes, crc_of(bytes->data + 1, bytes->len - 1), CRC_SIZE);
    while (bytes->len % PACKET_ROOM)
        append_number(bytes, STUFFING, 1);
    return g_byte_array_free_to_bytes(bytes);
}

GBytes *pat_new(guint program, guint pmt_pid) {
    enum { STREAM_ID = 1 };
    g_autoptr(GByteArray) body = g_byte_array_new();
    append_number(body, program, 2);
    append_number(body, BEFORE_PID | pmt_pid, 2);
    return section_new(TABLE_PAT, STREAM_ID, 0, body);
}

GBytes *pmt_new(guint program, guint version, guint pcr_pid, const GByteArray *entries) {
    g_autoptr(GByteArray) body = g_byte_array_new();
    append_number(body, BEFORE_PID | pcr_pid, 2);
    append_number(body, BEFORE_LENGTH, 2); /* The program has no descriptors of its own. */
    g_byte_array_append(body, entries->data, entries->len);
    return section_new(TABLE_PMT, program, version, body);
}

/* Takes `size` bytes off the front. If there are fewer, it is false and leaves none. */
static gboolean take(struct span *from, gsize size, struct span *part) {
    if (size > from->size) {
        from->size = 0;
        return FALSE;
    }
    *part = (struct span){from->data, size};
    *from = (struct span){from->data + size, from->size - size};
    return TRUE;
}

static gsize size_wanted(const struct section_reader *reader) {
    return reader->size < LENGTH_END ? LENGTH_END
                                     : LENGTH_END + (big_16(reader->data + 1) & LENGTH_MASK);
}

static void collect(struct section_reader *reader, struct span bytes, guint pid,
                    section_handler *handle, gpointer owner) {
    while (reader->is_open && bytes.size) {
        const gsize size = MIN(size_wanted(reader) - reader->size, bytes.size);
        memcpy(reader->data + reader->size, bytes.data, size);
        reader->size += size;
        bytes = (struct span){bytes.data + size, bytes.size - size};
        if (size_wanted(reader) > MOST_SECTION_SIZE) {
            reader->is_open = FALSE; /* Stuffing looks like this too. */
        } else if (reader->size == size_wanted(reader)) {
            if (reader->size >= SECTION_HEADER_SIZE + CRC_SIZE &&
                !crc_of(reader->data, reader->size))
                handle(owner, pid, (struct span){reader->data, reader->size});
            reader->size = 0;
        }
    }
}

void section_reader_add(struct section_reader *reader, const struct ts_packet *packet,
                        section_handler *handle, gpointer owner) {
    struct span bytes = {packet->payload, packet->size}, pointer, end_of_last;
    if (packet->starts_unit) {
        if (!take(&bytes, 1, &pointer) || !take(&bytes, pointer.data[0], &end_of_last))
            return;
        collect(reader, end_of_last, packet->pid, handle, owner);
        reader->is_open = TRUE;
        reader->size = 0;
    }
    collect(reader, bytes, packet->pid, handle, owner);
}

static gboolean read_body(struct span section, guint table, struct span *body) {
    *body = (struct span){section.data + SECTION_HEADER_SIZE,
                          section.size - SECTION_HEADER_SIZE - CRC_SIZE};
    return section.data[0] == table && section.data[VERSION_AT] & IN_FORCE;
}

gboolean pat_read(struct span section, struct span *programs) {
    return read_body(section, TABLE_PAT, programs);
}

gboolean pmt_read(struct span section, struct pmt *pmt) {
    struct span head, descriptors;
    if (!read_body(section, TABLE_PMT, &pmt->entries) || !take(&pmt->entries, 4, &head))
        return FALSE;
    pmt->program = big_16(section.data + ID_AT);
    pmt->pcr_pid = big_16(head.data) % PID_COUNT;
    return take(&pmt->entries, big_16(head.data + 2) & LENGTH_MASK, &descriptors);
}

gboolean pat_next_program(struct span *programs, guint *program, guint *pmt_pid) {
    struct span item;
    while (take(programs, 4, &item)) {
        *program = big_16(item.data);
        *pmt_pid = big_16(item.data + 2) % PID_COUNT;
        /* Number 0 stands for the network's table. */
        if (*program)
            return TRUE;
    }
    return FALSE;
}

gboolean pmt_next_entry(struct span *entries, struct track_entry *entry) {
    struct span head;
    if (!take(entries, 5, &head))
        return FALSE;
    entry->stream_type = head.data[0];
    entry->pid = big_16(head.data + 1) % PID_COUNT;
    return take(entries, big_16(head.data + 3) & LENGTH_MASK, &entry->descriptors);
}

gboolean descriptor_find(const struct track_entry *entry, guint tag, const char *mark,
                         struct span *body) {
    struct span rest = entry->descriptors, head, found, start;
    while (take(&rest, 2, &head) && take(&rest, head.data[1], &found)) {
        if (head.data[0] != tag)
            continue;
        if (mark &&
            (!take(&found, strlen(mark), &start) || memcmp(start.data, mark, start.size) != 0))
            continue;
        if (body)
            *body = found;
        return TRUE;
    }
    return FALSE;
}
