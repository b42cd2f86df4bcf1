/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This builds the tables of math/plan_tables.h from settings. All size arithmetic happens here,
 * once. */
#pragma once

#include "common/encode/math/work.h"
#include "common/encode/settings.h"

/* These keep the tables under about 400 MB, and PLT within its 256 marker segments. */
#define MAX_BLOCKS (1U << 22)
#define MAX_PACKETS (1U << 21)

/* plan_free() is due whether this succeeds or not. */
bool plan_build(struct plan *plan, const struct settings *settings, htj2k_error *error);

/* Makes a plan of `count` blocks and nothing else, each with room for MAX_BIT_PLANES. Of `shapes`,
 * only the widths, heights and steps are read. */
bool plan_of_blocks(struct plan *plan, bool classic, const struct block *shapes, uint32_t count,
                    htj2k_error *error);

void plan_free(struct plan *plan);

/* Gives the most bytes that the segment of such a block can take. */
uint32_t plan_segment_size(bool classic, uint32_t width, uint32_t height, uint32_t bit_planes);

/* Cuts a level's transforms into strips of at most `width` by `height` input samples: a multiple of
 * TRANSFORM_ALIGN by a multiple of 2. Counts them and, unless `list` is NULL, lists them. */
uint32_t plan_strips(const struct plan *plan, uint32_t level_index, uint32_t width, uint32_t height,
                     struct strip *list);

/* Transforms are grouped by level index, which is their wavelet level less 1. With no levels there
 * are still first transforms, which say where the planes are. */
static inline uint32_t plan_transform_levels(const struct plan *plan) {
    return max_u32(plan->levels, 1);
}

/* Allocates working memory for so many frames through `get`, which gives NULL if it fails. */
typedef void *work_allocator(void *context, size_t size, htj2k_error *error);
bool plan_allocate_work(const struct plan *plan, size_t frames, struct work *work,
                        work_allocator *get, void *context, htj2k_error *error);
