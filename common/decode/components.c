/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/components.h"

#include "common/base/error.h"

struct rect component_rect(const struct headers *headers, uint32_t component, uint32_t reduce) {
    const struct component_shape shape = headers->components.at[component];
    return reduced_rect(subsampled_rect(headers->canvas.picture, shape.dx, shape.dy), reduce);
}

htj2k_component_info component_info(const struct headers *headers, uint32_t component,
                                    uint32_t reduce) {
    const struct component_shape shape = headers->components.at[component];
    const struct rect rect = component_rect(headers, component, reduce);
    return (htj2k_component_info){.width = rect.x1 - rect.x0,
                                  .height = rect.y1 - rect.y0,
                                  .depth = shape.depth,
                                  .dx = shape.dx,
                                  .dy = shape.dy,
                                  .is_signed = shape.is_signed};
}

bool check_reduce(uint32_t reduce, uint32_t levels, htj2k_error *error) {
    if (reduce > levels)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "reduce=%u is more than the code-stream's %u wavelet levels", reduce, levels);
    return true;
}

#define DOES_NOT_HOLD(error, format, text, ...)                                                    \
    FAIL(error, HTJ2K_ERROR_INVALID, "%s cannot hold a picture " text, (format)->name, __VA_ARGS__)

static bool component_fits(const struct format *format, const struct component_summary *components,
                           uint32_t c, htj2k_error *error) {
    const struct component room = format->component[c];
    const htj2k_component_info *own = &components->first[c], *first = &components->first[0];
    if (own->depth > room.depth)
        return DOES_NOT_HOLD(error, format, "whose component %u has %u bits", c, own->depth);
    if (own->dx != first->dx << room.sub_x || own->dy != first->dy << room.sub_y)
        return DOES_NOT_HOLD(error, format, "whose component %u is subsampled by %ux%u", c, own->dx,
                             own->dy);
    /* This happens if a subsampled picture starts at an odd place, or has no samples left. */
    if (!own->width || !own->height || own->width != shift_up(first->width, room.sub_x) ||
        own->height != shift_up(first->height, room.sub_y))
        return DOES_NOT_HOLD(error, format, "of %ux%u whose component %u has %ux%u samples",
                             first->width, first->height, c, own->width, own->height);
    return true;
}

bool format_holds(const struct format *format, const struct component_summary *components,
                  htj2k_error *error) {
    /* The component after those of colour is alpha, which either side may lack. */
    const uint32_t colours = format->model == MODEL_GREY ? 1 : 3;
    if (components->count < colours || components->count > colours + 1)
        return DOES_NOT_HOLD(error, format, "of %u components", components->count);
    if (components->rgb && format->model != MODEL_RGB)
        return DOES_NOT_HOLD(error, format, "in %s", "RGB");
    for (uint32_t c = 0; c < min_u32(components->count, format->components); c++) {
        if (!component_fits(format, components, c, error))
            return false;
    }
    return true;
}

bool has_own_plane(const struct format *format, uint32_t component) {
    const struct component own = format->component[component];
    for (uint32_t c = 0; c < format->components; c++) {
        if (c != component && format->component[c].plane == own.plane)
            return false;
    }
    return format->packing == PACKING_LITTLE && (own.step == 8 || own.step == 16);
}

/* Lower is better. A spare bit counts for more than all components that need packing. */
static uint32_t format_cost(const struct format *format,
                            const struct component_summary *components) {
    uint32_t cost = 0;
    for (uint32_t c = 0; c < format->components; c++) {
        const uint32_t spare_bits = format->component[c].depth - components->first[c].depth;
        cost += spare_bits * (MAX_COMPONENTS + 1) + !has_own_plane(format, c);
    }
    return cost;
}

const struct format *best_format_for(const struct component_summary *components) {
    const struct format *best = NULL;
    for (size_t i = 0; format_at(i); i++) {
        const struct format *format = format_at(i);
        const bool suits = format->components == components->count &&
                           (format->model == MODEL_RGB) == components->rgb &&
                           format_holds(format, components, NULL);
        if (suits && (!best || format_cost(format, components) < format_cost(best, components)))
            best = format;
    }
    return best;
}
