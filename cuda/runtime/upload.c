/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/upload.h"

#include "common/base/error.h"

#include <stdlib.h>

#define PITCH_ALIGNMENT 128

enum route {
    ROUTE_IN_PLACE, /* the kernels read the caller's memory */
    ROUTE_COPY,     /* the GPU copies it: pinned, foreign or misaligned memory, and arrays */
    ROUTE_STAGE,    /* threads copy it to pinned memory first */
};

/* One plane's way into the workspace's buffers. */
struct transfer {
    enum route route;
    bool from_host;
    struct plane from; /* for an array, only its rows */
    uint32_t bytes, pitch;
    size_t offset;
    uint32_t first_share; /* of the staging */
};

static size_t transfer_size(const struct transfer *transfer) {
    return transfer->route == ROUTE_IN_PLACE ? 0 : (size_t)transfer->pitch * transfer->from.rows;
}

/* cp.async needs rows that all start alike within a CHUNK, and strip_reader.cuh needs little-endian
 * samples that do not cross a 32-bit word. */
static bool readable_in_place(const struct plan *plan, struct plane plane) {
    const struct component c = plan->component[0];
    const uint32_t alignment = c.depth <= 8 || plan->packing == PACKING_BIG ? 1
                               : c.step == 16                               ? 2
                                                                            : 4;
    return plane.stride % CHUNK == 0 && (uintptr_t)plane.data % alignment == 0;
}

static bool choose_route(const struct gpu *gpu, const struct plan *plan, const struct input *input,
                         uint32_t p, struct transfer *transfer, htj2k_error *error) {
    const struct input_plane *plane = &input->planes[p];
    *transfer = (struct transfer){.route = ROUTE_COPY,
                                  .bytes = plane->bytes,
                                  .pitch = round_up(plane->bytes, PITCH_ALIGNMENT)};
    if (input->memory == HTJ2K_MEMORY_CUDA_ARRAY) {
        /* A copy from an array cannot skip rows, so a field brings the other along. */
        transfer->from.rows = (plane->rows - 1) * plane->row_step + 1;
        return true;
    }
    if (!plane->base) {
        transfer->from.rows = plane->rows;
        transfer->route = input->memory == HTJ2K_MEMORY_HOST ? ROUTE_STAGE : ROUTE_COPY;
        return true;
    }
    transfer->from = input_in_place(plane);
    enum residence residence;
    if (!gpu_locate(gpu, transfer->from.data, &residence, error))
        return false;
    if (residence == IN_PAGEABLE_MEMORY && input->memory == HTJ2K_MEMORY_CUDA)
        return FAIL(error, HTJ2K_ERROR_INVALID, "plane %u is given as CUDA memory, but is not", p);
    if (residence == IN_PAGEABLE_MEMORY || (residence == IN_PINNED_MEMORY && plane->stride < 0))
        transfer->route = ROUTE_STAGE;
    transfer->from_host = residence == IN_PAGEABLE_MEMORY || residence == IN_PINNED_MEMORY;
    if (residence == IN_OWN_CONTEXT && readable_in_place(plan, transfer->from))
        transfer->route = ROUTE_IN_PLACE;
    return true;
}

bool check_input(const struct stager *stager, const struct input *input, htj2k_error *error) {
    struct transfer transfer;
    for (uint32_t p = 0; p < input->plane_count; p++) {
        if (!choose_route(stager->gpu, stager->plan, input, p, &transfer, error))
            return false;
    }
    return true;
}

static uint32_t rows_per_share(const struct transfer *transfer) {
    return STAGING_SHARE / transfer->pitch + 1;
}

/* All of a run's staging, as one task: waking the threads takes as long as copying a plane. */
struct staging {
    const struct transfer *transfers;
    size_t count;
    uint8_t *to;
};

static void stage_rows(void *context, uint32_t share) {
    const struct staging *staging = context;
    const struct transfer *transfer = staging->transfers; /* the last that starts by this share */
    for (size_t count = staging->count; count > 1; count -= count / 2)
        transfer += transfer[count / 2].first_share <= share ? count / 2 : 0;
    const uint32_t first = (share - transfer->first_share) * rows_per_share(transfer);
    for (uint32_t y = first; y < min_u32(first + rows_per_share(transfer), transfer->from.rows);
         y++)
        memcpy(staging->to + transfer->offset + (size_t)y * transfer->pitch,
               plane_row(transfer->from, y), transfer->bytes);
}

void stager_init(struct stager *stager, struct gpu *gpu, const struct plan *plan,
                 struct statistics *statistics) {
    *stager = (struct stager){.gpu = gpu, .plan = plan, .statistics = statistics};
    const uint32_t threads = pool_thread_count(gpu->threads);
    lazy_pool_init(&stager->pool, gpu->threads ? threads : min_u32(threads, MAX_STAGING_THREADS));
}

static bool stage(struct stager *stager, const struct upload *upload, size_t count, size_t size,
                  htj2k_error *error) {
    struct staging staging = {upload->transfers, count, upload->staged.data};
    uint32_t shares = 0;
    for (struct transfer *transfer = upload->transfers; transfer < upload->transfers + count;
         transfer++) {
        transfer->first_share = shares;
        if (transfer->route == ROUTE_STAGE)
            shares += (transfer->from.rows - 1) / rows_per_share(transfer) + 1;
    }
    if (size <= STAGING_SHARE) {
        for (uint32_t share = 0; share < shares; share++)
            stage_rows(&staging, share);
        return true;
    }
    struct pool *pool = lazy_pool_get(&stager->pool, error);
    if (!pool)
        return false;
    struct task task = {.run = stage_rows, .context = &staging, .items = shares};
    pool_start(pool, &task);
    pool_wait(pool, &task);
    return true;
}

static bool copy_rows(const struct gpu *gpu, const struct input *input, uint32_t p,
                      const struct transfer *transfer, const uint8_t *to, struct gpu_stream *stream,
                      htj2k_error *error) {
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = device_address(transfer->from.data),
                          .srcPitch = transfer->from.stride,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = device_address(to),
                          .dstPitch = transfer->pitch,
                          .WidthInBytes = transfer->bytes,
                          .Height = transfer->from.rows};
    if (input->memory == HTJ2K_MEMORY_CUDA_ARRAY) {
        copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.srcArray = (CUarray)input->planes[p].base;
        copy.srcXInBytes = input->planes[p].x;
        copy.srcY = input->planes[p].y;
    }
    return CU(&gpu->cu, error, cuMemcpy2DAsync, &copy, stream->handle);
}

/* A copy from an array has every row, so a field's are further apart in it. */
static ptrdiff_t stride_of_copy(const struct input *input, uint32_t p,
                                const struct transfer *transfer) {
    return (ptrdiff_t)transfer->pitch *
           (input->memory == HTJ2K_MEMORY_CUDA_ARRAY ? input->planes[p].row_step : 1);
}

/* Gives each plane its route and its place in the workspace's buffers, makes room for them all, and
 * stages those that need it. */
static bool prepare_transfers(struct stager *stager, struct upload *upload, const struct run *run,
                              struct gpu_stream *stream, htj2k_error *error) {
    if (run->count > upload->transfer_room) {
        free(upload->transfers);
        upload->transfers = allocate(run->count * sizeof(struct transfer[HTJ2K_MAX_PLANES]), error);
        upload->transfer_room = upload->transfers ? run->count : 0;
    }
    struct transfer *transfer = upload->transfers;
    size_t size = 0, staged = 0;
    for (size_t i = 0; transfer && i < run->count; i++) {
        const struct input *input = &run->pictures[i].input;
        for (uint32_t p = 0; p < input->plane_count; p++, transfer++) {
            if (!choose_route(stager->gpu, stager->plan, input, p, transfer, error))
                return run->count > 1 && error_prefix(error, "frame", i);
            transfer->offset = size;
            size += transfer_size(transfer);
            staged = transfer->route == ROUTE_STAGE ? size : staged;
        }
    }
    if (!transfer || !buffer_grow(stager->gpu, &upload->device, size, error) ||
        !buffer_grow(stager->gpu, &upload->staged, staged, error))
        return false;
    /* The host reads what it stages, so it must wait for the producers as the stream does. */
    return !staged || (stream_finish(stream, error) &&
                       stage(stager, upload, transfer - upload->transfers, staged, error));
}

static bool upload_plane(const struct stager *stager, const struct upload *upload,
                         const struct input *input, uint32_t p, const struct transfer *transfer,
                         struct gpu_stream *stream, struct plane *plane, htj2k_error *error) {
    *plane = transfer->from;
    if (transfer->route == ROUTE_IN_PLACE)
        return true;
    uint8_t *to = (uint8_t *)upload->device.data + transfer->offset;
    *plane = (struct plane){to, (int32_t)stride_of_copy(input, p, transfer), input->planes[p].rows};
    if (transfer->route == ROUTE_COPY) {
        statistics_add(stager->statistics, STATISTIC_BYTES_TO_GPU,
                       transfer->from_host ? (uint64_t)transfer->bytes * transfer->from.rows : 0);
        return copy_rows(stager->gpu, input, p, transfer, to, stream, error);
    }
    statistics_add(stager->statistics, STATISTIC_BYTES_TO_GPU, transfer_size(transfer));
    return CU(&stager->gpu->cu, error, cuMemcpyHtoDAsync, device_address(to),
              (const uint8_t *)upload->staged.data + transfer->offset, transfer_size(transfer),
              stream->handle);
}

bool upload_frames(struct stager *stager, struct upload *upload, const struct run *run,
                   struct gpu_stream *stream, struct mailbox *mailboxes, htj2k_error *error) {
    if (!prepare_transfers(stager, upload, run, stream, error))
        return false;
    struct transfer *transfer = upload->transfers;
    for (size_t i = 0; i < run->count; i++) {
        const struct input *input = &run->pictures[i].input;
        for (uint32_t p = 0; p < input->plane_count; p++) {
            if (!upload_plane(stager, upload, input, p, transfer++, stream,
                              &mailboxes[i].params.planes[p], error))
                return false;
        }
    }
    return true;
}

bool upload_reserve(struct stager *stager, struct upload *upload, const struct input *input,
                    htj2k_error *error) {
    size_t size = 0, staged = 0;
    for (uint32_t p = 0; p < input->plane_count; p++) {
        struct transfer transfer;
        if (!choose_route(stager->gpu, stager->plan, input, p, &transfer, error))
            return false;
        size += transfer_size(&transfer);
        staged = transfer.route == ROUTE_STAGE ? size : staged;
    }
    return buffer_reserve(stager->gpu, &upload->device, size, error) &&
           buffer_reserve(stager->gpu, &upload->staged, staged, error) &&
           (staged <= STAGING_SHARE || lazy_pool_get(&stager->pool, error));
}

bool download_frame(const struct stager *stager, struct upload *upload, struct input *input,
                    struct gpu_stream *stream, htj2k_error *error) {
    if (input->memory == HTJ2K_MEMORY_HOST)
        return true;
    struct transfer transfers[HTJ2K_MAX_PLANES];
    size_t size = 0;
    for (uint32_t p = 0; p < input->plane_count; p++) {
        if (!choose_route(stager->gpu, stager->plan, input, p, &transfers[p], error))
            return false;
        transfers[p].route = ROUTE_COPY;
        transfers[p].offset = size;
        size += transfer_size(&transfers[p]);
    }
    if (!buffer_grow(stager->gpu, &upload->staged, size, error))
        return false;
    for (uint32_t p = 0; p < input->plane_count; p++) {
        const struct transfer *transfer = &transfers[p];
        uint8_t *to = (uint8_t *)upload->staged.data + transfer->offset;
        if (!copy_rows(stager->gpu, input, p, transfer, to, stream, error))
            return false;
        statistics_add(stager->statistics, STATISTIC_BYTES_FROM_GPU,
                       (uint64_t)transfer->bytes * transfer->from.rows);
        input->planes[p] = (struct input_plane){to,
                                                stride_of_copy(input, p, transfer),
                                                0,
                                                0,
                                                1,
                                                transfer->bytes,
                                                input->planes[p].rows};
    }
    input->memory = HTJ2K_MEMORY_HOST;
    return true;
}
