/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code-streams with Part 2's DFS and ATK, drawn from a seed. No encoder at hand writes those, so
 * this has its own wavelet, geometry and packets, and takes only the block coder from the library.
 */
#pragma once

#include "tests/support/encode.h"
#include "tests/support/made_wavelets.h"

struct part_2_case {
    Image *source; /* It has 8 bits. */
    GBytes *stream;
    gboolean reversible; /* Otherwise its steps are fine enough for an error of 1. */
    guint levels;
};

/* Some components have this one of made_kernels in an ATK segment. A tile has at most the given
 * size. */
struct part_2_case part_2_case_new(htj2k_device *cpu, guint32 seed, guint kernel, int widest,
                                   int tallest);
void part_2_case_clear(struct part_2_case *drawn);
