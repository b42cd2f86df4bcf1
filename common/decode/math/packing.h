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

/* The recipe of word number `word` of a row. Terms are pushed in at the front, since a GPU can keep
 * an array in registers only if every index is a constant. `any` is a sample that may be read. */
CODEC_FN struct word_recipe word_recipe_for(const struct pack_task *task, uint32_t word,
                                            const uint16_t *any) {
    const struct word_term unused = {any, 0, 0, 16};
    struct word_recipe recipe = {{unused, unused, unused, unused}, 0, task->packing == PACKING_BIG};
    const int32_t word_bits = task->packing == PACKING_V210 ? 30 : 32;
    const int32_t first_bit = (int32_t)word * word_bits;
    for (uint32_t c = 0; c < task->source_count; c++) {
        const struct pack_source *source = &task->sources[c];
        const int32_t step = source->layout.step, depth = source->layout.depth;
        const int32_t offset = source->layout.offset - first_bit;
        for (int32_t x = max_i32(step - depth - offset, 0) / step;
             x < (int32_t)source->width && x * step + offset < word_bits; x++) {
            const int32_t bit = x * step + offset;
            const int32_t shift = recipe.big_endian ? 32 - depth - bit : bit;
            const uint32_t up = max_i32(shift, 0), down = max_i32(-shift, 0);
            if (!source->samples) {
                recipe.constant |= ((1U << depth) - 1) << up >> down;
                continue;
            }
            UNROLLED
            for (int i = MOST_WORD_TERMS - 1; i > 0; i--)
                recipe.terms[i] = recipe.terms[i - 1];
            const struct word_term term = {source->samples + x, source->pitch, up, down};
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
    if (!recipe->big_endian)
        return word;
    return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

/* Packs one word of each of a strip's rows. */
CODEC_FN void pack_column(const struct pack_task *task, uint32_t strip, uint32_t column) {
    const uint32_t index = strip - task->first_strip;
    const uint32_t word = index % task->strips_across * PACK_STRIP_WORDS + column;
    const uint32_t first_row = index / task->strips_across * PACK_STRIP_ROWS;
    if (4 * word >= task->row_bytes)
        return;
    const struct word_recipe recipe = word_recipe_for(task, word, (const uint16_t *)task);
    const uint32_t bytes = min_u32(task->row_bytes - 4 * word, 4);
    const bool whole = bytes == 4 && ((uintptr_t)task->rows | (uintptr_t)task->stride) % 4 == 0;
    const uint32_t end_row = min_u32(first_row + PACK_STRIP_ROWS, task->row_count);
    const ptrdiff_t stride = task->stride;
    uint8_t *to = task->rows + first_row * stride + 4 * word;
    if (whole) {
        UNROLLED
        for (uint32_t y = first_row; y < end_row; y++)
            *(uint32_t *)(to + (y - first_row) * stride) = packed_word(&recipe, y);
        return;
    }
    for (uint32_t y = first_row; y < end_row; y++) {
        const uint32_t value = packed_word(&recipe, y);
        for (uint32_t i = 0; i < bytes; i++)
            to[(y - first_row) * stride + i] = (uint8_t)(value >> 8 * i);
    }
}
