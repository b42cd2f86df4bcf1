/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device's counters and times. docs/library.md says what each means. */
#pragma once

#include "common/encode/math/tables.h"
#include "htj2k.h"

#include <stdatomic.h>

enum tally { TALLY_ATTEMPTS, TALLY_GPU, TALLY_CPU, TALLIES };

enum operation {
    OPERATION_DEINTERLEAVE,
    OPERATION_RCT,
    OPERATION_ICT,
    OPERATION_53,
    OPERATION_97,
    OPERATION_QUANTISE,
    OPERATION_HT,
    OPERATION_CLASSIC,
    OPERATION_PACKETIZE,
    OPERATIONS
};

/* Each operation's tallies come first. */
enum statistic {
    STATISTIC_FRAMES = OPERATIONS * TALLIES,
    STATISTIC_BYTES,
    STATISTIC_BYTES_TO_GPU,
    STATISTIC_BYTES_FROM_GPU,
    STATISTIC_TIMES, /* one for each stage, and then one for each range that a kernel fuses */
    STATISTIC_TIME_TO_COLOUR = STATISTIC_TIMES + HTJ2K_STAGE_PACKETIZE + 1,
    STATISTIC_TIME_TO_WAVELET,
    STATISTIC_TIME_TO_BLOCK_CODE,
    STATISTICS
};

struct statistics {
    _Atomic uint64_t values[STATISTICS];
};

static inline void statistics_add(struct statistics *statistics, enum statistic which,
                                  uint64_t amount) {
    atomic_fetch_add_explicit(&statistics->values[which], amount, memory_order_relaxed);
}

/* Counts the operations that the stages in a mask do with this plan, for so many pictures. */
void statistics_tally(struct statistics *statistics, enum tally tally, const struct plan *plan,
                      uint32_t stages, size_t pictures);

/* Where the time of a kernel that does these stages goes. */
enum statistic statistic_for_time(htj2k_stage first, htj2k_stage last);

static inline uint32_t stage_mask(htj2k_stage first, htj2k_stage last) {
    return (2U << last) - (1U << first);
}
