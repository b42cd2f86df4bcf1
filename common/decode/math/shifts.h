/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shifts whose count is taken modulo 32. A GPU and an x86 both do that for nothing, so a table's
 * entry can serve as a count without being masked. */
#pragma once

#include "common/codec/portable.h"

CODEC_FN uint32_t shift_down(uint32_t value, uint32_t count) {
#ifdef __CUDACC__
    return __funnelshift_r(value, 0, count);
#else
    return value >> count % 32;
#endif
}

/* 2^count. */
CODEC_FN uint32_t bit_at(uint32_t count) {
#ifdef __CUDACC__
    return __funnelshift_l(0, 1, count);
#else
    return 1U << count % 32;
#endif
}

CODEC_FN uint32_t low_bits(uint32_t value, uint32_t count) {
    return value & (bit_at(count) - 1);
}

/* The 32 bits from bit `count` of the pair on. */
CODEC_FN uint32_t shift_pair_down(uint32_t low, uint32_t high, uint32_t count) {
#ifdef __CUDACC__
    return __funnelshift_r(low, high, count);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> count % 32);
#endif
}

/* The same, in a form that a CPU's compiler can vectorise. */
CODEC_FN uint32_t shift_pairs_down(uint32_t low, uint32_t high, uint32_t count) {
#ifdef __CUDACC__
    return __funnelshift_r(low, high, count);
#else
    return low >> count % 32 | high << 1 << (31 - count % 32);
#endif
}

/* The low halves of two words, the first lowest. */
CODEC_FN uint32_t low_halves(uint32_t first, uint32_t second) {
#ifdef __CUDACC__
    return __byte_perm(first, second, 0x5410);
#else
    return (first & UINT16_MAX) | second << 16;
#endif
}

/* The 32 bits from any position on. It reads eight bytes at any address, so it is for a CPU. */
CODEC_FN uint32_t bits_from(const uint8_t *bytes, uint32_t position) {
    uint64_t bits;
    memcpy(&bits, bytes + position / 8, sizeof bits);
    return (uint32_t)(bits >> position % 8);
}
