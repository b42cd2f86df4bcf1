/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last step of a script: the tasks that hold addresses. */
#pragma once

#include "common/decode/script.h"

/* Adds the level tasks and the pack tasks of all pictures. `bands` and `spare` are the addresses of
 * the back end's memory, of at least `bands_size` and `spare_size` bytes. */
bool script_place(struct script *script, uintptr_t bands, uintptr_t spare, htj2k_error *error);
