/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GPU packs down the columns, but a CPU is far quicker along the rows, with a vector of words at
 * a time. The words at a row's end, and mapped tasks, are left to pack_column(). */
#include "common/decode/cpu/pack_rows.h"

#include "common/codec/lanes.h"
#include "common/decode/math/packing.h"

#include <assert.h>

#define VECTOR_WORDS 8
/* A vector has bits of at most so many samples of one source. */
#define VECTOR_SAMPLES 16

/* Every format's layout repeats after so many vectors. */
#define PERIOD_VECTORS 15
#define PERIOD_WORDS (PERIOD_VECTORS * VECTOR_WORDS)

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name
#define FOR_WORDS(word) UNROLLED_OR_VECTORISED for (size_t word = 0; word < VECTOR_WORDS; word++)

/* A word_term for each word of a vector, all from one source. */
struct vector_term {
    uint32_t places[VECTOR_WORDS], up[VECTOR_WORDS], down[VECTOR_WORDS];
    const uint16_t *samples; /* Places count from here, in row 0 and the first period. */
    uint32_t pitch, samples_in_period;
};

struct vector_recipe {
    uint32_t constant[VECTOR_WORDS];
    uint32_t term_count;
    struct vector_term terms[MAX_COMPONENTS * MOST_WORD_TERMS];
};

/* A source needs as many terms as it has samples in any one of the words. */
static void add_terms(struct vector_recipe *recipe, const struct pack_task *task,
                      const struct pack_source *source, uint32_t first_word) {
    const uint32_t period_bits = PERIOD_WORDS * bits_in_word(task), step = source->layout.step;
    assert(period_bits % step == 0);
    const int32_t first_sample = word_span_of(task, source, first_word).first;
    struct vector_term unused = {.samples = source->samples + first_sample,
                                 .pitch = source->pitch,
                                 .samples_in_period = period_bits / step};
    FOR_WORDS (word)
        unused.down[word] = 16;

    struct vector_term *terms = recipe->terms + recipe->term_count;
    int32_t count = 0;
    for (uint32_t word = 0; word < VECTOR_WORDS; word++) {
        const struct word_span span = word_span_of(task, source, first_word + word);
        for (; count < span.end - span.first; count++)
            terms[count] = unused;
        for (int32_t x = span.first; x < span.end; x++) {
            const struct word_term shifts = term_in_word(task, source, span, x);
            struct vector_term *term = &terms[x - span.first];
            assert(x - first_sample < VECTOR_SAMPLES);
            term->places[word] = x - first_sample;
            term->up[word] = shifts.up;
            term->down[word] = shifts.down;
        }
    }
    recipe->term_count += count;
}

static void make_recipe(struct vector_recipe *recipe, const struct pack_task *task,
                        uint32_t first_word) {
    for (uint32_t word = 0; word < VECTOR_WORDS; word++)
        recipe->constant[word] = word_recipe_for(task, first_word + word, NULL).constant;
    recipe->term_count = 0;
    for (uint32_t c = 0; c < task->source_count; c++) {
        if (task->sources[c].samples)
            add_terms(recipe, task, &task->sources[c], first_word);
    }
}

CODEC_FN void pick_samples(const uint16_t samples[VECTOR_SAMPLES],
                           const uint32_t places[VECTOR_WORDS], uint32_t picked[VECTOR_WORDS]) {
#ifdef __AVX2__
    const __m256i at = _mm256_loadu_si256((const void *)places);
    const __m256i pairs = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const void *)samples),
                                                      _mm256_srli_epi32(at, 1));
    const __m256i halves = _mm256_slli_epi32(at & _mm256_set1_epi32(1), 4);
    _mm256_storeu_si256((void *)picked,
                        _mm256_srlv_epi32(pairs, halves) & _mm256_set1_epi32(UINT16_MAX));
#else
    FOR_WORDS (word)
        picked[word] = samples[places[word]];
#endif
}

CODEC_FN void pack_vector(const struct vector_recipe *recipe, bool big_endian, size_t y,
                          size_t period, uint8_t *restrict to) {
    uint32_t words[VECTOR_WORDS] = {0}, picked[VECTOR_WORDS];
    for (uint32_t i = 0; i < recipe->term_count; i++) {
        const struct vector_term *term = &recipe->terms[i];
        pick_samples(term->samples + y * term->pitch + period * term->samples_in_period,
                     term->places, picked);
        FOR_WORDS (word)
            words[word] |= picked[word] << term->up[word] >> term->down[word];
    }
    FOR_WORDS (word) {
        const uint32_t whole = words[word] | recipe->constant[word];
        const uint32_t stored = big_endian ? swapped_bytes(whole) : whole;
        memcpy(to + sizeof stored * word, &stored, sizeof stored);
    }
}

static void pack_vectors(const struct pack_task *task, uint32_t first_row, uint32_t first_word,
                         uint32_t vectors) {
    struct vector_recipe recipes[PERIOD_VECTORS];
    for (uint32_t v = 0; v < min_u32(vectors, PERIOD_VECTORS); v++)
        make_recipe(&recipes[v], task, first_word + v * VECTOR_WORDS);
    const bool big_endian = task->packing == PACKING_BIG;
    for (uint32_t y = first_row; y < min_u32(first_row + PACK_STRIP_ROWS, task->row_count); y++) {
        uint8_t *to = task->rows + y * task->stride + sizeof(uint32_t) * first_word;
        for (size_t v = 0; v < vectors; v++)
            pack_vector(&recipes[v % PERIOD_VECTORS], big_endian, y, v / PERIOD_VECTORS,
                        to + v * sizeof(uint32_t[VECTOR_WORDS]));
    }
}

/* Vectors within so many words of a row's start read nothing past the end of any source's row. */
static uint32_t words_for_vectors(const struct pack_task *task) {
    if (task->is_mapped)
        return 0;
    uint32_t words = task->row_bytes / sizeof(uint32_t);
    for (uint32_t c = 0; c < task->source_count; c++) {
        const struct pack_source *source = &task->sources[c];
        const uint32_t samples = source->width - min_u32(source->width, VECTOR_SAMPLES);
        words = min_u32(words, samples * source->layout.step / bits_in_word(task));
    }
    return words;
}

uint32_t FOR_THIS_ISA(pack_strips)(const struct pack_task *task, const int32_t *palettes,
                                   uint32_t strip, uint32_t most) {
    const uint32_t across = (strip - task->first_strip) % task->strips_across,
                   down = (strip - task->first_strip) / task->strips_across;
    const uint32_t count = min_u32(most, task->strips_across - across);
    const uint32_t first_word = across * PACK_STRIP_WORDS, words = count * PACK_STRIP_WORDS;
    const uint32_t room = max_u32(words_for_vectors(task), first_word) - first_word;
    const uint32_t vectors = min_u32(room, words) / VECTOR_WORDS;
    pack_vectors(task, down * PACK_STRIP_ROWS, first_word, vectors);
    for (uint32_t word = vectors * VECTOR_WORDS; word < words; word++)
        pack_column(task, palettes, strip + word / PACK_STRIP_WORDS, word % PACK_STRIP_WORDS);
    return count;
}
