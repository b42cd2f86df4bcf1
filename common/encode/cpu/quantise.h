/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quantising as a stage of its own, and the serial parts of rate control, on the CPU. */
#pragma once

#include "common/encode/math/work.h"

void quantise_block(const struct plan *plan, const struct work *work, uint32_t index);

/* These set a round's steps: the first after the survey, and the next after the packets are summed.
 */
void first_round(const struct plan *plan, const struct work *work);
void next_round(const struct plan *plan, const struct work *work);

/* Decides, once the classic coder has coded the blocks, whether it must code them again. */
void review_blocks(const struct plan *plan, const struct work *work);

/* Chooses the coding passes that each classic block keeps in this round. */
void cut_blocks(const struct plan *plan, const struct work *work);
