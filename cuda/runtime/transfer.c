/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/transfer.h"

#include "common/base/error.h"

#include <assert.h>
#include <stdlib.h>

#define PITCH_ALIGNMENT 128

enum method {
    METHOD_IN_PLACE, /* The kernels use the caller's memory. */
    METHOD_COPY,     /* The GPU copies pinned, foreign or misaligned memory, and arrays. */
    METHOD_STAGE,    /* It goes through our pinned memory, where threads copy it. */
};

/* One plane's way between the caller and the workspace's buffers. */
struct transfer {
    struct caller_plane plane;
    enum method method;
    bool in_array, on_host;
    uint32_t pitch; /* Rows are so far apart in the buffers. */
    size_t offset;  /* It has the same place in both buffers. */
};

/* ---- Choosing each plane's way ---- */

/* A copy from an array cannot skip rows, so a field brings the other along. */
static uint32_t row_step_in_buffer(const struct transfer *transfer) {
    return transfer->in_array ? transfer->plane.row_step : 1;
}

static uint32_t rows_in_buffer(const struct transfer *transfer) {
    return (transfer->plane.rows - 1) * row_step_in_buffer(transfer) + 1;
}

static size_t size_in_buffer(const struct transfer *transfer) {
    return (size_t)transfer->pitch * rows_in_buffer(transfer);
}

static struct plane_rows rows_in(const struct buffer *buffer, const struct transfer *transfer) {
    return (struct plane_rows){(uint8_t *)buffer->data + transfer->offset,
                               (int32_t)(transfer->pitch * row_step_in_buffer(transfer)),
                               transfer->plane.rows};
}

static bool is_aligned(struct plane_rows rows, struct row_alignment alignment) {
    return rows.stride % alignment.stride == 0 && (uintptr_t)rows.first % alignment.address == 0;
}

static bool choose_method(const struct transfers *transfers, const struct caller_planes *planes,
                          uint32_t p, struct transfer *transfer, htj2k_error *error) {
    const struct caller_plane *plane = &planes->planes[p];
    *transfer = (struct transfer){.plane = *plane,
                                  .method = METHOD_COPY,
                                  .in_array = planes->memory == HTJ2K_MEMORY_CUDA_ARRAY,
                                  .pitch = round_up(plane->bytes, PITCH_ALIGNMENT)};
    if (!plane->base && planes->memory == HTJ2K_MEMORY_HOST)
        transfer->method = METHOD_STAGE;
    if (!plane->base || transfer->in_array)
        return true;

    const struct plane_rows rows = caller_plane_rows(plane);
    enum residence residence;
    if (!gpu_locate(transfers->stream->gpu, rows.first, &residence, error))
        return false;
    if (residence == IN_PAGEABLE_MEMORY && planes->memory == HTJ2K_MEMORY_CUDA)
        return FAIL(error, HTJ2K_ERROR_INVALID, "plane %u is given as CUDA memory, but is not", p);
    transfer->on_host = residence == IN_PAGEABLE_MEMORY || residence == IN_PINNED_MEMORY;
    if (residence == IN_PAGEABLE_MEMORY || (transfer->on_host && rows.stride < 0))
        transfer->method = METHOD_STAGE;
    else if (residence == IN_OWN_CONTEXT && is_aligned(rows, transfers->alignment))
        transfer->method = METHOD_IN_PLACE;
    return true;
}

/* Gives a picture's planes their methods, and their places after those of the planes before. */
static bool add_planes(struct transfers *transfers, const struct caller_planes *planes,
                       bool for_fetch, htj2k_error *error) {
    assert(transfers->count + planes->plane_count <= transfers->room);
    for (uint32_t p = 0; p < planes->plane_count; p++) {
        struct transfer *transfer = &transfers->list[transfers->count++];
        if (!choose_method(transfers, planes, p, transfer, error))
            return false;
        if (transfer->method == METHOD_IN_PLACE && !for_fetch)
            continue;
        transfer->offset = for_fetch ? transfers->staged_size : transfers->device_size;
        const size_t end = transfer->offset + size_in_buffer(transfer);
        if (!for_fetch)
            transfers->device_size = end;
        if (for_fetch || transfer->method == METHOD_STAGE)
            transfers->staged_size = end;

        if (transfer->method == METHOD_STAGE && !for_fetch)
            transfers->host_bytes += size_in_buffer(transfer);
        else if (transfer->on_host || for_fetch)
            transfers->host_bytes += (uint64_t)transfer->plane.bytes * rows_in_buffer(transfer);
    }
    return true;
}

/* ---- Life and memory ---- */

bool transfers_open(struct transfers *transfers, struct gpu_stream *stream, struct stager *stager,
                    struct row_alignment alignment, htj2k_error *error) {
    assert(PITCH_ALIGNMENT % alignment.stride == 0 && PITCH_ALIGNMENT % alignment.address == 0);
    *transfers = (struct transfers){
        .stream = stream, .stager = stager, .alignment = alignment, .staged.pinned = true};
    return transfers_begin(transfers, 1, error);
}

void transfers_close(struct transfers *transfers) {
    if (!transfers->stream)
        return;
    buffer_free(transfers->stream->gpu, &transfers->device);
    buffer_free(transfers->stream->gpu, &transfers->staged);
    free(transfers->list);
    free(transfers->copies);
}

bool transfers_check(const struct transfers *transfers, const struct caller_planes *planes,
                     htj2k_error *error) {
    struct transfer transfer;
    for (uint32_t p = 0; p < planes->plane_count; p++) {
        if (!choose_method(transfers, planes, p, &transfer, error))
            return false;
    }
    return true;
}

bool transfers_reserve(struct transfers *transfers, const struct caller_planes *planes,
                       bool for_fetch, htj2k_error *error) {
    struct gpu *gpu = transfers->stream->gpu;
    struct transfer list[HTJ2K_MAX_PLANES];
    struct transfers trial = {.stream = transfers->stream,
                              .alignment = transfers->alignment,
                              .list = list,
                              .room = HTJ2K_MAX_PLANES};
    return add_planes(&trial, planes, for_fetch, error) &&
           buffer_reserve(gpu, &transfers->device, trial.device_size, error) &&
           buffer_reserve(gpu, &transfers->staged, trial.staged_size, error) &&
           (for_fetch || stager_reserve(transfers->stager, trial.staged_size, error));
}

bool transfers_begin(struct transfers *transfers, size_t pictures, htj2k_error *error) {
    const size_t planes = pictures * HTJ2K_MAX_PLANES;
    transfers->count = transfers->device_size = transfers->staged_size = 0;
    transfers->host_bytes = 0;
    if (planes <= transfers->room)
        return true;
    free(transfers->list);
    free(transfers->copies);
    transfers->list = allocate(planes * sizeof *transfers->list, error);
    transfers->copies = allocate(planes * sizeof *transfers->copies, error);
    transfers->room = transfers->list && transfers->copies ? planes : 0;
    return transfers->room;
}

bool transfers_add(struct transfers *transfers, const struct caller_planes *planes,
                   htj2k_error *error) {
    return add_planes(transfers, planes, false, error);
}

bool transfers_make_room(struct transfers *transfers, htj2k_error *error) {
    struct gpu *gpu = transfers->stream->gpu;
    return buffer_grow(gpu, &transfers->device, transfers->device_size, error) &&
           buffer_grow(gpu, &transfers->staged, transfers->staged_size, error);
}

struct plane_rows transfers_on_gpu(const struct transfers *transfers, size_t plane) {
    assert(plane < transfers->count);
    const struct transfer *transfer = &transfers->list[plane];
    if (transfer->method == METHOD_IN_PLACE)
        return caller_plane_rows(&transfer->plane);
    return rows_in(&transfers->device, transfer);
}

/* ---- Copying ---- */

static bool copy_from_caller(const struct transfers *transfers, const struct transfer *transfer,
                             const struct buffer *buffer, htj2k_error *error) {
    const struct caller_plane *plane = &transfer->plane;
    CUDA_MEMCPY2D copy = {.dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = device_address(rows_in(buffer, transfer).first),
                          .dstPitch = transfer->pitch,
                          .WidthInBytes = plane->bytes,
                          .Height = rows_in_buffer(transfer)};
    if (transfer->in_array) {
        copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.srcArray = (CUarray)plane->base;
        copy.srcXInBytes = plane->x;
        copy.srcY = plane->y;
    } else {
        copy.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
        copy.srcDevice = device_address(caller_plane_rows(plane).first);
        copy.srcPitch = caller_plane_rows(plane).stride;
    }
    return CU(&transfers->stream->gpu->cu, error, cuMemcpy2DAsync, &copy,
              transfers->stream->handle);
}

/* A field goes to an array row by row, which leaves the other field's rows as they are. */
static bool copy_to_caller(const struct transfers *transfers, const struct transfer *transfer,
                           htj2k_error *error) {
    const struct caller_plane *plane = &transfer->plane;
    const struct plane_rows from = rows_in(&transfers->device, transfer);
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcPitch = from.stride,
                          .WidthInBytes = plane->bytes,
                          .Height = row_step_in_buffer(transfer) == 1 ? plane->rows : 1};
    if (transfer->in_array) {
        copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.dstArray = (CUarray)plane->base;
        copy.dstXInBytes = plane->x;
    } else {
        copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
        copy.dstDevice = device_address(caller_plane_rows(plane).first);
        copy.dstPitch = caller_plane_rows(plane).stride;
    }
    for (size_t row = 0; row < plane->rows; row += copy.Height) {
        copy.srcDevice = device_address(from.first + row * from.stride);
        copy.dstY = transfer->in_array ? plane->y + row * plane->row_step : 0;
        if (!CU(&transfers->stream->gpu->cu, error, cuMemcpy2DAsync, &copy,
                transfers->stream->handle))
            return false;
    }
    return true;
}

static bool copy_staged(const struct transfers *transfers, const struct transfer *transfer,
                        bool to_gpu, htj2k_error *error) {
    const struct driver *cu = &transfers->stream->gpu->cu;
    CUstream stream = transfers->stream->handle;
    const CUdeviceptr device = device_address(rows_in(&transfers->device, transfer).first);
    uint8_t *host = rows_in(&transfers->staged, transfer).first;
    if (to_gpu)
        return CU(cu, error, cuMemcpyHtoDAsync, device, host, size_in_buffer(transfer), stream);
    return CU(cu, error, cuMemcpyDtoHAsync, host, device, size_in_buffer(transfer), stream);
}

static bool queue_copy(const struct transfers *transfers, const struct transfer *transfer,
                       bool to_gpu, htj2k_error *error) {
    if (transfer->method == METHOD_IN_PLACE)
        return true;
    if (transfer->method == METHOD_STAGE)
        return copy_staged(transfers, transfer, to_gpu, error);
    if (to_gpu)
        return copy_from_caller(transfers, transfer, &transfers->device, error);
    return copy_to_caller(transfers, transfer, error);
}

static bool queue_copies(const struct transfers *transfers, bool to_gpu, htj2k_error *error) {
    for (size_t i = 0; i < transfers->count; i++) {
        if (!queue_copy(transfers, &transfers->list[i], to_gpu, error))
            return false;
    }
    return true;
}

static bool stage(struct transfers *transfers, bool to_gpu, htj2k_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < transfers->count; i++) {
        const struct transfer *transfer = &transfers->list[i];
        if (transfer->method != METHOD_STAGE)
            continue;
        const struct plane_rows theirs = caller_plane_rows(&transfer->plane);
        const struct plane_rows ours = rows_in(&transfers->staged, transfer);
        const struct plane_rows to = to_gpu ? ours : theirs;
        const struct plane_rows from = to_gpu ? theirs : ours;
        transfers->copies[count++] = (struct row_copy){.to = to.first,
                                                       .from = from.first,
                                                       .to_stride = to.stride,
                                                       .from_stride = from.stride,
                                                       .bytes = transfer->plane.bytes,
                                                       .rows = to.count};
    }
    return stager_copy(transfers->stager, transfers->copies, count, error);
}

/* The host reads what it stages, so it must wait for the producers as the stream does. */
bool transfers_upload(struct transfers *transfers, htj2k_error *error) {
    if (transfers->staged_size &&
        !(stream_finish(transfers->stream, error) && stage(transfers, true, error)))
        return false;
    return queue_copies(transfers, true, error);
}

bool transfers_download(struct transfers *transfers, htj2k_error *error) {
    return queue_copies(transfers, false, error);
}

bool transfers_unstage(struct transfers *transfers, htj2k_error *error) {
    return stage(transfers, false, error);
}

bool transfers_fetch(struct transfers *transfers, struct caller_planes *planes,
                     htj2k_error *error) {
    assert(planes->memory != HTJ2K_MEMORY_HOST);
    if (!transfers_begin(transfers, 1, error) || !add_planes(transfers, planes, true, error) ||
        !transfers_make_room(transfers, error))
        return false;
    for (uint32_t p = 0; p < planes->plane_count; p++) {
        const struct transfer *transfer = &transfers->list[p];
        if (!copy_from_caller(transfers, transfer, &transfers->staged, error))
            return false;
        const struct plane_rows copy = rows_in(&transfers->staged, transfer);
        planes->planes[p] = (struct caller_plane){.base = copy.first,
                                                  .stride = copy.stride,
                                                  .row_step = 1,
                                                  .bytes = transfer->plane.bytes,
                                                  .rows = copy.count};
    }
    planes->memory = HTJ2K_MEMORY_HOST;
    return true;
}
