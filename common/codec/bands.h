/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bands that the wavelet makes of a component, and the code-blocks that they are cut into.
 *
 * Wavelet levels are numbered from 1, which makes the finest bands. Bands are numbered in
 * code-stream order: LL is 0, and then come HL, LH and HH of each level, from the deepest up.
 */
#pragma once

#include "common/codec/portable.h"

/* These are the standard's limits on a code-block (A.6.1). */
#define MAX_BLOCK_SIDE 1024
#define MAX_BLOCK_SAMPLES 4096

/* HL is high-pass along rows, and LH along columns. */
enum orientation { BAND_LL, BAND_HL, BAND_LH, BAND_HH };

/* The sides that a wavelet level halves. Only Part 2's DFS has levels that do not halve both. */
enum split { SPLIT_NONE, SPLIT_WIDTH, SPLIT_HEIGHT, SPLIT_BOTH };

/* These two give 1 or 0. */
CODEC_FN uint32_t halves_width(uint32_t split) {
    return split & 1;
}

CODEC_FN uint32_t halves_height(uint32_t split) {
    return split >> 1;
}

/* A level makes LL, and the bands that are high-pass only in the directions that it halves. */
CODEC_FN bool split_makes_band(uint32_t split, uint32_t orientation) {
    return !(orientation & ~split);
}

CODEC_FN uint32_t high_band_count(uint32_t split) {
    return (1U << (halves_width(split) + halves_height(split))) - 1;
}

CODEC_FN uint32_t band_count(uint32_t levels) {
    return 1 + 3 * levels;
}

CODEC_FN enum orientation band_orientation(uint32_t band) {
    return band ? (enum orientation)((band - 1) % 3 + 1) : BAND_LL;
}

/* Gives the number of one of a resolution's bands. Resolution 0 has only LL. */
CODEC_FN uint32_t band_number(uint32_t resolution, enum orientation orientation) {
    return resolution ? 3 * (resolution - 1) + orientation : 0;
}

/* Gives the level that makes a band, in a component of so many levels. */
CODEC_FN uint32_t band_level(uint32_t levels, uint32_t band) {
    return band ? levels - (band - 1) / 3 : levels;
}

/* A band's range is one bit wider than the samples' for each high-pass filter (Table E.1). */
CODEC_FN uint32_t band_gain_log2(enum orientation orientation) {
    return (orientation & 1) + (orientation >> 1);
}
