/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first two stages on their own, with planes that are stored. */
#pragma once

#include "common/encode/math/work.h"

/* Gives the rows that hold component `c` of plan.component, or the one that is `further` past it.
 */
CODEC_FN struct plane plane_of_component(const struct plan *plan, const struct frame_params *params,
                                         uint32_t c, uint32_t further) {
    struct plane plane = params->planes[plan->component[c].plane];
    plane.data += further * ((ptrdiff_t)plan->further_rows * plane.stride + plan->further_bytes);
    return plane;
}

/* Turns a level-shifted sample into the wavelet's input. `t` is one of the first transforms; under
 * a colour transform, the first component's does the work of all three, whose transforms follow it.
 */
CODEC_FN void colour_in_place(const struct plan *plan, const struct work *work,
                              const struct transform *t, int32_t x, int32_t y) {
    coef *own = work->coefs + area_index(t->source, x, y);
    if (!plan->colour_transform || t->component == ALPHA_COMPONENT) {
        *own = sample_to_coef(plan->reversible, *own);
    } else if (t->component == 0) {
        coef *second = work->coefs + area_index(t[1].source, x, y),
             *third = work->coefs + area_index(t[2].source, x, y);
        const coef r = sample_to_coef(plan->reversible, *own),
                   g = sample_to_coef(plan->reversible, *second),
                   b = sample_to_coef(plan->reversible, *third);
        *own = colour_transform(plan->reversible, colour_row_for(plan->reversible, 0), r, g, b);
        *second = colour_transform(plan->reversible, colour_row_for(plan->reversible, 1), r, g, b);
        *third = colour_transform(plan->reversible, colour_row_for(plan->reversible, 2), r, g, b);
    }
}
