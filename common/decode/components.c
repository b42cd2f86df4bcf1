/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/components.h"

#include "common/base/error.h"

struct rect component_rect(const struct headers *headers, uint32_t component, uint32_t reduce) {
    return samples_after(headers->canvas.picture,
                         &headers->coding.components.at[component].partition, reduce);
}

htj2k_component_info component_info(const struct headers *headers, uint32_t component,
                                    uint32_t reduce) {
    const struct component_shape shape = headers->components.at[component];
    const struct rect rect = component_rect(headers, component, reduce);
    const struct spacing subsampling = headers_subsampling(headers, component, reduce);
    return (htj2k_component_info){.width = rect.x1 - rect.x0,
                                  .height = rect.y1 - rect.y0,
                                  .depth = shape.depth,
                                  .dx = (uint32_t)subsampling.x,
                                  .dy = (uint32_t)subsampling.y,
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

static bool is_grey_with_alpha(const struct component_summary *components) {
    return components->colours == 1 && components->has_alpha;
}

/* No format has a place for a fourth colour, or for the alpha after one. */
static uint32_t components_used(const struct component_summary *components) {
    return components->colours > 3 ? 3 : components->colours + components->has_alpha;
}

uint32_t component_for(const struct format *format, const struct component_summary *components,
                       uint32_t c) {
    if (components->colours == 1)
        return c == ALPHA_COMPONENT ? 1 : 0;
    return c < components_used(components) ? c : NO_COMPONENT;
}

/* The sizes differ if a subsampled picture starts at an odd place. */
static bool is_sampled_as(const struct component_summary *components, uint32_t c, uint32_t sub_x,
                          uint32_t sub_y) {
    const htj2k_component_info *own = &components->first[c], *first = &components->first[0];
    return own->dx == first->dx << sub_x && own->dy == first->dy << sub_y &&
           own->width == shift_up(first->width, sub_x) &&
           own->height == shift_up(first->height, sub_y);
}

static bool has_chroma(const struct component_summary *components, uint32_t sub_x, uint32_t sub_y) {
    return is_sampled_as(components, 1, sub_x, sub_y) && is_sampled_as(components, 2, sub_x, sub_y);
}

/* Whether some format has a place for each sample: those are 4:4:4, 4:2:2 and 4:2:0. */
static bool has_usual_sampling(const struct component_summary *components) {
    const uint32_t used = components_used(components);
    if (used % 2 == 0 && !is_sampled_as(components, used - 1, 0, 0))
        return false;
    return used < 3 || has_chroma(components, 0, 0) || has_chroma(components, 1, 0) ||
           has_chroma(components, 1, 1);
}

/* Samples are repeated only for a picture that no format holds otherwise, and only to full size. */
static bool can_repeat(const struct component_summary *components, uint32_t c,
                       struct component room) {
    const htj2k_component_info *own = &components->first[c], *first = &components->first[0];
    return !room.sub_x && !room.sub_y && own->dx % first->dx == 0 && own->dy % first->dy == 0 &&
           !has_usual_sampling(components);
}

static bool component_fits(const struct format *format, const struct component_summary *components,
                           uint32_t place, htj2k_error *error) {
    const struct component room = format->component[place];
    const uint32_t c = component_for(format, components, place);
    if (c == NO_COMPONENT)
        return true;
    const htj2k_component_info *own = &components->first[c], *first = &components->first[0];
    if (own->depth > room.depth)
        return DOES_NOT_HOLD(error, format, "whose component %u has %u bits", c, own->depth);
    if (own->width && own->height &&
        (is_sampled_as(components, c, room.sub_x, room.sub_y) || can_repeat(components, c, room)))
        return true;
    if (own->dx != first->dx << room.sub_x || own->dy != first->dy << room.sub_y)
        return DOES_NOT_HOLD(error, format, "whose component %u is subsampled by %ux%u", c, own->dx,
                             own->dy);
    return DOES_NOT_HOLD(error, format, "of %ux%u whose component %u has %ux%u samples",
                         first->width, first->height, c, own->width, own->height);
}

/* No grey format has alpha, so grey with alpha also goes in RGB with alpha. */
static bool colours_fit(const struct format *format, const struct component_summary *components) {
    if (format->model == MODEL_GREY)
        return components->colours == 1;
    if (is_grey_with_alpha(components))
        return format->model == MODEL_RGB && format->components == MAX_COMPONENTS;
    return components->colours >= 3;
}

bool format_holds(const struct format *format, const struct component_summary *components,
                  htj2k_error *error) {
    if (!colours_fit(format, components))
        return DOES_NOT_HOLD(error, format, "of %u components", components->count);
    if (components->rgb && format->model != MODEL_RGB)
        return DOES_NOT_HOLD(error, format, "in %s", "RGB");
    for (uint32_t c = 0; c < format->components; c++) {
        if (!component_fits(format, components, c, error))
            return false;
    }
    return true;
}

bool format_repeats(const struct format *format, const struct component_summary *components) {
    for (uint32_t place = 0; place < format->components; place++) {
        const struct component room = format->component[place];
        const uint32_t c = component_for(format, components, place);
        if (c != NO_COMPONENT &&
            (c != place || !is_sampled_as(components, c, room.sub_x, room.sub_y)))
            return true;
    }
    return false;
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
        const uint32_t depth = components->first[component_for(format, components, c)].depth;
        const uint32_t spare_bits = format->component[c].depth - depth;
        cost += spare_bits * (MAX_COMPONENTS + 1) + !has_own_plane(format, c);
    }
    return cost;
}

const struct format *best_format_for(const struct component_summary *components) {
    const bool spread = is_grey_with_alpha(components);
    const uint32_t count = spread ? MAX_COMPONENTS : components->count;
    if (components->count != components_used(components))
        return NULL;
    const struct format *best = NULL;
    for (size_t i = 0; format_at(i); i++) {
        const struct format *format = format_at(i);
        const bool suits = format->components == count &&
                           (format->model == MODEL_RGB) == (components->rgb || spread) &&
                           format_holds(format, components, NULL);
        if (suits && (!best || format_cost(format, components) < format_cost(best, components)))
            best = format;
    }
    return best;
}
