/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/video_input.h"

#include "gst/shared/element_helpers.h"

/* Annex S gives the decoder a buffer of 1,250,000 bytes at 200 Mbit/s, and more in proportion. */
#define LEAST_BUFFER_SIZE 1250000
#define BITS_PER_BUFFER_BYTE 160

void video_input_clear(struct video_input *self) {
    frame_input_clear(&self->frames);
    self->stated_rate = self->bit_rate = 0;
}

void video_input_read_tags(struct video_input *self, GstEvent *event) {
    guint rate = self->stated_rate;
    tag_event_read_maximum_bitrate(event, &rate);
    if (rate != self->stated_rate)
        self->bit_rate = self->stated_rate = rate;
}

void outgoing_frame_clear(struct outgoing_frame *frame) {
    muxed_frame_clear(&frame->coded);
    g_clear_pointer(&frame->pieces, g_ptr_array_unref);
}

static void add_piece(struct outgoing_frame *frame, guint index, GBytes *piece) {
    frame->size += g_bytes_get_size(piece);
    g_ptr_array_insert(frame->pieces, (int)index, piece);
}

static void add_picture(struct outgoing_frame *frame, struct frame_header *header, GBytes *bytes) {
    const gsize size = g_bytes_get_size(bytes);
    const guint32 padded = frame_header_safe_number(size);
    header->sizes[header->pictures++] = padded;
    add_piece(frame, frame->pieces->len, g_bytes_ref(bytes));
    if (padded > size)
        add_piece(frame, frame->pieces->len,
                  g_bytes_new_take(g_malloc0(padded - size), padded - size));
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
    const GstVideoTimeCodeMeta *meta = gst_buffer_get_video_time_code_meta(frame->coded.buffers[0]);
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
    const char *fault = frame_input_take(&self->frames, &frame->coded);
    if (fault)
        return fault;

    struct frame_header header = {.bottom_first = frame->coded.bottom_first};
    for (guint i = 0; i < frame->coded.pictures; i++)
        add_picture(frame, &header, frame->coded.bytes[i]);
    video_format_from_caps(&frame->format, self->frames.caps, &frame->coded.streams[0]);
    frame->format.has_fields = header.pictures == 2;
    /* Woven frames may tell their order only by this flag. */
    if (frame->format.traits & VIDEO_WOVEN && !(frame->format.traits & VIDEO_WOVEN_BOTTOM_FIRST) &&
        GST_BUFFER_FLAG_IS_SET(frame->coded.buffers[0], GST_VIDEO_BUFFER_FLAG_TFF))
        frame->format.traits |= VIDEO_WOVEN_TOP_FIRST;
    announce_rate(self, frame, time->duration);
    add_timecode(frame, &header);
    video_format_to_header(&frame->format, &header);
    add_piece(frame, 0, frame_header_new(&header));
    return NULL;
}
