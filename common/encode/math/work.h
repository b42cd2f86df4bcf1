/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's working memory, in which each stage leaves its results for the next. */
#pragma once

#include "common/encode/math/frame_params.h"
#include "common/encode/math/plan_tables.h"

#define SURVEY_OCTAVE_LOG2 3
#define SURVEY_BINS (32 << SURVEY_OCTAVE_LOG2)

/* This is the histogram from which rate control starts; see survey.h. */
struct survey {
    uint32_t quads[SURVEY_BINS];
    uint32_t match, misfit;       /* recognition.h explains these. A match of 0 is none. */
    float bytes[SURVEY_BINS + 1]; /* These are the estimates at the start of each bin. */
};

/* An attempt is a round, with the size that it came to. */
struct attempt {
    int32_t log_scale;
    float trim;
    uint32_t size;
};

/* This is the state of the HT coder's rate control; see search.h. */
struct search {
    /* These are the nearest on each side of the budget. A size of 0 means that there is none. */
    struct attempt over, under;
    struct attempt before; /* The last round displaced this one. */
    struct attempt best;   /* This is the largest that fits. */
    int32_t recognised;    /* This log_scale is the last generation's, and has not been tried. */
    uint32_t rounds;
    int32_t reach;   /* Trimming may stand in for at most this change of log_scale. */
    bool fitted;     /* The last round kept within the budget. */
    uint32_t stalls; /* So many rounds in a row fell on the same side of a closed bracket. */
};

#define RANKS 256

/* This is the state of the classic coder's rate control; see truncation.h. */
struct truncation {
    uint32_t bytes[RANKS]; /* The coding passes of each rank cost so many. */
    uint32_t allowance;    /* The round may spend so many bytes. */
    uint32_t least_rank;   /* It keeps all passes from this rank up. */
    uint32_t left;         /* So many bytes are still unspent. */
    uint32_t best_allowance, best_size;
    uint32_t rounds;
};

/* A block's segment lies in its slot in two pieces; see segment.h. Both sizes are 0 if it is empty.
 * A classic block has only a head. */
struct coded_block {
    uint16_t head, tail;
    uint16_t symbols;   /* So many MEL symbols are still to be coded. */
    uint16_t tail_bits; /* The VLC stream uses so many bits of its last byte; 0 means all. */
    uint32_t offset;    /* The segment starts here in its packet's body. */
    /* A classic block has so many bit-planes, and keeps `passes` of its `all_passes`. */
    uint8_t bit_planes, passes, all_passes;
};

CODEC_FN struct coded_block empty_block(void) {
    const struct coded_block empty = {0, 0, 0, 0, 0, 0, 0, 0};
    return empty;
}

CODEC_FN uint32_t segment_size(struct coded_block coded) {
    return coded.head + coded.tail;
}

struct coded_packet {
    uint32_t header, body;
    uint32_t bytes_before, plt_before; /* These are sums over all earlier packets. */
};

struct work {
    struct frame_params *params;
    struct survey *survey;
    struct search *search;
    struct truncation *truncation;
    coef *coefs;
    uint8_t *slots; /* These lie within `coefs`; see struct plan. */
    struct coded_block *blocks;
    uint32_t *nodes;
    struct coded_packet *packets; /* One more than the plan has holds the totals. */
};

/* Each array may hold several frames, one after another. */
CODEC_FN struct work work_of_frame(const struct plan *plan, const struct work *first,
                                   size_t frame) {
    const struct work work = {first->params + frame,
                              first->survey + frame,
                              first->search + frame,
                              first->truncation + frame,
                              first->coefs + frame * plan->coef_count,
                              first->slots + frame * plan->coef_count * sizeof(coef),
                              first->blocks + frame * plan->block_count,
                              first->nodes + frame * plan->node_count,
                              first->packets + frame * (plan->packet_count + 1)};
    return work;
}

CODEC_FN uint8_t *slot_at(const struct work *work, uint32_t slot) {
    return work->slots + (size_t)slot * SLOT_UNIT;
}
