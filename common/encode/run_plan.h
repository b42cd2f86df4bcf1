/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The work that makes up a run of stages. Both back ends fuse stages alike. */
#pragma once

#include "common/encode/math/choice.h"
#include "common/encode/run.h"

struct run_plan {
    bool unpack, colour; /* Either or both are done in one go, into the stored planes. */
    bool from_pixels;    /* The first wavelet level does both instead. */
    uint32_t levels;
    /* A pass over the blocks comes before the block coder. It quantises, or does what storing the
     * finest bands in fixed point would have done. */
    bool quantise;
    bool search; /* Rate control goes round the blocks and the packets. */
    bool cut;    /* That rate control is the classic coder's. */
    bool blocks, packets;
    enum quantise_mode quantise_mode;
};

static inline bool run_has(const struct run *run, htj2k_stage stage) {
    return run->first <= stage && stage <= run->last;
}

static inline enum quantise_mode quantise_mode_of_floats(const struct plan *plan, bool search) {
    if (plan->best_effort)
        return QUANTISE_CHOSEN;
    return search && !plan->classic ? QUANTISE_TRIMMED : QUANTISE_PLAIN;
}

static inline struct run_plan run_plan_for(const struct plan *plan, const struct run *run) {
    const uint32_t levels = run_has(run, HTJ2K_STAGE_WAVELET) ? plan->levels : 0;
    const bool from_pixels =
        levels && run_has(run, HTJ2K_STAGE_DEINTERLEAVE) && !plan->unpacks_apart;
    const bool quantises = run_has(run, HTJ2K_STAGE_QUANTISE) && !plan->reversible;
    const bool search = quantises && run->params->budget.bytes;
    const struct finest_bands *finest = &run->params->finest;
    return (struct run_plan){
        .unpack = run_has(run, HTJ2K_STAGE_DEINTERLEAVE) && !from_pixels,
        .colour = run_has(run, HTJ2K_STAGE_COLOUR) && !from_pixels,
        .from_pixels = from_pixels,
        .levels = levels,
        .quantise = quantises &&
                    (run->last == HTJ2K_STAGE_QUANTISE || (finest->fixed_point && !finest->narrow)),
        .search = search,
        .cut = search && plan->classic,
        .blocks = run_has(run, HTJ2K_STAGE_BLOCK_CODE),
        .packets = run_has(run, HTJ2K_STAGE_PACKETIZE),
        .quantise_mode = quantises ? quantise_mode_of_floats(plan, search) : QUANTISE_INTEGERS};
}
