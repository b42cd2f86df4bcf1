/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What IMF's Application 2E allows of pictures (SMPTE ST 2067-21:2023), as Netflix's Photon checks
 * it. Each function gives NULL, or a text that names the rule that is broken. */
#pragma once

#include "gst/mxf/picture_track.h"

/* Checks the size, rate, sampling, depth and colour. */
char *imf_check_format(const struct picture_track *track);

/* Checks how one picture is coded. */
char *imf_check_coding(const struct code_stream *stream);
