/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script_steps.h"

#include "common/base/error.h"
#include "common/codec/markers.h"
#include "common/decode/math/synthesis.h"

/* Up to this depth the finest bands are narrow at any step that is of use. A deeper picture keeps
 * room for wide ones, so that a finer step needs no new memory. */
#define MOST_DEPTH_ALWAYS_NARROW 10

static float half_step(struct band_quantiser quantiser, uint32_t depth, enum orientation band) {
    const int32_t range = (int32_t)(depth + band_gain_log2(band));
    return ldexpf(1 + (float)quantiser.mantissa / MANTISSAS, range - quantiser.exponent - 1);
}

static bool read_band(struct level_steps *steps, const struct planned_level *level,
                      const struct component_coding *coding, uint32_t depth, enum orientation band,
                      htj2k_error *error) {
    struct band_quantiser quantiser;
    if (!band_quantiser(coding, band == BAND_LL ? 0 : level->resolution, band, &quantiser))
        return FAIL(error, HTJ2K_ERROR_UNREADABLE,
                    "QCD or QCC has fewer steps than there are bands");
    quantiser.bit_planes += coding->roi_shift;
    const int32_t most = coding->reversible ? MOST_REVERSIBLE_PLANES : MOST_IRREVERSIBLE_PLANES;
    const int32_t most_narrow =
        coding->reversible ? MOST_NARROW_REVERSIBLE_PLANES : MOST_NARROW_IRREVERSIBLE_PLANES;
    if (quantiser.bit_planes > most)
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED, "a band has %d bit-planes, but the most is %d",
                    quantiser.bit_planes, most);
    steps->bit_planes[band] = (int16_t)quantiser.bit_planes;
    steps->scales[band] *= half_step(quantiser, depth, band);
    steps->wide |= band != BAND_LL && quantiser.bit_planes > most_narrow;
    return true;
}

/* A general level has its kernel's gain for each direction in which it lifts. */
static float gain_of_band(const struct decode_plan *plan, const struct planned_level *level,
                          enum orientation band) {
    if (!level_is_general(level))
        return level->sweep == SWEEP_WITHOUT_WAVELET ? 1 : synthesis_gain(band);
    const float low = plan->kernels.at[level->kernel].gain, high = 1 / low;
    float gain = 1;
    if (halves_width(level->split) && level->lifted.x1 - level->lifted.x0 > 1)
        gain *= band == BAND_HL || band == BAND_HH ? high : low;
    if (halves_height(level->split) && level->lifted.y1 - level->lifted.y0 > 1)
        gain *= band == BAND_LH || band == BAND_HH ? high : low;
    return gain;
}

static bool read_level(struct level_steps *steps, const struct decode_plan *plan,
                       const struct planned_level *level, const struct component_coding *coding,
                       uint32_t depth, htj2k_error *error) {
    *steps = (struct level_steps){.reversible = coding->reversible,
                                  .block_style = coding->block_style,
                                  .roi_shift = coding->roi_shift};
    for (enum orientation band = BAND_LL; band <= BAND_HH; band++) {
        const bool from_blocks = band == BAND_LL ? level->low_region == REGION_COARSE
                                                 : split_makes_band(level->split, band);
        steps->scales[band] = gain_of_band(plan, level, band);
        if (from_blocks && !read_band(steps, level, coding, depth, band, error))
            return false;
    }
    return true;
}

static void place_bands(struct script *script, struct level_steps *steps,
                        const struct decode_plan *plan, bool fine_is_wide, bool fine_may_widen) {
    const size_t fine_size = fine_is_wide ? sizeof(coef) : sizeof(int16_t);
    const uint64_t coarse =
        take_area(&script->bands_size, plan->region_sizes[REGION_COARSE] * sizeof(coef));
    const uint64_t fine =
        take_area(&script->bands_size,
                  plan->region_sizes[REGION_FINE] * (fine_may_widen ? sizeof(coef) : fine_size));
    for (size_t i = 0; i < plan->levels.count; i++) {
        const struct planned_level *level = &plan->levels.at[i];
        uint64_t start = coarse + level->high * sizeof(coef);
        if (level->high_region == REGION_FINE) {
            steps[i].wide = fine_is_wide;
            start = fine + level->high * fine_size;
        }
        const uint64_t size = level->band_size * (steps[i].wide ? sizeof(coef) : sizeof(int16_t));
        steps[i].starts[BAND_LL] = coarse + level->low * sizeof(coef);
        for (enum orientation band = BAND_HL; band <= BAND_HH; band++)
            steps[i].starts[band] =
                start + (level->split == SPLIT_BOTH ? (band - BAND_HL) * size : 0);
    }
}

bool script_read_steps(struct script *script, struct scripted_picture *picture,
                       const struct decode_plan *plan, htj2k_error *error) {
    picture->first_steps = script->steps.count;
    /* A picture with no samples has no levels, but still points into the array. */
    if (!ARRAY_RESERVE(script->steps, 1, error) ||
        !ARRAY_RESIZE(script->steps, picture->first_steps + plan->levels.count, error))
        return false;
    struct level_steps *steps = script->steps.at + picture->first_steps;
    const struct tile_coding *coding = NULL;
    bool fine_is_wide = false, fine_may_widen = picture->given.reduce > 0;
    for (size_t i = 0; i < plan->levels.count; i++) {
        const struct planned_level *level = &plan->levels.at[i];
        const uint32_t depth = plan->components.at[level->component].info.depth;
        if (i == 0 || level->tile != level[-1].tile)
            coding = headers_of_tile(&script->headers, level->tile, error);
        if (!coding || !read_level(&steps[i], plan, level, &coding->components.at[level->component],
                                   depth, error))
            return false;
        fine_is_wide |= level->high_region == REGION_FINE && steps[i].wide;
        fine_may_widen |= depth > MOST_DEPTH_ALWAYS_NARROW;
    }
    place_bands(script, steps, plan, fine_is_wide, fine_may_widen);
    return true;
}
