/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of the main header that does not depend on the picture's content (Annex A). */
#pragma once

#include "common/encode/quantiser.h"

/* Writes the main header for the steps in `params`, and tells their rules where it has put them. */
void main_header_write(struct frame_params *params, const struct settings *settings);

#define RSIZ_HAS_CAP 0x4000
#define CAP_SIZE 10

/* What a decoder needs for a code-stream whose blocks each have one set of HT passes (T.814, A.3).
 */
struct ht_capabilities {
    bool irreversible, tiles_differ;
    uint32_t magnitude_bound; /* This is B. */
};

/* Writes CAP, and gives the place after it. */
uint8_t *put_cap(uint8_t *at, struct ht_capabilities needs);
