/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warp primitives, and all inline PTX. Kernels work warp by warp: a CTA only ever waits together
 * for shared_copy_of(). */
#pragma once

#include "common/codec/portable.h"
#include "cuda/runtime/warp_sizes.h"

#define DEVICE_FN static __device__ __forceinline__

constexpr uint32_t ALL_LANES = 0xFFFFFFFFU;

DEVICE_FN uint32_t lane_index() {
    return threadIdx.x % WARP_SIZE;
}

DEVICE_FN uint32_t from_lane(uint32_t value, uint32_t lane) {
    return __shfl_sync(ALL_LANES, value, lane);
}

/* The first lane gets its own value from the left, and the last its own from the right. */
DEVICE_FN uint32_t from_left(uint32_t value) {
    return __shfl_up_sync(ALL_LANES, value, 1);
}

DEVICE_FN uint32_t from_right(uint32_t value) {
    return __shfl_down_sync(ALL_LANES, value, 1);
}

DEVICE_FN uint32_t lanes_where(bool condition) {
    return __ballot_sync(ALL_LANES, condition);
}

DEVICE_FN uint32_t lanes_before() {
    return (1U << lane_index()) - 1;
}

DEVICE_FN uint32_t warp_or(uint32_t value) {
#pragma unroll
    for (uint32_t distance = 1; distance < WARP_SIZE; distance *= 2)
        value |= from_lane(value, lane_index() ^ distance);
    return value;
}

DEVICE_FN uint32_t swap_bytes(uint32_t word) {
    return __byte_perm(word, 0, 0x0123);
}

/* The test emulator has its own versions of these. */
#ifdef __CUDACC__

/* Gives the warp's own part of the CTA's shared memory. The shuffle keeps the address in a
 * register, where the compiler would work it out again at each use. */
DEVICE_FN uint8_t *warp_shared(uint32_t bytes_per_warp) {
    extern __shared__ uint4 shared[];
    const auto start = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    return static_cast<uint8_t *>(
        __cvta_shared_to_generic(from_lane(start + threadIdx.x / WARP_SIZE * bytes_per_warp, 0)));
}

/* Building with -DPLAIN_LOADS gives any GPU Turing's plain loads, to compare the two. */
#if __CUDA_ARCH__ >= 800 && !defined(PLAIN_LOADS)

/* Starts to copy an aligned CHUNK to shared memory. */
DEVICE_FN void copy_async(uint8_t *to, const uint8_t *from) {
    const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(to));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
}

/* Closes a group of this lane's copies. */
DEVICE_FN void commit_copies() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits for all but this lane's newest `Pending` groups. */
template <int Pending>
DEVICE_FN void await_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

#else /* Turing has no cp.async. */

DEVICE_FN void copy_async(uint8_t *to, const uint8_t *from) {
    *reinterpret_cast<uint4 *>(to) = *reinterpret_cast<const uint4 *>(from);
}

DEVICE_FN void commit_copies() {}

template <int Pending>
DEVICE_FN void await_copies() {}

#endif

/* Gives a copy of a table in the CTA's shared memory. Every thread must call it. */
template <typename Table>
DEVICE_FN const Table *shared_copy_of(const Table *table) {
    __shared__ uint4 copy[sizeof(Table) / CHUNK];
    static_assert(sizeof copy == sizeof(Table));
    for (uint32_t at = threadIdx.x * CHUNK; at < sizeof copy; at += blockDim.x * CHUNK)
        copy_async(reinterpret_cast<uint8_t *>(copy) + at,
                   reinterpret_cast<const uint8_t *>(table) + at);
    commit_copies();
    await_copies<0>();
    __syncthreads();
    return reinterpret_cast<const Table *>(copy);
}

/* The lanes together ask for these bytes to be brought into the first-level cache. */
DEVICE_FN void prefetch_range(const uint8_t *first, uint32_t size) {
    constexpr uint32_t LINE = 128;
    for (uint32_t at = lane_index() * LINE; at < size; at += WARP_SIZE * LINE)
        asm volatile("prefetch.global.L1 [%0];" ::"l"(first + at));
}

/* Gives a pointer to device memory on which all lanes agree. The shuffles keep it in registers, as
 * in warp_shared(). */
template <typename T>
DEVICE_FN T *held(T *pointer) {
    const uint64_t address = __cvta_generic_to_global(pointer);
    const uint64_t high = from_lane(static_cast<uint32_t>(address >> 32), 0);
    return static_cast<T *>(
        __cvta_global_to_generic(high << 32 | from_lane(static_cast<uint32_t>(address), 0)));
}

/* Adds the value of the lane `distance` to the left, if there is one. */
DEVICE_FN uint32_t add_from_left(uint32_t value, uint32_t distance) {
    asm volatile("{ .reg .pred there; .reg .b32 other; shfl.sync.up.b32 other|there, %0, %1, 0, -1;"
                 "@there add.u32 %0, %0, other; }"
                 : "+r"(value)
                 : "r"(distance));
    return value;
}

#endif

/* These are the sums over the lanes before this one, and over all lanes. */
struct scan {
    uint32_t before, total;
};

DEVICE_FN scan warp_scan(uint32_t value) {
    uint32_t sum = value;
#pragma unroll
    for (uint32_t distance = 1; distance < WARP_SIZE; distance *= 2)
        sum = add_from_left(sum, distance);
    return {sum - value, from_lane(sum, WARP_SIZE - 1)};
}
