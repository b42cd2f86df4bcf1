/* A plan as the list of kernel launches that codes one frame. No driver call is made here. */
#pragma once

#include "kernel_args.h"

struct launch {
    const char *kernel;
    uint32_t warps, shared_per_warp;
    uint32_t strip_height, span_bytes; /* 0 but for the wavelet */
};

/* begin_frame, then a launch for each wavelet level, then these many more. */
#define FIRST_LEVEL_LAUNCH 1
#define MAX_LAUNCHES (FIRST_LEVEL_LAUNCH + MAX_LEVELS + 6)

/* Gives their number. */
uint32_t list_launches(const struct plan *plan, struct launch launches[MAX_LAUNCHES]);

/* What every supported GPU gives a CTA on request. The widest pixels (ARGB64) need 50 KB. */
#define MAX_SHARED_PER_CTA (64 * 1024)
