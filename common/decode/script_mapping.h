/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The way of a picture whose channels are not just its components in some order: they come from a
 * palette, or samples are repeated. Every component goes whole to spare memory, and the packing
 * makes the channels from there. */
#pragma once

#include "common/decode/script.h"

/* Takes spare memory for the components that the channels need, and copies any palette. */
bool script_route_mapped(struct script *script, struct scripted_picture *picture,
                         const struct decode_plan *plan, htj2k_error *error);

/* Maps the channel at `position` to samples that are subsampled as the channel at `like` is. The
 * map leaves their values as the channel has them. */
struct sample_map channel_map(const struct script *script, const struct scripted_picture *picture,
                              uint32_t position, uint32_t like, uintptr_t spare);
