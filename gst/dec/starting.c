/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/starting.h"

#include "gst/dec/dec_log.h"
#include "gst/dec/input_pictures.h"
#include "gst/dec/setup.h"

/* ---- Starting a whole frame ---- */

static struct decoded_frame *new_frame(GstVideoCodecFrame *frame) {
    struct decoded_frame *decoded = g_new0(struct decoded_frame, 1);
    decoded->queued.frame = frame;
    return decoded;
}

/* The base class drops its own reference to the frame at the end of a flush or a stop. */
static void discard(struct decoded_frame *decoded) {
    frame_source_clear(&decoded->source);
    gst_video_codec_frame_unref(decoded->queued.frame);
    g_free(decoded);
}

static gboolean is_late(GstCudaHtj2kDec *self, GstVideoCodecFrame *frame) {
    gboolean qos = FALSE;
    if (gst_video_decoder_get_max_decode_time(&self->parent, frame) < 0)
        g_object_get(self, "qos", &qos, NULL);
    return qos;
}

/* The frames before a failure go out first, and may bring an error of their own. */
static GstFlowReturn give_up(GstCudaHtj2kDec *self, struct decoded_frame *decoded,
                             const GError *error) {
    if (!frame_queue_drain(&self->queue)) {
        discard(decoded);
        return GST_FLOW_FLUSHING;
    }
    const GstFlowReturn flow = frame_queue_take_flow(&self->queue);
    if (error && flow != GST_FLOW_ERROR)
        POST_ERROR(self, error);
    gst_video_decoder_release_frame(&self->parent,
                                    gst_video_codec_frame_ref(decoded->queued.frame));
    discard(decoded);
    self->discont = TRUE;
    if (error)
        return GST_FLOW_ERROR;
    return flow == GST_FLOW_OK ? GST_FLOW_FLUSHING : flow;
}

/* The pusher may be the first to leave the GPU, while the frames before this one drain. */
static gboolean recover(GstCudaHtj2kDec *self, GError **error) {
    if (!*error || !device_slot_can_fall_back(&self->slot, *error))
        return FALSE;
    if (!frame_queue_drain(&self->queue) || !frame_queue_is_flowing(&self->queue)) {
        g_clear_error(error);
        return FALSE;
    }
    if (self->slot.spare)
        return setup_leave_gpu(self, error);
    g_clear_error(error);
    return TRUE;
}

static gboolean take_output(GstCudaHtj2kDec *self, struct decoded_frame *decoded, GError **error) {
    if (decoded_frame_take_output(decoded, &self->target, error))
        return TRUE;
    return recover(self, error) && setup_follow_downstream(self, error) &&
           decoded_frame_take_output(decoded, &self->target, error);
}

/* This takes over `decoded`. One with nothing to decode still passes through the queue, so that
 * its events and its warning keep their places. */
static GstFlowReturn start(GstCudaHtj2kDec *self, struct decoded_frame *decoded) {
    frame_queue_wait_for_room(&self->queue, self->settings.depth);
    if (!frame_queue_is_flowing(&self->queue))
        return give_up(self, decoded, NULL);
    decoded->late = decoded->fault.status == HTJ2K_OK && !decoded->skipped &&
                    is_late(self, decoded->queued.frame);
    if (decoded->late) {
        GST_INFO_OBJECT(self, "dropping the frame at %" GST_TIME_FORMAT ", as qos says it is late",
                        GST_TIME_ARGS(decoded->queued.frame->pts));
        frame_source_clear(&decoded->source);
    }
    if (!decoded->source.pictures[0]) {
        frame_queue_add(&self->queue, &decoded->queued);
        return GST_FLOW_OK;
    }
    g_autoptr(GError) error = NULL;
    if (!take_output(self, decoded, &error))
        return give_up(self, decoded, error);
    decoded_frame_enqueue(decoded, &self->target, &self->queue);
    return GST_FLOW_OK;
}

/* ---- Fields ---- */

/* A field's buffer may have the duration of the field or of its frame. */
static void give_frame_duration(const GstCudaHtj2kDec *self, GstVideoCodecFrame *frame) {
    const GstClockTime period = self->pairs.period;
    if (GST_CLOCK_TIME_IS_VALID(period))
        frame->duration =
            gst_util_uint64_scale_int(GST_SECOND, self->target.info.fps_d, self->target.info.fps_n);
    else if (GST_CLOCK_TIME_IS_VALID(frame->duration))
        frame->duration *= 2;
}

/* If it is shown, the one field fills the rows of both. */
static GstFlowReturn start_lone_field(GstCudaHtj2kDec *self, struct decoded_frame *decoded) {
    if (decoded->fault.status == HTJ2K_OK)
        refuse_picture(&decoded->fault, HTJ2K_ERROR_DAMAGED, "one of its fields is missing");
    if (decoded->source.pictures[0] && self->settings.on_damage == ON_DAMAGE_SHOW)
        decoded->source.pictures[1] = g_bytes_ref(decoded->source.pictures[0]);
    else
        frame_source_clear(&decoded->source);
    return start(self, decoded);
}

static GstFlowReturn end_half_frame(GstCudaHtj2kDec *self) {
    return self->half ? start_lone_field(self, g_steal_pointer(&self->half)) : GST_FLOW_OK;
}

/* Of the second field's metas, only captions add to the first's. */
static gboolean pass_caption(GstBuffer *buffer, GstMeta **meta, gpointer data) {
    GstVideoCodecFrame *frame = data;
    if ((*meta)->info->api == GST_VIDEO_CAPTION_META_API_TYPE) {
        const GstVideoCaptionMeta *caption = (GstVideoCaptionMeta *)*meta;
        frame->input_buffer = gst_buffer_make_writable(frame->input_buffer);
        gst_buffer_add_video_caption_meta(frame->input_buffer, caption->caption_type, caption->data,
                                          caption->size);
    }
    return TRUE;
}

/* The events that came between the fields go out before the frame. */
static GstFlowReturn complete_frame(GstCudaHtj2kDec *self, struct decoded_frame *second) {
    struct decoded_frame *first = g_steal_pointer(&self->half);
    GstVideoCodecFrame *frame = first->queued.frame, *spent = second->queued.frame;
    gst_buffer_foreach_meta(spent->input_buffer, pass_caption, frame);
    frame->events = g_list_concat(g_steal_pointer(&spent->events), frame->events);
    gst_video_decoder_release_frame(&self->parent, gst_video_codec_frame_ref(spent));
    if (first->fault.status == HTJ2K_OK)
        first->fault = second->fault;
    first->source.pictures[first->source.pictures[0] ? 1 : 0] =
        g_steal_pointer(&second->source.pictures[0]);
    discard(second);
    return first->source.pictures[1] ? start(self, first) : start_lone_field(self, first);
}

/* Played backwards, the base class drains after each buffer. So first fields are shown alone. */
static GstFlowReturn start_field_in_reverse(GstCudaHtj2kDec *self, struct decoded_frame *decoded) {
    const GstBuffer *buffer = decoded->queued.frame->input_buffer;
    decoded->source.bottom_first = field_pairs_bottom_first(&self->pairs);
    decoded->skipped = GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD) &&
                       GST_VIDEO_BUFFER_IS_BOTTOM_FIELD(buffer) != decoded->source.bottom_first;
    if (decoded->skipped)
        frame_source_clear(&decoded->source);
    else if (decoded->source.pictures[0])
        decoded->source.pictures[1] = g_bytes_ref(decoded->source.pictures[0]);
    return start(self, decoded);
}

static GstFlowReturn take_field(GstCudaHtj2kDec *self, struct decoded_frame *decoded) {
    GstVideoCodecFrame *frame = decoded->queued.frame;
    give_frame_duration(self, frame);
    if (self->parent.input_segment.rate < 0)
        return start_field_in_reverse(self, decoded);
    const struct field_place place = field_pairs_next(&self->pairs, frame->input_buffer);
    decoded->source.bottom_first = place.bottom_first;
    if (place.completes && self->half)
        return complete_frame(self, decoded);
    const GstFlowReturn flow = end_half_frame(self);
    if (flow != GST_FLOW_OK) {
        give_up(self, decoded, NULL);
        return flow;
    }
    if (place.is_first) {
        self->half = decoded;
        return GST_FLOW_OK;
    }
    if (GST_CLOCK_TIME_IS_VALID(frame->pts) && GST_CLOCK_TIME_IS_VALID(frame->duration))
        frame->pts -= MIN(frame->pts, frame->duration / 2);
    return start_lone_field(self, decoded);
}

/* ---- Taking a buffer ---- */

static gboolean follow_properties(GstCudaHtj2kDec *self, GError **error) {
    if (!property_store_take_changed(&self->properties) && self->target.decoder)
        return TRUE;
    return setup_follow_properties(self, error) ||
           (recover(self, error) && setup_follow_properties(self, error));
}

/* A change of the properties waits for the end of a frame. */
static gboolean output_suits(const GstCudaHtj2kDec *self, GBytes *picture, gboolean paired) {
    return (!self->agreed.is_stale || self->half) && self->target.pool &&
           setup_knows(self, picture, paired);
}

static gboolean fields_match(const struct frame_source *source) {
    g_autoptr(GBytes) first = picture_signature(source->pictures[0]);
    g_autoptr(GBytes) second = picture_signature(source->pictures[1]);
    return first && second && g_bytes_equal(first, second);
}

/* Makes the output suit the frame, or else notes the frame's fault and empties it. */
static gboolean prepare_output(GstCudaHtj2kDec *self, struct decoded_frame *decoded,
                               GError **error) {
    GBytes *picture = decoded->source.pictures[0];
    const gboolean paired = decoded->source.pictures[1] != NULL;
    if (paired && !fields_match(&decoded->source)) {
        refuse_picture(&decoded->fault, HTJ2K_ERROR_UNREADABLE,
                       "its buffer holds two code-streams that are not alike");
        frame_source_clear(&decoded->source);
        return TRUE;
    }
    if (output_suits(self, picture, paired))
        return TRUE;
    if (!frame_queue_drain(&self->queue) || !frame_queue_is_flowing(&self->queue))
        return FALSE;
    gboolean ready = setup_for_picture(self, picture, paired, &decoded->fault, error);
    if (!ready && recover(self, error))
        ready = setup_for_picture(self, picture, paired, &decoded->fault, error);
    if (ready && self->half) {
        /* The waiting field is of another kind than the output now is. */
        frame_source_clear(&self->half->source);
    } else if (!ready && !*error && decoded->fault.status != HTJ2K_OK) {
        frame_source_clear(&decoded->source);
        return TRUE;
    }
    return ready;
}

static GstFlowReturn take_frame(GstCudaHtj2kDec *self, struct decoded_frame *decoded) {
    g_autoptr(GError) error = NULL;
    if (!frame_queue_is_flowing(&self->queue) || !follow_properties(self, &error) ||
        !prepare_output(self, decoded, &error))
        return give_up(self, decoded, error);
    if (self->agreed.picture && self->agreed.has_fields && !self->agreed.paired)
        return take_field(self, decoded);
    const GstFlowReturn flow = end_half_frame(self);
    if (flow != GST_FLOW_OK) {
        give_up(self, decoded, NULL);
        return flow;
    }
    decoded->source.bottom_first = field_pairs_bottom_first(&self->pairs);
    return start(self, decoded);
}

GstFlowReturn starting_handle_frame(GstVideoDecoder *decoder, GstVideoCodecFrame *frame) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(decoder);
    struct decoded_frame *decoded = new_frame(frame);
    pictures_of_buffer(frame->input_buffer, decoded->source.pictures);
    GstFlowReturn flow = take_frame(self, decoded);
    if (flow == GST_FLOW_OK)
        flow = frame_queue_take_flow(&self->queue);
    /* An earlier frame's NOT_LINKED is not told if downstream has changed since. */
    return flow == GST_FLOW_NOT_LINKED && self->reconfigure ? GST_FLOW_OK : flow;
}

GstFlowReturn starting_drain(GstCudaHtj2kDec *self) {
    const GstFlowReturn flow = end_half_frame(self);
    frame_queue_drain(&self->queue);
    return flow == GST_FLOW_OK ? frame_queue_take_flow(&self->queue) : flow;
}

void starting_discard(GstCudaHtj2kDec *self) {
    g_clear_pointer(&self->half, discard);
    field_pairs_restart(&self->pairs);
    frame_source_clear(&self->last_good);
}
