/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/profiles.h"

#include "common/base/error.h"
#include "common/encode/budget.h"

#define DICOM_LOWEST_RESOLUTION 64
#define IMF_MAX_SIDE 8192

/* Fails with the rule's words unless it is `kept`. */
static bool require(const struct settings *settings, bool kept, const char *rule,
                    htj2k_error *error) {
    const char *name = profile_name(settings->options.profile);
    return kept || FAIL(error, HTJ2K_ERROR_INVALID, "profile=%s needs %s", name, rule);
}

/* Drops an alpha that the profile forbids, unless the user has asked to keep it. */
static bool require_alpha(struct settings *settings, bool allowed, const char *rule,
                          htj2k_error *error) {
    if (!allowed && settings->options.alpha == ALPHA_AUTO)
        settings->components = settings->format.components - (settings->alpha != HTJ2K_ALPHA_NONE);
    return require(settings, allowed || !settings_keep_alpha(settings), rule, error);
}

static bool require_grey_or_colour(const struct settings *settings, htj2k_error *error) {
    const uint32_t count = settings->components - settings_keep_alpha(settings);
    return require(settings, count == 1 || count == 3, "one or three components besides any alpha",
                   error);
}

/* IMF and the broadcast profile share these rules. */
static bool require_studio_format(struct settings *settings, htj2k_error *error) {
    const struct component *component = settings->format.component;
    return require_alpha(settings, settings->colours == 3,
                         "three colours before an alpha, so alpha=keep cannot be met", error) &&
           require_alpha(settings, component[ALPHA_COMPONENT].depth == component[0].depth,
                         "one depth in all components, so alpha=keep cannot be met", error) &&
           require_grey_or_colour(settings, error) &&
           require(settings, !settings->is_signed && component[0].depth >= 8,
                   "unsigned samples of at least 8 bits", error) &&
           require(settings, !component[1].sub_y, "4:4:4, 4:2:2 or grey, not 4:2:0", error);
}

bool profile_apply_to_format(struct settings *settings, htj2k_error *error) {
    const struct component *component = settings->format.component;
    switch (settings->options.profile) {
    case PROFILE_IMF:
        return require_studio_format(settings, error);
    case PROFILE_BROADCAST:
        return require_studio_format(settings, error) &&
               require(settings, component[0].depth <= 12, "8 to 12 bits", error);
    case PROFILE_DICOM_RPCL:
        return require_alpha(settings, false,
                             "one or three components, so alpha=keep cannot be met", error) &&
               require_grey_or_colour(settings, error) &&
               require(settings, !component[1].sub_x, "4:4:4 or grey, not subsampled chroma",
                       error);
    default:
        return true;
    }
}

static bool require_coder(const struct settings *settings, enum block_coder coder,
                          htj2k_error *error) {
    return require(settings, settings->options.block_coder == (int)coder,
                   coder == CODER_HT ? "block-coder=ht" : "block-coder=classic", error);
}

static bool require_order(struct settings *settings, enum order order, const char *rule,
                          htj2k_error *error) {
    if (settings->options.order == ORDER_AUTO)
        settings->options.order = order;
    return require(settings, settings->options.order == (int)order, rule, error);
}

static bool require_parts(struct settings *settings, enum tile_parts parts, htj2k_error *error) {
    if (settings->options.tile_parts == TILE_PARTS_NONE)
        settings->options.tile_parts = parts;
    return require(
        settings, settings->options.tile_parts == (int)parts,
        parts == TILE_PARTS_COMPONENTS ? "tile-parts=components" : "tile-parts=resolutions", error);
}

static bool require_one_tile(const struct settings *settings, htj2k_error *error) {
    return require(settings, settings_tiles(settings) == 1,
                   "one tile: leave tile-width and tile-height at 0", error);
}

/* They are 128x128 at the lowest resolution, and 256x256 above it. */
static struct precincts usual_precincts(void) {
    struct precincts sizes = {.given = true};
    for (int r = 0; r <= MAX_LEVELS; r++)
        sizes.width[r] = sizes.height[r] = r ? 8 : 7;
    return sizes;
}

static bool require_usual_precincts(struct settings *settings, htj2k_error *error) {
    struct precincts *sizes = &settings->options.precincts;
    const struct precincts usual = usual_precincts();
    if (!sizes->given)
        *sizes = usual;
    return require(settings,
                   memcmp(sizes->width, usual.width, settings->levels + 1) == 0 &&
                       memcmp(sizes->height, usual.height, settings->levels + 1) == 0,
                   "precincts=128x128,256x256", error);
}

uint32_t profile_magnitude_bound(const struct settings *settings) {
    if (settings->options.profile != PROFILE_IMF)
        return 0;
    const uint32_t depth = settings->format.component[0].depth;
    const bool colour_transform = settings->format.model == MODEL_RGB;
    if (settings->reversible)
        return depth + 3 + colour_transform + (settings->levels > 5);
    return depth + 1 + (colour_transform && depth > 10);
}

static uint32_t imf_most_levels(uint32_t side) {
    if (side <= 2048)
        return 5;
    return side <= 4096 ? 6 : 7;
}

/* These are the rules of SMPTE ST 2067-21, Annex I, as Netflix's Photon checks them. */
static bool apply_imf(struct settings *settings, htj2k_error *error) {
    struct encode_options *options = &settings->options;
    options->tlm = true;
    const uint32_t side = max_u32(settings->width, settings->height), levels = settings->levels;
    const uint32_t most_levels = imf_most_levels(side);
    return require_coder(settings, CODER_HT, error) &&
           require_parts(settings, TILE_PARTS_RESOLUTIONS, error) &&
           require_one_tile(settings, error) &&
           require_order(settings, ORDER_RPCL, "progression-order=rpcl", error) &&
           require(settings, side <= IMF_MAX_SIDE, "at most 8192 samples a side", error) &&
           require(settings, levels >= 1 && levels <= most_levels,
                   "num-resolutions from 2 to 6 up to 2048 samples a side, to 7 up to 4096, and to "
                   "8 above",
                   error) &&
           require(settings,
                   options->block_width >= 32 && options->block_width <= 128 &&
                       options->block_height >= 32 && options->block_height <= 64,
                   "block-width from 32 to 128 and block-height of 32 or 64", error) &&
           require_usual_precincts(settings, error);
}

/* DICOM PS3.5, 10.18, limits the lowest resolution's "width or height". Limiting both meets either
 * reading. */
static bool apply_dicom(struct settings *settings, htj2k_error *error) {
    const uint32_t side = max_u32(settings->width, settings->height);
    while (!settings->options.num_resolutions &&
           shift_up(side, settings->levels) > DICOM_LOWEST_RESOLUTION)
        settings->levels++;
    settings->options.tlm = true;
    return require_coder(settings, CODER_HT, error) &&
           require_parts(settings, TILE_PARTS_RESOLUTIONS, error) &&
           require(settings, settings->reversible,
                   "reversible coding: no quality or rate, and not mode=irreversible", error) &&
           require_order(settings, ORDER_RPCL, "progression-order=rpcl", error) &&
           require(settings, shift_up(side, settings->levels) <= DICOM_LOWEST_RESOLUTION,
                   "a lowest resolution of at most 64 in width and height: raise num-resolutions",
                   error);
}

/* RFC 9828 carries any code-stream; its resynchronisation points need one tile. Precincts in PCRL
 * order then put the picture on the wire from top to bottom. */
static bool apply_rfc9828(struct settings *settings, htj2k_error *error) {
    if (!settings->options.precincts.given)
        settings->options.precincts = usual_precincts();
    return require_one_tile(settings, error) &&
           require_order(settings, ORDER_PCRL, "progression-order=pcrl", error) &&
           require(settings, settings->options.tile_parts == TILE_PARTS_NONE, "tile-parts=none",
                   error);
}

/* Both are in millions a second. */
struct load {
    double samples, bits;
};

static struct load load_of(const struct settings *settings) {
    const struct fraction rate = settings->options.frame_rate;
    const double divisor = 1e6 * rate.denominator;
    return (struct load){(double)settings_samples(settings) * rate.numerator / divisor,
                         8 * (double)budget_allowance(settings) * rate.numerator / divisor};
}

/* Gives the lowest profile level that allows the picture and the rate, or 0 if none does. */
static int broadcast_level(const struct settings *settings) {
    static const struct load most[MAX_PROFILE_LEVEL] = {
        {64, 200},    {130, 200},   {195, 200},    {260, 400},     {520, 800},    {1200, 1600},
        {2400, 3200}, {4800, 6400}, {9600, 12800}, {19200, 25600}, {38400, 51200}};
    if (!settings->options.frame_rate.numerator)
        return 0;
    const struct load load = load_of(settings);
    for (int i = 0; i < MAX_PROFILE_LEVEL; i++) {
        if (load.samples <= most[i].samples && load.bits <= most[i].bits)
            return i + 1;
    }
    return 0;
}

/* These are the rules of the single-tile profile of T.800's Amendment 3, as Grok checks them. */
static bool apply_broadcast(struct settings *settings, htj2k_error *error) {
    struct encode_options *options = &settings->options;
    options->tlm = true;
    if (!options->profile_level)
        options->profile_level = broadcast_level(settings);
    return require_coder(settings, CODER_CLASSIC, error) &&
           require_parts(settings, TILE_PARTS_COMPONENTS, error) &&
           require_one_tile(settings, error) &&
           require_order(settings, ORDER_CPRL, "progression-order=cprl", error) &&
           require(settings, settings->levels >= 1 && settings->levels <= 5,
                   "num-resolutions from 2 to 6", error) &&
           require(settings,
                   options->block_width == options->block_height && options->block_width >= 32,
                   "blocks of 32x32 or 64x64", error) &&
           require_usual_precincts(settings, error);
}

/* Receivers and muxers take the level for the whole stream, so a new rate must keep within it. */
bool profile_check_rate(const struct settings *settings, htj2k_error *error) {
    const struct encode_options *options = &settings->options;
    if (options->profile != PROFILE_BROADCAST)
        return !options->profile_level ||
               FAIL(error, HTJ2K_ERROR_INVALID, "profile-level needs profile=broadcast");
    const int needed = broadcast_level(settings);
    const bool has_level =
        require(settings, options_have_rate(options),
                "irreversible coding with bitrate or bits-per-pixel, which its level depends on",
                error) &&
        require(settings, options->frame_rate.numerator, "a frame rate, which its level depends on",
                error) &&
        require(settings, needed, "at most 38,400 million samples and 51,200 Mbit a second", error);
    if (!has_level)
        return false;
    if (needed <= options->profile_level)
        return true;
    const struct load load = load_of(settings);
    return FAIL(error, HTJ2K_ERROR_INVALID,
                "%g million samples and %g Mbit a second need profile-level=%d, but the stream's "
                "is %d",
                load.samples, load.bits, needed, options->profile_level);
}

bool profile_apply(struct settings *settings, htj2k_error *error) {
    switch (settings->options.profile) {
    case PROFILE_IMF:
        return apply_imf(settings, error);
    case PROFILE_DICOM_RPCL:
        return apply_dicom(settings, error);
    case PROFILE_RFC9828:
        return apply_rfc9828(settings, error);
    case PROFILE_BROADCAST:
        return apply_broadcast(settings, error);
    default:
        return true;
    }
}
