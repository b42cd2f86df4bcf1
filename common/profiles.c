#include "profiles.h"

#include "error.h"

#define DICOM_LOWEST_RESOLUTION 64

static bool require(const struct settings *settings, bool kept, const char *rule,
                    htj2k_error *error) {
    const char *name = option_named("profile", NULL)->choices[settings->options.profile].name;
    return kept || FAIL(error, HTJ2K_ERROR_INVALID, "profile=%s needs %s", name, rule);
}

bool profile_apply_to_format(struct settings *settings, htj2k_error *error) {
    const int profile = settings->options.profile;
    const struct component *component = settings->format->component;
    const bool imf = profile == PROFILE_IMF, dicom = profile == PROFILE_DICOM_RPCL;
    const bool bad_alpha =
        settings->components == 4 && (dicom || (imf && component[3].depth != component[0].depth));
    if (bad_alpha && settings->options.alpha == ALPHA_AUTO)
        settings->components = 3;
    return require(settings, !bad_alpha || settings->components == 3,
                   imf ? "one depth in all components, so alpha=keep cannot be met"
                       : "one or three components, so alpha=keep cannot be met",
                   error) &&
           require(settings, !imf || !component[1].sub_y, "4:4:4, 4:2:2 or grey, not 4:2:0",
                   error) &&
           require(settings, !dicom || !component[1].sub_x, "4:4:4 or grey, not subsampled chroma",
                   error);
}

static bool require_order(struct settings *settings, enum order order, const char *rule,
                          htj2k_error *error) {
    if (settings->options.order == ORDER_AUTO)
        settings->options.order = order;
    return require(settings, settings->options.order == (int)order, rule, error);
}

static bool require_one_tile(const struct settings *settings, htj2k_error *error) {
    return require(settings, settings->tiles_across * settings->tiles_down == 1,
                   "one tile: leave tile-width and tile-height at 0", error);
}

/* 128x128, then 256x256. */
static struct precincts usual_precincts(void) {
    struct precincts sizes = {.given = true};
    for (int r = 0; r <= MAX_LEVELS; r++)
        sizes.width[r] = sizes.height[r] = r ? 8 : 7;
    return sizes;
}

/* SMPTE ST 2067-21, Annex I, as Netflix's Photon checks it. Depths up to 16 keep B within 21. */
static bool apply_imf(struct settings *settings, htj2k_error *error) {
    struct htj2k_options *options = &settings->options;
    const struct precincts usual = usual_precincts();
    if (!options->precincts.given)
        options->precincts = usual;
    options->tlm = true;
    options->tile_parts = TILE_PARTS_RESOLUTIONS;

    const uint32_t side = max_u32(settings->width, settings->height), levels = settings->levels;
    const uint32_t most_levels = side <= 2048 ? 5 : side <= 4096 ? 6 : 7;
    return require_one_tile(settings, error) &&
           require_order(settings, ORDER_RPCL, "progression-order=rpcl", error) &&
           require(settings, side <= 8192, "at most 8192 samples a side", error) &&
           require(settings, levels >= 1 && levels <= most_levels,
                   "num-resolutions from 2 to 6 up to 2048 samples a side, to 7 up to 4096, and to "
                   "8 above",
                   error) &&
           require(settings,
                   options->block_width >= 32 && options->block_width <= 128 &&
                       options->block_height >= 32 && options->block_height <= 64,
                   "block-width from 32 to 128 and block-height of 32 or 64", error) &&
           require(settings,
                   memcmp(options->precincts.width, usual.width, levels + 1) == 0 &&
                       memcmp(options->precincts.height, usual.height, levels + 1) == 0,
                   "precincts=128x128,256x256", error);
}

/* DICOM PS3.5, 10.18. */
static bool apply_dicom(struct settings *settings, htj2k_error *error) {
    const uint32_t side = min_u32(settings->width, settings->height);
    while (!settings->options.num_resolutions &&
           shift_up(side, settings->levels) > DICOM_LOWEST_RESOLUTION)
        settings->levels++;
    settings->options.tlm = true;
    settings->options.tile_parts = TILE_PARTS_RESOLUTIONS;
    return require(settings, settings->reversible,
                   "reversible coding: no quality or rate, and not mode=irreversible", error) &&
           require_order(settings, ORDER_RPCL, "progression-order=rpcl", error) &&
           require(settings, shift_up(side, settings->levels) <= DICOM_LOWEST_RESOLUTION,
                   "a lowest resolution of at most 64 in width or height: raise num-resolutions",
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

bool profile_apply(struct settings *settings, htj2k_error *error) {
    switch (settings->options.profile) {
    case PROFILE_IMF:
        return apply_imf(settings, error);
    case PROFILE_DICOM_RPCL:
        return apply_dicom(settings, error);
    case PROFILE_RFC9828:
        return apply_rfc9828(settings, error);
    default:
        return true;
    }
}
