/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in flight. The streaming thread starts each; the pusher thread waits for the oldest and
 * pushes it, so that no frame waits for the next to arrive. */
#include "gst/enc/enc.h"

#include "gst/shared/properties.h"

/* Gives up the stream lock, which the pusher needs, until at most `most` frames are in flight. */
static void wait_for_pusher(GstCudaHtj2kEnc *self, guint most, gboolean until_idle) {
    g_mutex_lock(&self->queue_lock);
    const gboolean must_wait = self->in_flight.length > most || (until_idle && self->pushing);
    if (must_wait)
        GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    while (self->in_flight.length > most || (until_idle && self->pushing))
        g_cond_wait(&self->queue_changed, &self->queue_lock);
    g_mutex_unlock(&self->queue_lock);
    if (must_wait)
        GST_VIDEO_ENCODER_STREAM_LOCK(self);
}

void streaming_drain(GstCudaHtj2kEnc *self) {
    wait_for_pusher(self, 0, TRUE);
}

/* After any other result, the frames still in flight are dropped. */
static gboolean keeps_flowing(GstFlowReturn flow) {
    return flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED;
}

/* Each field gets half of the frame's time. */
static GstFlowReturn push_fields(GstCudaHtj2kEnc *self, GstVideoCodecFrame *frame,
                                 GstBuffer *buffers[2]) {
    GstVideoEncoder *encoder = GST_VIDEO_ENCODER(self);
    GstClockTime duration = frame->duration;
    if (!GST_CLOCK_TIME_IS_VALID(duration) && self->visible.fps_n > 0)
        duration = gst_util_uint64_scale(GST_SECOND, self->visible.fps_d, self->visible.fps_n);
    const gboolean timed = GST_CLOCK_TIME_IS_VALID(duration);

    frame->duration = timed ? duration / 2 : GST_CLOCK_TIME_NONE;
    frame->output_buffer = buffers[0];
    const GstFlowReturn flow = gst_video_encoder_finish_subframe(encoder, frame);

    frame->pts = timed && GST_CLOCK_TIME_IS_VALID(frame->pts) ? frame->pts + duration / 2
                                                              : GST_CLOCK_TIME_NONE;
    frame->dts = frame->pts;
    frame->duration = timed ? duration - duration / 2 : GST_CLOCK_TIME_NONE;
    frame->output_buffer = keeps_flowing(flow) ? g_steal_pointer(&buffers[1]) : NULL;
    gst_clear_buffer(&buffers[1]);
    self->second_field = TRUE;
    const GstFlowReturn second = gst_video_encoder_finish_frame(encoder, frame);
    self->second_field = FALSE;
    return keeps_flowing(flow) ? second : flow;
}

/* The base class sends the tags before the next buffer. They hold 32 bits, so a higher rate is left
 * untold. */
static void update_tags(GstCudaHtj2kEnc *self, guint64 bitrate) {
    const gboolean classic = properties_classic(self->active);
    if (bitrate == self->tagged_bitrate && classic == self->tagged_classic)
        return;
    self->tagged_bitrate = bitrate;
    self->tagged_classic = classic;
    g_autoptr(GstTagList) tags = gst_tag_list_new(
        GST_TAG_VIDEO_CODEC, classic ? "JPEG 2000" : "High-Throughput JPEG 2000", NULL);
    if (bitrate && bitrate <= G_MAXUINT)
        gst_tag_list_add(tags, GST_TAG_MERGE_REPLACE, GST_TAG_NOMINAL_BITRATE, (guint)bitrate,
                         GST_TAG_MAXIMUM_BITRATE, (guint)bitrate, NULL);
    gst_video_encoder_merge_tags(GST_VIDEO_ENCODER(self), tags, GST_TAG_MERGE_REPLACE);
}

static void set_pushing(GstCudaHtj2kEnc *self, gboolean pushing) {
    g_mutex_lock(&self->queue_lock);
    if (pushing)
        g_queue_pop_head(&self->in_flight);
    self->pushing = pushing;
    g_cond_broadcast(&self->queue_changed);
    g_mutex_unlock(&self->queue_lock);
}

/* The number of the frame's buffers: 0 if it is dropped, or with an error. */
static guint collect(GstCudaHtj2kEnc *self, struct coded_frame *coded, GstBuffer *buffers[2],
                     GError **error) {
    /* Downstream may change its mind again while the frame is coded anew. */
    while (g_atomic_int_compare_and_exchange(&self->reconfigure, TRUE, FALSE)) {
        if (!negotiate_for_downstream(self, error))
            return 0;
        coded_frame_wait(coded);
    }
    return coder_finish(self->coder, coded, buffers, error);
}

/* Takes the oldest frame off the queue, and pushes or drops it. Needs the stream lock. */
static void push_oldest(GstCudaHtj2kEnc *self, struct coded_frame *coded) {
    g_autoptr(GError) error = NULL;
    GstBuffer *buffers[2] = {NULL, NULL};
    guint count = keeps_flowing(self->flow) ? collect(self, coded, buffers, &error) : 0;
    if (error && negotiate_after_failure(self, &error))
        count = collect(self, coded, buffers, &error);
    if (error) {
        POST_ERROR(self, error);
        self->flow = GST_FLOW_ERROR;
    }
    coded_frame_cancel(coded);
    input_unmap(&coded->input);
    GstVideoCodecFrame *frame = coded->frame;
    update_tags(self, coded->bitrate);
    self->discont |= !count || GST_BUFFER_IS_DISCONT(frame->input_buffer);
    set_pushing(self, TRUE);
    g_free(coded);

    /* New frames may start while downstream takes its time. Anything more waits for `pushing`. */
    GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    GST_VIDEO_CODEC_FRAME_SET_SYNC_POINT(frame);
    frame->output_buffer = buffers[0];
    const GstFlowReturn flow = count == 2
                                   ? push_fields(self, frame, buffers)
                                   : gst_video_encoder_finish_frame(GST_VIDEO_ENCODER(self), frame);
    GST_VIDEO_ENCODER_STREAM_LOCK(self);
    if (count)
        self->flow = flow;
    set_pushing(self, FALSE);
}

/* NULL when the element stops. */
static struct coded_frame *wait_for_frame(GstCudaHtj2kEnc *self) {
    g_mutex_lock(&self->queue_lock);
    while (g_queue_is_empty(&self->in_flight) && !self->stopping)
        g_cond_wait(&self->queue_changed, &self->queue_lock);
    struct coded_frame *coded = g_queue_peek_head(&self->in_flight);
    g_mutex_unlock(&self->queue_lock);
    return coded;
}

static gpointer run_pusher(gpointer data) {
    GstCudaHtj2kEnc *self = data;
    for (struct coded_frame *coded; (coded = wait_for_frame(self));) {
        /* A frame that was ready already was held up by downstream, and says nothing of coding. */
        const gboolean just_done = coded_frame_wait(coded);
        const GstClockTime took =
            just_done ? (g_get_monotonic_time() - coded->started) * GST_USECOND : 0;
        GST_VIDEO_ENCODER_STREAM_LOCK(self);
        latency_observe(self, took);
        push_oldest(self, coded);
        GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    }
    return NULL;
}

gboolean streaming_start(GstCudaHtj2kEnc *self, GError **error) {
    self->flow = GST_FLOW_OK;
    self->stopping = self->discont = FALSE;
    self->tagged_bitrate = G_MAXUINT64;
    self->pusher = g_thread_try_new("cudahtj2kenc", run_pusher, self, error);
    return self->pusher != NULL;
}

void streaming_stop(GstCudaHtj2kEnc *self) {
    g_mutex_lock(&self->queue_lock);
    self->stopping = TRUE;
    g_cond_broadcast(&self->queue_changed);
    g_mutex_unlock(&self->queue_lock);
    g_clear_pointer(&self->pusher, g_thread_join);
}

/* Renegotiates if the properties or the crop changed, or if the last attempt failed. */
static gboolean prepare_coder(GstCudaHtj2kEnc *self, GstBuffer *buffer, GError **error) {
    GST_OBJECT_LOCK(self);
    const gboolean changed = self->properties_changed;
    self->properties_changed = FALSE;
    GST_OBJECT_UNLOCK(self);

    const GstVideoInfo visible = input_visible_info(&self->input_state->info, buffer);
    const gboolean resized =
        visible.width != self->visible.width || visible.height != self->visible.height;
    if (resized) {
        streaming_drain(self);
        self->visible = visible;
    }
    return (self->coder && !changed && !resized) || negotiate_for_input(self, FALSE, error);
}

static gboolean start_frame(GstCudaHtj2kEnc *self, GstVideoCodecFrame *frame, GError **error) {
    g_autofree struct coded_frame *coded = g_new0(struct coded_frame, 1);
    coded->frame = frame;
    /* With `qos`, downstream may have said that it would come too late. */
    coded->dropped = gst_video_encoder_get_max_encode_time(GST_VIDEO_ENCODER(self), frame) < 0;
    if (!coded->dropped && !input_map(&coded->input, self->hardware, &self->input_state->info,
                                      frame->input_buffer, error))
        return FALSE;
    if (!coder_start(self->coder, coded, error)) {
        input_unmap(&coded->input);
        return FALSE;
    }
    g_mutex_lock(&self->queue_lock);
    g_queue_push_tail(&self->in_flight, g_steal_pointer(&coded));
    g_cond_broadcast(&self->queue_changed);
    g_mutex_unlock(&self->queue_lock);
    return TRUE;
}

static gboolean start_on_either(GstCudaHtj2kEnc *self, GstVideoCodecFrame *frame, GError **error) {
    if (start_frame(self, frame, error))
        return TRUE;
    if (!recovery_applies(self, *error))
        return FALSE;
    streaming_drain(self);
    if (!recovery_applies(self, *error))
        g_clear_error(error); /* the pusher met the failure too, and has dealt with it */
    else if (!negotiate_after_failure(self, error))
        return FALSE;
    return keeps_flowing(self->flow) && start_frame(self, frame, error);
}

/* An earlier frame's NOT_LINKED is told once, and not at all if downstream has changed since. */
static GstFlowReturn report_link(GstCudaHtj2kEnc *self) {
    const GstFlowReturn flow = g_atomic_int_get(&self->reconfigure) ? GST_FLOW_OK : self->flow;
    self->flow = GST_FLOW_OK;
    return flow;
}

GstFlowReturn streaming_handle_frame(GstVideoEncoder *encoder, GstVideoCodecFrame *frame) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    g_autoptr(GError) error = NULL;
    if (keeps_flowing(self->flow) && prepare_coder(self, frame->input_buffer, &error)) {
        wait_for_pusher(self, properties_int(self->active, "async-depth") - 1, FALSE);
        if (keeps_flowing(self->flow) && start_on_either(self, frame, &error))
            return report_link(self);
    }

    /* The frames before this one go out before the error does, and may bring their own. */
    streaming_drain(self);
    if (error && self->flow != GST_FLOW_ERROR)
        POST_ERROR(self, error);
    const GstFlowReturn flow = error ? GST_FLOW_ERROR : self->flow;
    self->flow = GST_FLOW_OK;
    gst_video_encoder_finish_frame(encoder, frame);
    return flow;
}
