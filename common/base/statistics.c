/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/device/device.h"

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

void statistics_tally(struct statistics *statistics, enum tally tally, const struct plan *plan,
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
        if ((stages >> stage & 1) && by_stage[stage].done)
            statistics_add(statistics, by_stage[stage].operation * TALLIES + tally, pictures);
    }
}

enum statistic statistic_for_time(htj2k_stage first, htj2k_stage last) {
    return first == last                 ? STATISTIC_TIMES + first
           : last == HTJ2K_STAGE_COLOUR  ? STATISTIC_TIME_TO_COLOUR
           : last == HTJ2K_STAGE_WAVELET ? STATISTIC_TIME_TO_WAVELET
                                         : STATISTIC_TIME_TO_BLOCK_CODE;
}

const char *htj2k_statistic_at(size_t index) {
    return index < STATISTICS ? names[index] : NULL;
}

bool htj2k_device_statistic(const htj2k_device *device, const char *name, uint64_t *value) {
    for (size_t i = 0; name && i < STATISTICS; i++) {
        if (strcmp(names[i], name) == 0) {
            *value = device->statistics.values[i];
            return true;
        }
    }
    return false;
}

void htj2k_device_reset_timings(htj2k_device *device) {
    for (size_t i = STATISTIC_TIMES; i < STATISTICS; i++)
        device->statistics.values[i] = 0;
}
