/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/encode/cuda_backend.h"

#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/encode/params.h"
#include "common/encode/statistics.h"
#include "cuda/encode/delivery.h"
#include "cuda/encode/dispatch.h"

#include <assert.h>
#include <stdlib.h>

static struct cuda_workspace *workspace_at(struct cuda_encoder *encoder, uint32_t index) {
    assert(index < encoder->workspace_count);
    return &encoder->workspaces[index];
}

/* ---- Life ---- */

static void close_encoder(void *state) {
    struct cuda_encoder *encoder = state;
    const bool entered = gpu_enter(encoder->gpu, NULL);
    workspaces_close(encoder);
    if (entered)
        gpu_leave(encoder->gpu);
    stager_close(&encoder->stager);
    free(encoder);
}

/* The driver may start threads as it compiles a module. */
static bool open_on_gpu(struct cuda_encoder *encoder, const struct plan *plan, htj2k_error *error) {
    BLOCK_SIGNALS();
    if (!gpu_enter(encoder->gpu, error))
        return false;
    const bool ready =
        dispatch_load_kernels(encoder->gpu, error) && workspaces_open(encoder, plan, error);
    gpu_leave(encoder->gpu);
    return ready;
}

static void *open_encoder(htj2k_device *device, const struct settings *settings,
                          const struct plan *plan, htj2k_error *error) {
    const uint32_t workspaces = settings->options.async_depth;
    struct cuda_encoder *encoder =
        allocate(sizeof *encoder + workspaces * sizeof *encoder->workspaces, error);
    if (!encoder)
        return NULL;
    encoder->gpu = device->gpu;
    encoder->counters = &device->encoding;
    encoder->workspace_count = workspaces;
    stager_init(&encoder->stager, device->gpu);
    const uint32_t most = settings->options.max_launch_blocks;
    launcher_init(&encoder->launcher, plan,
                  (struct grid_limits){device->gpu->grid_columns, device->gpu->grid_rows,
                                       most ? most : UINT32_MAX},
                  workspaces == 1);
    if (open_on_gpu(encoder, plan, error))
        return encoder;
    close_encoder(encoder);
    return NULL;
}

static const struct work *work_of_workspace(void *state, uint32_t index) {
    return &workspace_at(state, index)->work;
}

static bool reserve_for_run(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                            const struct run *run, uint32_t cpu_stages, htj2k_error *error) {
    const struct picture *picture = run->pictures;
    const bool cpu_reads = mask_has_stage(cpu_stages, HTJ2K_STAGE_DEINTERLEAVE);
    const bool input_moves = !cpu_reads || picture->input.memory != HTJ2K_MEMORY_HOST;
    if (input_moves && !transfers_reserve(&workspace->transfers, &picture->input, cpu_reads, error))
        return false;
    if (!mask_has_stage(cpu_stages, HTJ2K_STAGE_PACKETIZE) &&
        !buffer_reserve(encoder->gpu, &workspace->code_streams,
                        delivery_room(encoder, run, &picture->output), error))
        return false;
    /* Growing for a batch may have failed, and left the workspace with no memory. */
    if (!workspace_make_room(encoder, workspace, 1, error))
        return false;
    return cpu_stages || dispatch_prepare(encoder, workspace, run, error);
}

static bool reserve(void *state, uint32_t index, const struct run *run, uint32_t cpu_stages,
                    htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    if (!gpu_enter(encoder->gpu, error))
        return false;
    const bool reserved =
        reserve_for_run(encoder, workspace_at(encoder, index), run, cpu_stages, error);
    gpu_leave(encoder->gpu);
    return reserved;
}

/* ---- Starting a run ---- */

static bool follow_producers(struct cuda_workspace *workspace, const struct run *run,
                             htj2k_error *error) {
    CUstream followed = NULL;
    for (size_t i = 0; i < run->count; i++) {
        CUstream producer = run->pictures[i].input.cuda_stream;
        run->pictures[i].input.cuda_stream = NULL;
        if (!producer || producer == followed)
            continue;
        if (!stream_follow(&workspace->stream, producer, error))
            return false;
        followed = producer;
    }
    return true;
}

static bool check_pictures(const struct cuda_workspace *workspace, const struct run *run,
                           htj2k_error *error) {
    for (size_t i = 0; i < run->count; i++) {
        if (!transfers_check(&workspace->transfers, &run->pictures[i].input, error) ||
            !delivery_check(workspace->stream.gpu, &run->pictures[i].output, error))
            return fail_for_frame(error, i, run->count);
    }
    return true;
}

static bool admit(void *state, uint32_t index, const struct run *run, htj2k_error *error) {
    struct cuda_workspace *workspace = workspace_at(state, index);
    if (!stream_enter(&workspace->stream, error))
        return false;
    const bool admitted =
        check_pictures(workspace, run, error) && follow_producers(workspace, run, error);
    return stream_leave(&workspace->stream, admitted);
}

static void fill_mailboxes(const struct cuda_encoder *encoder, struct cuda_workspace *workspace) {
    const struct run *run = &workspace->run;
    struct mailbox *mailbox = workspace->mailboxes.data;
    CUdeviceptr room = device_address(workspace->code_streams.data);
    for (size_t i = 0; i < run->count; i++, mailbox++) {
        const struct picture *picture = &run->pictures[i];
        params_for_picture(&mailbox->params, run->params, picture, &mailbox->outcome);
        const size_t size = delivery_room(encoder, run, &picture->output);
        if (!picture->output.in_cuda) {
            mailbox->params.output = size ? device_pointer(room) : (void *)workspace->work.coefs;
            mailbox->params.output_size = NULL;
        }
        room += size;
    }
}

/* Queues whatever copies the inputs need, and tells each mailbox where its pixels will be. */
static bool upload_inputs(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                          htj2k_error *error) {
    const struct run *run = &workspace->run;
    struct transfers *transfers = &workspace->transfers;
    if (!transfers_begin(transfers, run->count, error))
        return false;
    for (size_t i = 0; i < run->count; i++) {
        if (!transfers_add(transfers, &run->pictures[i].input, error))
            return fail_for_frame(error, i, run->count);
    }
    if (!transfers_make_room(transfers, error) || !transfers_upload(transfers, error))
        return false;
    counters_add(encoder->counters, STATISTIC_BYTES_TO_GPU, transfers->host_bytes);

    struct mailbox *mailboxes = workspace->mailboxes.data;
    size_t plane = 0;
    for (size_t i = 0; i < run->count; i++) {
        for (uint32_t p = 0; p < run->pictures[i].input.plane_count; p++)
            mailboxes[i].params.planes[p] = plane_of_rows(transfers_on_gpu(transfers, plane++));
    }
    return true;
}

static bool queue_run(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                      htj2k_error *error) {
    const struct run *run = &workspace->run;
    if (!workspace_make_room(encoder, workspace, run->count, error))
        return false;
    if (run->last == HTJ2K_STAGE_PACKETIZE && !delivery_prepare(encoder, workspace, error))
        return false;
    fill_mailboxes(encoder, workspace);
    if (!follow_producers(workspace, run, error))
        return false;
    if (run->first == HTJ2K_STAGE_DEINTERLEAVE && !upload_inputs(encoder, workspace, error))
        return false;
    const size_t waves = (run->count - 1) / wave_frames(&encoder->launcher, run->count) + 1;
    return dispatch_run(encoder, workspace, error) &&
           stream_mark_done(&workspace->stream, waves, error);
}

static bool start(void *state, uint32_t index, const struct run *run, htj2k_error *error) {
    struct cuda_workspace *workspace = workspace_at(state, index);
    workspace->run = *run;
    workspace->delivering = false;
    return stream_enter(&workspace->stream, error) &&
           stream_leave(&workspace->stream, queue_run(state, workspace, error));
}

/* ---- Ending a run ---- */

/* Tells whether a frame whose queued work is done still needs its late part. */
static bool is_unfinished(const struct cuda_workspace *workspace) {
    const struct mailbox *mailbox = workspace->mailboxes.data;
    return workspace->late_part_held && mailbox->outcome.late && !run_is_cancelled(&workspace->run);
}

static bool go_on(struct cuda_workspace *workspace, htj2k_error *error) {
    return dispatch_late_part(workspace, error) && stream_mark_done(&workspace->stream, 1, error);
}

/* The queued work must be done. A failed GPU may have left the mailbox as it was. */
static bool has_code_stream(const struct cuda_workspace *workspace) {
    const struct mailbox *mailbox = workspace->mailboxes.data;
    return workspace->run.last == HTJ2K_STAGE_PACKETIZE && mailbox->outcome.size &&
           !workspace->stream.gpu->hung && !run_is_cancelled(&workspace->run);
}

/* If going on fails, the wait that follows finds out why. */
static bool poll_workspace(void *state, uint32_t index) {
    struct cuda_workspace *workspace = workspace_at(state, index);
    struct gpu_stream *stream = &workspace->stream;
    if (!gpu_enter(stream->gpu, NULL))
        return true;
    const bool done =
        stream_is_done(stream) && !(is_unfinished(workspace) && go_on(workspace, NULL));
    if (done && has_code_stream(workspace))
        delivery_begin(state, workspace);
    gpu_leave(stream->gpu);
    return done;
}

/* Going on holds up the caller, so one frame that needs it makes the next ones queue their late
 * parts at once. A count that a race loses changes only how long they do. */
static bool await_run(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                      htj2k_error *error) {
    const bool alone = encoder->workspace_count == 1;
    if (!stream_await_done(&workspace->stream, alone, error))
        return false;
    if (is_unfinished(workspace) &&
        !(go_on(workspace, error) && stream_await_done(&workspace->stream, alone, error)))
        return false;
    const struct mailbox *mailbox = workspace->mailboxes.data;
    const unsigned wary = encoder->wary_frames;
    encoder->wary_frames = mailbox->outcome.late ? WARY_FRAMES : wary - (wary > 0);
    return true;
}

static bool end_run(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                    htj2k_error *error) {
    const struct run *run = &workspace->run;
    if (!await_run(encoder, workspace, error))
        return false;
    if (run_is_cancelled(run))
        return !workspace->delivering || stream_finish(&workspace->stream, error);
    const struct mailbox *mailboxes = workspace->mailboxes.data;
    for (size_t i = 0; i < run->count; i++)
        run->pictures[i].outcome = mailboxes[i].outcome;
    if (run->last == HTJ2K_STAGE_PACKETIZE && !delivery_complete(encoder, workspace, error))
        return false;
    return time_marks_collect(&workspace->marks, encoder->gpu, encoder->counters, error);
}

static bool wait_for_workspace(void *state, uint32_t index, htj2k_error *error) {
    struct cuda_workspace *workspace = workspace_at(state, index);
    return stream_enter(&workspace->stream, error) &&
           stream_leave(&workspace->stream, end_run(state, workspace, error));
}

static bool order_before(void *state, uint32_t index, void *cuda_stream, htj2k_error *error) {
    struct gpu_stream *stream = &workspace_at(state, index)->stream;
    return stream_enter(stream, error) &&
           stream_leave(stream, stream_precede(stream, cuda_stream, error));
}

/* ---- For split routes and launch plans ---- */

static bool copy(void *state, uint32_t index, bool to_gpu, void *to, const void *from, size_t size,
                 htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    struct gpu_stream *stream = &workspace_at(encoder, index)->stream;
    counters_add(encoder->counters, to_gpu ? STATISTIC_BYTES_TO_GPU : STATISTIC_BYTES_FROM_GPU,
                 size);
    return stream_enter(stream, error) &&
           stream_leave(stream, stream_copy(stream, to_gpu, to, from, size, error));
}

static bool bring_to_host(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                          struct caller_planes *input, htj2k_error *error) {
    if (input->memory != HTJ2K_MEMORY_HOST) {
        if (!transfers_fetch(&workspace->transfers, input, error))
            return false;
        counters_add(encoder->counters, STATISTIC_BYTES_FROM_GPU, workspace->transfers.host_bytes);
    }
    return stream_finish(&workspace->stream, error);
}

static bool fetch_input(void *state, uint32_t index, struct caller_planes *input,
                        htj2k_error *error) {
    struct cuda_workspace *workspace = workspace_at(state, index);
    return stream_enter(&workspace->stream, error) &&
           stream_leave(&workspace->stream, bring_to_host(state, workspace, input, error));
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
    return for_each_launch(&encoder->launcher, run, WHOLE_RUN, tell_listener,
                           &(struct listener){visit, context});
}

const struct encoder_backend cuda_backend = {
    .open = open_encoder,
    .close = close_encoder,
    .work = work_of_workspace,
    .start = start,
    .poll = poll_workspace,
    .wait = wait_for_workspace,
    .reserve = reserve,
    .admit = admit,
    .order_before = order_before,
    .copy = copy,
    .fetch_input = fetch_input,
    .list_launches = list_launches,
};
