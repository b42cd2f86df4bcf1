/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/plan_cache.h"

#include "common/base/error.h"

#include <stdlib.h>

/* A stream may go back and forth between a few shapes, as its two fields or two sources may. */
#define MOST_UNUSED_PLANS 3

struct cached_plan {
    struct cached_plan *next; /* This follows it in its bucket. */
    uint64_t last_job;
    struct decode_plan plan;
    size_t key_size;
    uint8_t key[];
};

static void forget_plans_before(struct plan_cache *cache, uint64_t job) {
    for (size_t i = 0; i < PLAN_BUCKETS; i++) {
        for (struct cached_plan **link = &cache->buckets[i]; *link;) {
            struct cached_plan *cached = *link;
            if (cached->last_job >= job) {
                link = &cached->next;
                continue;
            }
            *link = cached->next;
            cache->count--;
            decode_plan_free(&cached->plan);
            free(cached);
        }
    }
}

void plan_cache_next_job(struct plan_cache *cache) {
    if (cache->count - cache->used > MOST_UNUSED_PLANS)
        forget_plans_before(cache, cache->job);
    cache->job++;
    cache->used = 0;
}

void plan_cache_free(struct plan_cache *cache) {
    forget_plans_before(cache, UINT64_MAX);
    free(cache->key.at);
}

static bool add_to_key(struct plan_cache *cache, const void *bytes, size_t size,
                       htj2k_error *error) {
    const size_t start = cache->key.count;
    if (!ARRAY_RESIZE(cache->key, start + size, error))
        return false;
    memcpy(cache->key.at + start, bytes, size);
    return true;
}

/* `owner` tells one header from another. */
static bool add_segments(struct plan_cache *cache, uint32_t owner, struct segment_walk header,
                         htj2k_error *error) {
    for (struct marker_segment segment; next_segment(&header, &segment);) {
        const bool shapes_plan = segment.marker == MARKER_SIZ || segment.marker == MARKER_COD ||
                                 segment.marker == MARKER_COC || segment.marker == MARKER_POC ||
                                 segment.marker == MARKER_DFS || segment.marker == MARKER_ATK;
        const uint32_t label[] = {owner, segment.marker << 16 | segment.size};
        if (shapes_plan && !(add_to_key(cache, label, sizeof label, error) &&
                             add_to_key(cache, segment.body, segment.size, error)))
            return false;
    }
    return true;
}

static bool make_key(struct plan_cache *cache, const struct headers *headers,
                     struct picture_part part, htj2k_error *error) {
    cache->key.count = 0;
    if (!add_to_key(cache, &part, sizeof part, error) ||
        !add_segments(cache, UINT32_MAX, headers->main, error))
        return false;
    /* Even a tile that has only its own steps counts differently against the limits. */
    for (uint32_t tile = 0; tile < headers->tiles.count; tile++) {
        const uint32_t label[] = {tile, 0};
        if (headers->tiles.at[tile].own_coding && !add_to_key(cache, label, sizeof label, error))
            return false;
    }
    for (uint32_t i = 0; i < headers->parts.count; i++) {
        const uint32_t tile = headers->parts.at[i].tile;
        const struct tile_places *places = &headers->tiles.at[tile];
        const uint32_t owner = 2 * tile + (i == places->first_part);
        if (places->own_coding && !add_segments(cache, owner, part_segments(headers, i), error))
            return false;
    }
    return true;
}

static struct cached_plan **bucket_of_key(struct plan_cache *cache) {
    uint32_t hash = 0;
    for (size_t i = 0; i < cache->key.count; i++)
        hash = hash * 31 + cache->key.at[i];
    return &cache->buckets[hash % PLAN_BUCKETS];
}

static const struct decode_plan *use(struct plan_cache *cache, struct cached_plan *cached) {
    cache->used += cached->last_job != cache->job;
    cached->last_job = cache->job;
    return &cached->plan;
}

bool plan_cache_find(struct plan_cache *cache, const struct headers *headers,
                     struct picture_part part, const struct decode_plan **plan,
                     htj2k_error *error) {
    *plan = NULL;
    if (!make_key(cache, headers, part, error))
        return false;
    for (struct cached_plan *cached = *bucket_of_key(cache); cached && !*plan;
         cached = cached->next) {
        if (cached->key_size == cache->key.count &&
            !memcmp(cached->key, cache->key.at, cached->key_size))
            *plan = use(cache, cached);
    }
    return true;
}

const struct decode_plan *plan_cache_add(struct plan_cache *cache, struct headers *headers,
                                         struct picture_part part, struct packet_limits limits,
                                         htj2k_error *error) {
    struct cached_plan *cached = allocate(sizeof *cached + cache->key.count, error);
    if (!cached)
        return NULL;
    if (!decode_plan_build(&cached->plan, headers, part, limits, error)) {
        decode_plan_free(&cached->plan);
        free(cached);
        return NULL;
    }
    cached->key_size = cache->key.count;
    memcpy(cached->key, cache->key.at, cached->key_size);
    struct cached_plan **bucket = bucket_of_key(cache);
    cached->next = *bucket;
    *bucket = cached;
    cache->count++;
    return use(cache, cached);
}
