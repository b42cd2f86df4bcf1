/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Agrees with downstream on the caps of a described code-stream. */
#pragma once

#include "gst/shared/describe.h"

/* Sets the pad's caps, unless they were set from an equal description, which `last` remembers. The
 * type is downstream's first choice; if it has none, `usual_type` where that is true of the
 * code-stream. Downstream's caps fill in what the description lacks. Posts an error if they clash.
 */
GstFlowReturn stream_negotiate(GstPad *pad, const GstStructure *description, const char *usual_type,
                               GstStructure **last);
