/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/frame_queue.h"

#define LOCK_QUEUE(queue)                                                                          \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(queue)->lock)

/* A pusher that outlives the stop keeps a reference to the element here, until its thread ends. */
static GPrivate kept_element = G_PRIVATE_INIT(gst_object_unref);

void frame_queue_init(struct frame_queue *queue, GstElement *element, GRecMutex *stream_lock,
                      GstDebugCategory *log, const struct frame_queue_calls *calls) {
    *queue = (struct frame_queue){.element = element,
                                  .stream_lock = stream_lock,
                                  .log = log,
                                  .calls = calls,
                                  .stopping = TRUE};
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->changed);
}

void frame_queue_clear(struct frame_queue *queue) {
    g_mutex_clear(&queue->lock);
    g_cond_clear(&queue->changed);
}

/* The next two need the queue's lock. */
static gboolean halted(const struct frame_queue *queue) {
    return queue->flushing || queue->stopping;
}

static gboolean on_pusher(const struct frame_queue *queue) {
    return queue->pusher == g_thread_self();
}

gboolean frame_queue_is_halted(struct frame_queue *queue) {
    LOCK_QUEUE(queue);
    return halted(queue);
}

gboolean frame_queue_is_flowing(struct frame_queue *queue) {
    LOCK_QUEUE(queue);
    return !halted(queue) && flow_continues(queue->flow);
}

guint frame_queue_discards(struct frame_queue *queue) {
    LOCK_QUEUE(queue);
    return queue->discards;
}

GstFlowReturn frame_queue_take_flow(struct frame_queue *queue) {
    LOCK_QUEUE(queue);
    const GstFlowReturn flow = halted(queue) ? GST_FLOW_FLUSHING : queue->flow;
    queue->flow = GST_FLOW_OK;
    return flow;
}

static void set_flag(struct frame_queue *queue, gboolean *flag, gboolean value) {
    LOCK_QUEUE(queue);
    *flag = value;
    g_cond_broadcast(&queue->changed);
}

void frame_queue_add(struct frame_queue *queue, struct queued_frame *queued) {
    LOCK_QUEUE(queue);
    g_queue_push_tail(&queue->frames, queued);
    g_cond_broadcast(&queue->changed);
}

/* ---- Dropping frames, under the stream lock ---- */

/* The newest go first, so that no thread that is freed takes up a frame that is still wanted. */
static void cancel_all(struct frame_queue *queue) {
    for (const GList *link = queue->frames.tail; link; link = link->prev)
        queue->calls->cancel(link->data);
}

/* The base class has its own references to the frames. It drops them at the end of the flush or the
 * stop, and saves the sticky events that wait on them. */
static void discard_all(struct frame_queue *queue) {
    cancel_all(queue);
    g_mutex_lock(&queue->lock);
    while (queue->waiting)
        g_cond_wait(&queue->changed, &queue->lock);
    GQueue discarded = queue->frames;
    g_queue_init(&queue->frames);
    queue->discards++;
    g_cond_broadcast(&queue->changed);
    g_mutex_unlock(&queue->lock);

    if (discarded.length > 0)
        GST_CAT_DEBUG_OBJECT(queue->log, queue->element,
                             "discarding %u frames in flight, for a flush or a stop",
                             discarded.length);
    for (struct queued_frame *queued; (queued = g_queue_pop_head(&discarded));) {
        queue->calls->release(queued);
        gst_video_codec_frame_unref(queued->frame);
        g_free(queued);
    }
}

/* ---- The pusher ---- */

/* This needs the stream lock. */
static void note_flow(struct frame_queue *queue, GstFlowReturn flow) {
    g_mutex_lock(&queue->lock);
    const gboolean was_flowing = flow_continues(queue->flow);
    if (was_flowing)
        queue->flow = flow;
    g_mutex_unlock(&queue->lock);
    if (was_flowing && !flow_continues(flow)) {
        GST_CAT_INFO_OBJECT(queue->log, queue->element,
                            "the flow is %s, so %u frames in flight are dropped",
                            gst_flow_get_name(flow), queue->frames.length);
        cancel_all(queue);
    }
}

/* This needs the stream lock, and gives it up so that new frames can start while downstream takes
 * its time. Downstream may flush, stop or even restart the element before the push returns. */
static void push_oldest(struct frame_queue *queue) {
    g_mutex_lock(&queue->lock);
    g_autofree struct queued_frame *queued = g_queue_pop_head(&queue->frames);
    const guint discards = queue->discards;
    queue->pushes++;
    g_cond_broadcast(&queue->changed);
    g_mutex_unlock(&queue->lock);
    queue->calls->release(queued);

    g_rec_mutex_unlock(queue->stream_lock);
    const GstFlowReturn flow = queue->calls->push(queue->element, queued);
    g_rec_mutex_lock(queue->stream_lock);

    if (frame_queue_discards(queue) == discards)
        note_flow(queue, flow);
    LOCK_QUEUE(queue);
    if (on_pusher(queue))
        queue->pushes--;
    g_cond_broadcast(&queue->changed);
}

/* This needs the stream lock. */
static void finish_oldest(struct frame_queue *queue, GstClockTime took) {
    if (frame_queue_is_flowing(queue)) {
        const GstFlowReturn flow =
            queue->calls->collect(queue->element, queue->frames.head->data, took);
        if (flow == FRAME_QUEUE_RESTARTED)
            return;
        if (flow != GST_FLOW_OK)
            note_flow(queue, flow);
    }
    push_oldest(queue);
}

/* This is called with the queue's lock and without the stream lock, and returns likewise. */
static void serve_oldest(struct frame_queue *queue) {
    struct queued_frame *queued = g_queue_peek_head(&queue->frames);
    struct queued_frame *next = g_queue_peek_nth(&queue->frames, 1);
    const guint discards = queue->discards;
    const gboolean wanted = !halted(queue);
    queue->waiting = wanted;
    g_mutex_unlock(&queue->lock);

    /* A frame that was ready already was held up by downstream, and says nothing of its jobs. */
    GstClockTime took = 0;
    if (wanted && queue->calls->wait(queued))
        took = queued_frame_age(queued);
    if (wanted && next && queue->calls->hasten)
        queue->calls->hasten(next);
    set_flag(queue, &queue->waiting, FALSE);

    g_rec_mutex_lock(queue->stream_lock);
    if (frame_queue_is_halted(queue))
        discard_all(queue);
    else if (frame_queue_discards(queue) == discards)
        finish_oldest(queue, took);
    g_rec_mutex_unlock(queue->stream_lock);
    g_mutex_lock(&queue->lock);
}

static gpointer run_pusher(gpointer data) {
    struct frame_queue *queue = data;
    g_mutex_lock(&queue->lock);
    while (on_pusher(queue) && !queue->stopping) {
        if (g_queue_is_empty(&queue->frames))
            g_cond_wait(&queue->changed, &queue->lock);
        else
            serve_oldest(queue);
    }
    g_mutex_unlock(&queue->lock);
    return NULL;
}

/* ---- Waiting for the pusher, under the stream lock ---- */

static gboolean is_busy(const struct frame_queue *queue, guint most_frames, gboolean until_idle) {
    if (queue->stopping)
        return FALSE;
    if (queue->frames.length > most_frames && !queue->flushing)
        return TRUE;
    return until_idle && queue->pushes > 0 && !on_pusher(queue) && !queue->flushing;
}

/* Downstream may send the element an event from inside a push. The pusher cannot wait for itself,
 * so it then serves the frames from here. */
static void wait_for_pusher(struct frame_queue *queue, guint most_frames, gboolean until_idle) {
    g_mutex_lock(&queue->lock);
    const gboolean must_wait = is_busy(queue, most_frames, until_idle);
    if (must_wait)
        g_rec_mutex_unlock(queue->stream_lock);
    while (is_busy(queue, most_frames, until_idle)) {
        if (on_pusher(queue))
            serve_oldest(queue);
        else
            g_cond_wait(&queue->changed, &queue->lock);
    }
    g_mutex_unlock(&queue->lock);
    if (must_wait)
        g_rec_mutex_lock(queue->stream_lock);
}

void frame_queue_wait_for_room(struct frame_queue *queue, guint depth) {
    g_assert(depth > 0);
    wait_for_pusher(queue, depth - 1, FALSE);
}

gboolean frame_queue_drain(struct frame_queue *queue) {
    wait_for_pusher(queue, 0, TRUE);
    if (!frame_queue_is_halted(queue))
        return TRUE;
    discard_all(queue);
    return FALSE;
}

/* ---- Flushing, starting and stopping ---- */

void frame_queue_flush_start(struct frame_queue *queue) {
    set_flag(queue, &queue->flushing, TRUE);
}

/* A push that began before the flush must end before downstream hears that the flush is over. */
void frame_queue_flush_stop(struct frame_queue *queue) {
    frame_queue_flush_start(queue);
    discard_all(queue);
    g_rec_mutex_unlock(queue->stream_lock);
    g_mutex_lock(&queue->lock);
    while (queue->pushes > 0 && !on_pusher(queue) && !queue->stopping)
        g_cond_wait(&queue->changed, &queue->lock);
    queue->flushing = FALSE;
    queue->flow = GST_FLOW_OK;
    g_mutex_unlock(&queue->lock);
    g_rec_mutex_lock(queue->stream_lock);
}

gboolean frame_queue_start(struct frame_queue *queue, GError **error) {
    LOCK_QUEUE(queue);
    g_assert(!queue->pusher && g_queue_is_empty(&queue->frames));
    queue->flow = GST_FLOW_OK;
    queue->pushes = 0;
    queue->flushing = FALSE;
    queue->stopping = FALSE;
    queue->pusher =
        g_thread_try_new(gst_debug_category_get_name(queue->log), run_pusher, queue, error);
    return queue->pusher != NULL;
}

void frame_queue_begin_stop(struct frame_queue *queue) {
    set_flag(queue, &queue->stopping, TRUE);
}

void frame_queue_stop(struct frame_queue *queue) {
    frame_queue_begin_stop(queue);
    g_rec_mutex_lock(queue->stream_lock);
    discard_all(queue);
    g_rec_mutex_unlock(queue->stream_lock);

    g_mutex_lock(&queue->lock);
    GThread *pusher = g_steal_pointer(&queue->pusher);
    g_mutex_unlock(&queue->lock);
    if (pusher == g_thread_self()) {
        GST_CAT_DEBUG_OBJECT(queue->log, queue->element, "stopped from inside a push");
        g_private_replace(&kept_element, gst_object_ref(queue->element));
        g_thread_unref(pusher);
    } else if (pusher) {
        g_thread_join(pusher);
    }
}
