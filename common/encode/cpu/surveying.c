/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/cpu/surveying.h"

#include "common/base/instruction_sets.h"
#include "common/encode/cpu/block_reader.h"
#include "common/encode/math/recognition.h"

void FOR_THIS_ISA(match_rungs)(const struct plan *plan, const struct work *work, uint32_t first,
                               uint32_t end) {
    struct probed probed;
    for (uint32_t probe = 0; probe < PROBES; probe++)
        choose_site(plan, work, probe, &probed);
    for (uint32_t x = 0; x < PROBE_LENGTH; x++)
        fetch_column(work, x, &probed);
    for (uint32_t rung = first; rung < end; rung++)
        try_rung(work, &probed, rung);
}

/* Neighbours often share a bin, and would wait for each other's counts. So they count apart. Entry
 * 0 is for the quads that have no bin. */
#define TALLIES 4
typedef uint32_t tallies[TALLIES][1 + SURVEY_BINS];

CODEC_FN void count_block(bool narrow, const struct block *block, uint32_t index,
                          struct band_rows rows, float factor, tallies counts) {
    const struct block_reader in = {.mode = QUANTISE_UNTRIMMED,
                                    .rows = {rows.first, rows.pitch, narrow},
                                    .width = block->width,
                                    .height = block->height};
    const int32_t quads = (int32_t)shift_up(in.width, 1);
    for (uint32_t y = first_surveyed_row(index); y < in.height; y += 2 * SURVEY_STRIDE) {
        for (int32_t first = 0; first < quads; first += LANES) {
            struct stored_group group;
            int32_t entries[LANES];
            read_group(&in, 2 * (size_t)first, y, &group);
            FOR_LANES (q) {
                const int32_t bin = survey_bin(coef_of(&in, largest_stored(&group, q)), factor);
                entries[q] = (int32_t)q < quads - first ? max_i32(1 + bin, 0) : 0;
            }
            WHOLLY_UNROLLED
            for (int q = 0; q < LANES; q++)
                counts[q % TALLIES][entries[q]]++;
        }
    }
}

void FOR_THIS_ISA(survey_blocks)(const struct plan *plan, const struct work *work, uint32_t first,
                                 uint32_t end) {
    tallies counts = {{0}};
    uint32_t misfit = 0;
    for (uint32_t index = first; index < end; index++) {
        const struct block *block = &plan->blocks[index];
        const struct band_rows rows = stored_block(plan, work, index);
        const float factor = survey_factor(work->params->rules[block->step]);
        if (rows.narrow)
            count_block(true, block, index, rows, factor, counts);
        else
            count_block(false, block, index, rows, factor, counts);
        if (work->survey->match)
            misfit += misfit_of_block(plan, work, index, 0, 1);
    }
    add_atomically(&work->survey->misfit, misfit);
    for (uint32_t bin = 0; bin < SURVEY_BINS; bin++) {
        uint32_t quads = 0;
        for (int tally = 0; tally < TALLIES; tally++)
            quads += counts[tally][1 + bin];
        if (quads)
            add_atomically(&work->survey->quads[bin], quads);
    }
}
