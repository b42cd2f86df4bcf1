/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Codes one block. Each group of quads is analysed in loops that vectorise, which also join short
 * codes into longer ones, since appending them is serial. */
#include "common/encode/cpu/ht_block_coder.h"

#include "common/base/instruction_sets.h"
#include "common/encode/cpu/bit_string.h"
#include "common/encode/cpu/quad_rows.h"
#include "common/encode/math/segment.h"
#include "common/encode/math/trim.h"

#include <assert.h>

#define MAX_QUADS (MAX_BLOCK_SAMPLES / 4)

/* These codes wait to be appended. A row of quads has at most one for each column. */
struct LINE_ALIGNED codes {
    uint64_t bits[MAX_BLOCK_SIDE], lengths[MAX_BLOCK_SIDE];
};

/* These are the quads whose VLC bits have yet to be made. Empty groups have none. */
struct LINE_ALIGNED waiting_quads {
    uint32_t entries[MAX_QUADS + 2 * LANES], u[MAX_QUADS + 2 * LANES];
};

struct streams {
    struct bit_string magsgn, vlc, symbols;
    struct codes *codes;
    struct waiting_quads *waiting;
    size_t code_count, waiting_count;
};

/* This has a code in each lane. Two neighbours are read as one word to be joined. */
union LINE_ALIGNED lane_words {
    uint32_t one[LANES];
    uint64_t two[LANES / 2];
};

/* Neighbours must come to at most MAX_APPENDED_BITS. */
CODEC_FN void add_joined_codes(const union lane_words *bits, const union lane_words *lengths,
                               struct streams *out) {
    UNROLLED_OR_VECTORISED
    for (size_t i = 0; i < LANES / 2; i++) {
        const uint64_t first = lengths->two[i] & UINT32_MAX;
        out->codes->bits[out->code_count + i] =
            (bits->two[i] & UINT32_MAX) | bits->two[i] >> 32 << first;
        out->codes->lengths[out->code_count + i] = first + (lengths->two[i] >> 32);
    }
    out->code_count += LANES / 2;
}

CODEC_FN void append_codes(struct bit_string *to, struct streams *out) {
    const struct codes *codes = out->codes;
    const size_t count = out->code_count;
    struct bit_string string = *to; /* A copy can stay in registers. */
    for (size_t i = 0; i < count; i += LANES / 2) {
        WHOLLY_UNROLLED
        for (size_t n = 0; n < LANES / 2; n++)
            append(&string, codes->bits[i + n], (uint32_t)codes->lengths[i + n]);
    }
    *to = string;
    out->code_count = 0;
}

/* ---- MagSgn ---- */

CODEC_FN uint32_t length_of(uint32_t lengths, int n) {
    return lengths >> 8 * n & 0xFF;
}

CODEC_FN uint32_t sample_bits(const struct quad_row *row, size_t place, uint32_t lengths, int n) {
    return row->values[n][place] & ~(UINT32_MAX << length_of(lengths, n));
}

/* A code holds two quads, one quad or one column, whichever is the most that fits. */
CODEC_FN void add_magsgn(const struct quad_row *restrict row, size_t place,
                         const uint32_t *restrict lengths, struct streams *out) {
    enum { HALF = MAX_APPENDED_BITS / 2 };
    union lane_words totals, bits;
    uint32_t left[LANES], right[LANES], left_lengths[LANES], excess[LANES];
    FOR_LANES (q) {
        const uint32_t own = lengths[q];
        left[q] = sample_bits(row, place + q, own, 0) | sample_bits(row, place + q, own, 1)
                                                            << length_of(own, 0);
        right[q] = sample_bits(row, place + q, own, 2) | sample_bits(row, place + q, own, 3)
                                                             << length_of(own, 2);
        left_lengths[q] = length_of(own, 0) + length_of(own, 1);
        totals.one[q] = left_lengths[q] + length_of(own, 2) + length_of(own, 3);
        excess[q] = HALF - totals.one[q];
    }
    if (!any_lane_has(excess, 1U << 31)) {
        FOR_LANES (q)
            bits.one[q] = left[q] | right[q] << left_lengths[q];
        add_joined_codes(&bits, &totals, out);
        return;
    }
    uint64_t *restrict to_bits = out->codes->bits + out->code_count, *restrict to_lengths =
                                                                         out->codes->lengths +
                                                                         out->code_count;
    FOR_LANES (q)
        excess[q] = (HALF - left_lengths[q]) | (HALF + left_lengths[q] - totals.one[q]);
    if (!any_lane_has(excess, 1U << 31)) {
        FOR_LANES (q) {
            to_bits[q] = left[q] | (uint64_t)right[q] << (uint64_t)left_lengths[q];
            to_lengths[q] = totals.one[q];
        }
        out->code_count += LANES;
        return;
    }
    FOR_LANES (q) {
        UNROLLED
        for (int n = 0; n < 4; n += 2) {
            to_bits[2 * q + n / 2] = sample_bits(row, place + q, lengths[q], n) |
                                     (uint64_t)sample_bits(row, place + q, lengths[q], n + 1)
                                         << length_of(lengths[q], n);
            to_lengths[2 * q + n / 2] = length_of(lengths[q], n) + length_of(lengths[q], n + 1);
        }
    }
    out->code_count += GROUP_WIDTH;
}

/* ---- VLC and MEL ---- */

CODEC_FN struct pair_entries waiting_pair(bool first_row, const struct vlc_tables *vlc,
                                          const struct waiting_quads *waiting, size_t first) {
    const int32_t index = (int32_t)pair_index(first_row, waiting->u[first], waiting->u[first + 1]);
    return (struct pair_entries){waiting->entries[first], waiting->entries[first + 1],
                                 vlc->pair[index]};
}

/* Only here do pairs send MEL symbols too. */
CODEC_FN void append_first_row(const struct vlc_tables *vlc, struct streams *out) {
    for (size_t q = 0; q < out->waiting_count; q += 2) {
        const struct pair_entries pair = waiting_pair(true, vlc, out->waiting, q);
        const struct code words = pair_vlc(pair), symbols = pair_symbols(pair);
        append(&out->vlc, words.bits, words.length);
        append(&out->symbols, symbols.bits, symbols.length);
    }
    out->waiting_count = 0;
}

CODEC_FN void append_later_rows(const struct vlc_tables *restrict vlc, struct streams *out) {
    struct waiting_quads *waiting = out->waiting;
    memset(waiting->entries + out->waiting_count, 0, sizeof(uint32_t[2 * LANES]));
    memset(waiting->u + out->waiting_count, 0, sizeof(uint32_t[2 * LANES]));
    for (size_t first = 0; first < out->waiting_count; first += GROUP_WIDTH) {
        union lane_words bits, lengths;
        uint32_t excess[LANES];
        FOR_LANES (i) {
            const struct code words = pair_vlc(waiting_pair(false, vlc, waiting, first + 2 * i));
            bits.one[i] = words.bits;
            lengths.one[i] = words.length;
            excess[i] = MAX_APPENDED_BITS / 2 - words.length;
        }
        if (!any_lane_has(excess, 1U << 31)) {
            add_joined_codes(&bits, &lengths, out);
            continue;
        }
        FOR_LANES (i) {
            out->codes->bits[out->code_count + i] = bits.one[i];
            out->codes->lengths[out->code_count + i] = lengths.one[i];
        }
        out->code_count += LANES;
    }
    append_codes(&out->vlc, out);
}

/* ---- Groups, rows and the block ---- */

/* Such a group sends nothing but a MEL symbol of 0 for each quad. */
CODEC_FN bool is_empty_all_round(const struct quad_row *above, const struct quad_row *row,
                                 size_t place) {
    uint32_t any[LANES];
    FOR_LANES (q) {
        const struct quad_neighbours near = neighbours_at(false, above, row, place + q);
        any[q] = near.left_rho | near.above_left | near.above_right;
        UNROLLED
        for (int n = 0; n < 4; n++)
            any[q] |= row->quantised[n][place + q];
    }
    return !any_lane_has(any, UINT32_MAX);
}

/* Only the first `count` quads are in the block. */
CODEC_FN void code_group(bool first_row, const struct vlc_tables *restrict vlc,
                         const struct quad_row *restrict above, const struct quad_row *restrict row,
                         size_t place, int32_t count, struct streams *out) {
    if (!first_row && is_empty_all_round(above, row, place)) {
        append(&out->symbols, 0, count);
        return;
    }
    uint32_t entries[LANES], u[LANES], lengths[LANES];
    FOR_LANES (q) {
        const size_t at = place + q;
        const uint32_t rho = rho_at(row, at);
        const struct quad quad = quad_analyse(first_row, neighbours_at(first_row, above, row, at),
                                              rho, row->quantised[0][at], row->quantised[1][at],
                                              row->quantised[2][at], row->quantised[3][at]);
        entries[q] = vlc->quad[(int32_t)quad.index] & -(uint32_t)((int32_t)q < count);
        u[q] = quad.u;
        lengths[q] = magsgn_lengths(rho, quad.bound, entries[q]);
    }
    memcpy(out->waiting->entries + out->waiting_count, entries, sizeof entries);
    memcpy(out->waiting->u + out->waiting_count, u, sizeof u);
    out->waiting_count += round_up(count, 2);
    add_magsgn(row, place, lengths, out);
    if (!first_row) {
        const uint32_t senders = lanes_with(entries, 1U << ENTRY_SENDS_SHIFT);
        append(&out->symbols, picked_bits(lanes_with(entries, 1U << ENTRY_SYMBOL_SHIFT), senders),
               count_ones(senders));
    }
}

CODEC_FN void code_row(bool first_row, uint32_t width, const struct vlc_tables *vlc,
                       const struct quad_row *above, const struct quad_row *row,
                       struct streams *out) {
    const int32_t quads = (int32_t)shift_up(width, 1);
    for (int32_t q = 0; q < quads; q += LANES)
        code_group(first_row, vlc, above, row, FIRST_QUAD + q, min_i32(quads - q, LANES), out);
    append_codes(&out->magsgn, out);
    if (first_row)
        append_first_row(vlc, out);
}

/* Gives false if a magnitude has more bit-planes than its band. */
CODEC_FN bool code_rows(struct block_quads *quads, const struct vlc_tables *vlc,
                        struct streams *out) {
    const uint32_t width = quads->in.width, count = shift_up(quads->in.height, 1);
    const struct quad_row *rows = quads->rows;
    for (uint32_t r = 0; r <= count; r++) {
        if (r < count && !make_row(quads, r))
            return false;
        if (r == 1)
            code_row(true, width, vlc, NULL, &rows[0], out);
        else if (r > 1)
            code_row(false, width, vlc, &rows[(r - 2) % RING], &rows[(r - 1) % RING], out);
    }
    append_later_rows(vlc, out);
    return true;
}

void FOR_THIS_ISA(code_block)(const struct plan *plan, const struct work *work,
                              enum quantise_mode mode, uint32_t index, struct band_rows rows) {
    assert(index < plan->block_count);
    const struct block *block = &plan->blocks[index];
    uint8_t magsgn[MAX_BLOCK_SAMPLES * MAX_BIT_PLANES / 8 + 16],
        vlc[MAX_BLOCK_SAMPLES / 8 * MAX_PAIR_VLC_BITS / 8 + 16];
    uint8_t symbols[4 * MAX_SYMBOL_WORDS + 16] = {0};
    struct codes codes;
    struct waiting_quads waiting;
    struct streams out = {
        {magsgn, magsgn, 0, 0}, {vlc, vlc, 0, 0}, {symbols, symbols, 0, 0}, &codes, &waiting, 0, 0};
    append(&out.vlc, (1U << VLC_RESERVED_BITS) - 1, VLC_RESERVED_BITS);
    const struct quantiser quantiser = block_quantiser(plan, work->params, block, index);
    struct block_quads quads;
    open_quads(&quads, plan, block, mode, quantiser, rows);
    const bool fits = code_rows(&quads, plan->vlc, &out);
    if (!fits)
        store_atomically(&work->params->outcome->bad_block, index + 1);

    struct coded_block coded = {0};
    if (fits && string_length(&out.vlc) > VLC_RESERVED_BITS) {
        uint8_t *slot = slot_at(work, block->slot), *head = slot + head_offset(block);
        memcpy(slot, symbols, head_offset(block));
        const uint32_t head_size = stuff(STUFF_MAGSGN, &out.magsgn, 0xFF, head).bytes;
        const struct stuffed tail = stuff(STUFF_VLC, &out.vlc, 0, slot + block->slot_size);
        /* A decoder reads 0xFF past the end of MagSgn, so a last 0xFF is left out. */
        coded.head = (uint16_t)(head_size - (head_size && head[head_size - 1] == 0xFF));
        coded.tail = (uint16_t)tail.bytes;
        coded.tail_bits = (uint16_t)tail.last_bits;
        coded.symbols = (uint16_t)string_length(&out.symbols);
        coded = block_is_worth_its_bytes(quantiser, quads.worth, segment_size(coded))
                    ? finish_segment(&plan->vlc->mel, block, slot, coded)
                    : empty_block();
    }
    work->blocks[index] = coded;
}
