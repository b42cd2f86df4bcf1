/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rounds of rate control, for either block coder. */
#pragma once

#include "common/encode/math/search.h"
#include "common/encode/math/truncation.h"

CODEC_FN void begin_rounds(const struct plan *plan, const struct work *work) {
    if (plan->classic)
        begin_truncation(work);
    else
        begin_search(plan, work);
}

CODEC_FN void end_round(const struct plan *plan, const struct work *work) {
    if (plan->classic)
        judge_cut(plan, work);
    else
        judge_round(plan, work);
}
