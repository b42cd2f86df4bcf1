/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a picture track's caps into its descriptor, and back (SMPTE ST 377-1, annex F; ST 422). */
#pragma once

#include "gst/mxf/local_set.h"
#include "gst/shared/describe.h"

enum frame_layout {
    LAYOUT_FULL_FRAME,
    LAYOUT_SEPARATE_FIELDS,
    LAYOUT_ONE_FIELD,
    LAYOUT_MIXED_FIELDS, /* Both fields are coded as one picture. */
    LAYOUT_SEGMENTED_FRAME,
};

/* These bits of CAP's Ccap15 bound the magnitudes, and the rest are flags. */
#define MAGNITUDE_BITS 0x1F

/* Makes a CDCI or RGBA descriptor, which owns a JPEG 2000 sub-descriptor. `video` must come from
 * stream_describe(), and have a `sampling`. Fields are to be stored in the order of their times.
 * The caller adds the track, the rate, the length and the wrapping. */
struct local_set *picture_descriptor_new(const GstStructure *video,
                                         const struct code_stream *stream);

/* Names a part of the colorimetry that a descriptor has to leave out, or gives NULL. */
const char *unlabelled_colour(const GstStructure *video);

/* Makes the JPEG 2000 sub-descriptor alone, to compare and check. It has no ID and no J2CLayout. */
struct local_set *code_stream_descriptor_new(const struct code_stream *stream);

/* Whether the second of a frame's stored fields is the earlier one. */
gboolean shows_second_field_first(const struct local_set *descriptor);

/* Gives what a descriptor tells of the pictures, as caps fields for stream_describe(). They have no
 * frame rate. `sub` is the JPEG 2000 sub-descriptor, or NULL. */
GstStructure *picture_descriptor_describe(const struct local_set *descriptor,
                                          const struct local_set *sub);
