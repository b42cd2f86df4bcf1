/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/tile_geometry.h"

#include <stdlib.h>

static struct rect tile_on_grid(const struct settings *settings, uint32_t tile) {
    const uint32_t width = settings->options.tile_width, height = settings->options.tile_height;
    const uint32_t x = tile % settings->tiles_across * width;
    const uint32_t y = tile / settings->tiles_across * height;
    return (struct rect){x, y, min_u32(x + width, settings->width),
                         min_u32(y + height, settings->height)};
}

struct rect encoder_tile_rect(const struct settings *settings, uint32_t tile, uint32_t component,
                              uint32_t level) {
    const struct rect rect = tile_on_grid(settings, tile);
    const uint32_t x = settings->format->component[component].sub_x + level;
    const uint32_t y = settings->format->component[component].sub_y + level;
    return (struct rect){shift_up(rect.x0, x), shift_up(rect.y0, y), shift_up(rect.x1, x),
                         shift_up(rect.y1, y)};
}

struct rect encoder_band_rect(struct rect input, enum orientation orientation) {
    const uint32_t x = !(orientation & 1), y = !(orientation & 2);
    return (struct rect){(input.x0 + x) / 2, (input.y0 + y) / 2, (input.x1 + x) / 2,
                         (input.y1 + y) / 2};
}

struct rect cells_of(struct rect rect, uint32_t x_log2, uint32_t y_log2) {
    if (rect_empty(rect))
        return (struct rect){0};
    return (struct rect){rect.x0 >> x_log2, rect.y0 >> y_log2, shift_up(rect.x1, x_log2),
                         shift_up(rect.y1, y_log2)};
}

struct rect clip_to_cell(struct rect rect, uint32_t x, uint32_t y, uint32_t x_log2,
                         uint32_t y_log2) {
    return (struct rect){max_u32(rect.x0, x << x_log2), max_u32(rect.y0, y << y_log2),
                         min_u32(rect.x1, (x + 1) << x_log2), min_u32(rect.y1, (y + 1) << y_log2)};
}

/* With one layer, every order is a sort by resolution, component and position on the reference
 * grid. A precinct that starts before its tile counts as starting with it (B.12.1.3). */
static uint64_t order_key(const struct settings *settings, uint32_t tile,
                          struct precinct precinct) {
    const struct rect bounds = tile_on_grid(settings, tile);
    const struct component component = settings->format->component[precinct.component];
    const struct precincts *sizes = &settings->options.precincts;
    const uint64_t c = precinct.component, r = precinct.resolution, level = settings->levels - r;
    const uint64_t x =
        max_u32(bounds.x0, (uint32_t)precinct.x << (sizes->width[r] + level + component.sub_x));
    const uint64_t y =
        max_u32(bounds.y0, (uint32_t)precinct.y << (sizes->height[r] + level + component.sub_y));
    const uint64_t position = y << 16 | x;
    switch (settings->options.order) {
    case ORDER_RPCL:
        return r << 40 | position << 8 | c;
    case ORDER_PCRL:
        return position << 16 | c << 8 | r;
    case ORDER_CPRL:
        return c << 40 | position << 8 | r;
    default:
        return r << 40 | c << 32 | position;
    }
}

static int compare_precincts(const void *a, const void *b) {
    const uint64_t first = ((const struct precinct *)a)->order;
    const uint64_t second = ((const struct precinct *)b)->order;
    return (first > second) - (first < second);
}

uint64_t tile_precincts(const struct settings *settings, uint32_t tile, struct precinct *list) {
    const struct precincts *sizes = &settings->options.precincts;
    uint64_t count = 0;
    for (uint32_t c = 0; c < settings->components; c++) {
        for (uint32_t r = 0; r <= settings->levels; r++) {
            const struct rect cells =
                cells_of(encoder_tile_rect(settings, tile, c, settings->levels - r),
                         sizes->width[r], sizes->height[r]);
            const uint32_t across = cells.x1 - cells.x0;
            for (uint32_t i = 0; list && i < rect_area(cells); i++) {
                struct precinct *precinct = &list[count + i];
                *precinct =
                    (struct precinct){0, cells.x0 + i % across, cells.y0 + i / across, c, r};
                precinct->order = order_key(settings, tile, *precinct);
            }
            count += rect_area(cells);
        }
    }
    if (list)
        qsort(list, count, sizeof *list, compare_precincts);
    return count;
}
