/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any wavelet, as the lifting steps that undo it (T.801, Annexes G and H). */
#pragma once

#include "common/codec/portable.h"

#define MOST_KERNEL_STEPS 16
#define MOST_STEP_WEIGHTS 16

/* A step subtracts a weighted sum of the samples of the other parity from each of its own. */
struct kernel_step {
    /* Weight k is that of the sample `first + 2 * k` places on. In a symmetric kernel it is also
     * that of the sample as far back. */
    int32_t first;
    uint32_t weight_count;
    coef weights[MOST_STEP_WEIGHTS];
    /* A reversible step adds the first to its sum, and shifts that right by the second. */
    int32_t residue;
    uint32_t shift;
};

struct wavelet_kernel {
    bool reversible, symmetric;
    /* Beyond an edge, the nearest sample of each parity is repeated. Otherwise all are mirrored. */
    bool repeats_edges;
    uint32_t first_parity; /* The first step changes these samples, and the steps take turns. */
    uint32_t step_count;   /* It is at least 1. */
    float
        gain; /* Before the steps, low-pass samples are multiplied by it, and the others divided. */
    struct kernel_step steps[MOST_KERNEL_STEPS];
};
