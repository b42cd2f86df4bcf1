/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/negotiation.h"

#include "gst/enc/enc_log.h"
#include "gst/enc/enc_properties.h"
#include "gst/enc/recovery.h"
#include "gst/shared/downstream.h"

/* ---- Latency ---- */

static void report_latency(GstCudaHtj2kEnc *self) {
    GST_INFO_OBJECT(self, "latency from %" GST_TIME_FORMAT " to %" GST_TIME_FORMAT,
                    GST_TIME_ARGS(self->latency.minimum), GST_TIME_ARGS(self->latency.maximum));
    gst_video_encoder_set_latency(GST_VIDEO_ENCODER(self), self->latency.minimum,
                                  self->latency.maximum);
}

static void restart_latency(GstCudaHtj2kEnc *self) {
    latency_restart(&self->latency, &self->visible, active_encoder_depth(self->encoder));
    report_latency(self);
}

void negotiation_observe_latency(GstCudaHtj2kEnc *self, GstClockTime took) {
    if (latency_observe(&self->latency, took))
        report_latency(self);
}

/* ---- Output caps ---- */

/* Gives the caps fields that properties can change. */
static GstStructure *describe_output(const struct active_encoder *encoder) {
    GstStructure *description = caps_describe(&encoder->choice, encoder->info.finfo);
    const guint level = active_encoder_level(encoder);
    /* mpegtsmux takes the level only if it is unsigned. */
    if (level)
        gst_structure_set(description, "profile", G_TYPE_INT, RSIZ_BROADCAST, "main-level",
                          G_TYPE_UINT, level, NULL);
    if (encoder->choice.fields)
        gst_structure_set(description, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
    return description;
}

static gboolean changes_caps(const GstCudaHtj2kEnc *self, const struct active_encoder *encoder) {
    g_autoptr(GstStructure) description = describe_output(encoder);
    return !gst_structure_is_equal(description, self->accepted.description);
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

/* The base class sends the caps before the next frame, if nothing does so sooner. */
static void set_output_state(GstCudaHtj2kEnc *self, const struct active_encoder *encoder) {
    GstStructure *structure = describe_output(encoder);
    copy_hdr_fields(structure, self->input_caps);
    GstVideoCodecState reference = {.info = encoder->info};
    if (encoder->choice.fields) {
        reference.info.interlace_mode = GST_VIDEO_INTERLACE_MODE_ALTERNATE;
        const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&encoder->info);
        if (order != GST_VIDEO_FIELD_ORDER_UNKNOWN)
            gst_structure_set(structure, "field-order", G_TYPE_STRING,
                              gst_video_field_order_to_string(order), NULL);
    }
    GST_INFO_OBJECT(self, "output is %" GST_PTR_FORMAT, structure);
    gst_video_codec_state_unref(gst_video_encoder_set_output_state(
        GST_VIDEO_ENCODER(self), gst_caps_new_full(structure, NULL), &reference));
    self->output_is_stale = FALSE;
}

/* If downstream refuses the caps, the next frame tries again and says so. The result is false if a
 * flush or a stop came meanwhile; a pad probe may even have stopped the element on this thread. */
static gboolean send_caps(GstCudaHtj2kEnc *self, const struct active_encoder *encoder) {
    set_output_state(self, encoder);
    gst_video_encoder_negotiate(GST_VIDEO_ENCODER(self));
    return self->input_caps && !frame_queue_is_halted(&self->queue);
}

/* ---- Choosing an output ---- */

static gboolean choose(GstCudaHtj2kEnc *self, const GstStructure *properties,
                       struct output_choice *choice, GError **error) {
    g_autoptr(GstCaps) downstream = caps_query_downstream(GST_VIDEO_ENCODER(self));
    GST_DEBUG_OBJECT(self, "downstream takes %" GST_PTR_FORMAT, downstream);
    return caps_choose_output(choice, properties, &self->visible, downstream, error);
}

/* Makes the choice that was made before, if downstream still allows it. */
static gboolean choose_same(GstCudaHtj2kEnc *self, const GstStructure *properties,
                            struct output_choice *choice) {
    if (!self->accepted.description)
        return FALSE;
    GstStructure *description = gst_structure_copy(self->accepted.description);
    gst_structure_remove_fields(description, "profile", "main-level", NULL);
    g_autoptr(GstCaps) same = gst_caps_new_full(description, NULL);
    g_autoptr(GstCaps) downstream = caps_query_downstream(GST_VIDEO_ENCODER(self));
    g_autoptr(GstCaps) allowed = gst_caps_intersect(downstream, same);
    return caps_choose_output(choice, properties, &self->visible, allowed, NULL);
}

static gboolean is_recording(GstCudaHtj2kEnc *self) {
    g_autoptr(GstElement) recorder = downstream_find_recorder(GST_VIDEO_ENCODER_SRC_PAD(self));
    return recorder != NULL;
}

/* A mere preference downstream, such as a new branch may bring, must not end a recording. */
static gboolean choose_for_accepted(GstCudaHtj2kEnc *self, const GstStructure *properties,
                                    struct output_choice *choice, GError **error) {
    if (is_recording(self) && choose_same(self, properties, choice))
        return TRUE;
    return choose(self, properties, choice, error);
}

/* ---- Opening an encoder ---- */

static struct active_encoder *open_encoder(GstCudaHtj2kEnc *self, const GstStructure *properties,
                                           const struct output_choice *choice, GError **error) {
    guint level = choice->level;
    if (!level && self->accepted.level && properties_broadcast(properties) &&
        gst_video_info_is_equal(&self->visible, &self->accepted.video))
        level = self->accepted.level;
    GST_DEBUG_OBJECT(self, "opening an encoder for %dx%d %s with %" GST_PTR_FORMAT,
                     self->visible.width, self->visible.height, self->visible.finfo->name,
                     properties);
    return active_encoder_open(self->slot.device, properties, &self->visible, choice, level, error);
}

/* GL textures count as host memory, which needs more, because they may have to be downloaded. */
static htj2k_memory input_memory(const GstCudaHtj2kEnc *self) {
    const GstCapsFeatures *features = gst_caps_get_features(self->input_caps, 0);
    if (self->slot.device->cuda_context &&
        gst_caps_features_contains(features, "memory:CUDAMemory"))
        return HTJ2K_MEMORY_CUDA;
    return HTJ2K_MEMORY_HOST;
}

/* Sources agree on the broadcast profile's levels only up to this one. */
#define HIGHEST_COMMON_LEVEL 5

static void warn_of_new_level(GstCudaHtj2kEnc *self, guint level) {
    if (level <= HIGHEST_COMMON_LEVEL || level == self->accepted.level)
        return;
    GST_ELEMENT_WARNING(self, STREAM, ENCODE,
                        ("The stream has broadcast level %u, and receivers may know only levels up "
                         "to %d",
                         level, HIGHEST_COMMON_LEVEL),
                        ("Those allow 520 million samples and 800 Mbit a second. Lower the size, "
                         "the frame rate, bitrate or profile-level, or check the receiver."));
}

static void warn_of_false_colour(GstCudaHtj2kEnc *self) {
    const char *claim = prefix_false_colour(&self->encoder->choice, &self->visible);
    const gboolean told = self->accepted.has_false_colour &&
                          gst_video_colorimetry_is_equal(&self->visible.colorimetry,
                                                         &self->accepted.video.colorimetry);
    self->accepted.has_false_colour = claim != NULL;
    if (!claim || told)
        return;
    g_autofree char *colour = gst_video_colorimetry_to_string(&self->visible.colorimetry);
    const char *cure = GST_VIDEO_INFO_IS_GRAY(&self->visible)
                           ? "Convert it"
                           : "Write image/jph, which states the colour exactly; or convert it";
    GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                        ("The files will be read as %s, but the video has colorimetry=%s. %s with "
                         "videoconvert and a caps filter, or give the reader the true colorimetry",
                         claim, colour, cure),
                        (NULL));
}

/* Makes the active encoder's properties and output the last good ones. */
static void accept_encoder(GstCudaHtj2kEnc *self) {
    warn_of_new_level(self, active_encoder_level(self->encoder));
    warn_of_false_colour(self);
    property_store_accept(&self->properties, self->encoder->properties);
    gst_clear_structure(&self->accepted.description);
    self->accepted.description = describe_output(self->encoder);
    self->accepted.level = active_encoder_level(self->encoder);
    self->accepted.video = self->visible;
}

/* ---- Properties that are not on trial ---- */

/* The old encoder goes first, so that the two never need memory at once. */
static gboolean use_properties(GstCudaHtj2kEnc *self, const GstStructure *properties,
                               GError **error) {
    if (!self->encoder ||
        !active_encoder_suits(self->encoder, properties, &self->visible, &self->encoder->choice)) {
        frame_queue_drain(&self->queue);
        g_clear_pointer(&self->encoder, active_encoder_close);
        struct output_choice choice;
        if (!choose_for_accepted(self, properties, &choice, error))
            return FALSE;
        self->encoder = open_encoder(self, properties, &choice, error);
        if (!self->encoder)
            return FALSE;
        accept_encoder(self);
        restart_latency(self);
        self->output_is_stale = TRUE;
    }
    return !self->output_is_stale || send_caps(self, self->encoder);
}

/* ---- Properties on trial ---- */

static gboolean check_recorder(GstCudaHtj2kEnc *self, const struct active_encoder *candidate,
                               GError **error) {
    if (!changes_caps(self, candidate))
        return TRUE;
    g_autoptr(GstElement) recorder = downstream_find_recorder(GST_VIDEO_ENCODER_SRC_PAD(self));
    if (!recorder)
        return TRUE;
    g_autoptr(GstStructure) description = describe_output(candidate);
    g_autofree char *text = gst_structure_to_string(description);
    g_set_error(error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
                "%s cannot take new caps in the middle of a file, and the new values would make "
                "them \"%s\"",
                GST_OBJECT_NAME(recorder), text);
    return FALSE;
}

/* Upstream allocates the frames that a greater depth holds, and aborts if it cannot. */
static gboolean check_room_for_input(GstCudaHtj2kEnc *self, const struct active_encoder *candidate,
                                     GError **error) {
    g_autoptr(GstStructure) accepted = property_store_accepted(&self->properties);
    const int more = (int)active_encoder_depth(candidate) - properties_int(accepted, "async-depth");
    if (more <= 0 || input_memory(self) != HTJ2K_MEMORY_HOST)
        return TRUE;
    void *room = g_try_malloc_n(more, self->input_info.size);
    if (!room) {
        g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                    "out of memory for %d more input frames", more);
        return FALSE;
    }
    g_free(room);
    return TRUE;
}

/* Opens an encoder beside the active one, with all the memory that it will need. */
static struct active_encoder *open_candidate(GstCudaHtj2kEnc *self, const GstStructure *properties,
                                             const struct output_choice *choice, GError **error) {
    g_autoptr(ActiveEncoder) candidate = open_encoder(self, properties, choice, error);
    if (!candidate || !check_recorder(self, candidate, error) ||
        !active_encoder_reserve(candidate, input_memory(self), error) ||
        !check_room_for_input(self, candidate, error))
        return NULL;
    return g_steal_pointer(&candidate);
}

/* If there is no memory for both encoders, the active one is closed to make room. */
static struct active_encoder *find_candidate(GstCudaHtj2kEnc *self, const GstStructure *properties,
                                             GError **error) {
    struct output_choice choice;
    if (!choose(self, properties, &choice, error))
        return NULL;
    struct active_encoder *candidate = open_candidate(self, properties, &choice, error);
    if (candidate || !self->encoder || !is_out_of_memory(*error))
        return candidate;
    GST_DEBUG_OBJECT(self, "%s; trying again without the present encoder", (*error)->message);
    g_clear_error(error);
    g_clear_pointer(&self->encoder, active_encoder_close);
    return open_candidate(self, properties, &choice, error);
}

/* Only sending caps shows whether an element takes them. No frame follows them until that is known,
 * and refused ones are harmless once the accepted ones have replaced them. */
static gboolean offer_caps(GstCudaHtj2kEnc *self, const struct active_encoder *candidate,
                           GError **error) {
    if (!changes_caps(self, candidate))
        return send_caps(self, candidate);
    /* A flush may have cut short an offer of the same caps, which the pad would not send again. */
    GstPad *src = GST_VIDEO_ENCODER_SRC_PAD(self);
    g_autoptr(GstCaps) last = gst_pad_get_current_caps(src);
    g_autoptr(GstEvent) reminder = last ? gst_event_new_caps(last) : NULL;
    if (reminder)
        gst_pad_store_sticky_event(src, reminder);
    if (!send_caps(self, candidate))
        return FALSE;
    g_autoptr(GstPad) refuser = downstream_find_refusal(src);
    if (!refuser)
        return TRUE;
    g_autoptr(GstStructure) description = describe_output(candidate);
    g_autofree char *text = gst_structure_to_string(description);
    g_set_error(error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
                "%s:%s has refused the caps that the new values need, \"%s\"",
                GST_DEBUG_PAD_NAME(refuser), text);
    self->output_is_stale = TRUE;
    return FALSE;
}

static gboolean try_new_encoder(GstCudaHtj2kEnc *self, const GstStructure *properties,
                                GError **error) {
    if (!frame_queue_drain(&self->queue))
        return FALSE;
    g_autoptr(ActiveEncoder) candidate = find_candidate(self, properties, error);
    if (!candidate || !offer_caps(self, candidate, error))
        return FALSE;
    g_clear_pointer(&self->encoder, active_encoder_close);
    self->encoder = g_steal_pointer(&candidate);
    accept_encoder(self);
    restart_latency(self);
    return TRUE;
}

static gboolean can_update(GstCudaHtj2kEnc *self, const GstStructure *properties) {
    struct output_choice choice;
    return self->encoder && choose(self, properties, &choice, NULL) &&
           active_encoder_suits(self->encoder, properties, &self->visible, &choice);
}

static gboolean try_properties(GstCudaHtj2kEnc *self, const GstStructure *properties,
                               GError **error) {
    if (!can_update(self, properties))
        return try_new_encoder(self, properties, error);
    if (!active_encoder_update(self->encoder, properties, input_memory(self), error))
        return FALSE;
    accept_encoder(self);
    return !self->output_is_stale || send_caps(self, self->encoder);
}

static void send_back(GstCudaHtj2kEnc *self, const GstStructure *refused, const GError *reason) {
    property_store_go_back(&self->properties, refused, reason);
    /* Upstream may have chosen a poorer format for the sake of the refused values. */
    if (g_atomic_int_compare_and_exchange(&self->narrowed, TRUE, FALSE))
        gst_pad_push_event(GST_VIDEO_ENCODER_SINK_PAD(self), gst_event_new_reconfigure());
}

static gboolean is_on_trial(GstCudaHtj2kEnc *self, const GstStructure *properties) {
    g_autoptr(GstStructure) accepted = property_store_accepted(&self->properties);
    return accepted && !gst_structure_is_equal(accepted, properties);
}

/* New values that do not fit in the GPU go back before the GPU is given up. A GPU that fails during
 * their trial is not their fault. */
static gboolean take_newest_or_last_good(GstCudaHtj2kEnc *self, GError **error) {
    g_autoptr(GstStructure) newest = property_store_newest(&self->properties);
    if (!is_on_trial(self, newest))
        return use_properties(self, newest, error);
    g_autoptr(GError) refusal = NULL;
    if (try_properties(self, newest, &refusal)) {
        GST_DEBUG_OBJECT(self, "accepted %" GST_PTR_FORMAT, newest);
        g_atomic_int_set(&self->narrowed, FALSE);
        return TRUE;
    }
    if (!refusal)
        return FALSE;
    g_autoptr(GstStructure) accepted = property_store_accepted(&self->properties);
    g_autoptr(GError) failure = NULL;
    if (!is_device_failure(refusal)) {
        if (use_properties(self, accepted, &failure)) {
            send_back(self, newest, refusal);
            return TRUE;
        }
        if (!failure)
            return FALSE;
    }
    /* If the accepted values lack only resources, the CPU may still save the stream. */
    const gboolean lacks_resources = failure && failure->domain == GST_RESOURCE_ERROR;
    g_propagate_error(error, g_error_copy(lacks_resources ? failure : refusal));
    return FALSE;
}

gboolean negotiation_follow_input(GstCudaHtj2kEnc *self, GError **error) {
    g_assert(self->input_caps && error);
    const gboolean had_spare = self->slot.spare != NULL;
    gboolean settled = take_newest_or_last_good(self, error);
    if (!settled && recovery_allows_retry(self, had_spare, error))
        settled = take_newest_or_last_good(self, error);
    if (!settled) {
        frame_queue_drain(&self->queue);
        g_clear_pointer(&self->encoder, active_encoder_close);
    }
    return settled;
}

void negotiation_review_pending(GstCudaHtj2kEnc *self) {
    g_autoptr(GstStructure) newest = property_store_newest(&self->properties);
    if (!self->encoder || !is_on_trial(self, newest))
        return;
    g_autoptr(GError) refusal = NULL;
    struct active_encoder *candidate = find_candidate(self, newest, &refusal);
    if (candidate)
        active_encoder_close(candidate);
    else if (!is_device_failure(refusal))
        send_back(self, newest, refusal);
}

/* Until properties have had their trial, upstream must not be led to a format that only they take,
 * nor be told that it has no format at all. */
GstCaps *negotiation_sink_caps(GstCudaHtj2kEnc *self, GstCaps *filter) {
    GstVideoEncoder *element = GST_VIDEO_ENCODER(self);
    g_autoptr(GstStructure) newest = property_store_newest(&self->properties);
    g_autoptr(GstStructure) accepted = property_store_accepted(&self->properties);
    g_autoptr(GstCaps) for_newest = caps_get_sink(element, newest, filter);
    if (!accepted || gst_structure_is_equal(accepted, newest))
        return g_steal_pointer(&for_newest);
    g_autoptr(GstCaps) for_accepted = caps_get_sink(element, accepted, filter);
    if (gst_caps_is_empty(for_accepted))
        return g_steal_pointer(&for_newest);
    if (gst_caps_is_subset(for_accepted, for_newest) ||
        !gst_caps_can_intersect(for_accepted, for_newest) || is_recording(self))
        return g_steal_pointer(&for_accepted);
    g_atomic_int_set(&self->narrowed, TRUE);
    return gst_caps_intersect_full(for_newest, for_accepted, GST_CAPS_INTERSECT_FIRST);
}

/* ---- Starting the frames in flight again ---- */

/* This takes over `encoder`. */
static gboolean restart_frames(GstCudaHtj2kEnc *self, struct active_encoder *encoder,
                               GError **error) {
    GST_INFO_OBJECT(self, "coding %u frames in flight again", self->queue.frames.length);
    recovery_abandon_jobs(self);
    g_clear_pointer(&self->encoder, active_encoder_close);
    self->encoder = encoder;
    accept_encoder(self);
    restart_latency(self);
    set_output_state(self, encoder);
    for (const GList *link = self->queue.frames.head; link; link = link->next) {
        if (!active_encoder_start(encoder, link->data, error))
            return FALSE;
    }
    return TRUE;
}

gboolean negotiation_survive_failure(GstCudaHtj2kEnc *self, GError **error) {
    g_autoptr(GstStructure) properties = gst_structure_copy(self->encoder->properties);
    const struct output_choice choice = self->encoder->choice;
    if (!recovery_leave_gpu(self, error))
        return FALSE;
    struct active_encoder *encoder = open_encoder(self, properties, &choice, error);
    return encoder && restart_frames(self, encoder, error);
}

static struct active_encoder *open_reserved(GstCudaHtj2kEnc *self, const GstStructure *properties,
                                            const struct output_choice *choice, GError **error) {
    g_autoptr(ActiveEncoder) encoder = open_encoder(self, properties, choice, error);
    if (!encoder || !active_encoder_reserve(encoder, input_memory(self), error))
        return NULL;
    return g_steal_pointer(&encoder);
}

/* An application may change a property and the caps downstream together. The frames in flight,
 * which have the old values, then get the new ones; but they are as many as before. The result is
 * NULL if those values do not work, and the next frame's trial then says why. */
static struct active_encoder *open_with_newest(GstCudaHtj2kEnc *self) {
    g_autoptr(GstStructure) newest = property_store_newest(&self->properties);
    gst_structure_set(newest, "async-depth", G_TYPE_INT, active_encoder_depth(self->encoder), NULL);
    struct output_choice choice;
    return choose(self, newest, &choice, NULL) ? open_reserved(self, newest, &choice, NULL) : NULL;
}

gboolean negotiation_follow_downstream(GstCudaHtj2kEnc *self, gboolean *restarted, GError **error) {
    const GstStructure *properties = self->encoder->properties;
    g_autoptr(GError) refusal = NULL;
    struct output_choice choice;
    struct active_encoder *encoder = NULL;
    if (!choose_for_accepted(self, properties, &choice, &refusal))
        encoder = open_with_newest(self);
    else if (!active_encoder_suits(self->encoder, properties, &self->visible, &choice))
        encoder = open_reserved(self, properties, &choice, &refusal);

    if (encoder) {
        *restarted = TRUE;
        return restart_frames(self, encoder, error);
    }
    /* A failure to negotiate means that downstream wants another format, which upstream supplies.
     */
    if (!refusal || g_error_matches(refusal, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION))
        return TRUE;
    if (!is_device_failure(refusal) && choose_same(self, properties, &choice)) {
        GST_ELEMENT_WARNING(
            self, LIBRARY, SETTINGS,
            ("%s; the output stays as it is, though downstream prefers another", refusal->message),
            (NULL));
        return TRUE;
    }
    g_propagate_error(error, g_steal_pointer(&refusal));
    return FALSE;
}

void negotiation_reset(GstCudaHtj2kEnc *self) {
    g_clear_pointer(&self->encoder, active_encoder_close);
    property_store_accept(&self->properties, NULL);
    gst_clear_structure(&self->accepted.description);
    self->accepted.level = 0;
    self->accepted.has_false_colour = FALSE;
    gst_clear_caps(&self->input_caps);
    self->input_refused = FALSE;
}
