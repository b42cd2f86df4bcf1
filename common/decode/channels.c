/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/channels.h"

#include "common/base/error.h"
#include "common/decode/math/synthesis.h"

#define NO_CHANNEL UINT32_MAX

static uint32_t leading_count(const struct channels *channels) {
    return channels->colours + (channels->alpha != HTJ2K_ALPHA_NONE);
}

/* Counts the channels up to the file's number `index` that keep their order. */
static uint32_t others_up_to(const struct channels *channels, uint32_t index) {
    uint32_t others = index + 1;
    for (uint32_t i = 0; i < leading_count(channels); i++)
        others -= channels->leading[i] <= index;
    return others;
}

struct channel channel_at(const struct channels *channels, uint32_t position) {
    if (position < leading_count(channels))
        return file_channel_source(&channels->file, channels->leading[position]);
    const uint32_t rank = position - leading_count(channels);
    uint32_t index = rank;
    while (others_up_to(channels, index) <= rank)
        index++;
    return file_channel_source(&channels->file, index);
}

htj2k_component_info channel_info(const struct channels *channels, struct channel channel,
                                  htj2k_component_info component) {
    if (channel.from_palette) {
        const struct component_size column = file_palette_column(&channels->file, channel.column);
        component.depth = column.depth;
        component.is_signed = column.is_signed;
    }
    return component;
}

static bool check_mapping(const struct file_header *file, size_t components, htj2k_error *error) {
    if (file->mapped_channels > MAX_STREAM_COMPONENTS)
        return FAIL(error, HTJ2K_ERROR_LIMIT, "the file's cmap box has more than %d channels",
                    MAX_STREAM_COMPONENTS);
    for (uint32_t index = 0; index < file->mapped_channels; index++) {
        const struct channel channel = file_channel_source(file, index);
        if (channel.component >= components)
            return FAIL(error, HTJ2K_ERROR_UNREADABLE,
                        "the file's cmap box names component %u, but the code-stream has only %zu",
                        channel.component, components);
        if (channel.from_palette &&
            file_palette_column(file, channel.column).depth > MOST_REVERSIBLE_DEPTH)
            return FAIL(error, HTJ2K_ERROR_UNSUPPORTED, "the file's palette has more than %d bits",
                        MOST_REVERSIBLE_DEPTH);
    }
    return true;
}

/* ---- The order ---- */

static uint32_t assumed_colours(const struct file_colour *colour, uint32_t count) {
    const bool is_enumerated = colour->method == COLOUR_ENUMERATED;
    if (count >= MOST_COLOURS && is_enumerated && colour->space == COLOUR_SPACE_CMYK)
        return MOST_COLOURS;
    if (count <= 4)
        return count <= 2 ? 1 : 3;
    if (colour->method == COLOUR_UNSTATED)
        return 0;
    return is_enumerated && colour->space == COLOUR_SPACE_GREY ? 1 : 3;
}

/* Where definitions make no whole set of colours, a lone channel after those is taken for alpha. */
static void assume_order(struct channels *channels) {
    channels->colours = assumed_colours(&channels->file.colour, channels->count);
    const bool has_alpha = channels->count == channels->colours + 1;
    channels->alpha = has_alpha ? HTJ2K_ALPHA_STRAIGHT : HTJ2K_ALPHA_NONE;
    for (uint32_t i = 0; i < leading_count(channels); i++)
        channels->leading[i] = i;
}

static bool is_leading(const struct channels *channels, uint32_t index) {
    for (uint32_t i = 0; i < channels->colours; i++) {
        if (channels->leading[i] == index)
            return true;
    }
    return false;
}

/* Writers also say of grey that it is colour 0, the whole picture's. */
static uint32_t find_colour(const struct channels *channels, uint32_t colour) {
    for (uint32_t i = 0; i < channels->file.defined_channels; i++) {
        const struct definition definition = file_definition(&channels->file, i);
        if (definition.type == CHANNEL_COLOUR && max_u32(definition.colour, 1) == colour &&
            !is_leading(channels, definition.channel))
            return definition.channel;
    }
    return NO_CHANNEL;
}

static void find_alpha(struct channels *channels) {
    for (uint32_t i = 0; i < channels->file.defined_channels; i++) {
        const struct definition definition = file_definition(&channels->file, i);
        if (definition.type == CHANNEL_COLOUR || definition.type == CHANNEL_OTHER ||
            is_leading(channels, definition.channel))
            continue;
        channels->leading[channels->colours] = definition.channel;
        channels->alpha =
            definition.type == CHANNEL_OPACITY ? HTJ2K_ALPHA_STRAIGHT : HTJ2K_ALPHA_PREMULTIPLIED;
        return;
    }
}

static bool read_order(struct channels *channels, htj2k_error *error) {
    for (uint32_t i = 0; i < channels->file.defined_channels; i++) {
        const uint32_t channel = file_definition(&channels->file, i).channel;
        if (channel >= channels->count)
            return FAIL(error, HTJ2K_ERROR_UNREADABLE,
                        "the file's cdef box names channel %u, but there are only %u", channel,
                        channels->count);
    }
    while (channels->colours < MOST_COLOURS) {
        const uint32_t channel = find_colour(channels, channels->colours + 1);
        if (channel == NO_CHANNEL)
            break;
        channels->leading[channels->colours++] = channel;
    }
    find_alpha(channels);
    return true;
}

/* ---- The colour space ---- */

static htj2k_colour_space enumerated_space(uint32_t space) {
    switch (space) {
    case COLOUR_SPACE_SRGB:
    case COLOUR_SPACE_EXTENDED_SRGB:
    case COLOUR_SPACE_ROMM_RGB:
        return HTJ2K_COLOUR_RGB;
    case COLOUR_SPACE_SYCC:
    case COLOUR_SPACE_EXTENDED_SYCC:
    case COLOUR_SPACE_BT709:
    case COLOUR_SPACE_BT601_FULL_RANGE:
    case COLOUR_SPACE_BT601:
        return HTJ2K_COLOUR_YCBCR;
    case COLOUR_SPACE_GREY:
        return HTJ2K_COLOUR_UNKNOWN;
    default:
        return HTJ2K_COLOUR_OTHER;
    }
}

/* Gives what a colour box says of three colours. */
static htj2k_colour_space stated_space(const struct file_colour *colour) {
    if (colour->method == COLOUR_ENUMERATED)
        return enumerated_space(colour->space);
    if (colour->method == COLOUR_ICC)
        return HTJ2K_COLOUR_RGB;
    if (colour->method == COLOUR_UNSTATED || colour->h273.matrix == H273_UNSPECIFIED)
        return colour->names_sycc ? HTJ2K_COLOUR_YCBCR : HTJ2K_COLOUR_UNKNOWN;
    if (colour->h273.matrix != H273_MATRIX_RGB)
        return HTJ2K_COLOUR_YCBCR;
    return colour->h273.primaries == H273_PRIMARIES_XYZ ? HTJ2K_COLOUR_XYZ : HTJ2K_COLOUR_RGB;
}

static bool has_smaller_chroma(const struct channels *channels, const struct headers *headers) {
    const struct component_shape luma = headers->components.at[channel_at(channels, 0).component];
    const struct component_shape chroma = headers->components.at[channel_at(channels, 1).component];
    return chroma.dx > luma.dx || chroma.dy > luma.dy;
}

/* JP2 has no name for XYZ, and some writers call subsampled YCbCr sRGB. So the code-stream counts
 * before the box in those two cases. */
static htj2k_colour_space space_of(const struct channels *channels, const struct headers *headers,
                                   bool colour_transform) {
    if (channels->colours == 1)
        return HTJ2K_COLOUR_GREY;
    if (channels->colours == MOST_COLOURS)
        return HTJ2K_COLOUR_OTHER;
    if (channels->colours != 3)
        return HTJ2K_COLOUR_UNKNOWN;
    const htj2k_colour_space stated = stated_space(&channels->file.colour);
    if (stated == HTJ2K_COLOUR_OTHER)
        return stated;
    if (has_smaller_chroma(channels, headers))
        return HTJ2K_COLOUR_YCBCR;
    if (rsiz_is_cinema(headers->rsiz) && stated != HTJ2K_COLOUR_YCBCR)
        return HTJ2K_COLOUR_XYZ;
    return stated == HTJ2K_COLOUR_UNKNOWN && colour_transform ? HTJ2K_COLOUR_RGB : stated;
}

static void follow_hint(struct channels *channels, htj2k_colour_hint hint) {
    if (channels->colours != 3)
        return;
    if (hint == HTJ2K_HINT_YCBCR)
        channels->space = HTJ2K_COLOUR_YCBCR;
    if (hint == HTJ2K_HINT_BGR && !channels->file.defined_channels) {
        channels->leading[0] = 2;
        channels->leading[2] = 0;
    }
}

bool channels_find(struct channels *channels, const struct headers *headers, bool colour_transform,
                   htj2k_colour_hint hint, htj2k_error *error) {
    const struct file_header *file = &channels->file;
    if (!check_mapping(file, headers->components.count, error))
        return false;
    channels->count =
        file->mapped_channels ? file->mapped_channels : (uint32_t)headers->components.count;
    channels->colours = 0;
    channels->alpha = HTJ2K_ALPHA_NONE;
    if (!read_order(channels, error))
        return false;
    if (channels->colours == 0 || channels->colours == 2)
        assume_order(channels);
    channels->space = space_of(channels, headers, colour_transform);
    follow_hint(channels, hint);
    channels->rgb = channels->space == HTJ2K_COLOUR_RGB || channels->space == HTJ2K_COLOUR_XYZ;
    return true;
}
