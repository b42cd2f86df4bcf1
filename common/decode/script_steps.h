/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A code-stream's steps: they give each band its scale, and decide whether it is narrow or wide. */
#pragma once

#include "common/decode/script.h"

/* Adds a struct level_steps for each level of the plan, from the script's present headers, and
 * takes the memory for the picture's bands. */
bool script_read_steps(struct script *script, struct scripted_picture *picture,
                       const struct decode_plan *plan, htj2k_error *error);
