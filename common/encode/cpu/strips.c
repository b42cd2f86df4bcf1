/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/cpu/strips.h"

#include "common/base/error.h"
#include "common/encode/plan.h"

#include <stdlib.h>

/* Gives which of its strips' components a transform is. */
static uint32_t component_in_strip(const struct plan *plan, uint32_t transform) {
    const uint32_t component = plan->transforms[transform].component;
    const bool together = plan->colour_transform && transform < plan->level_transforms[1];
    return together && component != ALPHA_COMPONENT ? component : 0;
}

static int32_t next_multiple(int32_t value, int32_t unit) {
    return (value / unit + 1) * unit;
}

/* Counts a level's strips and, unless `list` is NULL, lists them. `firsts` is told where each
 * transform's start. */
static uint32_t list_strips(const struct plan *plan, uint32_t level_index, struct cpu_strip *list,
                            uint32_t *firsts) {
    uint32_t count = 0;
    for (uint32_t i = plan->level_transforms[level_index];
         i < plan->level_transforms[level_index + 1]; i++) {
        const struct transform *t = &plan->transforms[i];
        firsts[i] = count;
        if (component_in_strip(plan, i))
            continue;
        const bool colour = plan->colour_transform && level_index == 0 && t->component == 0;
        for (int32_t y = t->y0 & ~1; y < t->y1; y = next_multiple(y, CPU_STRIP_HEIGHT)) {
            for (int32_t x = t->x0 & ~1; x < t->x1; x = next_multiple(x, CPU_STRIP_WIDTH)) {
                if (list)
                    list[count] = (struct cpu_strip){
                        .transform = i,
                        .components = colour ? 3 : 1,
                        .x = x,
                        .y = y,
                        .right = min_i32(next_multiple(x, CPU_STRIP_WIDTH), t->x1 + t->x1 % 2),
                        .bottom = min_i32(next_multiple(y, CPU_STRIP_HEIGHT), t->y1),
                        .first_block = NO_BLOCK};
                count++;
            }
        }
    }
    return count;
}

static uint32_t first_of_band(const struct transform *t, enum orientation band) {
    return area_index(band_area(t, band), t->x0 / 2, t->y0 / 2);
}

/* A level's bands lie in the order of its transforms. */
static uint32_t transform_of_block(const struct plan *plan, uint32_t level_index,
                                   const struct block *block) {
    uint32_t low = plan->level_transforms[level_index],
             high = plan->level_transforms[level_index + 1];
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        if (first_of_band(&plan->transforms[middle], BAND_HL) <= block->samples)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Gives false if the block lies in more than one strip. */
static bool place_block(struct strips *strips, const struct plan *plan, const uint32_t *firsts,
                        uint32_t index) {
    enum { WIDTH = CPU_STRIP_WIDTH / 2, HEIGHT = CPU_STRIP_HEIGHT / 2 };
    const struct block *block = &plan->blocks[index];
    const uint32_t band = block->step % MAX_BANDS, level = band_level(plan->levels, band);
    if (band == 0 || level > KEPT_LEVELS) {
        strips->other_blocks[strips->other_count++] = index;
        return true;
    }
    const uint32_t transform = transform_of_block(plan, level - 1, block),
                   component = component_in_strip(plan, transform);
    const struct transform *t = &plan->transforms[transform];
    const uint32_t offset = block->samples - first_of_band(t, band_orientation(band));
    const uint32_t x = t->x0 / 2 + offset % block->pitch, y = t->y0 / 2 + offset / block->pitch;
    const uint32_t left = t->x0 / CPU_STRIP_WIDTH, top = t->y0 / CPU_STRIP_HEIGHT,
                   across = (t->x1 - 1) / CPU_STRIP_WIDTH + 1 - left;
    struct cpu_strip *strip = strips->of_level[level - 1] + firsts[transform - component] +
                              ((y / HEIGHT - top) * across + x / WIDTH - left);
    strips->places[index] = (struct block_place){strip->first_block, x % WIDTH, y % HEIGHT,
                                                 component, band_orientation(band)};
    strip->first_block = index;
    return x % WIDTH + block->width <= WIDTH && y % HEIGHT + block->height <= HEIGHT;
}

static bool fill_tables(struct strips *strips, const struct plan *plan, uint32_t *firsts,
                        htj2k_error *error) {
    for (uint32_t i = 0; i < plan_transform_levels(plan); i++) {
        strips->counts[i] = list_strips(plan, i, NULL, firsts);
        strips->of_level[i] = allocate(strips->counts[i] * sizeof(struct cpu_strip), error);
        if (!strips->of_level[i])
            return false;
        list_strips(plan, i, strips->of_level[i], firsts);
    }
    if (plan->classic || !plan->levels)
        return true;
    strips->places = allocate(plan->block_count * sizeof *strips->places, error);
    strips->other_blocks = allocate(plan->block_count * sizeof *strips->other_blocks, error);
    if (!strips->places || !strips->other_blocks)
        return false;
    for (uint32_t block = 0; block < plan->block_count && strips->places; block++) {
        if (!place_block(strips, plan, firsts, block)) {
            free(strips->places);
            strips->places = NULL;
        }
    }
    return true;
}

bool strips_build(struct strips *strips, const struct plan *plan, htj2k_error *error) {
    *strips = (struct strips){0};
    uint32_t *firsts = allocate(plan->transform_count * sizeof *firsts, error);
    const bool built = firsts && fill_tables(strips, plan, firsts, error);
    free(firsts);
    return built;
}

void strips_free(struct strips *strips) {
    for (uint32_t i = 0; i < MAX_LEVELS; i++)
        free(strips->of_level[i]);
    free(strips->places);
    free(strips->other_blocks);
}
