/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/stager.h"

#include "common/base/cores.h"

#include <assert.h>
#include <string.h>

/* With threads=0 there are at most so many threads, and each takes so many bytes at a time. Both
 * were tuned beside an H100. */
#define MAX_STAGING_THREADS 16
#define STAGING_SHARE (512 * 1024)

void stager_init(struct stager *stager, const struct gpu *gpu) {
    uint32_t threads = gpu->threads;
    if (!threads) {
        const uint32_t cores = usable_cores();
        threads = cores < MAX_STAGING_THREADS ? cores : MAX_STAGING_THREADS;
    }
    lazy_pool_init(&stager->pool, threads);
}

void stager_close(struct stager *stager) {
    lazy_pool_close(&stager->pool);
}

bool stager_reserve(struct stager *stager, size_t size, htj2k_error *error) {
    return size <= STAGING_SHARE || lazy_pool_get(&stager->pool, error);
}

struct staging {
    const struct row_copy *copies;
    size_t count;
};

static uint32_t rows_per_share(const struct row_copy *copy) {
    return STAGING_SHARE / copy->bytes + 1;
}

/* Gives the last copy that starts by this share. */
static const struct row_copy *copy_of_share(const struct staging *staging, uint32_t share) {
    size_t low = 0, high = staging->count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (staging->copies[middle].first_share <= share)
            low = middle;
        else
            high = middle;
    }
    return &staging->copies[low];
}

static void copy_share(void *staging, uint32_t share) {
    const struct row_copy *copy = copy_of_share(staging, share);
    const ptrdiff_t first = (ptrdiff_t)(share - copy->first_share) * rows_per_share(copy);
    const ptrdiff_t end = first + rows_per_share(copy);
    for (ptrdiff_t y = first; y < end && y < copy->rows; y++)
        memcpy(copy->to + y * copy->to_stride, copy->from + y * copy->from_stride, copy->bytes);
}

bool stager_copy(struct stager *stager, struct row_copy *copies, size_t count, htj2k_error *error) {
    struct staging staging = {copies, count};
    uint32_t shares = 0;
    size_t size = 0;
    for (struct row_copy *copy = copies; copy < copies + count; copy++) {
        assert(copy->bytes && copy->rows);
        copy->first_share = shares;
        shares += (copy->rows - 1) / rows_per_share(copy) + 1;
        size += (size_t)copy->bytes * copy->rows;
    }
    if (size <= STAGING_SHARE) {
        for (uint32_t share = 0; share < shares; share++)
            copy_share(&staging, share);
        return true;
    }
    struct pool *pool = lazy_pool_get(&stager->pool, error);
    if (!pool)
        return false;
    struct task task = {.run = copy_share, .context = &staging, .items = shares};
    pool_start(pool, &task);
    pool_wait(pool, &task);
    return true;
}
