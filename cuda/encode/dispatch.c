/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/encode/dispatch.h"

#include "common/encode/statistics.h"
#include "cuda/encode/tuning.h"
#include "cuda/runtime/launch.h"
#include "cuda/runtime/module.h"

/* The build makes this from kernels.cu. */
extern const unsigned long long encode_fatbin[];

struct dispatch {
    const struct cuda_encoder *encoder;
    struct cuda_workspace *workspace;
    struct graph_draft *draft; /* Launches go into this, or to the stream if it is NULL. */
    htj2k_error *error;
};

bool dispatch_load_kernels(struct gpu *gpu, htj2k_error *error) {
    return module_load(gpu, encode_fatbin, error);
}

/* With unified addressing, kernels see the pinned mailboxes at their host address. */
static struct kernel_args arguments_for(const struct dispatch *dispatch,
                                        const struct launch *launch) {
    const struct cuda_workspace *workspace = dispatch->workspace;
    return (struct kernel_args){
        .plan = dispatch->encoder->plan,
        .work = workspace->work,
        .mailboxes = (struct mailbox *)workspace->mailboxes.data + launch->first_frame,
        .headers = workspace->headers,
        .symbols = workspace->symbols,
        .first_cta = launch->first_cta,
        .warps = launch->warps,
        .shared_per_warp = launch->shared_per_warp,
        .sweep = launch->sweep,
        .strips = dispatch->encoder->strips[launch->level_index][launch->height_index],
        .strip_height = MAX_STRIP_HEIGHT >> launch->height_index,
        .span_bytes = launch->span_bytes};
}

static bool find_kernel(struct gpu *gpu, const char *name, CUfunction *kernel, htj2k_error *error) {
    const struct shared_needs shared = {MAX_SHARED_PER_CTA, SHARED_PERCENT};
    return module_find_kernel(gpu, encode_fatbin, name, shared, kernel, error);
}

static bool start_launch(void *context, const struct launch *launch) {
    const struct dispatch *dispatch = context;
    struct cuda_workspace *workspace = dispatch->workspace;
    CUfunction *kernel = &workspace->kernels[launch->kernel];
    if (!*kernel &&
        !find_kernel(dispatch->encoder->gpu, kernel_name(launch->kernel), kernel, dispatch->error))
        return false;
    struct kernel_args args = arguments_for(dispatch, launch);
    const struct kernel_call call = {.kernel = *kernel,
                                     .columns = launch->ctas,
                                     .rows = launch->frames,
                                     .threads = launch->warps_per_cta * WARP_SIZE,
                                     .shared_bytes =
                                         launch->warps_per_cta * launch->shared_per_warp,
                                     .argument = &args};
    if (dispatch->draft)
        return graph_add(dispatch->draft, &call, dispatch->error);

    /* begin_frame belongs to no stage, so a run's time starts after it. In later waves, it counts
     * with the kernel before. */
    const enum statistic statistic = statistic_for_time(launch->first_stage, launch->last_stage);
    if (workspace->run.timed && launch->kernel != KERNEL_begin_frame &&
        !time_marks_add(&workspace->marks, &workspace->stream, statistic, dispatch->error))
        return false;
    return stream_launch(&workspace->stream, &call, dispatch->error);
}

/* One whole frame is started as a graph. Any other run has none, and goes kernel by kernel. */
static CUgraphExec *graph_for(struct cuda_workspace *workspace, const struct run *run) {
    if (run->count > 1 || run->timed || stage_mask(run->first, run->last) != ALL_STAGES)
        return NULL;
    return &workspace->graphs[run->params->budget.bytes != 0];
}

static bool build_graph(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                        const struct run *run, enum run_part part, CUgraphExec *graph,
                        htj2k_error *error) {
    if (*graph)
        return true;
    struct graph_draft draft;
    if (!graph_begin(&draft, encoder->gpu, error))
        return false;
    struct dispatch dispatch = {encoder, workspace, &draft, error};
    const bool built = for_each_launch(&encoder->launcher, run, part, start_launch, &dispatch) &&
                       graph_finish(&draft, graph, error);
    graph_discard(&draft);
    return built;
}

bool dispatch_prepare(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                      const struct run *run, htj2k_error *error) {
    CUgraphExec *graph = graph_for(workspace, run);
    return !graph ||
           (build_graph(encoder, workspace, run, EARLY_PART, graph, error) &&
            (!run_has_late_part(&encoder->launcher, run) ||
             build_graph(encoder, workspace, run, LATE_PART, &workspace->late_graph, error)));
}

bool dispatch_late_part(struct cuda_workspace *workspace, htj2k_error *error) {
    if (!stream_launch_graph(&workspace->stream, workspace->late_graph, error))
        return false;
    workspace->late_part_held = false;
    return true;
}

/* A code-stream that stays on the GPU must be finished with no help from the host. */
static bool launch_graphs(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                          CUgraphExec graph, htj2k_error *error) {
    if (!stream_launch_graph(&workspace->stream, graph, error))
        return false;
    if (!run_has_late_part(&encoder->launcher, &workspace->run))
        return true;
    workspace->late_part_held = !workspace->run.pictures->output.in_cuda && !encoder->wary_frames;
    return workspace->late_part_held || dispatch_late_part(workspace, error);
}

bool dispatch_run(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                  htj2k_error *error) {
    const struct run *run = &workspace->run;
    const CUgraphExec *graph = graph_for(workspace, run);
    time_marks_clear(&workspace->marks);
    workspace->late_part_held = false;
    if (graph)
        return dispatch_prepare(encoder, workspace, run, error) &&
               launch_graphs(encoder, workspace, *graph, error);
    struct dispatch dispatch = {encoder, workspace, NULL, error};
    if (!for_each_launch(&encoder->launcher, run, WHOLE_RUN, start_launch, &dispatch))
        return false;
    return !run->timed || time_marks_end(&workspace->marks, &workspace->stream, error);
}
