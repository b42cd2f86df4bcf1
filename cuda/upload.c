#include "upload.h"

#include "error.h"
#include "kernel_args.h"

#define PITCH_ALIGNMENT 128

enum route {
    ROUTE_IN_PLACE, /* the kernels read the caller's memory */
    ROUTE_COPY,     /* the GPU copies it: pinned, foreign or misaligned memory, and arrays */
    ROUTE_STAGE,    /* threads copy it to pinned memory first */
};

/* One plane's way into the lane's buffers. */
struct transfer {
    enum route route;
    struct plane from; /* for an array, only its rows */
    uint32_t bytes, pitch;
    size_t offset;
    uint8_t *staged;
    uint32_t shares; /* of staging that have not been handed to the pool */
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
    transfer->from = input_in_place(plane);
    enum residence residence;
    if (!gpu_locate(gpu, transfer->from.data, &residence, error))
        return false;
    if (residence == IN_PAGEABLE_MEMORY && input->memory == HTJ2K_MEMORY_CUDA)
        return FAIL(error, HTJ2K_ERROR_INVALID, "plane %u is given as CUDA memory, but is not", p);
    if (residence == IN_PAGEABLE_MEMORY || (residence == IN_PINNED_MEMORY && plane->stride < 0))
        transfer->route = ROUTE_STAGE;
    if (residence == IN_OWN_CONTEXT && readable_in_place(plan, transfer->from))
        transfer->route = ROUTE_IN_PLACE;
    return true;
}

static uint32_t rows_per_share(const struct transfer *transfer) {
    return STAGING_SHARE / transfer->pitch + 1;
}

static uint32_t take_shares(void *context) {
    struct transfer *transfer = context;
    const uint32_t shares = transfer->shares;
    transfer->shares = 0;
    return shares;
}

static void stage_rows(void *context, uint32_t share) {
    const struct transfer *transfer = context;
    const uint32_t first = share * rows_per_share(transfer);
    for (uint32_t y = first; y < min_u32(first + rows_per_share(transfer), transfer->from.rows);
         y++)
        memcpy(transfer->staged + (size_t)y * transfer->pitch, plane_row(transfer->from, y),
               transfer->bytes);
}

static bool stage(struct gpu *gpu, struct pool **pool, struct transfer *transfer,
                  htj2k_error *error) {
    transfer->shares = (transfer->from.rows - 1) / rows_per_share(transfer) + 1;
    if (transfer->shares == 1) {
        stage_rows(transfer, 0);
        return true;
    }
    if (!*pool) {
        const uint32_t threads = pool_thread_count(gpu->threads);
        *pool = pool_open(gpu->threads ? threads : min_u32(threads, MAX_STAGING_THREADS), error);
    }
    if (!*pool)
        return false;
    struct task task = {.run = stage_rows, .next_phase = take_shares, .context = transfer};
    pool_start(*pool, &task);
    pool_wait(*pool, &task);
    return true;
}

static bool copy_rows(const struct gpu *gpu, const struct input *input, uint32_t p,
                      const struct transfer *transfer, const uint8_t *to, CUstream stream,
                      htj2k_error *error) {
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = device_address(transfer->from.data),
                          .srcPitch = transfer->from.stride,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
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
    return CU(&gpu->cu, error, cuMemcpy2DAsync, &copy, stream);
}

static bool make_room(struct gpu *gpu, struct upload *upload, size_t size, bool stages,
                      htj2k_error *error) {
    if (size > upload->device_size) {
        if (upload->device)
            gpu->cu.cuMemFree(device_address(upload->device));
        upload->device = gpu_alloc(gpu, size, error);
        upload->device_size = upload->device ? size : 0;
    }
    if (stages && size > upload->pinned_size) {
        gpu_free_host(gpu, upload->pinned);
        upload->pinned = gpu_alloc_host(gpu, size, error);
        upload->pinned_size = upload->pinned ? size : 0;
    }
    return size <= upload->device_size && (!stages || size <= upload->pinned_size);
}

bool upload_frame(struct gpu *gpu, struct pool **pool, struct upload *upload,
                  const struct plan *plan, const struct input *input, CUstream stream,
                  struct plane *planes, htj2k_error *error) {
    struct transfer transfers[HTJ2K_MAX_PLANES];
    size_t size = 0;
    bool stages = false;
    for (uint32_t p = 0; p < input->plane_count; p++) {
        if (!choose_route(gpu, plan, input, p, &transfers[p], error))
            return false;
        transfers[p].offset = size;
        size += transfer_size(&transfers[p]);
        stages |= transfers[p].route == ROUTE_STAGE;
    }
    if (!make_room(gpu, upload, size, stages, error))
        return false;

    for (uint32_t p = 0; p < input->plane_count; p++) {
        struct transfer *transfer = &transfers[p];
        planes[p] = transfer->from;
        if (transfer->route == ROUTE_IN_PLACE)
            continue;
        uint8_t *to = upload->device + transfer->offset;
        const uint32_t row_step =
            input->memory == HTJ2K_MEMORY_CUDA_ARRAY ? input->planes[p].row_step : 1;
        planes[p] =
            (struct plane){to, (int32_t)(transfer->pitch * row_step), input->planes[p].rows};
        if (transfer->route == ROUTE_STAGE) {
            transfer->staged = upload->pinned + transfer->offset;
            if (!stage(gpu, pool, transfer, error) ||
                !CU(&gpu->cu, error, cuMemcpyHtoDAsync, device_address(to), transfer->staged,
                    transfer_size(transfer), stream))
                return false;
        } else if (!copy_rows(gpu, input, p, transfer, to, stream, error)) {
            return false;
        }
    }
    return true;
}

void upload_free(struct gpu *gpu, struct upload *upload) {
    if (upload->device)
        gpu->cu.cuMemFree(device_address(upload->device));
    gpu_free_host(gpu, upload->pinned);
}
