/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a code-stream's packets to a task for each of its blocks. */
#pragma once

#include "common/decode/script.h"

/* Reads the packets that the plan needs, from the script's present headers. `bytes` is the place
 * at which the back end will find the code-stream. Damage is no failure: it is noted in the
 * picture. */
bool script_read_blocks(struct script *script, struct scripted_picture *picture,
                        const struct decode_plan *plan, uintptr_t bytes, htj2k_error *error);
