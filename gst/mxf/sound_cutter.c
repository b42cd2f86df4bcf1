/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/sound_cutter.h"

/* A buffer whose time is further from the end of the last one has a gap or an overlap before it.
 * A smaller error is jitter, unless the buffer has DISCONT. */
#define TOLERANCE (20 * GST_MSECOND)
#define DISCONT_TOLERANCE (2 * GST_MSECOND)

void sound_cutter_clear(struct sound_cutter *self) {
    g_clear_pointer(&self->run, g_byte_array_unref);
    gst_clear_buffer(&self->buffer);
    *self = (struct sound_cutter){0};
}

void sound_cutter_begin(struct sound_cutter *self, const GstAudioInfo *format) {
    sound_cutter_clear(self);
    self->format = *format;
    self->stamp = GST_CLOCK_TIME_NONE;
    self->run = g_byte_array_new();
}

static guint64 samples_so_far(const struct sound_cutter *self) {
    return self->given + self->run->len / self->format.bpf;
}

static gint64 samples_in(const struct sound_cutter *self, gint64 duration) {
    const gint64 count =
        (gint64)gst_util_uint64_scale_round(ABS(duration), self->format.rate, GST_SECOND);
    return duration < 0 ? -count : count;
}

/* Gives the new samples' place. */
static guint8 *add_silence(struct sound_cutter *self, gsize samples) {
    const gsize before = self->run->len, size = samples * self->format.bpf;
    g_assert(samples > 0);
    g_byte_array_set_size(self->run, before + size);
    return memset(self->run->data + before, 0, size);
}

/* Gives how many samples later than the track's end the buffer's next one is due. */
static gint64 error_of(const struct sound_cutter *self, GstAggregatorPad *pad, gint64 origin) {
    if (pad->segment.format != GST_FORMAT_TIME)
        return 0;
    const GstClockTime time =
        gst_segment_to_running_time(&pad->segment, GST_FORMAT_TIME, self->stamp);
    if (!GST_CLOCK_TIME_IS_VALID(time))
        return 0;
    return samples_in(self, (gint64)time - origin) +
           (gint64)(self->after_stamp + self->used - samples_so_far(self));
}

static void begin_buffer(struct sound_cutter *self, GstAggregatorPad *pad, gint64 origin,
                         GstBuffer *buffer) {
    gst_buffer_replace(&self->buffer, buffer);
    /* qtdemux gives one time to all the buffers of some files' PCM. */
    const gboolean repeats_stamp =
        GST_BUFFER_PTS(buffer) == self->stamp && !GST_BUFFER_IS_DISCONT(buffer);
    self->after_stamp = repeats_stamp ? self->after_stamp + self->used : 0;
    self->used = 0;
    self->stamp = GST_BUFFER_PTS(buffer);
    const gint64 error = error_of(self, pad, origin);
    const gint64 tolerance = GST_BUFFER_IS_DISCONT(buffer) ? DISCONT_TOLERANCE : TOLERANCE;
    if (self->in_step && ABS(error) >= samples_in(self, tolerance)) {
        self->in_step = FALSE;
        self->jump = error;
    }
}

/* Makes one step towards adding so many samples. */
static void take(struct sound_cutter *self, GstAggregatorPad *pad, gint64 origin, guint64 wanted) {
    const gsize size = gst_buffer_get_size(self->buffer), stride = self->format.bpf;
    /* The aggregator turns a gap event into an empty buffer. */
    guint64 samples = size / stride;
    if (size == 0 && GST_BUFFER_DURATION_IS_VALID(self->buffer))
        samples = samples_in(self, (gint64)GST_BUFFER_DURATION(self->buffer));
    const guint64 left = samples - self->used, count = MIN(wanted, left);
    const gint64 error = self->in_step ? 0 : error_of(self, pad, origin);
    if (error > 0) {
        add_silence(self, MIN((guint64)error, wanted));
    } else if (error < 0) {
        self->used += MIN((guint64)-error, left);
    } else if (count) {
        guint8 *place = add_silence(self, count);
        if (size)
            gst_buffer_extract(self->buffer, self->used * stride, place, count * stride);
        self->used += count;
        self->in_step = size > 0;
        self->is_absent = FALSE;
    }
    if (self->used == samples) {
        gst_aggregator_pad_drop_buffer(pad);
        gst_clear_buffer(&self->buffer);
    }
}

gboolean sound_cutter_gather(struct sound_cutter *self, GstAggregatorPad *pad, gint64 origin,
                             guint64 total) {
    while (samples_so_far(self) < total) {
        g_autoptr(GstBuffer) buffer = pad ? gst_aggregator_pad_peek_buffer(pad) : NULL;
        self->has_ended = !buffer && (!pad || gst_aggregator_pad_is_eos(pad));
        if (self->has_ended)
            sound_cutter_give_up(self, total);
        if (!buffer)
            return self->has_ended;
        if (buffer != self->buffer)
            begin_buffer(self, pad, origin, buffer);
        take(self, pad, origin, total - samples_so_far(self));
    }
    return TRUE;
}

void sound_cutter_give_up(struct sound_cutter *self, guint64 total) {
    add_silence(self, total - samples_so_far(self));
    self->in_step = FALSE;
    self->is_absent = TRUE;
}

GBytes *sound_cutter_take(struct sound_cutter *self) {
    self->given = samples_so_far(self);
    GBytes *samples = g_byte_array_free_to_bytes(self->run);
    self->run = g_byte_array_new();
    return samples;
}

void sound_cutter_rewind(struct sound_cutter *self) {
    g_byte_array_set_size(self->run, 0);
    self->in_step = FALSE;
}
