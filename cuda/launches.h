/* A plan as the list of kernel launches that codes one frame. No driver call is made here. */
#pragma once

#include "codec/search.h"
#include "kernel_args.h"

struct launch {
    const char *kernel;
    uint32_t warps, shared_per_warp;
    uint32_t strip_height, span_bytes; /* 0 but for the wavelet */
};

/* begin_frame comes first, and then a launch for each wavelet level. */
#define FIRST_LEVEL_LAUNCH 1
#define LAUNCHES_PER_ROUND 5
#define MAX_LAUNCHES (FIRST_LEVEL_LAUNCH + MAX_LEVELS + 3 + LAUNCHES_PER_ROUND * MAX_ROUNDS)

/* Gives their number. A frame with a budget gets every round that it could need; those after the
 * last that it does need return at once. */
uint32_t list_launches(const struct plan *plan, bool budgeted,
                       struct launch launches[MAX_LAUNCHES]);

/* What every supported GPU gives a CTA on request. */
#define MAX_SHARED_PER_CTA (64 * 1024)

/* The widest blocks need so much shared memory with effort=best that a CTA has fewer warps. */
static inline uint32_t warps_per_cta(const struct launch *launch) {
    return min_u32(WARPS_PER_CTA, MAX_SHARED_PER_CTA / max_u32(launch->shared_per_warp, 1));
}
