/* Step sizes and bit-planes for each band (Annex E). */
#pragma once

#include "codec/lifting.h"
#include "settings.h"

/* The Qfactor whose steps are the finest, and whose bit-planes therefore bound all buffers. */
#define FINEST_QFACTOR 100

/* Bands are numbered in code-stream order: LL, then HL, LH and HH from the deepest level up. */
static inline enum orientation band_orientation(uint32_t band) {
    return band ? (enum orientation)((band - 1) % 3 + 1) : BAND_LL;
}

/* 1 for the finest bands. */
static inline uint32_t band_level(uint32_t levels, uint32_t band) {
    return band ? levels - (band - 1) / 3 : levels;
}

struct step {
    uint16_t code; /* as QCD holds it: an exponent from bit 11 up, over a mantissa */
    uint8_t bit_planes;
    float reciprocal;
};

struct quantiser {
    uint32_t guard_bits;
    struct step step[MAX_COMPONENTS][MAX_BANDS];
};

void quantiser_build(struct quantiser *quantiser, const struct settings *settings, double qfactor);
void quantiser_to_params(const struct quantiser *quantiser, struct frame_params *params);
