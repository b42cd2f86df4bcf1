/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a PMT says of the video: in the J2K video descriptor (H.222.0, 2.6.80), and in a private one
 * for what that has no place for. */
#pragma once

#include "gst/shared/describe.h"
#include "gst/ts/frame_header.h"

/* These are bits of the private descriptor. */
enum video_trait {
    VIDEO_HAS_TIMECODE = 1 << 0, /* The frame's header has a real one, and not just zeros. */
    VIDEO_DROP_FRAME = 1 << 1,   /* That timecode skips numbers, as at 29.97 frames a second. */
    VIDEO_WOVEN = 1 << 2,        /* Both fields are coded as one picture. */
    VIDEO_WOVEN_TOP_FIRST = 1 << 3,
    VIDEO_WOVEN_BOTTOM_FIRST = 1 << 4,
    VIDEO_SEGMENTED = 1 << 5, /* The two fields are the halves of a progressive frame. */
    VIDEO_YUV = 1 << 6,
    VIDEO_BGR = 1 << 7,
};

struct video_format {
    guint rsiz;
    guint32 width, height; /* They are one code-stream's. */
    guint32 bit_rate, buffer_size;
    int rate_numerator, rate_denominator; /* The numerator is 0 if the rate is not known. */
    gboolean has_fields;
    gboolean in_stripes; /* Each picture is several code-streams, which is not supported. */

    /* The extended form has H.273's code points in place of the colour code. */
    gboolean extended;
    enum colour_code colour_code;
    struct h273 colour;
    GstVideoMasteringDisplayInfo display; /* These two are zeros if they are not known. */
    GstVideoContentLightLevel light;

    gboolean is_own; /* The private descriptor is there, and gives the rest. */
    guint traits;
    int aspect_numerator, aspect_denominator;
};

/* Describes a code-stream with these caps. The bit rate, the buffer's size and the traits of the
 * timecode are left as 0. */
void video_format_from_caps(struct video_format *format, const GstCaps *caps,
                            const struct code_stream *stream);

/* Fills in the fields of a frame's header that repeat the descriptor. */
void video_format_to_header(const struct video_format *format, struct frame_header *header);

void video_format_append_descriptors(const struct video_format *format, GByteArray *to);

/* Whatever the entry lacks becomes 0. */
void video_format_read(struct video_format *format, const struct track_entry *entry);

/* Gives what is known of a frame before its code-streams are read, as caps fields. */
GstStructure *video_format_describe(const struct video_format *format,
                                    const struct frame_header *header);
