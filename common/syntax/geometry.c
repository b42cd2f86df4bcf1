/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/geometry.h"

#include <assert.h>
#include <stdlib.h>

static uint32_t divide_up(uint32_t value, uint64_t divisor) {
    return (uint32_t)((value + divisor - 1) / divisor);
}

static uint32_t halve_up(uint32_t value, uint32_t times) {
    return (uint32_t)((value + ((uint64_t)1 << times) - 1) >> times);
}

static uint32_t clamp(uint64_t value, uint32_t least, uint32_t most) {
    return value > most ? most : max_u32((uint32_t)value, least);
}

/* The part of `rect` that lies in a cell. The cell may reach past 32 bits. */
static struct rect clip(struct rect rect, uint64_t x0, uint64_t y0, uint64_t width,
                        uint64_t height) {
    return (struct rect){clamp(x0, rect.x0, rect.x1), clamp(y0, rect.y0, rect.y1),
                         clamp(x0 + width, rect.x0, rect.x1), clamp(y0 + height, rect.y0, rect.y1)};
}

static struct rect clip_to_cell(struct rect rect, uint64_t column, uint64_t row,
                                uint32_t width_log2, uint32_t height_log2) {
    return clip(rect, column << width_log2, row << height_log2, 1U << width_log2,
                1U << height_log2);
}

/* The columns and rows of the cells that `rect` touches. */
static struct rect cells_of(struct rect rect, uint32_t width_log2, uint32_t height_log2) {
    if (rect_empty(rect))
        return (struct rect){0};
    return (struct rect){rect.x0 >> width_log2, rect.y0 >> height_log2,
                         halve_up(rect.x1, width_log2), halve_up(rect.y1, height_log2)};
}

struct rect rect_overlap(struct rect a, struct rect b) {
    const struct rect both = {max_u32(a.x0, b.x0), max_u32(a.y0, b.y0), min_u32(a.x1, b.x1),
                              min_u32(a.y1, b.y1)};
    return rect_empty(both) ? (struct rect){0} : both;
}

uint32_t tiles_across(const struct canvas *canvas) {
    return divide_up(canvas->picture.x1 - canvas->tile_x0, canvas->tile_width);
}

uint32_t tiles_down(const struct canvas *canvas) {
    return divide_up(canvas->picture.y1 - canvas->tile_y0, canvas->tile_height);
}

struct rect tile_rect(const struct canvas *canvas, uint32_t tile) {
    const uint64_t column = tile % tiles_across(canvas), row = tile / tiles_across(canvas);
    return clip(canvas->picture, canvas->tile_x0 + column * canvas->tile_width,
                canvas->tile_y0 + row * canvas->tile_height, canvas->tile_width,
                canvas->tile_height);
}

struct rect subsampled_rect(struct rect rect, uint32_t dx, uint32_t dy) {
    return (struct rect){divide_up(rect.x0, dx), divide_up(rect.y0, dy), divide_up(rect.x1, dx),
                         divide_up(rect.y1, dy)};
}

struct rect reduced_rect(struct rect rect, uint32_t levels) {
    assert(levels <= MAX_STREAM_LEVELS);
    return (struct rect){halve_up(rect.x0, levels), halve_up(rect.y0, levels),
                         halve_up(rect.x1, levels), halve_up(rect.y1, levels)};
}

/* Low-pass samples come from the even positions, and high-pass samples from the odd ones. */
struct rect band_rect(struct rect input, enum orientation orientation) {
    struct rect band = reduced_rect(input, 1);
    if (orientation == BAND_HL || orientation == BAND_HH) {
        band.x0 = input.x0 / 2;
        band.x1 = input.x1 / 2;
    }
    if (orientation == BAND_LH || orientation == BAND_HH) {
        band.y0 = input.y0 / 2;
        band.y1 = input.y1 / 2;
    }
    return band;
}

struct rect split_rect(struct rect input, enum split split, enum orientation orientation) {
    const struct rect halved = band_rect(input, orientation);
    const struct rect columns = halves_width(split) ? halved : input;
    const struct rect rows = halves_height(split) ? halved : input;
    return (struct rect){columns.x0, rows.y0, columns.x1, rows.y1};
}

enum split resolution_split(const struct partition *partition, uint32_t resolution) {
    if (resolution == 0)
        return SPLIT_NONE;
    const uint32_t level = 1U << (partition->levels - resolution);
    const uint32_t width = partition->levels_keeping_width & level ? 0 : SPLIT_WIDTH;
    const uint32_t height = partition->levels_keeping_height & level ? 0 : SPLIT_HEIGHT;
    return (enum split)(width | height);
}

static uint32_t count_halvings(uint32_t levels_keeping_side, uint32_t levels) {
    assert(levels <= MAX_STREAM_LEVELS);
    return levels - count_ones(levels_keeping_side & (uint32_t)(((uint64_t)1 << levels) - 1));
}

struct spacing spacing_after(const struct partition *partition, uint32_t levels) {
    return (struct spacing){
        (uint64_t)partition->dx << count_halvings(partition->levels_keeping_width, levels),
        (uint64_t)partition->dy << count_halvings(partition->levels_keeping_height, levels)};
}

struct rect samples_after(struct rect rect, const struct partition *partition, uint32_t levels) {
    const struct spacing spacing = spacing_after(partition, levels);
    return (struct rect){divide_up(rect.x0, spacing.x), divide_up(rect.y0, spacing.y),
                         divide_up(rect.x1, spacing.x), divide_up(rect.y1, spacing.y)};
}

struct rect resolution_rect(struct rect tile, const struct partition *partition,
                            uint32_t resolution) {
    assert(resolution <= partition->levels);
    return samples_after(tile, partition, partition->levels - resolution);
}

static struct rect precinct_cells(struct rect tile, const struct partition *partition,
                                  uint32_t resolution) {
    return cells_of(resolution_rect(tile, partition, resolution),
                    partition->precinct_width_log2[resolution],
                    partition->precinct_height_log2[resolution]);
}

uint64_t count_precincts(struct rect tile, const struct partition *partition) {
    uint64_t count = 0;
    for (uint32_t r = 0; r <= partition->levels && count <= UINT32_MAX; r++)
        count += rect_area(precinct_cells(tile, partition, r));
    return count;
}

struct precinct *list_precincts(struct rect tile, const struct partition *partition,
                                uint32_t component, struct precinct *list) {
    uint32_t number = 0;
    for (uint32_t r = 0; r <= partition->levels; r++) {
        const struct rect cells = precinct_cells(tile, partition, r);
        const struct spacing spacing = spacing_after(partition, partition->levels - r);
        const uint64_t width = spacing.x << partition->precinct_width_log2[r];
        const uint64_t height = spacing.y << partition->precinct_height_log2[r];
        const enum split split = resolution_split(partition, r);
        /* A precinct that starts before its tile counts as starting with it (B.12.1.3). */
        for (uint32_t row = cells.y0; row < cells.y1; row++) {
            for (uint32_t column = cells.x0; column < cells.x1; column++)
                *list++ = (struct precinct){.column = column,
                                            .row = row,
                                            .x = clamp(column * width, tile.x0, tile.x1),
                                            .y = clamp(row * height, tile.y0, tile.y1),
                                            .number = number++,
                                            .component = (uint16_t)component,
                                            .resolution = (uint8_t)r,
                                            .split = (uint8_t)split};
        }
    }
    return list;
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* Each comparison is -1, 0 or 1, so an earlier one outweighs all the later ones together. */
static int first_difference(int first, int second, int third) {
    return 4 * first + 2 * second + third;
}

int compare_precincts(const struct precinct *a, const struct precinct *b,
                      enum progression progression) {
    const int resolution = compare_numbers(a->resolution, b->resolution);
    const int component = compare_numbers(a->component, b->component);
    const int position = compare_numbers((uint64_t)a->y << 32 | a->x, (uint64_t)b->y << 32 | b->x);
    switch (progression) {
    case PROGRESSION_RPCL:
        return first_difference(resolution, position, component);
    case PROGRESSION_PCRL:
        return first_difference(position, component, resolution);
    case PROGRESSION_CPRL:
        return first_difference(component, position, resolution);
    default:
        return first_difference(resolution, component, position);
    }
}

static int compare_for_qsort(const void *a, const void *b, void *progression) {
    return compare_precincts(a, b, *(const enum progression *)progression);
}

void sort_precincts(struct precinct *list, size_t count, enum progression progression) {
    if (count)
        qsort_r(list, count, sizeof *list, compare_for_qsort, &progression);
}

struct precinct_band precinct_band(struct rect tile, const struct partition *partition,
                                   const struct precinct *precinct, enum orientation orientation) {
    const uint32_t r = precinct->resolution;
    assert((r == 0) == (orientation == BAND_LL));
    const struct rect resolution = resolution_rect(tile, partition, r);
    /* Where its level halves a side, a band has half as many samples as its resolution. */
    const uint32_t width_log2 = partition->precinct_width_log2[r] - halves_width(precinct->split);
    const uint32_t height_log2 =
        partition->precinct_height_log2[r] - halves_height(precinct->split);
    struct precinct_band result = {
        .band = split_rect(resolution, precinct->split, orientation),
        .block_width_log2 = min_u32(partition->block_width_log2, width_log2),
        .block_height_log2 = min_u32(partition->block_height_log2, height_log2)};
    result.samples =
        clip_to_cell(result.band, precinct->column, precinct->row, width_log2, height_log2);
    result.blocks = cells_of(result.samples, result.block_width_log2, result.block_height_log2);
    return result;
}

struct rect block_rect(const struct precinct_band *band, uint32_t column, uint32_t row) {
    return clip_to_cell(band->samples, column, row, band->block_width_log2,
                        band->block_height_log2);
}
