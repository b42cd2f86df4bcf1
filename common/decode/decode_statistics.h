/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The counters and times of a device's decoders. docs/library-decoder.md says what each means. */
#pragma once

#include "common/base/counters.h"

enum decode_statistic {
    DECODED_FRAMES,
    DECODED_BYTES,
    DECODED_WITH_DAMAGE,
    DECODE_PLANS,
    DECODE_GRAPHS,
    DECODE_BYTES_TO_GPU,
    DECODE_BYTES_FROM_GPU,
    DECODE_TIME_BLOCKS,
    DECODE_TIME_WAVELET,
    DECODE_TIME_PACKING,
    DECODE_STATISTICS
};

extern const struct counter_table decode_counter_table;
