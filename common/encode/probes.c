/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/probes.h"

#include "common/base/error.h"
#include "common/encode/math/narrow.h"

#define SITES (PROBES * SITES_OF_PROBE)

/* This is odd, so it visits every entry. Entries that are near each other, and a probe's sites,
 * then lie all over the picture and the bands. */
#define SHUFFLE 157

/* A block's rows are cut into pieces, each of which could be a site. */
static uint32_t pieces_across(const struct block *block) {
    return (block->width + PROBE_LENGTH - 1) / PROBE_LENGTH;
}

/* LL has none. In a nearly flat picture its values crowd together, in the middle of some step. */
static uint32_t piece_count(const struct block *block) {
    const uint32_t band = block->step % MAX_BANDS;
    return band > 0 && band < PROBED_BANDS ? pieces_across(block) * block->height : 0;
}

/* The pieces are numbered down each column of pieces. */
static struct probe_site site_at(const struct plan *plan, const struct block *block,
                                 uint32_t piece) {
    const uint32_t x = piece / block->height * PROBE_LENGTH, y = piece % block->height;
    return (struct probe_site){.samples = block->samples + y * block->pitch + x,
                               .pitch = y + 1 < block->height ? block->pitch : 0,
                               .step = block->step,
                               .last_column = (uint8_t)min_u32(block->width - 1 - x, PROBE_LENGTH),
                               .finest = is_finest_band(plan, block->step)};
}

/* The sites are evenly spaced among all pieces. A small picture has fewer, and the rest stay empty.
 */
bool probes_place(struct plan *plan, htj2k_error *error) {
    plan->sites = allocate(SITES * sizeof *plan->sites, error);
    if (!plan->sites)
        return false;
    uint64_t pieces = 0;
    for (uint32_t i = 0; i < plan->block_count; i++)
        pieces += piece_count(&plan->blocks[i]);
    const uint64_t count = pieces < SITES ? pieces : SITES;
    const struct block *block = plan->blocks;
    for (uint64_t n = 0, before = 0; n < count; n++) {
        const uint64_t piece = (2 * n + 1) * pieces / (2 * count);
        while (piece >= before + piece_count(block))
            before += piece_count(block++);
        plan->sites[n * SHUFFLE % SITES] = site_at(plan, block, (uint32_t)(piece - before));
    }
    return true;
}
