/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The HT block coder's streams on the CPU. Each is first a plain string of bits, and is stuffed
 * once it is whole. */
#pragma once

#include "common/codec/lanes.h"
#include "common/codec/stuffing.h"

/* The lowest bit comes first. Appending stores eight bytes at a time, so buffers need that much to
 * spare. */
struct bit_string {
    uint8_t *start, *at;
    uint64_t bits;
    uint32_t count; /* Under 8 bits are pending. */
};

#define MAX_APPENDED_BITS 56

CODEC_FN void append(struct bit_string *string, uint64_t bits, uint32_t length) {
    string->bits |= bits << string->count;
    string->count += length;
    memcpy(string->at, &string->bits, sizeof string->bits);
    string->at += string->count / 8;
    string->bits >>= string->count & ~7U;
    string->count %= 8;
}

CODEC_FN uint32_t string_length(const struct bit_string *string) {
    return (uint32_t)(string->at - string->start) * 8 + string->count;
}

/* Puts a word after the first `written` bytes. VLC runs backward from `out`. */
CODEC_FN void put_word(enum stuffing rule, uint8_t *out, size_t written, uint32_t word) {
    const uint32_t ordered = rule == STUFF_VLC ? __builtin_bswap32(word) : word;
    memcpy(rule == STUFF_VLC ? out - written - 4 : out + written, &ordered, sizeof ordered);
}

/* Copies LANES words from bit `at` on, and gives how many come before the first that needs
 * stuffing. The byte before them must have needed none. */
CODEC_FN uint32_t copy_plain_words(enum stuffing rule, const uint8_t *restrict string, uint32_t at,
                                   uint8_t *restrict out, size_t written) {
    const uint8_t *from = string + at / 8;
    const uint32_t skip = at % 8;
    uint32_t hits[LANES];
    FOR_LANES (i) {
        const uint32_t own = word_at(from, 4 * i);
        const uint32_t word = own >> skip | word_at(from, 4 * i + 1) << (8 - skip);
        const uint32_t before = word_at(from, 4 * i - 1) >> skip | own << (8 - skip);
        hits[i] = stuffed_bytes(rule, before, word);
        put_word(rule, out, written + 4 * i, word);
    }
    return trailing_zeros(lanes_with(hits, UINT32_MAX) | 1U << LANES);
}

struct stuffed {
    uint32_t bytes, last_bits;
};

/* Pads the string with the byte `fill`, and stuffs it into `out`. Up to three bytes past the end
 * are overwritten. */
CODEC_FN struct stuffed stuff(enum stuffing rule, struct bit_string *string, uint8_t fill,
                              uint8_t *out) {
    const uint32_t length = string_length(string);
    append(string, fill, 8);
    append(string, 0, 0);
    const uint8_t *plain = string->start;
    struct stuffed result = {0, 0};
    for (uint32_t at = 0, last = 0; at < length;) {
        uint64_t window;
        memcpy(&window, plain + at / 8, sizeof window);
        uint32_t word = (uint32_t)(window >> at % 8), bytes = 4, used = 32;
        const uint32_t hits = stuffed_bytes(rule, word << 8 | last, word);
        if (hits) {
            used = trailing_zeros(hits);
            bytes = used / 8 + 1;
            word &= ~(1U << used);
        }
        if (used >= length - at) {
            bytes = shift_up(length - at, 3);
            result.last_bits = (length - at) % 8;
        }
        put_word(rule, out, result.bytes, word);
        last = word >> 8 * (bytes - 1) & 0xFF;
        result.bytes += bytes;
        at += used;
        for (uint32_t words = LANES; !hits && words == LANES && at + 32 * LANES < length;) {
            words = copy_plain_words(rule, plain, at, out, result.bytes);
            result.bytes += 4 * words;
            at += 32 * words;
            last = word_at(plain, at / 8 - 1) >> at % 8 & 0xFF;
        }
    }
    return result;
}
