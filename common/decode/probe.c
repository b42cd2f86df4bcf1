/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2k_probe(), and the question of which formats suit what it found. */
#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/base/sized.h"
#include "common/decode/channels.h"
#include "common/decode/components.h"
#include "common/decode/unwrapping.h"
#include "common/syntax/packet_limits.h"

static void add_coding(htj2k_header *header, const struct tile_coding *coding) {
    header->layers = max_u32(header->layers, coding->layers);
    header->colour_transform |= coding->colour_transform && coding->components.count >= 3;
    for (size_t c = 0; c < coding->components.count; c++) {
        const struct component_coding *component = &coding->components.at[c];
        const bool ht = component->block_style & BLOCKS_HT;
        header->levels = min_u32(header->levels, component->partition.levels);
        header->ht |= ht;
        header->classic |= !ht || (component->block_style & BLOCKS_MIXED);
        header->reversible &= component->reversible;
    }
}

static bool describe_coding(htj2k_header *header, struct headers *headers, htj2k_error *error) {
    header->layers = 0;
    header->levels = MAX_STREAM_LEVELS;
    header->ht = header->classic = header->colour_transform = false;
    header->reversible = true;
    bool main_is_added = false;
    for (uint32_t tile = 0; tile < headers->tiles.count; tile++) {
        const bool own = headers->tiles.at[tile].own_coding;
        if (!own && main_is_added)
            continue;
        main_is_added |= !own;
        const struct tile_coding *coding = headers_of_tile(headers, tile, error);
        if (!coding)
            return false;
        add_coding(header, coding);
    }
    return true;
}

static void describe_colour(htj2k_header *header, const struct channels *channels) {
    const struct file_colour *colour = &channels->file.colour;
    struct h273 h273 = {H273_UNSPECIFIED, H273_UNSPECIFIED, H273_UNSPECIFIED, false};
    if (colour->method == COLOUR_H273)
        h273 = colour->h273;
    header->rgb = channels->rgb;
    header->colour_space = channels->space;
    header->colours = channels->colours;
    header->alpha = channels->alpha;
    header->palette = channels->file.palette_entries > 0;
    header->primaries = h273.primaries;
    header->transfer = h273.transfer;
    header->matrix = h273.matrix;
    header->full_range = h273.full_range;
    header->icc_profile = colour->icc_profile;
    header->icc_size = colour->icc_size;
}

/* Its first components are left to fill in. */
static struct component_summary summary_of(const htj2k_header *header) {
    return (struct component_summary){.count = header->components,
                                      .colours = header->colours,
                                      .has_alpha = header->alpha != HTJ2K_ALPHA_NONE,
                                      .rgb = header->rgb};
}

static bool describe(htj2k_header *header, struct headers *headers, struct unwrapped found,
                     htj2k_error *error) {
    if (!headers_read_main(headers, found.stream, found.size, error) ||
        !headers_find_parts(headers, error) || !headers_check_extensions(headers, error) ||
        !check_tile_headers(headers, error) || !describe_coding(header, headers, error) ||
        !check_reduce(header->reduce, header->levels, error))
        return false;
    struct channels channels = {.file = found.file};
    if (!channels_find(&channels, headers, header->colour_transform, HTJ2K_HINT_NONE, error))
        return false;
    describe_colour(header, &channels);
    header->components = channels.count;
    struct component_summary summary = summary_of(header);
    header->depth = 0;
    for (uint32_t c = 0; c < summary.count; c++) {
        const struct channel channel = channel_at(&channels, c);
        const htj2k_component_info info = channel_info(
            &channels, channel, component_info(headers, channel.component, header->reduce));
        header->depth = max_u32(header->depth, info.depth);
        if (c < MAX_COMPONENTS)
            summary.first[c] = info;
        if (header->component && c < header->component_room)
            header->component[c] = info;
    }
    const struct format *format = best_format_for(&summary);
    header->width = summary.first[0].width;
    header->height = summary.first[0].height;
    const double reduction = (double)(UINT64_C(1) << header->reduce);
    header->x_resolution = found.file.x_resolution / (summary.first[0].dx * reduction);
    header->y_resolution = found.file.y_resolution / (summary.first[0].dy * reduction);
    header->tiles = (uint32_t)headers->tiles.count;
    header->format = format ? format->name : NULL;
    return true;
}

bool htj2k_probe(const void *data, size_t size, htj2k_header *header, htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    htj2k_header own;
    struct unwrapped found;
    if (!check_given(data, "data", error) || !check_given(header, "header", error) ||
        !sized_read(&own, sizeof own, header, 0, "HTJ2K_HEADER_INIT", error) ||
        !unwrap(&found, data, size, error))
        return false;
    struct headers headers = {0};
    const bool described = describe(&own, &headers, found, error);
    headers_free(&headers);
    if (described)
        sized_write(header, 0, &own, sizeof own);
    return described;
}

bool htj2k_header_fits_format(const htj2k_header *header, const char *format, htj2k_error *error) {
    htj2k_header own;
    if (!check_given(header, "header", error) ||
        !sized_read(&own, sizeof own, header, 0, "HTJ2K_HEADER_INIT", error))
        return false;
    const uint32_t count = min_u32(own.components, MAX_COMPONENTS);
    if (!own.component || own.component_room < count)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the header was probed without room for its components");
    struct component_summary summary = summary_of(&own);
    memcpy(summary.first, own.component, count * sizeof *own.component);
    const struct format *found = format_named(format, error);
    return found && format_holds(found, &summary, error);
}
