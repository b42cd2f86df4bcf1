/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caps of a code-stream, for the elements that read one. */
#pragma once

#include "common/syntax/scan.h"
#include "gst/shared/names.h"

#include <gst/video/video.h>

/* What other elements assume of a stream that has no frame rate. */
#define ASSUMED_FRAME_RATE 25

/* What every description has. */
#define FRAMED "alignment=frame, parsed=true, width=[1, 2147483647], height=[1, 2147483647]"

/* `known`, which may be NULL, corrected and completed from the header. Its name is the most exact
 * type that the code-stream has. */
GstStructure *stream_describe(const struct code_stream *stream, const GstStructure *known);

/* Sets the pad's caps, unless they were set from an equal description, which `last` remembers. The
 * type is downstream's first choice; if it has none, `usual_type` where that is true of the
 * code-stream. Downstream's caps fill in what the description lacks. Posts an error if they clash.
 */
GstFlowReturn stream_negotiate(GstPad *pad, const GstStructure *description, const char *usual_type,
                               GstStructure **last);

/* Whether each buffer is a field. */
gboolean video_has_fields(const GstStructure *video);

/* Of a frame or a field; GST_CLOCK_TIME_NONE with no frame rate. */
GstClockTime video_picture_period(const GstStructure *video);

/* False if there is none. */
gboolean video_colorimetry(const GstStructure *video, GstVideoColorimetry *colour);

/* Code points of ITU-T H.273. */
struct h273 {
    guint primaries, transfer, matrix;
    gboolean full_range;
};

void video_set_h273(GstStructure *video, struct h273 colour);

static inline gboolean field_is(const GstStructure *structure, const char *name,
                                const char *value) {
    return !g_strcmp0(gst_structure_get_string(structure, name), value);
}
