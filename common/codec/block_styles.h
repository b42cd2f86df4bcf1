/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a code-block's coding passes follow each other, and which of them share a segment of bytes.
 */
#pragma once

#include "common/codec/portable.h"

/* Table A.19, and T.814's Table A.3. */
enum block_style {
    BLOCKS_BYPASS = 0x01,
    BLOCKS_RESET = 0x02,
    BLOCKS_TERMINATED = 0x04,
    BLOCKS_CAUSAL = 0x08,
    BLOCKS_PREDICTABLE = 0x10,
    BLOCKS_SEGMENTATION = 0x20,
    BLOCKS_HT = 0x40,
    BLOCKS_MIXED = 0x80, /* With BLOCKS_HT, each block's packets tell if it is HT or classic. */
};

/* With either coder, passes are numbered from 0, and their kinds take turns in this order. The
 * first pass codes a bit-plane by itself, and each further three code one more. */
enum { CLEANUP_PASS, PROPAGATION_PASS, REFINEMENT_PASS, PASSES_IN_SET };

#define MOST_PASSES 255
#define PASSES_BEFORE_BYPASS 10

/* Counts bit-planes from the first that is coded. */
CODEC_FN uint32_t plane_of_pass(uint32_t pass) {
    return (pass + 2) / PASSES_IN_SET;
}

/* Whether a classic pass's bits are written as they are, without the MQ coder (D.6). */
CODEC_FN bool pass_is_raw(uint32_t pass, uint32_t style) {
    return (style & BLOCKS_BYPASS) && pass >= PASSES_BEFORE_BYPASS &&
           pass % PASSES_IN_SET != CLEANUP_PASS;
}

/* The most passes, from this one on, that share a segment (Table D.9; T.814, B.3). */
CODEC_FN uint32_t passes_left_in_segment(uint32_t pass, uint32_t style, bool ht) {
    const uint32_t up_to_cleanup = pass % PASSES_IN_SET == PROPAGATION_PASS ? 2 : 1;
    if (ht)
        return up_to_cleanup;
    if (style & BLOCKS_TERMINATED)
        return 1;
    if (!(style & BLOCKS_BYPASS))
        return MOST_PASSES;
    return pass < PASSES_BEFORE_BYPASS ? PASSES_BEFORE_BYPASS - pass : up_to_cleanup;
}
