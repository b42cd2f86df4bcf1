/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets frames' pixels to where the kernels can read them, or to where the CPU can. */
#pragma once

#include "common/base/pool.h"
#include "common/device/backend.h"
#include "cuda/encode/kernel_args.h"
#include "cuda/runtime/gpu_memory.h"
#include "cuda/runtime/stream.h"

/* What an encoder's workspaces share. The pool copies pageable memory, and is opened by the first
 * frame that has any. */
struct stager {
    struct gpu *gpu;
    const struct plan *plan;
    struct statistics *statistics;
    struct lazy_pool pool;
};

void stager_init(struct stager *stager, struct gpu *gpu, const struct plan *plan,
                 struct statistics *statistics);

/* A workspace's room for frames that need a copy. It is allocated by the first such frames. */
struct upload {
    struct buffer device, staged;
    struct transfer *transfers;
    size_t transfer_room;
};

/* That memory which is given as CUDA's is. */
bool check_input(const struct stager *stager, const struct input *input, htj2k_error *error);

/* Queues on `stream` whatever copies the run's inputs need, and tells each mailbox where its pixels
 * will be. */
bool upload_frames(struct stager *stager, struct upload *upload, const struct run *run,
                   struct gpu_stream *stream, struct mailbox *mailboxes, htj2k_error *error);

bool upload_reserve(struct stager *stager, struct upload *upload, const struct input *input,
                    htj2k_error *error);

/* Queues a copy of an input that is not in host memory, and makes `input` describe the copy. */
bool download_frame(const struct stager *stager, struct upload *upload, struct input *input,
                    struct gpu_stream *stream, htj2k_error *error);
