/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The states and contexts of the classic block coder, as T.800 defines them (Annexes C and D). Each
 * direction builds its own look-up tables from these, on the host. */
#pragma once

#include "common/codec/bands.h"

#define MQ_STATES 47

/* This is one row of Table C.2. */
struct mq_state {
    uint16_t estimate;        /* This is Qe, the probability of the unlikely decision. */
    uint8_t likely, unlikely; /* These states follow each decision. */
    uint8_t swap;             /* It is 1 if the unlikely decision then becomes the likely one. */
};

extern const struct mq_state mq_states[MQ_STATES];

/* Each name is the first context of its group. */
enum context {
    CONTEXT_ZERO = 0,
    CONTEXT_SIGN = 9,
    CONTEXT_REFINE = 14,
    CONTEXT_RUN = 17,
    CONTEXT_UNIFORM = 18,
    STANDARD_CONTEXTS
};

/* Gives the state in which a context starts (Table D.7). */
CODEC_FN uint32_t mq_first_state(uint32_t context) {
    if (context == CONTEXT_ZERO)
        return 4;
    if (context == CONTEXT_RUN)
        return 3;
    return context == CONTEXT_UNIFORM ? 46 : 0;
}

/* Gives the context in which a sample's significance is coded (Table D.1). `around` says which of
 * the 3x3 samples about it are significant, in raster order from bit 0. */
uint32_t significance_context(enum orientation band, uint32_t around);

/* The decision is the sample's sign bit, inverted if `inverted` says so. */
struct sign_context {
    uint8_t context;
    bool inverted;
};

/* Gives the context in which a sign is coded (Tables D.2 and D.3). From bit 0, `nearest` has two
 * bits for each of the neighbours above, to the left, to the right and below: whether it is
 * negative, and then whether it is significant. */
struct sign_context context_of_sign(uint32_t nearest);
