/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/decode_statistics.h"

static const char *const names[DECODE_STATISTICS] = {
    [DECODED_FRAMES] = "decoded-frames",
    [DECODED_BYTES] = "decoded-bytes",
    [DECODED_WITH_DAMAGE] = "damaged-frames",
    [DECODE_PLANS] = "decode-plans",
    [DECODE_GRAPHS] = "decode-graphs",
    [DECODE_BYTES_TO_GPU] = "bytes-to-gpu",
    [DECODE_BYTES_FROM_GPU] = "bytes-from-gpu",
    [DECODE_TIME_BLOCKS] = "block-decode-ns",
    [DECODE_TIME_WAVELET] = "inverse-wavelet-ns",
    [DECODE_TIME_PACKING] = "pack-ns",
};

const struct counter_table decode_counter_table = {names, DECODE_STATISTICS, DECODE_TIME_BLOCKS};
