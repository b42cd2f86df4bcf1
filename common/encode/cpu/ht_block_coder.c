/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quantises and codes one block. Each row of quads is analysed in loops that vectorise, and then
 * appended to plain bit strings; stuffing comes last. */
#include "common/encode/cpu/ht_block_coder.h"

#include "common/base/instruction_sets.h"
#include "common/encode/math/segment.h"
#include "common/encode/math/trim.h"

#include <assert.h>

#define MAX_QUADS (MAX_BLOCK_SIDE / 2)
#define CACHE_LINE 64
#define ROWS_AHEAD 6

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

struct stuffed {
    uint32_t bytes, last_bits;
};

/* Pads the string with the byte `fill`, and stuffs it into `out`, four bytes at a time. VLC runs
 * backward from `out`. Up to three bytes past the end are overwritten. */
CODEC_FN struct stuffed stuff(enum stuffing rule, struct bit_string *string, uint8_t fill,
                              uint8_t *out) {
    const uint32_t length = string_length(string);
    append(string, fill, 8);
    append(string, 0, 0);
    struct stuffed result = {0, 0};
    for (uint32_t at = 0, last = 0; at < length;) {
        uint64_t window;
        memcpy(&window, string->start + at / 8, sizeof window);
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
        const uint32_t ordered = rule == STUFF_VLC ? __builtin_bswap32(word) : word;
        memcpy(rule == STUFF_VLC ? out - result.bytes - 4 : out + result.bytes, &ordered, 4);
        last = word >> 8 * (bytes - 1) & 0xFF;
        result.bytes += bytes;
        at += used;
    }
    return result;
}

/* This is one row of samples. Both arrays hold zeros past its end. */
struct sample_row {
    uint32_t quantised[1 + MAX_BLOCK_SIDE + 2]; /* It starts left of the block. */
    /* MagSgn takes these. Under QUANTISE_CHOSEN they are coefficients until choose_row() has run.
     */
    uint32_t value[MAX_BLOCK_SIDE];
};

/* This is one row of quads. The entry past its end completes an odd last pair. */
struct quad_row {
    uint32_t rho[1 + MAX_QUADS]; /* It starts left of the block. */
    uint32_t index[MAX_QUADS + 1], bound[MAX_QUADS + 1], u[MAX_QUADS + 1], entry[MAX_QUADS + 1];
    uint64_t left_bits[MAX_QUADS], right_bits[MAX_QUADS]; /* These are each column's MagSgn. */
    uint32_t left_length[MAX_QUADS], right_length[MAX_QUADS];
};

/* Gives row `y` of a block as 32-bit values, in `room` if they must be widened, or NULL if there is
 * no such row. */
CODEC_FN const coef *wide_row(enum quantise_mode mode, bool narrow, const struct work *work,
                              const struct block *block, uint32_t y, coef *restrict room) {
    if (y >= block->height)
        return NULL;
    const uint32_t first = block->samples + y * block->pitch;
    if (!narrow)
        return work->coefs + first;
    const narrow_coef *restrict in = narrow_coefs(work) + first;
    for (size_t x = 0; x < block->width; x++)
        room[x] = widened(mode != QUANTISE_INTEGERS, in[x]);
    return room;
}

/* `in` is NULL for a row outside the block. Gives 0 if nothing in the row is significant. */
CODEC_FN uint32_t quantise_row(enum quantise_mode mode, struct quantiser quantiser,
                               const coef *restrict in, uint32_t width,
                               struct sample_row *restrict row) {
    uint32_t any = 0;
    if (in) {
        for (size_t x = 0; x < width; x++) {
            const uint32_t quantised = quantise_by(mode, quantiser, in[x]);
            any |= row->quantised[1 + x] = quantised;
            row->value[x] =
                mode == QUANTISE_CHOSEN ? (uint32_t)in[x] : magsgn_value(quantised, in[x]);
        }
    } else {
        memset(row->quantised + 1, 0, width * sizeof *row->quantised);
        memset(row->value, 0, width * sizeof *row->value);
    }
    row->quantised[0] = row->quantised[1 + width] = row->quantised[2 + width] = 0;
    if (width % 2)
        row->value[width] = 0;
    return any;
}

CODEC_FN struct quad_neighbours neighbours_at(const uint32_t *rho, const struct sample_row *above,
                                              size_t q) {
    const uint32_t *a = above->quantised;
    return (struct quad_neighbours){rho[q], a[2 * q] | a[2 * q + 1], a[2 * q + 2] | a[2 * q + 3]};
}

/* rho[0] is for the quad left of the block. */
CODEC_FN void find_rho(size_t quads, const struct sample_row *restrict top,
                       const struct sample_row *restrict bottom, uint32_t *restrict rho) {
    const uint32_t *t = top->quantised + 1, *b = bottom->quantised + 1;
    rho[0] = 0;
    for (size_t q = 0; q < quads; q++)
        rho[1 + q] = quad_rho(t[2 * q], b[2 * q], t[2 * q + 1], b[2 * q + 1]);
}

/* This is what choosing keeps from row to row. */
struct chooser {
    struct overlap overlap;
    struct sample_row plain_above;
    /* Row y's plain errors are in entry y % 4. They start left of the block, and end in zeros. */
    float errors[4][1 + MAX_BLOCK_SIDE + 2];
};

/* `y` may be past the block's end. */
CODEC_FN void find_errors(struct chooser *chooser, struct quantiser quantiser, bool narrow,
                          const struct work *work, const struct block *block, uint32_t y) {
    float *restrict errors = chooser->errors[y % 4];
    memset(errors, 0, (block->width + 3) * sizeof *errors);
    coef room[MAX_BLOCK_SIDE];
    const coef *restrict in = wide_row(QUANTISE_CHOSEN, narrow, work, block, y, room);
    if (!in)
        return;
    for (size_t x = 0; x < block->width; x++)
        errors[1 + x] = plain_error(in[x], quantiser.reciprocal, quantiser.threshold);
}

/* Samples past the block's edge have no error and so come to nothing that could be significant. */
CODEC_FN void find_values(const struct chooser *chooser, struct quantiser quantiser, size_t count,
                          uint32_t y, const struct sample_row *row, float *restrict values) {
    const float *above = chooser->errors[(y + 3) % 4], *here = chooser->errors[y % 4],
                *below = chooser->errors[(y + 1) % 4];
    for (size_t x = 0; x < count; x++)
        values[x] = value_to_choose((coef)row->value[x], quantiser, chooser->overlap,
                                    here[x] + here[x + 2], above[1 + x] + below[1 + x]);
}

/* Replaces the plain magnitudes of the quads in rows y and y + 1 with the chosen ones, and gives
 * their worth. */
CODEC_FN uint32_t choose_row(bool first_row, const struct vlc_tables *restrict vlc,
                             struct quantiser quantiser, size_t quads, uint32_t y,
                             struct chooser *restrict chooser, struct sample_row *restrict top,
                             struct sample_row *restrict bottom, uint32_t any[2]) {
    uint32_t rho[1 + MAX_QUADS], plain[MAX_BLOCK_SIDE], any_top = 0, any_bottom = 0, worth = 0;
    float row_values[2][MAX_BLOCK_SIDE];
    find_rho(quads, top, bottom, rho);
    find_values(chooser, quantiser, 2 * quads, y, top, row_values[0]);
    find_values(chooser, quantiser, 2 * quads, y + 1, bottom, row_values[1]);
    memcpy(plain, bottom->quantised + 1, 2 * quads * sizeof *plain);
    for (size_t q = 0; q < quads; q++) {
        float values[4];
        uint32_t chosen[4];
        UNROLLED
        for (size_t n = 0; n < 4; n++)
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): every quad has its values
            values[n] = row_values[n % 2][2 * q + n / 2];
        choose_quad(vlc, first_row, neighbours_at(rho, &chooser->plain_above, q), quantiser.price,
                    values, chosen);
        UNROLLED
        for (size_t n = 0; n < 4; n++) {
            struct sample_row *row = n % 2 ? bottom : top;
            row->quantised[1 + 2 * q + n / 2] = chosen[n];
            row->value[2 * q + n / 2] = magsgn_value(chosen[n], (coef)row->value[2 * q + n / 2]);
            worth += sample_worth(values[n], chosen[n]);
        }
        any_top |= chosen[0] | chosen[2];
        any_bottom |= chosen[1] | chosen[3];
    }
    memcpy(chooser->plain_above.quantised + 1, plain, 2 * quads * sizeof *plain);
    any[0] = any_top;
    any[1] = any_bottom;
    return worth;
}

CODEC_FN uint64_t column_bits(uint32_t top, uint32_t bottom, uint32_t lengths) {
    const uint32_t top_length = lengths & 0xFF, bottom_length = lengths >> 8 & 0xFF;
    return (top ^ (top >> top_length << top_length)) |
           (uint64_t)(bottom ^ (bottom >> bottom_length << bottom_length)) << top_length;
}

CODEC_FN void analyse_row(bool first_row, const struct vlc_tables *vlc, size_t quads,
                          const struct sample_row *restrict above,
                          const struct sample_row *restrict top,
                          const struct sample_row *restrict bottom, struct quad_row *restrict row) {
    const uint32_t *t = top->quantised + 1, *b = bottom->quantised + 1;
    find_rho(quads, top, bottom, row->rho);
    for (size_t q = 0; q < quads; q++) {
        const struct quad quad =
            quad_analyse(first_row, neighbours_at(row->rho, above, q), row->rho[1 + q], t[2 * q],
                         b[2 * q], t[2 * q + 1], b[2 * q + 1]);
        row->index[q] = quad.index;
        row->bound[q] = quad.bound;
        row->u[q] = quad.u;
    }
    row->u[quads] = row->entry[quads] = 0;
    for (size_t q = 0; q < quads; q++)
        row->entry[q] = vlc->quad[row->index[q]];
    for (size_t q = 0; q < quads; q++) {
        const uint32_t lengths = magsgn_lengths(row->rho[1 + q], row->bound[q], row->entry[q]);
        row->left_bits[q] = column_bits(top->value[2 * q], bottom->value[2 * q], lengths);
        row->right_bits[q] =
            column_bits(top->value[2 * q + 1], bottom->value[2 * q + 1], lengths >> 16);
        row->left_length[q] = sum_bytes(lengths & 0xFFFF);
        row->right_length[q] = sum_bytes(lengths >> 16);
    }
}

struct strings {
    struct bit_string magsgn, vlc, symbols;
    uint32_t worth; /* Only QUANTISE_CHOSEN counts it. */
};

CODEC_FN void append_row(bool first_row, const struct vlc_tables *vlc, size_t quads,
                         const struct quad_row *restrict row, struct strings *restrict out) {
    for (size_t q = 0; q < quads; q++) {
        const uint32_t left = row->left_length[q], right = row->right_length[q];
        if (left + right <= MAX_APPENDED_BITS) {
            append(&out->magsgn, row->left_bits[q] | row->right_bits[q] << left, left + right);
        } else {
            append(&out->magsgn, row->left_bits[q], left);
            append(&out->magsgn, row->right_bits[q], right);
        }
    }
    for (size_t q = 0; q < quads; q += 2) {
        const struct pair_entries pair = {
            row->entry[q], row->entry[q + 1],
            vlc->pair[pair_index(first_row, row->u[q], row->u[q + 1])]};
        const struct code words = pair_vlc(pair), symbols = pair_symbols(pair);
        append(&out->vlc, words.bits, words.length);
        append(&out->symbols, symbols.bits, symbols.length);
    }
}

/* A block's rows are too short, and too far apart, for the processor to foresee. */
CODEC_FN void fetch_ahead(const struct work *work, bool narrow, const struct block *block,
                          uint32_t y) {
    const size_t size = narrow ? sizeof(narrow_coef) : sizeof(coef);
    for (uint32_t row = y + ROWS_AHEAD; row < min_u32(y + ROWS_AHEAD + 2, block->height); row++) {
        const char *first =
            (const char *)work->coefs + size * (block->samples + row * block->pitch);
        for (size_t at = 0; at < size * block->width; at += CACHE_LINE)
            __builtin_prefetch(first + at);
    }
}

/* Gives false if a magnitude has more bit-planes than its band. */
CODEC_FN bool code_rows(enum quantise_mode mode, struct quantiser quantiser,
                        const struct plan *plan, const struct work *work, const struct block *block,
                        struct strings *restrict out) {
    const uint32_t width = block->width, quads = shift_up(width, 1);
    const bool narrow = is_narrow(plan, work->params, block->step);
    struct sample_row top, bottoms[2];
    struct chooser chooser;
    struct quad_row row;
    uint32_t any_above = quantise_row(mode, quantiser, NULL, width, &bottoms[1]);
    if (mode == QUANTISE_CHOSEN) {
        chooser.overlap = overlap_of(plan, block);
        quantise_row(mode, quantiser, NULL, width, &chooser.plain_above);
        find_errors(&chooser, quantiser, narrow, work, block, UINT32_MAX);
        find_errors(&chooser, quantiser, narrow, work, block, 0);
    }
    for (uint32_t y = 0; y < block->height; y += 2) {
        struct sample_row *bottom = &bottoms[y / 2 % 2], *above = &bottoms[1 - y / 2 % 2];
        coef room[MAX_BLOCK_SIDE];
        uint32_t any[2];
        fetch_ahead(work, narrow, block, y);
        any[0] = quantise_row(mode, quantiser, wide_row(mode, narrow, work, block, y, room), width,
                              &top);
        any[1] = quantise_row(mode, quantiser, wide_row(mode, narrow, work, block, y + 1, room),
                              width, bottom);
        if (mode == QUANTISE_CHOSEN) {
            find_errors(&chooser, quantiser, narrow, work, block, y + 1);
            find_errors(&chooser, quantiser, narrow, work, block, y + 2);
            if (y == 0)
                out->worth +=
                    choose_row(true, plan->vlc, quantiser, quads, y, &chooser, &top, bottom, any);
            else
                out->worth +=
                    choose_row(false, plan->vlc, quantiser, quads, y, &chooser, &top, bottom, any);
        }
        if ((any[0] | any[1]) >> quantiser.bit_planes)
            return false;
        if (!(any_above | any[0] | any[1])) {
            for (uint32_t q = 0; q < quads; q += 32)
                append(&out->symbols, 0, min_u32(quads - q, 32));
        } else if (y == 0) {
            analyse_row(true, plan->vlc, quads, above, &top, bottom, &row);
            append_row(true, plan->vlc, quads, &row, out);
        } else {
            analyse_row(false, plan->vlc, quads, above, &top, bottom, &row);
            append_row(false, plan->vlc, quads, &row, out);
        }
        any_above = any[1];
    }
    return true;
}

/* Each mode gets its own copy of the loops. */
CODEC_FN bool code_rows_by_mode(enum quantise_mode mode, struct quantiser quantiser,
                                const struct plan *plan, const struct work *work,
                                const struct block *block, struct strings *restrict out) {
    if (mode == QUANTISE_INTEGERS ||
        (mode == QUANTISE_PLAIN && is_narrow(plan, work->params, block->step)))
        return code_rows(QUANTISE_INTEGERS, quantiser, plan, work, block, out);
    if (mode == QUANTISE_PLAIN)
        return code_rows(QUANTISE_PLAIN, quantiser, plan, work, block, out);
    if (quantiser.price > 0)
        return code_rows(QUANTISE_CHOSEN, quantiser, plan, work, block, out);
    return code_rows(QUANTISE_TRIMMED, quantiser, plan, work, block, out);
}

void FOR_THIS_ISA(code_block)(const struct plan *plan, const struct work *work,
                              enum quantise_mode mode, uint32_t index) {
    assert(index < plan->block_count);
    const struct block *block = &plan->blocks[index];
    uint8_t magsgn[MAX_BLOCK_SAMPLES * MAX_BIT_PLANES / 8 + 16],
        vlc[MAX_BLOCK_SAMPLES / 8 * MAX_PAIR_VLC_BITS / 8 + 16];
    uint8_t symbols[4 * MAX_SYMBOL_WORDS + 16] = {0};
    struct strings out = {{magsgn, magsgn, 0, 0}, {vlc, vlc, 0, 0}, {symbols, symbols, 0, 0}, 0};
    append(&out.vlc, (1U << VLC_RESERVED_BITS) - 1, VLC_RESERVED_BITS);
    const struct quantiser quantiser = block_quantiser(plan, work->params, block, index);
    const bool fits = code_rows_by_mode(mode, quantiser, plan, work, block, &out);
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
        coded = block_is_worth_its_bytes(quantiser, out.worth, segment_size(coded))
                    ? finish_segment(&plan->vlc->mel, block, slot, coded)
                    : empty_block();
    }
    work->blocks[index] = coded;
}
