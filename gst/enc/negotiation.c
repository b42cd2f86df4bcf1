/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settling on a coder and output caps, and the latency that goes with them. */
#include "gst/enc/enc.h"

#include "gst/shared/properties.h"

/* What other encoders assume of a stream that has no frame rate. */
#define ASSUMED_FRAME_RATE 25

static guint depth_of(const GstCudaHtj2kEnc *self) {
    return properties_int(self->active, "async-depth");
}

static GstClockTime frame_period(const GstVideoInfo *info) {
    return info->fps_n > 0
               ? MAX(gst_util_uint64_scale_ceil(GST_SECOND, info->fps_d, info->fps_n), 1)
               : GST_SECOND / ASSUMED_FRAME_RATE;
}

static void report_latency(GstCudaHtj2kEnc *self, guint frames) {
    const GstClockTime period = frame_period(&self->visible);
    self->latency_frames = frames;
    gst_video_encoder_set_latency(GST_VIDEO_ENCODER(self), frames * period,
                                  depth_of(self) * period);
}

static void restart_latency(GstCudaHtj2kEnc *self) {
    self->frames_timed = 0;
    report_latency(self, 1);
}

/* No frame waits for a later one, so the latency is the time that coding takes: in whole frame
 * periods, and no more than async-depth of them if the encoder keeps up at all. The first frames
 * allocate memory, and do not count. */
void latency_observe(GstCudaHtj2kEnc *self, GstClockTime took) {
    if (self->frames_timed < depth_of(self)) {
        self->frames_timed++;
        return;
    }
    const guint frames = (guint)MIN(took / frame_period(&self->visible) + 1, depth_of(self));
    if (frames > self->latency_frames)
        report_latency(self, frames);
}

/* The base class ignores new caps that differ only in these, so they are copied here. */
static void copy_hdr_fields(GstStructure *to, const GstCaps *input) {
    static const char *const names[] = {"mastering-display-info", "content-light-level"};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const GValue *value = gst_structure_get_value(gst_caps_get_structure(input, 0), names[i]);
        if (value)
            gst_structure_set_value(to, names[i], value);
    }
}

static void set_output_caps(GstCudaHtj2kEnc *self) {
    const struct output_choice *choice = &self->choice;
    GstVideoEncoder *encoder = GST_VIDEO_ENCODER(self);
    GstStructure *structure = caps_describe(choice, self->visible.finfo);
    copy_hdr_fields(structure, self->input_caps);
    /* mpegtsmux takes the level only if it is unsigned. */
    if (self->level)
        gst_structure_set(structure, "profile", G_TYPE_INT, RSIZ_BROADCAST, "main-level",
                          G_TYPE_UINT, self->level, NULL);
    const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&self->visible);
    if (choice->fields && order != GST_VIDEO_FIELD_ORDER_UNKNOWN)
        gst_structure_set(structure, "field-order", G_TYPE_STRING,
                          gst_video_field_order_to_string(order), NULL);

    GstVideoCodecState reference = {.info = self->visible};
    if (choice->fields)
        reference.info.interlace_mode = GST_VIDEO_INTERLACE_MODE_ALTERNATE;
    gst_video_codec_state_unref(gst_video_encoder_set_output_state(
        encoder, gst_caps_new_full(structure, NULL), &reference));
    /* If this fails, the next frame tries again and says why. */
    gst_video_encoder_negotiate(encoder);
}

static gboolean choose(GstCudaHtj2kEnc *self, const GstStructure *properties,
                       struct output_choice *choice, GError **error) {
    g_autoptr(GstCaps) downstream = gst_pad_peer_query_caps(GST_VIDEO_ENCODER_SRC_PAD(self), NULL);
    return caps_choose_output(choice, properties, &self->visible, downstream, error);
}

/* The old coder goes first, so that the two never need memory at once. */
static gboolean replace_coder(GstCudaHtj2kEnc *self, const GstStructure *properties,
                              const struct output_choice *choice, GError **error) {
    g_clear_pointer(&self->coder, coder_close);
    self->choice = *choice;
    const gboolean held = self->level && properties_broadcast(properties) &&
                          gst_video_info_is_equal(&self->visible, &self->level_video);
    const guint level = held && !choice->level ? self->level : choice->level;
    self->coder = coder_open(self->hardware, properties, &self->visible, choice, level, error);
    if (!self->coder)
        return FALSE;
    self->level = coder_level(self->coder);
    self->level_video = self->visible;
    return TRUE;
}

/* On success, the properties become the active ones. */
static gboolean take_properties(GstCudaHtj2kEnc *self, const GstStructure *properties,
                                gboolean new_caps, GError **error) {
    struct output_choice choice;
    const gboolean kept = choose(self, properties, &choice, NULL) && self->coder &&
                          coder_suits(self->coder, properties, &self->visible, &choice);
    if (!kept)
        streaming_drain(self); /* downstream may change its mind meanwhile */
    if (kept ? !coder_apply_live(self->coder, properties, error)
             : !choose(self, properties, &choice, error) ||
                   !replace_coder(self, properties, &choice, error))
        return FALSE;
    gst_clear_structure(&self->active);
    self->active = gst_structure_copy(properties);
    if (!kept)
        restart_latency(self);
    if (new_caps || !kept)
        set_output_caps(self);
    return TRUE;
}

static gboolean take_newest_or_last_good(GstCudaHtj2kEnc *self, gboolean new_caps, GError **error) {
    g_autoptr(GstStructure) newest = element_properties(self);
    g_autoptr(GError) refusal = NULL;
    if (take_properties(self, newest, new_caps, &refusal))
        return TRUE;
    g_autoptr(GstStructure) good = self->active ? gst_structure_copy(self->active) : NULL;
    if (good && !gst_structure_is_equal(good, newest) &&
        take_properties(self, good, new_caps, NULL)) {
        element_restore_properties(self, newest, good);
        GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS,
                            ("%s; the last good values stay", refusal->message), (NULL));
        return TRUE;
    }
    streaming_drain(self);
    g_clear_pointer(&self->coder, coder_close);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return FALSE;
}

/* New values that do not fit the GPU go back before the GPU is given up. */
gboolean negotiate_for_input(GstCudaHtj2kEnc *self, gboolean new_caps, GError **error) {
    return take_newest_or_last_good(self, new_caps, error) ||
           (recovery_leave_gpu(self, error) && take_newest_or_last_good(self, new_caps, error));
}

/* Codes the frames in flight again, with a new coder. */
static gboolean restart(GstCudaHtj2kEnc *self, struct output_choice choice, GError **error) {
    for (const GList *link = self->in_flight.head; link; link = link->next)
        coded_frame_cancel(link->data);
    if (!replace_coder(self, self->active, &choice, error))
        return FALSE;
    restart_latency(self);
    set_output_caps(self);
    for (const GList *link = self->in_flight.head; link; link = link->next) {
        if (!coder_start(self->coder, link->data, error))
            return FALSE;
    }
    return TRUE;
}

gboolean negotiate_after_failure(GstCudaHtj2kEnc *self, GError **error) {
    return recovery_leave_gpu(self, error) && restart(self, self->choice, error);
}

/* An application may change a property and the caps downstream together. The frames in flight,
 * which have the old values, then get the new ones; but they are as many as before. */
static gboolean choose_with_new_properties(GstCudaHtj2kEnc *self, struct output_choice *choice) {
    g_autoptr(GstStructure) properties = element_properties(self);
    gst_structure_set(properties, "async-depth", G_TYPE_INT, depth_of(self), NULL);
    if (!choose(self, properties, choice, NULL))
        return FALSE;
    gst_structure_free(self->active);
    self->active = g_steal_pointer(&properties);
    return TRUE;
}

gboolean negotiate_for_downstream(GstCudaHtj2kEnc *self, GError **error) {
    struct output_choice choice;
    g_autoptr(GError) refusal = NULL;
    if (!choose(self, self->active, &choice, &refusal) &&
        !choose_with_new_properties(self, &choice)) {
        /* Downstream wants another format, which is for upstream to supply. */
        if (g_error_matches(refusal, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION))
            return TRUE;
        g_propagate_error(error, g_steal_pointer(&refusal));
        return FALSE;
    }
    return coder_suits(self->coder, self->active, &self->visible, &choice) ||
           restart(self, choice, error);
}
