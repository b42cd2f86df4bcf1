/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture's channels are what the caller gets: the code-stream's components after a file's
 * palette, with the colours first and in their order, then alpha, and then the rest (I.5.3). */
#pragma once

#include "common/syntax/boxes.h"
#include "common/syntax/headers.h"
#include "htj2k_decoder.h"

/* CMYK has so many. Any further colours stay among the rest. */
#define MOST_COLOURS 4

struct channels {
    struct file_header file; /* It is all zeros for a bare code-stream. */
    uint32_t count;
    /* These four are as in an htj2k_header. */
    uint32_t colours;
    htj2k_alpha alpha;
    htj2k_colour_space space;
    bool rgb;
    /* These are the file's numbers for the colours, and then for any alpha. */
    uint32_t leading[MOST_COLOURS + 1];
};

/* Fills in all but `file`, and checks that against the code-stream. */
bool channels_find(struct channels *channels, const struct headers *headers, bool colour_transform,
                   htj2k_colour_hint hint, htj2k_error *error);

/* Tells where the caller's channel number `position` comes from. */
struct channel channel_at(const struct channels *channels, uint32_t position);

/* Describes a channel, given the description of its component. */
htj2k_component_info channel_info(const struct channels *channels, struct channel channel,
                                  htj2k_component_info component);
