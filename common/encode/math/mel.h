/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* MEL, the adaptive run-length coder (T.814, 7.3.3). It is serial, so it goes through a table, four
 * symbols at a time. vlc_tables.c has the rule itself. */
#pragma once

#include "common/codec/stuffing.h"

/* A state is the standard's k together with the misses in the present run. */
#define MEL_STATES 85

/* An entry holds, from the lowest bit up: the number of bits to send; whether the next state is
 * within a run; that state, placed so that it is the offset of its entries in bytes; and the bits,
 * of which four symbols give at most 19. */
#define MEL_LENGTH_MASK 31U
#define MEL_IN_RUN 32U
#define MEL_STATE_SHIFT 6
#define MEL_BITS_SHIFT 13

/* Entries are found by state, and then by the next four symbols or the next one. The size is a
 * multiple of 16 bytes.
 */
struct __attribute__((aligned(16))) mel_tables {
    uint32_t four[MEL_STATES][16], one[MEL_STATES + 1][2];
};

CODEC_FN uint32_t mel_state_of(uint32_t entry) {
    return entry % (1U << MEL_BITS_SHIFT) >> MEL_STATE_SHIFT;
}

CODEC_FN uint32_t add_mel_entry(struct bit_writer *writer, uint32_t entry) {
    add_bits(writer, entry >> MEL_BITS_SHIFT, entry & MEL_LENGTH_MASK);
    return entry;
}

/* Sixteen symbols give at most 48 bits, since a hit lowers the exponent and a miss costs one bit at
 * most. They seldom give more than two bytes, and a GPU writes those while it waits for the table.
 * Gives the last entry. */
CODEC_FN uint32_t code_sixteen(struct bit_writer *writer, const struct mel_tables *tables,
                               uint32_t entry, uint32_t symbols) {
    UNROLLED
    for (int n = 0; n < 4; n++) {
        const uint32_t next = tables->four[mel_state_of(entry)][symbols >> 4 * n & 15];
        if (n % 2 == 0 && writer->count >= 8)
            write_byte(writer);
        entry = add_mel_entry(writer, next);
    }
    write_bytes(writer, 64 - 48 + 8);
    return entry;
}

/* Symbols are bits, lowest first. */
CODEC_FN void code_mel(struct bit_writer *writer, const struct mel_tables *tables,
                       const uint32_t *symbols, uint32_t count) {
    uint32_t entry = 0, word = symbols[0];
    NOT_UNROLLED
    for (uint32_t i = 1; i <= count / 32; i++) {
        const uint32_t next =
            32 * i < count ? symbols[i] : 0; /* Reading early hides a GPU's wait. */
        entry = code_sixteen(writer, tables, code_sixteen(writer, tables, entry, word), word >> 16);
        word = next;
    }
    NOT_UNROLLED
    for (uint32_t n = 0; n < count % 32 / 4; n++, word >>= 4) {
        entry = add_mel_entry(writer, tables->four[mel_state_of(entry)][word % 16]);
        write_bytes(writer, 8);
    }
    NOT_UNROLLED
    for (uint32_t n = 0; n < count % 4; n++)
        entry = add_mel_entry(writer, tables->one[mel_state_of(entry)][word >> n & 1]);
    /* An unfinished run is sent as a whole one. */
    put_bits(writer, (entry & MEL_IN_RUN) != 0, (entry & MEL_IN_RUN) != 0);
}
