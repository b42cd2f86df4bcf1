/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/decode/cuda_decoder.h"

#include "common/base/error.h"
#include "common/decode/decode_statistics.h"
#include "common/decode/pass_table_builder.h"
#include "common/decode/quad_table_builder.h"
#include "common/decode/script_placing.h"
#include "common/decode/script_reading.h"
#include "cuda/decode/decode_launches.h"
#include "cuda/decode/pass_warps.h"
#include "cuda/decode/stream_uploads.h"
#include "cuda/runtime/transfer.h"

#include <stdlib.h>

/* A job gets the whole of `gpu-timeout` for each so many samples. */
#define SAMPLES_FOR_TIME_LIMIT (32U << 20)

struct decode_workspace {
    struct cuda_decoding *shared;
    struct decode_job *job;
    struct gpu_stream stream;

    /* The host's part of a job. `queued` is set once all of the job is on the stream. */
    struct task task;
    bool alone, on_thread, queued;
    htj2k_error failure;

    struct stream_uploads uploads;
    struct pass_warps pass_warps;
    struct buffer tables, pinned_tables, damaged, bands, spare;
    struct transfers outputs;
    struct decode_launcher launcher;
};

struct cuda_decoding {
    struct gpu *gpu;
    struct pool *pool;
    struct counters *counters;
    struct stager stager;
    struct block_tables *tables;
    CUfunction kernels[DECODE_KERNEL_COUNT];
    uint32_t workspace_count;
    struct decode_workspace workspaces[];
};

/* ---- Life ---- */

static void close_decoding(void *state) {
    struct cuda_decoding *shared = state;
    struct gpu *gpu = shared->gpu;
    const bool entered = gpu_enter(gpu, NULL);
    for (uint32_t i = 0; i < shared->workspace_count; i++) {
        struct decode_workspace *workspace = &shared->workspaces[i];
        struct buffer *const buffers[] = {&workspace->tables, &workspace->pinned_tables,
                                          &workspace->damaged, &workspace->bands,
                                          &workspace->spare};
        decode_launcher_free(&workspace->launcher, gpu);
        transfers_close(&workspace->outputs);
        uploads_free(&workspace->uploads, gpu);
        pass_warps_free(&workspace->pass_warps);
        for (size_t b = 0; b < sizeof buffers / sizeof *buffers; b++)
            buffer_free(gpu, buffers[b]);
        stream_close(&workspace->stream);
    }
    if (shared->tables)
        gpu_free(gpu, false, shared->tables);
    if (entered)
        gpu_leave(gpu);
    stager_close(&shared->stager);
    free(shared);
}

static bool open_workspace(struct cuda_decoding *shared, htj2k_error *error) {
    struct decode_workspace *workspace = &shared->workspaces[shared->workspace_count++];
    workspace->shared = shared;
    workspace->pinned_tables.pinned = workspace->damaged.pinned = workspace->uploads.staged.pinned =
        true;
    return stream_open(&workspace->stream, shared->gpu, error) &&
           transfers_open(&workspace->outputs, &workspace->stream, &shared->stager,
                          (struct row_alignment){1, 1}, error);
}

static bool upload_block_tables(struct cuda_decoding *shared, htj2k_error *error) {
    struct block_tables *tables = allocate(sizeof *tables, error);
    if (!tables)
        return false;
    quad_tables_build(&tables->quads);
    pass_tables_build(&tables->passes);
    shared->tables = gpu_alloc(shared->gpu, false, sizeof *tables, error);
    const bool uploaded =
        shared->tables && stream_copy(&shared->workspaces[0].stream, true, shared->tables, tables,
                                      sizeof *tables, error);
    free(tables);
    return uploaded;
}

static void *open_decoding(htj2k_device *device, const struct decode_options *options,
                           htj2k_error *error) {
    const uint32_t count = options->async_depth;
    struct cuda_decoding *shared =
        allocate(sizeof *shared + count * sizeof *shared->workspaces, error);
    if (!shared)
        return NULL;
    shared->gpu = device->gpu;
    shared->counters = &device->decoding;
    stager_init(&shared->stager, shared->gpu);
    shared->pool = lazy_pool_get(&device->cpu_threads, error);
    bool ready = shared->pool && gpu_enter(shared->gpu, error);
    if (ready) {
        while (ready && shared->workspace_count < count)
            ready = open_workspace(shared, error);
        ready = ready && decode_kernels_find(shared->gpu, shared->kernels, error) &&
                upload_block_tables(shared, error);
        gpu_leave(shared->gpu);
    }
    if (ready)
        return shared;
    close_decoding(shared);
    return NULL;
}

/* ---- Queueing a job ---- */

static void read_pictures(const struct decode_workspace *workspace) {
    struct script *script = &workspace->job->script;
    size_t place = 0;
    for (size_t i = 0; i < script->pictures.count; i++) {
        counters_add(workspace->shared->counters, DECODE_PLANS,
                     script_read_picture(script, i, place));
        place += upload_room(&script->pictures.at[i]);
    }
}

/* A lone code-stream that is wanted whole crosses the bus while its headers are read. With other
 * jobs in flight, that costs throughput. */
static bool read_and_upload(struct decode_workspace *workspace, uint64_t *sent,
                            htj2k_error *error) {
    const struct script *script = &workspace->job->script;
    const struct scripted_picture *first = script->pictures.at;
    struct stream_uploads *uploads = &workspace->uploads;
    struct stager *stager = &workspace->shared->stager;
    const bool early = workspace->alone && script->pictures.count == 1 &&
                       part_is_whole(part_of_picture(&first->given)) &&
                       upload_room(first) < uploads->device.size;
    if (early && !uploads_queue(uploads, &workspace->stream, stager, script, true, sent, error))
        return false;
    read_pictures(workspace);
    return early ||
           (uploads_make_room(uploads, workspace->shared->gpu, script, error) &&
            uploads_queue(uploads, &workspace->stream, stager, script, false, sent, error));
}

/* Tells each plane where the kernels write it. */
static bool route_planes(struct decode_workspace *workspace, htj2k_error *error) {
    const struct script *script = &workspace->job->script;
    struct transfers *outputs = &workspace->outputs;
    if (!transfers_begin(outputs, script->planes.count / HTJ2K_MAX_PLANES + 1, error))
        return false;
    for (size_t i = 0; i < script->planes.count; i++) {
        const struct output_plane *plane = &script->planes.at[i];
        const struct caller_planes one = {
            .memory = plane->memory, .plane_count = 1, .planes = {plane->place}};
        if (plane->place.rows && !transfers_add(outputs, &one, error))
            return false;
    }
    if (!transfers_make_room(outputs, error))
        return false;
    for (size_t i = 0, transfer = 0; i < script->planes.count; i++) {
        if (script->planes.at[i].place.rows)
            script->planes.at[i].written = transfers_on_gpu(outputs, transfer++);
    }
    return true;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* The blocks' scratch lies in the spare memory, and has room for the largest input that fits. */
static bool make_room(struct decode_workspace *workspace, htj2k_error *error) {
    const struct script *script = &workspace->job->script;
    struct gpu *gpu = workspace->shared->gpu;
    const size_t input = workspace->uploads.device.size;
    uint64_t spare = larger(script->spare_size, script->empty_scratch_size + input);
    if (script->passes.count)
        spare = larger(spare, script->empty_pass_scratch_size + PLAIN_WORDS_ROOM(input));
    return buffer_grow(gpu, &workspace->bands, script->bands_size, error) &&
           buffer_grow(gpu, &workspace->spare, spare, error) &&
           buffer_grow(gpu, &workspace->damaged, script->blocks.count + 1, error) &&
           route_planes(workspace, error);
}

struct table_upload {
    const void *rows;
    size_t size;
    void *pointer; /* This pointer gets their address on the GPU. */
};

#define TABLE(array, pointer)                                                                      \
    { (array).at, (array).count * sizeof *(array).at, &(pointer) }

/* Copies the tables to the GPU as one. Only the last changes its size from frame to frame, and the
 * buffers have room for all that the host's array could hold. */
static bool upload_tables(struct decode_workspace *workspace, struct placed_script *placed,
                          uint64_t *sent, htj2k_error *error) {
    const struct script *script = placed->script;
    struct gpu *gpu = workspace->shared->gpu;
    struct placed_passes *passes = &placed->memory.passes;
    const struct table_upload tables[] = {TABLE(script->blocks, placed->blocks),
                                          TABLE(script->levels, placed->levels),
                                          TABLE(script->kernels, placed->memory.wavelets),
                                          TABLE(script->packs, placed->packs),
                                          TABLE(script->palettes, placed->memory.palettes),
                                          TABLE(script->passes, passes->tasks),
                                          TABLE(workspace->pass_warps.blocks, passes->blocks),
                                          TABLE(workspace->pass_warps.starts, passes->warp_starts),
                                          TABLE(script->pieces, passes->pieces)};
    const size_t count = sizeof tables / sizeof *tables;
    uint64_t room = (script->pieces.room - script->pieces.count) * sizeof *script->pieces.at;
    for (size_t i = 0; i < count; i++)
        room += tables[i].size + AREA_ALIGNMENT;
    if (!buffer_grow(gpu, &workspace->tables, room, error) ||
        !buffer_grow(gpu, &workspace->pinned_tables, room, error))
        return false;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t place = take_area(&total, tables[i].size);
        const void *on_gpu = (const uint8_t *)workspace->tables.data + place;
        memcpy(tables[i].pointer, &on_gpu, sizeof on_gpu);
        if (tables[i].size)
            memcpy((uint8_t *)workspace->pinned_tables.data + place, tables[i].rows,
                   tables[i].size);
    }
    *sent += total;
    return CU(&gpu->cu, error, cuMemcpyHtoDAsync, device_address(workspace->tables.data),
              workspace->pinned_tables.data, total, workspace->stream.handle);
}

static bool queue_kernels(struct decode_workspace *workspace, uint64_t *sent, htj2k_error *error) {
    struct script *script = &workspace->job->script;
    const struct cuda_decoding *shared = workspace->shared;
    if (!make_room(workspace, error) || !script_place(script, (uintptr_t)workspace->bands.data,
                                                      (uintptr_t)workspace->spare.data, error))
        return false;
    if (!script->levels.count)
        return true;
    memset(workspace->damaged.data, 0, script->blocks.count);
    struct placed_script placed = {.script = script,
                                   .memory = {.tables = shared->tables,
                                              .input = workspace->uploads.device.data,
                                              .bands = workspace->bands.data,
                                              .scratch = workspace->spare.data,
                                              .damaged = workspace->damaged.data}};
    return pass_warps_deal(&workspace->pass_warps, script, workspace->alone, error) &&
           upload_tables(workspace, &placed, sent, error) &&
           decode_launcher_run(&workspace->launcher, &workspace->stream, shared->kernels, &placed,
                               shared->counters, error) &&
           transfers_download(&workspace->outputs, error);
}

static void queue_job(void *context, uint32_t item) {
    struct decode_workspace *workspace = context;
    struct gpu_stream *stream = &workspace->stream;
    htj2k_error *error = &workspace->failure;
    uint64_t sent = 0;
    if (!stream_enter(stream, error))
        return;
    time_marks_clear(&workspace->launcher.marks);
    const bool queued =
        read_and_upload(workspace, &sent, error) && queue_kernels(workspace, &sent, error) &&
        stream_mark_done(stream, 1 + workspace->job->script.samples / SAMPLES_FOR_TIME_LIMIT,
                         error);
    workspace->queued = stream_leave(stream, queued);
    counters_add(workspace->shared->counters, DECODE_BYTES_TO_GPU, sent);
}

/* ---- Jobs ---- */

static struct decode_workspace *workspace_of(const struct decode_job *job) {
    return &((struct cuda_decoding *)job->state)->workspaces[job->job.workspace];
}

static bool check_cuda_plane(const struct gpu *gpu, const void *plane, size_t index,
                             htj2k_error *error) {
    enum residence residence = IN_OWN_CONTEXT;
    if (plane && !gpu_locate(gpu, plane, &residence, error))
        return false;
    if (residence == IN_PAGEABLE_MEMORY)
        return FAIL(error, HTJ2K_ERROR_INVALID, "plane %zu is given as CUDA memory, but is not",
                    index);
    return true;
}

static bool check_planes(const struct gpu *gpu, const struct script *script,
                         const struct scripted_picture *picture, htj2k_error *error) {
    const struct format *format = picture->format;
    const size_t count = format ? format->components : picture->given.component_plane_count;
    for (size_t c = 0; picture->given.memory == HTJ2K_MEMORY_CUDA && c < count; c++) {
        const size_t index = format ? format->component[c].plane : c;
        const void *plane =
            format ? picture->given.planes[index]
                   : script->component_planes.at[picture->first_component_plane + c].data;
        if (!check_cuda_plane(gpu, plane, index, error))
            return false;
    }
    return true;
}

/* The caller's streams are followed as they are now, not when a thread gets to the job. */
static bool admit(struct decode_workspace *workspace, const struct script *script,
                  htj2k_error *error) {
    void *followed = NULL;
    for (size_t i = 0; i < script->pictures.count; i++) {
        const struct scripted_picture *picture = &script->pictures.at[i];
        void *stream = picture->given.cuda_stream;
        if (!check_planes(workspace->shared->gpu, script, picture, error))
            return fail_for_frame(error, i, script->pictures.count);
        if (!stream || stream == followed)
            continue;
        if (!stream_follow(&workspace->stream, stream, error))
            return false;
        followed = stream;
    }
    return true;
}

static bool start(struct decode_job *job, bool alone, htj2k_error *error) {
    struct decode_workspace *workspace = workspace_of(job);
    if (!stream_enter(&workspace->stream, error) ||
        !stream_leave(&workspace->stream, admit(workspace, &job->script, error)))
        return false;
    workspace->job = job;
    workspace->alone = alone;
    workspace->queued = false;
    workspace->failure.status = HTJ2K_OK;
    /* Waking a thread would only delay a picture that has the decoder to itself. */
    workspace->on_thread = !alone || job->job.count > 1;
    workspace->task = (struct task){
        .run = queue_job, .context = workspace, .cancelled = &job->job.cancelled, .items = 1};
    if (workspace->on_thread)
        pool_start(workspace->shared->pool, &workspace->task);
    else
        queue_job(workspace, 0);
    return true;
}

static bool poll_job(struct decode_job *job) {
    struct decode_workspace *workspace = workspace_of(job);
    if (workspace->on_thread && !pool_done(workspace->shared->pool, &workspace->task))
        return false;
    if (!workspace->queued || !gpu_enter(workspace->shared->gpu, NULL))
        return true;
    const bool done = stream_is_done(&workspace->stream);
    gpu_leave(workspace->shared->gpu);
    return done;
}

/* A job that was cancelled in time is neither queued nor failed. */
static bool await_queueing(const struct decode_workspace *workspace, htj2k_error *error) {
    if (workspace->on_thread)
        pool_wait(workspace->shared->pool, &workspace->task);
    if (workspace->failure.status != HTJ2K_OK)
        return FAIL(error, workspace->failure.status, "%s", workspace->failure.message);
    return true;
}

static bool collect(struct decode_workspace *workspace, htj2k_error *error) {
    const struct cuda_decoding *shared = workspace->shared;
    if (!stream_await_done(&workspace->stream, shared->workspace_count == 1, error))
        return false;
    if (workspace->job->job.cancelled)
        return true;
    script_take_damage(&workspace->job->script, workspace->damaged.data);
    counters_add(shared->counters, DECODE_BYTES_FROM_GPU, workspace->outputs.host_bytes);
    return transfers_unstage(&workspace->outputs, error) &&
           time_marks_collect(&workspace->launcher.marks, shared->gpu, shared->counters, error);
}

static bool wait_for_job(struct decode_job *job, htj2k_error *error) {
    struct decode_workspace *workspace = workspace_of(job);
    if (!await_queueing(workspace, error))
        return false;
    return !workspace->queued || (stream_enter(&workspace->stream, error) &&
                                  stream_leave(&workspace->stream, collect(workspace, error)));
}

static bool order_before(struct decode_job *job, void *cuda_stream, htj2k_error *error) {
    struct decode_workspace *workspace = workspace_of(job);
    struct gpu_stream *stream = &workspace->stream;
    if (!await_queueing(workspace, error))
        return false;
    return !workspace->queued || (stream_enter(stream, error) &&
                                  stream_leave(stream, stream_precede(stream, cuda_stream, error)));
}

static void drop_cancelled(struct decode_job *job) {
    pool_drop_cancelled(((struct cuda_decoding *)job->state)->pool);
}

const struct decoder_backend cuda_decoder = {
    .style = {.on_gpu = true,
              .strip_width = GPU_LEVEL_STRIP_WIDTH,
              .tallest_strip = GPU_TALLEST_STRIP,
              .shortest_strip = GPU_SHORTEST_STRIP,
              .strips_wanted = GPU_STRIPS_WANTED},
    .open = open_decoding,
    .close = close_decoding,
    .start = start,
    .poll = poll_job,
    .wait = wait_for_job,
    .order_before = order_before,
    .drop_cancelled = drop_cancelled,
};
