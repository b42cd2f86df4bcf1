/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/quad_table_builder.h"

#include "common/codec/ht_codes.h"
#include "common/decode/math/quad_reader.h"

#define CODE_VALUES 128

/* The bits of rho. */
enum { TOP_LEFT = 1, BOTTOM_LEFT = 2, TOP_RIGHT = 4, BOTTOM_RIGHT = 8 };

_Static_assert(MEL_STATES == MEL_LAST_K + 1, "a row for each state");

static uint32_t code_entry(struct cxtvlc_row row) {
    const uint32_t quad = (uint32_t)row.e_k << QUAD_E_K_SHIFT | (row.rho & ~row.e_k) | row.e_1;
    const uint32_t bottom = (row.rho & BOTTOM_LEFT ? 1 : 0) | (row.rho & BOTTOM_RIGHT ? 2 : 0);
    return row.length | (row.u_off ? CODE_OFFSET_IF_FIRST | CODE_OFFSET_IF_SECOND : 0) |
           quad << CODE_QUAD_SHIFT | bottom << CODE_BOTTOM_SHIFT;
}

/* In the first row, a context comes from the quad on the left alone (T.814, 7.3.5). */
static void add_first_row_code(struct quad_tables *tables, struct cxtvlc_row row) {
    const uint32_t next_context = (row.rho & (TOP_LEFT | BOTTOM_LEFT) ? 1 : 0) |
                                  (row.rho & TOP_RIGHT ? 2 : 0) | (row.rho & BOTTOM_RIGHT ? 4 : 0);
    for (uint32_t bits = row.codeword; bits < CODE_VALUES; bits += 1U << row.length)
        tables->first_row[row.context][bits] = code_entry(row) | next_context << CODE_CONTEXT_SHIFT;
}

/* The entries that are left 0 are those of quads without a code: outside the block, or with a
 * context of 0 and a MEL symbol of 0. */
static void add_later_row_code(struct quad_tables *tables, struct cxtvlc_row row) {
    const uint32_t entry = code_entry(row) | (row.rho & (TOP_RIGHT | BOTTOM_RIGHT) ? AT_LEFT : 0);
    const uint32_t context = (row.context & 1 ? AT_ABOVE_LEFT : 0) |
                             (row.context & 2 ? AT_LEFT : 0) |
                             (row.context & 4 ? AT_ABOVE_RIGHT : 0);
    for (uint32_t bits = row.codeword; bits < CODE_VALUES; bits += 1U << row.length) {
        const uint32_t address = context | bits << WINDOW_LEAD;
        tables->later_rows[(address | AT_MEL_ONE) / sizeof entry] = entry;
        if (context)
            tables->later_rows[address / sizeof entry] = entry;
    }
}

/* This starts a U-VLC code. The offset is the base plus the suffix (T.814, 7.3.6). */
struct offset_prefix {
    uint32_t length, base, suffix_bits;
};

static struct offset_prefix read_prefix(uint32_t bits) {
    if (bits & 1)
        return (struct offset_prefix){1, 1, 0};
    if (bits & 2)
        return (struct offset_prefix){2, 2, 0};
    return bits & 4 ? (struct offset_prefix){3, 3, 1} : (struct offset_prefix){3, 5, 5};
}

static uint32_t offsets_entry(uint32_t row, uint32_t bits) {
    const bool first_row_pair = row >= OFFSETS_FIRST_ROW_PAIR;
    struct offset_prefix first = {0}, second = {0};
    if (first_row_pair || (row & 1))
        first = read_prefix(bits);
    bits >>= first.length;
    if (first_row_pair || (row & 2))
        second = read_prefix(bits);
    /* In the first row, a MEL symbol of 1 says that both offsets are over 2. With a 0 at most one
     * is, so after a first that is, one bit is enough for the second. */
    if (row == OFFSETS_FIRST_ROW_PAIR + 1) {
        first.base += 2;
        second.base += 2;
    } else if (row == OFFSETS_FIRST_ROW_PAIR && first.base > 2) {
        second = (struct offset_prefix){1, 1 + (bits & 1), 0};
    }
    const uint32_t prefixes = first.length + second.length;
    return (prefixes + first.suffix_bits + second.suffix_bits) |
           (prefixes + WINDOW_LEAD) << OFFSET_PREFIXES_SHIFT |
           first.base << OFFSET_FIRST_BASE_SHIFT | first.suffix_bits << OFFSET_FIRST_SUFFIX_SHIFT |
           second.base << OFFSET_SECOND_BASE_SHIFT |
           second.suffix_bits << OFFSET_SECOND_SUFFIX_SHIFT;
}

/* A 1 stands for a whole run of zeros. A 0 is followed by the length of a shorter run, highest bit
 * first, and that run ends in a one (T.814, 7.3.3). */
static struct mel_step mel_step_from(int32_t state, uint32_t bits) {
    struct mel_step step = {0};
    while (step.bit_count < MEL_STEP_BITS) {
        const uint32_t exponent = mel_exponents[state];
        if (bits >> step.bit_count & 1) {
            step.bit_count++;
            step.symbol_count += 1U << exponent;
            state = min_i32(state + 1, MEL_LAST_K);
            continue;
        }
        uint32_t zeros = 0;
        for (uint32_t i = 1; i <= exponent; i++)
            zeros = zeros << 1 | (bits >> (step.bit_count + i) & 1);
        if (step.bit_count + 1 + exponent > MEL_STEP_BITS || step.symbol_count + zeros >= 32)
            break;
        step.symbols |= 1U << (step.symbol_count + zeros);
        step.bit_count += 1 + exponent;
        step.symbol_count += zeros + 1;
        state = max_i32(state - 1, 0);
    }
    step.next_row = (uint16_t)(state << MEL_STEP_BITS);
    return step;
}

void quad_tables_build(struct quad_tables *tables) {
    memset(tables, 0, sizeof *tables);
    for (size_t i = 0; i < cxtvlc_row_count(true); i++)
        add_first_row_code(tables, cxtvlc_row_at(true, i));
    for (size_t i = 0; i < cxtvlc_row_count(false); i++)
        add_later_row_code(tables, cxtvlc_row_at(false, i));
    for (uint32_t i = 0; i < sizeof tables->offsets / sizeof *tables->offsets; i++)
        tables->offsets[i] = offsets_entry(i >> OFFSETS_CODE_BITS, low_bits(i, OFFSETS_CODE_BITS));
    for (uint32_t i = 0; i < sizeof tables->mel / sizeof *tables->mel; i++)
        tables->mel[i] = mel_step_from((int32_t)(i >> MEL_STEP_BITS), low_bits(i, MEL_STEP_BITS));
}
