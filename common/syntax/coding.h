/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a tile is coded, from the marker segments COD, COC, QCD, QCC, RGN and POC (A.6), and from
 * Part 2's DFS and ATK (T.801, A.3). */
#pragma once

#include "common/base/array.h"
#include "common/codec/block_styles.h"
#include "common/syntax/geometry.h"
#include "common/syntax/segments.h"

/* A higher number names an ATK segment. */
enum { WAVELET_9_7, WAVELET_5_3, WAVELET_NUMBERS = 256 };

struct component_coding {
    struct partition partition;
    uint8_t block_style;
    uint8_t roi_shift;
    uint8_t wavelet;
    bool reversible;
    /* Sqcd and the steps after it. They point into the code-stream; see band_quantiser(). */
    const uint8_t *steps;
    uint32_t steps_size;
};

/* The packets of some resolutions, components and layers, which a POC puts in one order. */
struct progression_volume {
    enum progression progression;
    uint32_t first_resolution, end_resolution, first_component, end_component, end_layer;
};

struct tile_coding {
    enum progression progression;
    uint32_t layers;
    bool colour_transform;
    /* By a wavelet's number, this points at the parameters of its ATK segment, or is NULL. */
    const uint8_t *kernels[WAVELET_NUMBERS];
    ARRAY_OF(struct component_coding) components;
    ARRAY_OF(struct progression_volume) volumes; /* There are none without a POC. */
};

/* A component's number takes two bytes only in a picture that has more than 256. */
static inline uint32_t component_number_size(const struct tile_coding *coding) {
    return coding->components.count > 256 ? 2 : 1;
}

void tile_coding_free(struct tile_coding *coding);

bool tile_coding_copy(struct tile_coding *to, const struct tile_coding *from, htj2k_error *error);

/* Whether coding_apply() or coding_add_volumes() reads this marker's segments. */
bool marker_sets_coding(uint32_t marker);

/* Applies one header's segments, but for POC. Those for one component take precedence over those
 * for all, wherever they stand. */
bool coding_apply(struct tile_coding *coding, struct segment_walk header, bool is_main,
                  htj2k_error *error);

/* Appends the volumes of one header's POC segments. */
bool coding_add_volumes(struct tile_coding *coding, struct segment_walk header, htj2k_error *error);

/* A band's step is 2^(range - exponent) * (1 + mantissa / 2^11), where the range is the component's
 * depth, and one more for each direction in which the band is high-pass (E.1). */
struct band_quantiser {
    int32_t exponent;
    uint32_t mantissa;
    int32_t bit_planes; /* This is Mb, without any shift for a region of interest. */
};

/* LL belongs to resolution 0. False if the header has no step for this band. */
bool band_quantiser(const struct component_coding *coding, uint32_t resolution,
                    enum orientation orientation, struct band_quantiser *quantiser);
