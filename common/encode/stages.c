/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2k_stages: an encoder of one workspace, whose working memory the caller's arrays pass through.
 */
#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/base/sized.h"
#include "common/encode/math/steps.h"
#include "common/encode/params.h"
#include "common/encode/plan.h"
#include "common/encode/quantiser.h"
#include "common/encode/resolve.h"
#include "common/encode/route.h"
#include "common/encode/stage_arrays.h"
#include "common/encode/statistics.h"

#include <stdlib.h>

/* Quantised magnitudes up to this are safe to hand to the block coder, which checks them exactly.
 */
#define MAX_QUOTIENT (1 << 29)

struct band {
    htj2k_band_info info;
    uint32_t first, pitch; /* These place it in work.coefs. */
};

struct htj2k_stages {
    htj2k_encoder *encoder;
    const struct work *work;
    htj2k_plane_info *planes;
    struct band *bands;
    size_t band_count;
    htj2k_block_info *blocks;
};

/* ---- What there is ---- */

/* Describes the band whose first block this is. */
static struct band describe_band(const htj2k_encoder *encoder, uint32_t tile, uint32_t c,
                                 const struct block *block) {
    const struct settings *settings = &encoder->settings;
    const uint32_t band = block->step % MAX_BANDS, level = band_level(settings->levels, band);
    const struct rect rect = settings_band_rect(settings, tile, c, band);
    const struct step step = encoder->params.steps[block->step];
    const float size =
        settings->reversible
            ? 1
            : step_size(step.code, quantiser_range(settings, component_like(c), band));
    return (struct band){{tile, c, level, (htj2k_orientation)band_orientation(band),
                          rect.x1 - rect.x0, rect.y1 - rect.y0, size, step.bit_planes},
                         block->samples,
                         block->pitch};
}

static const struct packet *packet_of(const struct plan *plan, uint32_t block) {
    return &plan->packets[plan->block_grids[plan->blocks[block].block_grid].packet];
}

static uint32_t tile_of(const struct plan *plan, uint32_t block) {
    return plan->parts[packet_of(plan, block)->part].tile;
}

/* This is what is known of one band of the present tile. A tile has MAX_BANDS for each component.
 */
struct tile_band {
    const struct block *first;
    size_t index; /* This is its place in `stages->bands`. */
};

static uint32_t tile_band_of(const struct plan *plan, uint32_t block) {
    return packet_of(plan, block)->component * MAX_BANDS + plan->blocks[block].step % MAX_BANDS;
}

/* A tile's blocks are together in the plan, and a band's first block lies first in its memory.
 * Gives the block after the tile's last. While `stages->bands` is NULL, it only counts. */
static uint32_t describe_tile(htj2k_stages *stages, struct tile_band *bands, uint32_t begin) {
    const struct plan *plan = &stages->encoder->plan;
    const uint32_t tile = tile_of(plan, begin), count = plan->components * MAX_BANDS;
    memset(bands, 0, count * sizeof *bands);
    uint32_t end = begin;
    for (; end < plan->block_count && tile_of(plan, end) == tile; end++) {
        const struct block *block = &plan->blocks[end];
        struct tile_band *band = &bands[tile_band_of(plan, end)];
        if (!band->first || block->samples < band->first->samples)
            band->first = block;
    }
    for (uint32_t i = 0; i < count; i++) {
        bands[i].index = stages->band_count;
        if (bands[i].first && stages->bands)
            stages->bands[stages->band_count] =
                describe_band(stages->encoder, tile, i / MAX_BANDS, bands[i].first);
        stages->band_count += bands[i].first != NULL;
    }
    for (uint32_t i = begin; stages->bands && i < end; i++) {
        const struct block *block = &plan->blocks[i];
        const size_t index = bands[tile_band_of(plan, i)].index;
        const struct band *band = &stages->bands[index];
        const uint32_t offset = block->samples - band->first;
        stages->blocks[i] = (htj2k_block_info){
            index,
            offset % band->pitch,
            offset / band->pitch,
            block->width,
            block->height,
            plan_segment_size(plan->classic, block->width, block->height, band->info.bit_planes)};
    }
    return end;
}

static bool describe_tiles(htj2k_stages *stages, htj2k_error *error) {
    const struct plan *plan = &stages->encoder->plan;
    struct tile_band *bands = allocate(sizeof *bands * plan->components * MAX_BANDS, error);
    if (!bands)
        return false;
    stages->band_count = 0;
    for (uint32_t block = 0; block < plan->block_count;)
        block = describe_tile(stages, bands, block);
    free(bands);
    return true;
}

static bool describe(htj2k_stages *stages, htj2k_error *error) {
    const struct settings *settings = &stages->encoder->settings;
    stages->planes = allocate(settings->components * sizeof *stages->planes, error);
    if (!stages->planes || !describe_tiles(stages, error))
        return false;
    for (uint32_t c = 0; c < settings->components; c++) {
        const htj2k_component_info info = settings_component_info(settings, c);
        stages->planes[c] = (htj2k_plane_info){info.width, info.height, info.depth};
    }
    stages->blocks = allocate(stages->encoder->plan.block_count * sizeof *stages->blocks, error);
    stages->bands = allocate(stages->band_count * sizeof *stages->bands, error);
    return stages->blocks && stages->bands && describe_tiles(stages, error);
}

static bool open_encoder(htj2k_encoder *encoder, const struct settings *resolved,
                         htj2k_error *error) {
    struct settings *settings = &encoder->settings;
    *settings = *resolved;
    settings->options.async_depth = 1;
    settings->keeps_planes = settings->keeps_bands = true;
    return plan_build(&encoder->plan, settings, error) &&
           params_build(&encoder->params, settings, &encoder->plan, error) &&
           encoder_open_sides(encoder, true, error);
}

static htj2k_stages *open_stages(htj2k_device *device, const struct settings *settings,
                                 htj2k_error *error) {
    htj2k_stages *stages = allocate(sizeof *stages, error);
    if (!stages)
        return NULL;
    htj2k_encoder *encoder = stages->encoder = encoder_new(device, error);
    if (!encoder || !open_encoder(encoder, settings, error) || !describe(stages, error)) {
        htj2k_stages_close(stages);
        return NULL;
    }
    stages->work = encoder->cpu.backend->work(encoder->cpu.state, 0);
    return stages;
}

htj2k_stages *htj2k_stages_open(htj2k_device *device, const char *format, uint32_t width,
                                uint32_t height, const htj2k_options *options, htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    struct settings settings;
    if (!device_check(device, error) ||
        !settings_resolve(&settings, options, format, width, height, error))
        return NULL;
    return open_stages(device, &settings, error);
}

htj2k_stages *htj2k_stages_open_samples(htj2k_device *device, const htj2k_samples *samples,
                                        uint32_t width, uint32_t height,
                                        const htj2k_options *options, htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    struct settings settings;
    if (!device_check(device, error) ||
        !settings_resolve_samples(&settings, options, samples, width, height, error))
        return NULL;
    return open_stages(device, &settings, error);
}

void htj2k_stages_close(htj2k_stages *stages) {
    if (!stages)
        return;
    htj2k_encoder_close(stages->encoder);
    free(stages->planes);
    free(stages->bands);
    free(stages->blocks);
    free(stages);
}

const htj2k_plane_info *htj2k_stages_plane_at(const htj2k_stages *stages, size_t index) {
    return stages && index < stages->encoder->plan.components ? &stages->planes[index] : NULL;
}

const htj2k_band_info *htj2k_stages_band_at(const htj2k_stages *stages, size_t index) {
    return stages && index < stages->band_count ? &stages->bands[index].info : NULL;
}

const htj2k_block_info *htj2k_stages_block_at(const htj2k_stages *stages, size_t index) {
    return stages && index < stages->encoder->plan.block_count ? &stages->blocks[index] : NULL;
}

size_t htj2k_stages_band_count(const htj2k_stages *stages) {
    return stages ? stages->band_count : 0;
}

size_t htj2k_stages_block_count(const htj2k_stages *stages) {
    return stages ? stages->encoder->plan.block_count : 0;
}

size_t htj2k_stages_max_size(const htj2k_stages *stages) {
    return stages ? htj2k_encoder_max_size(stages->encoder) : 0;
}

/* ---- Running ---- */

enum form { FORM_FRAME, FORM_PLANES, FORM_BANDS, FORM_SEGMENTS };

/* Gives the form of what a stage reads. One past the last stage stands for what that writes. */
static enum form form_before(uint32_t stage) {
    static const enum form forms[] = {FORM_FRAME, FORM_PLANES,   FORM_PLANES, FORM_BANDS,
                                      FORM_BANDS, FORM_SEGMENTS, FORM_FRAME};
    return forms[stage];
}

/* `role` is "input" or "output". */
static bool check_count(const char *role, const char *what, const void *list, size_t count,
                        size_t needed, htj2k_error *error) {
    const size_t given = list ? count : 0;
    if (given != needed)
        return FAIL(error, HTJ2K_ERROR_INVALID, "this run's %s is %zu %s, but %zu are given", role,
                    needed, what, given);
    return true;
}

static bool check_planes(const htj2k_stages *stages, const char *role, const htj2k_stage_data *data,
                         htj2k_error *error) {
    if (!check_count(role, "planes", data->planes, data->plane_count,
                     stages->encoder->plan.components, error))
        return false;
    for (size_t i = 0; i < data->plane_count; i++) {
        if (!check_array(data->planes[i], stages->planes[i].width, error))
            return error_prefix(error, "plane", i);
    }
    return true;
}

static bool check_bands(const htj2k_stages *stages, const char *role, const htj2k_stage_data *data,
                        htj2k_error *error) {
    if (!check_count(role, "bands", data->bands, data->band_count, stages->band_count, error))
        return false;
    for (size_t i = 0; i < data->band_count; i++) {
        if (!check_array(data->bands[i], stages->bands[i].info.width, error))
            return error_prefix(error, "band", i);
    }
    return true;
}

/* Copies the caller's struct to `data`, and checks the field that holds this form. */
static bool read_data(const htj2k_stages *stages, const char *role, const htj2k_stage_data *given,
                      enum form form, htj2k_stage_data *data, htj2k_error *error) {
    if (!sized_read(data, sizeof *data, given, 0, "HTJ2K_STAGE_DATA_INIT", error))
        return false;
    switch (form) {
    case FORM_PLANES:
        return check_planes(stages, role, data, error);
    case FORM_BANDS:
        return check_bands(stages, role, data, error);
    case FORM_SEGMENTS:
        return check_count(role, "segments", data->segments, data->segment_count,
                           stages->encoder->plan.block_count, error);
    default:
        if (!data->frame)
            return FAIL(error, HTJ2K_ERROR_INVALID, "this run's %s is a frame, but none is given",
                        role);
        return true;
    }
}

static struct region tile_region(const htj2k_stages *stages, const struct transform *t) {
    return (struct region){stages->work->coefs + area_index(t->source, t->x0, t->y0),
                           t->source.pitch, t->x1 - t->x0, t->y1 - t->y0};
}

static htj2k_array tile_array(const htj2k_stages *stages, const htj2k_array *planes,
                              const struct transform *t) {
    return array_from(planes[component_number(t)], stages->planes[component_number(t)].width, t->x0,
                      t->y0);
}

static struct region band_region(const htj2k_stages *stages, const struct band *band) {
    return (struct region){stages->work->coefs + band->first, band->pitch, band->info.width,
                           band->info.height};
}

static bool reads_floats(const htj2k_stages *stages, htj2k_stage stage) {
    return !stages->encoder->plan.reversible &&
           (stage == HTJ2K_STAGE_WAVELET || stage == HTJ2K_STAGE_QUANTISE);
}

/* The ranges keep the arithmetic from overflowing. After the colour transform a plane may have
 * twice the range, which the RCT's differences need. */
static bool load_planes(const htj2k_stages *stages, htj2k_stage stage, const htj2k_array *planes,
                        htj2k_error *error) {
    const struct plan *plan = &stages->encoder->plan;
    for (uint32_t i = 0; i < plan->level_transforms[1]; i++) {
        const struct transform *t = &plan->transforms[i];
        const uint32_t depth = stages->planes[component_number(t)].depth;
        const uint32_t bits = stage == HTJ2K_STAGE_COLOUR ? depth - 1 : depth;
        const struct value_range range = {reads_floats(stages, stage), 1 << bits};
        if (!load_array(tile_region(stages, t), tile_array(stages, planes, t), range, error))
            return error_prefix(error, "plane", component_number(t));
    }
    return true;
}

static bool load_bands(const htj2k_stages *stages, htj2k_stage stage, const htj2k_array *bands,
                       htj2k_error *error) {
    const bool floats = reads_floats(stages, stage);
    for (size_t i = 0; i < stages->band_count; i++) {
        const struct band *band = &stages->bands[i];
        const double step = floats ? (double)band->info.step : 1;
        if (!load_array(band_region(stages, band), array_from(bands[i], band->info.width, 0, 0),
                        (struct value_range){floats, MAX_QUOTIENT * step}, error))
            return error_prefix(error, "band", i);
    }
    return true;
}

static bool load_segments(const htj2k_stages *stages, const htj2k_segment *segments,
                          htj2k_error *error) {
    const struct plan *plan = &stages->encoder->plan;
    for (uint32_t i = 0; i < plan->block_count; i++) {
        const htj2k_block_info *block = &stages->blocks[i];
        if (!load_segment(plan, stages->work, i, &segments[i], block->max_size,
                          stages->bands[block->band].info.bit_planes, error))
            return error_prefix(error, "block", i);
    }
    return true;
}

/* Puts what the stage reads into working memory. A frame is read where it is. */
static bool load(const htj2k_stages *stages, htj2k_stage stage, const htj2k_stage_data *data,
                 htj2k_error *error) {
    switch (form_before(stage)) {
    case FORM_PLANES:
        return load_planes(stages, stage, data->planes, error);
    case FORM_BANDS:
        return load_bands(stages, stage, data->bands, error);
    case FORM_SEGMENTS:
        return load_segments(stages, data->segments, error);
    default:
        return true;
    }
}

/* Takes what the stage has written out of working memory. Every segment gets its size, even after
 * one has not fitted. */
static bool store(const htj2k_stages *stages, htj2k_stage stage, const htj2k_stage_data *data,
                  htj2k_error *error) {
    const struct plan *plan = &stages->encoder->plan;
    bool stored = true;
    switch (form_before(stage + 1)) {
    case FORM_PLANES:
        for (uint32_t i = 0; i < plan->level_transforms[1]; i++)
            store_array(tile_array(stages, data->planes, &plan->transforms[i]),
                        tile_region(stages, &plan->transforms[i]));
        break;
    case FORM_BANDS:
        for (size_t i = 0; i < stages->band_count; i++)
            store_array(array_from(data->bands[i], stages->bands[i].info.width, 0, 0),
                        band_region(stages, &stages->bands[i]));
        break;
    case FORM_SEGMENTS:
        for (uint32_t i = 0; i < plan->block_count; i++)
            stored &=
                store_segment(&data->segments[i], plan, stages->work, i, stored ? error : NULL);
        break;
    case FORM_FRAME:
        break;
    }
    return stored;
}

static bool admit(const htj2k_encoder *encoder, const struct run *run, htj2k_error *error) {
    const struct side gpu = encoder->gpu;
    if (!encoder_check_memory(encoder, run->pictures, error))
        return false;
    return !gpu.state || gpu.backend->admit(gpu.state, 0, run, error);
}

/* The two frames may name different streams, so each is admitted in turn. */
static bool take_frames(const htj2k_encoder *encoder, const struct run *run,
                        const htj2k_stage_data *in, const htj2k_stage_data *out,
                        htj2k_error *error) {
    struct picture *picture = run->pictures;
    htj2k_frame frame;
    if (run->last == HTJ2K_STAGE_PACKETIZE) {
        if (!frame_read(&frame, out->frame, 0, error) ||
            !output_from_frame(&picture->output, &frame, error))
            return false;
        picture->input.cuda_stream = frame.cuda_stream;
        if (!admit(encoder, run, error))
            return false;
    }
    if (run->first != HTJ2K_STAGE_DEINTERLEAVE)
        return true;
    return frame_read(&frame, in->frame, 0, error) &&
           input_from_frame(&picture->input, &encoder->settings, &frame, error) &&
           admit(encoder, run, error);
}

bool htj2k_stages_run(htj2k_stages *stages, htj2k_stage first, htj2k_stage last,
                      const htj2k_stage_data *in, htj2k_stage_data *out, htj2k_error *error) {
    if (!check_given(stages, "htj2k_stages", error) || !encoder_check(stages->encoder, error))
        return false;
    if ((unsigned)last > HTJ2K_STAGE_PACKETIZE || (unsigned)first > (unsigned)last)
        return FAIL(error, HTJ2K_ERROR_INVALID, "there is no run of stages from %d to %d", first,
                    last);
    USE_DEFAULT_FLOATS();
    htj2k_encoder *encoder = stages->encoder;
    struct picture picture = {0};
    const struct run run = encoder_run(encoder, first, last, &picture);
    htj2k_stage_data input, output;
    if (!settings_check_split(&encoder->settings, stage_mask(first, last), "this run", error) ||
        !read_data(stages, "input", in, form_before(first), &input, error) ||
        !read_data(stages, "output", out, form_before(last + 1), &output, error) ||
        !take_frames(encoder, &run, &input, &output, error) || !load(stages, first, &input, error))
        return false;

    struct counters *counters = &encoder->device->encoding;
    statistics_tally(counters, TALLY_ATTEMPTS, &encoder->plan, stage_mask(first, last), 1);
    if (!route_run(encoder, 0, &run, error))
        return false;
    statistics_count_outcome(counters, &picture);
    const struct outcome outcome = picture.outcome;
    output.size = outcome.bad_block || outcome.full_block ? 0 : outcome.size;
    sized_write(out, 0, &output, sizeof output);
    return check_outcome(&picture, error) && store(stages, last, &output, error);
}
