/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/wavelet_kernels.h"

#include "common/base/error.h"
#include "common/codec/lifting.h"
#include "common/syntax/segments.h"

#include <stdlib.h>

/* These are in Satk, above the wavelet's number and the type of its coefficients. */
enum {
    ATK_SYMMETRIC = 0x0800,
    ATK_REVERSIBLE = 0x1000,
    ATK_STARTS_ODD = 0x2000,
    ATK_MIRRORS = 0x4000
};

/* A coefficient of type n has 2^n bytes. */
enum number_type { INTEGER_8, INTEGER_16, FLOAT_32, FLOAT_64, FLOAT_128 };

/* These keep a reversible step's sum within 64 bits, and an irreversible one's finite. */
#define MOST_WEIGHT 65536.0
#define MOST_SHIFT 63

uint32_t atk_number(const uint8_t *atk) {
    return atk[1];
}

bool atk_is_reversible(const uint8_t *atk) {
    return big_16(atk) & ATK_REVERSIBLE;
}

struct atk_reader {
    struct segment_walk bytes;
    enum number_type type, residue_type;
    bool too_short, too_long, out_of_range;
};

static uint32_t take_byte(struct atk_reader *in) {
    in->too_short |= in->bytes.at == in->bytes.end;
    return in->too_short ? 0 : *in->bytes.at++;
}

/* `bits` has the first 64 bits of an IEEE 754 number. One that is too small to matter becomes 0. */
static double float_value(uint64_t bits, int exponent_bits) {
    const int exponent = (int)(bits << 1 >> (64 - exponent_bits)) - (1 << (exponent_bits - 1)) + 1;
    const double size =
        ldexp(1 + ldexp((double)(bits << (1 + exponent_bits)), -64), min_i32(exponent, FLOAT_BIAS));
    if (exponent <= -FLOAT_BIAS)
        return 0;
    return bits >> 63 ? -size : size;
}

static double take_number(struct atk_reader *in, enum number_type type) {
    static const int exponent_bits[] = {[FLOAT_32] = 8, [FLOAT_64] = 11, [FLOAT_128] = 15};
    uint64_t bits = 0;
    for (uint32_t i = 0; i < 1U << type; i++) {
        const uint64_t byte = take_byte(in);
        if (i < sizeof bits)
            bits |= byte << (56 - 8 * i);
    }
    if (type <= INTEGER_16)
        return (double)((int64_t)bits >> (64 - (8 << type)));
    return float_value(bits, exponent_bits[type]);
}

static coef take_coefficient(struct atk_reader *in, enum number_type type, bool is_integer) {
    const double value = take_number(in, type);
    if (fabs(value) > MOST_WEIGHT || (is_integer && value != floor(value))) {
        in->out_of_range = true;
        return 0;
    }
    return is_integer ? (coef)value : coef_from_float((float)value);
}

static void read_step(struct atk_reader *in, const struct wavelet_kernel *kernel, uint32_t parity,
                      struct kernel_step *step) {
    step->first = 1;
    /* Oatk counts pairs of samples, from the pair that the changed sample is in. */
    if (!kernel->symmetric)
        step->first = 2 * (int32_t)take_number(in, INTEGER_8) + (parity ? -1 : 1);
    if (kernel->reversible) {
        step->shift = min_u32(take_byte(in), MOST_SHIFT);
        step->residue = take_coefficient(in, in->residue_type, true);
    }
    step->weight_count = take_byte(in);
    in->too_long |= step->weight_count > MOST_STEP_WEIGHTS;
    for (uint32_t k = 0; k < step->weight_count && !in->too_long; k++)
        step->weights[k] = take_coefficient(in, in->type, kernel->reversible);
}

/* Gives the reader as it is at the end. */
static struct atk_reader read_kernel(struct wavelet_kernel *kernel, const uint8_t *atk,
                                     enum number_type type, enum number_type residue_type) {
    const uint32_t style = big_16(atk), size = big_16(atk - 2) - 2;
    struct atk_reader in = {
        .bytes = {atk + ATK_STYLE_SIZE, atk + size}, .type = type, .residue_type = residue_type};
    *kernel = (struct wavelet_kernel){.reversible = style & ATK_REVERSIBLE,
                                      .symmetric = style & ATK_SYMMETRIC,
                                      .repeats_edges = !(style & (ATK_MIRRORS | ATK_SYMMETRIC)),
                                      .first_parity = !!(style & ATK_STARTS_ODD),
                                      .gain = 1};
    if (!kernel->reversible)
        kernel->gain = coef_to_float(take_coefficient(&in, type, false));
    in.out_of_range |= fabsf(kernel->gain) < 1 / MOST_WEIGHT;
    const uint32_t count = take_byte(&in);
    in.too_long = count > MOST_KERNEL_STEPS;
    for (uint32_t s = 0; s < count && !in.too_long; s++)
        read_step(&in, kernel, (kernel->first_parity + s) & 1, &kernel->steps[s]);
    kernel->step_count = max_u32(count, 1);
    return in;
}

static bool has_right_length(const struct atk_reader *in) {
    return !in->too_short && in->bytes.at == in->bytes.end;
}

bool atk_read(struct wavelet_kernel *kernel, const uint8_t *atk, htj2k_error *error) {
    const enum number_type type = atk[0] & 7;
    if (type > FLOAT_128)
        return FAIL(error, HTJ2K_ERROR_UNREADABLE,
                    "an ATK segment has an unknown type of coefficient");
    struct atk_reader in = read_kernel(kernel, atk, type, type);
    /* OpenJPH takes every residue to have 16 bits. */
    if (type == INTEGER_8 && !has_right_length(&in))
        in = read_kernel(kernel, atk, type, INTEGER_16);
    if (in.too_long)
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED,
                    "an ATK segment has more than %d lifting steps, or more than %d weights in one",
                    MOST_KERNEL_STEPS, MOST_STEP_WEIGHTS);
    if (!has_right_length(&in))
        return FAIL(error, HTJ2K_ERROR_UNREADABLE,
                    "an ATK segment's length does not suit its lifting steps");
    if (in.out_of_range)
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED,
                    "an ATK segment has a coefficient past %g, a gain under the inverse of that, "
                    "or a fraction in a reversible step",
                    MOST_WEIGHT);
    return true;
}

void standard_kernel(struct wavelet_kernel *kernel, bool reversible) {
    static const struct kernel_step steps_5_3[] = {
        {.first = 1, .weight_count = 1, .weights = {1}, .residue = 2, .shift = 2},
        {.first = 1, .weight_count = 1, .weights = {-1}, .residue = 1, .shift = 1}};
    const int count = lifting_steps(reversible);
    *kernel = (struct wavelet_kernel){.reversible = reversible,
                                      .symmetric = true,
                                      .step_count = count,
                                      .gain = reversible ? 1 : LIFTING_K};
    for (int s = 0; s < count; s++) {
        const struct kernel_step step_9_7 = {
            .first = 1,
            .weight_count = 1,
            .weights = {coef_from_float(lifting_weight(count - 1 - s))}};
        kernel->steps[s] = reversible ? steps_5_3[s] : step_9_7;
    }
}

uint32_t kernel_reach(const struct wavelet_kernel *kernel) {
    uint32_t reach = 0;
    for (uint32_t s = 0; s < kernel->step_count; s++) {
        const struct kernel_step *step = &kernel->steps[s];
        const int32_t last = step->first + 2 * ((int32_t)step->weight_count - 1);
        reach += max_u32(abs(step->first), abs(last));
    }
    return reach;
}
