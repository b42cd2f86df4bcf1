/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Routes that pass between the CPU and the GPU. */
#pragma once

#include "common/encode/encoder.h"

/* The last stage of the stretch that starts at `first`, stays on one side, and ends by `last`. */
htj2k_stage stretch_end(uint32_t cpu_stages, htj2k_stage first, htj2k_stage last);

/* Runs the stages on the run's one picture, each on its side, and waits for them. Data from before
 * the first stage, and from after the last, is in the workspace's working memory on the CPU. The
 * workspace must have admitted the picture. */
bool route_run(htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
               htj2k_error *error);

/* Does that for each frame of a job, on one of the encoder's router threads. Its state is the
 * encoder. */
extern const struct runner split_runner;
