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
gsize frame_source_size(const struct frame_source *source);

struct decoded_frame {
    struct queued_frame queued;
    struct frame_source source; /* It is empty if there is nothing to decode. */
    gsize coded_size; /* This is the size of the source, which is let go before the push. */
    GstBuffer *output;
    struct mapped_frame mapped;
    htj2k_job *job;
    htj2k_error no_job; /* This says why a submission gave no job. */
    /* While this is set, the frame is being submitted without the stream lock, and under this one.
     */
    GMutex *_Atomic submitting;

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
    htj2k_colour_hint colour_hint;
    GMutex submitting; /* It is taken after the stream lock. */
};

/* Takes an output from the pool. It is false with no error if the pool is flushing. */
gboolean decoded_frame_take_output(struct decoded_frame *decoded, const struct frame_target *target,
                                   GError **error);

/* Adds a frame with an output to the queue, and starts its job. Reading the packets is most of the
 * streaming thread's work, so the stream lock is given up for it and the pusher goes on. */
void decoded_frame_enqueue(struct decoded_frame *decoded, struct frame_target *target,
                           struct frame_queue *queue);

/* Takes an output for a frame that is in the queue already, and starts its job. */
gboolean decoded_frame_restart(struct decoded_frame *decoded, struct frame_target *target,
                               GError **error);

/* These are the frame queue's wait() and cancel(). */
gboolean decoded_frame_wait(struct queued_frame *queued);
void decoded_frame_cancel(struct queued_frame *queued);

/* Ends the job, and gives the status of its worst picture. */
htj2k_error decoded_frame_finish(struct decoded_frame *decoded);

/* Gives up the job and the output, if there are any. The frame can then be started again. */
void decoded_frame_abandon(struct decoded_frame *decoded);

/* Finds out whether the decoder would refuse a picture, with no memory for its samples. The decoder
 * must have room for a job. */
gboolean decoder_takes_picture(htj2k_decoder *decoder, GBytes *picture, const char *format,
                               guint reduce, htj2k_error *error);
