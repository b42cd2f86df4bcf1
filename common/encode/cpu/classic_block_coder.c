/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classic block coder. Each pass's symbols are collected, and then given to the MQ coder. */
#include "common/encode/cpu/classic_block_coder.h"

#include "common/base/instruction_sets.h"
#include "common/encode/math/codeword.h"

#include <assert.h>

struct block_state {
    const struct classic_tables *tables;
    const struct block *block;
    const coef *coefs;
    enum orientation band;
    bool integers, weighs;
    float reciprocal;
    struct bit_plane_gains gains;
    uint32_t words[MAX_COLUMN_WORDS];
};

static uint32_t open_columns(struct block_state *state, uint32_t band_bit_planes) {
    const struct block *block = state->block;
    struct block_extent extent = {0, 0};
    state->words[0] = 0;
    for (uint32_t y = 0; y < block->height; y += STRIPE_ROWS) {
        for (uint32_t x = 0; x <= block->width; x++)
            state->words[column_index(block, x, y)] =
                open_column(read_column(state->coefs, block, x, y), state->integers,
                            state->reciprocal, &extent);
    }
    return bit_planes_of(extent, band_bit_planes);
}

CODEC_FN uint8_t *visit_column(struct block_state *state, enum pass pass, uint32_t bit_plane,
                               uint32_t x, uint32_t y, uint8_t *at) {
    const struct block *block = state->block;
    uint32_t *word = &state->words[column_index(block, x, y)];
    struct columns near = {word[-1], word[0], word[1]};
    if (pass == PASS_REFINE) {
        *word |= to_refine(near.own) << FLAG_REFINED;
        return to_refine(near.own) ? write_refinement(at, near) : at;
    }
    struct visit visit;
    if (pass == PASS_PROPAGATE) {
        const uint32_t digits = bit_plane_digits(read_column(state->coefs, block, x, y),
                                                 state->integers, state->reciprocal, bit_plane);
        near.own = enter_bit_plane(near.own, digits);
        visit = propagation_visit(near, rows_present(block, y));
        if (state->weighs)
            add_gains(&state->gains, near.own, visit, digits);
    } else {
        visit = cleanup_visit(near, rows_present(block, y));
    }
    record_visit(word, near.own, visit, block, y);
    return visit.samples || visit.run ? write_visit(at, state->tables, state->band, near, visit)
                                      : at;
}

CODEC_FN void code_pass(struct block_state *state, enum pass pass, uint32_t bit_plane,
                        struct mq *mq, uint32_t *contexts) {
    uint8_t symbols[MAX_BLOCK_SAMPLES / STRIPE_ROWS * MAX_COLUMN_SYMBOLS + 3], *end = symbols;
    for (uint32_t y = 0; y < state->block->height; y += STRIPE_ROWS) {
        for (uint32_t x = 0; x < state->block->width; x++)
            end = visit_column(state, pass, bit_plane, x, y, end);
    }
    memset(end, symbol_of(CONTEXT_NONE, 0), 3);
    for (const uint8_t *at = symbols; at < end; at += 4)
        mq_code_four(mq, state->tables->states, contexts, 1,
                     at[0] | at[1] << 8 | at[2] << 16 | at[3] << 24);
}

void FOR_THIS_ISA(code_classic_block)(const struct plan *plan, const struct work *work,
                                      enum quantise_mode mode, uint32_t index) {
    assert(plan->classic && index < plan->block_count);
    const struct block *block = &plan->blocks[index];
    const struct step step = work->params->steps[block->step];
    struct block_state state;
    state.tables = plan->classic_tables;
    state.block = block;
    state.coefs = work->coefs;
    state.band = band_orientation(block->step % MAX_BANDS);
    state.integers = mode == QUANTISE_INTEGERS;
    state.weighs = work->params->budget.bytes;
    state.reciprocal = step.reciprocal;

    const uint32_t bit_planes = open_columns(&state, step.bit_planes);
    work->blocks[index] = empty_block();
    if (bit_planes > MAX_BIT_PLANES)
        store_atomically(&work->params->outcome->bad_block, index + 1);
    if (bit_planes == 0 || bit_planes > MAX_BIT_PLANES)
        return;

    uint32_t contexts[CONTEXTS], passes = 0;
    for (uint32_t context = 0; context < CONTEXTS; context++)
        contexts[context] = first_state(state.tables->states, context);
    struct mq mq = open_codeword(work, block);
    for (uint32_t bit_plane = bit_planes; bit_plane--;) {
        state.gains = (struct bit_plane_gains){{0}};
        UNROLLED
        for (enum pass pass = PASS_PROPAGATE; pass < PASSES_PER_BIT_PLANE; pass++) {
            code_pass(&state, pass, bit_plane, &mq, contexts);
            if (passes || pass == PASS_CLEAN)
                *pass_of(work, block, passes++) =
                    (struct coding_pass){.mark = mq_mark_now(&mq), .gain = state.gains.of[pass]};
        }
    }
    close_codeword(plan, work, index, &mq, bit_planes);
}
