/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A CUDA encoder: the tables that its workspaces share, and each workspace's stream and memory. */
#pragma once

#include "cuda/encode/launches.h"
#include "cuda/runtime/upload.h"

/* From this event to the next, the time goes to `statistic`. */
struct time_mark {
    CUevent event;
    enum statistic statistic;
};

struct cuda_workspace {
    struct gpu_stream stream;
    struct run run;

    /* All memory grows to what the largest run so far has needed. */
    struct allocations memory; /* for the three below */
    struct work work;
    struct header_string *headers;
    uint8_t *symbols;
    uint32_t work_frames;
    struct buffer mailboxes;    /* one for each frame of a run */
    struct buffer code_streams; /* on their way to the host */
    struct upload upload;

    /* dispatch.c's own. */
    CUfunction functions[KERNEL_COUNT];
    CUgraphExec graphs[2]; /* without and with a budget */
    struct time_mark *marks;
    size_t mark_count, marks_made;
};

struct cuda_encoder {
    struct gpu *gpu;
    struct statistics *statistics;
    struct stager stager;
    struct launcher launcher;
    struct allocations memory;
    struct plan plan; /* with device addresses */
    const struct strip *strips[MAX_LEVELS][STRIP_HEIGHTS];
    uint32_t workspace_count;
    struct cuda_workspace workspaces[];
};

/* All of these need the GPU's context to be current. */

/* tables_close() and workspace_close() are due whether opening succeeds or not. */
bool tables_open(struct cuda_encoder *encoder, const struct plan *plan, htj2k_error *error);
void tables_close(struct cuda_encoder *encoder);
bool workspace_open(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                    htj2k_error *error);
void workspace_close(struct cuda_encoder *encoder, struct cuda_workspace *workspace);

/* Grows the working memory and the mailboxes for a run of so many frames. */
bool workspace_make_room(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                         size_t count, htj2k_error *error);
