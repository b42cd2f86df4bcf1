/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/sound_output.h"

#include "gst/shared/element_helpers.h"
#include "gst/ts/coded_sound.h"
#include "gst/ts/ts_log.h"

#define GST_CAT_DEFAULT demuxer_log

/* A stamp that is further than this from the end of the last samples means that some are missing.
 */
#define TOLERANCE (2 * GST_MSECOND)

/* The parts of a stream are sent side by side, so neither gets further ahead than this. */
#define MOST_UNJOINED 4

struct run {
    gint64 pts;
    guint parts; /* This has a bit for each part that has come. */
    GstBuffer *buffer;
};

static void run_free(gpointer run) {
    gst_clear_buffer(&((struct run *)run)->buffer);
    g_free(run);
}

void sound_output_open(struct outputs *all, struct sound_output *self, guint index, GstCaps *coded,
                       struct pcm_format stated) {
    if (!pcm_format_equal(&stated, &self->stated))
        g_queue_clear_full(&self->unjoined, run_free);
    gst_caps_take(&self->coded, coded);
    self->stated = stated;
    g_autofree char *name = g_strdup_printf("audio_%u", index);
    output_add(all, &self->output, "audio_%u", name, coded);
}

void sound_output_restart(struct sound_output *self) {
    g_queue_clear_full(&self->unjoined, run_free);
    output_restart(&self->output);
}

void sound_output_close(struct outputs *all, struct sound_output *self) {
    g_queue_clear_full(&self->unjoined, run_free);
    gst_clear_caps(&self->coded);
    output_remove(all, &self->output);
    *self = (struct sound_output){0};
}

static void set_pcm_caps(struct sound_output *self, const struct pcm_format *format) {
    if (pcm_format_equal(format, &self->sent) && gst_pad_has_current_caps(self->output.pad))
        return;
    g_autoptr(GstCaps) caps = pcm_format_to_caps(format);
    GST_INFO_OBJECT(self->output.pad, "The sound is now %" GST_PTR_FORMAT, caps);
    output_set_caps(&self->output, caps);
    self->sent = *format;
}

gboolean sound_output_is_known(const struct sound_output *self) {
    return self->stated.channels || gst_pad_has_current_caps(self->output.pad);
}

void sound_output_preview(struct sound_output *self, const struct pes *pes) {
    struct st302_payload payload;
    if (sound_output_is_known(self) || !st302_read(&payload, pes->payload))
        return;
    const struct pcm_format format = st302_plain_format(&payload);
    set_pcm_caps(self, &format);
}

static GstFlowReturn drop_malformed(struct outputs *all, struct sound_output *self) {
    warn_sparingly(all->element, &all->warnings, "Dropped a malformed packet of sound");
    self->output.continues = FALSE;
    return GST_FLOW_OK;
}

static GstFlowReturn push_coded(struct outputs *all, struct sound_output *self,
                                const struct pes *pes) {
    g_autoptr(GstBufferList) buffers = coded_sound_buffers(self->coded, pes->payload);
    if (!buffers)
        return drop_malformed(all, self);
    if (!outputs_want(all, pes->time, GST_CLOCK_TIME_NONE))
        return GST_FLOW_OK;
    output_set_caps(&self->output, self->coded);
    self->sent.channels = 0;
    output_follow(&self->output, pes, GST_CLOCK_TIME_NONE);
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = 0; i < gst_buffer_list_length(buffers) && flow == GST_FLOW_OK; i++) {
        GstBuffer *buffer = gst_buffer_copy(gst_buffer_list_get(buffers, i));
        if (i == 0)
            GST_BUFFER_PTS(buffer) = pes->time;
        flow = output_push(all, &self->output, buffer);
    }
    return flow;
}

static struct run *find_run(struct sound_output *self, gint64 pts, gsize size) {
    for (GList *item = self->unjoined.head; item; item = item->next) {
        struct run *run = item->data;
        if (run->pts == pts && gst_buffer_get_size(run->buffer) == size)
            return run;
    }
    if (self->unjoined.length == MOST_UNJOINED)
        run_free(g_queue_pop_head(&self->unjoined));
    struct run *run = g_new0(struct run, 1);
    *run = (struct run){.pts = pts, .buffer = gst_buffer_new_allocate(NULL, size, NULL)};
    g_queue_push_tail(&self->unjoined, run);
    return run;
}

/* Gives the samples of all channels once every part has come, and otherwise NULL. */
static GstBuffer *join(struct sound_output *self, const struct st302_payload *payload,
                       const struct pcm_format *format, guint part, gint64 pts) {
    struct run *run = find_run(self, pts, payload->samples * pcm_stride(format));
    GstMapInfo map;
    gst_buffer_map(run->buffer, &map, GST_MAP_WRITE);
    st302_unpack(payload, format, part, map.data);
    gst_buffer_unmap(run->buffer, &map);
    run->parts |= 1u << part;
    if (run->parts != (1u << pcm_parts(format)) - 1)
        return NULL;
    GstBuffer *buffer = g_steal_pointer(&run->buffer);
    /* The runs before it have lost their other part. */
    for (gboolean is_last = FALSE; !is_last;) {
        struct run *oldest = g_queue_pop_head(&self->unjoined);
        is_last = oldest == run;
        run_free(oldest);
    }
    return buffer;
}

static GstFlowReturn push_pcm(struct outputs *all, struct sound_output *self, guint part,
                              const struct pes *pes) {
    struct st302_payload payload;
    if (!st302_read(&payload, pes->payload))
        return drop_malformed(all, self);
    const struct pcm_format format =
        self->stated.channels ? self->stated : st302_plain_format(&payload);
    if (!st302_fits(&payload, &format, part))
        return drop_malformed(all, self);
    const GstClockTime duration = pcm_duration(payload.samples);
    if (!outputs_want(all, pes->time, duration))
        return GST_FLOW_OK;
    GstBuffer *buffer = join(self, &payload, &format, part, pes->pts);
    if (!buffer)
        return GST_FLOW_OK;
    const GstClockTimeDiff missing = output_follow(&self->output, pes, duration);
    if (ABS(missing) > TOLERANCE)
        self->output.continues = FALSE;
    set_pcm_caps(self, &format);
    GST_BUFFER_PTS(buffer) = GST_CLOCK_TIME_IS_VALID(pes->time) ? pes->time : self->output.position;
    GST_BUFFER_DURATION(buffer) = duration;
    return output_push(all, &self->output, buffer);
}

GstFlowReturn sound_output_push(struct outputs *all, struct sound_output *self, guint part,
                                const struct pes *pes) {
    if (pes->pts != NO_TICKS && !GST_CLOCK_TIME_IS_VALID(pes->time)) {
        warn_sparingly(all->element, &all->warnings,
                       "Dropped sound whose time is far from the video's");
        return GST_FLOW_OK;
    }
    return self->coded ? push_coded(all, self, pes) : push_pcm(all, self, part, pes);
}

void sound_output_announce(struct outputs *all, struct sound_output *self) {
    static const struct pcm_format stereo = {.channels = 2, .sample_size = 3, .channel_mask = 3};
    if (!gst_pad_has_current_caps(self->output.pad))
        set_pcm_caps(self, self->stated.channels ? &self->stated : &stereo);
    output_push_segment(all, &self->output);
}

void sound_output_keep_up(struct outputs *all, struct sound_output *self, GstClockTime time) {
    struct output *output = &self->output;
    if (!GST_CLOCK_TIME_IS_VALID(output->position))
        output->position = time;
    if (time < output->position + INTERLEAVING + GST_MSECOND)
        return;
    sound_output_announce(all, self);
    output_push_gap(all, output, time - INTERLEAVING);
}
