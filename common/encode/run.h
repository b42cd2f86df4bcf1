/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A run: consecutive stages of the encoder, on some of the caller's pictures. */
#pragma once

#include "common/device/frame_memory.h"
#include "common/encode/math/frame_params.h"
#include "common/encode/settings.h"

#include <stdatomic.h>

/* Where a code-stream goes. */
struct output {
    bool in_cuda;
    uint8_t *data;
    uint32_t capacity;
    uint64_t *size; /* It may be NULL. */
};

/* A frame of a job. */
struct picture {
    struct caller_planes input;
    struct output output;
    struct outcome outcome;
};

/* A run that starts after the first stage finds its data in the workspace's working memory, and one
 * that ends before the last leaves it there; such a run has one picture. The params and the
 * pictures stay valid until the run has been waited for. */
struct run {
    htj2k_stage first, last;
    const struct frame_params *params;
    struct picture *pictures;
    size_t count;
    bool timed;
    const atomic_bool *cancelled; /* It is NULL if the run cannot be cancelled. */
};

static inline bool run_is_cancelled(const struct run *run) {
    return run->cancelled && *run->cancelled;
}

/* In a mask of stages, stage n is bit n. */
static inline uint32_t stage_mask(htj2k_stage first, htj2k_stage last) {
    return (2U << last) - (1U << first);
}

static inline bool mask_has_stage(uint32_t mask, htj2k_stage stage) {
    return mask >> stage & 1;
}

/* Gives the rows in the form that the stages read. */
static inline struct plane plane_of_rows(struct plane_rows rows) {
    return (struct plane){rows.first, rows.stride, rows.count};
}

/* Copies frame `index` of the caller's array to a struct of this release's size. */
bool frame_read(htj2k_frame *frame, const htj2k_frame *frames, size_t index, htj2k_error *error);

/* These two take a frame that frame_read() has given. */
bool input_from_frame(struct caller_planes *input, const struct settings *settings,
                      const htj2k_frame *frame, htj2k_error *error);
bool output_from_frame(struct output *output, const htj2k_frame *frame, htj2k_error *error);

/* Describes a picture like the frame's, to size memory by. Its output is NULL, and so are its
 * planes if the frame's first is. */
bool picture_like_frame(struct picture *picture, const struct settings *settings,
                        const htj2k_frame *frame, htj2k_error *error);

/* Checks what the stages reported of a picture. */
bool check_outcome(const struct picture *picture, htj2k_error *error);
