/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The standard's steps, written as plainly as they can be and sharing no code with the encoder. */
#pragma once

#include "tests/support/image.h"

/* A sample after level shift and, if `rgb`, the colour transform. */
double reference_input(const Image *image, gboolean rgb, gboolean reversible, int component, int x,
                       int y);

/* One level, in place and left interleaved. */
void reference_wavelet(double *samples, int x0, int y0, int x1, int y1, gboolean reversible);

/* The cleanup segment of quantised samples; empty if all are zero. `codes` is vlc_tables.quad. */
GByteArray *reference_block(const guint32 *codes, const gint32 *samples, int width, int height);
