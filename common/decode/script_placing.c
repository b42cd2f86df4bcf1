/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script_placing.h"

#include "common/decode/math/general_level.h"
#include "common/decode/script_outputs.h"

static uint32_t divide_up(uint32_t value, uint32_t unit) {
    return (value + unit - 1) / unit;
}

/* Components that follow a colour transform's first have no strips of their own. */
static uint32_t strips_across(const struct script *script, const struct planned_level *level) {
    if (rect_empty(level->result) || level->follows_colour)
        return 0;
    return divide_up(level->result.x1 - level->result.x0 / LEVEL_ALIGN * LEVEL_ALIGN,
                     script->style.strip_width);
}

static uint32_t rows_of(const struct planned_level *level) {
    return level->result.y1 - level->result.y0 / 2 * 2;
}

/* Gives each sweep its share of the table, and its strips' height. */
static bool lay_out_sweeps(struct script *script, htj2k_error *error) {
    uint64_t strip_rows[MOST_SWEEPS] = {0};
    uint32_t counts[MOST_SWEEPS] = {0};
    for (size_t p = 0; p < script->pictures.count; p++) {
        const struct decode_plan *plan = script->pictures.at[p].plan;
        for (size_t i = 0; plan && i < plan->levels.count; i++) {
            const struct planned_level *level = &plan->levels.at[i];
            counts[level->sweep]++;
            strip_rows[level->sweep] += (uint64_t)strips_across(script, level) * rows_of(level);
        }
    }
    /* One job keeps the strips of four, since shorter ones would repeat too many rows. */
    const uint32_t wanted = script->style.strips_wanted / max_u32(script->options->async_depth, 4);
    uint32_t tasks = 0;
    for (size_t s = 0; s < MOST_SWEEPS; s++) {
        /* The strips of general levels repeat no rows. */
        const bool general = sweep_kind_of(s) == SWEEP_GENERAL;
        uint32_t height = general ? script->style.shortest_strip : script->style.tallest_strip;
        while (height > script->style.shortest_strip && strip_rows[s] / height < wanted)
            height /= 2;
        script->sweeps[s] =
            (struct sweep){.first_task = tasks, .strip_height = height, .passes = 1};
        tasks += counts[s];
    }
    return ARRAY_RESIZE(script->levels, tasks, error);
}

struct placing {
    struct script *script;
    const struct scripted_picture *picture;
    uintptr_t bands, spare;
    uint32_t first_kernel;
};

static uintptr_t spare_low_band(const struct placing *placing, const struct planned_level *level) {
    return placing->spare + placing->picture->spare_at + level->low * sizeof(coef);
}

/* An inner level's result is the LL band of the plan's next level. */
static struct level_target inner_target(const struct placing *placing,
                                        const struct planned_level *level) {
    const struct planned_level *next = level + 1;
    const int64_t corner = place_in_band(next, level->left, level->top);
    return (struct level_target){.origin = spare_low_band(placing, next) + corner * sizeof(coef),
                                 .stride = next->pitch * sizeof(coef)};
}

static struct level_target sample_target(const struct placing *placing,
                                         const struct planned_level *level) {
    const struct planned_component *component =
        &placing->picture->plan->components.at[level->component];
    const int64_t column = (int64_t)level->left - component->x0;
    const int64_t row = (int64_t)level->top - component->y0;
    struct level_target target =
        component_target(placing->script, placing->picture, level->component, placing->spare);
    target.origin += row * target.stride + column * target.sample_bytes;
    target.end_row = target.end_row ? target.end_row - (int32_t)row : 0;
    return target;
}

static void add_level(const struct placing *placing, const struct planned_level *level,
                      const struct level_steps *steps) {
    struct script *script = placing->script;
    struct sweep *sweep = &script->sweeps[level->sweep];
    struct level_task *task = &script->levels.at[sweep->first_task + sweep->task_count++];
    *task = (struct level_task){.x0 = (int32_t)(level->lifted.x0 - level->left),
                                .y0 = (int32_t)(level->lifted.y0 - level->top),
                                .x1 = (int32_t)(level->lifted.x1 - level->left),
                                .y1 = (int32_t)(level->lifted.y1 - level->top),
                                .result = {(int32_t)(level->result.x0 - level->left),
                                           (int32_t)(level->result.y0 - level->top),
                                           (int32_t)(level->result.x1 - level->left),
                                           (int32_t)(level->result.y1 - level->top)},
                                .pitch = level->pitch,
                                .first_strip = sweep->strip_count,
                                .strips_across = strips_across(script, level),
                                .reversible = steps->reversible,
                                .wide = steps->wide,
                                .colour = level->leads_colour,
                                .split = level->split,
                                .kernel = placing->first_kernel + level->kernel};
    if (!rect_empty(level->result))
        task->target = level->sweep >= SWEEP_INNER ? inner_target(placing, level)
                                                   : sample_target(placing, level);
    if (level_is_general(level))
        sweep->passes =
            max_u32(sweep->passes, general_passes(&script->kernels.at[task->kernel], level->split));
    for (enum orientation band = BAND_LL; band <= BAND_HH; band++) {
        task->bands[band] = (const uint8_t *)(placing->bands + steps->starts[band]);
        task->scales[band] = steps->scales[band];
    }
    if (level->low_region == REGION_SPARE)
        task->bands[BAND_LL] = (const uint8_t *)spare_low_band(placing, level);
    sweep->strip_count += task->strips_across * divide_up(rows_of(level), sweep->strip_height);
}

bool script_place(struct script *script, uintptr_t bands, uintptr_t spare, htj2k_error *error) {
    script->kernels.count = 0;
    if (!lay_out_sweeps(script, error))
        return false;
    for (size_t p = 0; p < script->pictures.count; p++) {
        const struct scripted_picture *picture = &script->pictures.at[p];
        const struct placing placing = {script, picture, bands, spare,
                                        (uint32_t)script->kernels.count};
        if (!picture->plan)
            continue;
        for (size_t i = 0; i < picture->plan->kernels.count; i++) {
            if (!ARRAY_APPEND(script->kernels, picture->plan->kernels.at[i], error))
                return false;
        }
        for (size_t i = 0; i < picture->plan->levels.count; i++)
            add_level(&placing, &picture->plan->levels.at[i],
                      &script->steps.at[picture->first_steps + i]);
        if (!script_add_packing(script, picture, spare, error))
            return false;
    }
    return true;
}
