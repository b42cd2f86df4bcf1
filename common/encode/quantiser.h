/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Step sizes and bit-planes for each band (Annex E). */
#pragma once

#include "common/encode/math/frame_params.h"
#include "common/encode/settings.h"
#include "common/syntax/qfactor.h"

/* Gives how many more bits than the bound B a band's magnitudes may have (T.814, 8.7.3). */
uint32_t bits_beyond_bound(const struct settings *settings, uint32_t band);

/* Gives a band's nominal range, of which its step is a fraction (E.1.1). */
float quantiser_range(const struct settings *settings, uint32_t c, uint32_t band);

/* Tells whether the finest bands are narrow whatever the quality or the rate; see narrow.h. */
bool quantiser_is_always_narrow(const struct settings *settings);

/* Sets the rules for each band in zeroed `params`, and the steps at a scale of 1. Those are the
 * steps of `qfactor`. Larger scales add to them, with its weights unless the rate alone decides. */
void quantiser_build(struct frame_params *params, const struct settings *settings, double qfactor,
                     bool by_rate);
