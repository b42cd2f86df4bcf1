/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes a recorder's pictures from the first frame, and keeps that true of the others. */
#pragma once

#include "gst/mxf/picture_descriptor.h"
#include "gst/shared/frame_input.h"

/* It starts as zeros. */
struct picture_track {
    GstStructure *video; /* This comes from stream_describe(). */
    guint pictures;      /* A frame has so many code-streams. */
    gboolean bottom_first;
    GstVideoTimeCode timecode; /* This is the first frame's, or else zeros, at the file's rate. */

    /* The file's metadata owns these, once it has begun. */
    struct local_set *descriptor, *sub_descriptor;
};

/* Gives NULL, or why MXF cannot describe the frame. */
const char *picture_track_begin(struct picture_track *self, const GstCaps *caps, struct ratio rate,
                                const struct muxed_frame *frame);

/* Gives NULL, or what the frame changes that a file cannot. Whatever else differs in its headers is
 * taken out of the sub-descriptor, where ST 422 allows that. */
const char *picture_track_follow(struct picture_track *self, const struct muxed_frame *frame);

void picture_track_clear(struct picture_track *self);
