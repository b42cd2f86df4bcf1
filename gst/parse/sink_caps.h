/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Says what the parser takes. */
#pragma once

#include "gst/shared/describe.h"

/* decodebin plugs an element only for caps that have all of its template's fields, and it would
 * plug a parser between jpeg2000parse and the decoder. jpeg2000parse never gives num-components, so
 * that keeps this one out of other people's streams. A link made by hand does not need the field.
 */
#define COUNTED ", num-components=[1, 16384]"
#define SINK_CAPS                                                                                  \
    TYPE_HTJ2K "; " TYPE_JPC COUNTED "; " TYPE_J2C COUNTED "; " TYPE_JPH "; " TYPE_JP2 COUNTED

/* Answers a caps query with every type, each with what downstream asks of the video. */
GstCaps *sink_caps_for(const GstCaps *downstream, const GstCaps *filter);
