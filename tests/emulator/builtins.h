/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What nvcc gives a kernel, for a plain C++ compiler. */
#pragma once

#include "cuda/runtime/warp_sizes.h"

#include <algorithm>
#include <cstdint>

#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct uint3 {
    uint32_t x, y, z;
};

struct alignas(8) uint2 {
    uint32_t x, y;
};

struct alignas(8) int2 {
    int32_t x, y;
};

struct alignas(16) uint4 {
    uint32_t x, y, z, w;
};

struct alignas(16) int4 {
    int32_t x, y, z, w;
};

extern uint3 threadIdx, blockIdx, blockDim;

/* Waits until all 32 lanes have reached the same kind of exchange, and gives their values. */
enum class exchange_kind { sync, ballot, shuffle, shuffle_up, shuffle_down };
const uint32_t *warp_exchange(exchange_kind kind, uint32_t value);

uint8_t *warp_shared(uint32_t bytes_per_warp);

/* Warps run one after another here, so they read the table where it is. */
template <typename Table>
inline const Table *shared_copy_of(const Table *table) {
    return table;
}

inline void prefetch_range(const uint8_t *, uint32_t) {}

template <typename T>
inline T *held(T *pointer) {
    return pointer;
}

/* A copy lands only when its lane waits for it; until then its target holds junk. */
void copy_async(uint8_t *to, const uint8_t *from);
void commit_copies();
void land_copies(uint32_t pending);

template <int Pending>
inline void await_copies() {
    land_copies(Pending);
}

inline void __syncwarp() {
    warp_exchange(exchange_kind::sync, 0);
}

inline uint32_t __ballot_sync(uint32_t, bool condition) {
    const uint32_t *values = warp_exchange(exchange_kind::ballot, condition);
    uint32_t lanes = 0;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        lanes |= values[lane] << lane;
    return lanes;
}

inline uint32_t __shfl_sync(uint32_t, uint32_t value, uint32_t lane) {
    return warp_exchange(exchange_kind::shuffle, value)[lane % WARP_SIZE];
}

inline uint32_t __shfl_up_sync(uint32_t, uint32_t value, uint32_t distance) {
    const uint32_t lane = threadIdx.x % WARP_SIZE;
    return warp_exchange(exchange_kind::shuffle_up,
                         value)[lane >= distance ? lane - distance : lane];
}

inline uint32_t add_from_left(uint32_t value, uint32_t distance) {
    const uint32_t other = __shfl_up_sync(0, value, distance);
    return threadIdx.x % WARP_SIZE >= distance ? value + other : value;
}

inline uint32_t __shfl_down_sync(uint32_t, uint32_t value, uint32_t distance) {
    const uint32_t lane = threadIdx.x % WARP_SIZE;
    return warp_exchange(exchange_kind::shuffle_down,
                         value)[lane + distance < WARP_SIZE ? lane + distance : lane];
}

inline uint32_t __funnelshift_rc(uint32_t low, uint32_t high, uint32_t shift) {
    return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> std::min(shift, 32U));
}

inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
    return __funnelshift_rc(low, high, shift % 32);
}

inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t shift) {
    return __funnelshift_rc(low, high, 32 - shift % 32);
}

inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selector) {
    uint32_t result = 0;
    for (uint32_t i = 0; i < 4; i++)
        result |= ((uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
    return result;
}

inline uint32_t __brev(uint32_t value) {
    uint32_t result = 0;
    for (uint32_t i = 0; i < 32; i++)
        result |= (value >> i & 1) << (31 - i);
    return result;
}

inline uint32_t __popc(uint32_t value) {
    return __builtin_popcount(value);
}

template <typename T>
inline T __ldg(const T *address) {
    return *address;
}

inline void atomicOr(uint32_t *address, uint32_t value) {
    *address |= value;
}

inline uint32_t atomicAdd(uint32_t *address, uint32_t value) {
    *address += value;
    return *address - value;
}

inline void atomicMax(uint32_t *address, uint32_t value) {
    *address = std::max(*address, value);
}

inline void atomicMin(uint32_t *address, uint32_t value) {
    *address = std::min(*address, value);
}
