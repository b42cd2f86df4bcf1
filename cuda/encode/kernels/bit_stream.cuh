/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stuffed byte stream that a whole warp writes.
 *
 * Lanes OR their bits, lowest first and unstuffed, into shared memory at places found by a scan.
 * The warp takes them out a window of 32 words at a time: it finds the first byte that must
 * hold only seven bits, shifts the rest of the window along, and looks again.
 */
#pragma once

#include "common/codec/stuffing.h"
#include "cuda/encode/kernels/frame_args.cuh"

constexpr uint32_t WINDOW_BITS = 32 * WARP_SIZE;

/* All lanes hold the same values. */
template <stuffing Rule>
struct bit_stream {
    uint32_t *words;    /* STREAM_WORDS() sizes them. They are zeros from `added` on. */
    uint32_t *out;      /* For STUFF_VLC this is the end, from which it grows backward. */
    uint32_t added;     /* So many unstuffed bits are in `words`. */
    uint32_t bytes;     /* So many are written to `out`. */
    uint32_t last;      /* The top byte holds the last that was written. */
    uint32_t last_bits; /* So many bits of that byte are used; 0 means all. */
};

/* The warp clears whole chunks of shared memory. */
DEVICE_FN void clear_shared(void *first, uint32_t bytes) {
#pragma unroll 1
    for (uint32_t i = lane_index(); i * CHUNK < bytes; i += WARP_SIZE)
        static_cast<uint4 *>(first)[i] = {0, 0, 0, 0};
    __syncwarp();
}

/* The words must have been cleared. */
template <stuffing Rule>
DEVICE_FN bit_stream<Rule> open_stream(uint32_t *words, uint8_t *out) {
    return {words, held(reinterpret_cast<uint32_t *>(out)), 0, 0, 0, 0};
}

/* ORs `bits` into `words` from bit `at` on. Lanes with no bits would queue for one word, so each
 * goes to its own. */
DEVICE_FN void or_bits(uint32_t *words, uint32_t at, uint32_t bits) {
    uint32_t *word = words + (bits ? at / 32 : lane_index());
    atomicOr(word, __funnelshift_l(0, bits, at));
    atomicOr(word + 1, __funnelshift_l(bits, 0, at));
}

/* Places a lane's bits `offset` past the stream's end. The caller then moves the end. */
template <stuffing Rule>
DEVICE_FN void put(const bit_stream<Rule> &stream, uint32_t offset, uint32_t bits) {
    or_bits(stream.words, stream.added + offset, bits);
}

/* Stuffs a window in place, and gives the number of bits put in. Those from bit `end` on are not
 * counted, unless the window is whole. */
template <stuffing Rule, bool Whole>
DEVICE_FN uint32_t stuff_window(uint32_t &word, uint32_t last, uint32_t end) {
    const uint32_t lane = lane_index();
    /* Flat areas can give nothing but ones, where the loop would take 64 turns. */
    if (Rule == STUFF_MAGSGN && Whole && !lanes_where(~word)) {
        word = last >> 24 == 0xFF ? 0xFF7FFF7FU : 0x7FFF7FFFU;
        return 2 * WARP_SIZE;
    }
    uint32_t unchecked = ALL_LANES, count = 0;
    for (;;) {
        const uint32_t left = from_left(word), before = lane ? left : last;
        const uint32_t hits =
            stuffed_bytes(Rule, __funnelshift_l(before, word, 8), word) & unchecked;
        const uint32_t lanes = lanes_where(hits);
        if (!lanes)
            return count;
        /* A zero goes in at the first hit. Adding the bits from there on to themselves moves them
         * up. */
        const bool later = lanes & lanes_before();
        const uint32_t top = hits & -hits, moved = -(Rule == STUFF_HEADER ? top >> 7 : top);
        word = later ? __funnelshift_l(before, word, 1) : word + (word & moved);
        unchecked = later ? ALL_LANES : -(top << 1);
        count +=
            Whole || lanes_where(hits && !later && 32 * lane + trailing_zeros(moved) < end + count);
    }
}

/* Gives the lane's word of the window that starts at bit `taken`. */
DEVICE_FN uint32_t word_of_window(const uint32_t *words, uint32_t taken) {
    const uint32_t *word = words + (taken / 32 + lane_index());
    return __funnelshift_r(word[0], word[1], taken);
}

template <stuffing Rule>
DEVICE_FN void write_word(const bit_stream<Rule> &stream, uint32_t word) {
    const uint32_t index = stream.bytes / 4 + lane_index();
    if (Rule == STUFF_VLC)
        *(stream.out - 1 - index) = swap_bytes(word);
    else
        stream.out[index] = Rule == STUFF_HEADER ? swap_bytes(__brev(word)) : word;
}

/* Writes all whole windows, and gives the number of unstuffed bits that they took. */
template <stuffing Rule>
DEVICE_FN uint32_t write_whole_windows(bit_stream<Rule> &stream) {
    __syncwarp();
    uint32_t taken = 0;
#pragma unroll 1
    while (stream.added - taken >= WINDOW_BITS) {
        uint32_t word = word_of_window(stream.words, taken);
        taken += WINDOW_BITS - stuff_window<Rule, true>(word, stream.last, WINDOW_BITS);
        write_word(stream, word);
        stream.last = from_lane(word, WARP_SIZE - 1);
        stream.bytes += WINDOW_BITS / 8;
    }
    return taken;
}

/* A stream that is crowded must be drained before more is put in. */
template <stuffing Rule>
DEVICE_FN bool is_crowded(const bit_stream<Rule> &stream) {
    return stream.added >= 32 * WORDS_HELD;
}

/* Writes all whole windows, and moves the rest to the front. */
template <stuffing Rule>
DEVICE_FN void drain(bit_stream<Rule> &stream) {
    const uint32_t taken = write_whole_windows(stream);
    const uint32_t rest = word_of_window(stream.words, taken);
    __syncwarp();
    clear_shared(stream.words, shift_up(stream.added, 3));
    stream.words[lane_index()] = rest;
    stream.added -= taken;
    __syncwarp();
}

/* Writes what is left. The last byte is padded with whatever was put past the end. */
template <stuffing Rule>
DEVICE_FN void close_stream(bit_stream<Rule> &stream) {
    /* Stuffing may push the last bits out of their window, and into one more. */
#pragma unroll 1
    for (uint32_t taken = write_whole_windows(stream); taken < stream.added;) {
        uint32_t word = word_of_window(stream.words, taken);
        const uint32_t left = stream.added - taken;
        const uint32_t stuffed = stuff_window<Rule, false>(word, stream.last, left);
        const uint32_t bits = min_u32(left + stuffed, WINDOW_BITS), bytes = shift_up(bits, 3);
        if (4 * lane_index() < bytes)
            write_word(stream, word);
        stream.last = from_lane(word, (bytes - 1) / 4) << 8 * (-bytes % 4);
        stream.last_bits = bits % 8;
        stream.bytes += bytes;
        taken += bits - stuffed;
    }
}

template <stuffing Rule>
DEVICE_FN bool ends_with_ff(const bit_stream<Rule> &stream) {
    return stream.last >> 24 == 0xFF;
}
