/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's loops work on LANES values at a time, which the compiler turns into whole vectors with
 * no remainder. These are the few steps across lanes that it cannot find by itself. */
#pragma once

#include "common/codec/portable.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define LANES 16
#define CACHE_LINE 64
#define LINE_ALIGNED __attribute__((aligned(CACHE_LINE)))

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* No lane may read what another writes in the same loop, unless it is a sum. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define FOR_LANES(lane)                                                                            \
    INDEPENDENT UNROLLED_OR_VECTORISED for (ptrdiff_t lane = 0; lane < LANES; lane++)
// NOLINTEND(bugprone-macro-parentheses)

/* Tells whether any lane has any of these bits. */
CODEC_FN bool any_lane_has(const uint32_t lanes[LANES], uint32_t bits) {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask(_mm512_loadu_si512(lanes), _mm512_set1_epi32((int)bits));
#elif defined(__AVX2__)
    const __m256i *halves = (const void *)lanes;
    return !_mm256_testz_si256(_mm256_loadu_si256(halves) | _mm256_loadu_si256(halves + 1),
                               _mm256_set1_epi32((int)bits));
#else
    uint32_t all = 0;
    FOR_LANES (i)
        all |= lanes[i];
    return all & bits;
#endif
}

/* Bit n of the result says whether lane n has any of these bits. */
CODEC_FN uint32_t lanes_with(const uint32_t lanes[LANES], uint32_t bits) {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask(_mm512_loadu_si512(lanes), _mm512_set1_epi32((int)bits));
#elif defined(__AVX2__)
    uint32_t without = 0;
    for (int i = 0; i < LANES; i += 8) {
        const __m256i some =
            _mm256_loadu_si256((const void *)(lanes + i)) & _mm256_set1_epi32((int)bits);
        without |= _mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(some, _mm256_setzero_si256()))
                   << i;
    }
    return without ^ ((1U << LANES) - 1);
#else
    uint32_t with = 0;
    FOR_LANES (i)
        with |= (uint32_t)((lanes[i] & bits) != 0) << i;
    return with;
#endif
}

/* By itself, GCC would store two half vectors, which a load of the whole has to wait for. */
CODEC_FN void widen_lanes(const uint16_t narrow[LANES], uint32_t wide[LANES]) {
#ifdef __AVX512F__
    _mm512_storeu_si512(wide, _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)narrow)));
#else
    FOR_LANES (i)
        wide[i] = narrow[i];
#endif
}

/* Gives each lane the sum of itself and all before it. */
CODEC_FN void running_sums(const uint32_t lanes[LANES], uint32_t sums[LANES]) {
#ifdef __AVX512F__
    const __m512i zeros = _mm512_setzero_si512();
    __m512i sum = _mm512_loadu_si512(lanes);
    sum = _mm512_add_epi32(sum, _mm512_alignr_epi32(sum, zeros, LANES - 1));
    sum = _mm512_add_epi32(sum, _mm512_alignr_epi32(sum, zeros, LANES - 2));
    sum = _mm512_add_epi32(sum, _mm512_alignr_epi32(sum, zeros, LANES - 4));
    _mm512_storeu_si512(sums, _mm512_add_epi32(sum, _mm512_alignr_epi32(sum, zeros, LANES - 8)));
#elif defined(__AVX2__)
    __m256i before = _mm256_setzero_si256();
    UNROLLED
    for (int i = 0; i < LANES; i += 8) {
        /* Bytes shift only within each half of a vector, so the lower half's sum is added apart. */
        __m256i sum = _mm256_loadu_si256((const void *)(lanes + i));
        sum = _mm256_add_epi32(sum, _mm256_slli_si256(sum, 4));
        sum = _mm256_add_epi32(sum, _mm256_slli_si256(sum, 8));
        const __m128i lower = _mm_shuffle_epi32(_mm256_castsi256_si128(sum), 0xFF);
        sum = _mm256_add_epi32(sum, _mm256_set_m128i(lower, _mm_setzero_si128()));
        sum = _mm256_add_epi32(sum, before);
        _mm256_storeu_si256((void *)(sums + i), sum);
        before = _mm256_permutevar8x32_epi32(sum, _mm256_set1_epi32(7));
    }
#else
    uint32_t sum = 0;
    for (int i = 0; i < LANES; i++)
        sums[i] = sum += lanes[i];
#endif
}

#ifdef __AVX2__

/* A vector has so many lanes, and pick_words() chooses among twice as many words. */
#ifdef __AVX512F__
#define VECTOR_LANES 16
#else
#define VECTOR_LANES 8
#endif

/* Gives each lane of one vector the word at its place, counted from `words`. */
CODEC_FN void pick_words(const uint8_t *words, const uint32_t places[VECTOR_LANES],
                         uint32_t picked[VECTOR_LANES]) {
    const uint8_t *later = words + sizeof(uint32_t[VECTOR_LANES]);
#ifdef __AVX512F__
    _mm512_storeu_si512(picked, _mm512_permutex2var_epi32(_mm512_loadu_si512(words),
                                                          _mm512_loadu_si512(places),
                                                          _mm512_loadu_si512(later)));
#else
    const __m256i at = _mm256_loadu_si256((const void *)places);
    const __m256 near = _mm256_permutevar8x32_ps(_mm256_loadu_ps((const void *)words), at),
                 far = _mm256_permutevar8x32_ps(_mm256_loadu_ps((const void *)later), at);
    _mm256_storeu_ps((void *)picked,
                     _mm256_blendv_ps(near, far, (__m256)_mm256_slli_epi32(at, 28)));
#endif
}

#endif

/* Packs together those of `bits` that are under the ones of `mask`. */
CODEC_FN uint32_t picked_bits(uint32_t bits, uint32_t mask) {
#ifdef __AVX2__
    return _pext_u32(bits, mask);
#else
    uint32_t picked = 0;
    for (bits &= mask; bits; bits &= bits - 1)
        picked |= 1U << count_ones(mask & (bits - 1) & ~bits);
    return picked;
#endif
}

/* Fills the lanes with up to `size` bytes, and then with zeros. */
CODEC_FN void read_padded(uint32_t lanes[LANES], const uint8_t *from, int32_t size) {
    size = max_i32(min_i32(size, 4 * LANES), 0);
#ifdef __AVX512F__
    _mm512_storeu_si512(lanes, _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, size), from));
#else
    memset(lanes, 0, sizeof(uint32_t[LANES]));
    memcpy(lanes, from, size);
#endif
}

CODEC_FN uint32_t word_at(const void *bytes, ptrdiff_t offset) {
    uint32_t word;
    memcpy(&word, (const uint8_t *)bytes + offset, sizeof word);
    return word;
}

/* Asks for memory that the processor would not foresee. It need not exist. */
CODEC_FN void fetch_ahead(uintptr_t first, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const void *)(first + at), 0, 3);
}
