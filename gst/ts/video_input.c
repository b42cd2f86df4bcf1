/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/video_input.h"

#include "gst/shared/buffer_bytes.h"
#include "gst/shared/element_helpers.h"

/* Annex S gives the decoder a buffer of 1,250,000 bytes at 200 Mbit/s, and more in proportion. */
#define LEAST_BUFFER_SIZE 1250000
#define BITS_PER_BUFFER_BYTE 160

void video_input_clear(struct video_input *self) {
    gst_clear_caps(&self->caps);
    gst_clear_buffer(&self->first_field);
    *self = (struct video_input){.pad = self->pad};
}

void video_input_flush(struct video_input *self) {
    gst_clear_buffer(&self->first_field);
    field_pairs_restart(&self->pairs);
}

static void drop_first_field(struct video_input *self) {
    self->lone_fields += self->first_field != NULL;
    gst_clear_buffer(&self->first_field);
}

static const GstStructure *video_of(const struct video_input *self) {
    return gst_caps_get_structure(self->caps, 0);
}

void video_input_set_caps(struct video_input *self, GstCaps *caps) {
    gst_caps_replace(&self->caps, caps);
    field_pairs_describe(&self->pairs, video_of(self));
    if (!video_has_fields(video_of(self))) {
        drop_first_field(self);
        field_pairs_restart(&self->pairs);
    }
}

void video_input_read_tags(struct video_input *self, GstEvent *event) {
    guint rate = self->stated_rate;
    tag_event_read_maximum_bitrate(event, &rate);
    if (rate != self->stated_rate)
        self->bit_rate = self->stated_rate = rate;
}

gboolean video_input_admit(struct video_input *self, const GstBuffer *buffer) {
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

static GstClockTime running_time_of(const struct video_input *self, const GstBuffer *buffer) {
    const GstSegment *segment = &self->pad->segment;
    if (segment->format != GST_FORMAT_TIME || !GST_BUFFER_PTS_IS_VALID(buffer))
        return GST_CLOCK_TIME_NONE;
    return gst_segment_to_running_time(segment, GST_FORMAT_TIME,
                                       MAX(GST_BUFFER_PTS(buffer), segment->start));
}

GstClockTime video_input_next_time(const struct video_input *self) {
    g_autoptr(GstBuffer) buffer = gst_aggregator_pad_peek_buffer(self->pad);
    if (!buffer)
        return GST_CLOCK_TIME_NONE;
    const GstClockTime time =
        self->first_field ? self->first_field_time : running_time_of(self, buffer);
    return GST_CLOCK_TIME_IS_VALID(time) ? time : 0;
}

static struct frame_time time_frame(const struct video_input *self, GstBuffer *last) {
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
    return time;
}

gboolean video_input_look(struct video_input *self, struct frame_time *time) {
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

void outgoing_frame_clear(struct outgoing_frame *frame) {
    gst_clear_buffer(&frame->buffers[0]);
    gst_clear_buffer(&frame->buffers[1]);
    g_clear_pointer(&frame->pieces, g_ptr_array_unref);
}

static void add_piece(struct outgoing_frame *frame, guint index, GBytes *piece) {
    frame->size += g_bytes_get_size(piece);
    g_ptr_array_insert(frame->pieces, (int)index, piece);
}

/* Files keep both fields in one buffer, so this takes every code-stream that it finds. */
static const char *add_pictures(struct video_input *self, struct outgoing_frame *frame,
                                struct frame_header *header, GstBuffer *buffer) {
    g_autoptr(GBytes) bytes = buffer_bytes(buffer);
    gsize size;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    if (stream_find(data, MIN(size, START_SIZE)) != 0 || size == 0)
        return "it does not start with a code-stream";
    for (gsize at = 0; at < size; at += stream_find(data + at, size - at)) {
        struct code_stream stream;
        if (stream_scan(&stream, data + at, size - at, G_MAXINT32) != SCAN_WHOLE)
            return "its code-stream is not whole; put htj2kparse before the muxer";
        if (header->pictures == G_N_ELEMENTS(header->sizes))
            return "it has more than two code-streams; put htj2kparse before the muxer";
        if (header->pictures == 0)
            video_format_from_caps(&frame->format, self->caps, &stream);
        const guint32 padded = frame_header_safe_number(stream.size);
        header->sizes[header->pictures++] = padded;
        add_piece(frame, frame->pieces->len, g_bytes_new_from_bytes(bytes, at, stream.size));
        if (padded > stream.size)
            add_piece(frame, frame->pieces->len,
                      g_bytes_new_take(g_malloc0(padded - stream.size), padded - stream.size));
        at += stream.size;
    }
    return NULL;
}

/* A rate that upstream has not stated, or does not keep, is measured. It gets a quarter to spare,
 * so that the PMT seldom changes. */
static void announce_rate(struct video_input *self, struct outgoing_frame *frame,
                          GstClockTime duration) {
    const guint64 rate = gst_util_uint64_scale(8 * frame->size, GST_SECOND, duration + 1);
    if (rate > self->bit_rate)
        self->bit_rate = MIN(rate + rate / 4, G_MAXUINT32);
    frame->format.bit_rate = frame_header_safe_number(self->bit_rate);
    const guint64 frame_size = gst_util_uint64_scale_ceil(self->bit_rate / 8, duration, GST_SECOND);
    frame->format.buffer_size = CLAMP(MAX(self->bit_rate / BITS_PER_BUFFER_BYTE, frame_size),
                                      LEAST_BUFFER_SIZE, G_MAXUINT32);
}

static void add_timecode(struct outgoing_frame *frame, struct frame_header *header) {
    const GstVideoTimeCodeMeta *meta = gst_buffer_get_video_time_code_meta(frame->buffers[0]);
    if (!meta)
        return;
    header->hours = meta->tc.hours;
    header->minutes = meta->tc.minutes;
    header->seconds = meta->tc.seconds;
    header->frames = meta->tc.frames;
    frame->format.traits |= VIDEO_HAS_TIMECODE;
    if (meta->tc.config.flags & GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME)
        frame->format.traits |= VIDEO_DROP_FRAME;
}

const char *video_input_take(struct video_input *self, const struct frame_time *time,
                             struct outgoing_frame *frame) {
    *frame = (struct outgoing_frame){
        .pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    guint count = 0;
    if (self->first_field)
        frame->buffers[count++] = g_steal_pointer(&self->first_field);
    frame->buffers[count] = gst_aggregator_pad_pop_buffer(self->pad);
    if (!frame->buffers[count++])
        return "it was flushed";

    struct frame_header header = {0};
    for (guint i = 0; i < count; i++) {
        const char *fault = add_pictures(self, frame, &header, frame->buffers[i]);
        if (fault)
            return fault;
    }
    frame->format.has_fields = header.pictures == 2;
    header.bottom_first =
        count == 2 ? self->place.bottom_first : field_pairs_bottom_first(&self->pairs);
    /* Woven frames may tell their order only by this flag. */
    if (frame->format.traits & VIDEO_WOVEN && !(frame->format.traits & VIDEO_WOVEN_BOTTOM_FIRST) &&
        GST_BUFFER_FLAG_IS_SET(frame->buffers[0], GST_VIDEO_BUFFER_FLAG_TFF))
        frame->format.traits |= VIDEO_WOVEN_TOP_FIRST;
    announce_rate(self, frame, time->duration);
    add_timecode(frame, &header);
    video_format_to_header(&frame->format, &header);
    add_piece(frame, 0, frame_header_new(&header));
    return NULL;
}
