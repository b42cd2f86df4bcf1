/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quantising and the HT cleanup pass.
 *
 * In the code_* kernels a warp takes a block. In each turn a lane takes a pair of quads, and one
 * scan places every lane's MagSgn bits, VLC bits and MEL
 * symbols. Shared memory holds struct cleanup_shared and the rings through which lanes see the
 * samples above them.
 *
 * In finish_blocks a thread takes a block and codes its MEL, which is serial but only a few percent
 * of the bits.
 */
#pragma once

#include "common/encode/math/trim.h"
#include "cuda/encode/kernels/block_reader.cuh"
#include "cuda/encode/kernels/packets.cuh"

/* A scan carries three counts: pair_counts()'s two, and over them the MagSgn bits. A turn has under
 * 2^10 VLC bits, 2^8 MEL symbols and 2^14 MagSgn bits. */
constexpr uint32_t SYMBOL_SHIFT = ENTRY_SENDS_SHIFT, MAGSGN_SHIFT = SYMBOL_SHIFT + 8;

/* Through a window, lanes see their neighbours' magnitudes. */
struct window {
    uint4 *line;       /* It starts as zeros, which are what lies above the block. */
    uint32_t last_rho; /* The lane's second quad had this in the turn before. */
};

struct cleanup_state {
    bit_stream<STUFF_MAGSGN> magsgn;
    bit_stream<STUFF_VLC> vlc;
    uint32_t *symbols, symbol_count;
    window coded, plain; /* Only QUANTISE_CHOSEN uses the second. */
    uint32_t worth;      /* And only it sums the lane's sample_worth(). */
    uint32_t line_mask;
    uint32_t seen; /* This ORs all the lane's quantised samples. */
};

/* This is where a lane is in the present turn. */
struct pair_place {
    position p;
    uint32_t pair, pairs_in_row;
    bool has_first, has_second; /* Its quads may lie outside the block. */
};

/* Shows this pair's bottom samples to the row below, and gives the ORs of those above: over the
 * pair's left edge, its middle and its right edge. */
DEVICE_FN uint3 exchange_above(const cleanup_state &state, uint4 *line, const pair_place &at,
                               const uint32_t (&q)[8]) {
    line[at.pair & state.line_mask] = {q[1], q[3], q[5], q[7]};
    __syncwarp();
    const uint32_t up = at.pair - at.pairs_in_row;
    const uint4 above = line[up & state.line_mask];
    const uint32_t left = line[(up - 1) & state.line_mask].w,
                   right = line[(up + 1) & state.line_mask].x;
    return {above.x | (at.p.x > 0 ? left : 0), above.y | above.z,
            above.w | (at.p.x + 4 < 4 * at.pairs_in_row ? right : 0)};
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

/* Gives the pair's values to choose by. The neighbours that it loads are in the cache, for other
 * lanes have just loaded them too. */
template <bool Narrow>
DEVICE_FN void find_values(const block_reader<Narrow> &reader, quantiser steps, overlap shares,
                           position p, const stored_pair<Narrow> &pair, float (&values)[8]) {
    const auto error_at = [&](uint32_t x, uint32_t y) {
        return plain_error(float_in_block(reader, x, y), steps.reciprocal, steps.threshold);
    };
    float errors[4][6] = {}; /* These are the pair's, with a margin of one. */
#pragma unroll
    for (int n = 0; n < 8; n++)
        errors[1 + n % 2][1 + n / 2] =
            plain_error(float_in_pair(reader, p, pair, n), steps.reciprocal, steps.threshold);
#pragma unroll
    for (int row = 0; row < 2; row++) {
        errors[1 + row][0] = error_at(p.x - 1, p.y + row);
        errors[1 + row][5] = error_at(p.x + 4, p.y + row);
    }
#pragma unroll
    for (int column = 0; column < 4; column++) {
        errors[0][1 + column] = error_at(p.x + column, p.y - 1);
        errors[3][1 + column] = error_at(p.x + column, p.y + 2);
    }
#pragma unroll
    for (int n = 0; n < 8; n++) {
        const int y = 1 + n % 2, x = 1 + n / 2;
        values[n] = value_to_choose(float_in_pair(reader, p, pair, n), steps, shares,
                                    errors[y][x - 1] + errors[y][x + 1],
                                    errors[y - 1][x] + errors[y + 1][x]);
    }
}

/* Replaces a pair's plain magnitudes with the chosen ones. */
DEVICE_FN void choose_pair(const vlc_tables *tables, cleanup_state &state, quantiser steps,
                           const pair_place &at, const float (&values)[8], uint32_t (&q)[8]) {
    const uint32_t rho0 = quad_rho(q[0], q[1], q[2], q[3]);
    const uint3 above = exchange_above(state, state.plain.line, at, q);
    const uint32_t left_rho =
        exchange_left(state.plain.last_rho, at.p, quad_rho(q[4], q[5], q[6], q[7]));
    float largest = 0;
#pragma unroll
    for (int n = 0; n < 8; n++) {
        largest = fmaxf(largest, values[n]);
        q[n] = 0;
    }
    if (largest < NEARER_TO_ONE)
        return;
    choose_quad(tables, at.p.y == 0, {left_rho, above.x, above.y}, steps.price, values, q);
    choose_quad(tables, at.p.y == 0, {rho0, above.y, above.z}, steps.price, values + 4, q + 4);
#pragma unroll
    for (int n = 0; n < 8; n++)
        state.worth += sample_worth(values[n], q[n]);
}

template <quantise_mode Mode, bool Narrow>
DEVICE_FN void quantise_pair(quantiser steps, const stored_pair<Narrow> &pair, uint32_t (&q)[8]) {
#pragma unroll
    for (int n = 0; n < 8; n++)
        q[n] = quantise_by(Mode, steps, size_at<Mode>(pair, n));
}

/* Where all is zero, each quad is just a zero MEL symbol. */
DEVICE_FN void code_empty_turn(cleanup_state &state, const pair_place &at) {
    state.symbol_count += __popc(lanes_where(at.has_first)) + __popc(lanes_where(at.has_second));
}

template <bool Narrow>
DEVICE_FN void code_turn(const vlc_tables *tables, cleanup_state &state, const pair_place &at,
                         const stored_pair<Narrow> &pair, const uint32_t (&q)[8]) {
    const uint32_t rho0 = quad_rho(q[0], q[1], q[2], q[3]), rho1 = quad_rho(q[4], q[5], q[6], q[7]);
    const uint3 above = exchange_above(state, state.coded.line, at, q);
    const uint32_t left_rho = exchange_left(state.coded.last_rho, at.p, rho1);
    if (!lanes_where(rho0 | rho1 | left_rho | above.x | above.y | above.z)) {
        code_empty_turn(state, at);
        return;
    }
    state.seen |= q[0] | q[1] | q[2] | q[3] | q[4] | q[5] | q[6] | q[7];

    const bool first_row = at.p.y == 0;
    const quad quad0 =
        quad_analyse(first_row, {left_rho, above.x, above.y}, rho0, q[0], q[1], q[2], q[3]);
    const quad quad1 =
        quad_analyse(first_row, {rho0, above.y, above.z}, rho1, q[4], q[5], q[6], q[7]);
    const pair_entries entries = {at.has_first ? __ldg(&tables->quad[quad0.index]) : 0,
                                  at.has_second ? __ldg(&tables->quad[quad1.index]) : 0,
                                  __ldg(&tables->pair[pair_index(first_row, quad0.u, quad1.u)])};
    const uint32_t lengths[2] = {magsgn_lengths(rho0, quad0.bound, entries.first),
                                 magsgn_lengths(rho1, quad1.bound, entries.second)};
    const uint32_t length0 = sum_bytes(lengths[0]), length1 = sum_bytes(lengths[1]);
    const scan places = warp_scan(pair_counts(entries) + ((length0 + length1) << MAGSGN_SHIFT));

    uint32_t values[8];
#pragma unroll
    for (int n = 0; n < 8; n++)
        values[n] = magsgn_value(q[n], sign_at(pair, n));
    if (!lanes_where(max_u32(length0, length1) > 32))
        put_magsgn<4>(state, places.before >> MAGSGN_SHIFT, values, lengths);
    else if (Narrow || !lanes_where(max_u32(quad0.bound, quad1.bound) > 16))
        put_magsgn<2>(state, places.before >> MAGSGN_SHIFT, values, lengths);
    else
        put_magsgn<1>(state, places.before >> MAGSGN_SHIFT, values, lengths);
    put(state.vlc, places.before % (1U << SYMBOL_SHIFT), pair_vlc(entries).bits);
    or_bits(state.symbols, state.symbol_count + (places.before >> SYMBOL_SHIFT & 0xFF),
            pair_symbols(entries).bits);

    state.magsgn.added += places.total >> MAGSGN_SHIFT;
    state.vlc.added += places.total % (1U << SYMBOL_SHIFT);
    state.symbol_count += places.total >> SYMBOL_SHIFT & 0xFF;
}

/* Tells whether a magnitude has had more bit-planes than its band, and so than its slot has room
 * for. */
DEVICE_FN bool has_overflowed(const cleanup_state &state, quantiser steps) {
    return lanes_where(state.seen >> steps.bit_planes);
}

/* Most turns of the finest bands are empty, and narrow ones can tell before they quantise. A turn
 * has nothing to code if it is empty, and so were as many before it as it could see. */
template <quantise_mode Mode, bool Narrow>
DEVICE_FN void code_turns(const frame_args &args, cleanup_state &state, const block &b,
                          quantiser steps) {
    const auto reader = open_block<Narrow>(args.work, b);
    const uint32_t pairs_in_row = 1U << (reader.width_log2 - 2),
                   least = least_significant<Mode>(steps);
    const uint32_t end = shift_up(b.height, 1) * pairs_in_row,
                   sight = pairs_in_row + (pairs_in_row > WARP_SIZE ? WARP_SIZE : 0);
    uint32_t clear_from = 0; /* From this pair on, nothing significant is in sight. */
    position p = step_on(reader, {0, 0}, lane_index());
    stored_pair<Narrow> next = load_pair(reader, p);
    for (uint32_t first = 0; first < end; first += WARP_SIZE) {
        const pair_place at = {p, first + lane_index(), pairs_in_row,
                               p.y < b.height && p.x < b.width,
                               p.y < b.height && p.x + 2 < b.width};
        const stored_pair<Narrow> pair = next;
        p = step_on(reader, p, WARP_SIZE);
        next = load_pair(reader, p);
        __syncwarp(); /* All lanes are done with the rings. */
        if constexpr (Narrow && Mode != QUANTISE_CHOSEN) {
            if (lanes_where(any_reaches(pair, least)))
                clear_from = first + WARP_SIZE + sight;
            if (first >= clear_from) {
                state.coded.line[at.pair & state.line_mask] = {0, 0, 0, 0};
                code_empty_turn(state, at);
                continue;
            }
        }
        if (is_crowded(state.magsgn) || is_crowded(state.vlc)) {
            if (has_overflowed(state, steps))
                return;
            drain(state.magsgn);
            drain(state.vlc);
        }

        uint32_t q[8];
        if (Mode == QUANTISE_TRIMMED && steps.widening == 0)
            quantise_pair<QUANTISE_UNTRIMMED>(steps, pair, q);
        else
            quantise_pair<Mode>(steps, pair, q);
        if (Mode == QUANTISE_CHOSEN) {
            float values[8];
            find_values(reader, steps, overlap_of(&args.plan, &b), at.p, pair, values);
            choose_pair(args.plan.vlc, state, steps, at, values, q);
        }
        code_turn(args.plan.vlc, state, at, pair, q);
    }
}

/* Narrow coefficients at a fixed step are quantised already. */
template <quantise_mode Mode>
DEVICE_FN void code_stored_turns(const frame_args &args, cleanup_state &state, const block &b,
                                 quantiser steps) {
    if (is_narrow(&args.plan, args.work.params, b.step))
        code_turns<Mode == QUANTISE_PLAIN ? QUANTISE_INTEGERS : Mode, true>(args, state, b, steps);
    else
        code_turns<Mode, false>(args, state, b, steps);
}

DEVICE_FN cleanup_state open_cleanup(const frame_args &args, const block &b, uint8_t *slot) {
    auto *shared = reinterpret_cast<cleanup_shared *>(warp_shared(args.shared_per_warp));
    clear_shared(shared, args.shared_per_warp);
    auto *lines = reinterpret_cast<uint4 *>(shared + 1);
    const uint32_t line_size = line_ring_size(args.plan.block_width);
    cleanup_state state = {open_stream<STUFF_MAGSGN>(shared->magsgn, slot + head_offset(&b)),
                           open_stream<STUFF_VLC>(shared->vlc, slot + b.slot_size),
                           shared->symbols,
                           0,
                           {lines, 0},
                           {lines + line_size, 0},
                           0,
                           line_size - 1,
                           0};
    if (lane_index() == 0)
        shared->vlc[0] = (1U << VLC_RESERVED_BITS) - 1;
    state.vlc.added = VLC_RESERVED_BITS;
    return state;
}

DEVICE_FN coded_block close_cleanup(cleanup_state &state, uint8_t *slot) {
    put(state.magsgn, 0, lane_index() ? 0 : 0xFF);
    close_stream(state.magsgn);
    close_stream(state.vlc);
#pragma unroll 1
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
    if (Mode == QUANTISE_CHOSEN && !block_is_due(&params->round, index))
        return;
    const block b = args.plan.blocks[index];
    const quantiser steps = Mode <= QUANTISE_PLAIN ? plain_quantiser(params, &b)
                                                   : block_quantiser(&args.plan, params, &b, index);
    uint8_t *slot = slot_at(&args.work, b.slot);
    cleanup_state state = open_cleanup(args, b, slot);
    if (Mode == QUANTISE_CHOSEN && steps.price == 0)
        code_stored_turns<QUANTISE_TRIMMED>(args, state, b, steps);
    else
        code_stored_turns<Mode>(args, state, b, steps);

    const bool overflowed = has_overflowed(state, steps);
    coded_block coded =
        !overflowed && lanes_where(state.seen) ? close_cleanup(state, slot) : empty_block();
    if (Mode == QUANTISE_CHOSEN &&
        !block_is_worth_its_bytes(steps, warp_scan(state.worth).total, segment_size(coded)))
        coded = empty_block();
    if (lane_index() == 0)
        args.work.blocks[index] = coded;
    if (lane_index() == 0 && overflowed)
        params->outcome->bad_block = index + 1;
}

BOUNDED_KERNEL(code_integers, CODING_CTAS) {
    code_block<QUANTISE_INTEGERS>(args);
}

BOUNDED_KERNEL(code_floats, CODING_CTAS) {
    code_block<QUANTISE_PLAIN>(args);
}

/* This is for the first round of effort=fast, which has no trim. */
BOUNDED_KERNEL(code_capped, CODING_CTAS) {
    code_block<QUANTISE_UNTRIMMED>(args);
}

/* This is for any round that may have a trim or a price. */
BOUNDED_KERNEL(code_best, CODING_CTAS) {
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
