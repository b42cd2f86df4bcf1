/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A packet passes the intake and the assembly before the base class sees it. The base class would
 * warn of every invalid packet without limit, and take a slower path's copies for discontinuities.
 * It is left to make the segment, keep its statistics, and push. */
#include "gst/rtp/depay.h"

#include "gst/rtp/assembly.h"
#include "gst/rtp/intake.h"
#include "gst/rtp/rate_watch.h"
#include "gst/rtp/rtp_log.h"
#include "gst/rtp/signalling.h"
#include "gst/shared/element_helpers.h"
#include "gst/shared/monitor.h"
#include "gst/shared/stream_caps.h"

#define GST_CAT_DEFAULT depayloader_log

/* This allows over 13 Gbit/s at 25 frames a second, which is more than lossless UHD can need. */
#define DEFAULT_MAX_FRAME_SIZE (64 << 20)

enum {
    PROP_MAX_FRAME_SIZE = 1,
    PROP_FRAMES_COMPLETE,
    PROP_FRAMES_DROPPED,
    PROP_PACKETS_LOST,
    PROP_STATS_INTERVAL
};

typedef struct {
    GstRTPBaseDepayload parent;
    GstPadChainFunction base_chain;
    struct intake *intake; /* It is too large for a GObject to hold. */
    struct assembly assembly;
    struct monitor monitor;
    struct rate_watch rate_watch;
    GstClockTime last_pts; /* These two are the last image's. */
    guint32 last_timestamp;
    GstBuffer *finished;       /* This image waits for the base class to ask for it. */
    GstStructure *parameters;  /* These are the input caps. */
    GstStructure *description; /* The present output caps were made from this. */
} GstRtpJ2kSclDepay;

typedef GstRTPBaseDepayloadClass GstRtpJ2kSclDepayClass;

G_DEFINE_TYPE(GstRtpJ2kSclDepay, gst_rtp_j2k_scl_depay, GST_TYPE_RTP_BASE_DEPAYLOAD)

#define BASE_CLASS GST_RTP_BASE_DEPAYLOAD_CLASS(gst_rtp_j2k_scl_depay_parent_class)

static gboolean set_caps(GstRTPBaseDepayload *base, GstCaps *caps) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)base;
    GST_DEBUG_OBJECT(self, "Input caps: %" GST_PTR_FORMAT, caps);
    base->clock_rate = TICKS_PER_SECOND;
    self->rate_watch = (struct rate_watch){0};
    gst_structure_take(&self->parameters, gst_structure_copy(gst_caps_get_structure(caps, 0)));
    return TRUE;
}

static GstFlowReturn negotiate(GstRtpJ2kSclDepay *self, const GstStructure *description) {
    if (!self->description || !gst_structure_is_equal(self->description, description))
        GST_INFO_OBJECT(self, "The video is now %" GST_PTR_FORMAT, description);
    GstPad *pad = self->parent.srcpad;
    const gboolean reconfigured = gst_pad_needs_reconfigure(pad);
    const GstFlowReturn flow = stream_negotiate(pad, description, NULL, &self->description);
    if (flow == GST_FLOW_OK)
        stream_memory_ask(&self->assembly.memory, pad, reconfigured);
    return flow;
}

static GstStructure *describe(GstRtpJ2kSclDepay *self, GstBuffer *image,
                              struct code_stream stream) {
    GstMapInfo map;
    if (!gst_buffer_map(image, &map, GST_MAP_READ))
        return NULL;
    stream.data = map.data;
    g_autoptr(GstStructure) known =
        video_of_parameters(self->parameters, &self->assembly.first_header);
    const struct frame_rate rate = self->rate_watch.followed;
    if (rate.frames)
        gst_structure_set(known, "framerate", GST_TYPE_FRACTION, rate.frames, rate.seconds, NULL);
    GstStructure *description = stream_describe(&stream, known);
    gst_buffer_unmap(image, &map);
    return description;
}

static gboolean downstream_takes_rate(GstRtpJ2kSclDepay *self, struct frame_rate rate) {
    g_autoptr(GstCaps) caps =
        gst_caps_make_writable(gst_pad_get_pad_template_caps(self->parent.srcpad));
    gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, rate.frames, rate.seconds, NULL);
    g_autoptr(GstCaps) taken = gst_pad_peer_query_caps(self->parent.srcpad, caps);
    return gst_caps_can_intersect(taken, caps);
}

/* The rate that the timestamps show outranks that of the caps, which a receiver cannot update. */
static void follow_rate(GstRtpJ2kSclDepay *self, GstBuffer *image, guint32 timestamp) {
    struct rate_watch *watch = &self->rate_watch;
    if (!rate_watch_add(watch, self->assembly.first_header.type, timestamp,
                        GST_BUFFER_IS_DISCONT(image)))
        return;
    if (downstream_takes_rate(self, watch->seen))
        watch->followed = watch->seen;
    else
        warn_sparingly(self, &self->assembly.warnings,
                       "The sender's frame rate is %d/%d, which downstream does not take",
                       watch->seen.frames, watch->seen.seconds);
}

/* With no jitter buffer, an image has the time at which it arrived. A decoder would take a second
 * field that was held up on its way for that of a later frame. So it would after a change from 50p
 * to 25i, until the new rate is seen. A later frame's is three periods away, or two if it is a
 * segment. */
static void keep_fields_together(GstRtpJ2kSclDepay *self, GstBuffer *image, guint32 timestamp) {
    const GstClockTime period = GST_BUFFER_DURATION(image), leeway = period / 4;
    const GstClockTime farthest =
        self->assembly.first_header.type == IMAGE_SECOND_SEGMENT ? period : 2 * period;
    if (!image_starts_frame(self->assembly.first_header.type) && !GST_BUFFER_IS_DISCONT(image) &&
        GST_BUFFER_DURATION_IS_VALID(image) && GST_BUFFER_PTS_IS_VALID(image) &&
        GST_CLOCK_TIME_IS_VALID(self->last_pts) &&
        timestamp - self->last_timestamp <= ticks_in(farthest + leeway) &&
        GST_BUFFER_PTS(image) > self->last_pts + period + leeway)
        GST_BUFFER_PTS(image) = GST_BUFFER_DTS(image) = self->last_pts + period;
    self->last_pts = GST_BUFFER_PTS(image);
    self->last_timestamp = timestamp;
}

/* Adds a packet to the image under way, and sets `finished` if that completes it. */
static GstFlowReturn assemble(GstRtpJ2kSclDepay *self, const struct received_packet *packet,
                              guint missing) {
    struct code_stream stream;
    g_autoptr(GstBuffer) image = assembly_add(&self->assembly, packet, missing, &stream);
    if (!image)
        return GST_FLOW_OK;
    const struct payload_header *header = &self->assembly.first_header;
    follow_rate(self, image, packet->timestamp);
    g_autoptr(GstStructure) description = describe(self, image, stream);
    if (!description) {
        GST_ELEMENT_ERROR(self, RESOURCE, READ, ("Cannot map downstream's memory"), (NULL));
        return GST_FLOW_ERROR;
    }
    const GstFlowReturn flow = negotiate(self, description);
    if (flow != GST_FLOW_OK)
        return flow;
    GST_BUFFER_DURATION(image) = video_picture_period(description);
    keep_fields_together(self, image, packet->timestamp);
    GST_BUFFER_FLAG_SET(image, GST_BUFFER_FLAG_MARKER | flags_of_image(header->type));
    GST_LOG_OBJECT(self, "Completed %zu bytes of image type %d, with RTP timestamp %u", stream.size,
                   header->type, packet->timestamp);
    const GstClockTime latency = gst_util_get_timestamp() - self->assembly.began;
    monitor_frame(&self->monitor,
                  &(struct monitored_frame){.bytes = stream.size,
                                            .latency = latency,
                                            .duration = GST_BUFFER_DURATION(image)});
    self->finished = g_steal_pointer(&image);
    return GST_FLOW_OK;
}

static void greet_sender(GstRtpJ2kSclDepay *self, const struct received_packet *packet) {
    GST_INFO_OBJECT(self, "Following SSRC %u with payload type %u, from number %u and timestamp %u",
                    packet->ssrc, packet->payload_type, packet->sequence, packet->timestamp);
    self->assembly.discont |= self->assembly.trail.started;
    assembly_finish(&self->assembly);
}

static void warn_of_unreadable(GstRtpJ2kSclDepay *self, const struct received_packet *packet) {
    warn_sparingly(self, &self->assembly.warnings, "Dropped a packet: %s",
                   packet->content == CONTENT_EXTENSION
                       ? "its image type is an extension"
                       : "it is shorter than its header. " ADVICE_ON_CUT_PACKETS);
}

/* Acts on the intake's verdict. Returns whether the packet has a place in the sender's sequence. */
static gboolean receive(GstRtpJ2kSclDepay *self, const struct received_packet *packet,
                        GstFlowReturn *flow) {
    guint missing;
    const enum verdict verdict = intake_judge(self->intake, packet, &missing);
    /* Where packets are renumbered, this flag may be all that is left of a gap. */
    if ((verdict == VERDICT_NEXT || verdict == VERDICT_FILLER) &&
        GST_BUFFER_IS_DISCONT(packet->buffer) &&
        self->intake->numbering.kind == NUMBERING_REWRITTEN)
        self->assembly.trail.may_have_lost = TRUE;

    switch (verdict) {
    case VERDICT_NEW_SENDER:
        greet_sender(self, packet);
        G_GNUC_FALLTHROUGH;
    case VERDICT_NEXT:
        *flow = assemble(self, packet, missing);
        return TRUE;
    case VERDICT_REPEAT:
        GST_DEBUG_OBJECT(self, "Ignored a repeat of the image at timestamp %u", packet->timestamp);
        assembly_discard(&self->assembly);
        return TRUE;
    case VERDICT_FILLER:
        GST_TRACE_OBJECT(self, "Packet %u carries no video", packet->sequence);
        return TRUE;
    case VERDICT_OLD:
        GST_LOG_OBJECT(self, "Ignored packet %u, which is a copy or late", packet->sequence);
        break;
    case VERDICT_STRAY:
        GST_DEBUG_OBJECT(self, "Ignored stray packet %u of SSRC %u", packet->sequence,
                         packet->ssrc);
        self->assembly.trail.may_be_cut = TRUE;
        break;
    case VERDICT_UNREADABLE:
        warn_of_unreadable(self, packet);
        break;
    }
    return FALSE;
}

/* Returns whether the base class is to see the buffer. */
static gboolean inspect(GstRtpJ2kSclDepay *self, GstBuffer *buffer, GstFlowReturn *flow) {
    struct received_packet packet;
    struct packet_map map;
    if (!received_packet_map(&packet, &map, buffer)) {
        self->assembly.trail.may_be_cut = TRUE;
        warn_sparingly(self, &self->assembly.warnings,
                       "Dropped %zu bytes that are no RTP packet, but may be the end of "
                       "one. " ADVICE_ON_CUT_PACKETS,
                       gst_buffer_get_size(buffer));
        return FALSE;
    }
    const gboolean in_sequence = receive(self, &packet, flow);
    received_packet_unmap(&map);
    return in_sequence;
}

static GstFlowReturn chain(GstPad *pad, GstObject *element, GstBuffer *buffer) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)element;
    GstFlowReturn flow = GST_FLOW_OK;
    /* With no caps, the base class posts the error. */
    if (self->parameters && (!inspect(self, buffer, &flow) || flow != GST_FLOW_OK)) {
        gst_buffer_unref(buffer);
        return flow;
    }
    flow = self->base_chain(pad, element, buffer);
    /* The base class skips what looks old by 16 bits, as after a restart or a long outage. */
    if (self->finished)
        flow = gst_rtp_base_depayload_push(&self->parent, g_steal_pointer(&self->finished));
    return flow;
}

static GstFlowReturn chain_list(GstPad *pad, GstObject *element, GstBufferList *list) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = 0; i < gst_buffer_list_length(list) && flow == GST_FLOW_OK; i++)
        flow = chain(pad, element, gst_buffer_ref(gst_buffer_list_get(list, i)));
    gst_buffer_list_unref(list);
    return flow;
}

static GstBuffer *process_rtp_packet(GstRTPBaseDepayload *base, GstRTPBuffer *rtp) {
    return g_steal_pointer(&((GstRtpJ2kSclDepay *)base)->finished);
}

/* rtpulpfecdec closes the gaps that it cannot mend, so that only this event tells of them. */
static gboolean packet_lost(GstRTPBaseDepayload *base, GstEvent *event) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)base;
    if (!gst_structure_has_field(gst_event_get_structure(event), "seqnum")) {
        GST_INFO_OBJECT(self, "Upstream reports a loss that the packets' numbers will not show");
        self->assembly.trail.may_have_lost = TRUE;
        self->intake->numbering.kind = NUMBERING_REWRITTEN;
    }
    return BASE_CLASS->packet_lost(base, event);
}

static void forget_sender(GstRtpJ2kSclDepay *self) {
    assembly_clear(&self->assembly);
    self->last_pts = GST_CLOCK_TIME_NONE;
    memset(self->intake, 0, sizeof *self->intake);
}

static gboolean handle_event(GstRTPBaseDepayload *base, GstEvent *event) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)base;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_SEGMENT:
        event = segment_event_in_time(event);
        break;
    case GST_EVENT_EOS:
        assembly_finish(&self->assembly);
        forget_sender(self);
        monitor_end_of_stream(&self->monitor);
        break;
    case GST_EVENT_FLUSH_STOP:
        forget_sender(self);
        break;
    default:
        break;
    }
    return BASE_CLASS->handle_event(base, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)element;
    struct assembly *assembly = &self->assembly;
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
        assembly->frames_complete = assembly->frames_dropped = assembly->packets_lost = 0;
        assembly->warnings = 0;
        assembly->discont = FALSE;
    }
    monitor_change_state(&self->monitor, transition);
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(BASE_CLASS)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        forget_sender(self);
        stream_memory_clear(&assembly->memory);
        gst_clear_structure(&self->parameters);
        gst_clear_structure(&self->description);
    }
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)object;
    if (id == PROP_STATS_INTERVAL)
        monitor_set_interval(&self->monitor, value);
    else
        self->assembly.max_frame_size = g_value_get_uint(value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)object;
    struct assembly *assembly = &self->assembly;
    switch (id) {
    case PROP_STATS_INTERVAL:
        monitor_get_interval(&self->monitor, value);
        break;
    case PROP_MAX_FRAME_SIZE:
        g_value_set_uint(value, assembly->max_frame_size);
        break;
    case PROP_FRAMES_COMPLETE:
        g_value_set_uint64(value, assembly->frames_complete);
        break;
    case PROP_FRAMES_DROPPED:
        g_value_set_uint64(value, assembly->frames_dropped);
        break;
    case PROP_PACKETS_LOST:
        g_value_set_uint64(value, assembly->packets_lost);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
}

static void add_counters(GstElement *element, GstStructure *report) {
    const struct assembly *assembly = &((GstRtpJ2kSclDepay *)element)->assembly;
    monitor_add_counter(report, "frames-dropped", assembly->frames_dropped);
    monitor_add_counter(report, "packets-lost", assembly->packets_lost);
}

static void finalize(GObject *object) {
    GstRtpJ2kSclDepay *self = (GstRtpJ2kSclDepay *)object;
    monitor_clear(&self->monitor);
    g_free(self->intake);
    G_OBJECT_CLASS(BASE_CLASS)->finalize(object);
}

static void gst_rtp_j2k_scl_depay_init(GstRtpJ2kSclDepay *self) {
    self->intake = g_new0(struct intake, 1);
    self->last_pts = GST_CLOCK_TIME_NONE;
    self->assembly.element = GST_ELEMENT(self);
    self->assembly.max_frame_size = DEFAULT_MAX_FRAME_SIZE;
    monitor_init(&self->monitor, GST_ELEMENT(self), add_counters);
    self->base_chain = GST_PAD_CHAINFUNC(self->parent.sinkpad);
    gst_pad_set_chain_function(self->parent.sinkpad, chain);
    gst_pad_set_chain_list_function(self->parent.sinkpad, chain_list);
}

static void gst_rtp_j2k_scl_depay_class_init(GstRtpJ2kSclDepayClass *klass) {
    rtp_log_init();
    GParamSpec *specs[] = {
        [PROP_MAX_FRAME_SIZE] = max_frame_size_spec(DEFAULT_MAX_FRAME_SIZE),
        [PROP_FRAMES_COMPLETE] =
            counter_spec("frames-complete", "Frames complete", "Frames or fields that came whole"),
        [PROP_FRAMES_DROPPED] = counter_spec("frames-dropped", "Frames dropped",
                                             "Frames or fields that were damaged or lost"),
        [PROP_PACKETS_LOST] =
            counter_spec("packets-lost", "Packets lost", "Packets that did not come in their turn"),
        [PROP_STATS_INTERVAL] = monitor_interval_spec(),
    };
    G_OBJECT_CLASS(klass)->finalize = finalize;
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
    klass->packet_lost = packet_lost;
    klass->handle_event = handle_event;
}
