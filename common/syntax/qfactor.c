/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/qfactor.h"

#include "common/codec/markers.h"

#include <assert.h>
#include <math.h>

/* Visual weights count in full up to the first of these, and have faded out by the second. */
#define WEIGHTED_QFACTOR 65
#define UNWEIGHTED_QFACTOR 97

double wavelet_gain(uint32_t level, uint32_t highs) {
    /* These are the gains in one dimension, by level. */
    static const double low[] = {1,       1.40211, 2.03037, 2.90116, 4.11529,
                                 5.82451, 8.23876, 11.652,  16.4786, 23.3043};
    static const double high[] = {0,       0.721261, 0.983471, 1.44196, 2.07376,
                                  2.94732, 4.17359,  5.9043,   8.35064, 11.8098};
    assert(level < sizeof low / sizeof *low);
    const double one_way = highs > 0 ? high[level] : low[level];
    const double other_way = highs > 1 ? high[level] : low[level];
    return one_way * other_way;
}

static double qfactor_m(double qfactor) {
    return qfactor < 50 ? 50 / qfactor : 2 * (1 - qfactor / 100);
}

double qfactor_weight_power(double qfactor) {
    if (qfactor <= WEIGHTED_QFACTOR)
        return 1;
    if (qfactor >= UNWEIGHTED_QFACTOR)
        return 0;
    return log(0.06 / qfactor_m(qfactor)) / log(0.06 / 0.7);
}

double qfactor_base_step(uint32_t depth, double qfactor) {
    return 0.1 * pow(0.4, qfactor_weight_power(qfactor)) * qfactor_m(qfactor) +
           ldexp(sqrt(0.5), -(int)depth);
}

/* The base step falls as the Qfactor rises, so halving an interval finds it. */
double qfactor_of_step(uint32_t depth, uint32_t levels, uint32_t code) {
    const double step =
        ldexp(1 + (double)(code % MANTISSAS) / MANTISSAS, -(int)(code >> MANTISSA_BITS));
    const double base_step = step * wavelet_gain(levels, 0);
    double least = 1, most = FINEST_QFACTOR;
    while (most - least > 0.03) {
        const double middle = (least + most) / 2;
        if (qfactor_base_step(depth, middle) > base_step)
            least = middle;
        else
            most = middle;
    }
    return (least + most) / 2;
}
