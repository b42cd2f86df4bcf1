/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/picture_part.h"

#include "common/base/error.h"
#include "common/decode/components.h"

static struct spacing spacing_of(const struct headers *headers, uint32_t component,
                                 uint32_t reduce) {
    return spacing_after(&headers->coding.components.at[component].partition, reduce);
}

static bool lies_within(uint32_t start, uint32_t size, uint32_t room) {
    return (!start && !size) || (start < room && size <= room - start);
}

bool check_part(const struct headers *headers, struct picture_part part, htj2k_error *error) {
    if (!check_reduce(part.reduce, MAX_STREAM_LEVELS, error))
        return false;
    const struct rect pixels = component_rect(headers, part.pixel_component, part.reduce);
    const uint32_t width = pixels.x1 - pixels.x0, height = pixels.y1 - pixels.y0;
    const htj2k_region region = part.region;
    if (!lies_within(region.x, region.width, width) ||
        !lies_within(region.y, region.height, height))
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the region of %ux%u at (%u, %u) does not lie within the %ux%u picture",
                    region.width, region.height, region.x, region.y, width, height);
    return true;
}

/* Narrows one side of a component's samples. `pixel` and `sample` are the spacings of the pixels
 * and of those samples. */
static void narrow(uint32_t *begin, uint32_t *end, uint32_t start, uint32_t size, uint64_t pixel,
                   uint64_t sample) {
    const uint64_t skipped = start * pixel / sample, count = (size * pixel + sample - 1) / sample;
    *begin = skipped < *end - *begin ? *begin + (uint32_t)skipped : *end;
    if (size && count < *end - *begin)
        *end = *begin + (uint32_t)count;
}

struct rect part_samples(const struct headers *headers, struct picture_part part,
                         uint32_t component) {
    const struct spacing pixel = spacing_of(headers, part.pixel_component, part.reduce);
    const struct spacing sample = spacing_of(headers, component, part.reduce);
    const struct rect pixels = component_rect(headers, part.pixel_component, part.reduce);
    htj2k_region region = part.region;
    if (region.x && !region.width)
        region.width = pixels.x1 - pixels.x0 - region.x;
    if (region.y && !region.height)
        region.height = pixels.y1 - pixels.y0 - region.y;
    struct rect rect = component_rect(headers, component, part.reduce);
    narrow(&rect.x0, &rect.x1, region.x, region.width, pixel.x, sample.x);
    narrow(&rect.y0, &rect.y1, region.y, region.height, pixel.y, sample.y);
    return rect;
}

struct packet_scope part_scope(const struct headers *headers, struct picture_part part) {
    struct packet_scope scope = WHOLE_SCOPE;
    if (part.layers)
        scope.layers = part.layers;
    if (!part_has_region(part))
        return scope;
    struct rect *area = &scope.area;
    *area = (struct rect){UINT32_MAX, UINT32_MAX, 0, 0};
    for (uint32_t c = 0; c < headers->components.count; c++) {
        const struct rect samples = part_samples(headers, part, c);
        const struct spacing spacing = spacing_of(headers, c, part.reduce);
        if (rect_empty(samples))
            continue;
        area->x0 = min_u32(area->x0, (uint32_t)(samples.x0 * spacing.x));
        area->y0 = min_u32(area->y0, (uint32_t)(samples.y0 * spacing.y));
        area->x1 = max_u32(area->x1, (uint32_t)((samples.x1 - 1) * spacing.x + 1));
        area->y1 = max_u32(area->y1, (uint32_t)((samples.y1 - 1) * spacing.y + 1));
    }
    return scope;
}
