/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/statistics.h"

#define TALLIES_OF(name) name "-attempts", name "-gpu-dispatches", name "-cpu-runs"

// clang-format off
static const char *const names[] = {
    TALLIES_OF("deinterleave"), TALLIES_OF("rct"), TALLIES_OF("ict"), TALLIES_OF("wavelet-53"),
    TALLIES_OF("wavelet-97"), TALLIES_OF("quantise"), TALLIES_OF("block-code-ht"),
    TALLIES_OF("block-code-classic"), TALLIES_OF("packetize"),
    "frames", "bytes", "bytes-to-gpu", "bytes-from-gpu",
    "deinterleave-ns", "colour-ns", "wavelet-ns", "quantise-ns", "block-code-ns", "packetize-ns",
    "deinterleave-to-colour-ns", "deinterleave-to-wavelet-ns", "quantise-to-block-code-ns",
};
// clang-format on

_Static_assert(sizeof names / sizeof *names == STATISTICS, "a name for each statistic");
_Static_assert(STATISTICS <= MAX_COUNTERS, "a counter for each statistic");

const struct counter_table encode_counter_table = {names, STATISTICS, STATISTIC_TIMES};

void statistics_tally(struct counters *counters, enum tally tally, const struct plan *plan,
                      uint32_t stages, size_t pictures) {
    const struct {
        bool done;
        enum operation operation;
    } by_stage[] = {
        {true, OPERATION_DEINTERLEAVE},
        {plan->colour_transform, plan->reversible ? OPERATION_RCT : OPERATION_ICT},
        {plan->levels > 0, plan->reversible ? OPERATION_53 : OPERATION_97},
        {!plan->reversible, OPERATION_QUANTISE},
        {true, plan->classic ? OPERATION_CLASSIC : OPERATION_HT},
        {true, OPERATION_PACKETIZE},
    };
    for (htj2k_stage stage = 0; stage <= HTJ2K_STAGE_PACKETIZE; stage++) {
        if (mask_has_stage(stages, stage) && by_stage[stage].done)
            counters_add(counters, by_stage[stage].operation * TALLIES + tally, pictures);
    }
}

void statistics_count_outcome(struct counters *counters, const struct picture *picture) {
    if (picture->outcome.size && check_outcome(picture, NULL)) {
        counters_add(counters, STATISTIC_FRAMES, 1);
        counters_add(counters, STATISTIC_BYTES, picture->outcome.size);
    }
}

enum statistic statistic_for_time(htj2k_stage first, htj2k_stage last) {
    if (first == last)
        return STATISTIC_TIMES + first;
    switch (last) {
    case HTJ2K_STAGE_COLOUR:
        return STATISTIC_TIME_TO_COLOUR;
    case HTJ2K_STAGE_WAVELET:
        return STATISTIC_TIME_TO_WAVELET;
    default:
        return STATISTIC_TIME_TO_BLOCK_CODE;
    }
}
