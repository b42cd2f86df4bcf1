/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job's launches, for the caller to read. They come from the code that makes the real ones. */
#include "common/base/error.h"
#include "common/encode/route.h"

#include <stdlib.h>

/* The launches are walked twice: first to count them, then, once allocated, to list them. */
struct listing {
    htj2k_launch_plan totals;
    size_t frame; /* of a split route, whose frames run one by one */
    htj2k_launch *launches;
};

static bool add_launch(void *context, const htj2k_launch *launch) {
    struct listing *listing = context;
    htj2k_launch_plan *totals = &listing->totals;
    htj2k_launch copy = *launch;
    copy.wave += listing->frame;
    copy.first_frame += listing->frame;
    if (listing->launches)
        listing->launches[totals->launch_count] = copy;
    totals->launch_count++;
    totals->waves = copy.wave + 1;
    /* HTJ2K_MAX_BATCH frames of under 2^32 items in under 2^8 kernels: these cannot overflow. */
    totals->items += copy.items;
    totals->blocks += copy.blocks;
    return true;
}

static void walk(const htj2k_encoder *encoder, size_t count, struct listing *listing) {
    const bool split = encoder->cpu_stages;
    listing->totals = (htj2k_launch_plan){0};
    for (listing->frame = 0; listing->frame < (split ? count : 1); listing->frame++) {
        struct run run = {.params = &encoder->params, .count = split ? 1 : count};
        for (; run.first <= HTJ2K_STAGE_PACKETIZE; run.first = run.last + 1) {
            run.last = stretch_end(encoder->cpu_stages, run.first, HTJ2K_STAGE_PACKETIZE);
            if (!(encoder->cpu_stages >> run.first & 1))
                encoder->gpu.backend->list_launches(encoder->gpu.state, &run, add_launch, listing);
        }
    }
}

htj2k_launch_plan *htj2k_launch_plan_new(const htj2k_encoder *encoder, size_t count,
                                         htj2k_error *error) {
    if (count < 1 || count > HTJ2K_MAX_BATCH) {
        error_set(error, HTJ2K_ERROR_INVALID, "a job has from 1 to %d frames, not %zu",
                  HTJ2K_MAX_BATCH, count);
        return NULL;
    }
    struct listing listing = {0};
    walk(encoder, count, &listing);
    const size_t launches = listing.totals.launch_count;
    htj2k_launch_plan *plan =
        allocate(sizeof *plan + launches * (sizeof(htj2k_launch) + sizeof(void *)), error);
    if (!plan)
        return NULL;
    listing.launches = (htj2k_launch *)(plan + 1);
    const htj2k_launch **pointers = (const htj2k_launch **)(listing.launches + launches);
    walk(encoder, count, &listing);
    for (size_t i = 0; i < launches; i++)
        pointers[i] = &listing.launches[i];
    *plan = listing.totals;
    plan->launches = pointers;
    return plan;
}

void htj2k_launch_plan_free(htj2k_launch_plan *plan) {
    free(plan);
}
