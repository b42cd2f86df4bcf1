/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This makes a frame's parameters from settings: its steps, its main header and its budget. */
#pragma once

#include "common/encode/math/plan_tables.h"
#include "common/encode/run.h"

/* Builds all but the planes and the output, which differ for each picture. */
bool params_build(struct frame_params *params, const struct settings *settings,
                  const struct plan *plan, htj2k_error *error);

/* Makes a copy of `common` for one picture, still without its planes. */
void params_for_picture(struct frame_params *params, const struct frame_params *common,
                        const struct picture *picture, struct outcome *outcome);
