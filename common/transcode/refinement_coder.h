/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes HT's SigProp pass, and MagRef after it (T.814, 7.4 and 7.5). */
#pragma once

#include "common/transcode/block_content.h"

/* A sample takes at most two bits, a byte holds at least seven, and each pass may add a byte. */
#define MOST_REFINEMENT_BYTES (2 * MAX_BLOCK_SAMPLES / 7 + 4)

/* Writes the segment that follows a cleanup pass of all but the content's last bit-plane, up to its
 * last pass. Gives the segment's size. */
uint32_t code_refinement(const struct block_content *content,
                         uint8_t segment[MOST_REFINEMENT_BYTES]);
