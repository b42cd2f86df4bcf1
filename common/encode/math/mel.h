/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* MEL, the adaptive run-length coder (T.814, 7.3.3). It is serial, so it goes through a table, four
 * symbols at a time. vlc_tables.c has the rule itself. */
#pragma once

#include "common/codec/stuffing.h"

/* A state is the standard's k together with the misses in the present run. */
#define MEL_STATES 85

/* An entry holds, from the lowest bit up: the next state; whether that is within a run; the number
 * of bits to send; and those bits, of which four symbols give at most 19. */
#define MEL_IN_RUN 0x80U
#define MEL_LENGTH_SHIFT 8
#define MEL_BITS_SHIFT 13

/* Entries are found by state, and then by the next four symbols or the next one. The size is a
 * multiple of 16 bytes.
 */
struct __attribute__((aligned(16))) mel_tables {
    uint32_t four[MEL_STATES][16], one[MEL_STATES + 1][2];
};

CODEC_FN uint32_t put_mel_entry(struct bit_writer *writer, uint32_t entry) {
    put_bits(writer, entry >> MEL_BITS_SHIFT, entry >> MEL_LENGTH_SHIFT & 31);
    return entry;
}

/* Symbols are bits, lowest first. */
CODEC_FN void code_mel(struct bit_writer *writer, const struct mel_tables *tables,
                       const uint32_t *symbols, uint32_t count) {
    /* Each word is read early, which hides a GPU's wait. */
    uint32_t entry = 0, word = 0, next = symbols[0];
    for (uint32_t first = 0; first < count; first += 32) {
        word = next;
        if (first + 32 < count)
            next = symbols[first / 32 + 1];
        for (uint32_t nibbles = min_u32(count - first, 32) / 4; nibbles; nibbles--, word >>= 4)
            entry = put_mel_entry(writer, tables->four[entry % MEL_IN_RUN][word % 16]);
    }
    for (uint32_t n = 0; n < count % 4; n++)
        entry = put_mel_entry(writer, tables->one[entry % MEL_IN_RUN][word >> n & 1]);
    if (entry & MEL_IN_RUN)
        put_bits(writer, 1, 1); /* An unfinished run is sent as a whole one. */
}
