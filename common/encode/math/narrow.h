/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Coefficients in 16 bits. The finest level's HL, LH and HH are three quarters of a picture, and
 * where quantiser.c finds that they fit, the wavelet stores each as a sign and a magnitude:
 *
 * - At a fixed step, the magnitude is quantised already, and nothing is lost.
 * - With a rate or effort=best, it counts units of at most 1/64 of the finest step. This is called
 *   fixed point, and the band's rule and step are in those units too. Large magnitudes are rare,
 *   and count eight units at a time.
 *
 * A narrow coefficient has the same index that a wide one would have, among half-words.
 */
#pragma once

#include "common/encode/math/quad.h"
#include "common/encode/math/work.h"

typedef uint16_t __attribute__((may_alias)) narrow_coef;

#define NARROW_SIGN 0x8000U
#define MAX_NARROW_MAGNITUDE 0x7FFFU

/* Fixed point has a magnitude for each of the first 4096 units. From there on it has the groups of
 * units, plus GROUP_OFFSET. */
#define GROUP_UNITS 8
#define GROUP_OFFSET (512 * (GROUP_UNITS - 1))
#define MAX_UNITS ((MAX_NARROW_MAGNITUDE - GROUP_OFFSET) * GROUP_UNITS)

/* `step` is that of a block or a probe, and says which band it is in. */
CODEC_FN bool is_finest_band(const struct plan *plan, uint32_t step) {
    const uint32_t band = step % MAX_BANDS;
    return band > 0 && band_level(plan->levels, band) == 1;
}

CODEC_FN bool is_narrow(const struct plan *plan, const struct frame_params *params, uint32_t step) {
    return params->finest.narrow && is_finest_band(plan, step);
}

CODEC_FN narrow_coef *narrow_coefs(const struct work *work) {
    return (narrow_coef *)(void *)work->coefs;
}

CODEC_FN uint32_t grouped(uint32_t units) {
    return min_u32(units, units / GROUP_UNITS + GROUP_OFFSET);
}

CODEC_FN uint32_t narrow_magnitude(bool reversible, bool fixed_point, coef value, float factor) {
    if (reversible)
        return (uint32_t)max_i32(value, -value);
    const uint32_t units = (uint32_t)(int32_t)in_steps(value, factor);
    return fixed_point ? grouped(units) : units;
}

/* Integers and floats keep their sign alike. */
CODEC_FN uint32_t narrowed(bool reversible, bool fixed_point, coef value, float factor) {
    return narrow_magnitude(reversible, fixed_point, value, factor) |
           ((uint32_t)value >> 16 & NARROW_SIGN);
}

/* Gives the middle of a fixed-point magnitude's unit or group. A float of 2^23 has the magnitude
 * for its low bits, which saves converting. */
CODEC_FN float middle_of_units(uint32_t magnitude) {
    const float base = 1 << FLOAT_MANTISSA_BITS;
    const float unit = coef_to_float(coef_from_float(base) | (coef)magnitude) - (base - 0.5F);
    const float group = fmaf(unit, GROUP_UNITS, -GROUP_OFFSET * GROUP_UNITS);
    return coef_to_float(max_i32(coef_from_float(unit), coef_from_float(group)));
}

/* Gives a narrow coefficient as an integer, or as a float if it is in fixed point. */
CODEC_FN coef widened(bool fixed_point, uint32_t narrow) {
    const uint32_t magnitude = narrow & MAX_NARROW_MAGNITUDE;
    if (fixed_point)
        return coef_from_float(middle_of_units(magnitude)) | (coef)((narrow & NARROW_SIGN) << 16);
    return narrow & NARROW_SIGN ? -(coef)magnitude : (coef)magnitude;
}

/* Gives the float at `index`, for rate control and effort=best. */
CODEC_FN coef float_at(const struct work *work, bool narrow, uint32_t index) {
    return narrow ? widened(true, narrow_coefs(work)[index]) : work->coefs[index];
}

/* Where a run may stop after the wavelet, all coefficients stay wide. This then gives the float
 * that fixed point would have led to. */
CODEC_FN coef as_fixed_point(coef value, float factor) {
    const float units = in_steps(value, factor);
    if (units > MAX_UNITS) /* Only the stage API's caller can have brought such a value. */
        return coef_from_float(coef_to_float(value) * factor);
    return widened(true, narrowed(false, true, value, factor));
}

/* Gives what the pass before the block coder (see struct run_plan) makes of a coefficient. */
CODEC_FN coef before_coding(const struct plan *plan, const struct frame_params *params,
                            uint32_t step, coef value) {
    const struct finest_bands *finest = &params->finest;
    if (!finest->fixed_point)
        return quantise_signed(value, params->steps[step].reciprocal);
    if (!is_finest_band(plan, step))
        return value;
    return as_fixed_point(value,
                          finest->factors[step / MAX_BANDS][band_orientation(step % MAX_BANDS)]);
}
