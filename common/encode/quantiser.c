/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Why the bit-planes suffice. A band has Mb = guard bits + exponent - 1 of them, and its magnitudes
 * must stay under 2^(Mb - 1): FFmpeg drops a block that uses the top one. Samples of depth d are at
 * most 2^(d - 1) in size, and the RCT adds a bit. With g = 0, 1, 2 for LL, HL or LH, and HH:
 *
 * - 5/3 multiplies them by under 2.95, 4.92 and 8.23 at any level, so under 2^(g + 2) by a quarter,
 *   which is far more than its rounding adds. The exponent is d + g, and three guard bits give
 *   Mb - 1 = d + g + 1.
 * - 9/7 multiplies them by under 1.91 * 2^g. A step is at least 2^(d + g - exponent), so quotients
 *   are under 2^exponent, and two guard bits give Mb - 1 = exponent.
 *
 * Each gain is the largest sum of a filter's absolute weights, the folded filters at edges
 * included; tests/library/bounds.c works them out. A coefficient is thus under 2^20, and fits 32
 * bits with ease.
 */
#include "common/encode/quantiser.h"

#include "common/codec/lifting.h"
#include "common/encode/math/narrow.h"
#include "common/encode/math/steps.h"
#include "common/encode/profiles.h"

#include <assert.h>

/* These are the gains of the inverse ICT's Y, Cb and Cr, relative to Y. */
static const double colour_gain[3] = {1, 1.8051 / 1.7321, 1.5734 / 1.7321};

#define WEIGHTED_LEVELS 5

/* Qfactor's visual weights have the values that OpenJPH 0.31 uses. They are for HL, LH and HH at
 * each level, and `rest` is for LL and all deeper levels. */
struct weights {
    double detail[WEIGHTED_LEVELS][3], rest;
};

// clang-format off
static const struct weights luma_weights =
    {{{.2758, .2758, .0901}, {.8378, .8378, .7018}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}}, 1};

static const struct weights chroma_weights[3][2] = {
    /* 4:4:4, Cb and Cr */
    {{{{.0863, .0863, .0263}, {.2564, .2564, .1362}, {.4691, .4691, .3346},
       {.6523, .6523, .5444}, {.7797, .7797, .7078}}, 1},
     {{{.1835, .1835, .0773}, {.4130, .4130, .2598}, {.6464, .6464, .5040},
       {.8254, .8254, .7220}, {.9424, .9424, .8769}}, 1}},
    /* 4:2:2 */
    {{{{.3626, .1220, .1220}, {.6634, .3626, .3626}, {.9225, .6634, .6634},
       {1.1027, .9225, .9225}, {1.4142, 1.1027, 1.1027}}, 1.4142},
     {{{.5841, .2595, .2595}, {.9141, .5841, .5841}, {1.1673, .9141, .9141},
       {1.3328, 1.1673, 1.1673}, {1.4142, 1.3328, 1.3328}}, 1.4142}},
    /* 4:2:0 */
    {{{{.5128, .5128, .2724}, {.9382, .9382, .6692}, {1.3046, 1.3046, 1.0888},
       {1.5594, 1.5594, 1.4156}, {2, 2, 2}}, 2},
     {{{.8260, .8260, .5196}, {1.2928, 1.2928, 1.0080}, {1.6508, 1.6508, 1.4440},
       {1.8848, 1.8848, 1.7538}, {2, 2, 2}}, 2}},
};

/* Where the rate alone decides, Qfactor's weights starve the finest bands. These milder ones were
 * tuned by SSIMULACRA2 on 4:2:2 photographs, for each level. The other samplings' are the same for
 * the same area and frequency. */
static const double luma_rate_weights[WEIGHTED_LEVELS] = {.6, 1, 1.25, 1.4, 1.5};
static const double chroma_rate_weights[3][WEIGHTED_LEVELS] = {
    {.2, .36, .63, .93, 1.1},   /* 4:4:4 */
    {.37, .68, 1.15, 1.5, 1.6}, /* 4:2:2 */
    {.7, 1.25, 1.85, 2.2, 2.3}, /* 4:2:0 */
};
// clang-format on

/* In the first two levels, HH has this part of the level's weight. */
#define DIAGONAL_RATE_WEIGHT 0.8

static bool is_weighted(const struct settings *settings, uint32_t c) {
    return settings->options.tune == TUNE_VISUAL && c < settings->colours;
}

static double rate_weight(const struct settings *settings, uint32_t c, uint32_t band) {
    if (!is_weighted(settings, c))
        return 1;
    const struct component component = settings->format.component[c];
    const double *weights =
        c ? chroma_rate_weights[component.sub_x + component.sub_y] : luma_rate_weights;
    const uint32_t level =
        band ? min_u32(band_level(settings->levels, band), WEIGHTED_LEVELS) : WEIGHTED_LEVELS;
    const bool diagonal = band_orientation(band) == BAND_HH && level <= 2;
    return weights[level - 1] * (diagonal ? DIAGONAL_RATE_WEIGHT : 1);
}

static double visual_weight(const struct settings *settings, uint32_t c, uint32_t band) {
    if (!is_weighted(settings, c))
        return 1;
    const struct component component = settings->format.component[c];
    const struct weights *weights =
        c ? &chroma_weights[component.sub_x + component.sub_y][c - 1] : &luma_weights;
    const uint32_t level = band_level(settings->levels, band);
    if (band == 0 || level > WEIGHTED_LEVELS)
        return weights->rest;
    return weights->detail[level - 1][band_orientation(band) - BAND_HL];
}

/* Flat weights treat the planes of YUV alike, which is what PSNR over all samples rewards. */
static double component_gain(const struct settings *settings, uint32_t c) {
    const bool seen_as_rgb =
        settings->format.model == MODEL_RGB || settings->options.tune == TUNE_VISUAL;
    return seen_as_rgb && c < settings->colours ? colour_gain[c] : 1;
}

static double qfactor_weight(const struct settings *settings, uint32_t c, uint32_t band,
                             double qfactor) {
    return pow(visual_weight(settings, c, band), qfactor_weight_power(qfactor));
}

/* Gives how many times finer than the base step a band's is, as a fraction of the band's own range.
 */
static double fineness(const struct settings *settings, uint32_t c, uint32_t band, double weight) {
    const uint32_t level = band_level(settings->levels, band);
    const uint32_t highs = band_gain_log2(band_orientation(band));
    return ldexp(wavelet_gain(level, highs) * weight * component_gain(settings, c), (int)highs);
}

/* At 1 there is no bit-plane left. FFmpeg also drops a band whose step passes 2^16 once it has
 * scaled it by K^2 for each level, which only deep samples reach. */
static double coarsest_step(const struct settings *settings, uint32_t band, double range) {
    const uint32_t scalings = band_level(settings->levels, band) - (band > 0);
    return fmin(1, 65000 / (range * pow(LIFTING_K, 2 * scalings)));
}

uint32_t bits_beyond_bound(const struct settings *settings, uint32_t band) {
    return settings->reversible ? 0 : max_u32(band_level(settings->levels, band), 1) - 1;
}

/* Magnitudes are under 2^exponent, so a profile that limits them forbids the very finest steps. */
static double finest_step(const struct settings *settings, uint32_t c, uint32_t band,
                          double qfactor) {
    const double wanted = qfactor_base_step(settings->format.component[c].depth, qfactor) /
                          fineness(settings, c, band, qfactor_weight(settings, c, band, qfactor));
    const uint32_t bound = profile_magnitude_bound(settings);
    if (!bound)
        return wanted;
    return fmax(wanted, ldexp(1, -(int)(bound + bits_beyond_bound(settings, band))));
}

/* Under a rate, the HT coder gains a little from steps that grow by this much with each of the
 * first levels. The classic coder's steps must stay whole octaves of a sample value. */
#define TILT 1.04
#define TILTED_LEVELS 4

static double tilt(const struct settings *settings, uint32_t band) {
    if (settings->options.block_coder == CODER_CLASSIC || !settings->levels)
        return 1;
    return pow(TILT, min_u32(band_level(settings->levels, band), TILTED_LEVELS) - 1);
}

float quantiser_range(const struct settings *settings, uint32_t c, uint32_t band) {
    return (float)(1U << (settings->format.component[c].depth +
                          band_gain_log2(band_orientation(band))));
}

/* At 16 bits, 9 levels and FINEST_QFACTOR the exponent reaches 26, within MAX_BIT_PLANES. */
static struct step_rule irreversible_rule(const struct settings *settings, uint32_t c,
                                          uint32_t band, double qfactor, bool by_rate) {
    const double weight =
        by_rate ? rate_weight(settings, c, band) : qfactor_weight(settings, c, band, qfactor);
    const struct component *component = settings->format.component;
    const double range = quantiser_range(settings, c, band);
    return (struct step_rule){
        .finest = (float)finest_step(settings, c, band, qfactor),
        .unit = (float)(qfactor_base_step(component[0].depth, qfactor) * tilt(settings, band) /
                        fineness(settings, c, band, weight)),
        .coarsest = (float)coarsest_step(settings, band, range),
        .range = (float)range,
        .noise = (float)(finest_step(settings, c, band, FINEST_QFACTOR) * range)};
}

/* Shallower samples get the exponents of this depth, since the 5/3's rounding could outgrow their
 * own. */
#define LEAST_REVERSIBLE_DEPTH 8

/* Every component takes the first one's exponents, which are the largest, so one QCD serves. */
static struct step reversible_step(const struct settings *settings, uint32_t band) {
    const uint32_t exponent = max_u32(settings->format.component[0].depth, LEAST_REVERSIBLE_DEPTH) +
                              (settings->format.model == MODEL_RGB) +
                              band_gain_log2(band_orientation(band));
    return (struct step){.code = (uint16_t)(exponent << MANTISSA_BITS),
                         .bit_planes = (uint16_t)(REVERSIBLE_GUARD_BITS + exponent - 1)};
}

/* ---- The finest bands in 16 bits ---- */

/* The first level of the 5/3 multiplies samples by at most 4. */
#define MOST_REVERSIBLE_DEPTH 13

/* Up to this depth, fixed point cuts the finest step into at least 64 units. */
#define MOST_FIXED_POINT_DEPTH 10

/* The first level of the 9/7 multiplies samples by less than these, in each direction. */
#define LOW_PASS_GAIN 1.39
#define HIGH_PASS_GAIN 2.61

static bool may_be_narrow(const struct settings *settings) {
    return settings->options.block_coder == CODER_HT && settings->levels && !settings->keeps_bands;
}

bool quantiser_is_always_narrow(const struct settings *settings) {
    const uint32_t depth = settings->format.component[0].depth;
    if (settings->reversible)
        return may_be_narrow(settings) &&
               depth + (settings->format.model == MODEL_RGB) <= MOST_REVERSIBLE_DEPTH;
    return may_be_narrow(settings) && depth <= MOST_FIXED_POINT_DEPTH;
}

/* Gives a bound on the magnitudes in one of the finest bands. */
static double finest_bound(uint32_t depth, enum orientation orientation) {
    const double gain = HIGH_PASS_GAIN * (orientation == BAND_HH ? HIGH_PASS_GAIN : LOW_PASS_GAIN);
    return ldexp(gain, (int)depth - 1);
}

/* A step at a scale of 1 is a power of two in units, or with a rate any whole number of groups, so
 * that fixed point moves no threshold there. The power of two keeps even the rounding, which a
 * frame under its ceiling needs. */
static void use_fixed_point(struct frame_params *params, uint32_t c, uint32_t band, uint32_t depth,
                            bool by_rate) {
    const uint32_t i = c * MAX_BANDS + band;
    struct step_rule *rule = &params->rules[i];
    const float reciprocal = 1 / step_size(params->steps[i].code, rule->range);
    const double most_steps = finest_bound(depth, band_orientation(band)) * reciprocal;
    const uint32_t groups = (uint32_t)(MAX_UNITS / (most_steps * GROUP_UNITS));
    assert(groups >= 8);
    const float factor =
        reciprocal * GROUP_UNITS * (float)(by_rate ? groups : 1U << bit_length(groups / 2));
    params->finest.factors[c][band_orientation(band)] = factor;
    rule->range *= factor;
    rule->noise *= factor;
    params->steps[i] = step_at(*rule, 1);
}

static void arrange_finest_bands(struct frame_params *params, const struct settings *settings,
                                 bool by_rate) {
    struct finest_bands *finest = &params->finest;
    if (settings->reversible || settings->options.block_coder != CODER_HT || !settings->levels) {
        finest->narrow = quantiser_is_always_narrow(settings);
        return;
    }
    const bool needs_fractions =
        options_have_rate(&settings->options) || settings_choose_quads(settings);
    finest->fixed_point =
        needs_fractions && settings->format.component[0].depth <= MOST_FIXED_POINT_DEPTH;
    finest->narrow = may_be_narrow(settings) && (finest->fixed_point || !needs_fractions);
    for (uint32_t c = 0; c < settings_step_sets(settings); c++) {
        const uint32_t depth = settings->format.component[c].depth;
        for (enum orientation orientation = BAND_HL; orientation <= BAND_HH; orientation++) {
            const uint32_t band = band_number(settings->levels, orientation);
            const float reciprocal = params->steps[c * MAX_BANDS + band].reciprocal;
            finest->factors[c][orientation] = reciprocal;
            if (finest->fixed_point)
                use_fixed_point(params, c, band, depth, by_rate);
            else if (finest_bound(depth, orientation) * reciprocal > MAX_NARROW_MAGNITUDE)
                finest->narrow = false;
        }
    }
    assert(finest->narrow || !quantiser_is_always_narrow(settings));
}

void quantiser_build(struct frame_params *params, const struct settings *settings, double qfactor,
                     bool by_rate) {
    assert(qfactor >= 1 && qfactor <= FINEST_QFACTOR);
    for (uint32_t c = 0; c < settings_step_sets(settings); c++) {
        for (uint32_t band = 0; band < band_count(settings->levels); band++) {
            const uint32_t i = c * MAX_BANDS + band;
            if (settings->reversible) {
                params->steps[i] = reversible_step(settings, band);
            } else {
                params->rules[i] = irreversible_rule(settings, c, band, qfactor, by_rate);
                params->steps[i] = step_at(params->rules[i], 1);
            }
        }
    }
    arrange_finest_bands(params, settings, by_rate);
}
