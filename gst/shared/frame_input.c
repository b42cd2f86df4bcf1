/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/frame_input.h"

#include "gst/shared/buffer_bytes.h"

void frame_input_clear(struct frame_input *self) {
    gst_clear_caps(&self->caps);
    gst_clear_buffer(&self->first_field);
    *self = (struct frame_input){.pad = self->pad};
}

void frame_input_flush(struct frame_input *self) {
    gst_clear_buffer(&self->first_field);
    field_pairs_restart(&self->pairs);
}

static void drop_first_field(struct frame_input *self) {
    self->lone_fields += self->first_field != NULL;
    gst_clear_buffer(&self->first_field);
}

static const GstStructure *video_of(const struct frame_input *self) {
    return gst_caps_get_structure(self->caps, 0);
}

void frame_input_set_caps(struct frame_input *self, GstCaps *caps) {
    gst_caps_replace(&self->caps, caps);
    field_pairs_describe(&self->pairs, video_of(self));
    if (!video_has_fields(video_of(self))) {
        drop_first_field(self);
        field_pairs_restart(&self->pairs);
    }
}

gboolean frame_input_admit(struct frame_input *self, const GstBuffer *buffer) {
    if (!self->caps)
        return TRUE;
    enum picture_part part = PART_WHOLE_FRAME;
    if (video_has_fields(video_of(self))) {
        self->place = field_pairs_next(&self->pairs, buffer);
        if (self->place.completes)
            return self->side == INSIDE_SEGMENT;
        part = field_place_part(self->place);
    }
    GstClockTime duration = GST_BUFFER_DURATION(buffer);
    if (!GST_CLOCK_TIME_IS_VALID(duration))
        duration = GST_CLOCK_TIME_IS_VALID(self->pairs.period) ? self->pairs.period : 0;
    self->side = segment_side_of(&self->pad->segment, part, GST_BUFFER_PTS(buffer), duration);
    return self->side == INSIDE_SEGMENT;
}

static GstClockTime running_time_of(const struct frame_input *self, const GstBuffer *buffer) {
    const GstSegment *segment = &self->pad->segment;
    if (segment->format != GST_FORMAT_TIME || !GST_BUFFER_PTS_IS_VALID(buffer))
        return GST_CLOCK_TIME_NONE;
    return gst_segment_to_running_time(segment, GST_FORMAT_TIME,
                                       MAX(GST_BUFFER_PTS(buffer), segment->start));
}

GstClockTime frame_input_next_time(const struct frame_input *self) {
    g_autoptr(GstBuffer) buffer = gst_aggregator_pad_peek_buffer(self->pad);
    if (!buffer)
        return GST_CLOCK_TIME_NONE;
    const GstClockTime time =
        self->first_field ? self->first_field_time : running_time_of(self, buffer);
    return GST_CLOCK_TIME_IS_VALID(time) ? time : 0;
}

/* An encoder or a decoder moves the start of a frame that the segment's start cuts, but not its
 * end. A smaller cut is taken for the rounding of a file's times. */
static GstClockTime cut_of(const struct frame_input *self, const GstBuffer *last,
                           GstClockTime period) {
    enum { SMALLEST_CUT = 2 * GST_MSECOND };
    const GstSegment *segment = &self->pad->segment;
    const GstBuffer *first = self->first_field ? self->first_field : last;
    if (segment->format != GST_FORMAT_TIME || segment->start == 0 ||
        GST_BUFFER_PTS(first) > segment->start || !GST_BUFFER_PTS_IS_VALID(last) ||
        !GST_BUFFER_DURATION_IS_VALID(last))
        return 0;
    const GstClockTime end = GST_BUFFER_PTS(last) + GST_BUFFER_DURATION(last);
    const GstClockTimeDiff cut = GST_CLOCK_DIFF(end, segment->start + period);
    return cut >= SMALLEST_CUT && end > segment->start ? (GstClockTime)cut : 0;
}

static struct frame_time time_frame(const struct frame_input *self, GstBuffer *last) {
    struct frame_time time = {.start = self->first_field ? self->first_field_time
                                                         : running_time_of(self, last),
                              .duration = GST_SECOND / ASSUMED_FRAME_RATE,
                              .is_gap = gst_buffer_get_size(last) == 0};
    int frames = 0, seconds = 1;
    if (!time.is_gap)
        gst_structure_get_fraction(video_of(self), "framerate", &frames, &seconds);
    time.is_regular = frames > 0;
    if (time.is_regular)
        time.duration = MAX(gst_util_uint64_scale_int_round(GST_SECOND, seconds, frames), 1);
    else if (GST_BUFFER_DURATION_IS_VALID(last) && GST_BUFFER_DURATION(last) > 0)
        time.duration = GST_BUFFER_DURATION(last) * (self->first_field ? 2 : 1);
    time.cut = cut_of(self, last, time.duration);
    return time;
}

gboolean frame_input_look(struct frame_input *self, struct frame_time *time) {
    for (;;) {
        g_autoptr(GstBuffer) buffer = gst_aggregator_pad_peek_buffer(self->pad);
        if (!buffer || (!self->caps && gst_buffer_get_size(buffer))) {
            if (gst_aggregator_pad_is_eos(self->pad))
                drop_first_field(self);
            return FALSE;
        }
        const gboolean is_field = gst_buffer_get_size(buffer) && video_has_fields(video_of(self));
        if (!is_field || !self->place.completes)
            drop_first_field(self);
        if (!is_field || self->first_field) {
            *time = time_frame(self, buffer);
            return TRUE;
        }
        gst_aggregator_pad_drop_buffer(self->pad);
        self->first_field_time = running_time_of(self, buffer);
        self->first_field = g_steal_pointer(&buffer);
        if (!self->place.is_first)
            drop_first_field(self);
    }
}

/* Files keep both fields in one buffer, so this takes every code-stream that it finds. */
static const char *add_pictures(struct muxed_frame *frame, GstBuffer *buffer) {
    g_autoptr(GBytes) bytes = buffer_bytes(buffer);
    gsize size;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    if (stream_find(data, MIN(size, START_SIZE)) != 0 || size == 0)
        return "it does not start with a code-stream";
    for (gsize at = 0; at < size; at += stream_find(data + at, size - at)) {
        struct code_stream stream;
        if (stream_scan(&stream, data + at, size - at, G_MAXINT32) != SCAN_WHOLE)
            return "its code-stream is not whole; put htj2kparse before the muxer";
        if (frame->pictures == G_N_ELEMENTS(frame->streams))
            return "it has more than two code-streams; put htj2kparse before the muxer";
        frame->streams[frame->pictures] = stream;
        frame->bytes[frame->pictures++] = g_bytes_new_from_bytes(bytes, at, stream.size);
        at += stream.size;
    }
    return NULL;
}

const char *frame_input_take(struct frame_input *self, struct muxed_frame *frame) {
    *frame = (struct muxed_frame){0};
    guint count = 0;
    if (self->first_field)
        frame->buffers[count++] = g_steal_pointer(&self->first_field);
    frame->buffers[count] = gst_aggregator_pad_pop_buffer(self->pad);
    if (!frame->buffers[count++])
        return "it was flushed";
    frame->bottom_first =
        count == 2 ? self->place.bottom_first : field_pairs_bottom_first(&self->pairs);
    const char *fault = NULL;
    for (guint i = 0; i < count && !fault; i++)
        fault = add_pictures(frame, frame->buffers[i]);
    return fault;
}

void muxed_frame_clear(struct muxed_frame *frame) {
    for (gsize i = 0; i < G_N_ELEMENTS(frame->buffers); i++) {
        gst_clear_buffer(&frame->buffers[i]);
        g_clear_pointer(&frame->bytes[i], g_bytes_unref);
    }
    frame->pictures = 0;
}
