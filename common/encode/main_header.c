/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/main_header.h"

#include "common/encode/math/steps.h"
#include "common/encode/profiles.h"

#include <assert.h>

#define RSIZ_BROADCAST 0x0100
#define PCAP_PART_15 0x00020000
#define CCAP_IRREVERSIBLE 0x20
#define CCAP_TILES_DIFFER 0x800
#define BLOCK_STYLE_HT 0x40
#define QUANTISATION_EXPOUNDED 2
#define LEAST_BOUND 8

/* These are the sizes of segments before their lists. They count the marker. */
#define COD_START 14
#define QCD_START 5
#define LONG_QCC_START 7

/* With more components than this, QCC takes two bytes to name one. */
#define MOST_COMPONENTS_IN_BYTE 256

_Static_assert(MAX_MAIN_HEADER >= MARKER_SIZE + (SIZ_START + SIZ_ENTRY * MAX_COMPONENTS) +
                                      CAP_SIZE + (COD_START + MAX_LEVELS + 1) +
                                      MAX_COMPONENTS * (LONG_QCC_START + 2 * MAX_BANDS),
               "there is room for SOC, SIZ, CAP, COD, and QCD or QCC for each component");

static bool is_ht(const struct settings *settings) {
    return settings->options.block_coder == CODER_HT;
}

/* Gives Rsiz, which names the capabilities that a decoder needs. */
static uint32_t capabilities(const struct settings *settings) {
    if (is_ht(settings))
        return RSIZ_HAS_CAP;
    const uint32_t profile_level = settings->options.profile_level;
    return profile_level ? RSIZ_BROADCAST | profile_level : 0;
}

static uint8_t *put_point(uint8_t *at, uint32_t x, uint32_t y) {
    return put_number(put_number(at, x, 4), y, 4);
}

static uint8_t *write_siz(uint8_t *at, const struct settings *settings) {
    const struct canvas *canvas = &settings->canvas;
    at = put_segment_start(at, MARKER_SIZ, SIZ_START + SIZ_ENTRY * settings->components);
    at = put_number(at, capabilities(settings), 2);
    at = put_point(at, canvas->picture.x1, canvas->picture.y1);
    at = put_point(at, canvas->picture.x0, canvas->picture.y0);
    at = put_point(at, canvas->tile_width, canvas->tile_height);
    at = put_point(at, canvas->tile_x0, canvas->tile_y0);
    at = put_number(at, settings->components, 2);
    for (uint32_t c = 0; c < settings_step_sets(settings); c++) {
        const struct component component = settings->format.component[c];
        at = put_number(at, (component.depth - 1) | (settings->is_signed ? DEPTH_SIGNED : 0), 1);
        at = put_number(at, 1U << component.sub_x, 1);
        at = put_number(at, 1U << component.sub_y, 1);
    }
    return at;
}

/* Gives B, the bound on magnitudes (T.814, A.3.7). Rate control only makes steps coarser, so the
 * bound stays true. */
static uint32_t magnitude_bound(const struct settings *settings, const struct step *steps) {
    const uint32_t limit = profile_magnitude_bound(settings);
    /* A profile's limit leaves no room for the top bit-plane, which is never used. */
    const int32_t unused = limit != 0;
    int32_t bound = LEAST_BOUND;
    for (uint32_t c = 0; c < settings_step_sets(settings); c++) {
        for (uint32_t band = 0; band < band_count(settings->levels); band++) {
            const int32_t bits = steps[c * MAX_BANDS + band].bit_planes - unused;
            bound = max_i32(bound, bits - (int32_t)bits_beyond_bound(settings, band));
        }
    }
    assert(!limit || (uint32_t)bound <= limit);
    return limit && settings->reversible ? limit : (uint32_t)bound;
}

/* Up to 27, the field is simply B less 8. Its next value stands for 31. */
uint8_t *put_cap(uint8_t *at, struct ht_capabilities needs) {
    assert(needs.magnitude_bound <= 31);
    uint32_t word = min_u32(max_u32(needs.magnitude_bound, LEAST_BOUND), 28) - LEAST_BOUND;
    word |= needs.irreversible ? CCAP_IRREVERSIBLE : 0;
    word |= needs.tiles_differ ? CCAP_TILES_DIFFER : 0;
    at = put_number(put_segment_start(at, MARKER_CAP, CAP_SIZE), PCAP_PART_15, 4);
    return put_number(at, word, 2);
}

static uint8_t *write_cap(uint8_t *at, const struct settings *settings, const struct step *steps) {
    return put_cap(at,
                   (struct ht_capabilities){.irreversible = !settings->reversible,
                                            .magnitude_bound = magnitude_bound(settings, steps)});
}

static uint8_t *write_cod(uint8_t *at, const struct settings *settings) {
    const struct encode_options *options = &settings->options;
    const uint32_t sizes = options->precincts.given ? settings->levels + 1 : 0;
    at = put_segment_start(at, MARKER_COD, COD_START + sizes);
    at = put_number(at, options->precincts.given | options->sop << 1 | options->eph << 2, 1);
    at = put_number(at, settings_progression(settings), 1);
    at = put_number(at, 1, 2); /* There is one layer. */
    at = put_number(at, settings->format.model == MODEL_RGB, 1);
    at = put_number(at, settings->levels, 1);
    at = put_number(at, trailing_zeros(options->block_width) - 2, 1);
    at = put_number(at, trailing_zeros(options->block_height) - 2, 1);
    at = put_number(at, is_ht(settings) ? BLOCK_STYLE_HT : 0, 1);
    at = put_number(at, settings->reversible, 1);
    for (uint32_t r = 0; r < sizes; r++)
        at = put_number(at, options->precincts.height[r] << 4 | options->precincts.width[r], 1);
    return at;
}

/* Gives the component whose steps QCD has. If the fourth's are shared, that saves a QCC for each
 * further one. */
static uint32_t usual_component(const struct settings *settings) {
    return settings->components > MAX_COMPONENTS ? MAX_COMPONENTS - 1 : 0;
}

static bool has_steps_of(const struct frame_params *params, uint32_t c, uint32_t other) {
    for (uint32_t band = 0; band < MAX_BANDS; band++) {
        const struct step_rule own = params->rules[c * MAX_BANDS + band],
                               usual = params->rules[other * MAX_BANDS + band];
        if (own.finest != usual.finest || own.unit != usual.unit || own.coarsest != usual.coarsest)
            return false;
    }
    return true;
}

/* Gives Sqcd, which holds the guard bits and says how steps are written. */
static uint32_t quantisation_style(bool reversible) {
    return reversible ? REVERSIBLE_GUARD_BITS << 5
                      : IRREVERSIBLE_GUARD_BITS << 5 | QUANTISATION_EXPOUNDED;
}

/* Writes QCD for the usual component, and QCC for another. A reversible step is only its exponent.
 */
static uint8_t *write_steps(uint8_t *at, const struct settings *settings,
                            struct frame_params *params, uint32_t c) {
    const uint32_t bands = band_count(settings->levels);
    const int size = settings->reversible ? 1 : 2;
    const int name_size = settings->components > MOST_COMPONENTS_IN_BYTE ? 2 : 1;
    if (c == usual_component(settings))
        at = put_segment_start(at, MARKER_QCD, QCD_START + bands * size);
    else
        at = put_number(put_segment_start(at, MARKER_QCC, QCD_START + name_size + bands * size), c,
                        name_size);
    at = put_number(at, quantisation_style(settings->reversible), 1);
    for (uint32_t i = c * MAX_BANDS; i < c * MAX_BANDS + bands; i++) {
        params->rules[i].header_offset = (uint32_t)(at - params->header);
        at = put_number(at, params->steps[i].code >> (settings->reversible ? 8 : 0), size);
    }
    return at;
}

void main_header_write(struct frame_params *params, const struct settings *settings) {
    uint8_t *at = put_number(params->header, MARKER_SOC, 2);
    at = write_siz(at, settings);
    if (is_ht(settings))
        at = write_cap(at, settings, params->steps);
    at = write_cod(at, settings);
    const uint32_t usual = usual_component(settings);
    at = write_steps(at, settings, params, usual);
    for (uint32_t c = 0; c < settings_step_sets(settings); c++) {
        if (!has_steps_of(params, c, usual))
            at = write_steps(at, settings, params, c);
    }
    params->header_size =
        (uint32_t)(at - params->header) + further_entries_size(settings->components);
}
