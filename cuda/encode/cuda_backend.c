/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA back end: a run's way into a workspace, and its code-streams' way out. */
#include "common/base/error.h"
#include "common/encode/params.h"
#include "cuda/encode/dispatch.h"

#include <stdlib.h>

/* The copy engine is at its best from such addresses. */
#define CODE_STREAM_ALIGNMENT 256

static void close_encoder(void *state) {
    struct cuda_encoder *encoder = state;
    const bool entered = gpu_enter(encoder->gpu, NULL);
    for (uint32_t i = 0; i < encoder->workspace_count; i++)
        workspace_close(encoder, &encoder->workspaces[i]);
    tables_close(encoder);
    if (entered)
        gpu_leave(encoder->gpu);
    lazy_pool_close(&encoder->stager.pool);
    free(encoder);
}

static void *open_encoder(void *device, const struct settings *settings, const struct plan *plan,
                          struct statistics *statistics, htj2k_error *error) {
    const uint32_t workspaces = settings->options.async_depth,
                   most = settings->options.max_launch_blocks;
    struct cuda_encoder *encoder =
        allocate(sizeof *encoder + workspaces * sizeof *encoder->workspaces, error);
    if (!encoder)
        return NULL;
    struct gpu *gpu = encoder->gpu = device;
    encoder->statistics = statistics;

    stager_init(&encoder->stager, gpu, plan, statistics);
    launcher_init(
        &encoder->launcher, plan,
        (struct grid_limits){gpu->grid_columns, gpu->grid_rows, most ? most : UINT32_MAX});
    bool ready = gpu_enter(gpu, error);
    if (ready) {
        while (ready && encoder->workspace_count < workspaces)
            ready =
                workspace_open(encoder, &encoder->workspaces[encoder->workspace_count++], error);
        ready = ready && tables_open(encoder, plan, error);
        gpu_leave(gpu);
    }
    if (ready)
        return encoder;
    close_encoder(encoder);
    return NULL;
}

static const struct work *work_of_workspace(void *state, uint32_t index) {
    return &((struct cuda_encoder *)state)->workspaces[index].work;
}

/* After a failure, nothing is left running on the workspace: it might read the caller's memory. */
static bool settle(struct cuda_encoder *encoder, uint32_t index, bool succeeded) {
    if (!succeeded)
        stream_finish(&encoder->workspaces[index].stream, NULL);
    return succeeded;
}

static bool enter(struct cuda_encoder *encoder, uint32_t index, htj2k_error *error) {
    return settle(encoder, index, gpu_enter(encoder->gpu, error));
}

static bool leave(struct cuda_encoder *encoder, uint32_t index, bool succeeded) {
    settle(encoder, index, succeeded);
    gpu_leave(encoder->gpu);
    return succeeded;
}

static bool await_producers(const struct driver *cu, struct cuda_workspace *workspace,
                            const struct run *run, htj2k_error *error) {
    CUstream last = NULL;
    for (struct picture *picture = run->pictures; picture < run->pictures + run->count; picture++) {
        CUstream producer = picture->input.cuda_stream;
        picture->input.cuda_stream = NULL;
        if (producer && producer != last && !stream_follow(&workspace->stream, producer, error))
            return false;
        last = producer ? producer : last;
    }
    return true;
}

static bool check_output(const struct gpu *gpu, const struct output *output, htj2k_error *error) {
    return !output->in_cuda || (gpu_check_reachable(gpu, output->data, "the output", error) &&
                                gpu_check_reachable(gpu, output->size, "output_size", error));
}

static bool check_pictures(struct cuda_encoder *encoder, const struct run *run,
                           htj2k_error *error) {
    for (size_t i = 0; i < run->count; i++) {
        if (!check_input(&encoder->stager, &run->pictures[i].input, error) ||
            !check_output(encoder->gpu, &run->pictures[i].output, error))
            return run->count > 1 && error_prefix(error, "frame", i);
    }
    return true;
}

static bool admit(void *state, uint32_t index, const struct run *run, htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    return enter(encoder, index, error) &&
           leave(encoder, index,
                 check_pictures(encoder, run, error) &&
                     await_producers(&encoder->gpu->cu, &encoder->workspaces[index], run, error));
}

/* A lone frame gets room for all that its output can hold, whatever the rate, so that a change of
 * rate allocates nothing. */
static size_t room_on_device(struct cuda_encoder *encoder, const struct run *run,
                             const struct output *output) {
    const struct budget *budget = &run->params->budget;
    const uint32_t unpadded = budget->bytes && run->count > 1
                                  ? min_u32(budget->bytes, encoder->plan.max_size)
                                  : encoder->plan.max_size;
    const size_t size =
        output->in_cuda ? 0 : min_u32(output->capacity, max_u32(unpadded, budget->padded_size));
    return (size + CODE_STREAM_ALIGNMENT - 1) / CODE_STREAM_ALIGNMENT * CODE_STREAM_ALIGNMENT;
}

static bool prepare_outputs(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                            htj2k_error *error) {
    const struct run *run = &workspace->run;
    size_t size = 0;
    for (size_t i = 0; i < run->count; i++) {
        const struct output *output = &run->pictures[i].output;
        if (!check_output(encoder->gpu, output, error))
            return run->count > 1 && error_prefix(error, "frame", i);
        size += room_on_device(encoder, run, output);
    }
    return buffer_grow(encoder->gpu, &workspace->code_streams, size, error);
}

static void fill_mailboxes(struct cuda_encoder *encoder, struct cuda_workspace *workspace) {
    struct mailbox *mailbox = workspace->mailboxes.data;
    uintptr_t room = (uintptr_t)workspace->code_streams.data;
    for (const struct picture *picture = workspace->run.pictures;
         picture < workspace->run.pictures + workspace->run.count; picture++, mailbox++) {
        params_for_picture(&mailbox->params, workspace->run.params, picture, &mailbox->outcome);
        if (!picture->output.in_cuda) {
            mailbox->params.output = device_pointer(room);
            mailbox->params.output_size = NULL;
        }
        room += room_on_device(encoder, &workspace->run, &picture->output);
    }
}

static bool queue_run(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                      htj2k_error *error) {
    const struct driver *cu = &encoder->gpu->cu;
    const struct run *run = &workspace->run;
    if (!workspace_make_room(encoder, workspace, run->count, error) ||
        (run->last == HTJ2K_STAGE_PACKETIZE && !prepare_outputs(encoder, workspace, error)))
        return false;
    fill_mailboxes(encoder, workspace);
    return await_producers(cu, workspace, run, error) &&
           (run->first != HTJ2K_STAGE_DEINTERLEAVE ||
            upload_frames(&encoder->stager, &workspace->upload, run, &workspace->stream,
                          workspace->mailboxes.data, error)) &&
           dispatch_run(encoder, workspace, error) &&
           stream_mark_done(&workspace->stream,
                            (run->count - 1) / wave_frames(&encoder->launcher, run->count) + 1,
                            error);
}

static bool start(void *state, uint32_t index, const struct run *run, htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    encoder->workspaces[index].run = *run;
    return enter(encoder, index, error) &&
           leave(encoder, index, queue_run(encoder, &encoder->workspaces[index], error));
}

static bool poll_workspace(void *state, uint32_t index) {
    struct cuda_encoder *encoder = state;
    if (!gpu_enter(encoder->gpu, NULL))
        return true;
    const bool done = stream_is_done(&encoder->workspaces[index].stream);
    gpu_leave(encoder->gpu);
    return done;
}

/* Copies that go to the driver in one call, which spares the copy engine a pause between them. */
struct deliveries {
    CUdeviceptr to[DELIVERIES_PER_CALL], from[DELIVERIES_PER_CALL];
    size_t sizes[DELIVERIES_PER_CALL], count;
};

static bool send_deliveries(const struct driver *cu, struct deliveries *list, CUstream stream,
                            htj2k_error *error) {
    size_t count = list->count;
    list->count = 0;
#if CUDA_VERSION >= 13000
    CUmemcpyAttributes attributes = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    size_t first = 0;
    if (count > 1)
        return CU(cu, error, cuMemcpyBatchAsync, list->to, list->from, list->sizes, count,
                  &attributes, &first, 1, stream);
#endif
    while (count--) {
        if (!CU(cu, error, cuMemcpyDtoHAsync, device_pointer(list->to[count]), list->from[count],
                list->sizes[count], stream))
            return false;
    }
    return true;
}

/* Only the device knows the sizes, so the copies to the host can start only now. A kernel that
 * wrote to the host instead would hold up other frames' kernels. */
static bool deliver(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                    htj2k_error *error) {
    const struct driver *cu = &encoder->gpu->cu;
    const struct mailbox *mailbox = workspace->mailboxes.data;
    struct deliveries list;
    uint64_t copied = list.count = 0;
    for (struct picture *picture = workspace->run.pictures;
         picture < workspace->run.pictures + workspace->run.count; picture++, mailbox++) {
        const struct output *output = &picture->output;
        const uint32_t size = mailbox->outcome.size;
        picture->outcome = mailbox->outcome;
        if (workspace->run.last != HTJ2K_STAGE_PACKETIZE || output->in_cuda)
            continue;
        if (output->size)
            *output->size = size;
        if (size > output->capacity)
            continue;
        list.to[list.count] = device_address(output->data);
        list.from[list.count] = device_address(mailbox->params.output);
        list.sizes[list.count++] = size;
        copied += size;
        if (list.count == DELIVERIES_PER_CALL &&
            !send_deliveries(cu, &list, workspace->stream.handle, error))
            return false;
    }
    statistics_add(encoder->statistics, STATISTIC_BYTES_FROM_GPU, copied);
    return !copied || (send_deliveries(cu, &list, workspace->stream.handle, error) &&
                       stream_finish(&workspace->stream, error));
}

static bool wait_for_workspace(void *state, uint32_t index, htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    struct cuda_workspace *workspace = &encoder->workspaces[index];
    return enter(encoder, index, error) &&
           leave(encoder, index,
                 stream_await_done(&workspace->stream, encoder->workspace_count == 1, error) &&
                     (run_is_cancelled(&workspace->run) || deliver(encoder, workspace, error)) &&
                     dispatch_collect_times(encoder, workspace, error));
}

static bool order_before(void *state, uint32_t index, void *cuda_stream, htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    return enter(encoder, index, error) &&
           leave(encoder, index,
                 stream_precede(&encoder->workspaces[index].stream, cuda_stream, error));
}

static bool copy(void *state, uint32_t index, bool to_gpu, void *to, const void *from, size_t size,
                 htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    statistics_add(encoder->statistics, to_gpu ? STATISTIC_BYTES_TO_GPU : STATISTIC_BYTES_FROM_GPU,
                   size);
    return enter(encoder, index, error) &&
           leave(encoder, index,
                 stream_copy(&encoder->workspaces[index].stream, to_gpu, to, from, size, error));
}

static bool reserve(void *state, uint32_t index, const struct run *run, htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    struct cuda_workspace *workspace = &encoder->workspaces[index];
    if (!gpu_enter(encoder->gpu, error))
        return false;
    const bool reserved =
        upload_reserve(&encoder->stager, &workspace->upload, &run->pictures->input, error) &&
        buffer_reserve(encoder->gpu, &workspace->code_streams,
                       room_on_device(encoder, run, &run->pictures->output), error);
    gpu_leave(encoder->gpu);
    return reserved;
}

static void *gpu_alloc_host(void *gpu, size_t size, htj2k_error *error) {
    if (!gpu_enter(gpu, error))
        return NULL;
    void *memory = gpu_alloc(gpu, true, size, error);
    gpu_leave(gpu);
    return memory;
}

static void gpu_free_host(void *gpu, void *memory) {
    const bool entered = gpu_enter(gpu, NULL);
    gpu_free(gpu, true, memory);
    if (entered)
        gpu_leave(gpu);
}

static bool fetch_input(void *state, uint32_t index, struct input *input, htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    struct cuda_workspace *workspace = &encoder->workspaces[index];
    return enter(encoder, index, error) &&
           leave(encoder, index,
                 download_frame(&encoder->stager, &workspace->upload, input, &workspace->stream,
                                error) &&
                     stream_finish(&workspace->stream, error));
}

struct listener {
    launch_visitor *visit;
    void *context;
};

static bool tell_listener(void *context, const struct launch *launch) {
    const struct listener *listener = context;
    const htj2k_launch described = describe_launch(launch);
    return listener->visit(listener->context, &described);
}

static bool list_launches(const void *state, const struct run *run, launch_visitor *visit,
                          void *context) {
    const struct cuda_encoder *encoder = state;
    return for_each_launch(&encoder->launcher, run, tell_listener,
                           &(struct listener){visit, context});
}

static bool is_hung(const void *gpu) {
    return !gpu_answers(gpu, NULL);
}

const struct backend cuda_backend = {
    .is_hung = is_hung,
    .open_device = gpu_open,
    .close_device = gpu_close,
    .alloc_host = gpu_alloc_host,
    .free_host = gpu_free_host,
    .open_encoder = open_encoder,
    .close_encoder = close_encoder,
    .work = work_of_workspace,
    .runner = {start, poll_workspace, wait_for_workspace},
    .admit = admit,
    .reserve = reserve,
    .order_before = order_before,
    .copy = copy,
    .fetch_input = fetch_input,
    .list_launches = list_launches,
};
