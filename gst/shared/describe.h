/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes a code-stream in caps fields, for the elements that read one. */
#pragma once

#include "common/syntax/boxes.h"
#include "gst/shared/names.h"

#include <gst/video/video.h>

/* Rsiz stands after SOC, SIZ and its length. */
#define RSIZ_AT 6

/* These are the values of the field `profile`, as mpegtsmux takes it: Rsiz without the level. */
enum { RSIZ_CLASSIC = 0, RSIZ_BROADCAST = 0x0100, RSIZ_HT = 0x4000 };

/* Other elements assume this of a stream that has no frame rate. */
#define ASSUMED_FRAME_RATE 25

/* Every description has these fields. */
#define FRAMED "alignment=frame, parsed=true, width=[1, 2147483647], height=[1, 2147483647]"

/* Gives `known`, which may be NULL, corrected and completed from the headers of a whole
 * code-stream. Its name is the most exact type that the code-stream has. Where GStreamer has no
 * true `sampling` or `colorspace`, it lacks that field. */
GstStructure *stream_describe(const struct code_stream *stream, const GstStructure *known);

/* Whether the code-stream claims a profile of digital cinema, whose components are X, Y and Z. */
gboolean stream_is_cinema(const struct code_stream *stream);

/* How many steps of the reference grid make a pixel: the subsampling of the largest component. */
struct pixel_aspect stream_pixel_size(const struct code_stream *stream);

/* Whether each buffer is a JP2 or JPH file. */
gboolean video_is_file(const GstStructure *video);

/* Whether the type is one for qtmux or mp4mux. */
gboolean video_is_for_movie(const GstStructure *video);

/* Whether each buffer is a field. */
gboolean video_has_fields(const GstStructure *video);

/* Gives the period of a frame or a field, or GST_CLOCK_TIME_NONE if there is no frame rate. */
GstClockTime video_picture_period(const GstStructure *video);

/* Reads the colorimetry, and is false if there is none. */
gboolean video_colorimetry(const GstStructure *video, GstVideoColorimetry *colour);

void video_set_colorimetry(GstStructure *video, const GstVideoColorimetry *colour);
void video_set_h273(GstStructure *video, struct h273 colour);

struct h273 h273_of_colorimetry(const GstVideoColorimetry *colour);

static inline gboolean field_is(const GstStructure *structure, const char *name,
                                const char *value) {
    return !g_strcmp0(gst_structure_get_string(structure, name), value);
}
