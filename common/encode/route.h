/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Routes that pass between the CPU and the GPU. A stretch is a part of one that stays on one side.
 */
#pragma once

#include "common/encode/encoder.h"

/* Gives the last stage of the stretch that starts at `first` and ends by `last`. */
htj2k_stage stretch_end(uint32_t cpu_stages, htj2k_stage first, htj2k_stage last);

/* Runs the stages on the run's one picture, each on its side, and waits for them. Data from before
 * the first stage, and from after the last, is in the workspace's working memory on the CPU. The
 * workspace must have admitted the picture. */
bool route_run(htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
               htj2k_error *error);

/* These three run each frame of a job in that way, on one of the encoder's router threads. */
bool route_start(struct encode_job *job, htj2k_error *error);
bool route_poll(const struct encode_job *job);
bool route_wait(const struct encode_job *job, htj2k_error *error);

/* Allocates what such a job of the run's one picture would. It first waits for the workspace. */
bool route_reserve(htj2k_encoder *encoder, uint32_t workspace, const struct run *run,
                   htj2k_error *error);
