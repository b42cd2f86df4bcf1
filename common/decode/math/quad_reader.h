/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a block's quads from its plain MEL and VLC bits (T.814, 7.3.3 to 7.3.6).
 *
 * This is the serial part of decoding: a code's table depends on the quad before it, and its place
 * on all codes before it. It goes in groups of 16 quads, and within a group it never branches. How
 * often it loops depends on the block's size alone, so no bits can hold it up. */
#pragma once

#include "common/decode/math/quad_tables.h"
#include "common/decode/math/shifts.h"

#define GROUP_QUADS 16
#define GROUP_PAIRS (GROUP_QUADS / 2)
#define MOST_GROUPS_ACROSS 32

/* The VLC window starts this many bits early, so that a masked code is a byte's address. */
#define WINDOW_LEAD 2

/* Each row of quads is padded to whole groups, with zeros. */
CODEC_FN uint32_t groups_across(uint32_t block_width) {
    return (block_width + 2 * GROUP_QUADS - 1) / (2 * GROUP_QUADS);
}

CODEC_FN uint32_t group_count(uint32_t block_width, uint32_t block_height) {
    return groups_across(block_width) * shift_up(block_height, 1);
}

struct mel_reader {
    const uint32_t *words;
    uint32_t next_word, last_word; /* The last stands for all that follow it. */
    uint32_t word_ahead;           /* It is loaded long before it is needed. */
    uint64_t bits, symbols;
    uint32_t bit_count, symbol_count; /* Symbols past the 64th are zeros. */
    uint32_t row;
};

struct quad_reader {
    const struct quad_tables *tables;
    struct mel_reader mel;

    const uint32_t *vlc;
    uint32_t vlc_word_mask; /* It makes `vlc` a ring, unless it has every bit set. */
    uint32_t position, window;

    /* For each group, and then one more, whether each sample in the row above is significant. */
    uint32_t *above;
    uint32_t quads_across, groups, group;
    uint32_t code_on_left, above_left;
};

CODEC_FN uint32_t vlc_bits_at(const struct quad_reader *reader, uint32_t position) {
    if (reader->vlc_word_mask == UINT32_MAX)
        return bits_from((const uint8_t *)reader->vlc, position);
    return shift_pair_down(reader->vlc[position / 32 & reader->vlc_word_mask],
                           reader->vlc[(position / 32 + 1) & reader->vlc_word_mask], position);
}

/* `above` has room for one more word than there are groups across. */
CODEC_FN struct quad_reader quad_reader_for(const struct quad_tables *tables, const uint32_t *mel,
                                            uint32_t mel_bytes, const uint32_t *vlc,
                                            uint32_t vlc_word_mask, uint32_t *above,
                                            uint32_t block_width) {
    struct quad_reader reader;
    memset(&reader, 0, sizeof reader);
    reader.tables = tables;
    reader.mel.words = mel;
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): MEL has at least one word
    reader.mel.word_ahead = mel[0];
    reader.mel.next_word = 1;
    reader.mel.last_word = mel_bytes / 4 - 1;
    reader.vlc = vlc;
    reader.vlc_word_mask = vlc_word_mask;
    reader.position = 4 - WINDOW_LEAD; /* The first four bits belong to Scup. */
    reader.window = vlc_bits_at(&reader, reader.position);
    reader.above = above;
    reader.quads_across = shift_up(block_width, 1);
    reader.groups = groups_across(block_width);
    above[reader.groups] = 0;
    return reader;
}

/* Makes at least `wanted` symbols ready, which is at most 32. Bits are topped up outside the inner
 * loop, because a warp that passes there waits for the last load of any of its lanes. */
CODEC_FN void ready_mel_symbols(struct mel_reader *mel, const struct mel_step *steps,
                                uint32_t wanted) {
    do {
        if (mel->bit_count <= 32) {
            mel->bits |= (uint64_t)mel->word_ahead << mel->bit_count;
            mel->bit_count += 32;
            mel->word_ahead = mel->words[min_u32(mel->next_word++, mel->last_word)];
        }
        while (mel->symbol_count < wanted && mel->bit_count >= MEL_STEP_BITS) {
            const struct mel_step step =
                steps[mel->row + low_bits((uint32_t)mel->bits, MEL_STEP_BITS)];
            mel->symbols |= (uint64_t)step.symbols << mel->symbol_count;
            mel->symbol_count += step.symbol_count;
            mel->bits >>= step.bit_count;
            mel->bit_count -= step.bit_count;
            mel->row = step.next_row;
        }
    } while (mel->symbol_count < wanted);
}

CODEC_FN void drop_mel_symbols(struct mel_reader *mel, uint32_t count) {
    mel->symbols >>= count;
    mel->symbol_count -= count;
}

CODEC_FN uint32_t entry_at(const uint32_t *table, uint32_t byte_address) {
    return *(const uint32_t *)((const uint8_t *)table + byte_address);
}

/* Looks up the U-VLC codes that follow a pair's two CxtVLC codes, moves past all four, and gives
 * their entry. `offsets_row` is the byte address of a row, and `ahead` the 32 bits after the
 * window. */
CODEC_FN uint32_t pass_pair(struct quad_reader *reader, uint32_t first, uint32_t second,
                            uint32_t offsets_row, uint32_t after_codes, uint32_t ahead) {
    const uint32_t prefix_mask = ((1 << OFFSETS_CODE_BITS) - 1) << WINDOW_LEAD;
    const uint32_t offsets =
        entry_at(reader->tables->offsets, offsets_row | (after_codes & prefix_mask));
    /* The three lengths come to under 32, so the other fields do not disturb their sum. */
    const uint32_t length = first + second + offsets;
    reader->window = shift_pair_down(reader->window, ahead, length);
    reader->position += length & CODE_LENGTH;
    return offsets;
}

/* Gives a pair's two quads, from its three entries and the bits after its CxtVLC codes. */
CODEC_FN uint32_t pair_of_quads(uint32_t first, uint32_t second, uint32_t offsets,
                                uint32_t after_codes) {
    const uint32_t suffixes = shift_down(after_codes, offsets >> OFFSET_PREFIXES_SHIFT);
    const uint32_t first_suffix_bits = offsets >> OFFSET_FIRST_SUFFIX_SHIFT & 7;
    const uint32_t bases = offsets & (7 << OFFSET_FIRST_BASE_SHIFT | 7 << OFFSET_SECOND_BASE_SHIFT);
    const uint32_t low_bytes =
        (first >> CODE_QUAD_SHIFT & 0xFF) | (second & 0xFF << CODE_QUAD_SHIFT);
    return (low_bytes | bases) +
           (low_bits(suffixes, first_suffix_bits) << OFFSET_FIRST_BASE_SHIFT) +
           (low_bits(suffixes >> first_suffix_bits, offsets >> OFFSET_SECOND_SUFFIX_SHIFT)
            << OFFSET_SECOND_BASE_SHIFT);
}

CODEC_FN uint32_t offsets_row_of(uint32_t first, uint32_t second) {
    return (first & CODE_OFFSET_IF_FIRST) | (second & CODE_OFFSET_IF_SECOND);
}

/* The significance of a pair's four bottom samples, in their place among the group's. */
CODEC_FN uint32_t bottom_of_pair(uint32_t first, uint32_t second, uint32_t pair) {
    return (first >> CODE_BOTTOM_SHIFT | second >> CODE_BOTTOM_SHIFT << 2) << 4 * pair;
}

CODEC_FN uint32_t first_row_code(struct quad_reader *reader, uint32_t code_on_left, uint32_t bits,
                                 uint32_t quad) {
    if (quad >= reader->quads_across)
        return 0;
    const uint32_t context = code_on_left >> CODE_CONTEXT_SHIFT & 7;
    const uint32_t code = reader->tables->first_row[context][bits >> WINDOW_LEAD & 127];
    const bool coded = context || (reader->mel.symbols & 1);
    drop_mel_symbols(&reader->mel, !context);
    return coded ? code : 0;
}

CODEC_FN void end_group(struct quad_reader *reader, uint32_t bottom) {
    reader->above[reader->group++] = bottom;
    if (reader->group == reader->groups)
        reader->group = reader->code_on_left = reader->above_left = 0;
}

/* Each of the block's first `groups` groups is read by this, and all later ones by the next. */
CODEC_FN void read_first_row_group(struct quad_reader *reader, uint32_t pairs[GROUP_PAIRS]) {
    ready_mel_symbols(&reader->mel, reader->tables->mel, GROUP_QUADS + GROUP_PAIRS);
    uint32_t bottom = 0;
    NOT_UNROLLED
    for (uint32_t pair = 0; pair < GROUP_PAIRS; pair++) {
        const uint32_t quad = reader->group * GROUP_QUADS + 2 * pair;
        const uint32_t ahead = vlc_bits_at(reader, reader->position + 32);
        const uint32_t first = first_row_code(reader, reader->code_on_left, reader->window, quad);
        const uint32_t after_first = shift_down(reader->window, first);
        const uint32_t second = first_row_code(reader, first, after_first, quad + 1);
        uint32_t offsets_row = offsets_row_of(first, second);
        if (offsets_row == (CODE_OFFSET_IF_FIRST | CODE_OFFSET_IF_SECOND)) {
            offsets_row =
                (OFFSETS_FIRST_ROW_PAIR + (reader->mel.symbols & 1)) * CODE_OFFSET_IF_FIRST;
            drop_mel_symbols(&reader->mel, 1);
        }
        const uint32_t after_codes = shift_down(after_first, second);
        const uint32_t offsets = pass_pair(reader, first, second, offsets_row, after_codes, ahead);
        pairs[pair] = pair_of_quads(first, second, offsets, after_codes);
        bottom |= bottom_of_pair(first, second, pair);
        reader->code_on_left = second;
    }
    end_group(reader, bottom);
}

/* What the row above says of a group's quads. For quad q, the three bits from 2q up are the
 * AT_ABOVE_LEFT, AT_OUTSIDE and AT_ABOVE_RIGHT of its address. */
CODEC_FN uint64_t contexts_from_above(struct quad_reader *reader) {
    const uint32_t above = reader->above[reader->group];
    const uint32_t inside = reader->quads_across - reader->group * GROUP_QUADS;
    const uint32_t outside = inside < GROUP_QUADS ? 0xAAAAAAAAU << 2 * inside : 0;
    const uint32_t either = (above | above << 1 | reader->above_left >> 31) & 0x55555555U;
    const uint32_t after_last = (above >> 31 | reader->above[reader->group + 1]) & 1;
    reader->above_left = above;
    return (uint64_t)after_last << 32 | either | outside;
}

/* `symbols` has the next MEL symbol at AT_MEL_ONE. */
CODEC_FN uint32_t later_row_code(const struct quad_tables *tables, uint32_t from_above,
                                 uint32_t code_on_left, uint32_t bits, uint32_t *symbols) {
    const uint32_t context =
        (from_above & (AT_ABOVE_LEFT | AT_OUTSIDE | AT_ABOVE_RIGHT)) | (code_on_left & AT_LEFT);
    const uint32_t code =
        entry_at(tables->later_rows, context | (*symbols & AT_MEL_ONE) | (bits & AT_CODE));
    *symbols >>= context == 0;
    return code;
}

/* Passes a group of a later row if all its quads are zeros, as most are at a low rate. That is
 * quicker than reading it, but only where no other thread has to keep in step. */
CODEC_FN bool skip_empty_group(struct quad_reader *reader) {
    ready_mel_symbols(&reader->mel, reader->tables->mel, GROUP_QUADS);
    const uint32_t *above = reader->above + reader->group;
    const uint32_t count = min_u32(reader->quads_across - reader->group * GROUP_QUADS, GROUP_QUADS);
    if (above[0] | (above[1] & 1) | reader->above_left >> 31 | (reader->code_on_left & AT_LEFT) |
        low_bits((uint32_t)reader->mel.symbols, count))
        return false;
    drop_mel_symbols(&reader->mel, count);
    reader->above_left = reader->code_on_left = 0;
    end_group(reader, 0);
    return true;
}

CODEC_FN void read_later_group(struct quad_reader *reader, uint32_t pairs[GROUP_PAIRS]) {
    ready_mel_symbols(&reader->mel, reader->tables->mel, GROUP_QUADS);
    const uint64_t from_above = contexts_from_above(reader) * AT_ABOVE_LEFT;
    /* A bit above the group's symbols moves down with them, and so counts those that are taken. */
    const uint32_t counter = AT_MEL_ONE << GROUP_QUADS;
    uint32_t symbols = low_bits((uint32_t)reader->mel.symbols, GROUP_QUADS) * AT_MEL_ONE | counter;
    uint32_t firsts[GROUP_PAIRS], seconds[GROUP_PAIRS], offsets[GROUP_PAIRS],
        after_codes[GROUP_PAIRS];
    WHOLLY_UNROLLED
    for (uint32_t pair = 0; pair < GROUP_PAIRS; pair++) {
        const uint32_t ahead = vlc_bits_at(reader, reader->position + 32);
        const uint32_t first = later_row_code(reader->tables, (uint32_t)(from_above >> 4 * pair),
                                              reader->code_on_left, reader->window, &symbols);
        const uint32_t after_first = shift_down(reader->window, first);
        const uint32_t second = later_row_code(
            reader->tables, (uint32_t)(from_above >> (4 * pair + 2)), first, after_first, &symbols);
        firsts[pair] = first;
        seconds[pair] = reader->code_on_left = second;
        after_codes[pair] = shift_down(after_first, second);
        offsets[pair] = pass_pair(reader, first, second, offsets_row_of(first, second),
                                  after_codes[pair], ahead);
    }
    drop_mel_symbols(&reader->mel, leading_zeros(symbols) - leading_zeros(counter));

    /* What the next code does not wait for has its own loop, which a CPU vectorises. */
    uint32_t bottom = 0;
    UNROLLED_OR_VECTORISED
    for (uint32_t pair = 0; pair < GROUP_PAIRS; pair++) {
        pairs[pair] = pair_of_quads(firsts[pair], seconds[pair], offsets[pair], after_codes[pair]);
        bottom |= bottom_of_pair(firsts[pair], seconds[pair], pair);
    }
    end_group(reader, bottom);
}
