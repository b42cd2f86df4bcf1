/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/pushing.h"

#include "gst/dec/dec_log.h"
#include "gst/dec/setup.h"
#include "gst/shared/element_helpers.h"

#include <stdatomic.h>

/* One damaged header can ask for anything. What so many frames in a row ask for is meant. */
#define FRAMES_TO_BELIEVE 3

/* ---- Judging a frame, under the stream lock ---- */

static GstFlowReturn fail(GstCudaHtj2kDec *self, GError **error) {
    if (setup_leave_gpu(self, error))
        return FRAME_QUEUE_RESTARTED;
    if (!*error || frame_queue_is_halted(&self->queue))
        return GST_FLOW_FLUSHING;
    POST_ERROR(self, *error);
    return GST_FLOW_ERROR;
}

/* A want of memory may be the fault of a header, until pictures like it have been decoded. */
static gboolean is_the_devices_fault(const GstCudaHtj2kDec *self, htj2k_status status) {
    if (status == HTJ2K_ERROR_MEMORY)
        return !self->has_shown || self->agreed.has_worked ||
               self->faults_in_a_row + 1 >= FRAMES_TO_BELIEVE;
    return status == HTJ2K_ERROR_CUDA;
}

static gboolean is_hopeless(GstCudaHtj2kDec *self, htj2k_status status) {
    const int most = gst_video_decoder_get_max_errors(&self->parent);
    if (most >= 0 && self->faults_in_a_row > (guint)most)
        return TRUE;
    if (self->last_fault_repeats < FRAMES_TO_BELIEVE)
        return FALSE;
    if (status == FAULT_NOT_NEGOTIATED)
        return !self->caps_have_worked;
    return status == HTJ2K_ERROR_UNSUPPORTED && !self->has_shown;
}

static void note_good_frame(GstCudaHtj2kDec *self, const struct decoded_frame *decoded) {
    self->faults_in_a_row = self->last_fault_repeats = 0;
    self->caps_have_worked = self->agreed.has_worked = TRUE;
    if (self->settings.on_damage == ON_DAMAGE_REPEAT)
        frame_source_copy(&self->last_good, &decoded->source);
    else
        frame_source_clear(&self->last_good);
}

static void note_fault(GstCudaHtj2kDec *self, const htj2k_error *fault) {
    if (!g_str_equal(fault->message, self->last_fault.message))
        self->last_fault_repeats = 0;
    self->last_fault_repeats++;
    self->faults_in_a_row++;
    self->frames_damaged++;
    self->last_fault = *fault;
}

static char *name_frame(const GstVideoCodecFrame *frame) {
    if (!GST_CLOCK_TIME_IS_VALID(frame->pts))
        return g_strdup("A frame");
    return g_strdup_printf("The frame at %" GST_TIME_FORMAT, GST_TIME_ARGS(frame->pts));
}

/* The last good frame is decoded again. Keeping its pixels would cost a buffer of downstream's, and
 * a copy of every frame for any element that works in place. */
static GstFlowReturn repeat_last_good(GstCudaHtj2kDec *self, struct decoded_frame *decoded) {
    g_autoptr(GError) error = NULL;
    frame_source_copy(&decoded->source, &self->last_good);
    decoded->repeats = TRUE;
    if (!decoded_frame_restart(decoded, &self->target, &error))
        return fail(self, &error);
    return FRAME_QUEUE_RESTARTED;
}

static GstFlowReturn treat_damage(GstCudaHtj2kDec *self, struct decoded_frame *decoded) {
    const enum on_damage choice = self->settings.on_damage;
    note_fault(self, &decoded->fault);
    if (is_hopeless(self, decoded->fault.status)) {
        GST_ELEMENT_ERROR(self, STREAM, DECODE,
                          ("Cannot decode the stream: %s", decoded->fault.message),
                          ("%u frames in a row have failed", self->faults_in_a_row));
        return GST_FLOW_ERROR;
    }
    const gboolean shown = choice == ON_DAMAGE_SHOW && decoded->output;
    const gboolean repeated =
        choice == ON_DAMAGE_REPEAT && self->last_good.pictures[0] && self->target.pool;
    const char *fate = "is dropped";
    if (shown)
        fate = "is shown as far as it decodes";
    else if (repeated)
        fate = "is replaced by the last good one";
    g_autofree char *name = name_frame(decoded->queued.frame);
    warn_sparingly(self, &self->warnings, "%s %s: %s", name, fate, decoded->fault.message);
    if (shown)
        return GST_FLOW_OK;
    gst_clear_buffer(&decoded->output);
    return repeated ? repeat_last_good(self, decoded) : GST_FLOW_OK;
}

static GstFlowReturn judge(GstCudaHtj2kDec *self, struct decoded_frame *decoded,
                           GstClockTime took) {
    htj2k_error result = decoded->fault;
    if (decoded->output) {
        result = decoded_frame_finish(decoded);
        if (result.status != HTJ2K_OK && result.status != HTJ2K_ERROR_DAMAGED)
            gst_clear_buffer(&decoded->output);
    }
    if (is_the_devices_fault(self, result.status) && decoded->source.pictures[0]) {
        g_autoptr(GError) error = NULL;
        set_library_error(&error, &result);
        return fail(self, &error);
    }
    if (decoded->repeats || decoded->late || decoded->skipped)
        return GST_FLOW_OK;
    if (decoded->fault.status == HTJ2K_OK)
        decoded->fault = result;
    if (decoded->fault.status != HTJ2K_OK)
        return treat_damage(self, decoded);
    note_good_frame(self, decoded);
    setup_observe_latency(self, took);
    return GST_FLOW_OK;
}

static void flag_interlacing(const GstCudaHtj2kDec *self, const struct decoded_frame *decoded) {
    const guint flags = GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF |
                        GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_ONEFIELD;
    const GstVideoInfo *info = &self->target.info;
    if (!GST_VIDEO_INFO_IS_INTERLACED(info))
        return;
    guint set = GST_BUFFER_FLAGS(decoded->queued.frame->input_buffer) & flags;
    if (self->agreed.has_fields)
        set = decoded->source.bottom_first ? 0 : GST_VIDEO_BUFFER_FLAG_TFF;
    else if (GST_VIDEO_INFO_FIELD_ORDER(info) == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST)
        set |= GST_VIDEO_BUFFER_FLAG_TFF;
    if (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED)
        set |= GST_VIDEO_BUFFER_FLAG_INTERLACED;
    GST_BUFFER_FLAG_SET(decoded->output, set);
}

/* Decides all that pushing the frame needs, as that is done without the stream lock. */
static void prepare_push(GstCudaHtj2kDec *self, struct decoded_frame *decoded) {
    GstVideoCodecFrame *frame = decoded->queued.frame;
    self->discont |= GST_BUFFER_IS_DISCONT(frame->input_buffer);
    if (!decoded->output) {
        self->discont |= !decoded->skipped;
        self->frames_dropped += !decoded->late && !decoded->skipped;
        return;
    }
    decoded->coded_size = frame_source_size(&decoded->source);
    flag_interlacing(self, decoded);
    if (self->discont)
        GST_BUFFER_FLAG_SET(decoded->output, GST_BUFFER_FLAG_DISCONT);
    if (decoded->fault.status != HTJ2K_OK && !decoded->repeats)
        GST_BUFFER_FLAG_SET(decoded->output, GST_BUFFER_FLAG_CORRUPTED);
    self->discont = FALSE;
    self->has_shown = TRUE;
    frame->output_buffer = g_steal_pointer(&decoded->output);
}

/* A frame is started again only once, as some sinks ask anew whenever they are queried. */
static GstFlowReturn collect(GstElement *element, struct queued_frame *queued, GstClockTime took) {
    GstCudaHtj2kDec *self = GST_CUDA_HTJ2K_DEC(element);
    struct decoded_frame *decoded = (struct decoded_frame *)queued;
    if (decoded->output && !decoded->renegotiated && atomic_exchange(&self->reconfigure, FALSE)) {
        g_autoptr(GError) error = NULL;
        decoded->renegotiated = TRUE;
        return setup_follow_downstream(self, &error) ? FRAME_QUEUE_RESTARTED : fail(self, &error);
    }
    const GstFlowReturn flow = judge(self, decoded, took);
    if (flow == GST_FLOW_OK)
        prepare_push(self, decoded);
    return flow;
}

/* ---- The frame queue ---- */

/* A damaged frame is no sign of a signal, even if it is shown or replaced. */
static void count_good_frame(GstCudaHtj2kDec *self, const struct decoded_frame *decoded) {
    const GstVideoCodecFrame *frame = decoded->queued.frame;
    if (frame->output_buffer && decoded->fault.status == HTJ2K_OK)
        monitor_frame(&self->monitor,
                      &(struct monitored_frame){.bytes = decoded->coded_size,
                                                .latency = queued_frame_age(&decoded->queued),
                                                .duration = frame->duration});
}

static GstFlowReturn push(GstElement *element, struct queued_frame *queued) {
    GstVideoDecoder *decoder = GST_VIDEO_DECODER(element);
    count_good_frame(GST_CUDA_HTJ2K_DEC(element), (struct decoded_frame *)queued);
    if (queued->frame->output_buffer)
        return gst_video_decoder_finish_frame(decoder, queued->frame);
    if (((struct decoded_frame *)queued)->late)
        return gst_video_decoder_drop_frame(decoder, queued->frame);
    gst_video_decoder_release_frame(decoder, queued->frame);
    return GST_FLOW_OK;
}

static void release(struct queued_frame *queued) {
    struct decoded_frame *decoded = (struct decoded_frame *)queued;
    decoded_frame_abandon(decoded);
    frame_source_clear(&decoded->source);
}

void pushing_init(GstCudaHtj2kDec *self) {
    static const struct frame_queue_calls calls = {.wait = decoded_frame_wait,
                                                   .cancel = decoded_frame_cancel,
                                                   .collect = collect,
                                                   .release = release,
                                                   .push = push};
    frame_queue_init(&self->queue, GST_ELEMENT(self), &self->parent.stream_lock, GST_CAT_DEFAULT,
                     &calls);
}

gboolean pushing_start(GstCudaHtj2kDec *self, GError **error) {
    self->has_shown = self->caps_have_worked = self->discont = FALSE;
    self->faults_in_a_row = self->last_fault_repeats = 0;
    self->frames_dropped = self->frames_late = self->frames_damaged = 0;
    self->warnings = 0;
    return frame_queue_start(&self->queue, error);
}
