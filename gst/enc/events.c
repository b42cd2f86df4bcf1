/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/events.h"

#include "gst/enc/enc_log.h"
#include "gst/enc/negotiation.h"

/* This needs the stream lock. Upstream sends refused caps again before each buffer, and only the
 * first refusal is posted. If a flush cuts the negotiation short, the next frame takes it up. */
static gboolean take_input_caps(GstCudaHtj2kEnc *self, GstCaps *caps) {
    GST_INFO_OBJECT(self, "input is %" GST_PTR_FORMAT, caps);
    frame_queue_drain(&self->queue);
    if (!gst_video_info_from_caps(&self->input_info, caps))
        return FALSE;
    const gboolean told = self->input_refused && gst_caps_is_equal(caps, self->input_caps);
    gst_caps_replace(&self->input_caps, caps);
    self->visible = self->input_info;
    self->output_is_stale = TRUE;
    g_autoptr(GError) error = NULL;
    negotiation_follow_input(self, &error);
    self->input_refused = error != NULL;
    if (error && !told)
        POST_ERROR(self, error);
    return !error;
}

static gboolean set_format(GstVideoEncoder *encoder, GstVideoCodecState *state) {
    return take_input_caps(GST_CUDA_HTJ2K_ENC(encoder), state->caps);
}

/* The base class does not call set_format() for caps that differ only in their HDR fields or their
 * kind of memory, nor for the last good caps when they return after refused ones. */
static gboolean handle_caps_event(GstCudaHtj2kEnc *self, GstEvent *event) {
    GstCaps *parsed;
    gst_event_parse_caps(event, &parsed);
    g_autoptr(GstCaps) caps = gst_caps_ref(parsed);
    gboolean accepted = BASE_CLASS->sink_event(GST_VIDEO_ENCODER(self), event);
    GST_VIDEO_ENCODER_STREAM_LOCK(self);
    if (accepted && self->input_caps && !gst_caps_is_equal(caps, self->input_caps))
        accepted = take_input_caps(self, caps);
    GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    return accepted;
}

/* Pushes the frames in flight, and gives what they met. This needs the stream lock. */
static GstFlowReturn end_stream(GstCudaHtj2kEnc *self) {
    frame_queue_drain(&self->queue);
    const GstFlowReturn flow = frame_queue_take_flow(&self->queue);
    /* There is no later frame to carry this upstream, where it would become an error. */
    if (flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR(self, flow);
    return flow;
}

static GstFlowReturn finish(GstVideoEncoder *encoder) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    const GstFlowReturn flow = end_stream(self);
    monitor_end_of_stream(&self->monitor);
    if (flow == GST_FLOW_OK)
        negotiation_review_pending(self);
    return flow;
}

static gboolean flush(GstVideoEncoder *encoder) {
    frame_queue_flush_stop(&GST_CUDA_HTJ2K_ENC(encoder)->queue);
    return TRUE;
}

/* The base class makes segment events anew, so their numbers tell nothing. */
static gboolean same_event(GstEvent *a, GstEvent *b) {
    if (GST_EVENT_TYPE(a) != GST_EVENT_SEGMENT)
        return gst_event_get_seqnum(a) == gst_event_get_seqnum(b);
    const GstSegment *segments[2];
    gst_event_parse_segment(a, &segments[0]);
    gst_event_parse_segment(b, &segments[1]);
    return gst_segment_is_equal(segments[0], segments[1]);
}

static void forward_sticky_event(GstVideoEncoder *encoder, GstEventType type) {
    g_autoptr(GstEvent) newest = gst_pad_get_sticky_event(encoder->sinkpad, type, 0);
    g_autoptr(GstEvent) sent = gst_pad_get_sticky_event(encoder->srcpad, type, 0);
    if (newest && !(sent && same_event(sent, newest)))
        gst_pad_push_event(encoder->srcpad, g_steal_pointer(&newest));
}

/* The base class would keep a gap, and the segment before it, until the next frame. A muxer would
 * wait as long, and gaps would pile up for as long as the source is off air. */
static gboolean handle_gap_event(GstCudaHtj2kEnc *self, GstEvent *event) {
    GstVideoEncoder *encoder = GST_VIDEO_ENCODER(self);
    GST_VIDEO_ENCODER_STREAM_LOCK(self);
    frame_queue_drain(&self->queue);
    GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    forward_sticky_event(encoder, GST_EVENT_STREAM_START);
    forward_sticky_event(encoder, GST_EVENT_SEGMENT);
    return gst_pad_push_event(encoder->srcpad, event);
}

static gboolean sink_event(GstVideoEncoder *encoder, GstEvent *event) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        return handle_caps_event(self, event);
    case GST_EVENT_GAP:
        if (gst_pad_has_current_caps(encoder->srcpad))
            return handle_gap_event(self, event);
        break;
    case GST_EVENT_STREAM_START:
        GST_VIDEO_ENCODER_STREAM_LOCK(self);
        end_stream(self);
        GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
        break;
    case GST_EVENT_FLUSH_START:
        frame_queue_flush_start(&self->queue);
        break;
    default:
        break;
    }
    return BASE_CLASS->sink_event(encoder, event);
}

static gboolean src_event(GstVideoEncoder *encoder, GstEvent *event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
        g_atomic_int_set(&GST_CUDA_HTJ2K_ENC(encoder)->reconfigure, TRUE);
    return BASE_CLASS->src_event(encoder, event);
}

void events_install(GstVideoEncoderClass *klass) {
    klass->set_format = set_format;
    klass->finish = finish;
    klass->flush = flush;
    klass->sink_event = sink_event;
    klass->src_event = src_event;
}
