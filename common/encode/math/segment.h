/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A block's cleanup segment (T.814, 7.1): MagSgn bytes, MEL bytes, then VLC bytes in reverse.
 *
 * The block coder leaves this in the block's slot:
 *
 *     | MEL symbols | MagSgn ->            ...            <- VLC |
 *
 * finish_segment() codes the symbols onto the end of MagSgn, making the "head". VLC is the "tail".
 */
#pragma once

#include "common/encode/math/quad.h"
#include "common/encode/math/work.h"

/* VLC starts with this many ones, where the length of MEL and VLC together goes in the end. */
#define VLC_RESERVED_BITS 12

/* There is a symbol for each of 1024 quads and for each of the 256 pairs in the widest first row.
 */
#define MAX_SYMBOL_WORDS ((1024 + 256) / 32)

CODEC_FN uint32_t max_symbols(uint32_t width, uint32_t height) {
    return shift_up(width, 1) * shift_up(height, 1) + shift_up(width, 2);
}

CODEC_FN uint32_t head_offset(const struct block *block) {
    return 4 * shift_up(max_symbols(block->width, block->height), 5);
}

/* A sample has at most `bit_planes` MagSgn bits. MEL spends at most 2 bits a symbol: a hit costs
 * 1 + E bits, but only after the run of at least 2^(E - 1) misses, costing 1 bit, that raised the
 * exponent to E. MEL and VLC come to at most 2,400 bytes, within the 4,079 allowed, and a
 * whole segment to under 18,000, so its sizes fit 16 bits. */
CODEC_FN uint32_t max_segment_size(uint32_t width, uint32_t height, uint32_t bit_planes) {
    const uint32_t pairs = shift_up(width, 2) * shift_up(height, 1);
    return max_stuffed_size(width * height * bit_planes) +
           max_stuffed_size(2 * max_symbols(width, height) + 1) +
           max_stuffed_size(VLC_RESERVED_BITS + MAX_PAIR_VLC_BITS * pairs);
}

/* MEL fills its last byte from the top and VLC from the bottom: one byte serves both if they agree
 * where they meet. The two bytes that hold the suffix length are left out of this. */
CODEC_FN bool share_last_byte(const struct bit_writer *mel, struct coded_block coded,
                              uint8_t *vlc_last) {
    const uint32_t mel_mask = 0xFF00U >> mel->count & 0xFF;
    const uint32_t vlc_mask = coded.tail_bits ? (1U << coded.tail_bits) - 1 : 0xFF;
    const uint32_t both = pending_byte(mel) | *vlc_last;
    if (coded.tail <= 2 || both == 0xFF || ((pending_byte(mel) ^ *vlc_last) & mel_mask & vlc_mask))
        return false;
    *vlc_last = (uint8_t)both;
    return true;
}

CODEC_FN struct coded_block finish_segment(const struct mel_tables *tables,
                                           const struct block *block, uint8_t *slot,
                                           struct coded_block coded) {
    uint8_t *head = slot + head_offset(block), *end = slot + block->slot_size;
    struct bit_writer mel = {head + coded.head, 0, 0};
    /* Reading these early hides a GPU's wait. */
    const uint8_t vlc_first = end[-2];
    uint8_t vlc_last = end[-(int)coded.tail];
    code_mel(&mel, tables, (const uint32_t *)(const void *)slot, coded.symbols);
    if (mel.count && !share_last_byte(&mel, coded, &vlc_last))
        flush_bits(&mel);
    end[-(int)coded.tail] = vlc_last;
    const uint32_t suffix = (uint32_t)(mel.at - head) - coded.head + coded.tail;
    end[-1] = (uint8_t)(suffix >> 4);
    end[-2] = (uint8_t)((vlc_first & 0xF0) | (suffix & 15));
    coded.head = (uint16_t)(mel.at - head);
    coded.symbols = 0;
    return coded;
}
