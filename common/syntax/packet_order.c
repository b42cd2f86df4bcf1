/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/packet_order.h"

#include <stdlib.h>

void packet_order_free(struct packet_order *order) {
    free(order->tiles.at);
    free(order->precincts.at);
    free(order->packets.at);
    free(order->of_one_tile.at);
}

uint32_t tag_tree_nodes(struct block_count blocks) {
    uint32_t count = blocks.across * blocks.down;
    while (blocks.across * blocks.down > 1) {
        blocks = (struct block_count){(blocks.across + 1) / 2, (blocks.down + 1) / 2};
        count += blocks.across * blocks.down;
    }
    return count;
}

static bool add_precinct(struct packet_order *order, struct rect tile,
                         const struct component_coding *coding, const struct precinct *precinct,
                         htj2k_error *error) {
    struct ordered_precinct added = {.precinct = *precinct,
                                     .first_block = order->block_count,
                                     .first_node = order->node_count,
                                     .block_style = coding->block_style};
    for (uint32_t b = 0; b < precinct_band_count(precinct); b++) {
        const struct rect blocks =
            precinct_band(tile, &coding->partition, precinct, precinct_orientation(precinct, b))
                .blocks;
        added.bands[b] = (struct block_count){blocks.x1 - blocks.x0, blocks.y1 - blocks.y0};
        order->block_count += (uint32_t)rect_area(blocks);
        order->node_count += tag_tree_nodes(added.bands[b]);
    }
    return ARRAY_APPEND(order->precincts, added, error);
}

/* Lists a tile's precincts in `of_one_tile`, and adds them in the order of its progression. */
static bool add_precincts(struct packet_order *order, struct rect tile,
                          const struct tile_coding *coding, htj2k_error *error) {
    order->of_one_tile.count = 0;
    for (uint32_t c = 0; c < coding->components.count; c++) {
        const struct partition *partition = &coding->components.at[c].partition;
        const size_t first = order->of_one_tile.count,
                     end = first + count_precincts(tile, partition);
        if (!ARRAY_RESIZE(order->of_one_tile, end, error))
            return false;
        if (end > first)
            list_precincts(tile, partition, c, order->of_one_tile.at + first);
    }
    sort_precincts(order->of_one_tile.at, order->of_one_tile.count, coding->progression);
    for (size_t i = 0; i < order->of_one_tile.count; i++) {
        struct precinct *precinct = &order->of_one_tile.at[i];
        if (!add_precinct(order, tile, &coding->components.at[precinct->component], precinct,
                          error))
            return false;
        /* From here on the list is sorted for each volume, and this leads back to the precinct. */
        precinct->number = (uint32_t)order->precincts.count - 1;
    }
    return true;
}

static bool in_volume(const struct precinct *precinct, const struct progression_volume *volume) {
    return precinct->resolution >= volume->first_resolution &&
           precinct->resolution < volume->end_resolution &&
           precinct->component >= volume->first_component &&
           precinct->component < volume->end_component;
}

/* The end of the run of precincts that the progression takes through all layers together. */
static size_t end_of_run(const struct precinct *list, size_t first, size_t count,
                         enum progression progression) {
    if (progression == PROGRESSION_LRCP)
        return count;
    size_t end = first + 1;
    while (progression == PROGRESSION_RLCP && end < count &&
           list[end].resolution == list[first].resolution)
        end++;
    return end;
}

/* A packet that an earlier volume has had is not sent again. */
static bool add_run(struct packet_order *order, const struct precinct *run, size_t count,
                    const struct progression_volume *volume, htj2k_error *error) {
    uint32_t first_layer = volume->end_layer;
    for (size_t i = 0; i < count; i++) {
        if (in_volume(&run[i], volume))
            first_layer = min_u32(first_layer, order->precincts.at[run[i].number].layers);
    }
    for (uint32_t layer = first_layer; layer < volume->end_layer; layer++) {
        for (size_t i = 0; i < count; i++) {
            struct ordered_precinct *precinct = &order->precincts.at[run[i].number];
            if (!in_volume(&run[i], volume) || precinct->layers != layer)
                continue;
            const struct ordered_packet packet = {run[i].number, precinct->layers++};
            if (!ARRAY_APPEND(order->packets, packet, error))
                return false;
        }
    }
    return true;
}

static bool add_volume(struct packet_order *order, struct progression_volume volume,
                       htj2k_error *error) {
    const struct precinct *list = order->of_one_tile.at;
    const size_t count = order->of_one_tile.count;
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_run(list, first, count, volume.progression);
        if (!add_run(order, list + first, end - first, &volume, error))
            return false;
    }
    return true;
}

static bool add_packets(struct packet_order *order, const struct tile_coding *coding,
                        htj2k_error *error) {
    if (!coding->volumes.count) {
        const struct progression_volume whole = {.progression = coding->progression,
                                                 .end_resolution = MAX_STREAM_LEVELS + 1,
                                                 .end_component = MAX_STREAM_COMPONENTS,
                                                 .end_layer = coding->layers};
        return add_volume(order, whole, error);
    }
    for (size_t v = 0; v < coding->volumes.count; v++) {
        struct progression_volume volume = coding->volumes.at[v];
        volume.end_layer = min_u32(volume.end_layer, coding->layers);
        sort_precincts(order->of_one_tile.at, order->of_one_tile.count, volume.progression);
        if (!add_volume(order, volume, error))
            return false;
    }
    return true;
}

static bool add_tile(struct packet_order *order, struct headers *headers, uint32_t tile,
                     htj2k_error *error) {
    const struct rect rect = tile_rect(&headers->canvas, tile);
    struct ordered_tile added = {.first_precinct = (uint32_t)order->precincts.count,
                                 .first_packet = (uint32_t)order->packets.count,
                                 .left_out = rect_empty(rect_overlap(rect, order->scope.area))};
    if (!added.left_out) {
        const struct tile_coding *coding = headers_of_tile(headers, tile, error);
        if (!coding || !add_precincts(order, rect, coding, error) ||
            !add_packets(order, coding, error))
            return false;
    }
    added.end_precinct = (uint32_t)order->precincts.count;
    added.end_packet = (uint32_t)order->packets.count;
    return ARRAY_APPEND(order->tiles, added, error);
}

bool packet_order_build(struct packet_order *order, struct headers *headers,
                        struct packet_scope scope, struct packet_limits limits,
                        htj2k_error *error) {
    order->scope = scope;
    order->tiles.count = order->precincts.count = order->packets.count = 0;
    order->block_count = order->node_count = 0;
    bool built = check_packet_limits(headers, limits, error);
    for (uint32_t tile = 0; built && tile < headers->tiles.count; tile++)
        built = add_tile(order, headers, tile, error);
    return built;
}
