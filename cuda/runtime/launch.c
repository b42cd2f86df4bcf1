/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/launch.h"

bool stream_launch(struct gpu_stream *stream, const struct kernel_call *call, htj2k_error *error) {
    void *arguments[] = {call->argument};
    return CU(&stream->gpu->cu, error, cuLaunchKernel, call->kernel, call->columns, call->rows, 1,
              call->threads, 1, 1, call->shared_bytes, stream->handle, arguments, NULL);
}

bool graph_begin(struct graph_draft *draft, struct gpu *gpu, htj2k_error *error) {
    *draft = (struct graph_draft){.gpu = gpu};
    return CU(&gpu->cu, error, cuGraphCreate, &draft->graph, 0);
}

bool graph_add(struct graph_draft *draft, const struct kernel_call *call, htj2k_error *error) {
    void *arguments[] = {call->argument};
    const CUDA_KERNEL_NODE_PARAMS node = {.func = call->kernel,
                                          .gridDimX = call->columns,
                                          .gridDimY = call->rows,
                                          .gridDimZ = 1,
                                          .blockDimX = call->threads,
                                          .blockDimY = 1,
                                          .blockDimZ = 1,
                                          .sharedMemBytes = call->shared_bytes,
                                          .kernelParams = arguments};
    CUgraphNode before = draft->last;
    return CU(&draft->gpu->cu, error, cuGraphAddKernelNode, &draft->last, draft->graph, &before,
              before ? 1 : 0, &node);
}

bool graph_finish(const struct graph_draft *draft, CUgraphExec *graph, htj2k_error *error) {
    return CU(&draft->gpu->cu, error, cuGraphInstantiateWithFlags, graph, draft->graph, 0);
}

void graph_discard(struct graph_draft *draft) {
    draft->gpu->cu.cuGraphDestroy(draft->graph);
}

bool stream_launch_graph(struct gpu_stream *stream, CUgraphExec graph, htj2k_error *error) {
    return CU(&stream->gpu->cu, error, cuGraphLaunch, graph, stream->handle);
}

void graph_free(struct gpu *gpu, CUgraphExec *graph) {
    if (*graph && !gpu->hung)
        gpu->cu.cuGraphExecDestroy(*graph);
    *graph = NULL;
}
