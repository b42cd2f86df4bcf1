/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/demux_pictures.h"

#include "gst/mxf/demux_log.h"
#include "gst/shared/buffer_bytes.h"
#include "gst/shared/clipping.h"
#include "gst/shared/element_helpers.h"
#include "gst/shared/framing.h"
#include "gst/shared/stream_caps.h"

/* A frame is one code-stream, or two fields in the order in which they are stored. */
struct stored_frame {
    guint count;
    struct code_stream streams[2];
    GstBuffer *buffers[2]; /* These have just the code-streams. */
    GBytes *packets[2];    /* These keep the bytes that `streams` point to. */
    const char *fault;
};

static void frame_clear(struct stored_frame *frame) {
    for (guint i = 0; i < 2; i++) {
        gst_clear_buffer(&frame->buffers[i]);
        g_clear_pointer(&frame->packets[i], g_bytes_unref);
    }
}

typedef struct stored_frame StoredFrame;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredFrame, frame_clear)

/* Adds the packet's code-streams, until the frame has `most`. Padding may follow each, and FFmpeg
 * stores whole JP2 files. */
static void add_packet(struct stored_frame *frame, GstBuffer *packet, guint most) {
    gsize size, at = 0;
    frame->packets[frame->count] = buffer_bytes(packet);
    const guint8 *data = g_bytes_get_data(frame->packets[frame->count], &size);
    do {
        struct piece piece = {.kind = PIECE_GAP};
        if (size > 0)
            framing_look(&(struct framing){0},
                         (struct framing_input){data + at, size - at, size, FALSE}, &piece);
        if (piece.kind != PIECE_PICTURE) {
            frame->fault = piece.fault ? piece.fault : "its packet has no code-stream";
            return;
        }
        frame->streams[frame->count] = piece.stream;
        frame->buffers[frame->count++] = gst_buffer_copy_region(
            packet, GST_BUFFER_COPY_MEMORY, piece.stream.data - data, piece.stream.size);
        at += piece.size;
        at = piece.in_file ? size : at + stream_find(data + at, size - at);
    } while (at < size && frame->count < most);
}

static gint64 rows_of(const struct code_stream *stream) {
    return (stream->y1 - stream->y0) / stream_pixel_size(stream).height;
}

/* FFmpeg says that fields are separate where they are coded as one picture. */
void pictures_settle(struct stored_track *track, GstBuffer *packet) {
    g_auto(StoredFrame) frame = {0};
    add_packet(&frame, packet, 2);
    track->packets_per_frame = 1;
    int height = 0;
    gst_structure_get_int(track->video, "height", &height);
    if (frame.count == 2)
        return;
    if (frame.count == 1 && 4 * rows_of(&frame.streams[0]) < 3 * (gint64)height) {
        track->packets_per_frame = 2;
    } else if (gst_structure_has_field(track->video, "segmented")) {
        gst_structure_remove_fields(track->video, "segmented", "field-order", NULL);
        gst_structure_set(track->video, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
    } else {
        gst_structure_set(track->video, "interlace-mode", G_TYPE_STRING, "interleaved", NULL);
    }
}

static gboolean is_in_segment(const struct track_pads *all, const struct track_pad *pad,
                              guint64 frame) {
    const GstSegment segment = track_pad_segment(all, pad);
    const GstClockTime start = frame_time(pad->track, frame);
    return segment_side_of(&segment, PART_WHOLE_FRAME, start,
                           frame_time(pad->track, frame + 1) - start) == INSIDE_SEGMENT;
}

/* The first whole frame is read even outside the segment, for its caps. */
gboolean pictures_want(const struct track_pads *all, const struct track_pad *pad, guint64 number) {
    return !pad->description || is_in_segment(all, pad, number / pad->track->packets_per_frame);
}

static GstFlowReturn negotiate(struct track_pad *pad, const struct stored_frame *frame) {
    g_autoptr(GstStructure) known = gst_structure_copy(pad->track->video);
    gst_structure_remove_field(known, "height");
    if (frame->count == 2) {
        const gint64 rows = rows_of(&frame->streams[0]) + rows_of(&frame->streams[1]);
        gst_structure_set(known, "interlace-mode", G_TYPE_STRING, "alternate", "height", G_TYPE_INT,
                          (int)MIN(rows, G_MAXINT), NULL);
    }
    g_autoptr(GstStructure) video = stream_describe(&frame->streams[0], known);
    /* A descriptor that is wrong about RGB knows nothing of its colours. */
    if (field_is(known, "colorspace", "sYUV") && field_is(video, "colorspace", "sRGB"))
        gst_structure_remove_field(video, "colorimetry");
    if (!pad->description || !gst_structure_is_equal(pad->description, video))
        GST_INFO_OBJECT(pad->pad, "The video is now %" GST_PTR_FORMAT, video);
    return stream_negotiate(pad->pad, video, NULL, &pad->description);
}

/* A file of 50 or 60 frames a second may count its timecode in pairs of frames. */
static void add_timecode(GstBuffer *buffer, const struct track_pad *pad, guint64 frame,
                         const struct start_timecode *start) {
    enum { HIGHEST_RATE = 1000, SECONDS_IN_DAY = 24 * 3600 };
    const struct ratio rate = pad->track->frame_rate;
    const guint64 nominal = gst_util_uint64_scale_round(1, rate.numerator, rate.denominator);
    if (!start->frames_per_second || nominal > HIGHEST_RATE ||
        start->frames > 2 * (guint64)SECONDS_IN_DAY * start->frames_per_second)
        return;
    const gboolean is_interlaced = !field_is(pad->description, "interlace-mode", "progressive") &&
                                   !gst_structure_has_field(pad->description, "segmented");
    GstVideoTimeCodeFlags flags = is_interlaced ? GST_VIDEO_TIME_CODE_FLAGS_INTERLACED : 0;
    if (start->drops_frames && rate.denominator == 1001 && nominal % 30 == 0)
        flags |= GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME;
    GstVideoTimeCode timecode;
    gst_video_time_code_init(&timecode, rate.numerator, rate.denominator, NULL, flags, 0, 0, 0, 0,
                             is_interlaced ? 1 : 0);
    if (!gst_video_time_code_is_valid(&timecode))
        return;
    const guint64 lead = gst_util_uint64_scale_round(pad->track->lead, rate.numerator,
                                                     rate.denominator * GST_SECOND);
    const guint64 first = start->frames * nominal / start->frames_per_second;
    gst_video_time_code_add_frames(&timecode, (gint64)(first + frame - MIN(frame, lead)));
    if (gst_video_time_code_is_valid(&timecode))
        gst_buffer_add_video_time_code_meta(buffer, &timecode);
}

static GstBufferFlags flags_of(const struct track_pad *pad, guint count, guint index) {
    const gboolean top_first = !field_is(pad->description, "field-order", "bottom-field-first");
    if (count == 2)
        return (GstBufferFlags)((index == 0) == top_first ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD
                                                          : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
    const gboolean is_woven = field_is(pad->description, "interlace-mode", "interleaved");
    return is_woven && top_first ? (GstBufferFlags)GST_VIDEO_BUFFER_FLAG_TFF : 0;
}

static GstFlowReturn push_frame(struct track_pads *all, struct track_pad *pad,
                                struct stored_frame *frame, guint64 number,
                                const struct start_timecode *timecode) {
    const GstClockTime start = frame_time(pad->track, number);
    const GstClockTime duration = frame_time(pad->track, number + 1) - start;
    const guint turned = frame->count == 2 && pad->track->shows_second_field_first;
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = 0; i < frame->count && flow == GST_FLOW_OK; i++) {
        GstBuffer *buffer = g_steal_pointer(&frame->buffers[i ^ turned]);
        GST_BUFFER_PTS(buffer) = start + i * (duration / 2);
        GST_BUFFER_DURATION(buffer) = (duration + i) / frame->count;
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER | flags_of(pad, frame->count, i));
        if (i == 0)
            add_timecode(buffer, pad, number, timecode);
        flow = track_pad_push(all, pad, buffer);
    }
    return flow;
}

static void read_frame(struct stored_frame *frame, struct track_pad *pad, GstBuffer *packet) {
    g_autoptr(GstBuffer) first = g_steal_pointer(&pad->first_field);
    if (first)
        add_packet(frame, first, 1);
    if (!frame->fault)
        add_packet(frame, packet, first || pad->track->packets_per_frame == 1 ? 2 : 1);
    if (!frame->fault && frame->count == 1 && video_has_fields(pad->track->video))
        frame->fault = "it has only one field";
}

GstFlowReturn pictures_push(struct track_pads *all, struct track_pad *pad, GstBuffer *packet,
                            guint64 number, const struct start_timecode *timecode) {
    const guint packets = pad->track->packets_per_frame;
    if (number % packets < packets - 1) {
        gst_buffer_replace(&pad->first_field, packet);
        return GST_FLOW_OK;
    }
    g_auto(StoredFrame) frame = {0};
    read_frame(&frame, pad, packet);
    const GstFlowReturn flow = frame.fault ? GST_FLOW_OK : negotiate(pad, &frame);
    if (flow != GST_FLOW_OK || !is_in_segment(all, pad, number / packets))
        return flow;
    if (!frame.fault)
        return push_frame(all, pad, &frame, number / packets, timecode);
    warn_sparingly(all->element, &all->warnings, "Dropped frame %" G_GUINT64_FORMAT ": %s",
                   number / packets, frame.fault);
    all->frames_dropped++;
    pad->continues = FALSE;
    return GST_FLOW_OK;
}
