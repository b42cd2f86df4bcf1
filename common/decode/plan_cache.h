/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plans that a workspace has made, found again by the header segments that they came from. */
#pragma once

#include "common/decode/decode_plan.h"

#define PLAN_BUCKETS 256

/* It starts as zeros. */
struct plan_cache {
    struct cached_plan *buckets[PLAN_BUCKETS];
    size_t count, used; /* These count all plans, and those that the present job has used. */
    uint64_t job;       /* This counts jobs. */
    ARRAY_OF(uint8_t) key;
};

/* Starts a job, and forgets the plans that the last one did not use, once there are several. */
void plan_cache_next_job(struct plan_cache *cache);

/* Looks for the plan of a code-stream whose tile-parts have been found. It sets `*plan` to NULL if
 * there is none, and fails only if memory runs out. Plans stay valid until the next job starts. */
bool plan_cache_find(struct plan_cache *cache, const struct headers *headers,
                     struct picture_part part, const struct decode_plan **plan, htj2k_error *error);

/* Builds and keeps the plan that plan_cache_find() has just failed to find. */
const struct decode_plan *plan_cache_add(struct plan_cache *cache, struct headers *headers,
                                         struct picture_part part, struct packet_limits limits,
                                         htj2k_error *error);

void plan_cache_free(struct plan_cache *cache);
