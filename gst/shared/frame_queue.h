/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames in flight in an encoder or a decoder, and the thread that pushes them.
 *
 * The streaming thread starts the library's jobs for a frame and adds it to the queue. The pusher
 * thread waits for the oldest frame and pushes it, so that no frame waits for the next to arrive.
 *
 * The "stream lock" is the base class's. Frames join and leave the queue only under it. A call that
 * waits needs it held exactly once, and gives it up meanwhile, so anything that it guards may have
 * changed when the call returns. The queue's own lock is taken after the stream lock.
 */
#pragma once

#include <gst/video/video.h>

/* An element's own struct for a frame in flight starts with this. It is freed with g_free(). */
struct queued_frame {
    GstVideoCodecFrame *frame;
    gint64 started; /* The element sets it to g_get_monotonic_time() as it starts the jobs. */
};

static inline GstClockTime queued_frame_age(const struct queued_frame *queued) {
    return (GstClockTime)(g_get_monotonic_time() - queued->started) * GST_USECOND;
}

/* collect() returns this if it has started the frames in flight again. */
#define FRAME_QUEUE_RESTARTED GST_FLOW_CUSTOM_SUCCESS

struct frame_queue_calls {
    /* Sleeps until the frame's jobs end, with no lock. It is false if they had ended already. */
    gboolean (*wait)(struct queued_frame *queued);
    /* Lets the next frame's jobs go on while the oldest is pushed. It does not wait, has no lock,
     * and may be NULL. */
    void (*hasten)(struct queued_frame *queued);
    /* Asks the frame's jobs to end early, under the stream lock. wait() may be running. */
    void (*cancel)(struct queued_frame *queued);
    /* Gives the frame its output, under the stream lock. `took` is how long its jobs ran, or 0 if
     * that is unknown. The element posts an error before it returns GST_FLOW_ERROR. */
    GstFlowReturn (*collect)(GstElement *element, struct queued_frame *queued, GstClockTime took);
    /* Gives up the frame's jobs and mappings, under the stream lock. Every frame gets this call. */
    void (*release)(struct queued_frame *queued);
    /* Hands the frame to the base class, with no lock, to be pushed, or dropped if it has no
     * output. A flush or a stop discards frames without this call. */
    GstFlowReturn (*push)(GstElement *element, struct queued_frame *queued);
};

struct frame_queue {
    GstElement *element;
    GRecMutex *stream_lock;
    GstDebugCategory *log;
    const struct frame_queue_calls *calls;

    GMutex lock; /* It guards the fields below. */
    GCond changed;
    GQueue frames; /* The oldest is first. The stream lock is enough for reading it. */
    GThread *pusher;
    GstFlowReturn flow; /* It holds what the pusher met, until upstream is told. */
    guint discards;     /* It counts the times that all frames were discarded. */
    guint pushes;       /* More than one is in progress only if downstream has called back. */
    gboolean waiting;   /* The pusher is in wait() or hasten(). */
    gboolean flushing, stopping;
};

void frame_queue_init(struct frame_queue *queue, GstElement *element, GRecMutex *stream_lock,
                      GstDebugCategory *log, const struct frame_queue_calls *calls);
void frame_queue_clear(struct frame_queue *queue);

/* ---- These calls are made without the stream lock. ---- */

gboolean frame_queue_start(struct frame_queue *queue, GError **error);

/* Wakes a streaming thread that waits for the queue. It must precede the pads' deactivation. */
void frame_queue_begin_stop(struct frame_queue *queue);

/* Discards the frames and ends the pusher. The pusher may get here itself, from a pad probe; it
 * then ends when its push returns, and keeps the element alive until then. */
void frame_queue_stop(struct frame_queue *queue);

void frame_queue_flush_start(struct frame_queue *queue);

/* ---- These calls need the stream lock. ---- */

/* Takes over `queued`, whose jobs have been started. */
void frame_queue_add(struct frame_queue *queue, struct queued_frame *queued);

/* Waits until fewer than `depth` frames are in flight. */
void frame_queue_wait_for_room(struct frame_queue *queue, guint depth);

/* Waits until every frame has been pushed. A flush or a stop discards them instead, and the result
 * is then false. Either way, none is in flight afterwards. */
gboolean frame_queue_drain(struct frame_queue *queue);

/* Discards the frames, and makes the queue ready for new ones. */
void frame_queue_flush_stop(struct frame_queue *queue);

/* Gives what the pusher has met since the last call, or GST_FLOW_FLUSHING in a flush or a stop. */
GstFlowReturn frame_queue_take_flow(struct frame_queue *queue);

/* ---- These calls work with or without the stream lock. ---- */

/* Tells whether frames are still wanted downstream. If not, those in flight are dropped. */
gboolean frame_queue_is_flowing(struct frame_queue *queue);

/* Tells whether a flush or a stop is in progress. */
gboolean frame_queue_is_halted(struct frame_queue *queue);

/* The result changes when a flush or a stop makes the base class forget its frames. */
guint frame_queue_discards(struct frame_queue *queue);

/* An unlinked pad may be linked again, so only other results than these two end the stream. */
static inline gboolean flow_continues(GstFlowReturn flow) {
    return flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED;
}
