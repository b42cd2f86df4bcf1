/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of a cudahtj2kenc, which the files of this folder share. Each of them calls only those
 * after it in this list:
 *
 *   enc.c             is the class: properties, states and queries.
 *   events.c          puts each event in its place among the frames in flight.
 *   streaming.c       starts frames, and pushes them.
 *   negotiation.c     settles on properties, an active encoder and output caps.
 *   recovery.c        steps in when the GPU fails.
 *   active_encoder.c  drives the library's encoder.
 */
#pragma once

#include "gst/enc/active_encoder.h"
#include "gst/enc/recording_guard.h"
#include "gst/memory/device_slot.h"
#include "gst/shared/latency.h"
#include "gst/shared/monitor.h"
#include "gst/shared/property_store.h"

#define BASE_CLASS GST_VIDEO_ENCODER_CLASS(g_type_class_peek(GST_TYPE_VIDEO_ENCODER))

/* The output that goes with the accepted properties. */
struct accepted_output {
    GstStructure *description; /* It holds the caps fields that properties can change. */
    /* The broadcast level outlasts an active encoder, for as long as the video is the same. */
    guint level;
    GstVideoInfo video;
    gboolean has_false_colour; /* Its files misstate the colour, and a warning has said so. */
};

typedef struct {
    GstVideoEncoder parent;

    /* These four have their own locks. */
    struct property_store properties;
    struct device_slot slot;
    struct frame_queue queue; /* Its frames are of struct coded_frame. */
    struct monitor monitor;

    _Atomic guint64 frames_dropped, frames_late;

    /* These two are atomic. */
    gint reconfigure; /* Downstream has asked; the base class clears the pad's flag at any push. */
    gint narrowed;    /* The sink caps were narrowed to suit properties that await their trial. */

    /* The stream lock guards the rest. */
    GstCaps *input_caps;
    GstVideoInfo input_info;
    GstVideoInfo visible;   /* It is the input as cropped. */
    gboolean input_refused; /* An error has been posted about `input_caps`. */
    struct active_encoder *encoder;
    struct accepted_output accepted;
    gboolean output_is_stale; /* The output caps must be set again, even if the encoder stays. */
    struct recording_guard recording_guard;
    struct latency latency;
    gboolean discont; /* A frame has been dropped since the last one that was pushed. */
    gboolean tagged_classic;
    guint64 tagged_bitrate;
} GstCudaHtj2kEnc;

#define GST_CUDA_HTJ2K_ENC(object) ((GstCudaHtj2kEnc *)(object))
