/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's first kernel. It reads what changes from pinned host memory, so that one unchanging
 * graph serves every frame. */
#pragma once

#include "cuda/encode/kernels/frame_args.cuh"

/* Fetches the frame's parameters and clears the survey and the tag trees. A thread takes a word of
 * each. */
KERNEL(begin_frame) {
    const uint32_t index = thread_index(args);
    if (index < sizeof(frame_params) / sizeof(uint32_t))
        reinterpret_cast<uint32_t *>(args.work.params)[index] =
            reinterpret_cast<const uint32_t *>(&args.mail->params)[index];
    if (index < SURVEY_BINS)
        args.work.survey->quads[index] = 0;
    if (index == 0)
        args.work.survey->match = args.work.survey->misfit = args.symbols->taken = 0;
    if (index < args.plan.node_count)
        args.work.nodes[index] = EMPTY_NODE;
}
