/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first three stages on the CPU. Each call does one strip, apart from all others. */
#pragma once

#include "common/encode/cpu/strips.h"

/* The first three tasks fill the stored planes, and the last two do a wavelet level. */
enum strip_task {
    STRIP_UNPACK,
    STRIP_UNPACK_AND_COLOUR,
    STRIP_COLOUR,
    STRIP_FROM_PIXELS,
    STRIP_FROM_COEFS
};

/* HL, LH and HH go to `kept`, or if that is NULL to the working memory. */
typedef void transform_strip_fn(const struct plan *plan, const struct work *work,
                                enum strip_task task, const struct cpu_strip *strip,
                                struct kept_bands *kept);
transform_strip_fn transform_strip_baseline, transform_strip_avx2, transform_strip_avx512;
