/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/decoded_frame.h"

gsize frame_source_size(const struct frame_source *source) {
    gsize size = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(source->pictures) && source->pictures[i]; i++)
        size += g_bytes_get_size(source->pictures[i]);
    return size;
}

void frame_source_clear(struct frame_source *source) {
    g_clear_pointer(&source->pictures[0], g_bytes_unref);
    g_clear_pointer(&source->pictures[1], g_bytes_unref);
}

void frame_source_copy(struct frame_source *to, const struct frame_source *from) {
    frame_source_clear(to);
    *to = *from;
    for (guint i = 0; i < 2 && to->pictures[i]; i++)
        g_bytes_ref(to->pictures[i]);
}

static guint picture_count(const struct decoded_frame *decoded) {
    return decoded->source.pictures[1] ? 2 : 1;
}

static htj2k_picture describe_picture(const struct decoded_frame *decoded, guint index,
                                      const struct frame_target *target) {
    const struct frame_planes *planes = &decoded->mapped.planes;
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(decoded->source.pictures[index], &picture.size);
    picture.reduce = target->reduce;
    picture.colour_hint = target->colour_hint;
    picture.format = target->info.finfo->name;
    picture.memory = planes->memory;
    memcpy(picture.planes, planes->data, sizeof picture.planes);
    memcpy(picture.strides, planes->strides, sizeof picture.strides);
    picture.width = target->info.width;
    picture.height = target->info.height;
    picture.cuda_stream = planes->cuda_stream;
    if (picture_count(decoded) == 2)
        picture.rows =
            (index == 0) == decoded->source.bottom_first ? HTJ2K_ROWS_ODD : HTJ2K_ROWS_EVEN;
    return picture;
}

gboolean decoded_frame_take_output(struct decoded_frame *decoded, const struct frame_target *target,
                                   GError **error) {
    g_assert(decoded->source.pictures[0] && !decoded->job && !decoded->output);
    const GstFlowReturn flow =
        target->pool ? gst_buffer_pool_acquire_buffer(target->pool, &decoded->output, NULL)
                     : GST_FLOW_FLUSHING;
    if (flow == GST_FLOW_OK && mapped_frame_map(&decoded->mapped, target->device, &target->info,
                                                decoded->output, GST_MAP_WRITE, error))
        return TRUE;
    gst_clear_buffer(&decoded->output);
    if (flow != GST_FLOW_OK && flow != GST_FLOW_FLUSHING)
        g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                    "%s gives no buffer for a %dx%d %s frame", GST_OBJECT_NAME(target->pool),
                    target->info.width, target->info.height, target->info.finfo->name);
    return FALSE;
}

/* This needs the target's lock. */
static void submit(struct decoded_frame *decoded, const struct frame_target *target) {
    htj2k_picture pictures[2];
    for (guint i = 0; i < picture_count(decoded); i++)
        pictures[i] = describe_picture(decoded, i, target);
    decoded->queued.started = g_get_monotonic_time();
    decoded->job =
        htj2k_decoder_submit(target->decoder, pictures, picture_count(decoded), &decoded->no_job);
}

void decoded_frame_enqueue(struct decoded_frame *decoded, struct frame_target *target,
                           struct frame_queue *queue) {
    g_mutex_lock(&target->submitting);
    decoded->submitting = &target->submitting;
    frame_queue_add(queue, &decoded->queued);
    g_rec_mutex_unlock(queue->stream_lock);
    submit(decoded, target);
    decoded->submitting = NULL;
    g_mutex_unlock(&target->submitting);
    g_rec_mutex_lock(queue->stream_lock);
}

gboolean decoded_frame_restart(struct decoded_frame *decoded, struct frame_target *target,
                               GError **error) {
    if (!decoded_frame_take_output(decoded, target, error))
        return FALSE;
    g_mutex_lock(&target->submitting);
    submit(decoded, target);
    g_mutex_unlock(&target->submitting);
    return TRUE;
}

static htj2k_job *job_once_submitted(struct decoded_frame *decoded) {
    GMutex *lock = decoded->submitting;
    if (lock) {
        g_mutex_lock(lock);
        g_mutex_unlock(lock);
    }
    return decoded->job;
}

gboolean decoded_frame_wait(struct queued_frame *queued) {
    htj2k_job *job = job_once_submitted((struct decoded_frame *)queued);
    if (!job)
        return FALSE;
    const gboolean was_ready = htj2k_job_poll(job);
    htj2k_job_wait(job, NULL);
    return !was_ready;
}

void decoded_frame_cancel(struct queued_frame *queued) {
    htj2k_job *job = job_once_submitted((struct decoded_frame *)queued);
    if (job)
        htj2k_job_cancel(job);
}

static void release_job(struct decoded_frame *decoded) {
    g_clear_pointer(&decoded->job, htj2k_job_release);
    mapped_frame_unmap(&decoded->mapped);
}

/* A damaged picture has at least been written, so any other failure is worse. */
htj2k_error decoded_frame_finish(struct decoded_frame *decoded) {
    htj2k_error worst = decoded->job ? (htj2k_error){.status = HTJ2K_OK} : decoded->no_job;
    for (guint i = 0; decoded->job && i < picture_count(decoded); i++) {
        if (worst.status == HTJ2K_OK || worst.status == HTJ2K_ERROR_DAMAGED) {
            htj2k_error error;
            if (!htj2k_job_result(decoded->job, i, NULL, &error))
                worst = error;
        }
    }
    release_job(decoded);
    return worst;
}

void decoded_frame_abandon(struct decoded_frame *decoded) {
    decoded_frame_cancel(&decoded->queued);
    release_job(decoded);
    gst_clear_buffer(&decoded->output);
}

/* The library checks a picture's coding and its limits before it looks at the room for it. */
gboolean decoder_takes_picture(htj2k_decoder *decoder, GBytes *picture, const char *format,
                               guint reduce, htj2k_error *error) {
    enum { ROW_BYTES = 128 };
    guint64 rows[HTJ2K_MAX_PLANES][ROW_BYTES / sizeof(guint64)];
    htj2k_picture trial = HTJ2K_PICTURE_INIT;
    trial.data = g_bytes_get_data(picture, &trial.size);
    trial.reduce = reduce;
    trial.format = format;
    trial.width = trial.height = 1;
    for (guint p = 0; p < HTJ2K_MAX_PLANES; p++) {
        trial.planes[p] = rows[p];
        trial.strides[p] = ROW_BYTES;
    }
    htj2k_job *job = htj2k_decoder_submit(decoder, &trial, 1, error);
    const gboolean decoded = job && htj2k_job_wait(job, error);
    htj2k_job_release(job);
    return decoded || error->status == HTJ2K_ERROR_OUTPUT_SIZE ||
           error->status == HTJ2K_ERROR_DAMAGED;
}
