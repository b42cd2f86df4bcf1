/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a packet header's bits: highest first, with only seven in a byte after 0xFF (B.10.1). */
#pragma once

#include "common/codec/portable.h"

/* Past the end of its bytes it gives zeros, and header_bits_end() tells whether any were taken. */
struct header_bits {
    const uint8_t *data;
    size_t size, next; /* `next` goes on counting past the size. */
    uint64_t window;   /* The bits that are ready lie at its top. */
    uint32_t ready;
};

static inline uint32_t bits_in_byte(const struct header_bits *bits, size_t index) {
    return index > 0 && index <= bits->size && bits->data[index - 1] == 0xFF ? 7 : 8;
}

/* True if any of the word's bytes is 0xFF. */
CODEC_FN bool has_full_byte(uint64_t word) {
    return (~word - 0x0101010101010101U) & word & 0x8080808080808080U;
}

/* Makes at least `count` bits ready, which is at most 32. */
CODEC_FN void ready_bits(struct header_bits *bits, uint32_t count) {
    if (__builtin_expect(bits->ready >= count, true))
        return;
    uint64_t bytes = UINT64_MAX; /* They start with the last that was read. */
    if (bits->next > 0 && bits->next + sizeof bytes <= bits->size)
        memcpy(&bytes, bits->data + bits->next - 1, sizeof bytes);
    if (!has_full_byte(bytes)) {
        bits->window |= __builtin_bswap64(bytes) >> 24 << 32 >> bits->ready;
        bits->ready += 32;
        bits->next += 4;
    }
    while (bits->ready < 32) {
        const uint32_t width = bits_in_byte(bits, bits->next);
        const uint64_t byte = bits->next < bits->size ? bits->data[bits->next] : 0;
        bits->window |= byte << (64 - width) >> bits->ready;
        bits->ready += width;
        bits->next++;
    }
}

CODEC_FN void drop_bits(struct header_bits *bits, uint32_t count) {
    bits->window <<= count;
    bits->ready -= count;
}

CODEC_FN bool take_bit(struct header_bits *bits) {
    ready_bits(bits, 1);
    const bool bit = bits->window >> 63;
    drop_bits(bits, 1);
    return bit;
}

/* Takes from 0 to 32 bits. */
CODEC_FN uint32_t take_bits(struct header_bits *bits, uint32_t count) {
    ready_bits(bits, count);
    const uint32_t value = (uint32_t)(bits->window >> 32 >> (32 - count));
    drop_bits(bits, count);
    return value;
}

/* Takes ones and the zero that ends them, and gives their number. It stops after 31 ones. */
CODEC_FN uint32_t take_ones(struct header_bits *bits) {
    ready_bits(bits, 32);
    const uint32_t ones = leading_zeros(~(uint32_t)(bits->window >> 32) | 1);
    drop_bits(bits, ones + 1);
    return ones;
}

/* The header's size in bytes, which is more than `size` if it ran past its end. */
static inline size_t header_bits_end(struct header_bits *bits) {
    while (bits->next > 0 && bits->ready >= bits_in_byte(bits, bits->next - 1))
        bits->ready -= bits_in_byte(bits, --bits->next);
    /* A header does not end in 0xFF, so the byte after one still belongs to it. */
    return bits->next + (bits_in_byte(bits, bits->next) == 7);
}
