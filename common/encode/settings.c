/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/settings.h"

#include "common/base/error.h"

#include <assert.h>

htj2k_component_info settings_component_info(const struct settings *settings, uint32_t c) {
    const struct component component = settings_component(settings, c);
    return (htj2k_component_info){.width = shift_up(settings->width, component.sub_x),
                                  .height = shift_up(settings->height, component.sub_y),
                                  .depth = component.depth,
                                  .dx = 1U << component.sub_x,
                                  .dy = 1U << component.sub_y,
                                  .is_signed = settings->is_signed};
}

uint32_t settings_tiles(const struct settings *settings) {
    return tiles_across(&settings->canvas) * tiles_down(&settings->canvas);
}

struct partition settings_partition(const struct settings *settings, uint32_t c) {
    assert(c < settings->components);
    const struct encode_options *options = &settings->options;
    struct partition partition = {.dx = 1 << settings_component(settings, c).sub_x,
                                  .dy = 1 << settings_component(settings, c).sub_y,
                                  .levels = settings->levels,
                                  .block_width_log2 = trailing_zeros(options->block_width),
                                  .block_height_log2 = trailing_zeros(options->block_height)};
    memcpy(partition.precinct_width_log2, options->precincts.width, settings->levels + 1);
    memcpy(partition.precinct_height_log2, options->precincts.height, settings->levels + 1);
    return partition;
}

struct rect settings_band_rect(const struct settings *settings, uint32_t tile, uint32_t c,
                               uint32_t band) {
    assert(tile < settings_tiles(settings) && band < band_count(settings->levels));
    const struct partition partition = settings_partition(settings, c);
    const struct rect samples =
        subsampled_rect(tile_rect(&settings->canvas, tile), partition.dx, partition.dy);
    const uint32_t level = band_level(settings->levels, band);
    if (band == 0)
        return reduced_rect(samples, level);
    return band_rect(reduced_rect(samples, level - 1), band_orientation(band));
}

uint64_t settings_samples(const struct settings *settings) {
    uint64_t samples = 0;
    for (uint32_t c = 0; c < settings->components; c++) {
        const htj2k_component_info info = settings_component_info(settings, c);
        samples += (uint64_t)info.width * info.height;
    }
    return samples;
}

bool settings_choose_quads(const struct settings *settings) {
    return settings->options.effort == EFFORT_BEST && !settings->reversible &&
           settings->options.block_coder == CODER_HT;
}

/* Rate control goes round these stages, and effort=best quantises by the block coder's costs. Gives
 * the option that ties them together, or NULL. */
static const char *tie_of_last_stages(const struct settings *settings) {
    if (settings_choose_quads(settings))
        return "effort=best";
    if (settings->options.bitrate)
        return "bitrate";
    return options_have_rate(&settings->options) ? "bits-per-pixel" : NULL;
}

bool settings_check_split(const struct settings *settings, uint32_t stages, const char *what,
                          htj2k_error *error) {
    const uint32_t present = stages & LAST_THREE_STAGES, absent = ~stages & LAST_THREE_STAGES;
    const char *tie = tie_of_last_stages(settings);
    if (!present || !absent || !tie)
        return true;
    return FAIL(error, HTJ2K_ERROR_INVALID,
                "%s has %s but not %s; with %s, quantise, block-code and packetize go together",
                what, stage_name(trailing_zeros(present)), stage_name(trailing_zeros(absent)), tie);
}
