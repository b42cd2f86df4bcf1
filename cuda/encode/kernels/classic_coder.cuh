/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classic block coder, in two kernels. The symbols of a block can be worked out side by side,
 * but the MQ coder must take them in turn; so the first kernel leaves them in memory for the
 * second. */
#pragma once

#include "common/encode/math/truncation.h"
#include "cuda/encode/kernels/frame_args.cuh"

/* Between the two kernels, a coded_block has one of these for `symbols`, and its first unit for
 * `offset`. */
enum symbol_state : uint16_t { SYMBOLS_DONE, SYMBOLS_READY, SYMBOLS_PUT_OFF };

/* ---- Symbols. A warp takes a block, and in each turn a lane takes a column of one stripe. Shared
 * memory holds the columns' words, and the symbols on their way out. ---- */

struct modeller {
    const block &b;
    const classic_tables *tables;
    const coef *coefs;
    float reciprocal;
    modeller_shared *shared;
    uint4 *out;
    uint32_t held, units; /* So many symbols are in shared memory, and so many units out. */
};

/* Moves whole units out, and the rest to the front. */
DEVICE_FN void flush_symbols(modeller &state) {
    auto *units = reinterpret_cast<uint4 *>(state.shared->symbols);
    const uint32_t whole = state.held / SYMBOL_UNIT;
    __syncwarp();
    for (uint32_t i = lane_index(); i < whole; i += WARP_SIZE)
        state.out[state.units + i] = units[i];
    if (lane_index() == 0)
        units[0] = units[whole];
    __syncwarp();
    state.units += whole;
    state.held %= SYMBOL_UNIT;
}

/* Gives where this lane's `count` symbols go. */
DEVICE_FN uint8_t *place_symbols(modeller &state, uint32_t count) {
    if (state.held >= SYMBOLS_HELD)
        flush_symbols(state);
    const scan places = warp_scan(count);
    uint8_t *at = state.shared->symbols + state.held + places.before;
    state.held += places.total;
    return at;
}

/* Pads the pass to whole units, and gives its end. */
DEVICE_FN uint16_t end_pass(modeller &state) {
    const uint32_t padding = -state.held % SYMBOL_UNIT;
    if (lane_index() < padding)
        state.shared->symbols[state.held + lane_index()] = symbol_of(CONTEXT_NONE, 0);
    state.held += padding;
    return static_cast<uint16_t>(state.units + state.held / SYMBOL_UNIT);
}

/* A turn is the warp's place in the block. Past the end of a stripe, a lane stays on the word of
 * zeros there. */
struct turn {
    uint32_t first_x, y;
};

DEVICE_FN turn next_turn(const block &b, turn now) {
    return now.first_x + WARP_SIZE < b.width ? turn{now.first_x + WARP_SIZE, now.y}
                                             : turn{0, now.y + STRIPE_ROWS};
}

DEVICE_FN column_samples read_turn(const modeller &state, turn at) {
    return read_column(state.coefs, &state.b, at.first_x + lane_index(), at.y);
}

struct lane_column {
    uint32_t *word;
    columns near;
    uint32_t present; /* No rows are present past the end of the stripe. */
};

DEVICE_FN lane_column column_of_turn(const modeller &state, turn at) {
    const uint32_t x = at.first_x + lane_index();
    __syncwarp();
    uint32_t *word = &state.shared->words[column_index(&state.b, x, at.y)];
    const lane_column column =
        x < state.b.width
            ? lane_column{word, {word[-1], word[0], word[1]}, rows_present(&state.b, at.y)}
            : lane_column{};
    __syncwarp();
    return column;
}

/* Gives what rises in the lane to the left. The first lane found that in its left word already. */
DEVICE_FN uint32_t risen_to_left(uint32_t risen) {
    const uint32_t left = from_left(risen);
    return lane_index() ? left : 0;
}

DEVICE_FN void finish_visit(modeller &state, turn at, const lane_column &column, visit seen) {
    if (column.present)
        record_visit(column.word, column.near.own, seen, &state.b, at.y);
    const uint32_t count = visit_symbols(seen);
    if (lanes_where(count))
        write_visit(place_symbols(state, count), state.tables,
                    band_orientation(state.b.step % MAX_BANDS), column.near, seen);
}

/* A sample that rises brings in its neighbours to the right, so the lanes go round until none sees
 * anything new. */
template <bool Integers, bool Weighs>
DEVICE_FN bit_plane_gains propagate(modeller &state, uint32_t bit_plane) {
    bit_plane_gains gains = {};
    column_samples next = read_turn(state, {0, 0});
    for (turn at = {0, 0}; at.y < state.b.height; at = next_turn(state.b, at)) {
        const uint32_t digits = bit_plane_digits(next, Integers, state.reciprocal, bit_plane);
        next = read_turn(state, next_turn(state.b, at));
        lane_column column = column_of_turn(state, at);
        column.near.own = enter_bit_plane(column.near.own, digits);
        visit seen = propagation_visit(column.near, column.present);
        for (uint32_t told = 0; lanes_where(seen.risen != told);) {
            told = seen.risen;
            column.near.left |= risen_to_left(told);
            seen = propagation_visit(column.near, column.present);
        }
        if (Weighs)
            add_gains(&gains, column.near.own, seen, digits);
        finish_visit(state, at, column, seen);
    }
    return gains;
}

DEVICE_FN void refine(modeller &state) {
    for (turn at = {0, 0}; at.y < state.b.height; at = next_turn(state.b, at)) {
        const lane_column column = column_of_turn(state, at);
        const uint32_t samples = to_refine(column.near.own);
        if (samples)
            *column.word = column.near.own | samples << FLAG_REFINED;
        if (lanes_where(samples))
            write_refinement(place_symbols(state, count_ones(samples)), column.near);
    }
}

DEVICE_FN void clean_up(modeller &state) {
    for (turn at = {0, 0}; at.y < state.b.height; at = next_turn(state.b, at)) {
        lane_column column = column_of_turn(state, at);
        column.near.left |= risen_to_left(rising_in_cleanup(column.near.own));
        finish_visit(state, at, column, cleanup_visit(column.near, column.present));
    }
}

template <bool Integers>
DEVICE_FN uint32_t open_columns(const modeller &state, uint32_t band_bit_planes) {
    block_extent extent = {0, 0};
    if (lane_index() == 0)
        state.shared->words[0] = 0;
#pragma unroll 4
    for (uint32_t y = 0; y < state.b.height; y += STRIPE_ROWS) {
        for (uint32_t x = lane_index(); x <= state.b.width; x += WARP_SIZE)
            state.shared->words[column_index(&state.b, x, y)] = open_column(
                read_column(state.coefs, &state.b, x, y), Integers, state.reciprocal, &extent);
    }
    return bit_planes_of({warp_or(extent.quantised), warp_or(extent.magnitudes)}, band_bit_planes);
}

/* Takes room for the symbols of so many bit-planes. */
DEVICE_FN coded_block take_room(const frame_args &args, const block &b, uint32_t bit_planes) {
    coded_block coded = empty_block();
    if (bit_planes == 0 || bit_planes > MAX_BIT_PLANES)
        return coded;
    const uint32_t units = max_symbol_units(b.width, b.height, bit_planes);
    const uint32_t taken = from_lane(lane_index() ? 0 : atomicAdd(&args.symbols->taken, units), 0);
    const bool fits = taken + units <= args.plan.symbol_units;
    coded.symbols = fits ? SYMBOLS_READY : SYMBOLS_PUT_OFF;
    coded.offset = 1 + taken;
    coded.bit_planes = fits ? bit_planes : 0;
    return coded;
}

template <bool Integers, bool Weighs>
DEVICE_FN void model_block(const frame_args &args) {
    const uint32_t index = warp_index(args);
    if (index >= args.warps || args.work.params->round.same_scale)
        return;
    if (args.sweep && args.work.blocks[index].symbols != SYMBOLS_PUT_OFF)
        return;
    const block b = args.plan.blocks[index];
    const step band = args.work.params->steps[b.step];
    modeller state = {b,
                      args.plan.classic_tables,
                      args.work.coefs,
                      band.reciprocal,
                      reinterpret_cast<modeller_shared *>(warp_shared(args.shared_per_warp)),
                      nullptr,
                      0,
                      0};
    const uint32_t bit_planes = open_columns<Integers>(state, band.bit_planes);
    const coded_block coded = take_room(args, b, bit_planes);
    state.out = reinterpret_cast<uint4 *>(args.symbols) + (coded.bit_planes ? coded.offset : 0);
    if (lane_index() == 0)
        args.work.blocks[index] = coded;
    if (lane_index() == 0 && bit_planes > MAX_BIT_PLANES)
        args.work.params->outcome->bad_block = index + 1;

    for (uint32_t done = 0; done < coded.bit_planes; done++) {
        uint16_t ends[PASSES_PER_BIT_PLANE];
        const bit_plane_gains gains = propagate<Integers, Weighs>(state, bit_planes - 1 - done);
        ends[PASS_PROPAGATE] = end_pass(state);
        if (done)
            refine(state);
        ends[PASS_REFINE] = end_pass(state);
        clean_up(state);
        ends[PASS_CLEAN] = end_pass(state);
#pragma unroll
        for (uint32_t kind = 0; kind < PASSES_PER_BIT_PLANE; kind++) {
            const uint32_t gain = Weighs ? warp_scan(gains.of[kind]).total : 0;
            if (lane_index() == 0 && (done || kind == PASS_CLEAN)) {
                coding_pass *record =
                    pass_of(&args.work, &b, PASSES_PER_BIT_PLANE * done + kind - 2);
                record->gain = static_cast<int32_t>(gain);
                record->end = ends[kind];
            }
        }
    }
    flush_symbols(state);
}

KERNEL(model_integers) {
    model_block<true, false>(args);
}

KERNEL(model_floats) {
    model_block<false, false>(args);
}

KERNEL(model_capped) {
    model_block<false, true>(args);
}

/* ---- The MQ coder. A thread takes a block. Shared memory holds the table of states, and each
 * thread's contexts in a bank of its own. ---- */

KERNEL(code_symbols) {
    const uint32_t index = thread_index(args);
    if (args.work.params->round.same_scale)
        return;
    auto *shared = reinterpret_cast<mq_shared *>(warp_shared(args.shared_per_warp));
    const uint32_t *states = args.plan.classic_tables->states;
    for (uint32_t i = lane_index(); i < 2 * MQ_STATES; i += WARP_SIZE)
        shared->states[i] = states[i];
    for (uint32_t context = 0; context < CONTEXTS; context++)
        shared->contexts[context * WARP_SIZE + lane_index()] = first_state(states, context);
    __syncwarp();
    if (index == 0)
        args.symbols->taken = 0;
    if (index >= args.plan.block_count || args.work.blocks[index].symbols != SYMBOLS_READY)
        return;

    const block b = args.plan.blocks[index];
    const uint32_t bit_planes = args.work.blocks[index].bit_planes;
    const uint4 *units =
        reinterpret_cast<const uint4 *>(args.symbols + args.work.blocks[index].offset);
    const uint32_t passes = pass_count(bit_planes),
                   count = pass_of(&args.work, &b, passes - 1)->end;
    mq codeword = open_codeword(&args.work, &b);
    uint4 next = units[0];
    /* One loop over all passes keeps the threads together. */
    for (uint32_t unit = 1, pass = 0, end = pass_of(&args.work, &b, 0)->end; unit <= count;
         unit++) {
        const uint4 now = next;
        next = units[min_u32(unit, count - 1)];
        const uint32_t fours[] = {now.x, now.y, now.z, now.w};
#pragma unroll
        for (const uint32_t four : fours)
            mq_code_four(&codeword, shared->states, &shared->contexts[lane_index()], WARP_SIZE,
                         four);
        while (unit == end) {
            pass_of(&args.work, &b, pass++)->mark = mq_mark_now(&codeword);
            end = pass < passes ? pass_of(&args.work, &b, pass)->end : 0;
        }
    }
    close_codeword(&args.plan, &args.work, index, &codeword, bit_planes);
}
