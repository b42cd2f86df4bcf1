/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/encode/workspace.h"

#include "common/base/error.h"
#include "common/encode/plan.h"
#include "cuda/encode/dispatch.h"

#include <stdlib.h>

static void *allocate_work(void *memory, size_t size, htj2k_error *error) {
    return allocations_add(memory, size, error);
}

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
static bool upload_strips(struct cuda_encoder *encoder, const struct plan *plan, uint32_t level,
                          htj2k_error *error) {
    size_t starts[STRIP_HEIGHTS + 1] = {0};
    for (uint32_t i = 0; i < STRIP_HEIGHTS; i++)
        starts[i + 1] = starts[i] + encoder->launcher.strip_counts[level][i];
    struct strip *strips = allocate(starts[STRIP_HEIGHTS] * sizeof *strips, error);
    if (!strips)
        return false;
    for (uint32_t i = 0; i < STRIP_HEIGHTS; i++)
        plan_strips(plan, level, STRIP_WIDTH, MAX_STRIP_HEIGHT >> i, strips + starts[i]);
    const struct strip *copy =
        upload_table(encoder, strips, starts[STRIP_HEIGHTS] * sizeof *strips, error);
    free(strips);
    for (uint32_t i = 0; copy && i < STRIP_HEIGHTS; i++)
        encoder->strips[level][i] = copy + starts[i];
    return copy;
}

bool tables_open(struct cuda_encoder *encoder, const struct plan *plan, htj2k_error *error) {
    encoder->memory.gpu = encoder->gpu;
    for (uint32_t level = 0; level < plan_transform_levels(plan); level++) {
        if (!upload_strips(encoder, plan, level, error))
            return false;
    }
    encoder->plan = *plan;
#define UPLOAD(table, count)                                                                       \
    (encoder->plan.table = upload_table(encoder, plan->table, (count) * sizeof *plan->table, error))
    return UPLOAD(vlc, 1) && UPLOAD(classic_tables, 1) &&
           UPLOAD(transforms, plan->transform_count) && UPLOAD(blocks, plan->block_count) &&
           UPLOAD(grids, plan->grid_count) && UPLOAD(packets, plan->packet_count) &&
           UPLOAD(parts, plan->part_count);
}

void tables_close(struct cuda_encoder *encoder) {
    allocations_free(&encoder->memory);
}

bool workspace_make_room(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                         size_t count, htj2k_error *error) {
    const struct plan *plan = encoder->launcher.plan;
    const uint32_t frames = wave_frames(&encoder->launcher, count);
    const size_t mail = count * sizeof(struct mailbox);
    if (frames > workspace->work_frames || mail > workspace->mailboxes.size)
        dispatch_forget_graphs(encoder, workspace);
    if (frames > workspace->work_frames) {
        allocations_free(&workspace->memory);
        workspace->work_frames = 0;
        workspace->headers =
            allocations_add(&workspace->memory,
                            (size_t)frames * plan->block_count * sizeof *workspace->headers, error);
        workspace->symbols =
            workspace->headers
                ? allocations_add(&workspace->memory,
                                  (size_t)frames * plan->symbol_units * SYMBOL_UNIT, error)
                : NULL;
        if (!workspace->symbols || !plan_allocate_work(plan, frames, &workspace->work,
                                                       allocate_work, &workspace->memory, error))
            return false;
        workspace->work_frames = frames;
    }
    return buffer_grow(encoder->gpu, &workspace->mailboxes, mail, error);
}

bool workspace_open(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                    htj2k_error *error) {
    workspace->memory.gpu = encoder->gpu;
    workspace->mailboxes.pinned = workspace->upload.staged.pinned = true;
    return stream_open(&workspace->stream, encoder->gpu, error) &&
           workspace_make_room(encoder, workspace, 1, error);
}

void workspace_close(struct cuda_encoder *encoder, struct cuda_workspace *workspace) {
    struct gpu *gpu = encoder->gpu;
    dispatch_close(encoder, workspace);
    stream_close(&workspace->stream);
    buffer_free(gpu, &workspace->upload.device);
    buffer_free(gpu, &workspace->upload.staged);
    buffer_free(gpu, &workspace->code_streams);
    buffer_free(gpu, &workspace->mailboxes);
    free(workspace->upload.transfers);
    allocations_free(&workspace->memory);
}
