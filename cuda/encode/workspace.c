/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/encode/workspace.h"

#include "common/base/error.h"
#include "common/encode/plan.h"
#include "cuda/runtime/launch.h"

#include <stdlib.h>

/* ---- The plan's tables ---- */

/* The first workspace's stream carries the copy; the legacy stream would wait for other users'
 * work. */
static void *upload_table(struct cuda_encoder *encoder, const void *table, size_t size,
                          htj2k_error *error) {
    void *copy = allocations_add(&encoder->memory, size, error);
    if (!copy || !size)
        return copy;
    return stream_copy(&encoder->workspaces[0].stream, true, copy, table, size, error) ? copy
                                                                                       : NULL;
}

/* All of a level's lists go in one table. */
static bool upload_strips(struct cuda_encoder *encoder, const struct plan *plan,
                          uint32_t level_index, htj2k_error *error) {
    size_t starts[STRIP_HEIGHTS + 1] = {0};
    for (uint32_t i = 0; i < STRIP_HEIGHTS; i++)
        starts[i + 1] = starts[i] + encoder->launcher.strip_counts[level_index][i];
    struct strip *strips = allocate(starts[STRIP_HEIGHTS] * sizeof *strips, error);
    if (!strips)
        return false;
    for (uint32_t i = 0; i < STRIP_HEIGHTS; i++)
        plan_strips(plan, level_index, STRIP_WIDTH, MAX_STRIP_HEIGHT >> i, strips + starts[i]);
    const struct strip *copy =
        upload_table(encoder, strips, starts[STRIP_HEIGHTS] * sizeof *strips, error);
    free(strips);
    for (uint32_t i = 0; copy && i < STRIP_HEIGHTS; i++)
        encoder->strips[level_index][i] = copy + starts[i];
    return copy;
}

static bool upload_tables(struct cuda_encoder *encoder, const struct plan *plan,
                          htj2k_error *error) {
    for (uint32_t level_index = 0; level_index < plan_transform_levels(plan); level_index++) {
        if (!upload_strips(encoder, plan, level_index, error))
            return false;
    }
    encoder->plan = *plan;
#define UPLOAD(table, count)                                                                       \
    (encoder->plan.table = upload_table(encoder, plan->table, (count) * sizeof *plan->table, error))
    return UPLOAD(vlc, 1) && UPLOAD(classic_tables, 1) &&
           UPLOAD(transforms, plan->transform_count) && UPLOAD(blocks, plan->block_count) &&
           UPLOAD(block_grids, plan->block_grid_count) && UPLOAD(packets, plan->packet_count) &&
           UPLOAD(parts, plan->part_count) &&
           UPLOAD(sites, plan->sites ? PROBES * SITES_OF_PROBE : 0);
}

/* ---- Working memory ---- */

/* Graphs hold the addresses of the workspace's memory, so they go before that moves. */
static void forget_graphs(struct gpu *gpu, struct cuda_workspace *workspace) {
    graph_free(gpu, &workspace->graphs[0]);
    graph_free(gpu, &workspace->graphs[1]);
    graph_free(gpu, &workspace->late_graph);
}

static void *add_allocation(void *memory, size_t size, htj2k_error *error) {
    return allocations_add(memory, size, error);
}

static bool allocate_work(struct cuda_workspace *workspace, const struct plan *plan, size_t frames,
                          htj2k_error *error) {
    struct allocations *memory = &workspace->memory;
    allocations_free(memory);
    workspace->work_frames = 0;
    if (!gpu_answers(memory->gpu, error))
        return false;
    workspace->headers =
        allocations_add(memory, frames * plan->block_count * sizeof *workspace->headers, error);
    if (!workspace->headers)
        return false;
    workspace->symbols =
        allocations_add(memory, frames * (1 + (size_t)plan->symbol_units) * SYMBOL_UNIT, error);
    if (!workspace->symbols ||
        !plan_allocate_work(plan, frames, &workspace->work, add_allocation, memory, error))
        return false;
    workspace->work_frames = (uint32_t)frames;
    return true;
}

bool workspace_make_room(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                         size_t count, htj2k_error *error) {
    const uint32_t frames = wave_frames(&encoder->launcher, count);
    const size_t mail = count * sizeof(struct mailbox);
    if (frames > workspace->work_frames || mail > workspace->mailboxes.size)
        forget_graphs(encoder->gpu, workspace);
    if (frames > workspace->work_frames &&
        !allocate_work(workspace, encoder->launcher.plan, frames, error))
        return false;
    return buffer_grow(encoder->gpu, &workspace->mailboxes, mail, error);
}

/* ---- Life ---- */

/* cp.async needs rows that all start alike within a CHUNK, and strip_reader.cuh needs little-endian
 * samples that do not cross a 32-bit word. */
static struct row_alignment alignment_for(const struct plan *plan) {
    const struct component first = plan->component[0];
    if (first.depth <= 8 || plan->packing == PACKING_BIG)
        return (struct row_alignment){CHUNK, 1};
    return (struct row_alignment){CHUNK, first.step == 16 ? 2 : 4};
}

bool workspaces_open(struct cuda_encoder *encoder, const struct plan *plan, htj2k_error *error) {
    encoder->memory.gpu = encoder->gpu;
    for (uint32_t i = 0; i < encoder->workspace_count; i++) {
        struct cuda_workspace *workspace = &encoder->workspaces[i];
        workspace->memory.gpu = encoder->gpu;
        workspace->mailboxes.pinned = true;
        if (!stream_open(&workspace->stream, encoder->gpu, error) ||
            !transfers_open(&workspace->transfers, &workspace->stream, &encoder->stager,
                            alignment_for(plan), error) ||
            !workspace_make_room(encoder, workspace, 1, error))
            return false;
    }
    return upload_tables(encoder, plan, error);
}

/* The streams go first, since each freeing looks at every stream that is left. */
void workspaces_close(struct cuda_encoder *encoder) {
    struct gpu *gpu = encoder->gpu;
    for (uint32_t i = 0; i < encoder->workspace_count; i++)
        stream_close(&encoder->workspaces[i].stream);
    for (uint32_t i = 0; i < encoder->workspace_count; i++) {
        struct cuda_workspace *workspace = &encoder->workspaces[i];
        transfers_close(&workspace->transfers);
        buffer_free(gpu, &workspace->code_streams);
        buffer_free(gpu, &workspace->mailboxes);
        allocations_free(&workspace->memory);
        forget_graphs(gpu, workspace);
        time_marks_free(&workspace->marks, gpu);
    }
    allocations_free(&encoder->memory);
}
