/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/video_output.h"

#include "gst/shared/element_helpers.h"
#include "gst/shared/labels.h"
#include "gst/shared/stream_caps.h"
#include "gst/ts/ancillary_metas.h"
#include "gst/ts/ts_log.h"

#define GST_CAT_DEFAULT demuxer_log

/* This is far more than the frames that any muxer sends ancillary data ahead of have. */
#define MOST_WAITING_ANCILLARY 1024

struct waiting_ancillary {
    gint64 pts;
    struct ancillary packet;
};

struct frame {
    const struct pes *pes;
    struct frame_header header;
    struct piece pictures[2];
    int rate_numerator, rate_denominator; /* These and the rest come from its description. */
    GstClockTime duration;
    int height;
    gboolean interlaced;
};

void video_output_open(struct outputs *all, struct video_output *self,
                       const struct track_entry *entry) {
    video_format_read(&self->format, entry);
    output_add(all, &self->output, "video", "video", NULL);
}

void video_output_restart(struct video_output *self) {
    g_queue_clear_full(&self->ancillary, g_free);
    self->dropped_in_run = 0;
    output_restart(&self->output);
}

void video_output_close(struct outputs *all, struct video_output *self) {
    video_output_restart(self);
    gst_clear_structure(&self->description);
    gst_clear_caps(&self->downstream);
    self->caveat = NULL;
    self->timecode_counts = self->timecode_drops = FALSE;
    output_remove(all, &self->output);
}

void video_output_drop(struct outputs *all, struct video_output *self, const char *why,
                       gboolean is_loss) {
    self->frames_dropped++;
    self->dropped_in_run++;
    self->output.continues = FALSE;
    if (is_loss)
        GST_WARNING_OBJECT(all->element, "Dropped a frame: %s", why);
    else
        warn_sparingly(all->element, &all->warnings, "Dropped a frame: %s", why);
}

/* ---- Metas ---- */

void video_output_keep_ancillary(struct outputs *all, struct video_output *self,
                                 const struct pes *pes) {
    g_autoptr(GArray) packets = g_array_new(FALSE, FALSE, sizeof(struct ancillary));
    if (!st2038_read(packets, pes->payload))
        warn_sparingly(all->element, &all->warnings, "Dropped damaged ancillary data");
    for (guint i = 0; i < packets->len; i++) {
        if (self->ancillary.length == MOST_WAITING_ANCILLARY)
            g_free(g_queue_pop_head(&self->ancillary));
        const struct waiting_ancillary waiting = {pes->pts,
                                                  g_array_index(packets, struct ancillary, i)};
        g_queue_push_tail(&self->ancillary, g_memdup2(&waiting, sizeof waiting));
    }
}

/* Data that came after its own frame goes with the next. That of a dropped frame is dropped. */
static void attach_ancillary(struct video_output *self, const struct frame *frame,
                             GstBuffer *buffer) {
    const struct ancillary_context context = {.frame_height = frame->height,
                                              .interlaced = frame->interlaced};
    const gint64 period =
        time_to_ticks(GST_CLOCK_TIME_IS_VALID(frame->duration) ? frame->duration
                                                               : GST_SECOND / ASSUMED_FRAME_RATE);
    const gint64 earliest = self->output.continues ? -period * 5 / 4 : -period / 4;
    while (self->ancillary.length) {
        const struct waiting_ancillary *next = self->ancillary.head->data;
        const gboolean is_timed = next->pts != NO_TICKS && frame->pes->pts != NO_TICKS;
        const gint64 ahead = is_timed ? ticks_between(frame->pes->pts, next->pts) : 0;
        const gboolean is_for_later = ahead > period * 3 / 4;
        if (is_for_later && ahead < TICKS_PER_SECOND)
            return;
        if (!is_for_later && ahead >= earliest)
            ancillary_to_metas(buffer, &next->packet, &context);
        g_free(g_queue_pop_head(&self->ancillary));
    }
}

/* Other muxers must write a timecode even if they have none. One is believed once it counts frames,
 * and is taken for drop-frame once it starts a minute as that does. */
static guint guess_timecode_traits(struct video_output *self, const struct frame *frame) {
    const struct frame_header *header = &frame->header;
    self->timecode_counts |= header->frames != 0;
    if (self->output.continues && self->last_seconds == 59 && header->seconds == 0 &&
        header->minutes % 10 != 0)
        self->timecode_drops = header->frames != 0;
    self->last_seconds = header->seconds;
    return (self->timecode_counts ? VIDEO_HAS_TIMECODE : 0) |
           (self->timecode_drops ? VIDEO_DROP_FRAME : 0);
}

static void attach_timecode(struct video_output *self, const struct frame *frame,
                            GstBuffer *buffer) {
    const struct frame_header *header = &frame->header;
    const guint traits =
        self->format.is_own ? self->format.traits : guess_timecode_traits(self, frame);
    if (!(traits & VIDEO_HAS_TIMECODE) || frame->rate_numerator == 0)
        return;
    GstVideoTimeCodeFlags flags = frame->interlaced ? GST_VIDEO_TIME_CODE_FLAGS_INTERLACED : 0;
    if (traits & VIDEO_DROP_FRAME)
        flags |= GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME;
    GstVideoTimeCode timecode;
    gst_video_time_code_init(&timecode, frame->rate_numerator, frame->rate_denominator, NULL, flags,
                             header->hours, header->minutes, header->seconds, header->frames,
                             frame->interlaced ? 1 : 0);
    if (gst_video_time_code_is_valid(&timecode))
        gst_buffer_add_video_time_code_meta(buffer, &timecode);
}

/* ---- Frames ---- */

/* Gives NULL, or what is wrong with the frame. */
static const char *read_frame(const struct video_output *self, struct frame *frame) {
    const struct span payload = frame->pes->payload;
    if (self->format.in_stripes)
        return "it is coded in stripes, which are not supported";
    if (frame_header_read(&frame->header, payload) != PES_READ)
        return "it has no header by Annex S of H.222.0";
    gsize at = frame->header.size;
    for (guint i = 0; i < frame->header.pictures; i++) {
        const gsize size = frame->header.sizes[i];
        struct piece *picture = &frame->pictures[i];
        if (size > payload.size - at || size < START_SIZE ||
            stream_find(payload.data + at, START_SIZE) != 0 ||
            stream_scan(&picture->stream, payload.data + at, size, size) != SCAN_WHOLE)
            return "its code-stream is not whole";
        picture->kind = PIECE_PICTURE;
        picture->size = picture->stream.size;
        at += size;
    }
    return NULL;
}

static GstStructure *describe(struct outputs *all, struct video_output *self,
                              const struct frame *frame) {
    g_autoptr(GstStructure) known = video_format_describe(&self->format, &frame->header);
    if (frame->header.pictures == 2) {
        const struct code_stream *a = &frame->pictures[0].stream, *b = &frame->pictures[1].stream;
        gst_structure_set(known, "height", G_TYPE_INT, (int)(a->y1 - a->y0 + b->y1 - b->y0), NULL);
    }
    const char *caveat;
    GstStructure *video = labels_describe(&frame->pictures[0], known, self->downstream, &caveat);
    if (caveat && caveat != self->caveat)
        warn_sparingly(all->element, &all->warnings, "%s", caveat);
    self->caveat = caveat;
    return video;
}

/* Downstream is not asked for memory. That query waits in its queues, which may wait for sound. */
static GstFlowReturn negotiate(struct outputs *all, struct video_output *self,
                               struct frame *frame) {
    GstPad *pad = self->output.pad;
    if (!self->description || gst_pad_needs_reconfigure(pad)) {
        g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(pad);
        gst_caps_take(&self->downstream, gst_pad_peer_query_caps(pad, ours));
    }
    g_autoptr(GstStructure) video = describe(all, self, frame);
    if (!self->description || !gst_structure_is_equal(self->description, video))
        GST_INFO_OBJECT(pad, "The video is now %" GST_PTR_FORMAT, video);
    gst_structure_get_fraction(video, "framerate", &frame->rate_numerator,
                               &frame->rate_denominator);
    gst_structure_get_int(video, "height", &frame->height);
    frame->interlaced = !field_is(video, "interlace-mode", "progressive") &&
                        !(self->format.traits & VIDEO_SEGMENTED);
    if (frame->rate_numerator)
        frame->duration =
            gst_util_uint64_scale_int(GST_SECOND, frame->rate_denominator, frame->rate_numerator);
    return stream_negotiate(pad, video, NULL, &self->description);
}

GstFlowReturn video_output_preview(struct outputs *all, struct video_output *self,
                                   const struct pes *pes) {
    struct frame frame = {.pes = pes};
    if (self->description)
        return GST_FLOW_OK;
    const char *fault = read_frame(self, &frame);
    if (!fault)
        return negotiate(all, self, &frame);
    video_output_drop(all, self, fault, FALSE);
    return GST_FLOW_OK;
}

void video_output_keep_up(struct outputs *all, struct video_output *self, GstClockTime time) {
    const gboolean awaits_frame =
        self->frames_complete > 0 && !GST_CLOCK_TIME_IS_VALID(self->output.position);
    if (!awaits_frame || self->dropped_in_run == 0 || !GST_CLOCK_TIME_IS_VALID(time) ||
        time <= all->segment.start + INTERLEAVING)
        return;
    self->output.position = all->segment.start;
    output_push_gap(all, &self->output, time - INTERLEAVING);
}

/* After a loss, the stamps tell how many frames went with it. */
static void count_missing(struct video_output *self, const struct frame *frame) {
    const GstClockTimeDiff missing = output_follow(&self->output, frame->pes, frame->duration);
    guint64 frames = 0;
    if (missing > 0 && GST_CLOCK_TIME_IS_VALID(frame->duration))
        frames = gst_util_uint64_scale_round(missing, 1, MAX(frame->duration, 1));
    if (self->dropped_in_run && frames > self->dropped_in_run)
        self->frames_dropped += frames - self->dropped_in_run;
    if (frames)
        self->output.continues = FALSE;
    self->dropped_in_run = 0;
}

static GstBuffer *buffer_for(struct video_output *self, const struct frame *frame, guint index,
                             GstClockTime time) {
    const struct code_stream *stream = &frame->pictures[index].stream;
    GstBuffer *buffer = gst_buffer_new_memdup(stream->data, stream->size);
    const guint count = frame->header.pictures;
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER);
    GST_BUFFER_PTS(buffer) = time;
    if (GST_CLOCK_TIME_IS_VALID(frame->duration)) {
        GST_BUFFER_DURATION(buffer) = (frame->duration + index) / count;
        if (GST_CLOCK_TIME_IS_VALID(time))
            GST_BUFFER_PTS(buffer) += index * (frame->duration / count);
    }
    if (count == 2)
        GST_BUFFER_FLAG_SET(buffer, (index == 0) == frame->header.bottom_first
                                        ? GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD
                                        : GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
    else if (self->format.traits & VIDEO_WOVEN_TOP_FIRST)
        GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF);
    if (index == 0) {
        attach_timecode(self, frame, buffer);
        attach_ancillary(self, frame, buffer);
    }
    return buffer;
}

GstFlowReturn video_output_push(struct outputs *all, struct video_output *self,
                                const struct pes *pes) {
    struct frame frame = {.pes = pes, .duration = GST_CLOCK_TIME_NONE};
    const char *fault = read_frame(self, &frame);
    if (fault) {
        video_output_drop(all, self, fault, FALSE);
        return GST_FLOW_OK;
    }
    GstFlowReturn flow = negotiate(all, self, &frame);
    const GstClockTime time =
        GST_CLOCK_TIME_IS_VALID(pes->time) ? pes->time : self->output.position;
    if (flow != GST_FLOW_OK || !outputs_want(all, time, frame.duration))
        return flow;
    count_missing(self, &frame);
    const gsize size = frame.pictures[0].size + frame.pictures[1].size;
    GST_LOG_OBJECT(all->element, "Completed %zu bytes of video for %" GST_TIME_FORMAT, size,
                   GST_TIME_ARGS(time));
    self->frames_complete++;
    monitor_frame(self->monitor,
                  &(struct monitored_frame){.bytes = size,
                                            .latency = gst_util_get_timestamp() - pes->began,
                                            .duration = frame.duration});
    for (guint i = 0; i < frame.header.pictures && flow == GST_FLOW_OK; i++)
        flow = output_push(all, &self->output, buffer_for(self, &frame, i, time));
    return flow;
}
