/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This turns a run into the kernel launches that do it, in order. No driver call is made here.
 *
 * Frames go in waves. A wave's frames share each launch, as the grid's rows, and every wave uses
 * the same working memory. A launch that would pass the limits is cut into several.
 */
#pragma once

#include "common/encode/run.h"
#include "cuda/encode/kernel_args.h"

/* Every supported GPU gives a CTA so much on request. */
#define MAX_SHARED_PER_CTA (64 * 1024)

/* Strips come in these heights, from the tallest, halving. */
#define STRIP_HEIGHTS 4
_Static_assert(MAX_STRIP_HEIGHT >> (STRIP_HEIGHTS - 1) == MIN_STRIP_HEIGHT,
               "the last height is the least");

#define KERNEL_ID(name) KERNEL_##name,
enum kernel { KERNELS(KERNEL_ID) KERNEL_COUNT };

const char *kernel_name(enum kernel kernel);

/* These limit a launch's grid, in CTAs. None may be 0. */
struct grid_limits {
    uint32_t columns, rows, total;
};

struct launcher {
    const struct plan *plan;
    struct grid_limits limits;
    uint32_t strip_counts[MAX_LEVELS][STRIP_HEIGHTS];
    uint32_t strips_wanted;
    uint32_t traces_size; /* This is the largest that a block has. */
};

/* An encoder is `alone` if it has only one job in flight. */
void launcher_init(struct launcher *launcher, const struct plan *plan, struct grid_limits limits,
                   bool alone);

/* Gives the most frames in a wave of a run of `count`. */
uint32_t wave_frames(const struct launcher *launcher, size_t count);

struct launch {
    enum kernel kernel;
    htj2k_stage first_stage, last_stage;
    uint32_t warps, shared_per_warp;                /* Each frame has so many warps. */
    uint32_t level_index, height_index, span_bytes; /* These are for kernels that work on strips. */
    uint32_t sweep;                                 /* This is for the classic coder's. */

    size_t wave, first_frame;
    uint32_t frames, first_cta, ctas, warps_per_cta;
};

/* The late part is the rounds of HT's rate control after EARLY_ROUNDS. Most frames do not need it.
 */
enum run_part { EARLY_PART = 1, LATE_PART = 2, WHOLE_RUN = EARLY_PART | LATE_PART };

bool run_has_late_part(const struct launcher *launcher, const struct run *run);

/* Calls `visit` for each launch, and stops at the first for which it gives false. */
typedef bool launch_fn(void *context, const struct launch *launch);
bool for_each_launch(const struct launcher *launcher, const struct run *run, enum run_part part,
                     launch_fn *visit, void *context);

htj2k_launch describe_launch(const struct launch *launch);
