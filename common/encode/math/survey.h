/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A quick estimate of a frame's size at every scale, from a histogram of its quads by their largest
 * coefficients.
 *
 * Scales run from 1 to 2^32 and are named by their log_scale, which is the bits of the float, less
 * those of 1. That is nearly a logarithm, and exact on every processor.
 */
#pragma once

#include "common/encode/math/narrow.h"

#define OCTAVE (1 << FLOAT_MANTISSA_BITS)
#define BIN_SHIFT (FLOAT_MANTISSA_BITS - SURVEY_OCTAVE_LOG2)
#define MAX_LOG_SCALE (SURVEY_BINS << BIN_SHIFT)

/* The search takes only the rungs of this ladder, so that the next generation can try them all. */
#define RUNGS_IN_OCTAVE 256
#define RUNG (OCTAVE / RUNGS_IN_OCTAVE)

CODEC_FN int32_t nearest_rung(int32_t log_scale) {
    return (log_scale + RUNG / 2) / RUNG * RUNG;
}

/* One row of quads in so many is counted. Blocks start at different rows, so that a pattern in the
 * picture cannot hide between them. */
#define SURVEY_STRIDE 4

/* Gives sixteen bits that are far apart for neighbouring blocks. */
CODEC_FN uint32_t scattered(uint32_t block) {
    return block * 0x9E3779B9U >> 16;
}

CODEC_FN uint32_t first_surveyed_row(uint32_t block) {
    return 2 * (scattered(block) % SURVEY_STRIDE);
}

CODEC_FN float scale_at(int32_t log_scale) {
    return coef_to_float(coef_from_float(1) + log_scale);
}

/* Gives the factor that turns a band's coefficients into the scale at which they vanish. */
CODEC_FN float survey_factor(struct step_rule rule) {
    return 1 / (rule.unit * rule.range);
}

/* Gives the bin of a quad whose largest magnitude is this float. It is negative if the quad is zero
 * at every scale. */
CODEC_FN int32_t survey_bin(coef largest, float factor) {
    const int32_t log_scale = coef_from_float(in_steps(largest, factor)) - coef_from_float(1);
    return min_i32(log_scale >> BIN_SHIFT, SURVEY_BINS - 1);
}

/* A quad that is just significant takes QUAD_BITS, and each octave above that adds more. Both are
 * fitted to photographs, whose sizes they give within a few percent. */
#define QUAD_BITS 7.65F
#define QUAD_BITS_PER_OCTAVE 4.3F

/* This keeps the estimate falling where the survey saw nothing. */
#define BYTES_PER_BIN 0.125F

CODEC_FN void build_estimates(struct survey *survey) {
    const float bytes_per_bit = SURVEY_STRIDE / 8.0F;
    float bytes = 0, slope = 0;
    survey->bytes[SURVEY_BINS] = 0;
    for (int32_t bin = SURVEY_BINS - 1; bin >= 0; bin--) {
        const float quads = (float)survey->quads[bin];
        bytes += bytes_per_bit * (slope + QUAD_BITS * quads) + BYTES_PER_BIN;
        slope += QUAD_BITS_PER_OCTAVE / (1 << SURVEY_OCTAVE_LOG2) * quads;
        survey->bytes[bin] = bytes;
    }
}

CODEC_FN float estimate_at(const struct survey *survey, int32_t log_scale) {
    const int32_t bin = min_i32(log_scale >> BIN_SHIFT, SURVEY_BINS - 1);
    const float part = (float)(log_scale - (bin << BIN_SHIFT)) / (1 << BIN_SHIFT);
    return survey->bytes[bin] + part * (survey->bytes[bin + 1] - survey->bytes[bin]);
}

/* Gives the log_scale whose estimate is `bytes`, or 0 if the estimate never comes to so much. */
CODEC_FN int32_t log_scale_for(const struct survey *survey, float bytes) {
    if (!(bytes < survey->bytes[0]))
        return 0;
    if (bytes <= 0)
        return MAX_LOG_SCALE;
    int32_t bin = 0;
    for (int32_t half = SURVEY_BINS / 2; half; half /= 2)
        bin += survey->bytes[bin + half] > bytes ? half : 0;
    const float part = (survey->bytes[bin] - bytes) / (survey->bytes[bin] - survey->bytes[bin + 1]);
    return (bin << BIN_SHIFT) + (int32_t)(part * (1 << BIN_SHIFT));
}
