/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host tells the stages about one frame, and what it learns from them. */
#pragma once

#include "common/encode/encode_limits.h"

struct step {
    uint16_t code;       /* QCD holds this: an exponent over an 11-bit mantissa. */
    uint16_t bit_planes; /* This is Mb (E.1). */
    float reciprocal;
};

/* At a scale s from 1 up, a band's step is (finest + (s - 1) * unit) * range. Once the first
 * factor comes to `coarsest`, it stays there and the band is all zeros. */
struct step_rule {
    float finest, unit, coarsest, range;
    float noise; /* This is the finest step of all, which is about what rounding samples adds. */
    /* The step's code lies here in `header`. It is 0 if another band's stands for it. */
    uint32_t header_offset;
};

/* This says how the finest level's HL, LH and HH are stored; see narrow.h. */
struct finest_bands {
    uint32_t narrow, fixed_point;
    /* By component and orientation, these turn a float into steps, or into fixed point's units. */
    float factors[MAX_COMPONENTS][4];
};

/* Without rate control, all of this is 0. */
struct budget {
    uint32_t bytes;       /* The code-stream may take so many before any padding. */
    uint32_t empty;       /* It takes so many with every block empty. */
    uint32_t padded_size; /* It is padded to this size, unless that is 0. */
    uint32_t ceiling;     /* If this is set, a scale of 1 comes first, and stands if it fits. */
};

/* This says how blocks are coded in the present round of rate control; see rounds.h. Without rate
 * control, all of it is 0. */
struct round {
    int32_t log_scale;
    float trim, trim_before;
    uint32_t recognised; /* The scale is the one that the picture was last coded with. */
    uint32_t same_scale; /* The round before had this scale too. */
    uint32_t settled;    /* The round before was the last. */
};

/* Blocks are numbered from 1 here, so that 0 means none. */
struct outcome {
    uint32_t size;
    uint32_t bad_block;  /* This block was left empty for having too many bit-planes. */
    uint32_t full_block; /* This reversible classic block outgrew its slot. */
    uint32_t late;       /* On a GPU, rate control needed more than its early rounds. */
};

/* All this may change from frame to frame. Rate control changes the round, the steps and the
 * header within one. */
struct frame_params {
    struct plane planes[MAX_COMPONENTS];
    uint8_t *output;       /* It is written only if the code-stream fits `capacity`. */
    uint64_t *output_size; /* It may be NULL. */
    struct outcome *outcome;
    uint32_t capacity;
    uint32_t left; /* So many pixels are skipped in each row. */
    struct budget budget;
    struct round round;
    struct finest_bands finest;
    struct step_rule rules[MAX_STEPS];
    struct step steps[MAX_STEPS];
    /* The size counts SIZ's entries for any components after the fourth, which the array leaves
     * out; see main_header_byte(). */
    uint32_t header_size;
    uint8_t header[MAX_MAIN_HEADER];
};
