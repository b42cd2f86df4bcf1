/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What rate control finds out about a frame before its first round, on the CPU. */
#pragma once

#include "common/encode/math/work.h"

typedef void survey_fn(const struct plan *plan, const struct work *work, uint32_t first,
                       uint32_t end);

/* Tries the rungs from `first` up to `end`, and leaves the best in work.survey. */
survey_fn match_rungs_baseline, match_rungs_avx2, match_rungs_avx512;

/* Adds the blocks from `first` up to `end` to work.survey's counts. */
survey_fn survey_blocks_baseline, survey_blocks_avx2, survey_blocks_avx512;
