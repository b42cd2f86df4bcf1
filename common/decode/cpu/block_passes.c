/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/cpu/block_passes.h"

#include "common/decode/math/ht_refinement.h"
#include "common/decode/math/pass_ends.h"

/* A group's samples row by row, for the compiler to vectorise. */
static const uint32_t samples_by_row[GROUP_SAMPLES] = {0,  4,  8,  12, 16, 20, 24, 28, 1,  5,  9,
                                                       13, 17, 21, 25, 29, 2,  6,  10, 14, 18, 22,
                                                       26, 30, 3,  7,  11, 15, 19, 23, 27, 31};

/* The part of a group that lies in its block. Its corner counts from the block's first sample. */
struct group_area {
    uint32_t corner, columns, rows;
};

CODEC_FN void store_values(const struct block_task *task, bool reversible, uint8_t *samples,
                           uint32_t place, const int32_t *restrict values, uint32_t count) {
    if (task->wide) {
        for (uint32_t i = 0; i < count; i++)
            ((coef *)samples + place)[i] = sample_to_coef(reversible, values[i]);
    } else {
        for (uint32_t i = 0; i < count; i++)
            ((int16_t *)samples + place)[i] = (int16_t)values[i];
    }
}

/* `ones` is the group's word of the first plane, and each next plane's lies `plane_words` on. */
CODEC_FN void finish_group(const struct block_task *task, const struct pass_task *passes,
                           struct sample_group group, const uint32_t *ones, size_t plane_words,
                           struct group_area area, uint8_t *samples) {
    uint32_t magnitudes[GROUP_SAMPLES];
    for (size_t i = 0; i < GROUP_SAMPLES; i++)
        magnitudes[i] = *ones >> samples_by_row[i] & 1;
    for (uint32_t row = 0; (passes->style & BLOCKS_HT) && row < area.rows; row++) {
        for (uint32_t x = 0; x < area.columns; x++)
            magnitudes[row * GROUP_COLUMNS + x] = magnitude_of_value(
                cleanup_value(task, samples, area.corner + row * task->pitch + x));
    }
    for (uint32_t plane = 1; plane < planes_coded(passes); plane++) {
        const uint32_t word = ones[plane * plane_words];
        for (size_t i = 0; i < GROUP_SAMPLES; i++)
            magnitudes[i] = 2 * magnitudes[i] + (word >> samples_by_row[i] & 1);
    }
    int32_t values[GROUP_SAMPLES];
    for (size_t i = 0; i < GROUP_SAMPLES; i++) {
        const bool negative = group.negative >> samples_by_row[i] & 1;
        values[i] = magnitudes[i] ? coefficient_after_passes(passes, magnitudes[i], negative) : 0;
    }
    for (uint32_t row = 0; row < area.rows; row++) {
        const uint32_t place = area.corner + row * task->pitch;
        const int32_t *from = values + row * GROUP_COLUMNS;
        /* A whole row has a loop of its own, whose length is a constant. */
        if (area.columns == GROUP_COLUMNS)
            store_values(task, passes->reversible, samples, place, from, GROUP_COLUMNS);
        else
            store_values(task, passes->reversible, samples, place, from, area.columns);
    }
}

/* The tasks are copies, so that the compiler knows that no store changes them. */
static void finish_block(struct block_task task, struct pass_task passes, const uint8_t *scratch,
                         uint8_t *samples) {
    const struct pass_layout layout = pass_layout_of(&task);
    const struct sample_group *groups = (const struct sample_group *)scratch;
    const uint32_t *ones = (const uint32_t *)(scratch + plane_place(layout, 0));
    for (uint32_t y = 0; y < task.height; y += STRIPE_ROWS) {
        for (uint32_t x = 0; x < task.width; x += GROUP_COLUMNS, ones++) {
            const struct sample_group group =
                groups[group_place(layout, y / STRIPE_ROWS, x / GROUP_COLUMNS)];
            const struct group_area area = {y * task.pitch + x,
                                            min_u32(task.width - x, GROUP_COLUMNS),
                                            min_u32(task.height - y, STRIPE_ROWS)};
            if (group.significant)
                finish_group(&task, &passes, group, ones, layout.across * layout.stripes, area,
                             samples);
        }
    }
}

bool FOR_THIS_ISA(run_passes)(const struct pass_tables *tables, const struct block_task *task,
                              const struct pass_task *passes, const struct piece_task *pieces,
                              uint8_t *bands) {
    struct sample_group room[MOST_PASS_SCRATCH / sizeof(struct sample_group) + 1];
    uint32_t contexts[STANDARD_CONTEXTS];
    uint8_t *scratch = (uint8_t *)room, *samples = bands + task->samples;
    const struct piece_source source = {pieces, 0, passes->first_piece};
    start_scratch(task, passes, samples, scratch, 0, 1);
    if (passes->style & BLOCKS_HT)
        run_ht_refinement(task, passes, source, scratch);
    else if (!run_classic_passes(tables, task, passes, source, scratch, contexts))
        return false;
    finish_block(*task, *passes, scratch, samples);
    return true;
}
