/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame on its way through the library's decoder. */
#pragma once

#include "gst/memory/mapped_frame.h"
#include "gst/shared/frame_queue.h"

/* The code-streams of one frame. It starts as zeros. */
struct frame_source {
    GBytes *pictures[2]; /* There is a second only for fields, which are in the order of time. */
    gboolean bottom_first;
};

void frame_source_copy(struct frame_source *to, const struct frame_source *from);
void frame_source_clear(struct frame_source *source);

struct decoded_frame {
    struct queued_frame queued;
    struct frame_source source; /* It is empty if there is nothing to decode. */
    GstBuffer *output;
    struct mapped_frame mapped;
    htj2k_job *job;

    htj2k_error fault;     /* This is the first thing that was found wrong with the input. */
    gboolean late;         /* QoS has dropped it. */
    gboolean skipped;      /* It is left out, though nothing is wrong with it. */
    gboolean repeats;      /* Its source is now that of the last good frame. */
    gboolean renegotiated; /* It has been started again because downstream asked. */
};

/* Where frames are decoded to. */
struct frame_target {
    GstHtj2kDevice *device;
    htj2k_decoder *decoder;
    GstBufferPool *pool;
    GstVideoInfo info;
    guint reduce;
};

/* Takes an output from the pool, and starts the job. It is false with no error if the pool is
 * flushing. */
gboolean decoded_frame_start(struct decoded_frame *decoded, const struct frame_target *target,
                             GError **error);

/* Ends the job, and gives the status of its worst picture. */
htj2k_error decoded_frame_finish(struct decoded_frame *decoded);

/* Gives up the job and the output, if there are any. The frame can then be started again. */
void decoded_frame_abandon(struct decoded_frame *decoded);

/* Finds out whether the decoder would refuse a picture, with no memory for its samples. The decoder
 * must have room for a job. */
gboolean decoder_takes_picture(htj2k_decoder *decoder, GBytes *picture, const char *format,
                               guint reduce, htj2k_error *error);
