/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options `bitrate`, `bits-per-pixel` and `rate-control`, as bytes for each frame. */
#pragma once

#include "common/encode/math/work.h"
#include "common/encode/settings.h"

/* Padding beyond this would only fill memory. */
#define MAX_PADDED_SIZE (1U << 30)

/* Fills in params->budget, once the main header is written. */
bool budget_resolve(struct frame_params *params, const struct settings *settings,
                    const struct plan *plan, htj2k_error *error);

/* Gives the bytes that the rates allow a picture, its wrapper included. `bitrate` needs its frame
 * rate.
 */
uint64_t budget_allowance(const struct settings *settings);
