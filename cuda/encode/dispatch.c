/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/encode/dispatch.h"

#include "common/base/error.h"

#include <stdlib.h>

struct dispatch {
    const struct cuda_encoder *encoder;
    const struct driver *cu;
    struct cuda_workspace *workspace;
    htj2k_error *error;
    CUgraph graph; /* that is being built; or NULL */
    CUgraphNode last_node;
};

static bool find_function(const struct dispatch *dispatch, enum kernel kernel) {
    CUfunction *known = &dispatch->workspace->functions[kernel], found;
    if (!*known &&
        CU(dispatch->cu, dispatch->error, cuModuleGetFunction, &found,
           dispatch->encoder->gpu->module, kernel_name(kernel)) &&
        CU(dispatch->cu, dispatch->error, cuFuncSetAttribute, found,
           CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, MAX_SHARED_PER_CTA))
        *known = found;
    return *known;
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
        .strips = dispatch->encoder->strips[launch->level][launch->height_index],
        .strip_height = MAX_STRIP_HEIGHT >> launch->height_index,
        .span_bytes = launch->span_bytes};
}

static bool add_mark(const struct dispatch *dispatch, enum statistic statistic) {
    struct cuda_workspace *workspace = dispatch->workspace;
    if (workspace->mark_count && workspace->marks[workspace->mark_count - 1].statistic == statistic)
        return true;
    if (workspace->mark_count == workspace->marks_made) {
        struct time_mark *more =
            realloc(workspace->marks, (workspace->marks_made + 1) * sizeof *more);
        if (!more)
            return FAIL(dispatch->error, HTJ2K_ERROR_MEMORY,
                        "out of host memory while collecting timings");
        workspace->marks = more;
        if (!CU(dispatch->cu, dispatch->error, cuEventCreate, &more[workspace->marks_made].event,
                0))
            return false;
        workspace->marks_made++;
    }
    struct time_mark *mark = &workspace->marks[workspace->mark_count++];
    mark->statistic = statistic;
    return CU(dispatch->cu, dispatch->error, cuEventRecord, mark->event, workspace->stream.handle);
}

/* begin_frame belongs to no stage, so a run's time starts after it. In later waves, it counts with
 * the kernel before. */
static bool start_launch(void *context, const struct launch *launch) {
    struct dispatch *dispatch = context;
    if (!find_function(dispatch, launch->kernel))
        return false;
    struct kernel_args args = arguments_for(dispatch, launch);
    void *arguments[] = {&args};
    const CUDA_KERNEL_NODE_PARAMS node = {.func = dispatch->workspace->functions[launch->kernel],
                                          .gridDimX = launch->ctas,
                                          .gridDimY = launch->frames,
                                          .gridDimZ = 1,
                                          .blockDimX = launch->warps_per_cta * WARP_SIZE,
                                          .blockDimY = 1,
                                          .blockDimZ = 1,
                                          .sharedMemBytes =
                                              launch->warps_per_cta * launch->shared_per_warp,
                                          .kernelParams = arguments};
    CUgraphNode before = dispatch->last_node;
    if (dispatch->graph)
        return CU(dispatch->cu, dispatch->error, cuGraphAddKernelNode, &dispatch->last_node,
                  dispatch->graph, &before, before != NULL, &node);
    const bool timed = dispatch->workspace->run.timed && launch->kernel != KERNEL_begin_frame;
    return (!timed ||
            add_mark(dispatch, statistic_for_time(launch->first_stage, launch->last_stage))) &&
           CU(dispatch->cu, dispatch->error, cuLaunchKernel, node.func, node.gridDimX,
              node.gridDimY, 1, node.blockDimX, 1, 1, node.sharedMemBytes,
              dispatch->workspace->stream.handle, arguments, NULL);
}

static bool build_graph(struct dispatch *dispatch, CUgraphExec *result) {
    if (!CU(dispatch->cu, dispatch->error, cuGraphCreate, &dispatch->graph, 0))
        return false;
    const bool built =
        for_each_launch(&dispatch->encoder->launcher, &dispatch->workspace->run, start_launch,
                        dispatch) &&
        CU(dispatch->cu, dispatch->error, cuGraphInstantiateWithFlags, result, dispatch->graph, 0);
    dispatch->cu->cuGraphDestroy(dispatch->graph);
    return built;
}

bool dispatch_run(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                  htj2k_error *error) {
    const struct run *run = &workspace->run;
    struct dispatch dispatch = {encoder, &encoder->gpu->cu, workspace, error, NULL, NULL};
    workspace->mark_count = 0;
    if (run->count > 1 || run->timed || stage_mask(run->first, run->last) != ALL_STAGES)
        return for_each_launch(&encoder->launcher, run, start_launch, &dispatch) &&
               (!run->timed || add_mark(&dispatch, STATISTICS));
    CUgraphExec *graph = &workspace->graphs[run->params->budget.bytes != 0];
    return (*graph || build_graph(&dispatch, graph)) &&
           CU(dispatch.cu, error, cuGraphLaunch, *graph, workspace->stream.handle);
}

bool dispatch_collect_times(const struct cuda_encoder *encoder,
                            const struct cuda_workspace *workspace, htj2k_error *error) {
    for (size_t i = 1; i < workspace->mark_count; i++) {
        float milliseconds;
        if (!CU(&encoder->gpu->cu, error, cuEventElapsedTime, &milliseconds,
                workspace->marks[i - 1].event, workspace->marks[i].event))
            return false;
        statistics_add(encoder->statistics, workspace->marks[i - 1].statistic,
                       (uint64_t)(milliseconds * 1e6));
    }
    return true;
}

void dispatch_forget_graphs(const struct cuda_encoder *encoder, struct cuda_workspace *workspace) {
    for (int budgeted = 0; budgeted < 2; budgeted++) {
        if (workspace->graphs[budgeted] && !encoder->gpu->hung)
            encoder->gpu->cu.cuGraphExecDestroy(workspace->graphs[budgeted]);
        workspace->graphs[budgeted] = NULL;
    }
}

void dispatch_close(const struct cuda_encoder *encoder, struct cuda_workspace *workspace) {
    dispatch_forget_graphs(encoder, workspace);
    for (size_t i = 0; i < workspace->marks_made; i++)
        gpu_destroy_event(encoder->gpu, workspace->marks[i].event);
    free(workspace->marks);
}
