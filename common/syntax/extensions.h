/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The extensions of JPEG 2000 that are not decoded, and their names (T.801, Annex A). Each call
 * that fails does so with HTJ2K_ERROR_UNSUPPORTED. */
#pragma once

#include "common/syntax/segments.h"
#include "htj2k.h"

/* With this bit, Rsiz's low bits are flags (T.801, Table A.2). */
#define RSIZ_PART_2 0x8000

enum extension {
    EXTENSION_DCO,
    EXTENSION_DEAD_ZONES,
    EXTENSION_TRELLIS,
    EXTENSION_STEPS, /* This is either of the last two. */
    EXTENSION_VMS,
    EXTENSION_OVERLAP,
    EXTENSION_ADS,
    EXTENSION_MCT,
    EXTENSION_MCC,
    EXTENSION_MCO,
    EXTENSION_CBD,
    EXTENSION_NLT,
    EXTENSION_SHAPED_ROI,
    EXTENSION_QPD,
    EXTENSION_QPC,
    EXTENSION_ANCHORS,
    EXTENSIONS
};

/* Always fails. */
bool refuse_extension(enum extension extension, htj2k_error *error);

/* Refuses what a header's segments use, or its CAP segment announces. */
bool check_extension_segments(struct segment_walk header, htj2k_error *error);

/* Refuses what SIZ announces. */
bool check_extension_flags(uint32_t rsiz, htj2k_error *error);
