/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script_blocks.h"

#include "common/base/error.h"
#include "common/decode/math/block_scratch.h"
#include "common/decode/script_passes.h"

static void note_damage(struct scripted_picture *picture, const char *fault) {
    if (picture->failure.status == HTJ2K_OK)
        error_set(&picture->failure, HTJ2K_ERROR_DAMAGED, "the code-stream is damaged: %s", fault);
}

static bool read_packets(struct script *script, struct scripted_picture *picture,
                         const struct decode_plan *plan, htj2k_error *error) {
    struct packet_reader *reader = &script->reader;
    if (!packet_reader_start(reader, &plan->order, error))
        return false;
    picture->needed_size = script->headers.main.end - script->headers.data;
    const char *fault = NULL;
    for (uint32_t tile = 0; tile < plan->order.tiles.count; tile++) {
        const uint32_t end = plan->end_packets.at[tile];
        if (!packet_reader_read(reader, &script->headers, &plan->order, tile, end, error))
            return false;
        picture->report.lost_packets +=
            end - plan->order.tiles.at[tile].first_packet - (uint32_t)reader->places.count;
        fault = fault ? fault : reader->fault;
    }
    /* A fault among the tile-parts is the better explanation, if there is one. It is no loss by
     * itself, since it may lie beyond all packets that are needed. */
    if (fault)
        note_damage(picture, script->headers.fault ? script->headers.fault : fault);
    return true;
}

static void start_tasks(struct block_task *tasks, const struct decode_plan *plan,
                        const struct level_steps *steps) {
    for (size_t i = 0; i < plan->blocks.count; i++) {
        const struct planned_block block = plan->blocks.at[i];
        const struct level_steps *own = &steps[block.level];
        const bool wide = own->wide || block.band == BAND_LL;
        tasks[i] = (struct block_task){.samples = own->starts[block.band] +
                                                  (uint64_t)block.first *
                                                      (wide ? sizeof(coef) : sizeof(int16_t)),
                                       .pitch = plan->levels.at[block.level].pitch,
                                       .width = block.width,
                                       .height = block.height,
                                       .wide = wide,
                                       .reversible = own->reversible};
    }
}

/* Each set of three passes codes one bit-plane more. A later cleanup replaces an earlier. */
static void take_cleanup(struct scripted_picture *picture, struct block_task *task,
                         const struct block_piece *piece, int32_t bit_planes, uintptr_t bytes) {
    const int32_t missing = piece->zero_planes + piece->first_pass / PASSES_IN_SET;
    if (missing >= bit_planes || piece->size > UINT16_MAX) {
        picture->report.lost_blocks++;
        return;
    }
    task->bytes = bytes + piece->offset;
    task->size = (uint16_t)piece->size;
    task->most_exponent = (uint8_t)(missing + 2);
    task->bit_plane = bit_planes - 1 - missing;
}

/* Gives whether any block needs more than its cleanup pass. */
static bool take_cleanups(struct script *script, struct scripted_picture *picture,
                          const struct decode_plan *plan, uintptr_t bytes) {
    struct block_task *tasks = script->blocks.at + picture->first_block;
    const struct level_steps *steps = script->steps.at + picture->first_steps;
    bool needs_more = false;
    for (size_t i = 0; i < script->reader.pieces.count; i++) {
        const struct block_piece *piece = &script->reader.pieces.at[i];
        const uint32_t index = plan->block_by_number.at[piece->block];
        if (index == BLOCK_LEFT_OUT)
            continue;
        const struct planned_block block = plan->blocks.at[index];
        const bool is_cleanup = piece->ht && piece->first_pass % PASSES_IN_SET == CLEANUP_PASS;
        needs_more |= !is_cleanup || steps[block.level].roi_shift;
        if (is_cleanup && piece->size)
            take_cleanup(picture, &tasks[index], piece, steps[block.level].bit_planes[block.band],
                         bytes);
        if (piece->offset + piece->size > picture->needed_size)
            picture->needed_size = piece->offset + piece->size;
    }
    return needs_more;
}

static bool give_scratch(struct script *script, const struct scripted_picture *picture,
                         htj2k_error *error) {
    for (size_t i = picture->first_block; i < script->blocks.count; i++) {
        struct block_task *task = &script->blocks.at[i];
        task->scratch = (uint32_t)(script->scratch_size / SCRATCH_UNIT);
        script->scratch_size += task->size ? scratch_size(task) : 0;
        script->empty_scratch_size += quads_size(task) + MOST_SCRATCH_PADDING;
    }
    if ((script->scratch_size | script->pass_scratch_size) / SCRATCH_UNIT > UINT32_MAX)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "the job's blocks need more than 64 GiB: submit fewer pictures");
    return true;
}

bool script_read_blocks(struct script *script, struct scripted_picture *picture,
                        const struct decode_plan *plan, uintptr_t bytes, htj2k_error *error) {
    picture->first_block = script->blocks.count;
    if (!read_packets(script, picture, plan, error))
        return false;
    if (!plan->blocks.count)
        return true;
    if (!ARRAY_RESIZE(script->blocks, picture->first_block + plan->blocks.count, error))
        return false;
    start_tasks(script->blocks.at + picture->first_block, plan,
                script->steps.at + picture->first_steps);
    if (take_cleanups(script, picture, plan, bytes) &&
        !script_read_passes(script, picture, plan, bytes, error))
        return false;
    return !script->style.on_gpu || give_scratch(script, picture, error);
}
