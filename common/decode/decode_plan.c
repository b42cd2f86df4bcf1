/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/decode_plan.h"

#include "common/base/error.h"
#include "common/decode/math/synthesis.h"

#include <stdlib.h>

struct planner {
    struct decode_plan *plan;
    uint32_t reduce;
    /* These three are the present tile's. */
    struct rect tile;
    const struct tile_coding *coding;
    uint32_t *first_levels; /* Each component has one. */
};

void decode_plan_free(struct decode_plan *plan) {
    packet_order_free(&plan->order);
    free(plan->components.at);
    free(plan->levels.at);
    free(plan->blocks.at);
    free(plan->block_by_number.at);
    free(plan->end_packets.at);
}

static bool has_wavelet(const struct planned_level *level) {
    return level->sweep != SWEEP_WITHOUT_WAVELET;
}

int64_t place_in_band(const struct planned_level *level, uint32_t x, uint32_t y) {
    const uint32_t halve = has_wavelet(level);
    return ((int64_t)y - (level_top(level) >> halve)) * level->pitch + x -
           (int64_t)(level_left(level) >> halve);
}

static bool check_component(const struct planner *planner, uint32_t c, htj2k_error *error) {
    const struct component_coding *coding = &planner->coding->components.at[c];
    const uint32_t depth = planner->plan->components.at[c].info.depth;
    const uint32_t most_depth =
        coding->reversible ? MOST_REVERSIBLE_DEPTH : MOST_IRREVERSIBLE_DEPTH;
    if (depth > most_depth)
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED,
                    "component %u has %u bits, but with its wavelet the most is %u", c, depth,
                    most_depth);
    return check_reduce(planner->reduce, coding->partition.levels, error);
}

static bool has_colour_transform(const struct tile_coding *coding) {
    return coding->colour_transform && coding->components.count >= 3;
}

static bool check_colour_transform(const struct tile_coding *coding, htj2k_error *error) {
    const struct component_coding *first = coding->components.at;
    for (uint32_t c = 1; has_colour_transform(coding) && c < 3; c++) {
        const struct component_coding *other = &coding->components.at[c];
        if (other->reversible != first->reversible || other->partition.dx != first->partition.dx ||
            other->partition.dy != first->partition.dy)
            return FAIL(error, HTJ2K_ERROR_UNREADABLE,
                        "the components of a colour transform differ in wavelet or in subsampling");
    }
    return true;
}

static uint32_t last_resolution(const struct planner *planner, uint32_t c) {
    return planner->coding->components.at[c].partition.levels - planner->reduce;
}

/* The sweep in which a component becomes samples. */
static enum sweep_kind last_sweep(const struct planner *planner, uint32_t c) {
    if (c >= 3 || !has_colour_transform(planner->coding))
        return last_resolution(planner, c) ? SWEEP_LAST : SWEEP_WITHOUT_WAVELET;
    const bool all_have_levels =
        last_resolution(planner, 0) && last_resolution(planner, 1) && last_resolution(planner, 2);
    return all_have_levels ? SWEEP_LAST_WITH_COLOUR : SWEEP_WITHOUT_WAVELET;
}

static uint64_t take_room(struct decode_plan *plan, enum region region, uint64_t size) {
    plan->region_sizes[region] += size;
    return plan->region_sizes[region] - size;
}

/* Gives the level its bands' memory. Sizes go by four samples, so vectors stay aligned. */
static bool add_level(struct decode_plan *plan, struct planned_level level, bool is_first,
                      htj2k_error *error) {
    const uint32_t halve = has_wavelet(&level);
    const uint32_t columns = round_up(level.rect.x1 - level_left(&level), LEVEL_ALIGN);
    const uint32_t rows = shift_up(level.rect.y1 - level_top(&level), halve);
    level.pitch = columns >> halve;
    level.band_size = rect_empty(level.rect) ? 0 : level.pitch * rows;
    level.low_region = is_first ? REGION_COARSE : REGION_SPARE;
    level.high_region = level.sweep >= SWEEP_INNER ? REGION_COARSE : REGION_FINE;
    level.low = take_room(plan, level.low_region, level.band_size);
    level.high = take_room(plan, level.high_region, halve ? 3 * (uint64_t)level.band_size : 0);
    return ARRAY_APPEND(plan->levels, level, error);
}

static bool add_levels(struct planner *planner, uint32_t tile, uint32_t c, htj2k_error *error) {
    const struct partition *partition = &planner->coding->components.at[c].partition;
    const enum sweep_kind last = last_sweep(planner, c);
    const uint32_t count = last_resolution(planner, c) + (last == SWEEP_WITHOUT_WAVELET);
    const bool in_colour = c < 3 && has_colour_transform(planner->coding);
    planner->first_levels[c] = (uint32_t)planner->plan->levels.count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t resolution = min_u32(i + 1, last_resolution(planner, c));
        const uint32_t following = count - 1 - i;
        const struct planned_level level = {
            .rect = resolution_rect(planner->tile, partition, resolution),
            .tile = tile,
            .component = (uint16_t)c,
            .resolution = (uint8_t)resolution,
            .sweep = (uint8_t)(following ? SWEEP_INNER + following - 1 : last),
            .leads_colour = in_colour && !following && c == 0,
            .follows_colour = in_colour && !following && c > 0};
        if (!add_level(planner->plan, level, i == 0, error))
            return false;
    }
    return true;
}

static bool is_needed(const struct planner *planner, const struct precinct *precinct) {
    return precinct->resolution <= last_resolution(planner, precinct->component);
}

/* Resolutions 0 and 1 both feed a component's first level. */
static void add_blocks(const struct planner *planner, const struct ordered_precinct *ordered) {
    struct decode_plan *plan = planner->plan;
    const struct precinct *precinct = &ordered->precinct;
    const struct partition *partition =
        &planner->coding->components.at[precinct->component].partition;
    const uint32_t level =
        planner->first_levels[precinct->component] + max_u32(precinct->resolution, 1) - 1;
    uint32_t number = ordered->first_block;
    for (uint32_t b = 0; b < precinct_band_count(precinct); b++) {
        const enum orientation orientation = precinct_orientation(precinct, b);
        const struct precinct_band band =
            precinct_band(planner->tile, partition, precinct, orientation);
        for (uint32_t row = band.blocks.y0; row < band.blocks.y1; row++) {
            for (uint32_t column = band.blocks.x0; column < band.blocks.x1; column++) {
                const struct rect rect = block_rect(&band, column, row);
                plan->block_by_number.at[number++] = (uint32_t)plan->blocks.count;
                plan->blocks.at[plan->blocks.count++] = (struct planned_block){
                    .level = level,
                    .first = (uint32_t)place_in_band(&plan->levels.at[level], rect.x0, rect.y0),
                    .width = (uint16_t)(rect.x1 - rect.x0),
                    .height = (uint16_t)(rect.y1 - rect.y0),
                    .band = (uint8_t)orientation};
                plan->widest_block = max_u32(plan->widest_block, rect.x1 - rect.x0);
            }
        }
    }
}

static uint32_t end_of_needed_packets(const struct planner *planner, struct ordered_tile tile) {
    const struct packet_order *order = &planner->plan->order;
    uint32_t end = tile.end_packet;
    while (end > tile.first_packet &&
           !is_needed(planner, &order->precincts.at[order->packets.at[end - 1].precinct].precinct))
        end--;
    return end;
}

static bool add_tile(struct planner *planner, struct headers *headers, uint32_t tile,
                     htj2k_error *error) {
    struct decode_plan *plan = planner->plan;
    planner->tile = tile_rect(&headers->canvas, tile);
    planner->coding = headers_of_tile(headers, tile, error);
    if (!planner->coding || !check_colour_transform(planner->coding, error))
        return false;
    plan->rgb |= has_colour_transform(planner->coding);
    for (uint32_t c = 0; c < plan->components.count; c++) {
        if (!check_component(planner, c, error))
            return false;
    }
    for (uint32_t c = 0; c < plan->components.count; c++) {
        if (!add_levels(planner, tile, c, error))
            return false;
    }
    const struct ordered_tile ordered = plan->order.tiles.at[tile];
    for (uint32_t p = ordered.first_precinct; p < ordered.end_precinct; p++) {
        if (is_needed(planner, &plan->order.precincts.at[p].precinct))
            add_blocks(planner, &plan->order.precincts.at[p]);
    }
    plan->end_packets.at[tile] = end_of_needed_packets(planner, ordered);
    return true;
}

static bool allocate_tables(struct decode_plan *plan, const struct headers *headers,
                            uint32_t reduce, htj2k_error *error) {
    if (!ARRAY_RESIZE(plan->components, headers->components.count, error) ||
        !ARRAY_RESIZE(plan->end_packets, headers->tiles.count, error) ||
        !ARRAY_RESIZE(plan->block_by_number, plan->order.block_count, error) ||
        !ARRAY_RESERVE(plan->blocks, plan->order.block_count, error))
        return false;
    for (uint32_t c = 0; c < plan->components.count; c++) {
        const struct rect rect = component_rect(headers, c, reduce);
        plan->components.at[c] =
            (struct planned_component){component_info(headers, c, reduce), rect.x0, rect.y0};
        plan->samples += rect_area(rect);
    }
    for (uint32_t number = 0; number < plan->order.block_count; number++)
        plan->block_by_number.at[number] = BLOCK_LEFT_OUT;
    return true;
}

bool decode_plan_build(struct decode_plan *plan, struct headers *headers, uint32_t reduce,
                       struct packet_limits limits, htj2k_error *error) {
    if (!check_reduce(reduce, MAX_STREAM_LEVELS, error) ||
        !packet_order_build(&plan->order, headers, limits, error) ||
        !allocate_tables(plan, headers, reduce, error))
        return false;
    struct planner planner = {.plan = plan, .reduce = reduce};
    planner.first_levels = allocate(plan->components.count * sizeof *planner.first_levels, error);
    bool planned = planner.first_levels;
    for (uint32_t tile = 0; planned && tile < headers->tiles.count; tile++)
        planned = add_tile(&planner, headers, tile, error);
    free(planner.first_levels);
    return planned;
}
