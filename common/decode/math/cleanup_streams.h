/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The three streams of an HT cleanup segment, and how they become plain strings of bits, lowest
 * first (T.814, 7.1).
 *
 *     | MagSgn, forward        | MEL, forward -->    <-- VLC, backward | the suffix's length |
 *     | the prefix             | the suffix                                                  |
 */
#pragma once

#include "common/codec/stuffing.h"

#define MOST_SUFFIX_BYTES 4079

/* A block has at most 1,024 quads. With the first row's pairs they take at most 1,280 MEL symbols,
 * at a bit and a half each; and at most 30 VLC bits for each pair. */
#define MOST_MEL_BYTES 256
#define MOST_VLC_BITS_FOR_PAIR 30
#define MOST_VLC_BYTES (512 * MOST_VLC_BITS_FOR_PAIR / 8 + 32)

enum cleanup_stream { STREAM_MAGSGN, STREAM_MEL, STREAM_VLC };

/* Scup; or 0 if the segment cannot be sound. */
CODEC_FN uint32_t suffix_size(const uint8_t *segment, uint32_t size) {
    if (size < 2)
        return 0;
    const uint32_t suffix = (uint32_t)segment[size - 1] << 4 | (segment[size - 2] & 15);
    return suffix >= 2 && suffix <= min_u32(size, MOST_SUFFIX_BYTES) ? suffix : 0;
}

/* The byte that a stream reads at its turn `index`. `part` is the prefix or the suffix. Past its
 * end, VLC reads zeros and the others read ones. The twelve bits of Scup count as ones. */
CODEC_FN uint32_t stream_byte(enum cleanup_stream stream, const uint8_t *part, uint32_t size,
                              uint32_t index) {
    if (stream == STREAM_MAGSGN)
        return index < size ? part[index] : 0xFF;
    if (index + 1 >= size)
        return stream == STREAM_MEL ? 0xFF : 0;
    const uint32_t at = stream == STREAM_MEL ? index : size - 2 - index;
    return part[at] | (at == size - 2 ? 15 : 0);
}

/* Four bytes of a stream. A GPU goes on while they are loaded, until they are joined. */
struct stream_bytes {
    uint32_t at[4];
};

CODEC_FN struct stream_bytes stream_bytes_from(enum cleanup_stream stream, const uint8_t *part,
                                               uint32_t size, uint32_t index) {
    struct stream_bytes bytes;
    UNROLLED
    for (uint32_t i = 0; i < 4; i++)
        bytes.at[i] = stream_byte(stream, part, size, index + i);
    return bytes;
}

/* The first byte is lowest. */
CODEC_FN uint32_t joined_bytes(struct stream_bytes bytes) {
    return bytes.at[0] | bytes.at[1] << 8 | bytes.at[2] << 16 | bytes.at[3] << 24;
}

/* What stands for the word before a stream's first. */
CODEC_FN uint32_t word_before_stream(enum cleanup_stream stream) {
    return stream == STREAM_VLC ? 0xFF000000U : 0;
}

CODEC_FN uint32_t reverse_each_byte(uint32_t word) {
#ifdef __CUDACC__
    return __brev(__byte_perm(word, 0, 0x0123));
#else
    word = (word >> 4 & 0x0F0F0F0FU) | (word & 0x0F0F0F0FU) << 4;
    word = (word >> 2 & 0x33333333U) | (word & 0x33333333U) << 2;
    return (word >> 1 & 0x55555555U) | (word & 0x55555555U) << 1;
#endif
}

struct plain_bits {
    uint32_t bits, count;
};

/* Takes the stuffed bits out of a stream's word, which leaves at least 28. */
CODEC_FN struct plain_bits unstuff_word(enum cleanup_stream stream, uint32_t word_before,
                                        uint32_t word) {
    uint32_t stuffed = stuffed_bytes(stream == STREAM_VLC ? STUFF_VLC : STUFF_MAGSGN,
                                     word << 8 | word_before >> 24, word);
    if (stream == STREAM_MEL) { /* MEL alone is written with each byte's highest bit first. */
        word = reverse_each_byte(word);
        stuffed >>= 7;
    }
    struct plain_bits plain = {word, 32};
    for (; stuffed; plain.count--) {
        const uint32_t below = (0x80000000U >> leading_zeros(stuffed)) - 1;
        plain.bits = (plain.bits & below) | (plain.bits >> 1 & ~below);
        stuffed &= below;
    }
    return plain;
}

/* The room for a stream's plain bits. It ends in 16 bytes that are all from past the stream's end,
 * so a reader that runs over can simply be held there. */
CODEC_FN uint32_t plain_size(uint32_t stream_size) {
    return round_up(stream_size, 16) + 16;
}

CODEC_FN uint32_t plain_mel_size(uint32_t suffix) {
    return min_u32(plain_size(suffix), MOST_MEL_BYTES);
}
