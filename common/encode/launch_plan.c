/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job's launches, for the caller to read. They come from the code that makes the real ones. */
#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/encode/route.h"

#include <stdlib.h>

/* The launches are walked twice: first to count them, then, once allocated, to list them. */
struct listing {
    htj2k_launch_plan totals;
    size_t frame; /* A split route's frames run one by one, and this is the present one. */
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
    /* HTJ2K_MAX_BATCH frames of under 2^32 items in under 2^8 kernels cannot overflow these. */
    totals->items += copy.items;
    totals->blocks += copy.blocks;
    return true;
}

static void walk_route(const htj2k_encoder *encoder, size_t count, struct listing *listing) {
    struct run run = {.params = &encoder->params, .count = count};
    for (; run.first <= HTJ2K_STAGE_PACKETIZE; run.first = run.last + 1) {
        run.last = stretch_end(encoder->cpu_stages, run.first, HTJ2K_STAGE_PACKETIZE);
        if (!mask_has_stage(encoder->cpu_stages, run.first))
            encoder->gpu.backend->list_launches(encoder->gpu.state, &run, add_launch, listing);
    }
}

static void walk(const htj2k_encoder *encoder, size_t count, struct listing *listing) {
    listing->totals = (htj2k_launch_plan){0};
    listing->frame = 0;
    if (!encoder->cpu_stages) {
        walk_route(encoder, count, listing);
        return;
    }
    for (; listing->frame < count; listing->frame++)
        walk_route(encoder, 1, listing);
}

htj2k_launch_plan *htj2k_launch_plan_new(const htj2k_encoder *encoder, size_t count,
                                         htj2k_error *error) {
    if (!encoder_check(encoder, error))
        return NULL;
    USE_DEFAULT_FLOATS();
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
