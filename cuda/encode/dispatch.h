/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Putting a run's launches on its workspace's stream, and timing them. The GPU's context must be
 * current. */
#pragma once

#include "cuda/encode/workspace.h"

/* One whole frame is a graph, which is quicker to start. Anything else is launched kernel by
 * kernel. */
bool dispatch_run(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                  htj2k_error *error);

/* Once the run is done, adds its times to the statistics. */
bool dispatch_collect_times(const struct cuda_encoder *encoder,
                            const struct cuda_workspace *workspace, htj2k_error *error);

/* Graphs hold the addresses of the workspace's memory, so they go before that moves. */
void dispatch_forget_graphs(const struct cuda_encoder *encoder, struct cuda_workspace *workspace);

void dispatch_close(const struct cuda_encoder *encoder, struct cuda_workspace *workspace);
