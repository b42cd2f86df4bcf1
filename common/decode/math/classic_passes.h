/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classic coder's three passes (D.3). Each makes a mask of the samples that it has to code in a
 * group, and goes from one of those straight to the next. No bits can hold it up, since it codes
 * each sample at most once. */
#pragma once

#include "common/decode/math/mq_decoder.h"
#include "common/decode/math/sample_windows.h"

/* A window's samples above, below, to the left and to the right. */
#define WINDOW_CROSS 0x252U
#define SEGMENTATION_SYMBOL 0xA

struct __attribute__((aligned(16))) pass_tables {
    uint8_t significance[BAND_HH + 1][WINDOW + 1]; /* It gives a window's context. */
    /* The index is a cross of significance, and one of signs a bit higher. The entry is twice the
     * context, plus 1 if the decision is inverted. */
    uint8_t sign[WINDOW + 1];
    struct mq_successors successors[2 * MQ_STATES];
    uint32_t first_states[STANDARD_CONTEXTS];
};

struct classic_reader {
    struct block_state block;
    struct mq_decoder mq;
    const uint8_t *significance_contexts, *sign_contexts;
};

/* A group whose samples may become significant. */
struct open_group {
    struct windows significant, negative;
};

CODEC_FN struct open_group take_group(const struct classic_reader *reader,
                                      const struct sample_group *group,
                                      struct surroundings significant) {
    const struct open_group open = {windows_of(significant),
                                    windows_of(surroundings_of(&reader->block, group, NEGATIVE))};
    return open;
}

CODEC_FN void close_group(const struct open_group *open, const struct group_walk *walk) {
    const uint32_t significant = mask_in_windows(&open->significant);
    *walk->ones |= significant ^ walk->group->significant;
    walk->group->significant = significant;
    walk->group->negative = mask_in_windows(&open->negative);
}

/* Reads the sign of a sample that has just become significant. */
CODEC_FN void take_sign(bool raw, struct classic_reader *reader, struct open_group *open,
                        uint32_t sample, uint32_t window) {
    const uint32_t signs = window_at_sample(&open->negative, sample);
    const uint32_t entry =
        reader->sign_contexts[(window & WINDOW_CROSS) | (signs & WINDOW_CROSS) << 1];
    const uint32_t negative =
        raw ? take_raw_bit(&reader->mq) : take_decision(&reader->mq, entry / 2) ^ entry % 2;
    add_to_windows(&open->significant, 1U << sample);
    add_to_windows(&open->negative, negative << sample);
}

CODEC_FN void propagate(bool raw, struct classic_reader *reader) {
    const struct block_state *block = &reader->block;
    for (struct group_walk walk = first_group(block); walk.stripes_left; next_group(block, &walk)) {
        const uint32_t zeros = zeros_of(block, &walk);
        if (!zeros)
            continue;
        const struct surroundings around = surroundings_of(block, walk.group, SIGNIFICANT);
        uint32_t due = zeros & next_to_any(around), coded = due;
        if (!due)
            continue;
        struct open_group open = take_group(reader, walk.group, around);
        do {
            const uint32_t sample = first_of(due);
            const uint32_t window = window_at_sample(&open.significant, sample);
            due &= due - 1;
            if (raw ? take_raw_bit(&reader->mq)
                    : take_decision(&reader->mq, reader->significance_contexts[window])) {
                take_sign(raw, reader, &open, sample, window);
                due |= neighbours_of(sample) & after_sample(sample) & zeros;
                coded |= due;
            }
        } while (due);
        walk.group->propagated = coded;
        close_group(&open, &walk);
    }
}

/* Table D.4. */
CODEC_FN void refine(bool raw, struct classic_reader *reader) {
    const struct block_state *block = &reader->block;
    for (struct group_walk walk = first_group(block); walk.stripes_left; next_group(block, &walk)) {
        const uint32_t refined = walk.group->refined;
        uint32_t ones = *walk.ones, due = walk.group->significant & ~ones, near = UINT32_MAX;
        if (!due)
            continue;
        if (!raw && due != refined)
            near = refined | next_to_any(surroundings_of(block, walk.group, SIGNIFICANT));
        walk.group->refined = due;
        do {
            const uint32_t sample = lowest_of(due);
            const uint32_t context = CONTEXT_REFINE + !!(near & sample) + !!(refined & sample);
            due ^= sample;
            ones |=
                sample & -(raw ? take_raw_bit(&reader->mq) : take_decision(&reader->mq, context));
        } while (due);
        *walk.ones = ones;
    }
}

/* A column whose four samples are all `lonely` is coded as a run. */
CODEC_FN void clean_up_group(struct classic_reader *reader, struct open_group *open, uint32_t due,
                             uint32_t lonely) {
    do {
        uint32_t sample = first_of(due);
        uint32_t window = window_at_sample(&open->significant, sample);
        const bool run =
            (lonely >> sample / STRIPE_ROWS * STRIPE_ROWS & WHOLE_COLUMN) == WHOLE_COLUMN;
        const uint32_t context = choose(run, CONTEXT_RUN, reader->significance_contexts[window]);
        if (!take_decision(&reader->mq, context)) {
            due &= choose(run, ~WHOLE_COLUMN, ~1U) << sample;
            continue;
        }
        NOT_UNROLLED
        for (uint32_t weight = run ? 2 : 0; weight; weight--)
            sample += weight * take_decision(&reader->mq, CONTEXT_UNIFORM);
        take_sign(false, reader, open, sample, window);
        due &= after_sample(sample);
        lonely &= ~neighbours_of(sample);
    } while (due);
}

CODEC_FN void clean_up(struct classic_reader *reader) {
    const struct block_state *block = &reader->block;
    for (struct group_walk walk = first_group(block); walk.stripes_left; next_group(block, &walk)) {
        const uint32_t due = zeros_of(block, &walk) & ~walk.group->propagated;
        if (!due)
            continue;
        const struct surroundings around = surroundings_of(block, walk.group, SIGNIFICANT);
        const uint32_t lonely = due & ~next_to_any(around);
        if (lonely == UINT32_MAX && skip_likely_zeros(&reader->mq, CONTEXT_RUN, GROUP_COLUMNS))
            continue;
        struct open_group open = take_group(reader, walk.group, around);
        clean_up_group(reader, &open, due, lonely);
        close_group(&open, &walk);
    }
}

CODEC_FN bool segmentation_symbol_follows(struct mq_decoder *mq) {
    uint32_t symbol = 0;
    NOT_UNROLLED
    for (int i = 0; i < 4; i++)
        symbol = 2 * symbol + take_decision(mq, CONTEXT_UNIFORM);
    return symbol == SEGMENTATION_SYMBOL;
}

/* Where OpenJPEG cuts a block for its rate, it may leave too few bytes for the last symbol. */
CODEC_FN bool is_last_cleanup_before_cut(const struct pass_task *passes, uint32_t cleanup) {
    const uint32_t later_passes = passes->passes - 1 - cleanup;
    return later_passes < PASSES_IN_SET && (later_passes > 0 || passes->last_plane > 0);
}

CODEC_FN void run_classic_pass(struct classic_reader *reader, uint32_t pass, bool raw) {
    const uint32_t kind = pass % PASSES_IN_SET;
    if (kind == PROPAGATION_PASS)
        enter_next_plane(&reader->block);
    if (kind == CLEANUP_PASS)
        clean_up(reader);
    else if (kind == PROPAGATION_PASS && raw)
        propagate(true, reader);
    else if (kind == PROPAGATION_PASS)
        propagate(false, reader);
    else if (raw)
        refine(true, reader);
    else
        refine(false, reader);
}

/* False if the block is damaged; no sample is then significant. `contexts` has room for
 * STANDARD_CONTEXTS words. */
CODEC_FN bool run_classic_passes(const struct pass_tables *tables, const struct block_task *task,
                                 const struct pass_task *passes, struct piece_source source,
                                 uint8_t *scratch, uint32_t *contexts) {
    struct classic_reader reader;
    memset(&reader, 0, sizeof reader);
    reader.block = block_state_for(task, passes, scratch);
    reader.mq.contexts = contexts;
    reader.mq.successors = tables->successors;
    reader.significance_contexts = tables->significance[passes->band];
    reader.sign_contexts = tables->sign;
    uint32_t *plain =
        (uint32_t *)(scratch + plane_place(reader.block.layout, planes_coded(passes)));
    const uint32_t style = passes->style, count = passes->passes;

    bool sound = true;
    for (uint32_t pass = 0, end_of_segment = 0; pass < count && sound; pass++) {
        const bool raw = pass_is_raw(pass, style);
        if (pass == end_of_segment) {
            end_of_segment += passes_left_in_segment(pass, style, false);
            start_segment(&reader.mq, plain, join_segment(&source, end_of_segment, raw, plain));
        }
        if (pass == 0 || (style & BLOCKS_RESET))
            memcpy(contexts, tables->first_states, sizeof tables->first_states);
        run_classic_pass(&reader, pass, raw);
        if (pass % PASSES_IN_SET == CLEANUP_PASS && (style & BLOCKS_SEGMENTATION))
            sound =
                segmentation_symbol_follows(&reader.mq) || is_last_cleanup_before_cut(passes, pass);
    }
    for (uint32_t i = 0; !sound && i < bordered_groups(reader.block.layout); i++)
        reader.block.groups[i].significant = 0;
    return sound;
}
