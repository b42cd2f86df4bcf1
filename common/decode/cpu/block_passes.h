/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries out a pass task on the CPU. It is compiled once for each instruction set. */
#pragma once

#include "common/base/instruction_sets.h"
#include "common/decode/math/classic_passes.h"

/* The block's own task has been done. False if the block is damaged; its samples stay zeros. */
typedef bool run_passes_fn(const struct pass_tables *tables, const struct block_task *task,
                           const struct pass_task *passes, const struct piece_task *pieces,
                           uint8_t *bands);

run_passes_fn run_passes_baseline, run_passes_avx2, run_passes_avx512;
