/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the CPU cuts the wavelet into strips, and which blocks lie in each. Where no block has to be
 * coded twice, a thread keeps its strip's HL, LH and HH in its cache, and codes them at once. */
#pragma once

#include "common/encode/cpu/band_rows.h"
#include "htj2k.h"

/* A strip's rows stay in the first-level cache, and its bands in the second. Strips end at
 * multiples of these, as blocks of up to half their size do. */
#define CPU_STRIP_WIDTH 512
#define CPU_STRIP_HEIGHT 128

/* Deeper levels have too few strips to share their blocks well among threads. */
#define KEPT_LEVELS 2

struct cpu_strip {
    uint32_t transform;
    /* Under a colour transform, a first strip also does the next two transforms. */
    uint32_t components;
    int32_t x, y, right, bottom; /* All but the last are even. */
    uint32_t first_block;        /* This starts a chain through strips.places. */
};

#define NO_BLOCK UINT32_MAX

/* This is where a block lies among its strip's bands. */
struct block_place {
    uint32_t next;
    uint16_t x, y;
    uint8_t component, band;
};

struct strips {
    struct cpu_strip *of_level[MAX_LEVELS];
    uint32_t counts[MAX_LEVELS];
    /* This has an entry for each block. It is NULL if the strips cannot code blocks. */
    struct block_place *places;
    uint32_t *other_blocks, other_count; /* No strip codes these. */
};

/* strips_free() is due whether this succeeds or not. */
bool strips_build(struct strips *strips, const struct plan *plan, htj2k_error *error);
void strips_free(struct strips *strips);

/* Rows are a little longer than they need be, which spreads a block over the cache's sets. */
#define KEPT_PITCH (CPU_STRIP_WIDTH / 2 + 32)

struct __attribute__((aligned(64))) kept_bands {
    coef of[3][3][CPU_STRIP_HEIGHT / 2 * KEPT_PITCH];
};

CODEC_FN struct band_rows kept_rows(struct kept_bands *kept, bool narrow, uint32_t component,
                                    enum orientation band) {
    return (struct band_rows){kept->of[component][band - BAND_HL], KEPT_PITCH, narrow};
}
