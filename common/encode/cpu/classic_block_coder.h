/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classic block coder on the CPU. Each call quantises and codes one block, apart from all
 * others. */
#pragma once

#include "common/encode/math/choice.h"
#include "common/encode/math/work.h"

typedef void code_classic_block_fn(const struct plan *plan, const struct work *work,
                                   enum quantise_mode mode, uint32_t block);
code_classic_block_fn code_classic_block_baseline, code_classic_block_avx2,
    code_classic_block_avx512;
