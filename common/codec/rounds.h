/* The rounds of rate control, for either block coder. */
#pragma once

#include "search.h"
#include "truncation.h"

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
