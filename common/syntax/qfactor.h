/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* JPEG's Qfactor rule, which docs/code-streams.md sets out. It leads from a quality to the steps of
 * the 9/7 wavelet's bands, and back from a header's step to the quality. */
#pragma once

#include <stdint.h>

/* This Qfactor has the finest steps, so its bit-planes bound all buffers. */
#define FINEST_QFACTOR 100

/* Gives the root of the energy of a band's synthesis function. The band is of a level from 0 to 9,
 * and high-pass in `highs` directions. */
double wavelet_gain(uint32_t level, uint32_t highs);

/* Gives the power, from 0 to 1, to which visual weights are raised. */
double qfactor_weight_power(double qfactor);

/* The result is a fraction of the sample range. */
double qfactor_base_step(uint32_t depth, double qfactor);

/* Gives the Qfactor, from 1 to 100, at which the first component's LL band has the step that QCD
 * gives as `code`. */
double qfactor_of_step(uint32_t depth, uint32_t levels, uint32_t code);
