/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/vlc_tables.h"

#include "common/codec/ht_codes.h"

/* Gives how many bits a code spends, less the MagSgn bits that its e_k saves. */
static int entry_cost(uint32_t entry) {
    return (int)(entry & ENTRY_LENGTH_MASK) -
           __builtin_popcount(entry & spread_nibble(15) << ENTRY_E_K_SHIFT);
}

static uint32_t entry_of(struct code code) {
    return code.bits << ENTRY_BITS_SHIFT | code.length;
}

static uint32_t sends(bool symbol) {
    return 1U << ENTRY_SENDS_SHIFT | (uint32_t)symbol << ENTRY_SYMBOL_SHIFT;
}

/* A row serves every quad whose samples at the bound, seen through e_k, are e_1. */
static void add_codes(struct vlc_tables *tables, bool first_row) {
    for (size_t i = 0; i < cxtvlc_row_count(first_row); i++) {
        const struct cxtvlc_row row = cxtvlc_row_at(first_row, i);
        const uint32_t entry = entry_of((struct code){row.codeword, row.length}) |
                               spread_nibble(row.e_k) << ENTRY_E_K_SHIFT;
        const uint32_t context = row.context + (first_row ? 0 : LATER_ROW_CONTEXTS);
        for (uint32_t at_bound = 0; at_bound < 16; at_bound++) {
            const bool serves = (at_bound != 0) == row.u_off && (at_bound & row.e_k) == row.e_1;
            uint32_t *best = &tables->quad[quad_index(context, row.rho) + at_bound];
            if (serves && (!*best || entry_cost(entry) < entry_cost(*best)))
                *best = entry;
        }
    }
}

struct u_code {
    struct code prefix, suffix;
};

/* Gives the U-VLC code (T.814, 7.3.6). MAX_BIT_PLANES keeps u under 33, from where a third field
 * would be needed. */
static struct u_code u_code_for(uint32_t u) {
    if (u <= 2)
        return (struct u_code){{u, u}, {0, 0}};
    if (u <= 4)
        return (struct u_code){{4, 3}, {u - 3, 1}};
    return (struct u_code){{0, 3}, {u - 5, 5}};
}

static uint32_t pair_entry(bool first_row, uint32_t u0, uint32_t u1) {
    /* In the first row a MEL symbol says whether both are over 2, which shortens the codes. */
    const uint32_t known = first_row && u0 > 2 && u1 > 2 ? 2 : 0;
    const struct u_code first = u_code_for(u0 - known);
    struct u_code second = u_code_for(u1 - known);
    if (first_row && u0 > 2 && (u1 == 1 || u1 == 2))
        second.prefix = (struct code){u1 - 1, 1};

    struct code code = code_append(first.prefix, second.prefix.bits, second.prefix.length);
    code = code_append(code, first.suffix.bits, first.suffix.length);
    code = code_append(code, second.suffix.bits, second.suffix.length);
    return entry_of(code) | (first_row && u0 && u1 ? sends(known) : 0);
}

/* A quad in context 0 sends MEL a symbol, which says whether it is significant. That costs
 * about 3.5 bits if it is, and else a quarter. */
static void add_symbols(struct vlc_tables *tables, bool first_row) {
    const uint32_t context = first_row ? 0 : LATER_ROW_CONTEXTS;
    for (uint32_t i = quad_index(context, 0); i < quad_index(context + 1, 0); i++) {
        const bool significant = i >= quad_index(context, 1);
        tables->quad[i] |= sends(significant);
        tables->cost[i] += significant ? 7 * COST_PER_BIT / 2 : COST_PER_BIT / 4;
    }
}

static uint32_t mel_state(int k, uint32_t run) {
    while (k--)
        run += 1U << mel_exponents[k];
    return run;
}

/* A whole run is a 1. A hit is a 0, and then the number of misses before it. */
static uint32_t mel_entry(int k, uint32_t run, uint32_t symbols, int count) {
    uint32_t bits = 0, length = 0;
    for (; count--; symbols >>= 1) {
        if (symbols & 1) {
            bits = bits << (1 + mel_exponents[k]) | run;
            length += 1 + mel_exponents[k];
            k = max_i32(k - 1, 0);
        } else if (++run == 1U << mel_exponents[k]) {
            bits = bits << 1 | 1;
            length++;
            k = min_i32(k + 1, MEL_LAST_K);
        } else {
            continue;
        }
        run = 0;
    }
    return bits << MEL_BITS_SHIFT | mel_state(k, run) << MEL_STATE_SHIFT | (run ? MEL_IN_RUN : 0) |
           length;
}

static void build_mel_tables(struct mel_tables *tables) {
    for (int k = 0; k <= MEL_LAST_K; k++) {
        for (uint32_t run = 0; run < 1U << mel_exponents[k]; run++) {
            for (uint32_t symbols = 0; symbols < 16; symbols++) {
                tables->four[mel_state(k, run)][symbols] = mel_entry(k, run, symbols, 4);
                tables->one[mel_state(k, run)][symbols % 2] = mel_entry(k, run, symbols, 1);
            }
        }
    }
}

void vlc_tables_build(struct vlc_tables *tables) {
    memset(tables, 0, sizeof *tables);
    add_codes(tables, true);
    add_codes(tables, false);
    for (uint32_t i = 0; i < sizeof tables->cost / sizeof *tables->cost; i++)
        tables->cost[i] = COST_PER_BIT * entry_cost(tables->quad[i]);
    add_symbols(tables, true);
    add_symbols(tables, false);
    build_mel_tables(&tables->mel);
    for (uint32_t u0 = 0; u0 < 32; u0++) {
        for (uint32_t u1 = 0; u1 < 32; u1++) {
            tables->pair[pair_index(true, u0, u1)] = pair_entry(true, u0, u1);
            tables->pair[pair_index(false, u0, u1)] = pair_entry(false, u0, u1);
        }
    }
}
