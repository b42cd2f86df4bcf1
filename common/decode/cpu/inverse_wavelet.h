/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Undoes one wavelet level on one strip. It is compiled once for each instruction set. */
#pragma once

#include "common/base/instruction_sets.h"
#include "common/decode/math/decode_tasks.h"

/* A strip's rows stay in the first-level cache, and its height makes the overlap with the next
 * small. */
#define CPU_LEVEL_STRIP_WIDTH 480
#define CPU_LEVEL_STRIP_HEIGHT 128

typedef void undo_level_fn(const struct level_task *task, enum sweep_kind kind, uint32_t strip);

undo_level_fn undo_level_baseline, undo_level_avx2, undo_level_avx512;
