/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sends a picture through a chain of hops, each of which codes and decodes it. */
#pragma once

#include "tests/support/decode.h"

#define GENERATIONS 10

struct chain_of_hops {
    htj2k_device *device;
    htj2k_decoder *decoder;
};

/* Gives what the picture decodes to, in its own format. */
Picture *hop(const struct chain_of_hops *chain, const Picture *picture, const char *options);

double picture_psnr(const Picture *a, const Picture *b);

/* Gives the PSNR after the first of ten hops, less that after the last. With `logos`, each hop
 * first draws another logo of about 1 % of the picture in the same place, on the original too. */
double loss_over_generations(const struct chain_of_hops *chain, const Picture *picture,
                             const char *options, gboolean logos);
