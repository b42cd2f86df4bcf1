/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The headers in this folder hold the codec's arithmetic, for both directions. Each compiles as C
 * for the CPU back end and as CUDA C++ for the kernels, which is why both write the same bytes.
 * Clause numbers are those of ITU-T T.800 (JPEG 2000) unless T.814 (HTJ2K) is named.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define CODEC_FN static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define WHOLLY_UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("unroll 1")
#define UNROLLED_OR_VECTORISED _Pragma("unroll")
#else
#define CODEC_FN static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 4")
#define WHOLLY_UNROLLED _Pragma("GCC unroll 16")
#define NOT_UNROLLED _Pragma("GCC unroll 1")
#define UNROLLED_OR_VECTORISED _Pragma("GCC unroll 1")
#endif

/* This is a sample or a wavelet coefficient. It is an integer in reversible coding, and else the
 * bits of a float. */
typedef int32_t coef;

#define FLOAT_MANTISSA_BITS 23
#define FLOAT_BIAS 127

CODEC_FN float coef_to_float(coef bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

CODEC_FN coef coef_from_float(float value) {
    coef bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

CODEC_FN int32_t min_i32(int32_t a, int32_t b) {
    return a < b ? a : b;
}

CODEC_FN int32_t max_i32(int32_t a, int32_t b) {
    return a > b ? a : b;
}

CODEC_FN uint32_t min_u32(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

CODEC_FN uint32_t max_u32(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

/* Divides by 2^shift, and rounds up. */
CODEC_FN uint32_t shift_up(uint32_t value, uint32_t shift) {
    return (value + (1U << shift) - 1) >> shift;
}

/* `unit` is a power of two. */
CODEC_FN uint32_t round_up(uint32_t value, uint32_t unit) {
    return (value + unit - 1) & ~(unit - 1);
}

/* Gives the number of bits needed to write a value under 2^31, which for 0 is 0. */
CODEC_FN uint32_t bit_length(uint32_t value) {
#ifdef __CUDACC__
    uint32_t place;
    asm("bfind.u32 %0, %1;" : "=r"(place) : "r"(2 * value + 1));
    return place;
#elif defined(__AVX512CD__) || defined(__aarch64__)
    return 31 - __builtin_clz(2 * value + 1); /* These have it for vectors. */
#else
    /* This reads a float's exponent, because that vectorises. Clearing the bit under the leading
     * one keeps the conversion from rounding up to the next power of two. */
    const float leading = (float)(int32_t)(value & ~(value >> 1));
    return max_i32((coef_from_float(leading) >> FLOAT_MANTISSA_BITS) - (FLOAT_BIAS - 1), 0);
#endif
}

/* Gives the place of the highest one. The value must not be 0, and must be under 2^31. */
CODEC_FN uint32_t top_bit(uint32_t value) {
#ifdef __CUDACC__
    uint32_t place;
    asm("bfind.u32 %0, %1;" : "=r"(place) : "r"(value));
    return place;
#elif defined(__AVX512CD__) || defined(__aarch64__)
    return 31 - __builtin_clz(value);
#else
    return bit_length(value) - 1;
#endif
}

/* Gives 32 for 0. */
CODEC_FN uint32_t trailing_zeros(uint32_t value) {
#ifdef __CUDACC__
    return __clz(__brev(value));
#else
    return value ? __builtin_ctz(value) : 32;
#endif
}

/* The value must not be 0. */
CODEC_FN uint32_t leading_zeros(uint32_t value) {
#ifdef __CUDACC__
    return __clz(value);
#else
    return __builtin_clz(value);
#endif
}

CODEC_FN uint32_t count_ones(uint32_t value) {
#ifdef __CUDACC__
    return __popc(value);
#else
    return __builtin_popcount(value);
#endif
}

/* These two are for words that several threads write, and that none reads until they have all
 * finished. */
CODEC_FN void add_atomically(uint32_t *word, uint32_t amount) {
#ifdef __CUDACC__
    atomicAdd(word, amount);
#else
    __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

CODEC_FN void raise_atomically(uint32_t *word, uint32_t value) {
#ifdef __CUDACC__
    atomicMax(word, value);
#else
    uint32_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
#endif
}

CODEC_FN void store_atomically(uint32_t *word, uint32_t value) {
#ifdef __CUDACC__
    *word = value;
#else
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}
