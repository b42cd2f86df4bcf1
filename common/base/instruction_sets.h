/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's row loops are compiled once for each instruction set, with CPU_ISA naming it. */
#pragma once

#include <stdbool.h>

/* Gives a function's name with the instruction set's at its end. */
#define FOR_THIS_ISA(name) ISA_EXPAND(name, CPU_ISA)
#define ISA_EXPAND(name, isa) ISA_JOIN(name, isa)
#define ISA_JOIN(name, isa) name##_##isa

#ifdef __x86_64__
/* Tells whether the processor runs the loops that are named avx2. */
static inline bool cpu_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
}

static inline bool cpu_has_avx512(void) {
    return cpu_has_avx2() && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif
