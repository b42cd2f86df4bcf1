/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds the pass tasks of a picture whose blocks are not all single HT cleanup passes. */
#pragma once

#include "common/decode/script.h"

/* The picture's blocks are the script's last, and have their cleanup passes. The packet reader
 * still has its pieces. `bytes` is the address of its code-stream. */
bool script_read_passes(struct script *script, struct scripted_picture *picture,
                        const struct decode_plan *plan, uintptr_t bytes, htj2k_error *error);
