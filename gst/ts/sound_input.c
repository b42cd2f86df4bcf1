/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/sound_input.h"

/* Sound that is later than this is given up. */
#define PATIENCE (500 * GST_MSECOND)

/* A buffer whose time is further from the end of the last one has a gap or an overlap before it.
 * A smaller error is jitter or drift, unless the buffer has DISCONT. */
#define TOLERANCE (20 * GST_MSECOND)
#define DISCONT_TOLERANCE (2 * GST_MSECOND)

/* Each buffer corrects this part of such an error. */
#define SMOOTHING 16

void sound_input_clear(struct sound_input *self) {
    g_clear_pointer(&self->run, g_byte_array_unref);
    gst_clear_buffer(&self->buffer);
    *self = (struct sound_input){0};
}

static gsize samples_in_run(const struct sound_input *self) {
    return self->run ? self->run->len / pcm_stride(&self->format) : 0;
}

gboolean sound_input_is_empty(const struct sound_input *self) {
    return samples_in_run(self) == 0;
}

static gint64 time_in_run(const struct sound_input *self, gsize samples) {
    return self->origin + (gint64)pcm_duration(self->sent + samples);
}

static gint64 end_of_run(const struct sound_input *self) {
    return time_in_run(self, samples_in_run(self));
}

static gsize samples_in(gint64 duration) {
    return gst_util_uint64_scale_round(MAX(duration, 0), PCM_RATE, GST_SECOND);
}

static guint8 *extend_run(struct sound_input *self, gsize samples) {
    const gsize before = self->run->len;
    g_byte_array_set_size(self->run, before + samples * pcm_stride(&self->format));
    return self->run->data + before;
}

static void add_silence(struct sound_input *self, gsize samples) {
    if (samples)
        memset(extend_run(self, samples), 0, samples * pcm_stride(&self->format));
}

/* Copies the channels, and the top bytes of each, that both formats have. `to` starts as silence.
 */
static void convert_sample(const struct pcm_format *from_format, const guint8 *from,
                           const struct pcm_format *to_format, guint8 *to) {
    const gsize size = MIN(from_format->sample_size, to_format->sample_size);
    for (gsize end = 1; end <= MIN(from_format->channels, to_format->channels); end++)
        memcpy(to + end * to_format->sample_size - size,
               from + end * from_format->sample_size - size, size);
}

/* A slot has one format, so its samples of an earlier one are converted. */
void sound_input_set_format(struct sound_input *self, const struct pcm_format *format) {
    if (self->run && pcm_format_equal(format, &self->format))
        return;
    const gsize samples = samples_in_run(self);
    const struct pcm_format earlier = self->format;
    g_autoptr(GByteArray) gathered = self->run;
    self->run = g_byte_array_new();
    self->format = *format;
    add_silence(self, samples);
    for (gsize i = 0; i < samples; i++)
        convert_sample(&earlier, gathered->data + i * pcm_stride(&earlier), format,
                       self->run->data + i * pcm_stride(format));
}

static void restart(struct sound_input *self, GstClockTime time) {
    g_byte_array_set_size(self->run, 0);
    self->is_timed = self->aligning = TRUE;
    self->origin = (gint64)time;
    self->sent = 0;
}

/* Gives how much later than the run's end the buffer's next sample is due. */
static gint64 error_of(const struct sound_input *self, GstAggregatorPad *pad) {
    if (pad->segment.format != GST_FORMAT_TIME)
        return 0;
    const GstClockTime time =
        gst_segment_to_running_time(&pad->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(self->buffer));
    if (!GST_CLOCK_TIME_IS_VALID(time))
        return 0;
    return (gint64)(time + pcm_duration(self->used)) - end_of_run(self);
}

static void begin_buffer(struct sound_input *self, GstAggregatorPad *pad, GstBuffer *buffer) {
    gst_buffer_replace(&self->buffer, buffer);
    self->used = 0;
    const gint64 error = error_of(self, pad);
    if (ABS(error) >= (GST_BUFFER_IS_DISCONT(buffer) ? DISCONT_TOLERANCE : TOLERANCE))
        self->aligning = TRUE;
    if (!self->aligning)
        self->origin += error / SMOOTHING;
    if (error > -PATIENCE / 2)
        self->absent = FALSE;
}

/* The aggregator turns a gap event into an empty buffer. */
static gsize samples_in_buffer(const struct sound_input *self) {
    const gsize size = gst_buffer_get_size(self->buffer);
    if (size == 0 && GST_BUFFER_DURATION_IS_VALID(self->buffer))
        return samples_in((gint64)GST_BUFFER_DURATION(self->buffer));
    return size / pcm_stride(&self->format);
}

/* Makes one step towards adding so many samples to the run. */
static void take(struct sound_input *self, GstAggregatorPad *pad, gsize wanted) {
    const gsize left = samples_in_buffer(self) - self->used, stride = pcm_stride(&self->format);
    const gint64 error = self->aligning ? error_of(self, pad) : 0;
    const gsize apart = samples_in(ABS(error));
    if (apart && error > 0) {
        add_silence(self, MIN(apart, wanted));
    } else if (apart) {
        self->used += MIN(apart, left);
    } else {
        const gsize count = MIN(wanted, left);
        add_silence(self, count);
        if (count && gst_buffer_get_size(self->buffer))
            gst_buffer_extract(self->buffer, self->used * stride,
                               self->run->data + self->run->len - count * stride, count * stride);
        self->used += count;
        self->aligning = FALSE;
    }
    if (self->used == samples_in_buffer(self)) {
        gst_aggregator_pad_drop_buffer(pad);
        gst_clear_buffer(&self->buffer);
    }
}

gboolean sound_input_gather(struct sound_input *self, GstAggregatorPad *pad, GstClockTime start,
                            GstClockTime end) {
    const gint64 length = GST_CLOCK_DIFF(start, end);
    if (!self->is_timed)
        restart(self, start);
    /* Late sound catches up at twice its rate, and so leaves the video its room. */
    const gint64 goal = MIN((gint64)end, time_in_run(self, 0) + 2 * length);
    for (gsize wanted; (wanted = samples_in(goal - end_of_run(self)));) {
        g_autoptr(GstBuffer) buffer = gst_aggregator_pad_peek_buffer(pad);
        if (!buffer) {
            const gboolean ended = gst_aggregator_pad_is_eos(pad);
            self->is_timed = !ended;
            return ended;
        }
        if (buffer != self->buffer)
            begin_buffer(self, pad, buffer);
        take(self, pad, wanted);
    }
    return TRUE;
}

gboolean sound_input_miss(struct sound_input *self, GstClockTime start, GstClockTime end) {
    const gboolean gives_up = !self->absent && (gint64)start - end_of_run(self) > PATIENCE;
    if (gives_up)
        restart(self, start);
    if (gives_up || self->absent) {
        add_silence(self, samples_in((gint64)end - end_of_run(self)));
        self->absent = self->aligning = TRUE;
    }
    return gives_up;
}

guint64 sound_input_packets(const struct sound_input *self, GstClockTime duration) {
    guint64 packets = 0;
    for (gsize left = samples_in((gint64)duration) + 1, count; left; left -= count) {
        count = MIN(left, MOST_SAMPLES_IN_PES);
        for (guint part = 0; part < pcm_parts(&self->format); part++)
            packets += packets_for_payload(st302_size(&self->format, part, count));
    }
    return packets;
}

void sound_input_send(struct sound_input *self, struct multiplexer *to, GstClockTime delay) {
    const gsize samples = samples_in_run(self);
    for (gsize at = 0; at < samples; at += MOST_SAMPLES_IN_PES) {
        const guint8 *pcm = self->run->data + at * pcm_stride(&self->format);
        for (guint part = 0; part < pcm_parts(&self->format); part++) {
            GBytes *payload = st302_pack(&self->format, part, pcm,
                                         MIN(samples - at, MOST_SAMPLES_IN_PES), self->blocks + at);
            multiplexer_add(to, LANE_SOUND + part, MAX(time_in_run(self, at), 0) + delay, &payload,
                            1);
        }
    }
    self->sent += samples;
    self->blocks += samples;
    if (samples)
        g_byte_array_set_size(self->run, 0);
}
