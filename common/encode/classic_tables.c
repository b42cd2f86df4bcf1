/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/classic_tables.h"

/* Gives the entry for a state and its likely decision; see struct classic_tables. */
static uint32_t state_entry(struct mq_state state, uint32_t likely) {
    const uint32_t after_likely = 2 * state.likely + likely;
    const uint32_t after_unlikely = 2 * state.unlikely + (likely ^ state.swap);
    return (uint32_t)state.estimate << 16 | after_unlikely << 8 | after_likely << 1 | likely;
}

void classic_tables_build(struct classic_tables *tables) {
    for (uint32_t i = 0; i < 2 * MQ_STATES; i++)
        tables->states[i] = state_entry(mq_states[i / 2], i % 2);
    for (enum orientation band = BAND_LL; band <= BAND_HH; band++) {
        for (uint32_t around = 0; around < sizeof tables->zero[band]; around++)
            tables->zero[band][around] = symbol_of(significance_context(band, around), 0);
    }
    for (uint32_t nearest = 0; nearest < sizeof tables->sign; nearest++) {
        const struct sign_context sign = context_of_sign(nearest);
        tables->sign[nearest] = symbol_of(sign.context, sign.inverted);
    }
}
