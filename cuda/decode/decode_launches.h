/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A script as the kernel launches that carry it out. The GPU's context must be current. */
#pragma once

#include "common/decode/script.h"
#include "cuda/decode/decode_args.h"
#include "cuda/runtime/launch.h"
#include "cuda/runtime/time_marks.h"

#define DECODE_KERNEL_ID(name) KERNEL_##name,
enum decode_kernel { DECODE_KERNELS(DECODE_KERNEL_ID) DECODE_KERNEL_COUNT };

/* Loads the decoder's module, and finds its kernels. */
bool decode_kernels_find(struct gpu *gpu, CUfunction kernels[DECODE_KERNEL_COUNT],
                         htj2k_error *error);

/* Where a script's tables and memory are on the GPU. */
struct placed_script {
    const struct script *script;
    struct decode_args memory; /* Only the pointers before `tasks` are read. */
    const struct block_task *blocks;
    const struct level_task *levels;
    const struct pack_task *packs;
};

/* A workspace has one. It starts as zeros. */
struct decode_launcher {
    ARRAY_OF(struct decode_launch) launches, last_launches;
    CUgraphExec graph; /* It runs `last_launches`, or is NULL. */
    struct time_marks marks;
};

/* Launches that are the same as the last job's become a graph, which is quicker to start. Steps and
 * the caller's addresses lie in the tables, so a stream's frames all have the same launches. */
bool decode_launcher_run(struct decode_launcher *launcher, struct gpu_stream *stream,
                         const CUfunction kernels[DECODE_KERNEL_COUNT],
                         const struct placed_script *placed, struct counters *counters,
                         htj2k_error *error);

void decode_launcher_free(struct decode_launcher *launcher, struct gpu *gpu);
