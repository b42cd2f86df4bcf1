/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the encoder counts and times. docs/library.md says what each means. */
#pragma once

#include "common/base/counters.h"
#include "common/encode/math/plan_tables.h"
#include "common/encode/run.h"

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
    STATISTIC_TIMES, /* Each stage has a time, and then each range that a kernel fuses. */
    STATISTIC_TIME_TO_COLOUR = STATISTIC_TIMES + HTJ2K_STAGE_PACKETIZE + 1,
    STATISTIC_TIME_TO_WAVELET,
    STATISTIC_TIME_TO_BLOCK_CODE,
    STATISTICS
};

extern const struct counter_table encode_counter_table;

/* Counts the operations that the stages in a mask do with this plan, for so many pictures. */
void statistics_tally(struct counters *counters, enum tally tally, const struct plan *plan,
                      uint32_t stages, size_t pictures);

/* Counts a picture's code-stream, if it has one. */
void statistics_count_outcome(struct counters *counters, const struct picture *picture);

/* Gives the statistic that takes the time of a kernel that does these stages. */
enum statistic statistic_for_time(htj2k_stage first, htj2k_stage last);
