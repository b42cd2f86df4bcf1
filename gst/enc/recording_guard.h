/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps details that the input gains in mid-stream, such as HDR metadata, from a muxer that has
 * begun a file. The file has no place for them. mxfmux takes caps that only add fields, or the
 * same caps again, and then aborts at the end of the file; other new caps it refuses. */
#pragma once

#include <gst/gst.h>

/* It starts as zeros. */
struct recording_guard {
    gulong probe;
    guint held_back; /* This atomic is the number of the caps event that is held back, or 0. */
};

/* These go around the sending of caps, under the stream lock. The guard stays on the pad only while
 * it holds caps back, because with any probe there, a push from inside an idle probe never ends. */
void recording_guard_begin(struct recording_guard *guard, GstPad *source_pad);
void recording_guard_end(struct recording_guard *guard, GstPad *source_pad);
