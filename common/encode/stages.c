/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2k_stages: an encoder of one workspace, whose working memory the caller's arrays pass through.
 */
#include "common/base/error.h"
#include "common/encode/math/steps.h"
#include "common/encode/params.h"
#include "common/encode/plan.h"
#include "common/encode/quantiser.h"
#include "common/encode/route.h"
#include "common/encode/stage_arrays.h"
#include "common/encode/tile_geometry.h"

#include <stdlib.h>

/* Quantised magnitudes up to this are safe to hand to the block coder, which checks them exactly.
 */
#define MAX_QUOTIENT (1 << 29)

struct band {
    htj2k_band_info info;
    uint32_t first, pitch; /* in work.coefs */
};

struct htj2k_stages {
    htj2k_encoder *encoder;
    const struct work *work;
    htj2k_plane_info planes[MAX_COMPONENTS];
    struct band *bands;
    size_t band_count;
    htj2k_block_info *blocks;
};

/* ---- What there is ---- */

/* `block` is the band's first. */
static struct band describe_band(const htj2k_encoder *encoder, uint32_t tile,
                                 const struct block *block) {
    const struct settings *settings = &encoder->settings;
    const uint32_t c = block->step / MAX_BANDS, band = block->step % MAX_BANDS,
                   level = band_level(settings->levels, band);
    const struct rect rect =
        band ? encoder_band_rect(encoder_tile_rect(settings, tile, c, level - 1),
                                 band_orientation(band))
             : encoder_tile_rect(settings, tile, c, level);
    const struct step step = encoder->params.steps[block->step];
    const float size =
        settings->reversible ? 1 : step_size(step.code, encoder->params.rules[block->step].range);
    return (struct band){{tile, c, level, (htj2k_orientation)band_orientation(band),
                          rect.x1 - rect.x0, rect.y1 - rect.y0, size, step.bit_planes},
                         block->samples,
                         block->pitch};
}

static uint32_t tile_of(const struct plan *plan, uint32_t block) {
    return plan->parts[plan->packets[plan->grids[plan->blocks[block].grid].packet].part].tile;
}

/* A tile's blocks are together in the plan, and a band's first block lies first in its memory.
 * Gives the block after the tile's last. While `stages->bands` is NULL, it only counts. */
static uint32_t describe_tile(htj2k_stages *stages, uint32_t begin) {
    const struct plan *plan = &stages->encoder->plan;
    const uint32_t tile = tile_of(plan, begin);
    const struct block *firsts[MAX_STEPS] = {NULL};
    size_t bands[MAX_STEPS];
    uint32_t end = begin;
    for (; end < plan->block_count && tile_of(plan, end) == tile; end++) {
        const struct block *block = &plan->blocks[end];
        if (!firsts[block->step] || block->samples < firsts[block->step]->samples)
            firsts[block->step] = block;
    }
    for (uint32_t step = 0; step < MAX_STEPS; step++) {
        bands[step] = stages->band_count;
        if (firsts[step] && stages->bands)
            stages->bands[stages->band_count] = describe_band(stages->encoder, tile, firsts[step]);
        stages->band_count += firsts[step] != NULL;
    }
    for (uint32_t i = begin; stages->bands && i < end; i++) {
        const struct block *block = &plan->blocks[i];
        const struct band *band = &stages->bands[bands[block->step]];
        const uint32_t offset = block->samples - band->first;
        stages->blocks[i] = (htj2k_block_info){
            bands[block->step],
            offset % band->pitch,
            offset / band->pitch,
            block->width,
            block->height,
            plan_segment_size(plan->classic, block->width, block->height, band->info.bit_planes)};
    }
    return end;
}

static void describe_tiles(htj2k_stages *stages) {
    stages->band_count = 0;
    for (uint32_t block = 0; block < stages->encoder->plan.block_count;)
        block = describe_tile(stages, block);
}

static bool describe(htj2k_stages *stages, htj2k_error *error) {
    const struct settings *settings = &stages->encoder->settings;
    for (uint32_t c = 0; c < settings->components; c++) {
        const struct component component = settings->format->component[c];
        stages->planes[c] =
            (htj2k_plane_info){shift_up(settings->width, component.sub_x),
                               shift_up(settings->height, component.sub_y), component.depth};
    }
    describe_tiles(stages);
    stages->blocks = allocate(stages->encoder->plan.block_count * sizeof *stages->blocks, error);
    stages->bands =
        stages->blocks ? allocate(stages->band_count * sizeof *stages->bands, error) : NULL;
    describe_tiles(stages);
    return stages->bands;
}

static bool open_encoder(htj2k_encoder *encoder, const char *format, uint32_t width,
                         uint32_t height, const htj2k_options *options, htj2k_error *error) {
    struct settings *settings = &encoder->settings;
    if (!settings_resolve(settings, options, format, width, height, error))
        return false;
    settings->options.async_depth = 1;
    settings->keeps_planes = true;
    return plan_build(&encoder->plan, settings, error) &&
           params_build(&encoder->params, settings, &encoder->plan, error) &&
           encoder_open_sides(encoder, true, error);
}

htj2k_stages *htj2k_stages_open(htj2k_device *device, const char *format, uint32_t width,
                                uint32_t height, const htj2k_options *options, htj2k_error *error) {
    htj2k_stages *stages = allocate(sizeof *stages, error);
    if (!stages)
        return NULL;
    htj2k_encoder *encoder = stages->encoder = encoder_new(device, error);
    if (!encoder || !open_encoder(encoder, format, width, height, options, error) ||
        !describe(stages, error)) {
        htj2k_stages_close(stages);
        return NULL;
    }
    stages->work = encoder->cpu.backend->work(encoder->cpu.state, 0);
    return stages;
}

void htj2k_stages_close(htj2k_stages *stages) {
    if (!stages)
        return;
    htj2k_encoder_close(stages->encoder);
    free(stages->bands);
    free(stages->blocks);
    free(stages);
}

const htj2k_plane_info *htj2k_stages_plane_at(const htj2k_stages *stages, size_t index) {
    return index < stages->encoder->plan.components ? &stages->planes[index] : NULL;
}

const htj2k_band_info *htj2k_stages_band_at(const htj2k_stages *stages, size_t index) {
    return index < stages->band_count ? &stages->bands[index].info : NULL;
}

const htj2k_block_info *htj2k_stages_block_at(const htj2k_stages *stages, size_t index) {
    return index < stages->encoder->plan.block_count ? &stages->blocks[index] : NULL;
}

size_t htj2k_stages_band_count(const htj2k_stages *stages) {
    return stages->band_count;
}

size_t htj2k_stages_block_count(const htj2k_stages *stages) {
    return stages->encoder->plan.block_count;
}

size_t htj2k_stages_max_size(const htj2k_stages *stages) {
    return htj2k_encoder_max_size(stages->encoder);
}

/* ---- Running ---- */

enum form { FORM_FRAME, FORM_PLANES, FORM_BANDS, FORM_SEGMENTS };

/* One past the last stage stands for what that writes. */
static enum form form_before(uint32_t stage) {
    static const enum form forms[] = {FORM_FRAME, FORM_PLANES,   FORM_PLANES, FORM_BANDS,
                                      FORM_BANDS, FORM_SEGMENTS, FORM_FRAME};
    return forms[stage];
}

static bool check_count(const char *side, const char *what, const void *list, size_t count,
                        size_t needed, htj2k_error *error) {
    return (list && count == needed) ||
           FAIL(error, HTJ2K_ERROR_INVALID, "this run's %s is %zu %s, but %zu are given", side,
                needed, what, list ? count : 0);
}

static bool check_data(const htj2k_stages *stages, const char *side, const htj2k_stage_data *data,
                       enum form form, htj2k_error *error) {
    const struct plan *plan = &stages->encoder->plan;
    if (!data || data->struct_size != sizeof *data)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the %s must start from HTJ2K_STAGE_DATA_INIT",
                    side);
    if (form == FORM_FRAME)
        return data->frame || FAIL(error, HTJ2K_ERROR_INVALID,
                                   "this run's %s is a frame, but none is given", side);
    if (form == FORM_SEGMENTS)
        return check_count(side, "segments", data->segments, data->segment_count, plan->block_count,
                           error);
    const bool planes = form == FORM_PLANES;
    const htj2k_array *arrays = planes ? data->planes : data->bands;
    const size_t count = planes ? data->plane_count : data->band_count;
    if (!check_count(side, planes ? "planes" : "bands", arrays, count,
                     planes ? plan->components : stages->band_count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!check_array(arrays[i], planes ? stages->planes[i].width : stages->bands[i].info.width,
                         error))
            return error_prefix(error, planes ? "plane" : "band", i);
    }
    return true;
}

static struct region tile_region(const htj2k_stages *stages, const struct transform *t) {
    return (struct region){stages->work->coefs + area_index(t->source, t->x0, t->y0),
                           t->source.pitch, t->x1 - t->x0, t->y1 - t->y0};
}

static htj2k_array tile_array(const htj2k_stages *stages, const htj2k_array *planes,
                              const struct transform *t) {
    return array_from(planes[t->component], stages->planes[t->component].width, t->x0, t->y0);
}

static struct region band_region(const htj2k_stages *stages, const struct band *band) {
    return (struct region){stages->work->coefs + band->first, band->pitch, band->info.width,
                           band->info.height};
}

/* The limits keep the arithmetic from overflowing. The RCT's differences need twice the range. */
static bool load(const htj2k_stages *stages, htj2k_stage stage, const htj2k_stage_data *data,
                 htj2k_error *error) {
    const struct plan *plan = &stages->encoder->plan;
    const enum form form = form_before(stage);
    const bool floats =
        !plan->reversible && (stage == HTJ2K_STAGE_WAVELET || stage == HTJ2K_STAGE_QUANTISE);
    for (uint32_t i = 0; form == FORM_PLANES && i < plan->level_transforms[1]; i++) {
        const struct transform *t = &plan->transforms[i];
        const struct value_range range = {
            floats, 1 << (stages->planes[t->component].depth - (stage == HTJ2K_STAGE_COLOUR))};
        if (!load_array(tile_region(stages, t), tile_array(stages, data->planes, t), range, error))
            return error_prefix(error, "plane", t->component);
    }
    for (size_t i = 0; form == FORM_BANDS && i < stages->band_count; i++) {
        const struct band *band = &stages->bands[i];
        const struct value_range range = {floats,
                                          MAX_QUOTIENT * (floats ? (double)band->info.step : 1)};
        if (!load_array(band_region(stages, band),
                        array_from(data->bands[i], band->info.width, 0, 0), range, error))
            return error_prefix(error, "band", i);
    }
    for (uint32_t i = 0; form == FORM_SEGMENTS && i < plan->block_count; i++) {
        if (!load_segment(plan, stages->work, i, &data->segments[i], stages->blocks[i].max_size,
                          stages->bands[stages->blocks[i].band].info.bit_planes, error))
            return error_prefix(error, "block", i);
    }
    return true;
}

static bool store(const htj2k_stages *stages, enum form form, const htj2k_stage_data *data,
                  htj2k_error *error) {
    const struct plan *plan = &stages->encoder->plan;
    for (uint32_t i = 0; form == FORM_PLANES && i < plan->level_transforms[1]; i++)
        store_array(tile_array(stages, data->planes, &plan->transforms[i]),
                    tile_region(stages, &plan->transforms[i]));
    for (size_t i = 0; form == FORM_BANDS && i < stages->band_count; i++)
        store_array(array_from(data->bands[i], stages->bands[i].info.width, 0, 0),
                    band_region(stages, &stages->bands[i]));
    bool stored = true;
    for (uint32_t i = 0; form == FORM_SEGMENTS && i < plan->block_count; i++)
        stored &= store_segment(&data->segments[i], plan, stages->work, i, stored ? error : NULL);
    return stored;
}

static bool take_frames(const htj2k_encoder *encoder, const struct run *run,
                        const htj2k_stage_data *in, const htj2k_stage_data *out,
                        htj2k_error *error) {
    struct picture *picture = run->pictures;
    const struct side gpu = encoder->gpu;
    if (run->last == HTJ2K_STAGE_PACKETIZE) {
        if (!output_from_frame(&picture->output, out->frame, error))
            return false;
        picture->input.cuda_stream = out->frame->cuda_stream;
    }
    /* The output's stream, and then the input's. */
    return encoder_check_memory(encoder, picture, error) &&
           (!gpu.state || gpu.backend->admit(gpu.state, 0, run, error)) &&
           (run->first != HTJ2K_STAGE_DEINTERLEAVE ||
            input_from_frame(&picture->input, &encoder->settings, in->frame, error)) &&
           encoder_check_memory(encoder, picture, error) &&
           (!gpu.state || gpu.backend->admit(gpu.state, 0, run, error));
}

bool htj2k_stages_run(htj2k_stages *stages, htj2k_stage first, htj2k_stage last,
                      const htj2k_stage_data *in, htj2k_stage_data *out, htj2k_error *error) {
    htj2k_encoder *encoder = stages->encoder;
    if ((unsigned)last > HTJ2K_STAGE_PACKETIZE || (unsigned)first > (unsigned)last)
        return FAIL(error, HTJ2K_ERROR_INVALID, "there is no run of stages from %d to %d", first,
                    last);
    struct picture picture = {0};
    const struct run run = {first,    last, &encoder->params,
                            &picture, 1,    encoder->settings.options.collect_timings,
                            NULL};
    if (!settings_check_split(&encoder->settings, stage_mask(first, last), "this run", error) ||
        !check_data(stages, "input", in, form_before(first), error) ||
        !check_data(stages, "output", out, form_before(last + 1), error) ||
        !take_frames(encoder, &run, in, out, error) || !load(stages, first, in, error))
        return false;
    statistics_tally(&encoder->device->statistics, TALLY_ATTEMPTS, &encoder->plan,
                     stage_mask(first, last), 1);
    if (!route_run(encoder, 0, &run, error))
        return false;
    count_outcome(encoder, &picture);
    out->size = picture.outcome.bad_block || picture.outcome.full_block ? 0 : picture.outcome.size;
    return check_outcome(&picture, error) && store(stages, form_before(last + 1), out, error);
}
