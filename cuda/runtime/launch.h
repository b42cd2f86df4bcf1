/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Starting kernels: one by one, or as a graph, which is quicker to start again and again. The GPU's
 * context must be current. */
#pragma once

#include "cuda/runtime/stream.h"

struct kernel_call {
    CUfunction kernel;
    uint32_t columns, rows;         /* The grid has so many thread blocks. */
    uint32_t threads, shared_bytes; /* Each thread block has so many. */
    void *argument;                 /* A kernel has one argument, which is copied from here. */
};

bool stream_launch(struct gpu_stream *stream, const struct kernel_call *call, htj2k_error *error);

/* A graph that is being built. Its kernels will run in the order in which they are added. */
struct graph_draft {
    struct gpu *gpu;
    CUgraph graph;
    CUgraphNode last;
};

/* If beginning succeeds, the draft must be discarded, whether it has been finished or not. */
bool graph_begin(struct graph_draft *draft, struct gpu *gpu, htj2k_error *error);
bool graph_add(struct graph_draft *draft, const struct kernel_call *call, htj2k_error *error);
bool graph_finish(const struct graph_draft *draft, CUgraphExec *graph, htj2k_error *error);
void graph_discard(struct graph_draft *draft);

bool stream_launch_graph(struct gpu_stream *stream, CUgraphExec graph, htj2k_error *error);

/* Frees the graph, unless it is NULL, and sets it to NULL. */
void graph_free(struct gpu *gpu, CUgraphExec *graph);
