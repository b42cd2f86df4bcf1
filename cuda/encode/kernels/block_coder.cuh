/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quantising and the HT cleanup pass.
 *
 * In the code_* kernels a warp takes a block, and lists its active pairs of quads. In each turn a
 * lane then takes one of those, and one scan places every lane's MagSgn bits, VLC bits and MEL
 * symbols. Shared memory holds struct cleanup_shared, and the traces by which pairs see each other.
 *
 * In finish_blocks a thread takes a block and codes its MEL, which is serial but only a few percent
 * of the bits.
 */
#pragma once

#include "common/encode/math/trim.h"
#include "cuda/encode/kernels/active_pairs.cuh"
#include "cuda/encode/kernels/packets.cuh"

/* A scan carries three counts: pair_counts()'s two, and over them the MagSgn bits. A turn has under
 * 2^10 VLC bits, 2^8 MEL symbols and 2^14 MagSgn bits. */
constexpr uint32_t SYMBOL_SHIFT = ENTRY_SENDS_SHIFT, MAGSGN_SHIFT = SYMBOL_SHIFT + 8;

struct cleanup_state {
    bit_stream<STUFF_MAGSGN> magsgn;
    bit_stream<STUFF_VLC> vlc;
    uint32_t *symbols;
    uint32_t unsent; /* The pairs so far have so many fewer MEL symbols than quads. It may wrap. */
    pair_trace *coded, *plain; /* Only QUANTISE_CHOSEN uses the second table. */
    uint32_t worth;            /* And only it sums the lane's sample_worth(). */
    uint32_t seen;             /* This ORs all the lane's quantised samples. */
};

/* This is where a lane is in the present turn. */
struct pair_place {
    position p;
    uint32_t quads;        /* So many of its quads lie within the block. */
    uint32_t quads_before; /* The block has so many before them. */
    uint32_t trace, row;   /* This is its entry in a table of traces, whose rows have so many. */
};

/* A pair that is absent takes the place of the table's last entry, which no other reads. */
DEVICE_FN pair_place place_of_pair(const block_reader &reader, position p) {
    const uint32_t quads_in_row = shift_up(reader.width, 1), row = (1U << reader.row_log2) + 1;
    const bool present = p.y < reader.height && p.x < reader.width;
    const uint32_t own = (p.y / 2 + 1) * row + p.x / 4 + 1,
                   spare = (shift_up(reader.height, 1) + 1) * row + 1;
    return {p, present ? min_u32(quads_in_row - p.x / 2, 2) : 0, p.y / 2 * quads_in_row + p.x / 2,
            present ? own : spare, row};
}

struct pair_neighbours {
    quad_neighbours first, second;
};

/* Leaves the pair's trace, and reads those of its neighbours. A pair that is not active has left
 * zeros. Ones up to the exponent serve as well as the ORs of the samples themselves. */
DEVICE_FN pair_neighbours exchange_traces(pair_trace *table, const pair_place &at,
                                          const uint32_t (&q)[8]) {
    const auto ones = [](uint32_t a, uint32_t b) { return (1U << max_u32(a, b)) - 1; };
    pair_trace *own = table + at.trace;
    const pair_trace *above = own - at.row;
    /* In the turn before, an absent pair may have looked at this entry. */
    __syncwarp();
    /* One store does it, since a trace is a little-endian word. */
    *reinterpret_cast<uint32_t *>(own) = bit_length(q[1]) + (bit_length(q[3] | q[5]) << 8) +
                                         (bit_length(q[7]) << 16) +
                                         (quad_rho(q[4], q[5], q[6], q[7]) << 24);
    __syncwarp();
    const uint32_t middle = ones(above->middle, 0);
    return {{own[-1].rho, ones(above[-1].right, above->left), middle},
            {quad_rho(q[0], q[1], q[2], q[3]), middle, ones(above->right, above[1].left)}};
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
DEVICE_FN void find_values(const block_reader &reader, quantiser steps, overlap shares, position p,
                           const stored_pair &pair, float (&values)[8]) {
    const auto error_at = [&](uint32_t x, uint32_t y) {
        return plain_error(float_in_block<Narrow>(reader, x, y), steps.reciprocal, steps.threshold);
    };
    float errors[4][6] = {}; /* These are the pair's, with a margin of one. */
#pragma unroll
    for (int n = 0; n < 8; n++)
        errors[1 + n % 2][1 + n / 2] = plain_error(float_in_pair<Narrow>(reader, p, pair, n),
                                                   steps.reciprocal, steps.threshold);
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
        values[n] = value_to_choose(float_in_pair<Narrow>(reader, p, pair, n), steps, shares,
                                    errors[y][x - 1] + errors[y][x + 1],
                                    errors[y - 1][x] + errors[y + 1][x]);
    }
}

/* Replaces a pair's plain magnitudes with the chosen ones. */
DEVICE_FN void choose_pair(const vlc_tables *tables, cleanup_state &state, quantiser steps,
                           const pair_place &at, const float (&values)[8], uint32_t (&q)[8]) {
    const pair_neighbours near = exchange_traces(state.plain, at, q);
    float largest = 0;
#pragma unroll
    for (int n = 0; n < 8; n++) {
        largest = fmaxf(largest, values[n]);
        q[n] = 0;
    }
    if (largest < NEARER_TO_ONE)
        return;
    choose_quad(tables, at.p.y == 0, near.first, steps.price, values, q);
    choose_quad(tables, at.p.y == 0, near.second, steps.price, values + 4, q + 4);
#pragma unroll
    for (int n = 0; n < 8; n++)
        state.worth += sample_worth(values[n], q[n]);
}

/* These are a pair's samples as quantise() and magsgn_value() give them. */
struct quantised_pair {
    uint32_t q[8], values[8];
};

template <quantise_mode Mode, bool Narrow>
DEVICE_FN quantised_pair quantise_pair(const frame_args &args, cleanup_state &state, const block &b,
                                       const block_reader &reader, quantiser steps,
                                       const pair_place &at, const stored_pair &stored) {
    quantised_pair pair;
    const bool untrimmed = Mode == QUANTISE_TRIMMED && steps.widening == 0;
    if (untrimmed) {
#pragma unroll
        for (int n = 0; n < 8; n++)
            pair.q[n] = quantise_by(QUANTISE_UNTRIMMED, steps, size_at<Mode, Narrow>(stored, n));
    } else {
#pragma unroll
        for (int n = 0; n < 8; n++)
            pair.q[n] = quantise_by(Mode, steps, size_at<Mode, Narrow>(stored, n));
    }
    if (Mode == QUANTISE_CHOSEN) {
        float values[8];
        find_values<Narrow>(reader, steps, overlap_of(&args.plan, &b), at.p, stored, values);
        choose_pair(args.plan.vlc, state, steps, at, values, pair.q);
    }
#pragma unroll
    for (int n = 0; n < 8; n++)
        pair.values[n] = magsgn_value(pair.q[n], static_cast<coef>(sample_at<Narrow>(stored, n)));
    return pair;
}

DEVICE_FN void code_turn(const vlc_tables *tables, cleanup_state &state, const pair_place &at,
                         const uint32_t (&q)[8], const uint32_t (&values)[8]) {
    const uint32_t rho0 = quad_rho(q[0], q[1], q[2], q[3]), rho1 = quad_rho(q[4], q[5], q[6], q[7]);
    const pair_neighbours near = exchange_traces(state.coded, at, q);
    state.seen |= q[0] | q[1] | q[2] | q[3] | q[4] | q[5] | q[6] | q[7];

    const bool first_row = at.p.y == 0;
    const quad quad0 = quad_analyse(first_row, near.first, rho0, q[0], q[1], q[2], q[3]);
    const quad quad1 = quad_analyse(first_row, near.second, rho1, q[4], q[5], q[6], q[7]);
    const pair_entries entries = {at.quads > 0 ? __ldg(&tables->quad[quad0.index]) : 0,
                                  at.quads > 1 ? __ldg(&tables->quad[quad1.index]) : 0,
                                  __ldg(&tables->pair[pair_index(first_row, quad0.u, quad1.u)])};
    const uint32_t lengths[2] = {magsgn_lengths(rho0, quad0.bound, entries.first),
                                 magsgn_lengths(rho1, quad1.bound, entries.second)};
    const uint32_t length0 = sum_bytes(lengths[0]), length1 = sum_bytes(lengths[1]);
    /* The scan has a lane's symbols less its quads, plus 2 so that it never falls below 0. */
    const scan places = warp_scan(pair_counts(entries) + ((2 - at.quads) << SYMBOL_SHIFT) +
                                  ((length0 + length1) << MAGSGN_SHIFT));
    const uint32_t unsent =
        state.unsent + 2 * lane_index() - (places.before >> SYMBOL_SHIFT & 0xFF);

    if (!lanes_where(max_u32(length0, length1) > 32))
        put_magsgn<4>(state, places.before >> MAGSGN_SHIFT, values, lengths);
    else if (!lanes_where(max_u32(quad0.bound, quad1.bound) > 16))
        put_magsgn<2>(state, places.before >> MAGSGN_SHIFT, values, lengths);
    else
        put_magsgn<1>(state, places.before >> MAGSGN_SHIFT, values, lengths);
    put(state.vlc, places.before % (1U << SYMBOL_SHIFT), pair_vlc(entries).bits);
    or_bits(state.symbols, at.quads_before - unsent, pair_symbols(entries).bits);

    state.magsgn.added += places.total >> MAGSGN_SHIFT;
    state.vlc.added += places.total % (1U << SYMBOL_SHIFT);
    state.unsent += 2 * WARP_SIZE - (places.total >> SYMBOL_SHIFT & 0xFF);
}

/* Tells whether a magnitude has had more bit-planes than its band, and so than its slot has room
 * for. */
DEVICE_FN bool has_overflowed(const cleanup_state &state, quantiser steps) {
    return lanes_where(state.seen >> steps.bit_planes);
}

/* One loop serves narrow and wide blocks, since all kernels together must fit the instruction
 * cache.
 */
template <quantise_mode Mode>
DEVICE_FN void code_turns(const frame_args &args, cleanup_state &state, const block &b,
                          const block_reader &reader, quantiser steps, const uint16_t *list,
                          uint32_t count) {
    const auto listed = [&](uint32_t i) {
        return position_of(reader, i < count ? list[i] : reader.pairs);
    };
    position p = listed(lane_index());
    stored_pair stored = reader.narrow ? load_pair<true>(reader, p) : load_pair<false>(reader, p);
    for (uint32_t first = 0; first < count; first += WARP_SIZE) {
        if (is_crowded(state.magsgn) || is_crowded(state.vlc)) {
            if (has_overflowed(state, steps))
                return;
            drain(state.magsgn);
            drain(state.vlc);
        }
        const pair_place at = place_of_pair(reader, p);
        p = listed(first + WARP_SIZE + lane_index());
        quantised_pair pair;
        if (reader.narrow) {
            pair =
                quantise_pair<narrow_mode(Mode), true>(args, state, b, reader, steps, at, stored);
            stored = load_pair<true>(reader, p);
        } else {
            pair = quantise_pair<Mode, false>(args, state, b, reader, steps, at, stored);
            stored = load_pair<false>(reader, p);
        }
        code_turn(args.plan.vlc, state, at, pair.q, pair.values);
    }
}

DEVICE_FN cleanup_state open_cleanup(cleanup_shared *shared, const block &b, uint8_t *slot,
                                     uint32_t tables) {
    auto *traces = reinterpret_cast<pair_trace *>(shared + 1);
    clear_shared(shared->magsgn,
                 sizeof *shared - sizeof shared->active_pairs + tables * traces_size(&b));
    cleanup_state state = {open_stream<STUFF_MAGSGN>(shared->magsgn, slot + head_offset(&b)),
                           open_stream<STUFF_VLC>(shared->vlc, slot + b.slot_size),
                           shared->symbols,
                           0,
                           traces,
                           traces + traces_size(&b) / sizeof *traces,
                           0,
                           0};
    if (lane_index() == 0)
        shared->vlc[0] = (1U << VLC_RESERVED_BITS) - 1;
    state.vlc.added = VLC_RESERVED_BITS;
    return state;
}

DEVICE_FN coded_block close_cleanup(cleanup_state &state, const block &b, uint8_t *slot) {
    put(state.magsgn, 0, lane_index() ? 0 : 0xFF);
    close_stream(state.magsgn);
    close_stream(state.vlc);
    const uint32_t symbols = shift_up(b.width, 1) * shift_up(b.height, 1) - state.unsent;
#pragma unroll 1
    for (uint32_t i = lane_index(); i < shift_up(symbols, 5); i += WARP_SIZE)
        reinterpret_cast<uint32_t *>(slot)[i] = state.symbols[i];
    /* A decoder reads 0xFF past the end of MagSgn, so a last 0xFF is left out. */
    return {static_cast<uint16_t>(state.magsgn.bytes - ends_with_ff(state.magsgn)),
            static_cast<uint16_t>(state.vlc.bytes),
            static_cast<uint16_t>(symbols),
            static_cast<uint16_t>(state.vlc.last_bits),
            0,
            0,
            0,
            0};
}

template <quantise_mode Mode>
DEVICE_FN coded_block code_block_by(const frame_args &args, const block &b, quantiser steps) {
    auto *shared = reinterpret_cast<cleanup_shared *>(warp_shared(args.shared_per_warp));
    const block_reader reader = open_block(args, b);
    const uint32_t count = list_active_pairs<Mode>(reader, steps, shared->active_pairs);
    if (!count)
        return empty_block();
    uint8_t *slot = slot_at(&args.work, b.slot);
    cleanup_state state = open_cleanup(shared, b, slot, Mode == QUANTISE_CHOSEN ? 2 : 1);
    code_turns<Mode>(args, state, b, reader, steps, shared->active_pairs, count);

    const bool overflowed = has_overflowed(state, steps);
    if (overflowed && lane_index() == 0)
        args.work.params->outcome->bad_block = thread_index(args) / WARP_SIZE + 1;
    if (overflowed || !lanes_where(state.seen))
        return empty_block();
    const coded_block coded = close_cleanup(state, b, slot);
    if (Mode == QUANTISE_CHOSEN &&
        !block_is_worth_its_bytes(steps, warp_scan(state.worth).total, segment_size(coded)))
        return empty_block();
    return coded;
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
    const coded_block coded = Mode == QUANTISE_CHOSEN && steps.price == 0
                                  ? code_block_by<QUANTISE_TRIMMED>(args, b, steps)
                                  : code_block_by<Mode>(args, b, steps);
    if (lane_index() == 0)
        args.work.blocks[index] = coded;
}

BOUNDED_KERNEL(code_integers, CODING_CTAS) {
    code_block<QUANTISE_INTEGERS>(args);
}

BOUNDED_KERNEL(code_floats, CODING_CTAS) {
    code_block<QUANTISE_PLAIN>(args);
}

/* This is for a rate or effort=best, where a block may have a trim or a price. */
BOUNDED_KERNEL(code_fitted, CODING_CTAS) {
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
    const bool present = index < args.plan.block_count;
    const coded_block coded = present ? args.work.blocks[index] : empty_block();
    const block b = args.plan.blocks[present ? index : 0];
    await_copies<0>();
    __syncwarp();
    if (!coded.tail)
        return;
    enter_in_trees(args, b, index);
    if (coded.symbols)
        args.work.blocks[index] = finish_segment(tables, &b, slot_at(&args.work, b.slot), coded);
}
