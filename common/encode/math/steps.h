/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A band's quantiser step (E.1), at any scale that rate control may choose. */
#pragma once

#include "common/encode/math/layout.h"

#define REVERSIBLE_GUARD_BITS 3
#define IRREVERSIBLE_GUARD_BITS 2

/* Gives the step that a code stands for, in a band of this range. */
CODEC_FN float step_size(uint32_t code, float range) {
    const uint32_t exponent = FLOAT_BIAS - (code >> MANTISSA_BITS),
                   mantissa = code % (1 << MANTISSA_BITS);
    return range * coef_to_float((coef)((exponent << MANTISSA_BITS | mantissa)
                                        << (FLOAT_MANTISSA_BITS - MANTISSA_BITS)));
}

/* Gives an irreversible band's step. A larger scale never gives a finer step or more bit-planes. */
CODEC_FN struct step step_at(struct step_rule rule, float scale) {
    const float wanted = rule.finest + (scale - 1) * rule.unit;
    const bool vanished = !(wanted < rule.coarsest);
    const uint32_t dropped = FLOAT_MANTISSA_BITS - MANTISSA_BITS;
    const int32_t rounded =
        (coef_from_float(vanished ? rule.coarsest : wanted) + (1 << dropped) / 2) >> dropped;
    const int32_t exponent = FLOAT_BIAS - (rounded >> MANTISSA_BITS);
    const uint16_t code = (uint16_t)(exponent << MANTISSA_BITS | rounded % (1 << MANTISSA_BITS));
    const float reciprocal = exponent && !vanished ? 1 / step_size(code, rule.range) : 0;
    const struct step step = {code, (uint16_t)(IRREVERSIBLE_GUARD_BITS + exponent - 1), reciprocal};
    return step;
}

/* Sets one band's step, in the main header too. */
CODEC_FN void scale_step(struct frame_params *params, uint32_t index, float scale) {
    const struct step_rule rule = params->rules[index];
    if (rule.range == 0)
        return; /* The picture has no such band. */
    params->steps[index] = step_at(rule, scale);
    if (rule.header_offset)
        put_number(params->header + rule.header_offset, params->steps[index].code, 2);
}
