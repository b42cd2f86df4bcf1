/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A CUDA encoder: the tables that its workspaces share, and each workspace's stream and memory. The
 * calls here need the GPU's context to be current. */
#pragma once

#include "cuda/encode/launches.h"
#include "cuda/runtime/time_marks.h"
#include "cuda/runtime/transfer.h"

/* All of its memory grows to what the largest run so far has needed. */
struct cuda_workspace {
    struct gpu_stream stream;
    struct run run;

    struct allocations memory; /* It holds the next three, for a wave of `work_frames`. */
    struct work work;
    struct header_string *headers;
    struct symbol_unit *symbols;
    uint32_t work_frames;

    struct buffer mailboxes;    /* Each frame of a run has one. */
    struct buffer code_streams; /* These are on their way to the host. */
    struct transfers transfers;

    CUfunction kernels[KERNEL_COUNT]; /* Each is found when it is first needed. */
    CUgraphExec graphs[2];            /* A lone frame's are kept, without a budget and with one. */
    CUgraphExec late_graph;           /* It is the second one's late part. */
    bool late_part_held;              /* The run's late part has not been queued. */
    bool delivering;                  /* The copies of its code-streams have been queued. */
    struct time_marks marks;
};

struct cuda_encoder {
    struct gpu *gpu;
    struct counters *counters;
    struct stager stager;
    struct launcher launcher;
    struct allocations memory;
    struct plan plan; /* This copy holds device addresses. */
    const struct strip *strips[MAX_LEVELS][STRIP_HEIGHTS];
    atomic_uint wary_frames; /* So many more frames queue their late parts at once. */
    uint32_t workspace_count;
    struct cuda_workspace workspaces[];
};

/* Opens the encoder's workspaces and uploads its tables. Closing is due whether this succeeds or
 * not. */
bool workspaces_open(struct cuda_encoder *encoder, const struct plan *plan, htj2k_error *error);
void workspaces_close(struct cuda_encoder *encoder);

/* Grows the working memory and the mailboxes for a run of so many frames. */
bool workspace_make_room(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                         size_t count, htj2k_error *error);
