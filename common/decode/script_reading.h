/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The second step of a script: reading a picture's code-stream, within the decoder's limits. */
#pragma once

#include "common/decode/script.h"

/* `bytes` is the place at which the back end will find the code-stream. Whatever goes wrong fails
 * this picture alone, and leaves nothing of it in the script. Gives the number of plans it made. */
uint32_t script_read_picture(struct script *script, size_t index, uintptr_t bytes);
