/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/depay.h"

#include "gst/rtp/assembly.h"
#include "gst/rtp/signalling.h"
#include "gst/shared/element_helpers.h"

/* Over 13 Gbit/s at 25 frames a second, and more than lossless UHD can need. */
#define DEFAULT_MAX_FRAME_SIZE (64 << 20)

enum { PROP_MAX_FRAME_SIZE = 1, PROP_FRAMES_COMPLETE, PROP_FRAMES_DROPPED, PROP_PACKETS_LOST };

typedef struct {
    GstRTPBaseDepayload parent;
    struct assembly assembly;
    GstStructure *parameters;
    GstStructure *description; /* what the present caps came from */
    GstFlowReturn flow;        /* of negotiation */
} GstRtpJ2kSclDepay;

typedef GstRTPBaseDepayloadClass GstRtpJ2kSclDepayClass;

G_DEFINE_TYPE(GstRtpJ2kSclDepay, gst_rtp_j2k_scl_depay, GST_TYPE_RTP_BASE_DEPAYLOAD)

#define BASE_CLASS GST_RTP_BASE_DEPAYLOAD_CLASS(gst_rtp_j2k_scl_depay_parent_class)

static gboolean set_caps(GstRTPBaseDepayload *base, GstCaps *caps) {
    base->clock_rate = CLOCK_RATE;
    gst_structure_take(&((GstRtpJ2kSclDepay *)base)->parameters,
                       gst_structure_copy(gst_caps_get_structure(caps, 0)));
    return TRUE;
}

static GstBuffer *process_rtp_packet(GstRTPBaseDepayload *base, GstRTPBuffer *rtp) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)base;
    struct code_stream stream;
    g_autoptr(GstBuffer) frame = assembly_add(&self->assembly, rtp, &stream);
    if (!frame)
        return NULL;
    const struct payload_header *image = &self->assembly.image;
    g_autoptr(GstStructure) known = video_of_parameters(self->parameters, image);
    g_autoptr(GstStructure) description = stream_describe(&stream, known);
    self->flow = stream_negotiate(base->srcpad, description, NULL, &self->description);
    if (self->flow != GST_FLOW_OK)
        return NULL;
    GST_BUFFER_DURATION(frame) = video_picture_period(description);
    GST_BUFFER_FLAG_SET(frame, GST_BUFFER_FLAG_MARKER | flags_of_image(image->type));
    return g_steal_pointer(&frame);
}

/* The base class has no way to return a failed negotiation, so the next packet does. */
static GstPadProbeReturn return_failure(GstPad *pad, GstPadProbeInfo *info, gpointer element) {
    GstRtpJ2kSclDepay *self = element;
    if (self->flow != GST_FLOW_NOT_NEGOTIATED)
        return GST_PAD_PROBE_OK;
    gst_mini_object_unref(GST_PAD_PROBE_INFO_DATA(info));
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = self->flow;
    self->flow = GST_FLOW_OK;
    return GST_PAD_PROBE_HANDLED;
}

static gboolean handle_event(GstRTPBaseDepayload *base, GstEvent *event) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)base;
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        assembly_clear(&self->assembly);
    else if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
        assembly_finish(&self->assembly);
    return BASE_CLASS->handle_event(base, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)element;
    struct assembly *assembly = &self->assembly;
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
        assembly->frames_complete = assembly->frames_dropped = assembly->packets_lost = 0;
        assembly->warnings = assembly->discont = 0;
        self->flow = GST_FLOW_OK;
    }
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(BASE_CLASS)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        assembly_clear(assembly);
        gst_clear_structure(&self->parameters);
        gst_clear_structure(&self->description);
    }
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    ((GstRtpJ2kSclDepay *)object)->assembly.limit = g_value_get_uint(value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    struct assembly *assembly = &((GstRtpJ2kSclDepay *)object)->assembly;
    if (id == PROP_MAX_FRAME_SIZE)
        g_value_set_uint(value, assembly->limit);
    else
        g_value_set_uint64(value, id == PROP_FRAMES_COMPLETE  ? assembly->frames_complete
                                  : id == PROP_FRAMES_DROPPED ? assembly->frames_dropped
                                                              : assembly->packets_lost);
}

static void gst_rtp_j2k_scl_depay_init(GstRtpJ2kSclDepay *self) {
    self->assembly.element = GST_ELEMENT(self);
    self->assembly.limit = DEFAULT_MAX_FRAME_SIZE;
    gst_pad_add_probe(self->parent.sinkpad,
                      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, return_failure,
                      self, NULL);
}

static void gst_rtp_j2k_scl_depay_class_init(GstRtpJ2kSclDepayClass *klass) {
    GParamSpec *specs[] = {
        [PROP_MAX_FRAME_SIZE] = max_frame_size_spec(DEFAULT_MAX_FRAME_SIZE),
        [PROP_FRAMES_COMPLETE] =
            counter_spec("frames-complete", "Frames complete", "Frames or fields that came whole"),
        [PROP_FRAMES_DROPPED] = counter_spec("frames-dropped", "Frames dropped",
                                             "Frames or fields that were damaged or lost"),
        [PROP_PACKETS_LOST] =
            counter_spec("packets-lost", "Packets lost", "Packets that did not come in their turn"),
    };
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    g_object_class_install_properties(G_OBJECT_CLASS(klass), G_N_ELEMENTS(specs), specs);

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->change_state = change_state;
    gst_element_class_set_static_metadata(element_class, "RTP JPEG 2000 SCL depayloader",
                                          "Codec/Depayloader/Network/RTP",
                                          "Takes JPEG 2000 out of RTP packets (RFC 9828)", AUTHOR);
    add_pads(element_class, RTP_CAPS, TYPE_HTJ2K ", " FRAMED "; " TYPE_JPC ", " FRAMED);

    klass->set_caps = set_caps;
    klass->process_rtp_packet = process_rtp_packet;
    klass->handle_event = handle_event;
}
