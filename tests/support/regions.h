/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks that regions of a picture have the samples of the whole. */
#pragma once

#include "tests/support/decode.h"

/* Draws a region of a picture of this size. Small ones, and those at an edge, are frequent. */
htj2k_region region_draw(GRand *random, guint width, guint height);

/* Decodes into a plane for each component of `whole`, which is the same picture without the region.
 * It asserts that the samples are the same and that none beside them is written. `picture` has its
 * data, `reduce`, `layers` and `region`. */
void assert_region_matches(htj2k_decoder *decoder, htj2k_picture picture, const Image *whole);
