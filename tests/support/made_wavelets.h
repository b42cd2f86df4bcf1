/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wavelets for ATK segments, and their forward transform. It shares no code with the decoder. */
#pragma once

#include <glib.h>

/* The steps are in the order in which a decoder runs them. */
struct made_kernel {
    double gain;
    gboolean reversible;
    gboolean arbitrary, repeats_edges; /* Otherwise it is symmetric, and mirrors. */
    int first_parity;
    int type; /* Its coefficients have 2^type bytes, and are floats from four bytes on. */
    int step_count;
    struct made_step {
        int count;
        double weights[3];
        int shift, residue, offset;
    } steps[4];
};

/* The weights follow in braces, and then any shift, residue and offset. */
#define STEP(weight_count, ...)                                                                    \
    { .count = weight_count, .weights = __VA_ARGS__ }

/* The first two are the 9/7 and the 5/3. OpenJPH decodes those before FIRST_RARE_KERNEL. */
enum { FIRST_RARE_KERNEL = 8, MADE_KERNELS = 15 };
extern const struct made_kernel made_kernels[MADE_KERNELS];

void append_atk(GByteArray *bytes, const struct made_kernel *kernel, guint number);

/* Transforms a row or a column in place, and leaves it interleaved. `first` has the sample at
 * position `begin`. */
void made_analysis(const struct made_kernel *kernel, double *first, gsize stride, int begin,
                   int end);
