/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the bits of a packet header: highest first, with only seven in a byte after 0xFF (B.10.1).
 */
#pragma once

#include "common/codec/portable.h"

/* Past the end of its bytes it gives zeros, and header_bits_end() tells whether any were taken. */
struct header_bits {
    const uint8_t *data;
    size_t size, next; /* `next` goes on counting past the size */
    uint64_t window;   /* the bits that are ready, at its top */
    uint32_t ready;
};

static inline uint32_t bits_in_byte(const struct header_bits *bits, size_t index) {
    return index > 0 && index <= bits->size && bits->data[index - 1] == 0xFF ? 7 : 8;
}

/* Makes at least 32 bits ready. */
CODEC_FN void ready_bits(struct header_bits *bits) {
    if (bits->ready >= 32)
        return;
    while (bits->ready <= 56) {
        const uint32_t count = bits_in_byte(bits, bits->next);
        const uint64_t byte = bits->next < bits->size ? bits->data[bits->next] : 0;
        bits->window |= byte << (64 - count) >> bits->ready;
        bits->ready += count;
        bits->next++;
    }
}

CODEC_FN void drop_bits(struct header_bits *bits, uint32_t count) {
    bits->window <<= count;
    bits->ready -= count;
}

/* Takes from 0 to 32 bits. */
CODEC_FN uint32_t take_bits(struct header_bits *bits, uint32_t count) {
    ready_bits(bits);
    const uint32_t value = (uint32_t)(bits->window >> 32 >> (32 - count));
    drop_bits(bits, count);
    return value;
}

/* Takes up to `most` bits that equal `bit`, and gives their number. If there are fewer, it also
 * takes the bit that ends them. `most` is at most 31. */
CODEC_FN uint32_t take_run(struct header_bits *bits, uint32_t bit, uint32_t most) {
    ready_bits(bits);
    const uint32_t top = (uint32_t)(bits->window >> 32);
    const uint32_t run = leading_zeros((bit ? ~top : top) | 0x80000000U >> most);
    drop_bits(bits, run + (run < most));
    return run;
}

/* The header's size in bytes, which is more than `size` if it ran past its end. */
static inline size_t header_bits_end(struct header_bits *bits) {
    while (bits->next > 0 && bits->ready >= bits_in_byte(bits, bits->next - 1))
        bits->ready -= bits_in_byte(bits, --bits->next);
    /* A header does not end in 0xFF, so the byte after one still belongs to it. */
    return bits->next + (bits_in_byte(bits, bits->next) == 7);
}
