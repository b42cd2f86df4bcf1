/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Says what the parser takes. */
#pragma once

#include "gst/shared/describe.h"

#define SINK_CAPS TYPE_HTJ2K "; " TYPE_JPC "; " TYPE_J2C "; " TYPE_JPH "; " TYPE_JP2

/* Answers a caps query with every type, each with what downstream asks of the video. */
GstCaps *sink_caps_for(const GstCaps *downstream, const GstCaps *filter);
