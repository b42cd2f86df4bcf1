/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Putting a run's launches on its workspace's stream. The GPU's context must be current. */
#pragma once

#include "cuda/encode/workspace.h"

/* Loads the encoder's module of kernels, unless the GPU has it already. */
bool dispatch_load_kernels(struct gpu *gpu, htj2k_error *error);

/* Builds now the graph that a run of all stages would start, if it would start one. */
bool dispatch_prepare(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                      const struct run *run, htj2k_error *error);

/* Queues the workspace's run, with time marks if it is timed. */
bool dispatch_run(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                  htj2k_error *error);

/* Queues the late part of a lone frame, which dispatch_run() may hold back. */
bool dispatch_late_part(struct cuda_workspace *workspace, htj2k_error *error);
