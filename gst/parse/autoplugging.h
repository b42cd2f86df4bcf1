/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* decodebin and parsebin plug every parser that takes the caps, whatever its rank. jpeg2000parse
 * would then follow ours, drop HDR metadata and interlacing, and fail on what it has no name for.
 */
#pragma once

#include <gst/gst.h>

/* If the parser is in such a bin, this asks the bin to plug no jpeg2000parse for parsed streams,
 * until autoplugging_leave(). */
void autoplugging_enter(GstElement *parser);

void autoplugging_leave(GstElement *parser);
