/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts samples together into the 32-bit words of any pixel format. Which samples make a word
 * depends on its column alone, so that is worked out once for many rows. */
#pragma once

#include "common/decode/math/decode_tasks.h"

/* No format has parts of more samples in one word. */
#define MOST_WORD_TERMS 4

/* A strip of a pack task. */
#define PACK_STRIP_WORDS 32
#define PACK_STRIP_ROWS 32

/* A sample's share of a word. An unused term reads any sample, and shifts all of it away. */
struct word_term {
    const uint16_t *sample; /* It points into row 0. */
    uint32_t pitch;
    uint32_t up, down;
};

struct word_recipe {
    struct word_term terms[MOST_WORD_TERMS];
    uint32_t constant;
    bool big_endian;
};

/* The samples of a source that have bits in one word: those from `first` up to `end`. */
struct word_span {
    int32_t first, end;
    int32_t offset; /* Sample 0 would start at this bit of the word. */
};

CODEC_FN int32_t bits_in_word(const struct pack_task *task) {
    return task->packing == PACKING_V210 ? 30 : 32;
}

CODEC_FN struct word_span word_span_of(const struct pack_task *task,
                                       const struct pack_source *source, uint32_t word) {
    const int32_t word_bits = bits_in_word(task), step = source->layout.step;
    const int32_t offset = source->layout.offset - (int32_t)word * word_bits;
    const struct word_span span = {
        max_i32(step - source->layout.depth - offset, 0) / step,
        min_i32((word_bits - offset + step - 1) / step, (int32_t)source->width), offset};
    return span;
}

/* Gives the shifts that put sample x in its word. The term reads nothing yet. */
CODEC_FN struct word_term term_in_word(const struct pack_task *task,
                                       const struct pack_source *source, struct word_span span,
                                       int32_t x) {
    const int32_t bit = x * source->layout.step + span.offset;
    const int32_t shift = task->packing == PACKING_BIG ? 32 - source->layout.depth - bit : bit;
    const struct word_term term = {NULL, source->pitch, (uint32_t)max_i32(shift, 0),
                                   (uint32_t)max_i32(-shift, 0)};
    return term;
}

CODEC_FN uint32_t all_ones(const struct pack_source *source) {
    return (1U << source->layout.depth) - 1;
}

CODEC_FN uint32_t swapped_bytes(uint32_t word) {
    return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

/* The recipe of word number `word` of a row. Terms are pushed in at the front, since a GPU can keep
 * an array in registers only if every index is a constant. `any` is a sample that may be read. */
CODEC_FN struct word_recipe word_recipe_for(const struct pack_task *task, uint32_t word,
                                            const uint16_t *any) {
    const struct word_term unused = {any, 0, 0, 16};
    struct word_recipe recipe = {{unused, unused, unused, unused}, 0, task->packing == PACKING_BIG};
    for (uint32_t c = 0; c < task->source_count; c++) {
        const struct pack_source *source = &task->sources[c];
        const struct word_span span = word_span_of(task, source, word);
        for (int32_t x = span.first; x < span.end; x++) {
            struct word_term term = term_in_word(task, source, span, x);
            if (!source->samples) {
                recipe.constant |= all_ones(source) << term.up >> term.down;
                continue;
            }
            UNROLLED
            for (int i = MOST_WORD_TERMS - 1; i > 0; i--)
                recipe.terms[i] = recipe.terms[i - 1];
            term.sample = source->samples + x;
            recipe.terms[0] = term;
        }
    }
    return recipe;
}

/* The word in row y, as a little-endian processor would store it. */
CODEC_FN uint32_t packed_word(const struct word_recipe *recipe, size_t y) {
    uint32_t word = recipe->constant;
    UNROLLED
    for (int i = 0; i < MOST_WORD_TERMS; i++) {
        const struct word_term *term = &recipe->terms[i];
        word |= (uint32_t)term->sample[y * term->pitch] << term->up >> term->down;
    }
    return recipe->big_endian ? swapped_bytes(word) : word;
}

CODEC_FN uint32_t repeated_place(struct repetition repetition, int32_t place) {
    return min_u32((uint32_t)max_i32(place + repetition.shift, 0) / repetition.times,
                   repetition.last);
}

/* A sample beyond the ends of a palette takes the nearest entry. */
CODEC_FN uint32_t mapped_sample(const struct sample_map *map, const int32_t *palettes, int32_t x,
                                int32_t y) {
    const size_t row = repeated_place(map->rows, y);
    int32_t value = map->samples[row * map->pitch + repeated_place(map->columns, x)];
    if (map->palette_entries)
        value = palettes[map->palette_at + min_u32(max_i32(value, 0), map->palette_entries - 1)];
    return ((uint32_t)value + map->offset) * map->factor >> map->drop;
}

/* Does what packed_word() does for a mapped task. Those are rare, and have no recipe. */
CODEC_FN uint32_t mapped_word(const struct pack_task *task, const int32_t *palettes, uint32_t word,
                              uint32_t y) {
    uint32_t value = 0;
    for (uint32_t c = 0; c < task->source_count; c++) {
        const struct pack_source *source = &task->sources[c];
        const struct word_span span = word_span_of(task, source, word);
        for (int32_t x = span.first; x < span.end; x++) {
            const struct word_term term = term_in_word(task, source, span, x);
            const uint32_t sample = source->map.samples
                                        ? mapped_sample(&source->map, palettes, x, (int32_t)y)
                                        : all_ones(source);
            value |= sample << term.up >> term.down;
        }
    }
    return task->packing == PACKING_BIG ? swapped_bytes(value) : value;
}

CODEC_FN void store_bytes(uint8_t *to, uint32_t word, uint32_t bytes) {
    for (uint32_t i = 0; i < bytes; i++)
        to[i] = (uint8_t)(word >> 8 * i);
}

/* Packs one word of each of a strip's rows. */
CODEC_FN void pack_column(const struct pack_task *task, const int32_t *palettes, uint32_t strip,
                          uint32_t column) {
    const uint32_t index = strip - task->first_strip;
    const uint32_t word = index % task->strips_across * PACK_STRIP_WORDS + column;
    const uint32_t first_row = index / task->strips_across * PACK_STRIP_ROWS;
    if (4 * word >= task->row_bytes)
        return;
    const uint32_t bytes = min_u32(task->row_bytes - 4 * word, 4);
    const bool whole = bytes == 4 && ((uintptr_t)task->rows | (uintptr_t)task->stride) % 4 == 0;
    const uint32_t end_row = min_u32(first_row + PACK_STRIP_ROWS, task->row_count);
    const ptrdiff_t stride = task->stride;
    uint8_t *to = task->rows + first_row * stride + 4 * word;
    if (task->is_mapped) {
        for (uint32_t y = first_row; y < end_row; y++)
            store_bytes(to + (y - first_row) * stride, mapped_word(task, palettes, word, y), bytes);
        return;
    }
    const struct word_recipe recipe = word_recipe_for(task, word, (const uint16_t *)task);
    if (whole) {
        UNROLLED
        for (uint32_t y = first_row; y < end_row; y++)
            *(uint32_t *)(to + (y - first_row) * stride) = packed_word(&recipe, y);
        return;
    }
    for (uint32_t y = first_row; y < end_row; y++)
        store_bytes(to + (y - first_row) * stride, packed_word(&recipe, y), bytes);
}
