#include "lane.h"

#include "dispatch.h"
#include "error.h"
#include "plan.h"

#include <stdlib.h>

static void *allocations_add(void *context, size_t size, htj2k_error *error) {
    struct allocations *memory = context;
    void *item = gpu_alloc(memory->gpu, size ? size : 1, error);
    if (item)
        memory->items[memory->count++] = item;
    return item;
}

static void allocations_free(struct allocations *memory) {
    while (memory->count)
        memory->gpu->cu.cuMemFree(device_address(memory->items[--memory->count]));
}

/* The first lane's stream carries the copy; the legacy stream would wait for other users' work. */
static void *upload_table(struct cuda_encoder *encoder, const void *table, size_t size,
                          htj2k_error *error) {
    const struct driver *cu = &encoder->gpu->cu;
    CUstream stream = encoder->lanes[0].stream;
    void *copy = allocations_add(&encoder->memory, size, error);
    if (!copy || !size)
        return copy;
    return CU(cu, error, cuMemcpyHtoDAsync, device_address(copy), table, size, stream) &&
                   CU(cu, error, cuStreamSynchronize, stream)
               ? copy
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
    for (uint32_t level = 0; level < plan_passes(plan); level++) {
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

bool lane_make_room(struct cuda_encoder *encoder, struct cuda_lane *lane, size_t count,
                    htj2k_error *error) {
    const struct plan *plan = encoder->launcher.plan;
    const uint32_t frames = wave_frames(&encoder->launcher, count);
    const size_t mail = count * sizeof(struct mailbox);
    if (frames > lane->work_frames || mail > lane->mailboxes.size)
        dispatch_forget_graphs(encoder, lane);
    if (frames > lane->work_frames) {
        allocations_free(&lane->memory);
        lane->work_frames = 0;
        lane->headers = allocations_add(
            &lane->memory, (size_t)frames * plan->block_count * sizeof *lane->headers, error);
        lane->symbols =
            lane->headers
                ? allocations_add(&lane->memory, (size_t)frames * plan->symbol_units * SYMBOL_UNIT,
                                  error)
                : NULL;
        if (!lane->symbols ||
            !plan_allocate_work(plan, frames, &lane->work, allocations_add, &lane->memory, error))
            return false;
        lane->work_frames = frames;
    }
    return buffer_reserve(encoder->gpu, &lane->mailboxes, mail, error);
}

bool lane_open(struct cuda_encoder *encoder, struct cuda_lane *lane, htj2k_error *error) {
    const struct driver *cu = &encoder->gpu->cu;
    lane->memory.gpu = encoder->gpu;
    lane->mailboxes.pinned = lane->upload.staged.pinned = true;
    return CU(cu, error, cuStreamCreate, &lane->stream, CU_STREAM_NON_BLOCKING) &&
           CU(cu, error, cuEventCreate, &lane->input_ready, CU_EVENT_DISABLE_TIMING) &&
           CU(cu, error, cuEventCreate, &lane->done,
              CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC) &&
           lane_make_room(encoder, lane, 1, error);
}

void lane_close(struct cuda_encoder *encoder, struct cuda_lane *lane) {
    struct gpu *gpu = encoder->gpu;
    dispatch_close(encoder, lane);
    if (lane->done)
        gpu->cu.cuEventDestroy(lane->done);
    if (lane->input_ready)
        gpu->cu.cuEventDestroy(lane->input_ready);
    if (lane->stream)
        gpu->cu.cuStreamDestroy(lane->stream);
    buffer_free(gpu, &lane->upload.device);
    buffer_free(gpu, &lane->upload.staged);
    buffer_free(gpu, &lane->code_streams);
    buffer_free(gpu, &lane->mailboxes);
    free(lane->upload.transfers);
    allocations_free(&lane->memory);
}
