/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/pass_table_builder.h"

static uint32_t context_word(uint32_t state, uint32_t likely) {
    const uint32_t successors = (2 * state + likely) * sizeof(struct mq_successors);
    return (uint32_t)mq_states[state].estimate << 16 | successors | likely;
}

static uint32_t window_in_raster_order(uint32_t window) {
    uint32_t raster = 0;
    for (uint32_t i = 0; i < 9; i++)
        raster |= (window >> (i % 3 * STRIPE_ROWS + i / 3) & 1) << i;
    return raster;
}

static uint8_t sign_entry(uint32_t crosses) {
    static const int above_left_right_below[] = {WINDOW_CENTRE - 1, WINDOW_CENTRE - STRIPE_ROWS,
                                                 WINDOW_CENTRE + STRIPE_ROWS, WINDOW_CENTRE + 1};
    uint32_t nearest = 0;
    for (int i = 0; i < 4; i++) {
        const uint32_t pair = crosses >> above_left_right_below[i];
        nearest |= ((pair & 1) << 1 | (pair >> 1 & 1)) << 2 * i;
    }
    const struct sign_context found = context_of_sign(nearest);
    return (uint8_t)(2 * found.context + found.inverted);
}

void pass_tables_build(struct pass_tables *tables) {
    for (uint32_t window = 0; window <= WINDOW; window++) {
        for (enum orientation band = BAND_LL; band <= BAND_HH; band++)
            tables->significance[band][window] =
                (uint8_t)significance_context(band, window_in_raster_order(window));
        tables->sign[window] = sign_entry(window);
    }
    for (uint32_t i = 0; i < 2 * MQ_STATES; i++) {
        const struct mq_state state = mq_states[i / 2];
        tables->successors[i] = (struct mq_successors){
            context_word(state.likely, i % 2), context_word(state.unlikely, i % 2 ^ state.swap)};
    }
    for (uint32_t context = 0; context < STANDARD_CONTEXTS; context++)
        tables->first_states[context] = context_word(mq_first_state(context), 0);
}
