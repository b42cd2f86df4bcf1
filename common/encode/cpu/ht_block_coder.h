/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The HT block coder on the CPU. Each call quantises and codes one block, apart from all others. */
#pragma once

#include "common/encode/cpu/band_rows.h"
#include "common/encode/math/choice.h"

/* `rows` start at the block's first sample. */
typedef void code_block_fn(const struct plan *plan, const struct work *work,
                           enum quantise_mode mode, uint32_t block, struct band_rows rows);
code_block_fn code_block_baseline, code_block_avx2, code_block_avx512;
