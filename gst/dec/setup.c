/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/setup.h"

#include "gst/dec/dec_log.h"
#include "gst/dec/output_caps.h"
#include "gst/memory/cuda_memory.h"
#include "gst/shared/describe.h"
#include "gst/shared/element_helpers.h"

#include <stdatomic.h>

/* ---- Latency ---- */

/* A frame has the time of its first field, and must wait for the second. */
static void report_latency(GstCudaHtj2kDec *self) {
    const gboolean waits = self->agreed.has_fields && !self->agreed.paired;
    const GstClockTime wait = waits ? self->latency.period / 2 : 0;
    GST_INFO_OBJECT(self, "latency of %" GST_TIME_FORMAT,
                    GST_TIME_ARGS(self->latency.minimum + wait));
    gst_video_decoder_set_latency(&self->parent, self->latency.minimum + wait,
                                  self->latency.maximum + wait);
}

void setup_observe_latency(GstCudaHtj2kDec *self, GstClockTime took) {
    if (latency_observe(&self->latency, took))
        report_latency(self);
}

/* ---- The decoder ---- */

/* The old decoder goes first, so that the two never need memory at once. */
static gboolean open_decoder(GstCudaHtj2kDec *self, const GstStructure *properties,
                             GError **error) {
    g_clear_pointer(&self->target.decoder, htj2k_decoder_close);
    g_autoptr(htj2k_options) options =
        property_table_to_options(&decoder_properties, properties, error);
    if (!options)
        return FALSE;
    htj2k_error cause;
    self->target.device = self->slot.device;
    self->target.decoder = htj2k_decoder_open(self->slot.device->handle, options, &cause);
    return self->target.decoder || set_library_error(error, &cause);
}

gboolean setup_follow_properties(GstCudaHtj2kDec *self, GError **error) {
    g_autoptr(GstStructure) newest = property_store_newest(&self->properties);
    g_autoptr(GstStructure) accepted = property_store_accepted(&self->properties);
    const struct dec_settings settings = dec_settings_of(newest);
    if (!self->target.decoder || !dec_properties_share_decoder(accepted, newest)) {
        if (!frame_queue_drain(&self->queue) || !open_decoder(self, newest, error)) {
            /* The next frame tries again. */
            g_clear_pointer(&self->target.decoder, htj2k_decoder_close);
            return FALSE;
        }
        self->agreed.is_stale = TRUE;
    }
    self->agreed.is_stale |= settings.reduce != self->settings.reduce;
    self->settings = settings;
    property_store_accept(&self->properties, newest);
    return TRUE;
}

/* ---- The output ---- */

static void forget_agreement(GstCudaHtj2kDec *self) {
    g_clear_pointer(&self->agreed.picture, g_bytes_unref);
    g_clear_pointer(&self->agreed.signature, g_bytes_unref);
}

gboolean setup_knows(const GstCudaHtj2kDec *self, GBytes *picture, gboolean paired) {
    if (!self->agreed.picture || paired != self->agreed.paired)
        return FALSE;
    g_autoptr(GBytes) signature = picture_signature(picture);
    return signature && g_bytes_equal(signature, self->agreed.signature);
}

/* What downstream could be given for a picture. */
struct offer {
    GstStructure *description;
    GstCaps *caps;
    const char *caveat;
    htj2k_colour_hint colour_hint;
};

static void offer_clear(struct offer *offer) {
    gst_clear_structure(&offer->description);
    gst_clear_caps(&offer->caps);
}

typedef struct offer Offer;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Offer, offer_clear)

static gboolean make_offer(GstCudaHtj2kDec *self, struct offer *offer, const struct shape *shape,
                           gboolean paired, GError **error) {
    g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(self->parent.srcpad);
    g_autoptr(GstCaps) theirs = gst_pad_peer_query_caps(self->parent.srcpad, NULL);
    g_autoptr(GstCaps) downstream = gst_caps_intersect_full(theirs, ours, GST_CAPS_INTERSECT_FIRST);
    GST_DEBUG_OBJECT(self, "downstream takes %" GST_PTR_FORMAT, downstream);
    offer->description = describe_input(shape, self->input, paired, downstream, &offer->caveat);
    offer->colour_hint = colour_hint_for(shape, offer->description);
    offer->caps =
        output_caps_choose(shape, offer->description, downstream, self->slot.device, error);
    return offer->caps != NULL;
}

static gboolean send_caps(GstCudaHtj2kDec *self, GstCaps *caps, GError **error) {
    GST_INFO_OBJECT(self, "output is %" GST_PTR_FORMAT, caps);
    GstVideoInfo info;
    g_autoptr(GstVideoCodecState) state = NULL;
    if (gst_video_info_from_caps(&info, caps))
        state = gst_video_decoder_set_output_state(&self->parent, info.finfo->format, info.width,
                                                   info.height, NULL);
    gboolean negotiated = FALSE;
    if (state) {
        state->info = self->target.info = info;
        gst_caps_replace(&state->caps, caps);
        self->negotiating = TRUE;
        negotiated = gst_video_decoder_negotiate(&self->parent);
        self->negotiating = FALSE;
    }
    if (frame_queue_is_halted(&self->queue))
        return FALSE;
    gst_clear_object(&self->target.pool);
    if (negotiated)
        self->target.pool = gst_video_decoder_get_buffer_pool(&self->parent);
    else if (!GST_PAD_IS_FLUSHING(self->parent.srcpad)) {
        g_autofree char *text = gst_caps_to_string(caps);
        g_set_error(error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
                    "downstream has refused \"%s\", or no memory of that kind can be had", text);
    }
    return negotiated;
}

static gboolean take_offer(GstCudaHtj2kDec *self, const struct offer *offer, GError **error) {
    if (offer->caveat && offer->caveat != self->caveat)
        warn_sparingly(self, &self->warnings, "%s", offer->caveat);
    self->caveat = offer->caveat;
    self->target.colour_hint = offer->colour_hint;
    if (!send_caps(self, offer->caps, error)) {
        self->agreed.is_stale = TRUE;
        return FALSE;
    }
    return TRUE;
}

static gboolean check_picture(GstCudaHtj2kDec *self, struct shape *shape, GBytes *picture,
                              htj2k_error *fault) {
    if (!shape_read(shape, picture, self->settings.reduce, fault))
        return FALSE;
    const htj2k_header *header = &shape->header;
    const char *format = any_format_for(shape);
    if (!format)
        return refuse_picture(
            fault, HTJ2K_ERROR_UNSUPPORTED,
            "no pixel format holds this %ux%u picture of %u components of up to %u bits",
            header->width, header->height, header->components, header->depth);
    if (!decoder_takes_picture(self->target.decoder, picture, format, header->reduce, fault))
        return FALSE;
    fault->status = HTJ2K_OK;
    return TRUE;
}

static void agree(GstCudaHtj2kDec *self, const struct offer *offer, GBytes *picture,
                  gboolean paired) {
    forget_agreement(self);
    /* This is a copy, so that upstream gets its buffer back. */
    self->agreed = (struct agreement){
        .picture = g_bytes_new(g_bytes_get_data(picture, NULL), g_bytes_get_size(picture)),
        .signature = picture_signature(picture),
        .paired = paired,
        .has_fields = video_has_fields(offer->description)};
    field_pairs_describe(&self->pairs, offer->description);
    latency_restart(&self->latency, &self->target.info, self->settings.depth);
    report_latency(self);
}

/* Once frames have gone out, a picture that downstream cannot take is likelier to have a damaged
 * header than to be meant. */
gboolean setup_for_picture(GstCudaHtj2kDec *self, GBytes *picture, gboolean paired,
                           htj2k_error *fault, GError **error) {
    struct shape shape;
    if (!check_picture(self, &shape, picture, fault))
        return fault->status == HTJ2K_ERROR_CUDA && set_library_error(error, fault);
    g_auto(Offer) offer = {0};
    g_autoptr(GError) refusal = NULL;
    const gboolean asked = atomic_exchange(&self->reconfigure, FALSE);
    if (!make_offer(self, &offer, &shape, paired, &refusal)) {
        self->reconfigure |= asked;
        if (refusal->domain == GST_STREAM_ERROR)
            return refuse_picture(fault, HTJ2K_ERROR_UNSUPPORTED, "%s", refusal->message);
        if (self->has_shown && !setup_knows(self, picture, paired))
            return refuse_picture(fault, FAULT_NOT_NEGOTIATED, "%s", refusal->message);
        if (!frame_queue_is_halted(&self->queue))
            g_propagate_error(error, g_steal_pointer(&refusal));
        return FALSE;
    }
    if (shape.header.reduce < self->settings.reduce)
        warn_sparingly(
            self, &self->warnings,
            "reduce=%u is more than the code-stream's %u wavelet levels, and counts as that many",
            self->settings.reduce, shape.header.levels);
    if (!setup_knows(self, picture, paired) ||
        video_has_fields(offer.description) != self->agreed.has_fields)
        frame_source_clear(&self->last_good);
    self->target.reduce = shape.header.reduce;
    if (!take_offer(self, &offer, error))
        return FALSE;
    agree(self, &offer, picture, paired);
    return TRUE;
}

/* ---- Starting the frames in flight again ---- */

static void abandon_frames(GstCudaHtj2kDec *self) {
    for (const GList *link = self->queue.frames.tail; link; link = link->prev)
        decoded_frame_abandon(link->data);
}

gboolean setup_follow_downstream(GstCudaHtj2kDec *self, GError **error) {
    if (!self->agreed.picture)
        return TRUE;
    GST_INFO_OBJECT(self, "negotiating again, with %u frames in flight", self->queue.frames.length);
    abandon_frames(self);
    struct shape shape;
    htj2k_error cause;
    g_auto(Offer) offer = {0};
    if (!shape_read(&shape, self->agreed.picture, self->target.reduce, &cause))
        return set_library_error(error, &cause);
    if (!make_offer(self, &offer, &shape, self->agreed.paired, error) ||
        !take_offer(self, &offer, error))
        return FALSE;
    for (const GList *link = self->queue.frames.head; link; link = link->next) {
        struct decoded_frame *decoded = link->data;
        if (decoded->source.pictures[0] && !decoded_frame_restart(decoded, &self->target, error))
            return FALSE;
    }
    return TRUE;
}

/* Freeing CUDAMemory would wait for a GPU that has stopped answering, so its pool is kept for ever.
 */
static void spare_pool_of_hung_gpu(GstCudaHtj2kDec *self) {
    if (self->target.pool && self->slot.device &&
        htj2k_device_gpu_hung(self->slot.device->handle) &&
        cuda_pool_suits(self->target.pool, NULL))
        gst_object_ref(self->target.pool);
}

gboolean setup_leave_gpu(GstCudaHtj2kDec *self, GError **error) {
    if (!*error || !device_slot_can_fall_back(&self->slot, *error))
        return FALSE;
    abandon_frames(self);
    g_clear_pointer(&self->target.decoder, htj2k_decoder_close);
    spare_pool_of_hung_gpu(self);
    device_slot_prepare_spare(&self->slot);
    device_slot_fall_back(&self->slot, *error, 0);
    g_clear_error(error);
    g_autoptr(GstStructure) properties = property_store_accepted(&self->properties);
    if (!properties)
        return setup_follow_properties(self, error);
    if (!open_decoder(self, properties, error))
        return FALSE;
    /* With no frame in flight, the input caps may already be those of the next picture. */
    if (self->queue.frames.length > 0)
        return setup_follow_downstream(self, error);
    gst_clear_object(&self->target.pool);
    self->agreed.is_stale = TRUE;
    return TRUE;
}

void setup_reset(GstCudaHtj2kDec *self) {
    g_clear_pointer(&self->target.decoder, htj2k_decoder_close);
    spare_pool_of_hung_gpu(self);
    forget_agreement(self);
    gst_clear_object(&self->target.pool);
    frame_source_clear(&self->last_good);
    self->target.device = NULL;
    property_store_accept(&self->properties, NULL);
    self->caveat = NULL;
}
