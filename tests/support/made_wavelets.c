/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/made_wavelets.h"

#include "tests/support/made_stream.h"

#include <math.h>
#include <string.h>

// clang-format off
const struct made_kernel made_kernels[MADE_KERNELS] = {
    {.type = 3, .gain = 1.230174104914001, .step_count = 4,
     .steps = {STEP(1, {0.443506852043971}), STEP(1, {0.882911075530934}),
               STEP(1, {-0.052980118572961}), STEP(1, {-1.586134342059924})}},
    {.reversible = TRUE, .type = 1, .step_count = 2,
     .steps = {STEP(1, {1}, 2, 2), STEP(1, {-1}, 1, 1)}},
    {.type = 2, .gain = 1, .step_count = 2, .steps = {STEP(1, {0.25}), STEP(1, {-0.5})}},
    {.type = 4, .gain = 0.875, .step_count = 3,
     .steps = {STEP(1, {0.21}), STEP(1, {-0.45}), STEP(1, {-0.06})}},
    {.type = 2, .gain = 1.125, .step_count = 1, .steps = {STEP(1, {0.0625})}},
    {.reversible = TRUE, .type = 1, .step_count = 2,
     .steps = {STEP(1, {3}, 4, -5), STEP(1, {-300}, 9, 256)}},
    {.reversible = TRUE, .type = 1, .step_count = 3,
     .steps = {STEP(1, {1}, 2, 1), STEP(1, {-1}, 1, 0), STEP(1, {-3}, 6, 32)}},
    {.reversible = TRUE, .type = 1, .step_count = 0},
    /* The 13/7, both ways. */
    {.reversible = TRUE, .step_count = 2,
     .steps = {STEP(2, {5, -1}, 4, 8), STEP(2, {-9, 1}, 4, 8)}},
    {.type = 2, .gain = 1, .step_count = 2,
     .steps = {STEP(2, {0.3125, -0.0625}), STEP(2, {-0.5625, 0.0625})}},
    /* This ends with a second prediction, which a decoder undoes first. */
    {.reversible = TRUE, .type = 2, .first_parity = 1, .step_count = 3,
     .steps = {STEP(3, {1, -2, 1}, 5, 16), STEP(1, {1}, 2, 2), STEP(1, {-1}, 1, 1)}},
    /* Haar's, both ways, and the 2/6 with either extension. */
    {.reversible = TRUE, .arbitrary = TRUE, .repeats_edges = TRUE, .step_count = 2,
     .steps = {STEP(1, {1}, 1, 1), STEP(1, {-1})}},
    {.arbitrary = TRUE, .repeats_edges = TRUE, .type = 2, .gain = 1, .step_count = 2,
     .steps = {STEP(1, {0.5}), STEP(1, {-1})}},
    {.reversible = TRUE, .arbitrary = TRUE, .repeats_edges = TRUE, .first_parity = 1,
     .step_count = 3,
     .steps = {STEP(3, {1, 0, -1}, 2, 2, -1), STEP(1, {1}, 1, 1), STEP(1, {-1})}},
    {.reversible = TRUE, .arbitrary = TRUE, .type = 1, .first_parity = 1,
     .step_count = 3,
     .steps = {STEP(3, {1, 0, -1}, 2, 2, -1), STEP(1, {1}, 1, 1), STEP(1, {-1})}},
};
// clang-format on

/* A float of 128 bits is a double with four more bits of exponent, and zeros after it. */
static void append_coefficient(GByteArray *bytes, int type, double value) {
    const float narrow = (float)value;
    guint32 narrow_bits;
    guint64 bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow_bits);
    memcpy(&bits, &value, sizeof bits);
    if (type <= 2) {
        append_number(bytes, type == 2 ? narrow_bits : (guint32)(gint32)value, 1 << type);
        return;
    }
    if (type == 4)
        bits = bits >> 63 << 63 | ((bits << 1 >> 5) + ((guint64)(16383 - 1023) << 48));
    append_number(bytes, bits >> 32, 4);
    append_number(bytes, (guint32)bits, 4);
    for (int i = 8; i < 1 << type; i++)
        append_number(bytes, 0, 1);
}

void append_atk(GByteArray *bytes, const struct made_kernel *kernel, guint number) {
    g_autoptr(GByteArray) body = g_byte_array_new();
    append_number(body,
                  !kernel->repeats_edges << 6 | kernel->first_parity << 5 |
                      kernel->reversible << 4 | !kernel->arbitrary << 3 | kernel->type,
                  1);
    append_number(body, number, 1);
    if (!kernel->reversible)
        append_coefficient(body, kernel->type, kernel->gain);
    append_number(body, kernel->step_count, 1);
    for (const struct made_step *step = kernel->steps; step < kernel->steps + kernel->step_count;
         step++) {
        if (kernel->arbitrary)
            append_number(body, step->offset, 1);
        if (kernel->reversible) {
            append_number(body, step->shift, 1);
            append_coefficient(body, kernel->type, step->residue);
        }
        append_number(body, step->count, 1);
        for (int k = 0; k < step->count; k++)
            append_coefficient(body, kernel->type, step->weights[k]);
    }
    start_segment(bytes, MARKER_ATK, body->len);
    g_byte_array_append(bytes, body->data, body->len);
}

/* Gives the index of the sample that stands for position `at`. */
static int extended(const struct made_kernel *kernel, int at, int begin, int end) {
    while (at < begin || at >= end) {
        if (kernel->repeats_edges)
            at += at < begin ? 2 : -2;
        else
            at = at < begin ? 2 * begin - at : 2 * (end - 1) - at;
    }
    return at - begin;
}

void made_analysis(const struct made_kernel *kernel, double *first, gsize stride, int begin,
                   int end) {
    if (end - begin == 1) {
        *first *= 1 + begin % 2;
        return;
    }
    for (int s = kernel->step_count - 1; s >= 0; s--) {
        const struct made_step *step = &kernel->steps[s];
        const int parity = (kernel->first_parity + s) % 2;
        for (int at = begin + (begin + parity) % 2; at < end; at += 2) {
            double sum = step->residue;
            for (int k = 0; k < step->count; k++) {
                const int after = kernel->arbitrary ? 2 * (at / 2 + step->offset + k) + 1 - parity
                                                    : at + 2 * k + 1;
                sum += step->weights[k] * first[stride * extended(kernel, after, begin, end)];
                if (!kernel->arbitrary)
                    sum += step->weights[k] *
                           first[stride * extended(kernel, 2 * at - after, begin, end)];
            }
            first[stride * (at - begin)] +=
                kernel->reversible ? floor(ldexp(sum, -step->shift)) : sum;
        }
    }
    for (int at = begin; at < end && !kernel->reversible; at++)
        first[stride * (at - begin)] *= at % 2 ? kernel->gain : 1 / kernel->gain;
}
