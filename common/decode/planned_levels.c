/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/planned_levels.h"

int64_t place_in_band(const struct planned_level *level, uint32_t x, uint32_t y) {
    return ((int64_t)y - (level->top >> halves_height(level->split))) * level->pitch + x -
           (int64_t)(level->left >> halves_width(level->split));
}

bool needs_general_level(const struct component_coding *coding, uint32_t resolution) {
    return coding->wavelet > WAVELET_5_3 ||
           resolution_split(&coding->partition, resolution) != SPLIT_BOTH;
}

static uint32_t last_resolution(const struct level_source *source, uint32_t c) {
    return source->coding->components.at[c].partition.levels - source->reduce;
}

/* A general level writes no samples. */
static bool last_level_writes_samples(const struct level_source *source, uint32_t c) {
    const uint32_t last = last_resolution(source, c);
    return last && !needs_general_level(&source->coding->components.at[c], last);
}

static bool is_in_colour_transform(const struct level_source *source) {
    return source->component < 3 && has_colour_transform(source->coding);
}

/* The sweep in which the component becomes samples. */
static enum sweep_kind last_sweep(const struct level_source *source) {
    if (!is_in_colour_transform(source))
        return last_level_writes_samples(source, source->component) ? SWEEP_LAST
                                                                    : SWEEP_WITHOUT_WAVELET;
    const bool all_write = last_level_writes_samples(source, 0) &&
                           last_level_writes_samples(source, 1) &&
                           last_level_writes_samples(source, 2);
    return all_write ? SWEEP_LAST_WITH_COLOUR : SWEEP_WITHOUT_WAVELET;
}

uint32_t count_levels(const struct level_source *source) {
    return last_resolution(source, source->component) +
           (last_sweep(source) == SWEEP_WITHOUT_WAVELET);
}

static uint32_t earlier_edge(uint32_t edge, uint32_t margin, uint32_t cell_log2) {
    return (edge - min_u32(edge, margin)) >> cell_log2 << cell_log2;
}

static uint32_t later_edge(uint32_t edge, uint32_t margin, uint32_t cell_log2) {
    const uint64_t moved = (((uint64_t)edge + margin - 1) | ((1U << cell_log2) - 1)) + 1;
    return moved < UINT32_MAX ? (uint32_t)moved : UINT32_MAX;
}

/* So many samples are added on each side, and then as many as make whole cells. */
struct growth {
    uint32_t x, y, cell_width_log2, cell_height_log2;
};

static struct rect grown_within(struct rect rect, struct growth by, struct rect bounds) {
    if (rect_empty(rect))
        return rect;
    const struct rect grown = {earlier_edge(rect.x0, by.x, by.cell_width_log2),
                               earlier_edge(rect.y0, by.y, by.cell_height_log2),
                               later_edge(rect.x1, by.x, by.cell_width_log2),
                               later_edge(rect.y1, by.y, by.cell_height_log2)};
    return rect_overlap(grown, bounds);
}

/* The bands have room for every block that the lifting touches. They also have room for the margin
 * of a general level below, which works in this one's LL band: that margin is the reach again, at
 * twice the scale. Sizes go by four samples, so vectors stay aligned. */
static void lay_out(struct planned_level *level, const struct level_source *source,
                    struct rect wanted) {
    const struct partition *partition = &source->coding->components.at[source->component].partition;
    const struct rect whole = resolution_rect(source->tile_rect, partition, level->resolution);
    const uint32_t across = halves_width(level->split), down = halves_height(level->split);
    const struct growth reach = {.x = across * source->reach, .y = down * source->reach};
    const struct growth for_room = {3 * source->most_reach, 3 * source->most_reach,
                                    source->block_width_log2 + across,
                                    source->block_height_log2 + down};
    wanted = rect_overlap(wanted, whole);
    level->lifted = grown_within(wanted, reach, whole);
    level->result = level_is_general(level) ? level->lifted : wanted;

    const struct rect room = grown_within(wanted, for_room, whole);
    level->left = room.x0 / LEVEL_ALIGN * LEVEL_ALIGN;
    level->top = room.y0 / 2 * 2;
    level->pitch = round_up(room.x1 - level->left, LEVEL_ALIGN) >> across;
    level->band_size = level->pitch * shift_up(room.y1 - level->top, down);
}

static uint64_t take_room(uint64_t *region_size, uint64_t size) {
    *region_size += size;
    return *region_size - size;
}

static struct planned_level level_at(const struct level_source *source, uint32_t index,
                                     uint32_t following) {
    const struct component_coding *coding = &source->coding->components.at[source->component];
    const uint32_t resolution = min_u32(index + 1, last_resolution(source, source->component));
    const bool in_colour = is_in_colour_transform(source) && !following;
    uint32_t sweep = last_sweep(source);
    if (following)
        sweep = (needs_general_level(coding, resolution) ? SWEEP_GENERAL : SWEEP_INNER) +
                2 * (following - 1);
    const enum split split = sweep == SWEEP_WITHOUT_WAVELET
                                 ? SPLIT_NONE
                                 : resolution_split(&coding->partition, resolution);
    return (struct planned_level){.tile = source->tile,
                                  .kernel = source->kernel,
                                  .component = (uint16_t)source->component,
                                  .resolution = (uint8_t)resolution,
                                  .sweep = (uint8_t)sweep,
                                  .split = (uint8_t)split,
                                  .leads_colour = in_colour && source->component == 0,
                                  .follows_colour = in_colour && source->component > 0,
                                  .low_region = index == 0 ? REGION_COARSE : REGION_SPARE,
                                  .high_region = following ? REGION_COARSE : REGION_FINE};
}

/* Each level's LL band is what is wanted of the level before it. */
void plan_levels(struct planned_level *levels, const struct level_source *source,
                 uint64_t region_sizes[REGIONS]) {
    const uint32_t count = count_levels(source);
    struct rect wanted = source->wanted;
    for (uint32_t i = count; i-- > 0;) {
        struct planned_level *level = &levels[i];
        *level = level_at(source, i, count - 1 - i);
        lay_out(level, source, wanted);
        level->low = take_room(&region_sizes[level->low_region], level->band_size);
        level->high = take_room(&region_sizes[level->high_region],
                                (uint64_t)high_band_count(level->split) * level->band_size);
        wanted = split_rect(level->lifted, level->split, BAND_LL);
    }
}
