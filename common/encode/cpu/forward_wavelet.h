/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first three stages on the CPU. Each call does one strip, apart from all others. */
#pragma once

#include "common/encode/math/work.h"

/* A strip's rows stay in the first-level cache. Its height makes the overlap with the next small.
 */
#define CPU_STRIP_WIDTH 960
#define CPU_STRIP_HEIGHT 128

/* The first three tasks fill the stored planes, and the last two do a wavelet level. */
enum strip_task {
    STRIP_UNPACK,
    STRIP_UNPACK_AND_COLOUR,
    STRIP_COLOUR,
    STRIP_FROM_PIXELS,
    STRIP_FROM_COEFS
};

typedef void transform_strip_fn(const struct plan *plan, const struct work *work,
                                enum strip_task task, struct strip strip);
transform_strip_fn transform_strip_baseline, transform_strip_avx2;
