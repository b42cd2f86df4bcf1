/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code-streams' way out of a workspace. Kernels write straight to an output in CUDA memory. For one
 * in host memory they write to the workspace, from which it is copied once its size is known. The
 * GPU's context must be current. */
#pragma once

#include "cuda/encode/workspace.h"

/* Checks that kernels can write to an output that is given as CUDA memory. */
bool delivery_check(const struct gpu *gpu, const struct output *output, htj2k_error *error);

/* Gives the bytes of the workspace's `code_streams` that an output of this run takes. */
size_t delivery_room(const struct cuda_encoder *encoder, const struct run *run,
                     const struct output *output);

/* Checks the outputs of the workspace's run, and makes room for them. */
bool delivery_prepare(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                      htj2k_error *error);

/* Once the kernels are done, starts to copy a lone frame's code-stream if that needs no wait. What
 * fails here is tried again by delivery_complete(). */
void delivery_begin(const struct cuda_encoder *encoder, struct cuda_workspace *workspace);

/* Once the kernels are done, copies the code-streams to the host and waits.
 */
bool delivery_complete(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                       htj2k_error *error);
