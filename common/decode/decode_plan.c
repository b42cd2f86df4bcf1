/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/decode_plan.h"

#include "common/base/error.h"
#include "common/decode/math/synthesis.h"
#include "common/syntax/wavelet_kernels.h"

#include <stdlib.h>

/* The kernel that a wavelet's number last stood for. */
struct known_kernel {
    bool is_known;
    const uint8_t *atk;
    uint32_t index, reach;
};

struct planner {
    struct decode_plan *plan;
    struct picture_part part;
    struct known_kernel kernels[WAVELET_NUMBERS];
    ARRAY_OF(bool) needed_precincts;
    /* These three are the present tile's. */
    struct rect tile;
    const struct tile_coding *coding;
    ARRAY_OF(uint32_t) first_levels; /* Each component has one. */
};

void decode_plan_free(struct decode_plan *plan) {
    packet_order_free(&plan->order);
    free(plan->components.at);
    free(plan->levels.at);
    free(plan->kernels.at);
    free(plan->blocks.at);
    free(plan->block_by_number.at);
    free(plan->end_packets.at);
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
    return check_reduce(planner->part.reduce, coding->partition.levels, error);
}

static bool check_colour_transform(const struct planner *planner, htj2k_error *error) {
    const struct component_coding *first = planner->coding->components.at;
    const struct spacing spacing = spacing_after(&first->partition, planner->part.reduce);
    for (uint32_t c = 1; has_colour_transform(planner->coding) && c < 3; c++) {
        const struct component_coding *other = &first[c];
        const struct spacing others = spacing_after(&other->partition, planner->part.reduce);
        if (other->reversible != first->reversible || other->partition.dx != first->partition.dx ||
            other->partition.dy != first->partition.dy)
            return FAIL(error, HTJ2K_ERROR_UNREADABLE,
                        "the components of a colour transform differ in wavelet or in subsampling");
        if (others.x != spacing.x || others.y != spacing.y)
            return FAIL(error, HTJ2K_ERROR_INVALID,
                        "with reduce=%u, the components of the colour transform differ in size",
                        planner->part.reduce);
    }
    return true;
}

/* ---- Levels ---- */

/* Adds the kernel to the plan if the component has general levels, and it is not there yet. */
static bool find_kernel(struct planner *planner, uint32_t c, struct known_kernel *found,
                        htj2k_error *error) {
    const struct component_coding *coding = &planner->coding->components.at[c];
    const bool is_standard = coding->wavelet <= WAVELET_5_3;
    if (is_standard && !coding->partition.levels_keeping_width &&
        !coding->partition.levels_keeping_height) {
        *found = (struct known_kernel){.reach = lifting_steps(coding->reversible)};
        return true;
    }
    const uint8_t *atk = is_standard ? NULL : planner->coding->kernels[coding->wavelet];
    struct known_kernel *known = &planner->kernels[coding->wavelet];
    if (!known->is_known || known->atk != atk) {
        struct wavelet_kernel kernel;
        if (is_standard)
            standard_kernel(&kernel, coding->reversible);
        else if (!atk_read(&kernel, atk, error))
            return false;
        *known = (struct known_kernel){true, atk, (uint32_t)planner->plan->kernels.count,
                                       kernel_reach(&kernel)};
        if (!ARRAY_APPEND(planner->plan->kernels, kernel, error))
            return false;
    }
    *found = *known;
    return true;
}

static bool add_levels(struct planner *planner, uint32_t tile, htj2k_error *error) {
    struct decode_plan *plan = planner->plan;
    struct level_source source = {.tile = tile,
                                  .reduce = planner->part.reduce,
                                  .tile_rect = planner->tile,
                                  .coding = planner->coding};
    struct known_kernel kernel;
    for (uint32_t c = 0; c < plan->components.count; c++) {
        const struct partition *partition = &planner->coding->components.at[c].partition;
        if (!check_component(planner, c, error) || !find_kernel(planner, c, &kernel, error))
            return false;
        source.most_reach = max_u32(source.most_reach, kernel.reach);
        source.block_width_log2 = max_u32(source.block_width_log2, partition->block_width_log2);
        source.block_height_log2 = max_u32(source.block_height_log2, partition->block_height_log2);
    }
    for (uint32_t c = 0; c < plan->components.count; c++) {
        const struct planned_component *own = &plan->components.at[c];
        if (!find_kernel(planner, c, &kernel, error))
            return false;
        source.component = c;
        source.wanted =
            (struct rect){own->x0, own->y0, own->x0 + own->info.width, own->y0 + own->info.height};
        source.kernel = kernel.index;
        source.reach = kernel.reach;
        const size_t first = plan->levels.count, end = first + count_levels(&source);
        if (!ARRAY_RESIZE(plan->levels, end, error))
            return false;
        planner->first_levels.at[c] = (uint32_t)first;
        plan_levels(plan->levels.at + first, &source, plan->region_sizes);
    }
    return true;
}

/* ---- Blocks and packets ---- */

/* Adds those of a band's blocks that the level's lifting reaches. `number` is the first one's. */
static void add_blocks(struct decode_plan *plan, uint32_t level_index, enum orientation orientation,
                       const struct precinct_band *band, uint32_t number) {
    const struct planned_level *level = &plan->levels.at[level_index];
    const struct rect reached = split_rect(level->lifted, level->split, orientation);
    for (uint32_t row = band->blocks.y0; row < band->blocks.y1; row++) {
        for (uint32_t column = band->blocks.x0; column < band->blocks.x1; column++, number++) {
            const struct rect rect = block_rect(band, column, row);
            if (rect_empty(rect_overlap(rect, reached)))
                continue;
            plan->block_by_number.at[number] = (uint32_t)plan->blocks.count;
            plan->blocks.at[plan->blocks.count++] =
                (struct planned_block){.level = level_index,
                                       .first = (uint32_t)place_in_band(level, rect.x0, rect.y0),
                                       .width = (uint16_t)(rect.x1 - rect.x0),
                                       .height = (uint16_t)(rect.y1 - rect.y0),
                                       .band = (uint8_t)orientation};
            plan->widest_block = max_u32(plan->widest_block, rect.x1 - rect.x0);
        }
    }
}

/* Adds a precinct's blocks, and gives whether its packets are needed. Without a region, even those
 * that have no blocks are read, so that damage is noticed. */
static bool add_precinct(const struct planner *planner, const struct ordered_precinct *ordered) {
    const struct precinct *precinct = &ordered->precinct;
    const struct partition *partition =
        &planner->coding->components.at[precinct->component].partition;
    if (precinct->resolution > partition->levels - planner->part.reduce)
        return false;
    /* Resolutions 0 and 1 both feed a component's first level. */
    const uint32_t level =
        planner->first_levels.at[precinct->component] + max_u32(precinct->resolution, 1) - 1;
    const size_t earlier_blocks = planner->plan->blocks.count;
    uint32_t number = ordered->first_block;
    for (uint32_t b = 0; b < precinct_band_count(precinct); b++) {
        const enum orientation orientation = precinct_orientation(precinct, b);
        const struct precinct_band band =
            precinct_band(planner->tile, partition, precinct, orientation);
        add_blocks(planner->plan, level, orientation, &band, number);
        number += (uint32_t)rect_area(band.blocks);
    }
    return planner->plan->blocks.count > earlier_blocks || !part_has_region(planner->part);
}

static uint32_t end_of_needed_packets(const struct planner *planner, struct ordered_tile tile) {
    const struct packet_order *order = &planner->plan->order;
    uint32_t end = tile.end_packet;
    for (; end > tile.first_packet; end--) {
        const struct ordered_packet last = order->packets.at[end - 1];
        if (last.layer < order->scope.layers && planner->needed_precincts.at[last.precinct])
            break;
    }
    return end;
}

static bool add_tile(struct planner *planner, struct headers *headers, uint32_t tile,
                     htj2k_error *error) {
    struct decode_plan *plan = planner->plan;
    const struct ordered_tile ordered = plan->order.tiles.at[tile];
    plan->end_packets.at[tile] = ordered.first_packet;
    if (ordered.left_out)
        return true;
    planner->tile = tile_rect(&headers->canvas, tile);
    planner->coding = headers_of_tile(headers, tile, error);
    if (!planner->coding || !check_colour_transform(planner, error) ||
        !add_levels(planner, tile, error))
        return false;
    plan->rgb |= has_colour_transform(planner->coding);
    for (uint32_t p = ordered.first_precinct; p < ordered.end_precinct; p++)
        planner->needed_precincts.at[p] = add_precinct(planner, &plan->order.precincts.at[p]);
    plan->end_packets.at[tile] = end_of_needed_packets(planner, ordered);
    return true;
}

static bool allocate_tables(struct decode_plan *plan, const struct headers *headers,
                            struct picture_part part, htj2k_error *error) {
    if (!ARRAY_RESIZE(plan->components, headers->components.count, error) ||
        !ARRAY_RESIZE(plan->end_packets, headers->tiles.count, error) ||
        !ARRAY_RESIZE(plan->block_by_number, plan->order.block_count, error) ||
        !ARRAY_RESERVE(plan->blocks, plan->order.block_count, error))
        return false;
    for (uint32_t c = 0; c < plan->components.count; c++) {
        const struct rect rect = part_samples(headers, part, c);
        htj2k_component_info info = component_info(headers, c, part.reduce);
        info.width = rect.x1 - rect.x0;
        info.height = rect.y1 - rect.y0;
        plan->components.at[c] = (struct planned_component){info, rect.x0, rect.y0};
        plan->samples += rect_area(rect);
    }
    for (uint32_t number = 0; number < plan->order.block_count; number++)
        plan->block_by_number.at[number] = BLOCK_LEFT_OUT;
    return true;
}

bool decode_plan_build(struct decode_plan *plan, struct headers *headers, struct picture_part part,
                       struct packet_limits limits, htj2k_error *error) {
    if (!packet_order_build(&plan->order, headers, part_scope(headers, part), limits, error) ||
        !allocate_tables(plan, headers, part, error))
        return false;
    struct planner planner = {.plan = plan, .part = part};
    bool planned = ARRAY_RESIZE(planner.first_levels, plan->components.count, error) &&
                   ARRAY_RESIZE(planner.needed_precincts, plan->order.precincts.count, error);
    for (uint32_t tile = 0; planned && tile < headers->tiles.count; tile++)
        planned = add_tile(&planner, headers, tile, error);
    free(planner.first_levels.at);
    free(planner.needed_precincts.at);
    return planned;
}
