/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/file_reader.h"

#include "gst/ts/ts_log.h"

#include <stdatomic.h>

#define GST_CAT_DEFAULT demuxer_log

#define PIECE_SIZE (512 * PACKET_SIZE)

/* Takes the event, and sends it from every source pad. */
static void push_everywhere(const struct outputs *outputs, GstEvent *event, guint32 seqnum) {
    if (seqnum != GST_SEQNUM_INVALID)
        gst_event_set_seqnum(event, seqnum);
    gst_pad_event_default(outputs->sink, GST_OBJECT(outputs->element), event);
}

static GstClockTime duration_of(const struct pes *frame) {
    struct frame_header header;
    if (frame_header_read(&header, frame->payload) != PES_READ || !header.rate_numerator)
        return 0;
    return gst_util_uint64_scale(GST_SECOND, header.rate_denominator, header.rate_numerator);
}

static void measure(gpointer reader, const struct pes *first) {
    struct file_reader *self = reader;
    const struct demux_program *program = self->program;
    GstElement *element = program->outputs.element;
    gint64 size;
    if (!gst_pad_peer_query_duration(program->outputs.sink, GST_FORMAT_BYTES, &size) || size <= 0)
        return;
    self->file = (struct searched_file){.sink = program->outputs.sink,
                                        .video_pid = program->tracks[0].pid,
                                        .size = size,
                                        .first_pts = first->pts};
    self->first_time = first->time;
    const gint64 length = file_search_length(&self->file);
    if (length < 0)
        return;
    self->duration = self->first_time + ticks_to_time(length) + duration_of(first);
    gst_element_post_message(element, gst_message_new_duration_changed(GST_OBJECT(element)));
}

static void end_segment(struct file_reader *self) {
    struct outputs *outputs = &self->program->outputs;
    const GstClockTime end = MIN(outputs->segment.stop, self->duration);
    GstMessage *done =
        gst_message_new_segment_done(GST_OBJECT(outputs->element), GST_FORMAT_TIME, (gint64)end);
    gst_message_set_seqnum(done, outputs->seqnum);
    gst_element_post_message(outputs->element, done);
    push_everywhere(outputs, gst_event_new_segment_done(GST_FORMAT_TIME, (gint64)end),
                    outputs->seqnum);
}

static void halt(struct file_reader *self, GstFlowReturn flow) {
    struct outputs *outputs = &self->program->outputs;
    GST_DEBUG_OBJECT(outputs->element, "Reading has stopped: %s", gst_flow_get_name(flow));
    gst_pad_pause_task(outputs->sink);
    if (flow == GST_FLOW_FLUSHING)
        return;
    if (flow != GST_FLOW_EOS) {
        GST_ELEMENT_FLOW_ERROR(outputs->element, flow);
    } else if (demux_program_finish(self->program) &&
               outputs->segment.flags & GST_SEGMENT_FLAG_SEGMENT) {
        end_segment(self);
        return;
    }
    monitor_end_of_stream(self->program->video.monitor);
    push_everywhere(outputs, gst_event_new_eos(), outputs->seqnum);
}

static void read_piece(gpointer reader) {
    struct file_reader *self = reader;
    g_autoptr(GstBuffer) piece = NULL;
    GstFlowReturn flow =
        gst_pad_pull_range(self->program->outputs.sink, self->offset, PIECE_SIZE, &piece);
    if (flow == GST_FLOW_OK && gst_buffer_get_size(piece) == 0)
        flow = GST_FLOW_EOS;
    if (flow == GST_FLOW_OK) {
        self->offset += gst_buffer_get_size(piece);
        flow = demux_program_add(self->program, piece, FALSE);
    }
    if (flow != GST_FLOW_OK)
        halt(self, flow);
}

gboolean file_reader_set_active(struct file_reader *self, gboolean active) {
    GstPad *sink = self->program->outputs.sink;
    if (!active) {
        const gboolean stopped = gst_pad_stop_task(sink);
        self->duration = GST_CLOCK_TIME_NONE;
        self->program->before_first_frame = NULL;
        return stopped;
    }
    self->offset = 0;
    self->program->before_first_frame = measure;
    self->program->listener = self;
    self->last_seek = GST_SEQNUM_INVALID;
    return gst_pad_start_task(sink, read_piece, self, NULL);
}

static void move_to_segment(struct file_reader *self) {
    struct demux_program *program = self->program;
    const GstClockTime start = MIN(program->outputs.segment.start, self->duration);
    const gint64 ticks = time_to_ticks(start - MIN(start, self->first_time + INTERLEAVING));
    self->offset = ticks ? file_search_place(&self->file, ticks) : 0;
    demux_program_flush(program);
    sender_clock_resume(&program->clock, self->file.first_pts + ticks,
                        self->first_time + ticks_to_time(ticks));
}

/* Every frame is a key unit. Stamps are rounded, so a frame within a tick of the time is at it. */
static gint64 snap_to_frame(const struct file_reader *self, gint64 time, GstSeekFlags flags) {
    const gint64 ticks =
        time_to_ticks(MAX((GstClockTime)time, self->first_time) - self->first_time);
    const struct neighbours frames = file_search_neighbours(&self->file, ticks + 1);
    if (frames.earlier == NO_FRAME)
        return time;
    const GstSeekFlags snap = flags & GST_SEEK_FLAG_SNAP_NEAREST;
    gint64 frame = frames.earlier;
    if (frames.later != NO_FRAME && frames.earlier < ticks - 1) {
        const gboolean is_nearer = frames.later - ticks < ticks - frames.earlier;
        if (snap == GST_SEEK_FLAG_SNAP_AFTER || (snap == GST_SEEK_FLAG_SNAP_NEAREST && is_nearer))
            frame = frames.later;
    }
    return (gint64)self->first_time + ticks_to_time(MAX(frame, 0));
}

gboolean file_reader_seek(struct file_reader *self, GstEvent *seek) {
    struct outputs *outputs = &self->program->outputs;
    const guint32 seqnum = gst_event_get_seqnum(seek);
    double rate;
    GstFormat format;
    GstSeekFlags flags;
    GstSeekType start_type, stop_type;
    gint64 start, stop;
    gst_event_parse_seek(seek, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
    if (format != GST_FORMAT_TIME || rate <= 0 || flags & GST_SEEK_FLAG_INSTANT_RATE_CHANGE)
        return FALSE;
    if (atomic_exchange(&self->last_seek, seqnum) == seqnum)
        return TRUE;

    const gboolean flushes = (flags & GST_SEEK_FLAG_FLUSH) != 0;
    if (flushes)
        push_everywhere(outputs, gst_event_new_flush_start(), seqnum);
    gst_pad_pause_task(outputs->sink);
    GST_PAD_STREAM_LOCK(outputs->sink);
    const gboolean snaps = (flags & GST_SEEK_FLAG_KEY_UNIT) != 0;
    if (snaps && start_type == GST_SEEK_TYPE_SET && start > 0 &&
        (GstClockTime)start < self->duration) {
        start = snap_to_frame(self, start, flags);
        if (stop_type == GST_SEEK_TYPE_SET && stop >= 0)
            start = MIN(start, stop);
    }
    GstSegment segment = outputs->segment;
    segment.duration = self->duration;
    segment.position = CLAMP(self->program->clock.position, segment.start, segment.stop);
    const gboolean moved = gst_segment_do_seek(&segment, rate, format, flags, start_type, start,
                                               stop_type, stop, NULL);
    if (flushes)
        push_everywhere(outputs, gst_event_new_flush_stop(TRUE), seqnum);
    if (moved)
        outputs->segment = segment;
    outputs->seqnum = seqnum;
    move_to_segment(self);
    gst_pad_start_task(outputs->sink, read_piece, self, NULL);
    GST_PAD_STREAM_UNLOCK(outputs->sink);
    return moved;
}
