/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quantising and the HT cleanup pass.
 *
 * In the code_* kernels a warp takes a block. In each turn a lane takes a pair of quads (4x2
 * samples), in raster order, and one scan places every lane's MagSgn bits, VLC bits and MEL
 * symbols. Shared memory holds struct cleanup_shared and the rings through which lanes see the
 * samples above them.
 *
 * In finish_blocks a thread takes a block and codes its MEL, which is serial but only a few percent
 * of the bits.
 */
#pragma once

#include "common/encode/math/trim.h"
#include "cuda/encode/kernels/packets.cuh"

/* A scan carries three counts. A turn has under 2^14 MagSgn bits and under 2^10 VLC bits. */
constexpr uint32_t VLC_SHIFT = 14, SYMBOL_SHIFT = 24;

/* Through a window, lanes see their neighbours' magnitudes. */
struct window {
    uint4 *line;
    uint32_t last_rho; /* The lane's second quad had this in the turn before. */
};

struct cleanup_state {
    bit_stream<STUFF_MAGSGN, MAGSGN_RING> magsgn;
    bit_stream<STUFF_VLC, VLC_RING> vlc;
    uint32_t *symbols, symbol_count;
    window coded, plain; /* Only QUANTISE_CHOSEN uses the second. */
    uint32_t worth;      /* And only it sums the lane's sample_worth(). */
    uint32_t line_mask;
    bool overflowed;   /* A magnitude had more bit-planes than its band. */
    uint32_t row_log2; /* Rows have 2^row_log2 pairs. Those past the block's edge are absent. */
};

struct position {
    uint32_t x, y;
};

DEVICE_FN position pair_position(const cleanup_state &state, uint32_t pair) {
    return {4 * (pair & ((1U << state.row_log2) - 1)), 2 * (pair >> state.row_log2)};
}

/* The samples are in coding order: down each column, from the left. */
struct pair_samples {
    coef at[8];
};

/* Zeros stand for samples outside the block. */
DEVICE_FN pair_samples load_pair(const coef *__restrict__ coefs, const block &b, position p) {
    const uint32_t index = b.samples + p.y * b.pitch + p.x;
    if (b.samples % 4 == 0 && p.x + 4 <= b.width && p.y + 2 <= b.height) {
        const int4 top = __ldg(reinterpret_cast<const int4 *>(coefs + index));
        const int4 bottom = __ldg(reinterpret_cast<const int4 *>(coefs + (index + b.pitch)));
        return {{top.x, bottom.x, top.y, bottom.y, top.z, bottom.z, top.w, bottom.w}};
    }
    pair_samples samples = {};
    if (p.y < b.height) {
#pragma unroll
        for (uint32_t n = 0; n < 8; n++) {
            if (p.x + n / 2 < b.width && p.y + n % 2 < b.height)
                samples.at[n] = __ldg(coefs + (index + n % 2 * b.pitch + n / 2));
        }
    }
    return samples;
}

/* Shows this pair's bottom samples to the row below, and gives the ORs of those above: over the
 * pair's left edge, its middle and its right edge. */
DEVICE_FN uint3 exchange_above(const cleanup_state &state, uint4 *line, uint32_t pair, position p,
                               const uint32_t (&q)[8]) {
    line[pair & state.line_mask] = {q[1], q[3], q[5], q[7]};
    __syncwarp();
    if (p.y == 0)
        return {0, 0, 0};
    const uint32_t row = 1U << state.row_log2, up = pair - row;
    const uint4 above = line[up & state.line_mask];
    const uint32_t left = p.x > 0 ? line[(up - 1) & state.line_mask].w : 0;
    const uint32_t right = p.x + 4 < 4 * row ? line[(up + 1) & state.line_mask].x : 0;
    return {left | above.x, above.y | above.z, above.w | right};
}

/* Gives rho of the quad to the left of the lane's pair. Lane 0's was lane 31's in the turn before.
 */
DEVICE_FN uint32_t exchange_left(uint32_t &last_rho, position p, uint32_t rho) {
    const uint32_t lane = lane_index();
    const uint32_t left = from_lane(lane == WARP_SIZE - 1 ? last_rho : rho, (lane - 1) % WARP_SIZE);
    last_rho = rho;
    return p.x > 0 ? left : 0;
}

/* Puts a pair's MagSgn bits, `Group` samples at a time; a group has at most 32 bits. A funnel shift
 * pushes a sample's low bits in at the top, so none needs masking. */
template <int Group>
DEVICE_FN void put_magsgn(const cleanup_state &state, uint32_t offset, const uint32_t (&values)[8],
                          const uint32_t (&lengths)[2]) {
#pragma unroll
    for (int first = 0; first < 8; first += Group) {
        const uint32_t group = lengths[first / 4] >> 8 * (first % 4);
        uint32_t bits = 0;
#pragma unroll
        for (int n = 0; n < Group; n++)
            bits = __funnelshift_r(bits, values[first + n], group >> 8 * n);
        const uint32_t length = sum_bytes(group << 8 * (4 - Group));
        put(state.magsgn, offset, __funnelshift_rc(bits, 0, 32 - length));
        offset += length;
    }
}

/* Gives 0 for a sample outside the block, where x or y may have wrapped below 0. */
DEVICE_FN float error_at(const frame_args &args, const block &b, quantiser steps, uint32_t x,
                         uint32_t y) {
    const bool inside = x < b.width && y < b.height;
    return plain_error(inside ? __ldg(args.work.coefs + (b.samples + y * b.pitch + x)) : 0,
                       steps.reciprocal, steps.threshold);
}

/* Gives the pair's values to choose by. The neighbours that it loads are in the cache, for other
 * lanes have just loaded them too. */
DEVICE_FN void find_values(const frame_args &args, const block &b, quantiser steps, position p,
                           const pair_samples &samples, float (&values)[8]) {
    const overlap shares = overlap_of(&args.plan, &b);
    float errors[4][6] = {}; /* These are the pair's, with a margin of one. */
#pragma unroll
    for (int n = 0; n < 8; n++)
        errors[1 + n % 2][1 + n / 2] =
            plain_error(samples.at[n], steps.reciprocal, steps.threshold);
#pragma unroll
    for (int row = 0; row < 2; row++) {
        errors[1 + row][0] = error_at(args, b, steps, p.x - 1, p.y + row);
        errors[1 + row][5] = error_at(args, b, steps, p.x + 4, p.y + row);
    }
#pragma unroll
    for (int column = 0; column < 4; column++) {
        errors[0][1 + column] = error_at(args, b, steps, p.x + column, p.y - 1);
        errors[3][1 + column] = error_at(args, b, steps, p.x + column, p.y + 2);
    }
#pragma unroll
    for (int n = 0; n < 8; n++) {
        const int y = 1 + n % 2, x = 1 + n / 2;
        values[n] =
            value_to_choose(samples.at[n], steps, shares, errors[y][x - 1] + errors[y][x + 1],
                            errors[y - 1][x] + errors[y + 1][x]);
    }
}

/* Replaces a pair's plain magnitudes with the chosen ones. */
DEVICE_FN void choose_pair(const frame_args &args, cleanup_state &state, const block &b,
                           quantiser steps, uint32_t pair, const pair_samples &samples,
                           uint32_t (&q)[8]) {
    const position p = pair_position(state, pair);
    const uint32_t rho0 = quad_rho(q[0], q[1], q[2], q[3]);
    const uint3 above = exchange_above(state, state.plain.line, pair, p, q);
    const uint32_t left_rho =
        exchange_left(state.plain.last_rho, p, quad_rho(q[4], q[5], q[6], q[7]));
    float values[8], largest = 0;
    find_values(args, b, steps, p, samples, values);
#pragma unroll
    for (int n = 0; n < 8; n++) {
        largest = fmaxf(largest, values[n]);
        q[n] = 0;
    }
    if (largest < NEARER_TO_ONE)
        return;
    const vlc_tables *tables = args.plan.vlc;
    choose_quad(tables, p.y == 0, {left_rho, above.x, above.y}, steps.price, values, q);
    choose_quad(tables, p.y == 0, {rho0, above.y, above.z}, steps.price, values + 4, q + 4);
#pragma unroll
    for (int n = 0; n < 8; n++)
        state.worth += sample_worth(values[n], q[n]);
}

template <quantise_mode Mode>
DEVICE_FN void quantise_pair(quantiser steps, const pair_samples &samples, uint32_t (&q)[8]) {
#pragma unroll
    for (int n = 0; n < 8; n++)
        q[n] = quantise_by(Mode, steps, samples.at[n]);
}

template <quantise_mode Mode>
DEVICE_FN void code_turn(const frame_args &args, cleanup_state &state, const block &b,
                         quantiser steps, uint32_t pair, const pair_samples &samples) {
    const vlc_tables *tables = args.plan.vlc;
    const position p = pair_position(state, pair);
    uint32_t q[8];
    if (Mode == QUANTISE_TRIMMED && steps.widening == 0)
        quantise_pair<QUANTISE_UNTRIMMED>(steps, samples, q);
    else
        quantise_pair<Mode>(steps, samples, q);
    if (Mode == QUANTISE_CHOSEN)
        choose_pair(args, state, b, steps, pair, samples, q);
    const bool first_row = p.y == 0;
    const bool has_first = p.y < b.height && p.x < b.width,
               has_second = has_first && p.x + 2 < b.width;
    const uint32_t rho0 = quad_rho(q[0], q[1], q[2], q[3]), rho1 = quad_rho(q[4], q[5], q[6], q[7]);
    const uint3 above = exchange_above(state, state.coded.line, pair, p, q);
    const uint32_t left_rho = exchange_left(state.coded.last_rho, p, rho1);

    if (lanes_where((q[0] | q[1] | q[2] | q[3] | q[4] | q[5] | q[6] | q[7]) >> steps.bit_planes)) {
        state.overflowed = true;
        return;
    }

    /* Where all is zero, each quad is just a zero MEL symbol. */
    if (!lanes_where(rho0 | rho1 | left_rho | above.x | above.y | above.z)) {
        state.symbol_count += __popc(lanes_where(has_first)) + __popc(lanes_where(has_second));
        __syncwarp();
        return;
    }

    quad quad0 =
        quad_analyse(first_row, {left_rho, above.x, above.y}, rho0, q[0], q[1], q[2], q[3]);
    quad quad1 = quad_analyse(first_row, {rho0, above.y, above.z}, rho1, q[4], q[5], q[6], q[7]);
    quad0 = has_first ? quad0 : quad_absent();
    quad1 = has_second ? quad1 : quad_absent();
    const uint32_t entry0 = __ldg(&tables->quad[quad0.index]),
                   entry1 = __ldg(&tables->quad[quad1.index]);
    const code vlc =
        pair_vlc(entry0, entry1, __ldg(&tables->pair[pair_index(first_row, quad0.u, quad1.u)]));
    const code symbols = pair_symbols(first_row, quad0, quad1);
    const uint32_t lengths[2] = {magsgn_lengths(quad0, entry0), magsgn_lengths(quad1, entry1)};
    const uint32_t length0 = sum_bytes(lengths[0]), length1 = sum_bytes(lengths[1]);

    const scan places =
        warp_scan(length0 + length1 + (vlc.length << VLC_SHIFT) + (symbols.length << SYMBOL_SHIFT));
    const uint32_t magsgn_mask = (1U << VLC_SHIFT) - 1,
                   vlc_mask = (1U << (SYMBOL_SHIFT - VLC_SHIFT)) - 1;
    uint32_t values[8];
#pragma unroll
    for (int n = 0; n < 8; n++)
        values[n] = magsgn_value(q[n], samples.at[n]);
    if (!lanes_where(max_u32(length0, length1) > 32))
        put_magsgn<4>(state, places.before & magsgn_mask, values, lengths);
    else if (!lanes_where(max_u32(quad0.bound, quad1.bound) > 16))
        put_magsgn<2>(state, places.before & magsgn_mask, values, lengths);
    else
        put_magsgn<1>(state, places.before & magsgn_mask, values, lengths);
    put(state.vlc, places.before >> VLC_SHIFT & vlc_mask, vlc.bits);
    or_bits(state.symbols, ALL_LANES, state.symbol_count + (places.before >> SYMBOL_SHIFT),
            symbols.bits);

    __syncwarp();
    advance(state.magsgn, places.total & magsgn_mask);
    advance(state.vlc, places.total >> VLC_SHIFT & vlc_mask);
    state.symbol_count += places.total >> SYMBOL_SHIFT;
}

DEVICE_FN cleanup_state open_cleanup(const frame_args &args, const block &b, uint8_t *slot) {
    auto *shared = reinterpret_cast<cleanup_shared *>(warp_shared(args.shared_per_warp));
    for (uint32_t i = lane_index(); i < MAX_SYMBOL_WORDS; i += WARP_SIZE)
        shared->symbols[i] = 0;
    auto *lines = reinterpret_cast<uint4 *>(shared + 1);
    const uint32_t line_size = line_ring_size(args.plan.block_width);
    cleanup_state state = {
        open_stream<STUFF_MAGSGN, MAGSGN_RING>(shared->magsgn, slot + head_offset(&b)),
        open_stream<STUFF_VLC, VLC_RING>(shared->vlc, slot + b.slot_size),
        shared->symbols,
        0,
        {lines, 0},
        {lines + line_size, 0},
        0,
        line_size - 1,
        false,
        bit_length(shift_up(b.width, 2) - 1)};
    if (lane_index() == 0)
        put(state.vlc, 0, (1U << VLC_RESERVED_BITS) - 1);
    state.vlc.added = VLC_RESERVED_BITS;
    return state;
}

DEVICE_FN coded_block close_cleanup(cleanup_state &state, uint8_t *slot) {
    if (state.overflowed || state.vlc.added == VLC_RESERVED_BITS)
        return empty_block();
    if (lane_index() == 0)
        put(state.magsgn, 0, 0xFF);
    close_stream(state.magsgn);
    close_stream(state.vlc);
    for (uint32_t i = lane_index(); i < shift_up(state.symbol_count, 5); i += WARP_SIZE)
        reinterpret_cast<uint32_t *>(slot)[i] = state.symbols[i];
    /* A decoder reads 0xFF past the end of MagSgn, so a last 0xFF is left out. */
    return {static_cast<uint16_t>(state.magsgn.bytes - ends_with_ff(state.magsgn)),
            static_cast<uint16_t>(state.vlc.bytes),
            static_cast<uint16_t>(state.symbol_count),
            static_cast<uint16_t>(state.vlc.last_bits),
            0,
            0,
            0,
            0};
}

template <quantise_mode Mode>
DEVICE_FN void code_turns(const frame_args &args, cleanup_state &state, const block &b,
                          quantiser steps) {
    const uint32_t pairs = shift_up(b.height, 1) << state.row_log2;
    pair_samples next = load_pair(args.work.coefs, b, pair_position(state, lane_index()));
    for (uint32_t first = 0; first < pairs && !state.overflowed; first += WARP_SIZE) {
        const uint32_t pair = first + lane_index();
        const pair_samples samples = next;
        next = load_pair(args.work.coefs, b, pair_position(state, pair + WARP_SIZE));
        code_turn<Mode>(args, state, b, steps, pair, samples);
    }
}

/* Codes the warp's block. For rate control's later rounds it also clears the tag trees, which have
 * fewer nodes than the kernel has threads. */
template <quantise_mode Mode>
DEVICE_FN void code_block(const frame_args &args) {
    const uint32_t index = warp_index(args);
    const frame_params *params = args.work.params;
    if (index >= args.warps || params->round.settled)
        return;
    if (Mode == QUANTISE_CHOSEN && thread_index(args) < args.plan.node_count)
        args.work.nodes[thread_index(args)] = EMPTY_NODE;
    if (!block_is_due(&params->round, index))
        return;
    const block b = args.plan.blocks[index];
    const quantiser steps = block_quantiser(&args.plan, params, &b, index);
    uint8_t *slot = slot_at(&args.work, b.slot);
    cleanup_state state = open_cleanup(args, b, slot);
    if (Mode == QUANTISE_CHOSEN && steps.price == 0)
        code_turns<QUANTISE_TRIMMED>(args, state, b, steps);
    else
        code_turns<Mode>(args, state, b, steps);
    coded_block coded = close_cleanup(state, slot);
    if (Mode == QUANTISE_CHOSEN &&
        !block_is_worth_its_bytes(steps, warp_scan(state.worth).total, segment_size(coded)))
        coded = empty_block();
    if (lane_index() == 0)
        args.work.blocks[index] = coded;
    if (lane_index() == 0 && state.overflowed)
        params->outcome->bad_block = index + 1;
}

KERNEL(code_integers) {
    code_block<QUANTISE_INTEGERS>(args);
}

KERNEL(code_floats) {
    code_block<QUANTISE_PLAIN>(args);
}

/* This is for the first round of effort=fast, which has no trim. */
KERNEL(code_capped) {
    code_block<QUANTISE_UNTRIMMED>(args);
}

/* This is for any round that may have a trim or a price. */
BOUNDED_KERNEL(code_best, CHOOSING_CTAS) {
    code_block<QUANTISE_CHOSEN>(args);
}

/* This also enters each block that is not empty in its tag trees. Shared memory holds MEL's tables,
 * because each look-up waits for the one before. */
KERNEL(finish_blocks) {
    const uint32_t index = thread_index(args);
    if (args.work.params->round.settled)
        return;
    auto *tables = reinterpret_cast<mel_tables *>(warp_shared(args.shared_per_warp));
#pragma unroll
    for (uint32_t at = lane_index() * CHUNK; at < sizeof *tables; at += WARP_SIZE * CHUNK)
        copy_async(reinterpret_cast<uint8_t *>(tables) + at,
                   reinterpret_cast<const uint8_t *>(&args.plan.vlc->mel) + at);
    commit_copies();
    const bool empty = index >= args.plan.block_count || !args.work.blocks[index].tail;
    await_copies<0>();
    __syncwarp();
    if (empty)
        return;
    const block b = args.plan.blocks[index];
    enter_in_trees(args, b, index);
    if (args.work.blocks[index].symbols)
        args.work.blocks[index] =
            finish_segment(tables, &b, slot_at(&args.work, b.slot), args.work.blocks[index]);
}
