/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stuffed byte stream that a whole warp writes.
 *
 * Lanes OR their bits, lowest first and unstuffed, into a ring in shared memory at places found by
 * a scan. The warp takes them out a window of 32 words at a time: it finds the first byte that must
 * hold only seven bits, shifts the rest of the window along, and looks again.
 */
#pragma once

#include "common/codec/stuffing.h"
#include "cuda/encode/kernels/frame_args.cuh"

constexpr uint32_t WINDOW_BITS = 32 * WARP_SIZE;

/* All lanes hold the same values. */
template <stuffing Rule, uint32_t RingWords>
struct bit_stream {
    uint32_t *ring;
    uint32_t *out;         /* For STUFF_VLC this is the end, from which it grows backward. */
    uint32_t added, taken; /* These count unstuffed bits. */
    uint32_t bytes;        /* So many are written to `out`. */
    uint32_t last;         /* The top byte holds the last that was written. */
    uint32_t last_bits;    /* So many bits of that byte are used; 0 means all. */
};

template <stuffing Rule, uint32_t RingWords>
DEVICE_FN bit_stream<Rule, RingWords> open_stream(uint32_t *ring, uint8_t *out) {
    for (uint32_t i = 4 * lane_index(); i < RingWords; i += 4 * WARP_SIZE)
        *reinterpret_cast<uint4 *>(ring + i) = {0, 0, 0, 0};
    __syncwarp();
    return {ring, reinterpret_cast<uint32_t *>(out), 0, 0, 0, 0, 0};
}

/* ORs `bits` into `words` from bit `at` on. Word indices wrap by `mask`. */
DEVICE_FN void or_bits(uint32_t *words, uint32_t mask, uint32_t at, uint32_t bits) {
    const uint32_t low = bits << at % 32, high = __funnelshift_l(bits, 0, at);
    if (low)
        atomicOr(&words[at / 32 & mask], low);
    if (high)
        atomicOr(&words[(at / 32 + 1) & mask], high);
}

/* Places a lane's bits `offset` past the stream's end. advance() then moves the end. */
template <stuffing Rule, uint32_t RingWords>
DEVICE_FN void put(const bit_stream<Rule, RingWords> &stream, uint32_t offset, uint32_t bits) {
    or_bits(stream.ring, RingWords - 1, stream.added + offset, bits);
}

/* Stuffs the window in place. Gives the number of bits put in; `end` grows by those before it. */
template <stuffing Rule>
DEVICE_FN uint32_t stuff_window(uint32_t &word, uint32_t last, uint32_t &end) {
    const uint32_t lane = lane_index();
    /* Flat areas can give nothing but ones, where the loop would take 64 turns. */
    if (Rule == STUFF_MAGSGN && end >= WINDOW_BITS && !lanes_where(~word)) {
        word = last >> 24 == 0xFF ? 0xFF7FFF7FU : 0x7FFF7FFFU;
        end += 2 * WARP_SIZE;
        return 2 * WARP_SIZE;
    }
    uint32_t unchecked = ALL_LANES;
    for (uint32_t count = 0;; count++) {
        const uint32_t left = from_left(word), before = lane ? left : last;
        const uint32_t hits =
            stuffed_bytes(Rule, __funnelshift_l(before, word, 8), word) & unchecked;
        const uint32_t lanes = lanes_where(hits);
        if (!lanes)
            return count;
        const uint32_t first = trailing_zeros(lanes), top = from_lane(trailing_zeros(hits), first);
        const uint32_t bit = Rule == STUFF_HEADER ? top - 7 : top, below = (1U << bit) - 1;
        if (lane == first)
            word = (word & below) | (word & ~below) << 1;
        else if (lane > first)
            word = __funnelshift_l(before, word, 1);
        const uint32_t above_top = lane == first ? ~1U << top : 0;
        unchecked = lane > first ? ALL_LANES : above_top;
        end += 32 * first + bit < end;
    }
}

template <stuffing Rule, uint32_t RingWords>
DEVICE_FN void write_window(bit_stream<Rule, RingWords> &stream) {
    const uint32_t lane = lane_index(), at = stream.taken / 32 + lane;
    uint32_t word = __funnelshift_r(stream.ring[at % RingWords], stream.ring[(at + 1) % RingWords],
                                    stream.taken);
    uint32_t end = stream.added - stream.taken;
    const uint32_t stuffed = stuff_window<Rule>(word, stream.last, end);

    const uint32_t bytes = shift_up(min_u32(end, WINDOW_BITS), 3), index = stream.bytes / 4 + lane;
    if (4 * lane < bytes) {
        if (Rule == STUFF_VLC)
            *(stream.out - 1 - index) = swap_bytes(word);
        else
            stream.out[index] = Rule == STUFF_HEADER ? swap_bytes(__brev(word)) : word;
    }
    stream.last = from_lane(word, (bytes - 1) / 4) << 8 * (-bytes % 4);
    stream.last_bits = end < WINDOW_BITS ? end % 8 : 0;
    stream.bytes += bytes;
    stream.taken = end < WINDOW_BITS ? stream.added : stream.taken + WINDOW_BITS - stuffed;

    __syncwarp();
    if (at < stream.taken / 32)
        stream.ring[at % RingWords] = 0;
    __syncwarp();
}

/* The lanes' put() calls must be followed by a __syncwarp() before this. */
template <stuffing Rule, uint32_t RingWords>
DEVICE_FN void advance(bit_stream<Rule, RingWords> &stream, uint32_t length) {
    stream.added += length;
    while (stream.added - stream.taken >= WINDOW_BITS)
        write_window(stream);
}

/* Writes what is left. The last byte is padded with whatever was put past the end. */
template <stuffing Rule, uint32_t RingWords>
DEVICE_FN void close_stream(bit_stream<Rule, RingWords> &stream) {
    __syncwarp();
    while (stream.taken < stream.added)
        write_window(stream);
}

template <stuffing Rule, uint32_t RingWords>
DEVICE_FN bool ends_with_ff(const bit_stream<Rule, RingWords> &stream) {
    return stream.last >> 24 == 0xFF;
}
