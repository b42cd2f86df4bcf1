/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/library/reference/reference.h"

#include <math.h>

static double shifted(const Image *image, int component, int x, int y) {
    const struct image_component *c = &image->at[component];
    return c->samples[y * c->width + x] - (1 << (c->depth - 1));
}

double reference_input(const Image *image, gboolean rgb, gboolean reversible, int component, int x,
                       int y) {
    if (!rgb || component == 3)
        return shifted(image, component, x, y);
    const double r = shifted(image, 0, x, y), g = shifted(image, 1, x, y),
                 b = shifted(image, 2, x, y);
    const double luma = 0.299 * r + 0.587 * g + 0.114 * b;
    const double rct[] = {floor((r + 2 * g + b) / 4), b - g, r - g};
    const double ict[] = {luma, (b - luma) / 1.772, (r - luma) / 1.402};
    return reversible ? rct[component] : ict[component];
}

/* `at` is the sample at position `begin`; those after it are `stride` apart. */
static void filter(double *at, gsize stride, int begin, int end, gboolean reversible) {
    static const double weights[] = {-1.586134342059924, -0.052980118572961, 0.882911075530934,
                                     0.443506852043971};
    const double k = 1.230174104914001;
    const int count = end - begin;
    if (count == 1) {
        *at *= begin % 2 ? 2 : 1;
        return;
    }
    for (int step = 0; step < (reversible ? 2 : 4); step++) {
        for (int i = (begin + step + 1) % 2; i < count; i += 2) {
            const double sum =
                at[stride * (i > 0 ? i - 1 : 1)] + at[stride * (i + 1 < count ? i + 1 : i - 1)];
            if (reversible)
                at[stride * i] += step == 0 ? -floor(sum / 2) : floor((sum + 2) / 4);
            else
                at[stride * i] += weights[step] * sum;
        }
    }
    for (int i = 0; !reversible && i < count; i++)
        at[stride * i] *= (begin + i) % 2 ? k : 1 / k;
}

void reference_wavelet(double *samples, int x0, int y0, int x1, int y1, gboolean reversible) {
    const gsize width = x1 - x0;
    for (gsize x = 0; x < width; x++)
        filter(samples + x, width, y0, y1, reversible);
    for (int y = y0; y < y1; y++)
        filter(samples + (y - y0) * width, 1, x0, x1, reversible);
}
