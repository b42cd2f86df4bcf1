/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HT code-streams whose blocks have more than a cleanup pass, drawn from a seed. Each has one
 * wavelet level, and one block of random coefficients in each band. */
#pragma once

#include "tests/support/encode.h"

/* Every case has refinement passes. These are what else it may have. */
enum pass_feature {
    WITH_LAYERS = 1,
    WITH_PLACEHOLDERS = 2,
    WITH_SETS = 4, /* A block has several HT sets, of which some may be empty. */
    WITH_CLASSIC = 8,
    WITH_ROI = 16,
    WITH_FEWER_LAYERS = 32,
    WITH_COMPONENTS = 64,
    WITH_DEEP_SAMPLES = 128,
    WITH_EVERYTHING = 255,
};

struct pass_case {
    GBytes *stream;
    guint layers; /* So many of its layers are to be decoded. */
    /* This has the coefficients that those should give, in cleanup passes that any decoder reads.
     */
    GBytes *plain;
    gboolean reversible; /* Otherwise the two give samples that may differ by 1. */
};

struct pass_case pass_case_new(htj2k_device *cpu, guint32 seed, enum pass_feature features);
void pass_case_clear(struct pass_case *drawn);
