/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first step of a script: checking and copying the pictures that the caller submits. */
#pragma once

#include "common/decode/script.h"

/* Empties the script, and takes the pictures. It fails only for a fault of the caller's structs, or
 * for want of memory. A picture whose boxes are bad has its `failure` set. */
bool script_take_pictures(struct script *script, const htj2k_picture *pictures, size_t count,
                          htj2k_error *error);
