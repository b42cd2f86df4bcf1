/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds each precinct's packet by reading the packet headers (T.800, B.10; T.814, B.3), so that it
 * needs neither PLT nor SOP. */
#pragma once

#include "gst/rtp/precincts.h"

/* Lists the precincts of a whole code-stream, with their places. False if precincts_list() is, or
 * if the packets do not fill the tile-parts exactly. */
gboolean packets_locate(GArray *precincts, const struct code_stream *stream);
