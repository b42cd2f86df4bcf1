/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a picture's components reach the caller's planes: directly, or by packing. */
#pragma once

#include "common/decode/script.h"

/* Finds the picture's channels and size. Checks its planes against those, adds them and its
 * components' routes to the script, and takes the spare memory that those need. */
bool script_route_outputs(struct script *script, struct scripted_picture *picture,
                          const struct decode_plan *plan, htj2k_error *error);

/* The target of a component's last levels, for a level that starts at the picture's corner. */
struct level_target component_target(const struct script *script,
                                     const struct scripted_picture *picture, uint32_t component,
                                     uintptr_t spare);

/* Adds a task for each of the picture's planes that is packed. */
bool script_add_packing(struct script *script, const struct scripted_picture *picture,
                        uintptr_t spare, htj2k_error *error);
