/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/transcode/new_packets.h"

#include "common/base/error.h"
#include "common/codec/markers.h"
#include "common/encode/math/packet_header.h"
#include "common/syntax/packet_reader.h"

#include <stdlib.h>

/* HT's refinement passes have a length of their own, of up to 16 bits. Other people's bands may
 * have two more bit-planes than the encoder's. */
#define MOST_HEADER_BITS (MAX_BLOCK_HEADER_BITS + 16 + 2)

struct planner {
    struct plan *plan;
    struct headers *headers;
    const struct packet_order *order;
    struct packet_reader reader;
};

static void add_grid(struct plan *plan, struct block_count size) {
    plan->block_grids[plan->block_grid_count] = (struct block_grid){
        plan->block_count, size.across, size.down, plan->node_count, plan->packet_count};
    for (uint32_t i = 0; i < size.across * size.down; i++)
        plan->blocks[plan->block_count++].block_grid = plan->block_grid_count;
    plan->block_grid_count++;
    plan->node_count += tag_tree_nodes(size);
}

/* The packet joins the last part. */
static void add_packet(struct plan *plan, const struct ordered_precinct *precinct,
                       uint32_t number) {
    for (uint32_t b = 0; b < precinct_band_count(&precinct->precinct); b++)
        add_grid(plan, precinct->bands[b]);
    plan->packets[plan->packet_count++] = (struct packet){.first_block = precinct->first_block,
                                                          .end_block = plan->block_count,
                                                          .slot = plan->slot_units,
                                                          .part = plan->part_count - 1,
                                                          .number = number};
    plan->parts[plan->part_count - 1].end_packet = plan->packet_count;
    const uint64_t bits =
        1 + (uint64_t)(plan->block_count - precinct->first_block) * MOST_HEADER_BITS;
    plan->slot_units += (uint32_t)(bits / 7 / SLOT_UNIT + 2);
}

static void start_part(struct plan *plan, uint32_t tile, uint32_t index) {
    plan->parts[plan->part_count++] = (struct tile_part){plan->packet_count, plan->packet_count,
                                                         (uint16_t)tile, (uint8_t)index, 0};
}

/* The old packets are read again, to see in which parts they lie. */
static bool add_divided_packets(struct planner *planner, uint32_t tile, htj2k_error *error) {
    struct plan *plan = planner->plan;
    const struct packet_order *order = planner->order;
    const struct ordered_tile ordered = order->tiles.at[tile];
    const struct tile_part_place *parts = planner->headers->parts.at;
    if (!packet_reader_read(&planner->reader, planner->headers, order, tile, ordered.end_packet,
                            error))
        return false;
    const struct tile_part_place *part = &parts[planner->headers->tiles.at[tile].first_part];
    for (size_t i = 0; i < planner->reader.places.count; i++) {
        const struct ordered_packet packet = order->packets.at[ordered.first_packet + i];
        if (packet.layer > 0)
            continue;
        const struct tile_part_place *before = part;
        while (planner->reader.places.at[i].start >= part->end && part->next != NO_TILE_PART)
            part = &parts[part->next];
        const uint32_t index = plan->parts[plan->part_count - 1].index + 1U;
        if (part != before && i > 0 && index < MAX_PARTS_OF_TILE)
            start_part(plan, tile, index);
        add_packet(plan, &order->precincts.at[packet.precinct],
                   packet.precinct - ordered.first_precinct);
    }
    return true;
}

static bool add_tile(struct planner *planner, uint32_t tile, htj2k_error *error) {
    struct plan *plan = planner->plan;
    const struct ordered_tile ordered = planner->order->tiles.at[tile];
    const struct tile_places places = planner->headers->tiles.at[tile];
    const struct tile_coding *coding = headers_of_tile(planner->headers, tile, error);
    if (!coding)
        return false;
    const uint32_t first_part = plan->part_count;
    start_part(plan, tile, 0);
    if (places.first_part != places.last_part && !coding->volumes.count &&
        !add_divided_packets(planner, tile, error))
        return false;
    for (uint32_t p = plan->packet_count; p < ordered.end_precinct; p++)
        add_packet(plan, &planner->order->precincts.at[p], p - ordered.first_precinct);
    for (uint32_t part = first_part; part < plan->part_count; part++)
        plan->parts[part].count = (uint8_t)(plan->part_count - first_part);
    return true;
}

bool plan_new_packets(struct plan *plan, struct headers *headers, const struct packet_order *order,
                      htj2k_error *error) {
    enum { MOST_BANDS = 3 };
    const size_t packets = order->precincts.count + 1;
    plan->blocks = allocate((order->block_count + (size_t)1) * sizeof *plan->blocks, error);
    plan->block_grids = allocate(MOST_BANDS * packets * sizeof *plan->block_grids, error);
    plan->packets = allocate(packets * sizeof *plan->packets, error);
    plan->parts =
        allocate((headers->tiles.count + headers->parts.count) * sizeof *plan->parts, error);
    struct planner planner = {.plan = plan, .headers = headers, .order = order};
    bool planned = plan->blocks && plan->block_grids && plan->packets && plan->parts &&
                   packet_reader_start(&planner.reader, order, error);
    for (uint32_t tile = 0; planned && tile < headers->tiles.count; tile++)
        planned = !tile_has_packets(order, tile) || add_tile(&planner, tile, error);
    packet_reader_free(&planner.reader);
    plan->node_count *= 2; /* Each grid has two trees. */
    return planned;
}
