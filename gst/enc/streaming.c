/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/streaming.h"

#include "gst/enc/enc_log.h"
#include "gst/enc/enc_properties.h"
#include "gst/enc/negotiation.h"
#include "gst/enc/recovery.h"

/* ---- Starting a frame, on the streaming thread ---- */

/* Negotiates again if the properties or the crop have changed, or if the last attempt failed. */
static gboolean prepare_encoder(GstCudaHtj2kEnc *self, GstBuffer *buffer, GError **error) {
    const gboolean changed = property_store_take_changed(&self->properties);
    const GstVideoInfo visible = visible_video_info(&self->input_info, buffer);
    const gboolean resized =
        visible.width != self->visible.width || visible.height != self->visible.height;
    if (resized) {
        frame_queue_drain(&self->queue);
        self->visible = visible;
    }
    if (self->encoder && !changed && !resized)
        return TRUE;
    return negotiation_follow_input(self, error);
}

/* The result is false with no error if frames are no longer wanted. */
static gboolean start_frame(GstCudaHtj2kEnc *self, GstVideoCodecFrame *frame, GError **error) {
    if (!frame_queue_is_flowing(&self->queue) || !prepare_encoder(self, frame->input_buffer, error))
        return FALSE;
    frame_queue_wait_for_room(&self->queue, active_encoder_depth(self->encoder));
    if (!frame_queue_is_flowing(&self->queue))
        return FALSE;

    g_autofree struct coded_frame *coded = g_new0(struct coded_frame, 1);
    coded->queued.frame = frame;
    coded->dropped = gst_video_encoder_get_max_encode_time(GST_VIDEO_ENCODER(self), frame) < 0;
    coded->late = coded->dropped;
    if (coded->dropped)
        GST_INFO_OBJECT(self, "dropping the frame at %" GST_TIME_FORMAT ", as qos says it is late",
                        GST_TIME_ARGS(frame->pts));
    else if (!mapped_frame_map(&coded->input, self->slot.device, &self->input_info,
                               frame->input_buffer, GST_MAP_READ, error))
        return FALSE;
    if (!active_encoder_start(self->encoder, coded, error)) {
        mapped_frame_unmap(&coded->input);
        return FALSE;
    }
    frame_queue_add(&self->queue, (struct queued_frame *)g_steal_pointer(&coded));
    return TRUE;
}

/* The frames before this one go out before `error` does, and may bring an error of their own. */
static GstFlowReturn refuse_frame(GstCudaHtj2kEnc *self, GstVideoCodecFrame *frame,
                                  const GError *error) {
    const gboolean halted = !frame_queue_drain(&self->queue) || !self->input_caps;
    const GstFlowReturn flow = frame_queue_take_flow(&self->queue);
    if (halted) {
        gst_video_codec_frame_unref(frame);
        return GST_FLOW_FLUSHING;
    }
    if (error && flow != GST_FLOW_ERROR)
        POST_ERROR(self, error);
    GST_DEBUG_OBJECT(self, "dropping the frame at %" GST_TIME_FORMAT ": %s",
                     GST_TIME_ARGS(frame->pts), error ? error->message : gst_flow_get_name(flow));
    self->discont = TRUE;
    self->frames_dropped += error != NULL;
    gst_video_encoder_finish_frame(GST_VIDEO_ENCODER(self), frame);
    return error ? GST_FLOW_ERROR : flow;
}

static GstFlowReturn handle_frame(GstVideoEncoder *element, GstVideoCodecFrame *frame) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(element);
    g_autoptr(GError) error = NULL;
    const gboolean had_spare = self->slot.spare != NULL;
    gboolean started = start_frame(self, frame, &error);
    if (!started && recovery_allows_retry(self, had_spare, &error))
        started = start_frame(self, frame, &error);
    if (!started)
        return refuse_frame(self, frame, error);

    /* An earlier frame's NOT_LINKED is told once, and not at all if downstream has changed since.
     */
    const GstFlowReturn flow = frame_queue_take_flow(&self->queue);
    if (flow == GST_FLOW_NOT_LINKED && g_atomic_int_get(&self->reconfigure))
        return GST_FLOW_OK;
    return flow;
}

/* ---- Collecting a frame, on the pusher ---- */

/* The base class sends the tags before the next buffer. They hold 32 bits, so a higher rate is left
 * untold. */
static void update_tags(GstCudaHtj2kEnc *self, guint64 bitrate) {
    const gboolean classic = properties_classic(self->encoder->properties);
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

/* Decides all that pushing the frame needs, as that is done without the stream lock. */
static void prepare_push(GstCudaHtj2kEnc *self, struct coded_frame *coded) {
    GstVideoCodecFrame *frame = coded->queued.frame;
    const GstVideoInfo *info = &self->encoder->info;
    update_tags(self, coded->bitrate);
    coded->discont = self->discont || GST_BUFFER_IS_DISCONT(frame->input_buffer);
    self->discont = coded->dropped;
    if (coded->buffers[1] && !GST_CLOCK_TIME_IS_VALID(frame->duration) && info->fps_n > 0)
        frame->duration = gst_util_uint64_scale(GST_SECOND, info->fps_d, info->fps_n);
}

static GstFlowReturn collect(GstElement *element, struct queued_frame *queued, GstClockTime took) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(element);
    struct coded_frame *coded = (struct coded_frame *)queued;
    g_autoptr(GError) error = NULL;
    gboolean restarted = FALSE;
    if (g_atomic_int_compare_and_exchange(&self->reconfigure, TRUE, FALSE) &&
        !negotiation_follow_downstream(self, &restarted, &error)) {
        /* If the CPU takes over, it must hear the request too. */
        g_atomic_int_set(&self->reconfigure, TRUE);
    } else if (restarted) {
        return FRAME_QUEUE_RESTARTED;
    } else if (active_encoder_finish(self->encoder, coded, monitor_is_on(&self->monitor), &error)) {
        negotiation_observe_latency(self, took);
        prepare_push(self, coded);
        return GST_FLOW_OK;
    }
    if (negotiation_survive_failure(self, &error))
        return FRAME_QUEUE_RESTARTED;
    POST_ERROR(self, error);
    self->discont = TRUE;
    return GST_FLOW_ERROR;
}

/* ---- Pushing a frame, on the pusher ---- */

/* The base class holds the stream lock from the start of a push until pre_push(), and sends the
 * events that are due meanwhile. This is the element for which this thread is at that point. */
static GPrivate sending_events_for;

gboolean streaming_is_sending_event(const GstCudaHtj2kEnc *self) {
    return g_private_get(&sending_events_for) == self;
}

typedef GstFlowReturn finish_function(GstVideoEncoder *element, GstVideoCodecFrame *frame);

static GstFlowReturn hand_over(GstCudaHtj2kEnc *self, finish_function *finish,
                               GstVideoCodecFrame *frame, GstBuffer *buffer) {
    frame->output_buffer = buffer;
    g_private_set(&sending_events_for, self);
    const GstFlowReturn flow = finish(GST_VIDEO_ENCODER(self), frame);
    g_private_set(&sending_events_for, NULL);
    return flow;
}

/* Each field gets half of the frame's time. */
static GstFlowReturn push_fields(GstCudaHtj2kEnc *self, struct coded_frame *coded) {
    GstVideoCodecFrame *frame = coded->queued.frame;
    g_autoptr(GstBuffer) second = coded->buffers[1];
    const GstClockTime whole = frame->duration;
    const guint discards = frame_queue_discards(&self->queue);
    if (GST_CLOCK_TIME_IS_VALID(whole))
        frame->duration = whole / 2;
    const GstFlowReturn flow =
        hand_over(self, gst_video_encoder_finish_subframe, frame, coded->buffers[0]);
    if (frame_queue_discards(&self->queue) != discards) {
        gst_video_codec_frame_unref(frame);
        return GST_FLOW_FLUSHING;
    }
    if (!flow_continues(flow)) {
        hand_over(self, gst_video_encoder_finish_frame, frame, NULL);
        return flow;
    }

    if (!GST_CLOCK_TIME_IS_VALID(whole)) {
        frame->pts = GST_CLOCK_TIME_NONE;
    } else {
        frame->duration = whole - whole / 2;
        if (GST_CLOCK_TIME_IS_VALID(frame->pts))
            frame->pts += whole / 2;
    }
    frame->dts = frame->pts;
    coded->second_field = TRUE;
    return hand_over(self, gst_video_encoder_finish_frame, frame, g_steal_pointer(&second));
}

static void count_frame(GstCudaHtj2kEnc *self, struct coded_frame *coded) {
    if (coded->late) {
        self->frames_late++;
    } else if (coded->dropped) {
        self->frames_dropped++;
    } else if (coded->buffers[0]) {
        coded->figures.latency = queued_frame_age(&coded->queued);
        coded->figures.duration = coded->queued.frame->duration;
        monitor_frame(&self->monitor, &coded->figures);
    }
}

static GstFlowReturn push(GstElement *element, struct queued_frame *queued) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(element);
    struct coded_frame *coded = (struct coded_frame *)queued;
    count_frame(self, coded);
    gst_video_codec_frame_set_user_data(queued->frame, coded, NULL);
    GST_VIDEO_CODEC_FRAME_SET_SYNC_POINT(queued->frame);
    if (coded->buffers[1])
        return push_fields(self, coded);
    return hand_over(self, gst_video_encoder_finish_frame, queued->frame, coded->buffers[0]);
}

/* The base class takes a second field for a part of the first, so the flags are set here. */
static GstFlowReturn pre_push(GstVideoEncoder *element, GstVideoCodecFrame *frame) {
    struct coded_frame *coded = gst_video_codec_frame_get_user_data(frame);
    g_private_set(&sending_events_for, NULL);
    GST_BUFFER_FLAG_UNSET(frame->output_buffer, GST_BUFFER_FLAG_DELTA_UNIT);
    GST_BUFFER_FLAG_SET(frame->output_buffer, GST_BUFFER_FLAG_MARKER);
    if (coded->discont)
        GST_BUFFER_FLAG_SET(frame->output_buffer, GST_BUFFER_FLAG_DISCONT);
    coded->discont = FALSE;
    return GST_FLOW_OK;
}

static gboolean is_ancillary_data(GType api) {
#if GST_CHECK_VERSION(1, 24, 0)
    if (api == GST_ANCILLARY_META_API_TYPE)
        return TRUE;
#endif
    return api == GST_VIDEO_CAPTION_META_API_TYPE;
}

/* A crop has been applied already, and a frame's ancillary data goes with its first field only. */
static gboolean transform_meta(GstVideoEncoder *element, GstVideoCodecFrame *frame, GstMeta *meta) {
    const struct coded_frame *coded = gst_video_codec_frame_get_user_data(frame);
    if (meta->info->api == GST_VIDEO_CROP_META_API_TYPE)
        return FALSE;
    if (is_ancillary_data(meta->info->api) && coded->second_field)
        return FALSE;
    return BASE_CLASS->transform_meta(element, frame, meta);
}

/* ---- The frame queue ---- */

static gboolean wait_for_jobs(struct queued_frame *queued) {
    return coded_frame_wait((struct coded_frame *)queued);
}

/* A job that is polled starts to copy its code-stream. */
static void poll_jobs(struct queued_frame *queued) {
    const struct coded_frame *coded = (struct coded_frame *)queued;
    for (guint i = 0; i < coded->picture_count; i++)
        htj2k_job_poll(coded->pictures[i].job);
}

static void cancel_jobs(struct queued_frame *queued) {
    coded_frame_cancel((struct coded_frame *)queued);
}

static void release(struct queued_frame *queued) {
    struct coded_frame *coded = (struct coded_frame *)queued;
    coded_frame_abandon(coded);
    mapped_frame_unmap(&coded->input);
}

void streaming_init(GstCudaHtj2kEnc *self) {
    static const struct frame_queue_calls calls = {.wait = wait_for_jobs,
                                                   .hasten = poll_jobs,
                                                   .cancel = cancel_jobs,
                                                   .collect = collect,
                                                   .release = release,
                                                   .push = push};
    frame_queue_init(&self->queue, GST_ELEMENT(self), &self->parent.stream_lock, GST_CAT_DEFAULT,
                     &calls);
}

gboolean streaming_start(GstCudaHtj2kEnc *self, GError **error) {
    self->discont = FALSE;
    self->frames_dropped = self->frames_late = 0;
    self->tagged_bitrate = G_MAXUINT64;
    return frame_queue_start(&self->queue, error);
}

void streaming_install(GstVideoEncoderClass *klass) {
    klass->handle_frame = handle_frame;
    klass->pre_push = pre_push;
    klass->transform_meta = transform_meta;
}
