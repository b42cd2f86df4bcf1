/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packs samples into interleaved formats. It is compiled once for each instruction set. */
#pragma once

#include "common/base/instruction_sets.h"
#include "common/decode/math/decode_tasks.h"

/* Packs at most `most` strips that lie side by side, from `strip` on, and gives their number. */
typedef uint32_t pack_strips_fn(const struct pack_task *task, const int32_t *palettes,
                                uint32_t strip, uint32_t most);

pack_strips_fn pack_strips_baseline, pack_strips_avx2, pack_strips_avx512;
