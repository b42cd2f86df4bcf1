/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/packet_limits.h"

#include "common/base/error.h"

/* A picture at a limit may still have this many layers. A smaller one may have more. */
#define LAYERS_AT_LIMIT 16

/* Tiles with headers of their own may have so many components and progression volumes in all, and
 * one more for each byte of the tile-parts. A sound tile has a packet for each component. */
#define FREE_TILE_COMPONENTS 4096

/* The same holds for the resolutions of those components and the main header's together, since
 * counting their precincts takes time too. This is enough for the most components, at 7 levels. */
#define FREE_RESOLUTIONS (8 * MAX_STREAM_COMPONENTS)

static bool past_limit(const char *what, uint64_t limit, htj2k_error *error) {
    return FAIL(error, HTJ2K_ERROR_LIMIT, "the code-stream is past the limit of %ju %s",
                (uintmax_t)limit, what);
}

static uint64_t tile_part_bytes(const struct headers *headers) {
    return (uint64_t)(headers->data + headers->size - headers->main.end);
}

static uint32_t count_own_tiles(const struct headers *headers) {
    uint32_t count = 0;
    for (size_t tile = 0; tile < headers->tiles.count; tile++)
        count += headers->tiles.at[tile].own_coding;
    return count;
}

bool check_tile_headers(const struct headers *headers, htj2k_error *error) {
    const uint64_t for_each_tile = headers->components.count + headers->coding.volumes.count;
    const uint64_t limit = FREE_TILE_COMPONENTS + tile_part_bytes(headers);
    const uint32_t own_tiles = count_own_tiles(headers);
    if (own_tiles > 1 && own_tiles * for_each_tile > limit)
        return past_limit("components in tiles with headers of their own", limit, error);
    return true;
}

/* One direction of some tiles, in one resolution of a component. */
struct extent {
    uint64_t start, end;
    uint64_t tiles;
};

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint64_t cells_in(struct extent extent, uint32_t size_log2) {
    if (extent.start == extent.end)
        return 0;
    return ((extent.end - 1) >> size_log2) - (extent.start >> size_log2) + 1;
}

/* A tile counts as a precinct even where it has no samples, since it still has a level to plan. */
static uint64_t precincts_in(struct extent extent, uint32_t size_log2) {
    return larger(cells_in(extent, size_log2), extent.tiles);
}

/* Tiles that are smaller than blocks have one each, unless they lack samples, as the last may. */
static uint64_t blocks_in(struct extent band, uint32_t size_log2) {
    const uint64_t samples = band.end - band.start;
    return larger(cells_in(band, size_log2), band.tiles > samples ? samples : band.tiles - 1);
}

static struct extent low_band(struct extent extent) {
    return (struct extent){(extent.start + 1) / 2, (extent.end + 1) / 2, extent.tiles};
}

static struct extent high_band(struct extent extent) {
    return (struct extent){extent.start / 2, extent.end / 2, extent.tiles};
}

/* Tiles that share a coding. */
struct tile_group {
    struct rect rect;
    uint32_t across, down;
};

struct amounts {
    uint64_t precincts, blocks;
};

/* It stops once a count has passed 32 bits, so neither overflows. */
static struct amounts reckon_component(const struct tile_group *tiles,
                                       const struct partition *partition) {
    const struct rect rect = subsampled_rect(tiles->rect, partition->dx, partition->dy);
    struct extent x = {rect.x0, rect.x1, tiles->across}, y = {rect.y0, rect.y1, tiles->down};
    struct amounts sum = {0};
    for (uint32_t r = partition->levels; (sum.precincts | sum.blocks) <= UINT32_MAX; r--) {
        const enum split split = resolution_split(partition, r);
        const uint32_t precinct_x = partition->precinct_width_log2[r];
        const uint32_t precinct_y = partition->precinct_height_log2[r];
        const uint32_t block_x =
            min_u32(partition->block_width_log2, precinct_x - halves_width(split));
        const uint32_t block_y =
            min_u32(partition->block_height_log2, precinct_y - halves_height(split));
        sum.precincts += precincts_in(x, precinct_x) * precincts_in(y, precinct_y);
        if (r == 0) {
            sum.blocks += blocks_in(x, block_x) * blocks_in(y, block_y);
            break;
        }
        const uint64_t high_x = halves_width(split) ? blocks_in(high_band(x), block_x) : 0;
        const uint64_t high_y = halves_height(split) ? blocks_in(high_band(y), block_y) : 0;
        x = halves_width(split) ? low_band(x) : x;
        y = halves_height(split) ? low_band(y) : y;
        sum.blocks += high_x * blocks_in(y, block_y) + (blocks_in(x, block_x) + high_x) * high_y;
    }
    return sum;
}

/* Each progression volume sorts its tile's precincts, and may visit them for each layer. Each
 * packet visits its precinct's blocks. */
struct demand {
    struct amounts once, for_layers;
    uint64_t resolutions, most_resolutions;
};

static bool add_resolutions(struct demand *demand, const struct tile_coding *coding,
                            htj2k_error *error) {
    for (size_t c = 0; c < coding->components.count; c++)
        demand->resolutions += coding->components.at[c].partition.levels + 1U;
    if (demand->resolutions > demand->most_resolutions)
        return past_limit("components times resolutions", demand->most_resolutions, error);
    return true;
}

static bool check_amounts(struct amounts amounts, struct packet_limits limits, htj2k_error *error) {
    if (amounts.blocks > limits.blocks)
        return past_limit("code-blocks", limits.blocks, error);
    if (amounts.precincts > limits.precincts)
        return past_limit("precincts", limits.precincts, error);
    return true;
}

static bool check_layers(struct amounts for_layers, struct packet_limits limits,
                         htj2k_error *error) {
    const uint64_t most_precincts = (uint64_t)limits.precincts * LAYERS_AT_LIMIT;
    const uint64_t most_blocks = (uint64_t)limits.blocks * LAYERS_AT_LIMIT;
    if (for_layers.blocks > most_blocks)
        return past_limit("code-blocks times layers", most_blocks, error);
    if (for_layers.precincts > most_precincts)
        return past_limit("precincts times layers", most_precincts, error);
    return true;
}

static bool add_tiles(struct demand *demand, struct tile_group tiles,
                      const struct tile_coding *coding, struct packet_limits limits,
                      htj2k_error *error) {
    if (!add_resolutions(demand, coding, error))
        return false;
    for (size_t c = 0; c < coding->components.count; c++) {
        struct amounts own = reckon_component(&tiles, &coding->components.at[c].partition);
        if (!check_amounts(own, limits, error))
            return false;
        own.precincts *= larger(coding->volumes.count, 1);
        demand->once.precincts += own.precincts;
        demand->once.blocks += own.blocks;
        if (coding->volumes.count > 1 && demand->once.precincts > limits.precincts)
            return past_limit("precincts times changes of progression", limits.precincts, error);
        if (!check_amounts(demand->once, limits, error))
            return false;
        demand->for_layers.precincts += own.precincts * coding->layers;
        demand->for_layers.blocks += own.blocks * coding->layers;
    }
    return check_layers(demand->for_layers, limits, error);
}

/* Unless no tile has it, the main header's coding is counted for the whole picture. */
bool check_packet_limits(struct headers *headers, struct packet_limits limits, htj2k_error *error) {
    const struct canvas *canvas = &headers->canvas;
    const struct tile_group all = {canvas->picture, tiles_across(canvas), tiles_down(canvas)};
    struct demand demand = {.most_resolutions = FREE_RESOLUTIONS + tile_part_bytes(headers)};
    if (!check_tile_headers(headers, error))
        return false;
    if (count_own_tiles(headers) < headers->tiles.count &&
        !add_tiles(&demand, all, &headers->coding, limits, error))
        return false;
    for (uint32_t tile = 0; tile < headers->tiles.count; tile++) {
        if (!headers->tiles.at[tile].own_coding)
            continue;
        const struct tile_coding *coding = headers_of_tile(headers, tile, error);
        const struct tile_group one = {tile_rect(canvas, tile), 1, 1};
        if (!coding || !add_tiles(&demand, one, coding, limits, error))
            return false;
    }
    return true;
}
