/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bit-stuffing, which keeps coded bytes from looking like markers (B.10.1; T.814, 7.1). */
#pragma once

#include "common/codec/portable.h"

enum stuffing {
    /* The lowest bit goes first. A byte after 0xFF holds seven bits. */
    STUFF_MAGSGN,
    /* The lowest bit goes first, and bytes run backward. 0x7F after a byte over 0x8F holds seven.
     */
    STUFF_VLC,
    /* The highest bit goes first. A byte after 0xFF holds seven bits. */
    STUFF_HEADER,
};

/* Tests four bytes at once. Each byte of `before` is the one written before that byte of `word`.
 * The result has the top bit set in each byte that must hold only seven bits. */
CODEC_FN uint32_t stuffed_bytes(enum stuffing rule, uint32_t before, uint32_t word) {
    if (rule == STUFF_VLC)
        return ((before & 0x70707070U) + 0x70707070U) & before &
               ((word & 0x7F7F7F7FU) + 0x01010101U) & 0x80808080U;
    return ((before & 0x7F7F7F7FU) + 0x01010101U) & before & 0x80808080U;
}

/* Stuffed bytes never follow one another, so two bytes hold at least 15 bits. */
CODEC_FN uint32_t max_stuffed_size(uint32_t bits) {
    return (uint32_t)((uint64_t)bits * 2 / 15) + 2;
}

/* This writes by STUFF_HEADER's rule, which MEL follows too. */
struct bit_writer {
    uint8_t *at;
    uint64_t bits;
    uint32_t count; /* So many of the low bits are pending, a stuffed zero included. */
};

/* At most 64 bits can be pending. */
CODEC_FN void add_bits(struct bit_writer *writer, uint32_t bits, uint32_t length) {
    writer->bits = writer->bits << length | bits;
    writer->count += length;
}

/* At least 8 bits must be pending. */
CODEC_FN void write_byte(struct bit_writer *writer) {
    writer->count -= 8;
    const uint64_t byte = writer->bits >> writer->count;
    *writer->at++ = (uint8_t)byte;
    writer->bits -= byte << writer->count;
    writer->count += (uint32_t)byte == 0xFF;
}

/* Leaves under `most` bits pending, which is at least 8. */
CODEC_FN void write_bytes(struct bit_writer *writer, uint32_t most) {
    NOT_UNROLLED
    while (writer->count >= most)
        write_byte(writer);
}

CODEC_FN void put_bits(struct bit_writer *writer, uint32_t bits, uint32_t length) {
    add_bits(writer, bits, length);
    write_bytes(writer, 8);
}

CODEC_FN uint32_t pending_byte(const struct bit_writer *writer) {
    return (uint32_t)writer->bits << (8 - writer->count);
}

/* Pads with zeros. The last byte is never 0xFF. */
CODEC_FN void flush_bits(struct bit_writer *writer) {
    if (writer->count)
        *writer->at++ = (uint8_t)pending_byte(writer);
}
