/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudahtj2kenc. element.c and events.c are its face to GStreamer, negotiation.c decides what it
 * makes, streaming.c moves the frames, and recovery.c steps in when the GPU fails. */
#pragma once

#include "gst/enc/active_encoder.h"

G_DECLARE_FINAL_TYPE(GstCudaHtj2kEnc, gst_cuda_htj2k_enc, GST, CUDA_HTJ2K_ENC, GstVideoEncoder)

#define BASE_CLASS GST_VIDEO_ENCODER_CLASS(g_type_class_peek(GST_TYPE_VIDEO_ENCODER))

struct _GstCudaHtj2kEnc {
    GstVideoEncoder parent;

    /* Under the object lock. */
    GstStructure *properties;
    GstStructure *published; /* as they were at the end of the last g_object_set() */
    gboolean properties_changed;
    GstStructure *past_stats; /* of the hardware that has been let go since the last start */

    /* Atomic. Downstream sent RECONFIGURE; the base class clears the pad's own flag at any push. */
    gint reconfigure;

    /* Set from start to stop. */
    GRecMutex context_lock;
    GstObject *cuda_context; /* under context_lock: a GstCudaContext, or NULL */
    Hardware *hardware;      /* changes under both the object lock and the stream lock */
    GThread *pusher;

    /* Under the stream lock. */
    GstVideoCodecState *input_state;
    GstCaps *input_caps;  /* newer than input_state's if only their HDR fields changed */
    gboolean refused;     /* those were */
    GstVideoInfo visible; /* the input as cropped */
    /* The broadcast level outlasts a coder, as long as the video is this. */
    guint level;
    GstVideoInfo level_video;
    GstStructure *active; /* the properties that frames are now coded with */
    struct output_choice choice;
    struct coder *coder;
    Hardware *spare;    /* the CPU, while it may still take over from the GPU */
    GstFlowReturn flow; /* what the pusher met, until upstream is told */
    guint frames_timed; /* since the coder opened */
    guint latency_frames;

    /* The pusher's own. */
    gboolean second_field; /* it is pushing one */
    gboolean discont;      /* the next buffer does not follow on from the last */
    gboolean tagged_classic;
    guint64 tagged_bitrate;

    /* Under queue_lock. Frames join under the stream lock too, and only the pusher takes them off.
     */
    GMutex queue_lock;
    GCond queue_changed;
    GQueue in_flight; /* of struct coded_frame, oldest first */
    gboolean pushing, stopping;
};

/* A copy of the published properties. */
GstStructure *element_properties(GstCudaHtj2kEnc *self);

/* Where a property still has its value in `refused`, gives it back the one in `kept`. */
void element_restore_properties(GstCudaHtj2kEnc *self, const GstStructure *refused,
                                const GstStructure *kept);

/* Takes `hardware`, which may be NULL. */
void element_set_hardware(GstCudaHtj2kEnc *self, Hardware *hardware);

/* ---- events.c ---- */

void events_install(GstVideoEncoderClass *klass);

/* ---- negotiation.c; all under the stream lock ---- */

/* Brings the coder and the output caps in line with the input and the newest properties. Frames in
 * flight are pushed first if the coder must change; with `new_caps` there must be none. If only the
 * newest properties stand in the way, the last good ones stay, with a warning. */
gboolean negotiate_for_input(GstCudaHtj2kEnc *self, gboolean new_caps, GError **error);

/* For the pusher, after downstream asked for reconfiguration. If the coder must change, the frames
 * in flight start again with the new one. */
gboolean negotiate_for_downstream(GstCudaHtj2kEnc *self, GError **error);

/* For the pusher, or with no frames in flight. If the CPU can take over after `*error`, clears that
 * and starts the frames in flight again. */
gboolean negotiate_after_failure(GstCudaHtj2kEnc *self, GError **error);

/* Reports at least the latency that a frame which took so long needs. */
void latency_observe(GstCudaHtj2kEnc *self, GstClockTime took);

/* ---- streaming.c ---- */

gboolean streaming_start(GstCudaHtj2kEnc *self, GError **error);
void streaming_stop(GstCudaHtj2kEnc *self);

/* These two need the stream lock, held once. */
GstFlowReturn streaming_handle_frame(GstVideoEncoder *encoder, GstVideoCodecFrame *frame);
void streaming_drain(GstCudaHtj2kEnc *self);

/* ---- recovery.c ---- */

/* Warns if there is a GPU, and the element started without it. */
void recovery_report_start(GstCudaHtj2kEnc *self);

gboolean recovery_applies(const GstCudaHtj2kEnc *self, const GError *error);

/* If recovery applies: cancels the frames in flight, closes the coder, changes to the CPU, and
 * turns `*error` into a warning. Only the pusher may call it while there are frames in flight. */
gboolean recovery_leave_gpu(GstCudaHtj2kEnc *self, GError **error);
