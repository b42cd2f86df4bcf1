/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A library encoder for one set of caps and properties, and the frames on their way through it. */
#pragma once

#include "gst/enc/caps.h"
#include "gst/enc/prefix.h"
#include "gst/memory/mapped_frame.h"
#include "gst/memory/outputs.h"
#include "gst/shared/frame_queue.h"
#include "gst/shared/monitor.h"

struct active_encoder {
    /* Other files may read these three. */
    GstStructure *properties;
    GstVideoInfo info; /* It is the picture as cropped. */
    struct output_choice choice;

    guint jobs_per_frame; /* It is 2 if a frame becomes two fields. */
    guint height;         /* It is a code-stream's, which for a field is not the video's. */
    guint wanted_level;
    struct prefix prefix;
    GstHtj2kDevice *device;
    htj2k_encoder *handle;
    struct outputs *outputs;
    gsize capacity; /* An output has this much room after its prefix. */
};

/* `level` stands for the property `profile-level`. */
struct active_encoder *active_encoder_open(GstHtj2kDevice *device, const GstStructure *properties,
                                           const GstVideoInfo *info,
                                           const struct output_choice *choice, guint level,
                                           GError **error);

/* None of its frames may still have jobs. */
void active_encoder_close(struct active_encoder *encoder);

typedef struct active_encoder ActiveEncoder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ActiveEncoder, active_encoder_close)

/* Allocates now what it would otherwise allocate over its first frames, which arrive in `memory`.
 */
gboolean active_encoder_reserve(struct active_encoder *encoder, htj2k_memory memory,
                                GError **error);

/* Tells whether active_encoder_update() can make it the encoder that these would open. */
gboolean active_encoder_suits(const struct active_encoder *encoder, const GstStructure *properties,
                              const GstVideoInfo *info, const struct output_choice *choice);

/* Takes over properties that it suits, and reserves any memory that they need. On failure it is
 * unchanged. Frames may be in flight, and keep the values that they started with. */
gboolean active_encoder_update(struct active_encoder *encoder, const GstStructure *properties,
                               htj2k_memory memory, GError **error);

/* Gives the level of profile=broadcast, or 0 with another profile. */
guint active_encoder_level(const struct active_encoder *encoder);

/* Gives the most frames that may be in flight. */
guint active_encoder_depth(const struct active_encoder *encoder);

/* A picture is what one code-stream holds: a frame, or a field of one. */
struct picture {
    htj2k_job *job;
    struct output_block *output;
    GstVideoBufferFlags flags;
};

struct coded_frame {
    struct queued_frame queued;
    gboolean dropped; /* It is not coded, and only keeps its place in the queue. */
    gboolean late;    /* It is dropped because QoS says so. */
    struct mapped_frame input;
    guint64 bitrate; /* It is coded at this many bit/s, or 0 if there is no rate. */

    struct picture pictures[2]; /* They are in the order of time. */
    guint picture_count;        /* So many have jobs. */

    struct monitored_frame figures;
    GstBuffer *buffers[2]; /* They hold the pictures once those are finished. */
    gboolean discont;      /* Its next buffer does not follow on from the last one pushed. */
    gboolean second_field; /* Its second buffer is being pushed. */
};

/* The frame's input must be mapped, unless it is dropped. */
gboolean active_encoder_start(struct active_encoder *encoder, struct coded_frame *coded,
                              GError **error);

/* Turns the frame's jobs into its buffers. Finding the quality for the frame's figures takes a
 * search, so it is done only on request. */
gboolean active_encoder_finish(const struct active_encoder *encoder, struct coded_frame *coded,
                               gboolean with_quality, GError **error);

/* Sleeps until the frame's jobs end. The result is false if they had ended before the call. */
gboolean coded_frame_wait(struct coded_frame *coded);

/* Asks the frame's jobs to end early. Another thread may be waiting for them. */
void coded_frame_cancel(struct coded_frame *coded);

/* Cancels and releases any jobs that the frame has, so that it can be started again. */
void coded_frame_abandon(struct coded_frame *coded);
