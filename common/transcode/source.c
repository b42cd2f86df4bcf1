/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/transcode/source.h"

#include "common/base/error.h"
#include "common/decode/cpu/cpu_decoder.h"
#include "common/decode/pass_table_builder.h"
#include "common/decode/quad_table_builder.h"
#include "common/decode/script_pictures.h"
#include "common/decode/script_reading.h"

#include <assert.h>
#include <stdlib.h>

struct source {
    struct quad_tables quad_tables;
    struct pass_tables pass_tables;
    struct decode_loops loops;
    struct decode_options options;
    struct script script; /* It has this one picture. */
};

static bool read_picture(struct script *script, const uint8_t *data, size_t size,
                         htj2k_error *error) {
    const htj2k_picture given = {.struct_size = sizeof given, .data = data, .size = size};
    if (!script_take_pictures(script, &given, 1, error))
        return false;
    const struct scripted_picture *picture = script->pictures.at;
    script_read_picture(script, 0, (uintptr_t)picture->stream);
    if (picture->failure.status != HTJ2K_OK)
        return FAIL(error, picture->failure.status, "%s", picture->failure.message);
    if (picture->report.lost_blocks)
        return FAIL(error, HTJ2K_ERROR_DAMAGED,
                    "the code-stream is damaged: %u of its code-blocks make no sense",
                    picture->report.lost_blocks);
    return true;
}

struct source *source_open(const uint8_t *data, size_t size, const htj2k_options *options,
                           htj2k_error *error) {
    struct source *source = allocate(sizeof *source, error);
    if (!source)
        return NULL;
    options_read(options, &decode_option_table, &source->options);
    source->script.options = &source->options;
    source->script.style.blocks_only = true;
    if (!read_picture(&source->script, data, size, error)) {
        source_close(source);
        return NULL;
    }
    quad_tables_build(&source->quad_tables);
    pass_tables_build(&source->pass_tables);
    source->loops = cpu_decoder_loops();
    return source;
}

void source_close(struct source *source) {
    if (source)
        script_free(&source->script);
    free(source);
}

struct headers *source_headers(struct source *source) {
    return &source->script.headers;
}

const struct packet_order *source_order(const struct source *source) {
    return &source->script.pictures.at->plan->order;
}

uint32_t source_spare_planes(const struct source *source) {
    int32_t spare = MOST_REVERSIBLE_PLANES;
    for (size_t i = 0; i < source->script.steps.count; i++) {
        const struct level_steps *steps = &source->script.steps.at[i];
        const int32_t most = steps->reversible ? MOST_REVERSIBLE_PLANES : MOST_IRREVERSIBLE_PLANES;
        for (enum orientation band = BAND_LL; band <= BAND_HH; band++)
            spare = min_i32(spare, most - steps->bit_planes[band]);
    }
    return (uint32_t)spare;
}

/* The tasks are changed to give plain integers, with nothing done about a region of interest. */
static bool run_tasks(const struct source *source, struct block_task task, struct pass_task passes,
                      struct block_content *content) {
    content->plane = passes.passes ? passes.last_plane : task.bit_plane;
    content->last_pass = passes.passes ? (passes.passes - 1) % PASSES_IN_SET : CLEANUP_PASS;
    task.samples = task.bit_plane = passes.roi_shift = 0;
    task.pitch = task.width;
    task.wide = task.reversible = passes.reversible = true;
    uint8_t *samples = (uint8_t *)content->samples;
    if (!source->loops.decode_block(&source->quad_tables, &task, samples))
        return false;
    if (!passes.passes)
        return true;
    if (!source->loops.run_passes(&source->pass_tables, &task, &passes, source->script.pieces.at,
                                  samples))
        return false;
    for (size_t i = 0; i < content_size(content); i++)
        content->samples[i] = without_planes(content->samples[i], passes.last_plane);
    return true;
}

bool source_read_block(const struct source *source, uint32_t number, struct block_content *content,
                       struct block_origin *origin) {
    const struct script *script = &source->script;
    const struct decode_plan *plan = script->pictures.at->plan;
    const uint32_t index = plan->block_by_number.at[number];
    assert(index != BLOCK_LEFT_OUT);
    const struct planned_block block = plan->blocks.at[index];
    const struct level_steps *steps = &script->steps.at[block.level];
    *origin = (struct block_origin){steps->roi_shift, steps->reversible};
    content->width = block.width;
    content->height = block.height;
    content->orientation = block.band;
    content->band_planes = max_i32(steps->bit_planes[block.band], 0);
    const struct pass_task passes =
        script->passes.count ? script->passes.at[index] : (struct pass_task){0};
    return run_tasks(source, script->blocks.at[index], passes, content);
}
