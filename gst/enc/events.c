/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events: caps, gaps, flushes and the ends of streams, each in its place among the frames in
 * flight. */
#include "gst/enc/enc.h"

/* Needs the stream lock, and no frames in flight. Upstream sends refused caps again before each
 * buffer, which is no news. */
static gboolean take_input_caps(GstCudaHtj2kEnc *self, GstCaps *caps) {
    g_autoptr(GError) error = NULL;
    const gboolean told = self->refused && gst_caps_is_equal(caps, self->input_caps);
    gst_caps_replace(&self->input_caps, caps);
    self->refused = !negotiate_for_input(self, TRUE, &error);
    if (self->refused && !told)
        POST_ERROR(self, error);
    return !self->refused;
}

static gboolean set_format(GstVideoEncoder *encoder, GstVideoCodecState *state) {
    GstCudaHtj2kEnc *self = GST_CUDA_HTJ2K_ENC(encoder);
    streaming_drain(self);
    g_clear_pointer(&self->input_state, gst_video_codec_state_unref);
    self->input_state = gst_video_codec_state_ref(state);
    self->visible = state->info;
    return take_input_caps(self, state->caps);
}

/* The base class keeps quiet about caps that differ only in their HDR fields or kind of memory. */
static gboolean handle_caps_event(GstCudaHtj2kEnc *self, GstEvent *event) {
    GstCaps *parsed;
    gst_event_parse_caps(event, &parsed);
    g_autoptr(GstCaps) caps = gst_caps_ref(parsed);
    gboolean accepted = BASE_CLASS->sink_event(GST_VIDEO_ENCODER(self), event);
    GST_VIDEO_ENCODER_STREAM_LOCK(self);
    if (accepted && !gst_caps_is_equal(caps, self->input_caps)) {
        GstVideoCodecState *state = self->input_state;
        streaming_drain(self);
        /* The base class also keeps its old state when new caps are refused. */
        accepted = gst_video_info_from_caps(&state->info, caps);
        self->visible = state->info;
        accepted = accepted && take_input_caps(self, caps);
    }
    GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    return accepted;
}

/* Pushes the frames in flight, and gives what they met. Needs the stream lock. */
static GstFlowReturn settle(GstCudaHtj2kEnc *self) {
    streaming_drain(self);
    const GstFlowReturn flow = self->flow;
    self->flow = GST_FLOW_OK;
    return flow;
}

static GstFlowReturn finish(GstVideoEncoder *encoder) {
    const GstFlowReturn flow = settle(GST_CUDA_HTJ2K_ENC(encoder));
    /* There is no later frame to carry this upstream, where it would become an error. */
    if (flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR(encoder, flow);
    return flow;
}

/* Downstream is still flushing, so the frames in flight are dropped. */
static gboolean flush(GstVideoEncoder *encoder) {
    settle(GST_CUDA_HTJ2K_ENC(encoder));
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
    streaming_drain(self);
    GST_VIDEO_ENCODER_STREAM_UNLOCK(self);
    forward_sticky_event(encoder, GST_EVENT_STREAM_START);
    forward_sticky_event(encoder, GST_EVENT_SEGMENT);
    return gst_pad_push_event(encoder->srcpad, event);
}

static gboolean sink_event(GstVideoEncoder *encoder, GstEvent *event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_GAP && gst_pad_has_current_caps(encoder->srcpad))
        return handle_gap_event(GST_CUDA_HTJ2K_ENC(encoder), event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        return handle_caps_event(GST_CUDA_HTJ2K_ENC(encoder), event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) {
        GST_VIDEO_ENCODER_STREAM_LOCK(encoder);
        finish(encoder);
        GST_VIDEO_ENCODER_STREAM_UNLOCK(encoder);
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
