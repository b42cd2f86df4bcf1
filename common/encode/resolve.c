/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/resolve.h"

#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/codec/markers.h"
#include "common/encode/input_format.h"
#include "common/encode/profiles.h"

#define DEFAULT_RESOLUTIONS 6

static bool refuse_if_set(const char *lossy_option, double value, htj2k_error *error) {
    return value == 0 || FAIL(error, HTJ2K_ERROR_INVALID,
                              "%s=%.10g conflicts with mode=reversible, which is always bit-exact",
                              lossy_option, value);
}

static bool check_lossless(const struct encode_options *options, htj2k_error *error) {
    return refuse_if_set("quality", options->quality, error) &&
           refuse_if_set("bitrate", options->bitrate, error) &&
           refuse_if_set("bits-per-pixel", options->bits_per_pixel, error);
}

bool settings_check_mode(const struct settings *settings, htj2k_error *error) {
    const struct encode_options *options = &settings->options;
    if (settings->reversible && !check_lossless(options, error))
        return false;
    if (options->quality != 0 && options->quality < 1)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "quality must be from 1 to 100, or 0 for automatic, not %g", options->quality);
    return profile_check_rate(settings, error) &&
           settings_check_split(settings, options->cpu_stages, "cpu-stages", error);
}

static bool check_size(uint32_t width, uint32_t height, htj2k_error *error) {
    if (!width || !height)
        return FAIL(error, HTJ2K_ERROR_INVALID, "a %ux%u picture is empty", width, height);
    if (width > MAX_SIDE || height > MAX_SIDE)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "a %ux%u picture is past the limit of %d samples a side", width, height,
                    MAX_SIDE);
    if (width * height > MAX_PIXELS)
        return FAIL(error, HTJ2K_ERROR_LIMIT, "a %ux%u picture is past the limit of %u pixels",
                    width, height, MAX_PIXELS);
    return true;
}

static bool check_components(const struct settings *settings, htj2k_error *error) {
    if ((uint64_t)settings->width * settings->format.component[0].step / 8 > MAX_ROW_BYTES)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "a row of %u pixels of %u components is past the limit of %u bytes",
                    settings->width, settings->format.components, MAX_ROW_BYTES);
    if (settings->options.tile_parts == TILE_PARTS_COMPONENTS &&
        settings->components > MAX_PARTS_OF_TILE)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "tile-parts=components takes at most %d components, not %u", MAX_PARTS_OF_TILE,
                    settings->components);
    return true;
}

static bool check_blocks(const struct encode_options *options, htj2k_error *error) {
    const int width = options->block_width, height = options->block_height;
    if ((width & (width - 1)) || (height & (height - 1)) || width * height > MAX_BLOCK_SAMPLES)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "block-width=%d and block-height=%d must be powers of two whose product is at "
                    "most %d",
                    width, height, MAX_BLOCK_SAMPLES);
    return true;
}

static bool resolve_tiles(struct settings *settings, htj2k_error *error) {
    struct encode_options *options = &settings->options;
    if (!options->tile_width || options->tile_width > (int)settings->width)
        options->tile_width = (int)settings->width;
    if (!options->tile_height || options->tile_height > (int)settings->height)
        options->tile_height = (int)settings->height;
    settings->canvas = (struct canvas){.picture = {0, 0, settings->width, settings->height},
                                       .tile_width = options->tile_width,
                                       .tile_height = options->tile_height};
    const uint32_t tiles = settings_tiles(settings);
    if (tiles > MAX_TILES)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "a %ux%u picture has %u tiles of %dx%d, past the limit of %u", settings->width,
                    settings->height, tiles, options->tile_width, options->tile_height, MAX_TILES);
    return true;
}

static bool resolve_packets(struct encode_options *options, htj2k_error *error) {
    if (options->order == ORDER_AUTO)
        options->order = ORDER_LRCP;
    if (!options->precincts.given) {
        memset(options->precincts.width, MAX_PRECINCT_LOG2, sizeof options->precincts.width);
        memset(options->precincts.height, MAX_PRECINCT_LOG2, sizeof options->precincts.height);
    }
    if (options->tile_parts == TILE_PARTS_RESOLUTIONS && options->order > ORDER_RPCL)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "tile-parts=resolutions needs progression-order lrcp, rlcp or rpcl: the others "
                    "do not keep a resolution's packets together");
    if (options->tile_parts == TILE_PARTS_COMPONENTS && options->order != ORDER_CPRL)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "tile-parts=components needs progression-order=cprl: the others do not keep a "
                    "component's packets together");
    return true;
}

bool htj2k_options_check_format(const htj2k_options *options, const char *format,
                                htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    struct settings settings = {.options = options_or_defaults(options)};
    return input_format_by_name(&settings, format, error) &&
           profile_apply_to_format(&settings, error);
}

static bool is_reversible(const struct encode_options *options) {
    if (options->mode == MODE_AUTO)
        return options->quality == 0 && !options_have_rate(options);
    return options->mode == MODE_REVERSIBLE;
}

static bool resolve(struct settings *settings, uint32_t width, uint32_t height,
                    htj2k_error *error) {
    if (!profile_apply_to_format(settings, error) || !check_size(width, height, error))
        return false;
    struct encode_options *own = &settings->options;
    settings->width = width;
    settings->height = height;
    settings->levels = (own->num_resolutions ? own->num_resolutions : DEFAULT_RESOLUTIONS) - 1;
    settings->reversible = is_reversible(own);
    const int first_three = own->cpu_stages & FIRST_THREE_STAGES;
    settings->keeps_planes = first_three != 0 && first_three != FIRST_THREE_STAGES;
    const int first_five = own->cpu_stages & FIRST_FIVE_STAGES;
    settings->keeps_bands = first_five != 0 && first_five != FIRST_FIVE_STAGES;
    if (settings_unpack_apart(settings))
        settings->keeps_planes = settings->keeps_bands = true;
    return check_components(settings, error) && check_blocks(own, error) &&
           resolve_tiles(settings, error) && profile_apply(settings, error) &&
           resolve_packets(own, error) && settings_check_mode(settings, error);
}

bool settings_resolve(struct settings *settings, const htj2k_options *options, const char *format,
                      uint32_t width, uint32_t height, htj2k_error *error) {
    *settings = (struct settings){.options = options_or_defaults(options)};
    return input_format_by_name(settings, format, error) && resolve(settings, width, height, error);
}

bool settings_resolve_samples(struct settings *settings, const htj2k_options *options,
                              const htj2k_samples *samples, uint32_t width, uint32_t height,
                              htj2k_error *error) {
    *settings = (struct settings){.options = options_or_defaults(options)};
    return input_format_of_samples(settings, samples, error) &&
           resolve(settings, width, height, error);
}
