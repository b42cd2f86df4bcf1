/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script_passes.h"

#include "common/base/error.h"

/* A block gets this for its count of passes once its pieces have proved impossible. */
#define LOST_BLOCK MOST_PASSES

struct block_in_picture {
    struct block_task *task;
    struct pass_task *passes;
    const struct level_steps *steps;
    enum orientation band;
};

static struct block_in_picture block_at(const struct script *script,
                                        const struct scripted_picture *picture,
                                        const struct decode_plan *plan, size_t index) {
    const struct planned_block planned = plan->blocks.at[index];
    return (struct block_in_picture){&script->blocks.at[picture->first_block + index],
                                     &script->passes.at[picture->first_block + index],
                                     &script->steps.at[picture->first_steps + planned.level],
                                     planned.band};
}

/* Only the passes after the cleanup pass that is decoded count, and only if there is a bit-plane
 * left for them. */
static bool refines(const struct block_task *task, const struct block_piece *piece) {
    const uint32_t missing = piece->zero_planes + piece->first_pass / PASSES_IN_SET;
    return piece->first_pass % PASSES_IN_SET != CLEANUP_PASS && task->size &&
           task->most_exponent == missing + 2 && task->bit_plane > 0;
}

/* A block's last piece says how many passes it has. */
static void take_last_piece(struct block_in_picture block, const struct block_piece *piece) {
    struct pass_task *passes = block.passes;
    if (piece->ht) {
        passes->passes = piece->first_pass % PASSES_IN_SET + piece->passes;
        passes->style = block.steps->block_style;
        return;
    }
    const uint32_t count = piece->first_pass + piece->passes;
    const int32_t last_plane = block.steps->bit_planes[block.band] - 1 - piece->zero_planes -
                               (int32_t)plane_of_pass(count - 1);
    passes->passes = last_plane < 0 ? LOST_BLOCK : (uint8_t)count;
    passes->last_plane = (uint8_t)last_plane;
    passes->style = block.steps->block_style & ~BLOCKS_HT;
}

/* Pieces are taken from the last to the first, so each goes to the front of its block's list. */
static bool take_piece(struct script *script, struct block_in_picture block,
                       const struct block_piece *piece, uintptr_t bytes, htj2k_error *error) {
    struct pass_task *passes = block.passes;
    if (piece->ht && !refines(block.task, piece))
        return true;
    if (!passes->passes)
        take_last_piece(block, piece);
    if (piece->size > (uint32_t)(UINT16_MAX - passes->size))
        passes->passes = LOST_BLOCK;
    if (!piece->size || passes->passes == LOST_BLOCK)
        return true;
    const struct piece_task added = {bytes + piece->offset, passes->first_piece,
                                     (uint16_t)piece->size, piece->first_pass};
    passes->first_piece = (uint32_t)script->pieces.count;
    passes->size += added.size;
    return ARRAY_APPEND(script->pieces, added, error);
}

/* The cleanup pass of an HT block that has more to do leaves its magnitudes as plain integers. */
static void follow_cleanup(struct block_in_picture block) {
    struct pass_task *passes = block.passes;
    if (!passes->size)
        passes->passes = block.steps->roi_shift ? 1 : 0;
    if (!passes->passes)
        return;
    passes->style = block.steps->block_style;
    passes->last_plane = (uint8_t)(block.task->bit_plane - plane_of_pass(passes->passes - 1));
    block.task->bit_plane = 0;
    block.task->reversible = true;
}

static void finish_task(struct scripted_picture *picture, struct block_in_picture block) {
    struct pass_task *passes = block.passes;
    passes->band = (uint8_t)block.band;
    passes->roi_shift = block.steps->roi_shift;
    passes->reversible = block.steps->reversible;
    if (passes->passes == LOST_BLOCK) {
        picture->report.lost_blocks++;
        passes->passes = block.task->size = 0;
    }
    if (block.task->size)
        follow_cleanup(block);
}

static void give_scratch(struct script *script, struct block_in_picture block) {
    const bool all_ht = (block.steps->block_style & (BLOCKS_HT | BLOCKS_MIXED)) == BLOCKS_HT;
    const uint32_t most_planes = all_ht ? 2 : max_i32(block.steps->bit_planes[block.band], 1);
    block.passes->scratch = (uint32_t)(script->pass_scratch_size / SCRATCH_UNIT);
    if (block.passes->passes)
        script->pass_scratch_size += pass_scratch_size(block.task, block.passes);
    script->empty_pass_scratch_size +=
        plane_place(pass_layout_of(block.task), most_planes) + PLAIN_WORDS_ROOM(0) + SCRATCH_UNIT;
}

bool script_read_passes(struct script *script, struct scripted_picture *picture,
                        const struct decode_plan *plan, uintptr_t bytes, htj2k_error *error) {
    const size_t first_new = script->passes.count;
    if (!ARRAY_RESIZE(script->passes, script->blocks.count, error) ||
        !ARRAY_RESERVE(script->pieces, script->pieces.count + plan->blocks.count, error))
        return false;
    for (size_t i = first_new; i < script->passes.count; i++)
        script->passes.at[i] = (struct pass_task){.first_piece = NO_PIECE};
    for (size_t i = script->reader.pieces.count; i-- > 0;) {
        const struct block_piece *piece = &script->reader.pieces.at[i];
        const uint32_t index = plan->block_by_number.at[piece->block];
        if (index != BLOCK_LEFT_OUT &&
            !take_piece(script, block_at(script, picture, plan, index), piece, bytes, error))
            return false;
    }
    for (size_t i = 0; i < plan->blocks.count; i++) {
        const struct block_in_picture block = block_at(script, picture, plan, i);
        finish_task(picture, block);
        if (script->style.on_gpu)
            give_scratch(script, block);
    }
    return true;
}
