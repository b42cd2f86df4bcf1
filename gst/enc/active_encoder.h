/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A library encoder for one set of caps and properties, and the frames on their way through it. */
#pragma once

#include "gst/enc/prefix.h"
#include "gst/memory/mapped_input.h"
#include "gst/memory/outputs.h"

struct coder;

/* `info` is the picture as cropped. `level` stands for `profile-level`. */
struct coder *coder_open(Hardware *hardware, const GstStructure *properties,
                         const GstVideoInfo *info, const struct output_choice *choice, guint level,
                         GError **error);

/* None of its frames may be started. */
void coder_close(struct coder *coder);

/* Whether it can stand in for the coder that these would open, once given their live values. */
gboolean coder_suits(const struct coder *coder, const GstStructure *properties,
                     const GstVideoInfo *info, const struct output_choice *choice);

gboolean coder_apply_live(struct coder *coder, const GstStructure *properties, GError **error);

/* That of profile=broadcast; else 0. */
guint coder_level(const struct coder *coder);

/* One code-stream: a frame, or a field of one. */
struct picture {
    htj2k_job *job;
    struct output_block *output;
    GstVideoBufferFlags flags;
};

struct coded_frame {
    GstVideoCodecFrame *frame;
    struct input input;
    struct picture pictures[2]; /* in time order */
    guint count;                /* 0 unless it is started */
    guint64 bitrate;            /* that it is coded at, in bit/s; or 0 */
    gint64 started;             /* by g_get_monotonic_time() */
    gboolean dropped;           /* it only keeps its place in the queue */
};

/* The frame's input must be mapped, unless it is dropped. */
gboolean coder_start(struct coder *coder, struct coded_frame *coded, GError **error);

/* Sleeps until the frame's bytes are there. False if they had been coded before the call. */
gboolean coded_frame_wait(struct coded_frame *coded);

/* These two undo coder_start(). The first gives a buffer for each picture, and their number, or 0.
 */
guint coder_finish(const struct coder *coder, struct coded_frame *coded, GstBuffer *buffers[2],
                   GError **error);
void coded_frame_cancel(struct coded_frame *coded);
